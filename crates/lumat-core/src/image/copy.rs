//! Copying and filling: within a device, up, down, and between GPUs.

use lumat_cuda::{Access, Direction, RowCopy};

use super::ImageViewMut;
use crate::engine::Chain;
use crate::gpu::Work;
use crate::{Device, Image, ImageView, PerChannel, Result, Target, ensure};

/// Copies pixels to a target of the same size and type, on any device.
///
/// Within a GPU, and between a GPU and [pinned](Image::pinned) memory, the copy is queued and the
/// call returns at once. With ordinary host memory it waits. A mask needs all on one device.
pub fn copy_into<'a>(
    source: impl Into<ImageView<'a>>,
    target: impl Into<Target<'a>>,
) -> Result<()> {
    copy(source.into(), target.into()).map_err(|error| error.context("copy"))
}

fn copy<'a>(source: ImageView<'a>, target: Target<'a>) -> Result<()> {
    let (from, to) = (source.device(), target.view.device());
    if target.mask.is_some() {
        ensure!(from == to, "a masked copy stays on one device, and this is {from} to {to}");
        return Chain::new(source).write(target);
    }
    target.check(source.size(), source.format(), to)?;
    if from == to {
        for index in 0..source.color().planes() {
            let plane = ImageViewMut::new(target.view.plane(index)?);
            let pixels = source.plane(index)?.with_format(plane.format())?;
            Chain::new(pixels).write(plane.into())?;
        }
    } else if from == Device::Cpu || to == Device::Cpu {
        transfer(source, target.view)?;
    } else {
        // Through the host, which works whether or not the GPUs can reach each other.
        let staging = Image::pinned(source.size(), source.format(), from)?;
        transfer(source, staging.view())?;
        transfer(staging.view(), target.view)?;
    }
    target.filled_with(source.format());
    Ok(())
}

/// Copies between the host and a GPU. `target` is borrowed exclusively by the caller.
fn transfer(source: ImageView<'_>, target: ImageView<'_>) -> Result<()> {
    let (direction, on_host, on_gpu) = match source.device() {
        Device::Cpu => (Direction::Upload, source, target),
        Device::Cuda(_) => (Direction::Download, target, source),
    };
    let mut work = Work::begin(on_gpu)?;
    for (view, access) in [(source, Access::Read), (target, Access::Write)] {
        if let Some(buffer) = view.reach.buffer() {
            work.submission.declare(buffer, access)?;
        }
    }
    let queued = (0..source.color().planes()).try_for_each(|index| {
        let (row_bytes, rows) = source.extent(index);
        let [source, target] =
            [source, target].map(|view| (view.planes[index].address, view.planes[index].pitch));
        // SAFETY: the layouts are valid and alike. Buffers are declared, and other memory is
        // borrowed until the wait below.
        unsafe { work.submission.copy(direction, RowCopy { source, target, row_bytes, rows }) }
    });
    if !on_host.is_pinned() {
        work.submission.stream().synchronize()?;
    }
    Ok(queued?)
}

/// Sets every pixel of the target, or those under its mask, to `value`, rounded and saturated.
///
/// For a subsampled image the value is Y, U, V.
pub fn fill<'a>(target: impl Into<Target<'a>>, value: impl Into<PerChannel>) -> Result<()> {
    let target = target.into();
    let chain = Chain::constant(target.view, value.into());
    chain.and_then(|chain| chain.write(target)).map_err(|error| error.context("fill"))
}
