//! Census codes as planes of bytes, so that one vector holds a byte of 64 pixels' codes.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x32};
use lumat_core::cpu::for_each_strip_of;
use lumat_core::{Image, ImageView, PixelFormat, Result, Rows, SampleType, Size, with_simd};
use lumat_imgproc::{Convert, Pad, convert, pad};

use super::super::Census;
use super::BLOCK;

const REACH_X: usize = 4;
const REACH_Y: usize = 3;

/// A view as u16, with its edges repeated as far as windows and whole vectors reach.
pub(super) struct Padded(Image);

impl Padded {
    pub(super) fn new(view: ImageView<'_>) -> Result<Self> {
        let right = REACH_X + view.width().next_multiple_of(BLOCK) - view.width();
        let margins =
            Pad::default().margin(REACH_Y as u32).left(REACH_X as u32).right(right as u32);
        let padded = pad(view, &margins.border(lumat_core::Border::Replicate))?;
        convert(&padded, &Convert::default().r#type(SampleType::U16).scale(1)).map(Self)
    }

    pub(super) fn samples(&self) -> Result<Samples<'_>> {
        self.0.rows().map(Samples)
    }
}

pub(super) struct Samples<'a>(Rows<'a, u16>);

impl Samples<'_> {
    #[inline(always)]
    pub(super) fn at(&self, x: usize, y: usize) -> u16 {
        self.0[y + REACH_Y][x + REACH_X]
    }

    /// Whether the pixel's whole window has one value.
    pub(super) fn is_blank(&self, x: usize, y: usize) -> bool {
        let blank = [self.at(x, y); 2 * REACH_X + 1];
        (y..=y + 2 * REACH_Y).all(|y| self.0[y][x..].starts_with(&blank))
    }
}

/// Two places in a window, from its top left. The bit says whether the first is the brighter.
type Comparison = [[usize; 2]; 2];

fn comparisons(census: Census) -> Vec<Comparison> {
    let (side, rows) = (2 * REACH_X + 1, 2 * REACH_Y + 1);
    let places = (0..side * rows).map(|index| [index % side, index / side]);
    match census {
        Census::Symmetric => (places.take(side * rows / 2))
            .map(|[x, y]| [[x, y], [2 * REACH_X - x, 2 * REACH_Y - y]])
            .collect(),
        Census::Plain => (places.filter(|&[x, y]| x != REACH_X && y != REACH_Y))
            .map(|place| [place, [REACH_X, REACH_Y]])
            .collect(),
    }
}

pub(super) fn planes(census: Census) -> usize {
    comparisons(census).len().div_ceil(8)
}

/// Gives rows that hold each plane in turn, `stride` bytes apart. `place` puts a plane's row there.
pub(super) fn codes(
    census: Census,
    samples: &Samples<'_>,
    Size { width, height }: Size,
    stride: usize,
    place: &(dyn Fn(&[u8], &mut [u8]) + Sync),
) -> Result<Image> {
    let comparisons = comparisons(census);
    let size = Size::new(planes(census) * stride, height);
    let mut codes = Image::empty(size, PixelFormat::GRAY8, lumat_core::Device::Cpu)?;
    for_each_strip_of(codes.rows_mut()?, 16 * width, &|first, rows| {
        let mut bytes = vec![0; width.next_multiple_of(BLOCK)];
        for (y, row) in (first..).zip(rows) {
            for (bits, plane) in comparisons.chunks(8).zip(row.chunks_exact_mut(stride)) {
                with_simd!(simd => compare(simd, &samples.0, y, bits, &mut bytes));
                place(&bytes[..width], plane);
            }
        }
    });
    Ok(codes)
}

#[inline(always)]
fn compare<S: Simd>(
    simd: S,
    rows: &Rows<'_, u16>,
    y: usize,
    bits: &[Comparison],
    bytes: &mut [u8],
) {
    const HALF: usize = BLOCK / 2;
    let mut taps = [[&rows[y]; 2]; 8];
    for (pair, places) in taps.iter_mut().zip(bits) {
        *pair = places.map(|[across, down]| &rows[y + down][across..]);
    }
    for (index, block) in bytes.chunks_exact_mut(BLOCK).enumerate() {
        let mut codes = [u16x32::splat(simd, 0); 2];
        for [first, second] in &taps[..bits.len()] {
            for (half, code) in codes.iter_mut().enumerate() {
                let at = index * BLOCK + half * HALF;
                let first = u16x32::from_slice(simd, &first[at..at + HALF]);
                let second = u16x32::from_slice(simd, &second[at..at + HALF]);
                *code = *code + *code + first.saturating_sub(second).min(1);
            }
        }
        let narrow: u8x64<S> = codes[0].relaxed_narrow(codes[1]);
        narrow.store_slice(block);
    }
}
