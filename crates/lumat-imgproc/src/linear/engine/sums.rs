//! The sums of boxes. Large ones are summed down and then across, at a cost that hardly grows.

use std::ops::{Add, Range};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use lumat_core::SampleType::{F32, F64, I16, I32, U8, U16};
use lumat_core::cpu::{self, Scratch};
use lumat_core::engine::{Bordered, Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::{Point, Result, SampleType, Size, cuda_source, with_simd};

use super::{
    Correlation, Outside, Weights, by_axis, filterable, margins, plans_for_gpu, window_of,
};

static SOURCE: Source = cuda_source!("linear_sums.cu");

/// A row of the window must fit in a warp's shared memory.
const MAX_SIDE: usize = 1023;

/// The sum or the mean of each pixel's window.
pub(in crate::linear) struct BoxSum {
    pub(in crate::linear) window: Size,
    pub(in crate::linear) anchor: Option<Point>,
    pub(in crate::linear) normalize: bool,
    pub(in crate::linear) outside: Outside,
    /// The result's type, if not the input's.
    pub(in crate::linear) output: Option<SampleType>,
}

impl BoxSum {
    pub(in crate::linear) fn extend(&self, chain: &mut Chain<'_>) -> Result<()> {
        let Self { window, anchor, outside, .. } = *self;
        let (sample, margins) = (filterable(chain)?, margins(window, anchor, MAX_SIDE)?);
        let output = self.output.unwrap_or(sample);
        let scale = if self.normalize { 1.0 / window.area() as f64 } else { 1.0 };
        let for_gpu = plans_for_gpu(chain);
        // Up to here it is quicker to add every tap, and the sums of integers are exact in f32.
        let most_taps = match (for_gpu, sample) {
            (true, U8) => 31,
            (true, _) => 15,
            (false, _) => 7,
        };
        if window.width.max(window.height) <= most_taps {
            let (row, column) = (vec![1.0; window.width], vec![1.0; window.height]);
            let filter = Correlation::new(Weights::Separable { row, column }, outside);
            return Correlation { anchor, scale, output: Some(output), ..filter }.extend(chain);
        }

        let outside = outside.stored(chain)?;
        let types = Types::new(sample, window, !self.normalize && matches!(output, I32 | F64));
        chain.convert(types.input)?;
        let push = |chain: &mut Chain<'_>, outside: Outside, margins, types: Types, scale| {
            let sampler = Sums { input: outside.of(chain)?, margins, types, scale };
            chain.sample(Box::new(sampler), chain.size(), chain.format().with_sample(types.output))
        };
        if for_gpu {
            let ([across, down], Types { down: first, across: second, .. }) =
                (by_axis(margins), types);
            push(chain, outside, down, Types { across: first, output: first, ..types }, None)?;
            chain.convert(second)?;
            let outside = outside.map(|value| value * window.height as f64)?;
            push(
                chain,
                outside,
                across,
                Types { input: second, down: second, ..types },
                Some(scale as f32),
            )?;
        } else {
            push(chain, outside, margins, types, Some(scale as f32))?;
        }
        chain.convert(output)
    }
}

/// The types of the pixels, of their sums down, of those sums' sums across, and of the result.
#[derive(Clone, Copy)]
struct Types {
    input: SampleType,
    down: SampleType,
    across: SampleType,
    output: SampleType,
}

impl Types {
    fn new(sample: SampleType, window: Size, wants_integers: bool) -> Self {
        if sample.is_float() {
            return Self { input: F32, down: F32, across: F32, output: F32 };
        }
        let fits = (sample.full_scale() + 1.0) * window.area() as f64 <= f64::from(i32::MAX);
        Self {
            input: if matches!(sample, U8 | U16) { sample } else { I16 },
            down: I32,
            across: if fits { I32 } else { F32 },
            output: if fits && wants_integers { I32 } else { F32 },
        }
    }
}

struct Sums {
    input: Bordered,
    margins: Margins,
    types: Types,
    /// What a result of f32 is multiplied by. The pass down has none.
    scale: Option<f32>,
}

