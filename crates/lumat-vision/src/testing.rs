//! Scenes whose answer is known.

use lumat_core::testing::noise;
use lumat_core::{Border, Image, PixelFormat, Size};
use lumat_imgproc::*;

/// Gray blotches of several sizes.
pub(crate) fn texture(size: Size, seed: u64) -> Image {
    let blotches = |side: usize| {
        let coarse = (size.width / side + 2, size.height / side + 2);
        let options = Resize::default().size(size).method(Interpolation::Cubic);
        resize(&noise(coarse, PixelFormat::GRAY8, seed + side as u64), &options).unwrap()
    };
    let (fine, coarse) = (blotches(4), blotches(13));
    let half = |image| multiply(image, 0.5, &Multiply::default()).unwrap();
    add(&half(&fine), &half(&coarse), &Add::default()).unwrap()
}

pub(crate) fn moved(image: &Image, [right, down]: [f64; 2]) -> Image {
    let options = WarpAffine::default().matrix([[1.0, 0.0, right], [0.0, 1.0, down]]);
    warp_affine(image, &options.method(WarpMethod::Cubic).border(Border::Reflect101)).unwrap()
}
