//! Bands of rows in parallel, in pieces that stay in the cache.

use std::array::from_fn;
use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::{Pod, cast_slice};
use lumat_core::cpu::{self, Scratch};
use lumat_core::{ImageView, Result, Rows, Sample, SampleType, with_sample_type};

use super::Measured;

/// The most bytes of a piece. With a copy it fits the first-level cache, and its sum an i32.
const PIECE_BYTES: usize = 16 << 10;
/// Bands do not depend on the number of threads, so neither does the order of a float sum.
const BAND_BYTES: usize = 256 << 10;

/// Runs `body`, an `#[inline(always)]` closure, with the best instruction set if `T` is a usual
/// type. The others compile once, for the baseline.
#[inline(always)]
pub(crate) fn vectorized_for<T: Sample, R>(body: impl FnOnce() -> R) -> R {
    use SampleType::{F32, I16, U8, U16};
    if const { matches!(T::TYPE, U8 | U16 | I16 | F32) } { cpu::vectorized(body) } else { body() }
}

/// Gives `summarize` of each band of at least `fewest_rows`, in order. It may use two scratch rows.
pub(in crate::statistics) fn in_bands<S: Send + Sync>(
    image: ImageView<'_>,
    fewest_rows: usize,
    summarize: &(dyn Fn(Range<usize>, &mut [Scratch; 2]) -> S + Sync),
) -> impl Iterator<Item = S> + use<S> {
    let (height, rows) = (image.height(), BAND_BYTES.div_ceil(image.row_bytes()).max(fewest_rows));
    let bands: Vec<_> = (0..height.div_ceil(rows)).map(|_| OnceLock::new()).collect();
    cpu::for_each_strip(bands.len(), BAND_BYTES, &|strip| {
        let mut scratch = Default::default();
        for band in strip {
            let summary = summarize(band * rows..height.min((band + 1) * rows), &mut scratch);
            bands[band].get_or_init(|| summary);
        }
    });
    bands.into_iter().filter_map(OnceLock::into_inner)
}

/// Rows of any sample type.
pub(crate) trait ByteRows: Sync {
    fn row(&self, y: usize) -> &[u8];
}

impl<T: Sample> ByteRows for Rows<'_, T> {
    fn row(&self, y: usize) -> &[u8] {
        cast_slice(&self[y])
    }
}

pub(crate) fn byte_rows<'a>(view: ImageView<'a>) -> Result<Box<dyn ByteRows + 'a>> {
    with_sample_type!(view.sample(), T => Ok(Box::new(view.rows::<T>()?)))
}

/// The rows of what is measured.
pub(in crate::statistics) struct HostRows<'a> {
    /// The image, the other image and the mask.
    rows: [Option<Box<dyn ByteRows + 'a>>; 3],
    width: usize,
    pixel_bytes: usize,
    /// Whether all pixels are in the first row.
    is_joined: bool,
}

/// Some pixels of a row. Where rows are [joined](HostRows::joined), they go on past its end.
#[derive(Clone, Copy)]
pub(in crate::statistics) struct Piece<'a> {
    pub(in crate::statistics) x: usize,
    pub(in crate::statistics) y: usize,
    pub(in crate::statistics) samples: &'a [u8],
    pub(in crate::statistics) others: Option<&'a [u8]>,
    pub(in crate::statistics) mask: Option<&'a [u8]>,
}

impl<'a> HostRows<'a> {
    pub(in crate::statistics) fn of(input: Measured<'a>) -> Result<Self> {
        let open = |view: Option<ImageView<'a>>| view.map(byte_rows).transpose();
        let Measured { image, other, mask } = input;
        let rows = [open(Some(image))?, open(other)?, open(mask)?];
        let (width, pixel_bytes) = (image.width(), image.format().pixel_bytes());
        Ok(Self { rows, width, pixel_bytes, is_joined: false })
    }

