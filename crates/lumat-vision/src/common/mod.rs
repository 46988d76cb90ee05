//! Arithmetic that vision.cuh repeats step by step, so that every device rounds alike.

use lumat_core::gpu::Source;
use lumat_core::{Records, Result, cuda_source};

pub(crate) static HEADER: Source = cuda_source!("vision.cuh");

/// The direction of (x, y), from 0 to 360, within 0.01.
#[inline(always)]
pub(crate) fn degrees(x: f32, y: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let slope = short / (long + 1e-20);
    let square = slope * slope;
    let angle =
        (((-2.539_725 * square + 8.914) * square - 18.667_446) * square + 57.283_623) * slope;
    let angle = if is_steep { 90.0 - angle } else { angle };
    let angle = if x < 0.0 { 180.0 - angle } else { angle };
    if y < 0.0 { 360.0 - angle } else { angle }
}

/// Bits that have the order of the floats.
pub(crate) fn ordered(value: f32) -> u32 {
    if value.is_sign_negative() { !value.to_bits() } else { value.to_bits() | 1 << 31 }
}

pub(crate) fn from_ordered(bits: u32) -> f32 {
    f32::from_bits(if bits >> 31 == 0 { !bits } else { bits ^ 1 << 31 })
}

/// A place within `length`, mirrored about the first and last.
#[inline(always)]
pub(crate) fn reflected(place: isize, length: usize) -> usize {
    if (0..length as isize).contains(&place) {
        return place as usize;
    }
    let period = (2 * length - 2).max(1);
    let within = place.unsigned_abs() % period;
    within.min(period - within)
}

/// Where the columns that an operation reads lie in some records. As in vision.cuh.
#[derive(Clone, Copy)]
pub(crate) struct Columns<const COUNT: usize>(pub(crate) [i32; COUNT]);

impl<const COUNT: usize> Columns<COUNT> {
    pub(crate) fn find(records: &Records, names: [&str; COUNT]) -> Result<Self> {
        let found = records.find_columns(&names)?;
        Ok(Self(std::array::from_fn(|index| found[index] as i32)))
    }

    pub(crate) fn argument(&self) -> lumat_core::Argument<'_> {
        lumat_core::Argument::bytes(bytemuck::cast_slice(&self.0))
    }

    /// Those columns of each record, with 0 for one at -1.
    pub(crate) fn read(self, records: &Records) -> Result<Vec<[f64; COUNT]>> {
        let numbers = records.read_flat()?;
        Ok(numbers
            .chunks(records.columns())
            .map(|row| self.0.map(|it| row.get(it as usize).copied().unwrap_or(0.0)))
            .collect())
    }
}

/// Host records of `rows`, which are the first of so many `found`.
pub(crate) fn host_records(names: &[&str], rows: &[f64], found: usize) -> Result<Records> {
    let omitted = found - rows.len() / names.len();
    Records::restored(
        names.iter().map(|&it| it.into()).collect(),
        rows,
        omitted.min(1 << 30) as u32,
    )
}
