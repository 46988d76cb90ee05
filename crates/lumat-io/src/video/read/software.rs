//! Frames that ffmpeg decodes. They cross the pipe as YUV, and the device converts them.

use std::io::Read;
use std::time::Duration;

use lumat_core::SampleType::{U8, U16};
use lumat_core::{Color, Device, Image, PixelFormat, Result, SampleType, Size, unreadable};

use super::feed::Feed;
use super::finish::Finish;
use super::mailbox::{Mailbox, Poll};
use super::{Frames, Opened, Request, Timed, VideoDecoder};
use crate::input::io_error;
use crate::pixels::bytes_mut;
use crate::video::ffmpeg::{keeping_times, words};
use crate::video::yuv::{self, Encoding, Planes};

const FRAMES_AHEAD: usize = 3;

#[derive(Clone, Copy)]
enum Storage {
    Whole(Color, SampleType),
    /// What the chroma's width and height are divided by, and the bits.
    Planes([usize; 2], u32),
}

/// ffmpeg turns any other format into the nearest of these.
const FORMATS: [(&str, Storage); 20] = [
    ("yuv420p", Storage::Whole(Color::I420, U8)),
    ("yuvj420p", Storage::Whole(Color::I420, U8)),
    ("nv12", Storage::Whole(Color::Nv12, U8)),
    ("yuyv422", Storage::Whole(Color::Yuyv, U8)),
    ("uyvy422", Storage::Whole(Color::Uyvy, U8)),
    ("gray", Storage::Whole(Color::Gray, U8)),
    ("gray16le", Storage::Whole(Color::Gray, U16)),
    ("rgb24", Storage::Whole(Color::Rgb, U8)),
    ("rgba", Storage::Whole(Color::Rgba, U8)),
    ("rgb48le", Storage::Whole(Color::Rgb, U16)),
    ("yuv422p", Storage::Planes([2, 1], 8)),
    ("yuvj422p", Storage::Planes([2, 1], 8)),
    ("yuv444p", Storage::Planes([1, 1], 8)),
    ("yuvj444p", Storage::Planes([1, 1], 8)),
    ("yuv420p10le", Storage::Planes([2, 2], 10)),
    ("yuv422p10le", Storage::Planes([2, 1], 10)),
    ("yuv444p10le", Storage::Planes([1, 1], 10)),
    ("yuv420p12le", Storage::Planes([2, 2], 12)),
    ("yuv422p12le", Storage::Planes([2, 1], 12)),
    ("yuv444p12le", Storage::Planes([1, 1], 12)),
];

struct Software {
    /// One image, or three planes.
    frames: Mailbox<(Vec<Image>, i64)>,
    encoding: Encoding,
    finish: Finish,
}

pub(super) fn open(request: &Request<'_>) -> Result<Opened> {
    let filter = format!("format={}", FORMATS.map(|it| it.0).join("|"));
    let raw = words!["-vf", filter, "-c:v", "rawvideo"];
    let feed = Feed::open(request, &[raw, keeping_times([1, 1_000_000])?].concat())?;
    let (pixels, size) = (&feed.description.pixels, feed.size());
    let (_, storage) = (FORMATS.into_iter().find(|it| it.0 == pixels))
        .ok_or_else(|| unreadable!("ffmpeg gave {pixels}, which was not asked for"))?;
    let mut info = feed.info(request, VideoDecoder::Software);
    info.bits = match storage {
        Storage::Whole(_, sample) => 8 * sample.bytes() as u32,
        Storage::Planes(_, bits) => bits,
    };
    let encoding = Encoding { matrix: info.matrix, range: info.range, bits: info.bits, padding: 0 };
    let shapes = match storage {
        Storage::Whole(color, sample) => {
            vec![(size, PixelFormat::new(color, sample).with_encoding(info.matrix, info.range))]
        }
        Storage::Planes([across, down], _) => {
            let chroma = Size::new(size.width.div_ceil(across), size.height.div_ceil(down));
            let format = PixelFormat::new(Color::Gray, encoding.sample());
            vec![(size, format), (chroma, format), (chroma, format)]
        }
    };
    let device = request.device;
    let frames = feed.start(request, request.room(FRAMES_AHEAD), move |bytes, length| {
        let images = shapes.iter().map(|&(size, format)| read_image(bytes, size, format, device));
        let images = images.collect::<Result<Vec<_>>>()?;
        match images.iter().map(|it| it.byte_count() as u64).sum::<u64>() == length {
            true => Ok(images),
            false => Err(unreadable!("a frame of {size} has {length} bytes, which is too many")),
        }
    });
    Ok(Opened { info, frames: Box::new(Software { frames, encoding, finish: request.finish() }) })
}

fn read_image(
    bytes: &mut dyn Read,
    size: Size,
    format: PixelFormat,
    device: Device,
) -> Result<Image> {
    let mut image = Image::pinned(size, format, device)?;
    bytes.read_exact(bytes_mut(&mut image)?).map_err(io_error).map(|()| image)
}

impl Software {
    fn convert(&self, images: Vec<Image>) -> Result<Image> {
        let uploaded = images.into_iter().map(|it| self.finish.upload(it));
        let mut images = uploaded.collect::<Result<Vec<_>>>()?;
        self.finish.of_image(match images.as_slice() {
            [y, u, v] => yuv::to_rgb(Planes::apart([y, u, v].map(Image::view)), self.encoding)?,
            _ => images.swap_remove(0),
        })
    }
}

impl Frames for Software {
    fn poll(&mut self, patience: Duration, unwanted: u64) -> Result<Poll<Timed>> {
        self.frames.poll(patience)?.and_then(|(images, time)| {
            Ok(((unwanted == 0).then(|| self.convert(images)).transpose()?, time))
        })
    }

    fn dropped(&self) -> u64 {
        self.frames.dropped
    }
}