    /// Lets pieces run from one row into the next, if no image has gaps. There are then fewer, but
    /// samples are grouped in another way than for a view, so this is not for sums of floats.
    pub(in crate::statistics) fn joined(input: Measured<'a>) -> Result<Self> {
        let join = |view: ImageView<'a>| view.reshape((view.size().area(), 1), view.channels());
        let [other, mask] = [input.other, input.mask].map(|view| view.map(join).transpose());
        let (Ok(image), Ok(other), Ok(mask)) = (join(input.image), other, mask) else {
            return Self::of(input);
        };
        let rows = Self::of(Measured { image, other, mask })?;
        Ok(Self { width: input.image.width(), is_joined: true, ..rows })
    }

    /// [Joined](Self::joined) for integers.
    pub(in crate::statistics) fn for_sums(input: Measured<'a>) -> Result<Self> {
        if input.image.sample().is_float() { Self::of(input) } else { Self::joined(input) }
    }

    pub(in crate::statistics) fn piece(&self, x: usize, y: usize, length: usize) -> Piece<'_> {
        let (start, row) = if self.is_joined { (y * self.width + x, 0) } else { (x, y) };
        let part = |index: usize, bytes: usize| {
            self.rows[index].as_ref().map(|rows| &rows.row(row)[start * bytes..][..length * bytes])
        };
        let (samples, others) = (part(0, self.pixel_bytes), part(1, self.pixel_bytes));
        Piece { x, y, samples: samples.unwrap_or_default(), others, mask: part(2, 1) }
    }

    pub(in crate::statistics) fn pieces(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = Piece<'_>> {
        let together = if self.is_joined { rows.len() } else { 1 };
        // Whole chunks of lanes, so that only the last piece has a tail.
        let (length, step) = (together * self.width, PIECE_BYTES / self.pixel_bytes / 96 * 96);
        rows.step_by(together).flat_map(move |y| {
            (0..length).step_by(step).map(move |x| self.piece(x, y, step.min(length - x)))
        })
    }
}

/// `pixels`, with the start of `filler` in place of each that `mask` leaves out.
pub(in crate::statistics) fn masked<'a>(
    pixels: &'a [u8],
    mask: Option<&[u8]>,
    filler: &[u8],
    scratch: &'a mut Scratch,
) -> &'a [u8] {
    let Some(mask) = mask else { return pixels };
    let output = scratch.bytes(pixels.len());
    fill_left_out(pixels, mask, filler, output);
    output
}

/// Like [`masked`], into `output`.
pub(in crate::statistics) fn fill_left_out(
    pixels: &[u8],
    mask: &[u8],
    filler: &[u8],
    output: &mut [u8],
) {
    fn select<T: Pod, const N: usize>(
        pixels: &[u8],
        mask: &[u8],
        filler: &[u8],
        output: &mut [u8],
    ) {
        let filler: [T; N] = bytemuck::pod_read_unaligned(filler);
        cpu::zip(pixels, mask, output, move |pixel: [T; N], set: u8| -> [T; N] {
            from_fn(|at| if set != 0 { pixel[at] } else { filler[at] })
        });
    }
    let size = pixels.len() / mask.len();
    let filler = &filler[..size];
    // Words of a pixel's size, where the samples' alignment allows them.
    let alignment = (pixels.as_ptr().addr() | output.as_ptr().addr() | size).trailing_zeros();
    match (size, alignment) {
        (1, _) => select::<u8, 1>(pixels, mask, filler, output),
        (2, 1..) => select::<u16, 1>(pixels, mask, filler, output),
        (3, _) => select::<u8, 3>(pixels, mask, filler, output),
        (4, 2..) => select::<u32, 1>(pixels, mask, filler, output),
        (6, 1..) => select::<u16, 3>(pixels, mask, filler, output),
        (12, 2..) => select::<u32, 3>(pixels, mask, filler, output),
        _ => {
            output.copy_from_slice(pixels);
            let left_out = output.chunks_exact_mut(size).zip(mask).filter(|(_, set)| **set == 0);
            left_out.for_each(|(pixel, _)| pixel.copy_from_slice(filler));
        }
    }
}
