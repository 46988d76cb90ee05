//! Medians of large windows on the CPU, one channel of one tile at a time.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::u16x16;
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{Size, cpu};

use super::Filter;
use crate::rank::{InputRows, Key};

/// One channel of a tile with its margins, and the window that moves over it.
#[derive(Clone, Copy)]
struct Tile<'a, T> {
    samples: &'a [T],
    /// That of the results.
    size: Size,
    window: Size,
}

impl<T> Tile<'_, T> {
    fn pitch(&self) -> usize {
        self.size.width + self.window.width - 1
    }
}

pub(super) fn in_tiles<T: Key>(
    filter: &Filter,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let Filter { input, window } = *filter;
    let (width, channels) = (input.size().width, input.format().channels());
    // Histograms of columns must stay in the cache, and ranks are best kept few.
    let most = match size_of::<T>() {
        1 => Size::new(768, 256),
        _ => Size::new((2 * window.width).max(48), (2 * window.height).max(48)),
    };
    let image = InputRows::new(input, source, 0, 0);
    let constant: &[T] = cast_slice(input.value());
    let (mut samples, mut medians, mut band) = (Vec::new(), Vec::new(), Vec::new());
    for top in rows.clone().step_by(most.height) {
        let height = most.height.min(rows.end - top);
        band.resize(height * width * channels, T::default());
        for left in (0..width).step_by(most.width) {
            let size = Size::new(most.width.min(width - left), height);
            let reach = |start: usize, length: usize, side: usize| {
                (start as isize - (side / 2) as isize..).take(length + side - 1)
            };
            let columns = reach(left, size.width, window.width);
            let columns: Vec<_> = columns.map(|x| input.border().fold(x, width)).collect();
            for channel in 0..channels {
                samples.clear();
                for y in reach(top, height, window.height) {
                    let row: &[T] = &cast_slice(image.row(y))[channel..];
                    let sample =
                        |x: &Option<usize>| x.map_or(constant[channel], |x| row[x * channels]);
                    samples.extend(columns.iter().map(sample));
                }
                medians.resize(size.area(), T::default());
                if size_of::<T>() == 1 {
                    let tile = Tile { samples: cast_slice(&samples), size, window };
                    by_histograms(&tile, cast_slice_mut(&mut medians));
                } else {
                    by_ranks(&Tile { samples: &samples, size, window }, &mut medians);
                }
                let lines = band.chunks_mut(width * channels).zip(medians.chunks(size.width));
                for (line, medians) in lines {
                    let places = line[left * channels + channel..].iter_mut().step_by(channels);
                    places.zip(medians).for_each(|(place, &median)| *place = median);
                }
            }
        }
        for (y, line) in (top..).zip(band.chunks(width * channels)) {
            sink.row(y, |output| output.copy_from_slice(cast_slice(line)));
        }
    }
}

/// For each of 16 bins, how many samples lie in it or below.
type Counts = [u16; 16];

/// The counts of one sample in each bin.
static STEPS: [Counts; 16] = {
    let (mut steps, mut index) = ([[0; 16]; 16], 0);
    while index < 256 {
        steps[index / 16][index % 16] = (index % 16 >= index / 16) as u16;
        index += 1;
    }
    steps
};

/// Perreault and Hébert's method, whose cost does not depend on the window. Each column has a
/// histogram of the upper four bits, and for each of those one of the lower four. The window's fine
/// histograms are brought up to date only when the median falls in them.
fn by_histograms(tile: &Tile<u8>, medians: &mut [u8]) {
    lumat_core::with_simd!(simd => histograms(simd, tile, medians));
}

/// The bin that holds `rank`.
#[inline(always)]
fn bin_of<S: Simd>(counts: u16x16<S>, rank: u16) -> usize {
    counts.simd_gt(u16x16::splat(counts.simd, rank)).to_bitmask().trailing_zeros() as usize % 16
}

