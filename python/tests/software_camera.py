"""A RealSense camera that is fed with arrays, through librealsense's software device."""

import numpy as np
import pyrealsense2 as rs

import lumat as lm


def intrinsics(size, focal, center, model="brown_conrady", coefficients=(0, 0, 0, 0, 0)):
    made = rs.intrinsics()
    made.width, made.height = size
    made.fx, made.fy = focal
    made.ppx, made.ppy = center
    made.model, made.coeffs = getattr(rs.distortion, model), list(coefficients)
    return made


def extrinsics(rotation, translation):
    made = rs.extrinsics()
    made.rotation, made.translation = list(np.ravel(rotation, order="F")), list(translation)
    return made


DEPTH = intrinsics((848, 480), (427.26, 427.26), (422.357, 233.808))
COLOR = intrinsics((1280, 720), (918.608, 915.973), (631.377, 356.666))
POSE = extrinsics(
    [
        [0.99986333, -0.01031004, 0.01292587],
        [0.01030867, 0.99994683, 0.00017303],
        [-0.01292697, -0.00003976, 0.99991643],
    ],
    [0.015, 0.0006, 0.0006],
)


def room(seed=0, size=(848, 480)):
    """The sample's depth, with a sensor's noise and holes."""
    random, depth = np.random.default_rng(seed), lm.sample_rgbd_frames(size)[0].numpy()
    depth = (depth // 2 + random.integers(0, 24, depth.shape)).astype(np.uint16)
    depth[random.random(depth.shape) < 0.2] = 0
    depth[100:140, 200:500] = 0
    return depth


class SoftwareCamera:
    def __init__(self, depth=DEPTH, color=COLOR, pose=POSE, *, color_format="rgb8", unit=0.001):
        self.device, self.syncer, self.unit, self.count = rs.software_device(), rs.syncer(), unit, 0
        self.streams = [
            self._stream("depth", depth, "z16", 2),
            self._stream("color", color, color_format, 2 if color_format == "yuyv" else 3),
        ]
        self.streams[0][0].add_read_only_option(rs.option.depth_units, unit)
        self.streams[0][1].register_extrinsics_to(self.streams[1][1], pose)
        self.device.create_matcher(rs.matchers.dlr_c)
        for sensor, profile, _ in self.streams:
            sensor.open(profile)
            sensor.start(self.syncer)

    def _stream(self, name, camera, frame_format, pixel_bytes):
        sensor, stream = self.device.add_sensor(name), rs.video_stream()
        stream.type, stream.fmt = getattr(rs.stream, name), getattr(rs.format, frame_format)
        stream.width, stream.height, stream.intrinsics = camera.width, camera.height, camera
        stream.index, stream.uid, stream.fps, stream.bpp = 0, int(name == "color"), 30, pixel_bytes
        return sensor, sensor.add_video_stream(stream), pixel_bytes

    def frames(self, depth, color=None):
        """A set of both frames. Without `color`, that one is black."""
        for _ in range(5):
            self.count += 1
            for (sensor, profile, pixel_bytes), pixels in zip(self.streams, [depth, color]):
                video = profile.as_video_stream_profile()
                blank = np.zeros((video.height(), video.width(), pixel_bytes), np.uint8)
                frame = rs.software_video_frame()
                frame.stride, frame.bpp = video.width() * pixel_bytes, pixel_bytes
                frame.pixels = np.ascontiguousarray(blank if pixels is None else pixels)
                frame.timestamp, frame.frame_number = self.count * 1000 / 30, self.count
                frame.domain, frame.profile = rs.timestamp_domain.hardware_clock, video
                frame.depth_units = self.unit
                sensor.on_video_frame(frame)
            # The first frame of a stream comes alone.
            while (arrived := self.syncer.try_wait_for_frames(200))[0]:
                if arrived[1].size() == 2:
                    arrived[1].keep()
                    return arrived[1]
        raise TimeoutError("the software device gave no pair of frames")