impl Sampler for Sums {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let (window, format) = (window_of(self.margins), self.input.format());
        if let Some(scale) = self.scale {
            let runs = if format.channels() == 1 { 4 } else { 2 };
            let tile = Size::new(128 * runs, 1);
            code.functor(&SOURCE, "SumsAcross", &[runs as i32]);
            code.shared_bytes(self.margins.patch_bytes(tile, format))?;
            self.input.field(code);
            code.field([window.width as i32, self.margins.left as i32]);
            code.field(scale);
            return Ok(tile);
        }
        let is_float = self.types.down == F32;
        let run = if is_float { (4 / format.channels()).max(1) } else { 4 };
        // Each tile sums its first window anew.
        let rows = if is_float { window.height.min(32) } else { (window.height / 4).clamp(16, 64) };
        let tile = Size::new(32 * run, rows);
        code.functor(&SOURCE, "SumsDown", &[run as i32]);
        code.shared_bytes(if is_float { tile.area() * format.pixel_bytes() } else { 0 })?;
        self.input.field(code);
        code.field([window.height, self.margins.top, tile.height].map(|it| it as i32));
        Ok(tile)
    }

    fn row_cost(&self) -> usize {
        // Each strip sums its first window anew, so tall windows want tall strips.
        let samples = self.input.size().width * self.input.format().channels();
        (8 * samples).min((1 << 20) / window_of(self.margins).height)
    }

    fn run_strip(&self, _: usize, strip: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let (margins, channels) = (self.margins, self.input.format().channels());
        let padded = (margins.left + self.input.size().width + margins.right) * channels;
        let mut line = Scratch::default();
        let mut read = |y: isize, take: &mut dyn FnMut(&[u8])| {
            let line = line.bytes(padded * self.types.input.bytes());
            self.input.read_row(source, y - margins.top as isize, margins.left, line);
            take(line);
        };
        let mut spare = <[Scratch; 4]>::default();
        let mut emit =
            |y: usize, columns: &[u8]| sink.row(y, |row| self.across(columns, &mut spare, row));
        match self.types.down {
            F32 => self.floats_down(strip, padded, &mut read, &mut emit),
            _ => self.integers_down(strip, padded, &mut read, &mut emit),
        }
    }
}

/// Shows a closure a padded row, counted from the top of the first window.
type Read<'a> = dyn FnMut(isize, &mut dyn FnMut(&[u8])) + 'a;
/// Takes the sums down for a row of output.
type Emit<'a> = dyn FnMut(usize, &[u8]) + 'a;

impl Sums {
    fn integers_down(&self, strip: Range<usize>, padded: usize, read: &mut Read, emit: &mut Emit) {
        fn add_signed<T: Pod + Into<i32>>(sums: &mut [i32], row: &[u8], leaves: bool) {
            let (row, flip) = (cast_slice::<u8, T>(row), -i32::from(leaves));
            with_simd!(_ => update(sums, row, |sum, value| sum + ((value.into() ^ flip) - flip)));
        }
        let add = match self.types.input {
            U8 => add_signed::<u8>,
            U16 => add_signed::<u16>,
            I16 => add_signed::<i16>,
            _ => add_signed::<i32>,
        };
        let (mut sums, tall) = (Scratch::default(), window_of(self.margins).height);
        let sums = sums.values::<i32>(padded);
        for y in strip.start..strip.end + tall - 1 {
            read(y as isize, &mut |row| add(sums, row, false));
            if let Some(first) = (y + 1).checked_sub(tall).filter(|first| strip.contains(first)) {
                emit(first, cast_slice(sums));
                read(first as isize, &mut |row| add(sums, row, true));
            }
        }
    }

