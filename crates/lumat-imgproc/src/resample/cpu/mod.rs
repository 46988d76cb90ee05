//! The CPU's schedule: a strip keeps the rows of its window, filtered across, in a ring.

mod fixed;
mod float;
mod halving;
mod nearest;

use std::ops::Range;

pub(super) use fixed::Shuffles;
use lumat_core::cpu::{Scratch, repeat};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{Sample, with_sample_type};

use super::axis::Axis;
use super::{Arithmetic, Mapping, Resampler};

/// Rows between the passes have room for whole vectors past their end.
const SPARE_SAMPLES: usize = 32;

pub(super) fn run_strip(
    resampler: &Resampler,
    item: usize,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let Resampler { format, arithmetic, rounding, .. } = *resampler;
    let [across, down] = match item {
        0 => resampler.axes().clone(),
        _ => resampler.items[item].map(Axis::cached),
    };
    let (channels, pixel_bytes) = (format.channels(), format.pixel_bytes());
    let fill = with_sample_type!(format.sample(), T => {
        let samples = resampler.fill.unwrap_or_default().map(T::from_f64);
        bytemuck::cast_slice::<T, u8>(&samples[..channels]).to_vec()
    });
    let Mapping { begin, count, .. } = across.mapping;
    let covered = begin * pixel_bytes..(begin + count) * pixel_bytes;
    let samples = (count * channels).next_multiple_of(SPARE_SAMPLES) + SPARE_SAMPLES;
    let between_bytes = match arithmetic {
        Arithmetic::Copy => count * pixel_bytes,
        Arithmetic::Fixed => samples * size_of::<i16>(),
        Arithmetic::Float => samples * size_of::<f32>(),
    };
    let mut ring = Ring::new(down.taps, between_bytes);
    let last_row = down.mapping.first + down.mapping.length - 1;
    let may_halve = matches!(arithmetic, Arithmetic::Fixed) && channels == 1 && rounding.is_none();
    let halved = source.whole::<u8>().filter(|_| may_halve);
    let halved = halved.and_then(|whole| Some((whole, halving::first_pair(&across)?)));
    for y in rows {
        let index = y.wrapping_sub(down.mapping.begin);
        if index >= down.mapping.count {
            sink.row(y, |row| repeat(&fill, row));
            continue;
        }
        let (top, weights) = down.float_window(index);
        if let Some((whole, left)) = halved.as_ref().filter(|_| weights == halving::WEIGHTS) {
            let [upper, lower] = [top, top + 1].map(|y| &whole[y][*left..]);
            sink.row(y, |row| halving::means(upper, lower, between_margins(row, &fill, &covered)));
            continue;
        }
        let window = ring.window(top, |source_y, between| {
            let row = source.row(source_y.min(last_row));
            match arithmetic {
                Arithmetic::Copy => nearest::across(&across, pixel_bytes, row, between),
                Arithmetic::Fixed => {
                    fixed::across(&across, channels, rounding.is_some(), row, between)
                }
                Arithmetic::Float => float::across(&across, channels, rounding, row, between),
            }
        });
        sink.row(y, |row| {
            let covered = between_margins(row, &fill, &covered);
            match arithmetic {
                Arithmetic::Copy => covered.copy_from_slice(window[0]),
                Arithmetic::Fixed => fixed::down(&window, down.fixed_window(index).1, covered),
                Arithmetic::Float => float::down(&window, weights, covered),
            }
        });
    }
}

/// Fills the row on both sides of the `covered` bytes, and gives those.
fn between_margins<'a>(row: &'a mut [u8], fill: &[u8], covered: &Range<usize>) -> &'a mut [u8] {
    repeat(fill, &mut row[..covered.start]);
    repeat(fill, &mut row[covered.end..]);
    &mut row[covered.clone()]
}

/// The last few source rows, filtered across. Row `y` has slot `y % taps`.
struct Ring {
    memory: Scratch,
    held: Vec<Option<usize>>,
    row_bytes: usize,
}

impl Ring {
    fn new(taps: usize, row_bytes: usize) -> Self {
        Self { memory: Scratch::default(), held: vec![None; taps], row_bytes }
    }

    /// The rows from `top` on, of which `compute` makes those that are missing.
    fn window(&mut self, top: usize, mut compute: impl FnMut(usize, &mut [u8])) -> Vec<&[u8]> {
        let (taps, length, stride) =
            (self.held.len(), self.row_bytes, self.row_bytes.next_multiple_of(64));
        let memory = self.memory.bytes(taps * stride);
        for y in top..top + taps {
            if self.held[y % taps].replace(y) != Some(y) {
                compute(y, &mut memory[y % taps * stride..][..length]);
            }
        }
        (top..top + taps).map(|y| &memory[y % taps * stride..][..length]).collect()
    }
}
