"""GPU computer vision, with the same pixels on the CPU.

    import lumat as lm

    image = lm.imread("in.png").to("cuda")
    mask = lm.threshold(lm.gray(image), value=200)
    small = lm.Pipeline("resize size=1600x900 | gray")(image).numpy()

An operation runs where its input lives. NumPy arrays, and PyTorch and CuPy arrays on a GPU, are
accepted wherever an image is, without a copy. Sizes are (width, height).
"""

from . import _exit, _libraries, _native, _operations, _operators
from ._frames import RgbdFrame
from ._native import (
    Aligner,
    Camera,
    CompileError,
    CudaError,
    Event,
    FatalCudaError,
    Image,
    Kernel,
    Pipeline,
    Placement,
    Pool,
    Records,
    Rectifier,
    RgbdCalibration,
    RgbdProcessor,
    Scalars,
    StereoCalibration,
    Stream,
    Tensor,
    UnavailableError,
    asimage,
    asstream,
    default_device,
    device_info,
    devices,
    empty,
    full,
    imdecode,
    imencode,
    imread,
    imwrite,
    mapped,
    pinned,
    read_camera,
    read_disparity,
    read_rgbd_calibration,
    read_stereo_calibration,
    sample_picture,
    sample_rgbd_calibration,
    sample_rgbd_frames,
    sample_stereo_calibration,
    sample_stereo_pair,
    set_kernel_debug,
    split_side_by_side,
    synchronize,
    write_disparity,
    write_ply,
    zeros,
)
from ._operations import *

__version__: str = _native.VERSION
from_dlpack = asimage

__all__ = [
    "Aligner",
    "Camera",
    "CompileError",
    "CudaError",
    "Event",
    "FatalCudaError",
    "Image",
    "Kernel",
    "Pipeline",
    "Placement",
    "Pool",
    "Records",
    "Rectifier",
    "RgbdCalibration",
    "RgbdFrame",
    "RgbdProcessor",
    "Scalars",
    "StereoCalibration",
    "Stream",
    "Tensor",
    "UnavailableError",
    "asimage",
    "asstream",
    "default_device",
    "device_info",
    "devices",
    "empty",
    "from_dlpack",
    "full",
    "imdecode",
    "imencode",
    "imread",
    "imwrite",
    "mapped",
    "pinned",
    "read_camera",
    "read_disparity",
    "read_rgbd_calibration",
    "read_stereo_calibration",
    "sample_picture",
    "sample_rgbd_calibration",
    "sample_rgbd_frames",
    "sample_stereo_calibration",
    "sample_stereo_pair",
    "set_kernel_debug",
    "split_side_by_side",
    "synchronize",
    "write_disparity",
    "write_ply",
    "zeros",
]
__all__ += _operations.__all__

_native.prefer_library_folders(_libraries.folders_of_wheels())
_operators.install()
_exit.install()
