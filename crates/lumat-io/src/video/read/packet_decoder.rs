//! NVDEC for packets that come from elsewhere.

use std::fmt;
use std::time::Duration;

use lumat_core::{Color, Device, Result};

use super::engine::{Engine, Pictures};
use super::finish::Finish;
use super::{Timed, VideoFrame};
use crate::VideoCodec;

/// Decodes packets that the caller has, with NVDEC, into images on the current stream.
///
/// H.264 and HEVC have start codes. Frames come in the order of display, each as early as it can,
/// and damage is concealed.
pub struct PacketDecoder {
    engine: Engine,
    frames: u64,
}

impl PacketDecoder {
    /// A decoder whose frames have `color`. With [`Color::None`], 8-bit 4:2:0 stays NV12.
    pub fn new(codec: VideoCodec, device: Device, color: Color) -> Result<Self> {
        Ok(Self { engine: Engine::new(codec, Finish::new(device, color), true)?, frames: 0 })
    }

    /// Gives the frames that are due after `packet`.
    ///
    /// With a timestamp, the packet is one whole picture. Without, H.264 and HEVC may be cut anywhere,
    /// and frames are timed by the stream's rate.
    pub fn decode(
        &mut self,
        packet: &[u8],
        timestamp: Option<Duration>,
    ) -> Result<Vec<VideoFrame>> {
        if !packet.is_empty() {
            let time = timestamp.map(|it| it.as_micros().min(1 << 60) as i64);
            self.engine.decode(packet, time, 0)?;
        }
        Ok(self.take_frames())
    }

    /// Ends the stream, and gives its last frames.
    pub fn finish(mut self) -> Result<Vec<VideoFrame>> {
        self.engine.decode(&[], None, 0).map(|()| self.take_frames())
    }

    fn take_frames(&mut self) -> Vec<VideoFrame> {
        let frame = |(image, time): Timed| {
            self.frames += 1;
            Some(VideoFrame::new(image?, time, self.frames - 1))
        };
        self.engine.pictures.ready.drain(..).filter_map(frame).collect()
    }
}

impl fmt::Debug for PacketDecoder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Pictures { info, finish, .. } = &self.engine.pictures;
        write!(formatter, "PacketDecoder({}, {})", info.codec, finish.device)
    }
}