    /// Subtracting would leave NaN and rounding behind. So rows go in groups of the window's height,
    /// and a window is the rest of one group plus the start of the next.
    fn floats_down(&self, strip: Range<usize>, padded: usize, read: &mut Read, emit: &mut Emit) {
        let tall = window_of(self.margins).height;
        let [mut rests, mut sums] = <[Scratch; 2]>::default();
        let sums = sums.values::<f32>(padded);
        for group in strip.start / tall..strip.end.div_ceil(tall) {
            let (top, next) = (group * tall, (group + 1) * tall);
            let wanted = top.max(strip.start)..next.min(strip.end);
            let rests = rests.values::<f32>(wanted.len() * padded);
            let place = |y: usize| (y - wanted.start) * padded..(y + 1 - wanted.start) * padded;
            sums.fill(0.0);
            for y in (wanted.start..next).rev() {
                read(y as isize, &mut |row| accumulate(sums, cast_slice(row)));
                if wanted.contains(&y) {
                    rests[place(y)].copy_from_slice(sums);
                }
            }
            sums.fill(0.0);
            for y in top..wanted.end {
                if y > top {
                    read((y + tall - 1) as isize, &mut |row| accumulate(sums, cast_slice(row)));
                }
                if wanted.contains(&y) {
                    accumulate(&mut rests[place(y)], sums);
                    emit(y, cast_slice(&rests[place(y)]));
                }
            }
        }
    }

    fn across(&self, columns: &[u8], [floats, spare @ ..]: &mut [Scratch; 4], output: &mut [u8]) {
        let (types, scale) = (self.types, self.scale.unwrap_or(1.0));
        let to_floats = |sums: &[u8], output: &mut [u8], scale: f32| {
            cpu::map(sums, output, move |sum: i32| sum as f32 * scale);
        };
        if types.across == I32 {
            let sums = cast_slice(self.by_doubling::<i32>(cast_slice(columns), spare));
            return if types.output == I32 {
                output.copy_from_slice(sums)
            } else {
                to_floats(sums, output, scale)
            };
        }
        let columns = if types.down == I32 {
            to_floats(columns, floats.bytes(columns.len()), 1.0);
            floats.bytes(columns.len())
        } else {
            columns
        };
        let sums = self.by_doubling::<f32>(cast_slice(columns), spare);
        cpu::map(cast_slice(sums), output, move |sum: f32| sum * scale);
    }

    /// Doubles the length of the sums again and again, and adds up the lengths that make the window's.
    fn by_doubling<'a, T: Pod + Add<Output = T>>(
        &self,
        columns: &[T],
        spare: &'a mut [Scratch; 3],
    ) -> &'a [T] {
        let (wide, channels) = (window_of(self.margins).width, self.input.format().channels());
        let [total, even, odd] = spare;
        let total = total.values::<T>(self.input.size().width * channels);
        let (mut current, mut next) =
            (even.values::<T>(columns.len()), odd.values::<T>(columns.len()));
        let mut start = 0;
        for bit in 0..=wide.ilog2() {
            let (length, is_first) = (channels << bit, start == 0);
            let sums =
                &(if bit == 0 { columns } else { &*current })[..columns.len() + channels - length];
            if wide >> bit & 1 == 1 {
                let part = &sums[start..][..total.len()];
                if is_first {
                    total.copy_from_slice(part)
                } else {
                    accumulate(total, part)
                }
                start += length;
            }
            if bit < wide.ilog2() {
                let (own, later) = (cast_slice(sums), cast_slice(&sums[length..]));
                cpu::zip(own, later, cast_slice_mut(next), |a: T, b: T| a + b);
                std::mem::swap(&mut current, &mut next);
            }
        }
        total
    }
}

fn accumulate<T: Pod + Add<Output = T>>(sums: &mut [T], row: &[T]) {
    with_simd!(_ => update(sums, row, |sum, value| sum + value));
}

#[inline(always)]
fn update<Sum: Copy, T: Copy>(sums: &mut [Sum], row: &[T], function: impl Fn(Sum, T) -> Sum) {
    for (sum, &value) in sums.iter_mut().zip(row) {
        *sum = function(*sum, value);
    }
}
