//! Frames that are pictures of their own: files in order, and MJPEG for nvJPEG.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use lumat_core::{Image, Result, Stream, cpu, ensure, invalid};

use super::feed::Feed;
use super::finish::Finish;
use super::mailbox::{Mailbox, Poll, Slot};
use super::{Frames, Opened, Request, Timed, VideoDecoder, VideoInfo};
use crate::video::USUAL_FPS;
use crate::video::ffmpeg::words;
use crate::{JpegDecoder, imread_with};

/// Enough to keep all of a GPU's JPEG engines busy.
const JPEG_BATCH: usize = 64;
/// A batch has about so many pixels, unless that is less than a picture.
const BATCH_PIXELS: usize = 128 << 20;

type Batches = Box<dyn FnMut(&[PathBuf]) -> Vec<Result<Image>> + Send>;

struct Files {
    pictures: Mailbox<(Image, i64)>,
    decoded_on_cpu: Arc<AtomicU64>,
    finish: Finish,
}

pub(super) fn open_files(request: &Request<'_>, paths: Vec<PathBuf>) -> Result<Opened> {
    let (options, device) = (request.options.for_pictures(), request.device);
    let decoded_on_cpu = Arc::new(AtomicU64::new(0));
    let (decoder, most, mut decode): (_, _, Batches) = match request.options.decoder {
        VideoDecoder::Nvjpeg => {
            let (mut decoder, stream) = (JpegDecoder::new(device, &options)?, Stream::new(device)?);
            let count = decoded_on_cpu.clone();
            let decode = move |paths: &[PathBuf]| {
                let images = stream.scope(|| decoder.read(paths));
                count.store(decoder.decoded_on_cpu(), Relaxed);
                images
            };
            (VideoDecoder::Nvjpeg, JPEG_BATCH, Box::new(decode))
        }
        other => {
            ensure!(other != VideoDecoder::Nvdec, "nvdec decodes video, not pictures; try nvjpeg");
            let decode = move |paths: &[PathBuf]| {
                cpu::collect(paths.len(), &|index| imread_with(&paths[index], &options))
            };
            (VideoDecoder::Software, cpu::threads(), Box::new(decode))
        }
    };
    let (fps, count) = (request.options.fps.unwrap_or(USUAL_FPS), paths.len());
    let is_live = request.is_live;
    let time_of = move |index: usize| Duration::from_secs_f64(index as f64 / fps);
    let produce = move |slot: &Slot<(Image, i64)>| {
        let (mut next, mut batch, start) = (0, 1, Instant::now());
        while next < count {
            let mut largest = 1;
            for image in decode(&paths[next..count.min(next + batch)]) {
                let image = image?;
                largest = largest.max(image.size().area());
                if is_live {
                    thread::sleep(time_of(next).saturating_sub(start.elapsed()));
                }
                if !slot.send((image, (next as f64 * 1e6 / fps).round() as i64)) {
                    return Ok(());
                }
                next += 1;
            }
            batch = (BATCH_PIXELS / largest).clamp(1, most);
            slot.make_room_for(batch);
        }
        Ok(())
    };
    let pictures = Mailbox::new(request.room(1), produce, || ());
    let (frames, duration) = (Some(count as u64), Some(time_of(count)));
    let info = VideoInfo { fps, frames, duration, ..VideoInfo::new("pictures", decoder) };
    Ok(Opened {
        info,
        frames: Box::new(Files { pictures, decoded_on_cpu, finish: request.finish() }),
    })
}

impl Frames for Files {
    fn poll(&mut self, patience: Duration, unwanted: u64) -> Result<Poll<Timed>> {
        self.pictures.poll(patience)?.and_then(|(image, time)| {
            Ok(((unwanted == 0).then(|| self.finish.of_image(image)).transpose()?, time))
        })
    }

    fn dropped(&self) -> u64 {
        self.pictures.dropped
    }

    fn decoded_on_cpu(&self) -> u64 {
        self.decoded_on_cpu.load(Relaxed)
    }
}

struct Mjpeg {
    packets: Mailbox<(Vec<u8>, i64)>,
    decoder: JpegDecoder,
    finish: Finish,
}

pub(super) fn open_mjpeg(request: &Request<'_>) -> Result<Opened> {
    let decoder = JpegDecoder::new(request.device, &request.options.for_pictures())?;
    // Cameras leave the Huffman tables out, and the filter puts them back.
    let feed =
        Feed::copying(request, &words!["-bsf:v", "mjpeg2jpeg"]).map_err(|error| {
            match error.to_string().contains("bitstream filter") {
                true => invalid!("nvjpeg decodes only JPEG and MJPEG"),
                false => error,
            }
        })?;
    let (info, finish) = (feed.info(request, VideoDecoder::Nvjpeg), request.finish());
    let packets = feed.start_packets(request, request.room(8));
    Ok(Opened { info, frames: Box::new(Mjpeg { packets, decoder, finish }) })
}

impl Frames for Mjpeg {
    fn poll(&mut self, patience: Duration, unwanted: u64) -> Result<Poll<Timed>> {
        self.packets.poll(patience)?.and_then(|(packet, time)| {
            let decode = || self.finish.of_image(self.decoder.decode(&[&packet]).swap_remove(0)?);
            Ok(((unwanted == 0).then(decode).transpose()?, time))
        })
    }

    fn dropped(&self) -> u64 {
        self.packets.dropped
    }

    fn decoded_on_cpu(&self) -> u64 {
        self.decoder.decoded_on_cpu()
    }
}
