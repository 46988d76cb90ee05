//! Pixels with several owners, for front ends in languages that have no borrows.

use std::sync::Arc;

use lumat_cuda::Access;

use super::owned::Memory;
use crate::{Image, ImageView, Layout, Result, Tensor, TensorShape, ensure};

/// Another owner of `root`'s memory, with the given layout. GPU work is ordered between all owners.
///
/// # Safety
/// `layout` is that of a view of `root`. No call writes one owner while it reads another that
/// [overlaps](overlap) it, unless the two are the same pixels and the operation is per pixel.
pub unsafe fn share(root: &Arc<Image>, layout: Layout) -> Image {
    Image { layout, memory: Memory::Shared(root.clone()) }
}

/// Whether two images have a byte in common. With unequal pitches, interleaved rows count too.
pub fn overlap(first: &Layout, second: &Layout) -> bool {
    let planes = |image: Layout| {
        (0..image.color().planes()).map(move |index| (image.planes[index], image.extent(index)))
    };
    planes(*first).any(|a| {
        planes(*second).any(|b| {
            let ((low, (low_bytes, low_rows)), (high, (high_bytes, _))) =
                if a.0.address <= b.0.address { (a, b) } else { (b, a) };
            let distance = (high.address - low.address) as usize;
            let column = distance % low.pitch;
            let is_beside =
                low.pitch == high.pitch && column >= low_bytes && column + high_bytes <= low.pitch;
            distance < (low_rows - 1) * low.pitch + low_bytes && !is_beside
        })
    })
}

/// Notes that another library has the address of a GPU image, and may use it on any stream.
pub fn mark_exported(image: ImageView<'_>) -> Result<()> {
    if let (Some(gpu), Some(buffer)) = (image.device().gpu()?, image.reach.buffer()) {
        buffer.mark_exported(gpu);
    }
    Ok(())
}

/// Waits until the host may read and write a host or mapped image.
pub fn wait_on_host(image: ImageView<'_>) -> Result<()> {
    image.wait_on_host(Access::Write)
}

/// A tensor's planes, stacked into one image.
pub fn planes_of(tensor: Tensor) -> Image {
    tensor.planes
}

/// [`planes_of`] backwards.
pub fn tensor_of(planes: Image, shape: TensorShape) -> Result<Tensor> {
    let (size, format) = shape.stacked(planes.sample())?;
    ensure!(
        planes.size() == size && planes.format().stores_like(format) && planes.is_continuous(),
        "{} is not a packed tensor of {shape}",
        *planes
    );
    Ok(Tensor { shape, planes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;
    use crate::{Device, PixelFormat, Rect};

    #[test]
    fn views_overlap_where_their_rectangles_do() {
        let (image, mut random) =
            (Image::zeros((9, 7), PixelFormat::RGB8, Device::Cpu).unwrap(), Random::new(1));
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| {
                let (x, y) = (random.below(9), random.below(7));
                Rect::new(x, y, 1 + random.below(9 - x), 1 + random.below(7 - y))
            });
            let meet = a.x < b.x + b.width
                && b.x < a.x + a.width
                && a.y < b.y + b.height
                && b.y < a.y + a.height;
            assert_eq!(
                overlap(&image.crop(a).unwrap(), &image.crop(b).unwrap()),
                meet,
                "{a} and {b}"
            );
        }
    }
}