#[inline(always)]
fn histograms<S: Simd>(simd: S, tile: &Tile<u8>, medians: &mut [u8]) {
    let (pitch, window) = (tile.pitch(), tile.window);
    let load = |counts: &Counts| u16x16::from_slice(simd, counts);
    let (zero, rank) = (u16x16::splat(simd, 0), (window.area() / 2) as u16);
    let (mut coarse, mut fine) = (vec![[0; 16]; pitch], vec![[0; 16]; 16 * pitch]);
    for (y, row) in tile.samples.chunks(pitch).enumerate() {
        let leaving = y.checked_sub(window.height).map(|y| &tile.samples[y * pitch..][..pitch]);
        for (x, &sample) in row.iter().enumerate() {
            let (upper, lower) = (usize::from(sample >> 4), usize::from(sample & 15));
            let mut total = load(&coarse[x]) + load(&STEPS[upper]);
            let counts = &mut fine[upper * pitch + x];
            *counts = (load(counts) + load(&STEPS[lower])).into();
            if let Some(leaving) = leaving {
                let (upper, lower) = (usize::from(leaving[x] >> 4), usize::from(leaving[x] & 15));
                total -= load(&STEPS[upper]);
                let counts = &mut fine[upper * pitch + x];
                *counts = (load(counts) - load(&STEPS[lower])).into();
            }
            coarse[x] = total.into();
        }
        let Some(y) = (y + 1).checked_sub(window.height) else { continue };
        let mut total = zero;
        for counts in &coarse[..window.width - 1] {
            total += load(counts);
        }
        // Each fine histogram of the window, and the column that it ends before.
        let mut known = [(zero, 0); 16];
        for (x, median) in medians[y * tile.size.width..][..tile.size.width].iter_mut().enumerate()
        {
            let end = x + window.width;
            total += load(&coarse[end - 1]);
            let upper = bin_of(total, rank);
            let below = if upper == 0 { 0 } else { total[upper - 1] };
            total -= load(&coarse[x]);
            let (columns, (mut counts, known_end)) =
                (&fine[upper * pitch..][..pitch], known[upper]);
            if 2 * (end - known_end) > window.width {
                counts = zero;
                for column in &columns[x..end] {
                    counts += load(column);
                }
            } else {
                for column in known_end..end {
                    counts += load(&columns[column]) - load(&columns[column - window.width]);
                }
            }
            known[upper] = (counts, end);
            *median = (16 * upper + bin_of(counts, rank - below)) as u8;
        }
    }
}

/// The samples of a window, as one bit for each rank within the tile.
struct RankSet {
    words: Vec<u64>,
    /// The word where the last median was, and how many members lie before it.
    word: usize,
    before: usize,
}

impl RankSet {
    #[inline(always)]
    fn exchange(&mut self, leaving: u32, entering: u32) {
        self.toggle(leaving, -1);
        self.toggle(entering, 1);
    }

    #[inline(always)]
    fn toggle(&mut self, rank: u32, change: isize) {
        let word = rank as usize / 64;
        self.words[word] ^= 1 << (rank % 64);
        self.before = self.before.wrapping_add_signed(change * isize::from(word < self.word));
    }

    /// The member that has `index` others below it.
    #[inline(always)]
    fn select(&mut self, index: usize) -> usize {
        while self.before > index {
            self.word -= 1;
            self.before -= self.words[self.word].count_ones() as usize;
        }
        while self.before + self.words[self.word].count_ones() as usize <= index {
            self.before += self.words[self.word].count_ones() as usize;
            self.word += 1;
        }
        let rest = (self.before..index).fold(self.words[self.word], |bits, _| bits & (bits - 1));
        64 * self.word + rest.trailing_zeros() as usize
    }
}

/// Sorts the tile once, so that samples of any type become ranks.
fn by_ranks<T: Key>(tile: &Tile<T>, medians: &mut [T]) {
    let entry = |(place, &sample): (usize, &T)| sample.into() << 32 | place as i64;
    let mut sorted: Vec<i64> = tile.samples.iter().enumerate().map(entry).collect();
    sorted.sort_unstable();
    let mut ranks = vec![0; sorted.len()];
    (0..).zip(&sorted).for_each(|(rank, &entry)| ranks[entry as u32 as usize] = rank);
    let ranked = Tile { samples: &ranks, size: tile.size, window: tile.window };
    for (median, rank) in medians.iter_mut().zip(median_ranks(&ranked)) {
        *median = tile.samples[sorted[rank] as u32 as usize];
    }
}

/// The window goes to and fro, so that each move exchanges one row or column of it.
fn median_ranks(tile: &Tile<u32>) -> Vec<usize> {
    let (Tile { samples: ranks, size, window }, pitch) = (*tile, tile.pitch());
    let mut set = RankSet { words: vec![0; ranks.len().div_ceil(64)], word: 0, before: 0 };
    for row in ranks.chunks(pitch).take(window.height) {
        row[..window.width].iter().for_each(|&rank| set.toggle(rank, 1));
    }
    let mut medians = vec![0; size.area()];
    cpu::vectorized(
        #[inline(always)]
        || {
            let mut y = 0;
            for x in 0..size.width {
                for step in 1..=size.height {
                    medians[y * size.width + x] = set.select(window.area() / 2);
                    if step == size.height {
                        break;
                    }
                    let (leaving, entering, next) = match x % 2 {
                        0 => (y, y + window.height, y + 1),
                        _ => (y + window.height - 1, y - 1, y - 1),
                    };
                    let row = |y: usize| &ranks[y * pitch + x..][..window.width];
                    for (&leaving, &entering) in row(leaving).iter().zip(row(entering)) {
                        set.exchange(leaving, entering);
                    }
                    y = next;
                }
                if x + 1 < size.width {
                    for row in ranks[y * pitch..].chunks(pitch).take(window.height) {
                        set.exchange(row[x], row[x + window.width]);
                    }
                }
            }
        },
    );
    medians
}
