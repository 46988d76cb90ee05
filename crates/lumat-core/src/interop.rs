//! Handing images to other CUDA libraries.

use crate::gpu::Work;
use crate::{ImageView, ImageViewMut, Layout, Result, Stream, invalid};

/// Lets another CUDA library work on images, in order with Lumat's own work.
///
/// `queue` gets a stream and the [`Layout`] (address, pitch, size) of each image, and runs with the
/// GPU's primary context current. What it queues on that stream runs after earlier work on the
/// images and before later work, and their memory lives until it is done. It must not use the
/// addresses on any other stream, or after it returns.
///
/// The stream is the one that an operation on the first image would use. Nothing waits.
pub fn interop<'a, const READS: usize, const WRITES: usize, R>(
    reads: [ImageView<'a>; READS],
    writes: [ImageViewMut<'a>; WRITES],
    queue: impl FnOnce(&Stream, [Layout; READS], [Layout; WRITES]) -> Result<R>,
) -> Result<R> {
    let work = declare(&reads, &writes).map_err(|error| error.context("interop"))?;
    queue(&work.stream(), reads.map(|image| *image), writes.map(|image| *image))
}

fn declare<'a>(reads: &[ImageView<'a>], writes: &[ImageViewMut<'a>]) -> Result<Work<'a>> {
    let first = reads.first().or(writes.first().map(|image| &image.view));
    let mut work = Work::begin(*first.ok_or_else(|| invalid!("give at least one image"))?)?;
    reads.iter().try_for_each(|&image| work.read(image))?;
    writes.iter().try_for_each(|image| work.write(image))?;
    Ok(work)
}
