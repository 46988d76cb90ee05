//! Overlaps upload, compute and download with two streams and pinned memory.
//!
//! While one stream has its frame in flight, the host serves the other. There are no events to
//! place: touching a pinned image on the host waits for its copies. On the CPU the same code runs
//! one step after another.
//!
//! `cargo run --release --example two_streams`

use std::time::Instant;

use lumat::{Device, Image, Pipeline, PixelFormat, Rect, Result, Size, Stream, copy_into};

const SIZE: Size = Size::new(1920, 1080);
const FRAMES: usize = 60;

struct Lane {
    stream: Stream,
    frame: Image,
    mask: Image,
}

impl Lane {
    fn new(device: Device) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(device)?,
            frame: Image::pinned(SIZE, PixelFormat::RGB8, device)?,
            mask: Image::pinned(SIZE, PixelFormat::GRAY8, device)?,
        })
    }

    /// Queues the upload, the kernel and the download, and waits for none of them.
    fn start(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let Self { stream, frame, mask } = self;
        stream.scope(|| copy_into(&pipeline.run(&frame.to(stream.device())?)?, mask))
    }

    /// Waits for this lane's download alone.
    fn bright_pixels(&self) -> Result<usize> {
        Ok(self.mask.rows::<u8>()?.flatten().filter(|&&sample| sample != 0).count())
    }
}

fn main() -> Result<()> {
    let device = Device::auto();
    // A camera that pans over this scene stands in for video.
    let scene = lumat::sample_picture((SIZE.width + FRAMES, SIZE.height))?;
    let mut pipeline = Pipeline::parse("gray | threshold value=200")?;
    let mut lanes = [Lane::new(device)?, Lane::new(device)?];

    let (start, lane_count, mut bright) = (Instant::now(), lanes.len(), 0);
    for index in 0..FRAMES + lane_count {
        let lane = &mut lanes[index % lane_count];
        if index >= lane_count {
            bright += lane.bright_pixels()?;
        }
        if index < FRAMES {
            copy_into(scene.crop(Rect { x: index, ..SIZE.into() })?, &mut lane.frame)?;
            lane.start(&mut pipeline)?;
        }
    }
    println!("{FRAMES} frames on {device} in {:.0?}: {bright} bright pixels", start.elapsed());
    Ok(())
}
