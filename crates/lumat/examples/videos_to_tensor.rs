//! Several videos to one batch for a detector.
//!
//! `cargo run --release --example videos_to_tensor -- a.mp4 b.mp4`

use lumat::{Device, Preprocess, Result, VideoReadOptions, VideoReader};

fn main() -> Result<()> {
    let device = Device::auto();
    let open = |name| VideoReader::open(name, device, &VideoReadOptions::default());
    let mut readers = std::env::args().skip(1).map(open).collect::<Result<Vec<_>>>()?;
    while let Some(frames) =
        readers.iter_mut().map(VideoReader::read).collect::<Result<Option<Vec<_>>>>()?
    {
        let images = frames.iter().map(|frame| &frame.image);
        // The batch goes to the network, and the placements take its boxes back.
        let (batch, _placements) = lumat::preprocess(images, &Preprocess::default())?;
        println!("{:.2?}: {}", frames[0].timestamp, batch.shape());
    }
    Ok(())
}
