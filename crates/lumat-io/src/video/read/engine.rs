//! NVDEC's surfaces as images.

use std::collections::VecDeque;

use lumat_core::engine::Chain;
use lumat_core::{
    Color, Device, Error, ErrorKind, Image, PixelFormat, RawPlane, Result, Size, Stream, invalid,
};
use lumat_cuda::nvdec::{self, Codec, Surface};
use lumat_cuda::{Gpu, Timestamp};

use super::finish::Finish;
use super::packets::vp9_color;
use super::{Timed, VideoDecoder, VideoInfo};
use crate::VideoCodec;
use crate::video::check_fps;
use crate::video::yuv::{self, Encoding, Planes};

/// Added to each time, so that 0 can mean that a picture has none.
const TIME_OFFSET: i64 = 1 << 61;

pub(super) struct Engine {
    decoder: nvdec::Decoder,
    pub(super) pictures: Pictures,
}

/// What becomes of surfaces.
pub(super) struct Pictures {
    pub(super) finish: Finish,
    pub(super) info: VideoInfo,
    pub(super) ready: VecDeque<Timed>,
    /// Those at other microseconds are left out.
    pub(super) shown: std::ops::Range<i64>,
    /// Whether the rate is known from elsewhere than the stream.
    pub(super) has_rate: bool,
    /// Whether all get the size of the first, as ffmpeg's do.
    pub(super) keeps_size: bool,
    pub(super) first_damaged: Option<u64>,
    /// The parser's colour fields are those of H.273, which VP9 does not use.
    is_vp9: bool,
    count: u64,
}

impl Engine {
    pub(super) fn new(codec: VideoCodec, finish: Finish, is_prompt: bool) -> Result<Self> {
        let Device::Cuda(ordinal) = finish.device else {
            return Err(invalid!("nvdec needs a cuda device, and was given {}", finish.device));
        };
        let kind = match codec {
            VideoCodec::H264 => Codec::H264,
            VideoCodec::Hevc => Codec::Hevc,
            VideoCodec::Vp9 => Codec::Vp9,
            VideoCodec::Av1 => Codec::Av1,
            other => return Err(unsupported(other.name())),
        };
        let pictures = Pictures {
            finish,
            info: VideoInfo::new(codec.name(), VideoDecoder::Nvdec),
            ready: VecDeque::new(),
            shown: 0..i64::MAX,
            has_rate: false,
            keeps_size: false,
            first_damaged: None,
            is_vp9: kind == Codec::Vp9,
            count: 0,
        };
        Ok(Self { decoder: nvdec::Decoder::new(Gpu::get(ordinal)?, kind, is_prompt)?, pictures })
    }

    /// No bytes end the stream. The first `unwanted` of the ready frames get no image.
    pub(super) fn decode(&mut self, bytes: &[u8], time: Option<i64>, unwanted: u64) -> Result<()> {
        if let Some(color) = vp9_color(bytes).filter(|_| self.pictures.is_vp9) {
            self.pictures.info.take_color(color);
        }
        let timestamp = time.map(|time| time.saturating_add(TIME_OFFSET));
        let packet = nvdec::Packet { bytes, timestamp, ends_picture: time.is_some() };
        let (stream, mut taken) = (Stream::current(self.pictures.finish.device)?, Ok(()));
        let mut take = |surface: &Surface| {
            if taken.is_ok() {
                taken = stream.scope(|| self.pictures.take(surface, &stream, unwanted));
            }
            Timestamp::record(stream.cuda()?).ok()
        };
        let decoded = self.decoder.decode(packet, &mut take);
        taken.and(decoded.map_err(Into::into))
    }
}

pub(super) fn unsupported(codec: &str) -> Error {
    Error::new(
        ErrorKind::Unavailable,
        format!("nvdec decodes YUV in h264, hevc, vp9 and av1, not {codec}"),
    )
}

impl Pictures {
    fn take(&mut self, surface: &Surface, stream: &Stream, unwanted: u64) -> Result<()> {
        self.note(surface);
        let time = match surface.timestamp {
            stated if stated > TIME_OFFSET / 2 => stated - TIME_OFFSET,
            _ => (self.count as f64 * 1e6 / self.info.fps).round() as i64,
        };
        if !self.shown.contains(&time) {
            return Ok(());
        }
        if surface.is_444 && surface.matrix == 0 {
            return Err(unsupported("video that is stored as RGB"));
        }
        if surface.is_damaged {
            self.first_damaged.get_or_insert(self.count);
        }
        let is_wanted = self.ready.len() as u64 >= unwanted;
        let image = is_wanted.then(|| self.image_of(surface, stream)).transpose()?;
        self.ready.push_back((image, time));
        self.count += 1;
        Ok(())
    }

    fn note(&mut self, surface: &Surface) {
        let info = &mut self.info;
        info.bits = surface.bits;
        if !self.is_vp9 {
            info.take_color([surface.matrix, surface.transfer, surface.is_full_range.into()]);
        }
        if let Some(fps) = surface.rate.filter(|&it| !self.has_rate && check_fps(it).is_ok()) {
            (info.fps, self.has_rate) = (fps, true);
        }
        if self.keeps_size {
            self.finish.size.get_or_insert(surface.size.into());
        }
    }

    fn image_of(&self, surface: &Surface, stream: &Stream) -> Result<Image> {
        let (VideoInfo { matrix, range, bits, .. }, size) =
            (self.info.clone(), Size::from(surface.size));
        let encoding = Encoding { matrix, range, bits, padding: bits.next_multiple_of(8) - bits };
        let planes = surface.planes.map(|address| RawPlane { address, pitch: surface.pitch });
        // SAFETY: the surface has these planes, and stays mapped until `stream` is done with them.
        let wrap =
            |size, format, planes| unsafe { Image::from_raw(size, format, planes, stream, ()) };
        if bits == 8 && !surface.is_444 {
            let format =
                PixelFormat::new(Color::Nv12, encoding.sample()).with_encoding(matrix, range);
            return self.finish.of_chain(Chain::new(wrap(size, format, &planes[..2])?.view()));
        }
        let gray = PixelFormat::new(Color::Gray, encoding.sample());
        let luma = wrap(size, gray, &planes[..1])?;
        self.finish.of_image(if surface.is_444 {
            let [u, v] = [wrap(size, gray, &planes[1..2])?, wrap(size, gray, &planes[2..])?];
            yuv::to_rgb(Planes::apart([luma.view(), u.view(), v.view()]), encoding)?
        } else {
            let pairs = Size::new(size.width.next_multiple_of(2), size.height.div_ceil(2));
            let pairs = wrap(pairs, gray, &planes[1..2])?;
            yuv::to_rgb(Planes::paired(luma.view(), pairs.view()), encoding)?
        })
    }
}
