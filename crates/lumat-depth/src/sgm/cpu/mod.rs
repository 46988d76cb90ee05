//! Semi-global matching on the CPU, with disparities across the lanes of vectors.
//!
//! Bundles of columns go in parallel and store their sums. Then bundles of rows do, and pick the
//! winners.

mod census;
mod columns;
mod costs;
mod path;
mod rows;
mod winners;

use lumat_core::cpu::{for_each_strip_of, prefetch};
use lumat_core::{
    Color, Device, Image, ImageView, ImageViewMut, PixelFormat, Rect, Result, SampleType, Size,
};
use lumat_imgproc::{Median, median};

use self::columns::Volume;
use self::costs::{Census, Costs};
use self::path::Excess;
use self::winners::{AMBIGUOUS, FULL_CONFIDENCE};
use super::StereoSgmOptions;

/// The bytes of a vector.
const BLOCK: usize = 64;
/// The lines that take steps in turn, so that none waits for its own last step.
const BUNDLE: usize = 4;
/// How many steps ahead memory is fetched.
const AHEAD: usize = 3;
const WORDS: PixelFormat = PixelFormat::new(Color::Gray, SampleType::U16);

/// The disparities, rounded up to whole vectors.
fn span(options: &StereoSgmOptions) -> usize {
    (options.disparities as usize).next_multiple_of(BLOCK)
}

/// Asks for the memory that lies so many `lengths` of `values` after them.
#[inline(always)]
fn prefetch_moved<T>(values: &[T], lengths: isize) {
    let bytes = size_of_val(values);
    let start = values.as_ptr().cast::<u8>().wrapping_offset(lengths * bytes as isize);
    (0..bytes / BLOCK).for_each(|line| prefetch(start.wrapping_add(line * BLOCK)));
}

pub(super) struct Memory {
    volume: Image,
    /// Side by side: the left winners, their confidence, and the right winners.
    winners: Image,
}

impl Memory {
    fn images(
        options: &StereoSgmOptions,
        Size { width, height }: Size,
    ) -> [(Size, PixelFormat); 2] {
        let bundles = (options.paths as usize / 2 - 1) * width.div_ceil(BUNDLE);
        let excess = if options.is_wide() { WORDS } else { PixelFormat::GRAY8 };
        [
            (Size::new(height * BUNDLE * span(options), bundles), excess),
            (Size::new(3 * width, height), WORDS),
        ]
    }

    pub(super) fn bytes(options: &StereoSgmOptions, size: Size) -> usize {
        let images = Self::images(options, size);
        images.iter().map(|(size, format)| size.area() * format.pixel_bytes()).sum()
    }

    pub(super) fn new(options: &StereoSgmOptions, size: Size) -> Result<Self> {
        let [volume, winners] = Self::images(options, size)
            .map(|(size, format)| Image::empty(size, format, Device::Cpu));
        Ok(Self { volume: volume?, winners: winners? })
    }
}

pub(super) fn find(
    options: &StereoSgmOptions,
    memory: &mut Memory,
    views: [ImageView<'_>; 2],
    disparity: ImageViewMut<'_>,
) -> Result<()> {
    let census = Census::new(options, views)?;
    let walk = if options.is_wide() { walk::<u16> } else { walk::<u8> };
    let costs = census.costs(options, views[0].size())?;
    walk(options, &costs, memory)?;
    check(options, &costs, &memory.winners, disparity)
}

fn walk<T: Excess>(
    options: &StereoSgmOptions,
    costs: &Costs<'_>,
    memory: &mut Memory,
) -> Result<()> {
    columns::walk::<T>(costs, memory.volume.rows_mut()?);
    let volume =
        Volume { rows: memory.volume.rows::<T>()?, width: costs.size.width, span: costs.span };
    rows::walk(options, costs, &volume, memory.winners.rows_mut()?);
    Ok(())
}

/// Takes the medians of both views' winners, and keeps the left ones that their partners confirm.
fn check(
    options: &StereoSgmOptions,
    costs: &Costs<'_>,
    winners: &Image,
    disparity: ImageViewMut<'_>,
) -> Result<()> {
    let Size { width, height } = disparity.size();
    let (met, tolerance) = (options.right_columns(width), options.left_right);
    let unsupported = options.unsupported();
    let smoothed = |start, columns| {
        median(winners.crop(Rect::new(start, 0, columns, height))?, &Median::default().size(3))
    };
    let (left, right) = (smoothed(0, width)?, smoothed(2 * width, met.len().max(1))?);
    let (left, right) = (left.rows::<u16>()?, right.rows::<u16>()?);
    for_each_strip_of(disparity.rows_mut::<f32>()?, 32 * width, &|first, rows| {
        for (y, row) in (first..).zip(rows) {
            let right = &right[y][..if tolerance < 0 { 0 } else { met.len() }];
            for (x, (result, &winner)) in (0..).zip(row.iter_mut().zip(&left[y])) {
                let whole = (i32::from(winner) + 7) / 16;
                let back = right.get((x - whole as isize - met.start) as usize);
                let agrees = back.is_none_or(|&back| (i32::from(back) - whole).abs() <= tolerance);
                let pixels = (i32::from(winner) + 16 * options.min_disparity) as f32 / 16.0;
                let is_guess = whole == unsupported && costs.brightness.is_blank(x as usize, y);
                *result =
                    if winner != AMBIGUOUS && agrees && !is_guess { pixels } else { f32::NAN };
            }
        }
    });
    Ok(())
}

/// Fills `confidence` from the winners of [`find`], with 0 where `disparity` is missing.
pub(super) fn rate(
    memory: &Memory,
    disparity: ImageView<'_>,
    confidence: ImageViewMut<'_>,
) -> Result<()> {
    let width = disparity.width();
    let (winners, disparity) = (memory.winners.rows::<u16>()?, disparity.rows::<f32>()?);
    for_each_strip_of(confidence.rows_mut::<f32>()?, 10 * width, &|first, rows| {
        for (y, row) in (first..).zip(rows) {
            for ((result, &rating), found) in
                row.iter_mut().zip(&winners[y][width..]).zip(&disparity[y])
            {
                let share = f32::from(rating) / f32::from(FULL_CONFIDENCE);
                *result = if found.is_nan() { 0.0 } else { share };
            }
        }
    });
    Ok(())
}
