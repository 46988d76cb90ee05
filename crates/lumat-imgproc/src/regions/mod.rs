//! Joining the pixels of a mask into connected regions, for hysteresis and for labels.
//!
//! A mask is packed to one bit a pixel. Each run of set bits is a node of a union-find forest, so
//! the work follows the runs, not the pixels, and does not depend on how a region winds. Nodes are
//! numbered in raster order and a region's root is its least, whatever the order of the unions.

pub(crate) mod bits;
pub(crate) mod cpu;
pub(crate) mod cuda;
#[cfg(test)]
pub(crate) mod testing;

use lumat_core::{Color, Image, ImageView, PixelFormat, Result, SampleType, Size, ensure};

const WORDS: PixelFormat = PixelFormat::new(Color::None, SampleType::I32);

/// Room for `planes` masks of the size of `image`, side by side. The rows of each are whole 64-bit
/// words, with the leftmost pixel in the lowest bit; whoever fills them clears the spare bits.
pub(crate) fn empty_planes(image: ImageView<'_>, planes: usize) -> Result<Image> {
    let words = 2 * image.width().div_ceil(64);
    Image::empty_beside(image, Size::new(planes * words, image.height()), WORDS)
}

/// Checks that all nodes of a mask of `size` have numbers.
pub(crate) fn check_size(size: Size) -> Result<()> {
    ensure!(
        size.width.next_multiple_of(64) * size.height < 1 << 32,
        "{size} is too large: the limit is 2^32 pixels, with the width rounded up to a multiple of \
         64; process it in parts"
    );
    Ok(())
}

/// Checks that the pixels of `image` can be told apart as zero or not.
pub(crate) fn check_one_channel(image: PixelFormat) -> Result<()> {
    ensure!(
        image.channels() == 1 && !image.color().is_subsampled(),
        "it takes one channel, not {image}; make a mask first, as with `gray | threshold`"
    );
    Ok(())
}
