//! Pieces of rows, out of images and into them. All of the engine's host pointers are here.

use std::{ptr, slice};

use super::{planar, subsampled};
use crate::cpu::Scratch;
use crate::engine::input::Pixels;
use crate::engine::pass::Store;
use crate::{Color, Layout};

/// The bytes of a plane that `count` pixels from (`x`, `y`) use, where `x` is even if they are
/// subsampled. In a continuous image they may go on past the row's end.
fn span(image: &Layout, plane: usize, x: usize, y: usize, count: usize) -> (*mut u8, usize) {
    let (pairs, size) = (count.div_ceil(2), image.format().pixel_bytes());
    let (row, offset, length) = match (image.color(), plane) {
        (Color::Yuyv | Color::Uyvy, _) => (y, 2 * x, 4 * pairs),
        (_, 0) => (y, x * size, count * size),
        (Color::I420, _) => (y / 2, x / 2, pairs),
        _ => (y / 2, x, 2 * pairs),
    };
    let ((row_bytes, rows), plane) = (image.extent(plane), image.planes[plane]);
    let start = row * plane.pitch + offset;
    assert!(
        start + length <= (rows - 1) * plane.pitch + row_bytes,
        "({x}, {y}) is outside {image}"
    );
    (ptr::with_exposed_provenance_mut(plane.address as usize + start), length)
}

/// A [`span`] for reading, in the last plane if there are fewer than `plane` says.
///
/// # Safety
/// As for [`Reader::new`], throughout `'a`.
pub(super) unsafe fn samples<'a>(
    image: &Layout,
    plane: usize,
    x: usize,
    y: usize,
    count: usize,
) -> &'a [u8] {
    let (start, length) = span(image, plane.min(image.color().planes() - 1), x, y, count);
    // SAFETY: the span lies in the image, which the caller vouches for.
    unsafe { slice::from_raw_parts(start.cast_const(), length) }
}

pub(super) struct Reader<'a> {
    pixels: Pixels<'a>,
    scratch: Scratch,
    /// The copies of a constant in the scratch.
    repeats: usize,
}

impl<'a> Reader<'a> {
    /// # Safety
    /// An image is host memory, and nobody writes what was read while that is in use.
    pub(super) unsafe fn new(pixels: Pixels<'a>) -> Self {
        Self { pixels, scratch: Scratch::default(), repeats: 0 }
    }

    pub(super) fn read(&mut self, x: usize, y: usize, count: usize) -> &[u8] {
        let image = match &self.pixels {
            Pixels::Image(image) => image,
            Pixels::Constant(pixel) => {
                let row = self.scratch.bytes(count * pixel.bytes().len());
                if count > self.repeats {
                    crate::cpu::repeat(pixel.bytes(), row);
                    self.repeats = count;
                }
                return row;
            }
        };
        // SAFETY: `new` vouched for the image.
        let plane = |index| unsafe { samples(image, index, x, y, count) };
        if !image.color().is_subsampled() {
            return plane(0);
        }
        let pixels = self.scratch.bytes(3 * count);
        subsampled::unpack(image.color(), [0, 1, 2].map(plane), pixels);
        pixels
    }

    /// The same pixels as they are stored, if they are subsampled.
    pub(super) fn planes(&self, x: usize, y: usize, count: usize) -> Option<(Color, [&[u8]; 3])> {
        let image = self.pixels.image().filter(|image| image.color().is_subsampled())?;
        // SAFETY: `new` vouched for the image.
        Some((image.color(), [0, 1, 2].map(|index| unsafe { samples(&image, index, x, y, count) })))
    }
}

pub(super) struct Writer<'a> {
    store: Store<'a>,
    item: usize,
}

impl<'a> Writer<'a> {
    /// # Safety
    /// The images are host memory that has room for `item`, and nobody else uses the rows written.
    pub(super) unsafe fn new(store: Store<'a>, item: usize) -> Self {
        Self { store, item }
    }

    /// Whether pixels are stored as stages give them.
    pub(super) fn is_plain(&self) -> bool {
        matches!(self.store, Store::Image(image) if !image.color().is_subsampled())
    }

    /// The place of some pixels in a [plain](Self::is_plain) image.
    pub(super) fn plain(&mut self, x: usize, y: usize, count: usize) -> &mut [u8] {
        let (start, length) = span(&self.store.images()[0], 0, x, y, count);
        // SAFETY: the span lies in the image, which `new` vouched for.
        unsafe { slice::from_raw_parts_mut(start, length) }
    }

    pub(super) fn write(&mut self, x: usize, y: usize, count: usize, pixels: &[u8]) {
        let place = |image: &Layout, plane: usize, skipped: usize| {
            let (start, length) = span(image, plane, x, y, count);
            // SAFETY: the span lies in the image or, skipped ahead, in a later item, which `new`
            // vouched for. Each plane is taken once, and chroma by the first of its two rows alone.
            unsafe { slice::from_raw_parts_mut(start.add(skipped), length) }
        };
        match self.store {
            Store::Planar(images, item_bytes) => {
                let plane = |index| {
                    images
                        .get(index)
                        .map(|it: &crate::ImageView| place(it, 0, self.item * item_bytes))
                };
                let mut planes = [0, 1, 2, 3].map(|index| plane(index).unwrap_or_default());
                planar::split(pixels, images[0].sample(), &mut planes[..images.len()]);
            }
            Store::Image(image) if image.color().is_subsampled() => {
                let planes = if y.is_multiple_of(2) { image.color().planes() } else { 1 };
                let plane = |index| if index < planes { place(&image, index, 0) } else { &mut [] };
                subsampled::pack(image.color(), pixels, [0, 1, 2].map(plane));
            }
            Store::Image(image) => place(&image, 0, 0).copy_from_slice(pixels),
        }
    }
}
