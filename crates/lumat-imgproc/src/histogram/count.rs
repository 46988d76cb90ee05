//! Counting on the CPU. A tally has the bins of the first channel, then those of the next.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::Pod;
use lumat_core::cpu::{Scratch, for_each_strip};
use lumat_core::{
    Border, ImageView, PixelFormat, Result, Rows, Sample, Size, ensure, with_sample_type,
};
use lumat_cuda::lock;

use super::bins::{Bins, lowest};

/// Neighbouring bytes go to different tables, so that equal ones do not wait for each other. Every
/// channel count divides this.
const TABLES: usize = 12;
/// A few spare words keep the tables from sharing the low bits of their addresses.
type Tables = [[u32; 256 + 8]; TABLES];

/// Tiles from the top left, which may stick out of the image.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub(super) tile: Size,
    pub(super) tiles: Size,
}

impl Tiling {
    pub(super) fn whole(size: Size) -> Self {
        Self { tile: size, tiles: Size::new(1, 1) }
    }
}

pub(super) fn check_countable(size: Size, format: PixelFormat) -> Result<()> {
    let color = format.color();
    color.refuse_subsampled()?;
    ensure!(
        u32::try_from(size.area()).is_ok(),
        "a histogram holds fewer than 2^32 pixels, and this is {size}; take the image in parts"
    );
    Ok(())
}

pub(super) struct Counter<'a> {
    size: Size,
    format: PixelFormat,
    rows: Rows<'a, u8>,
    mask: Option<Rows<'a, u8>>,
    /// Without these there is a bin for each value of the type, in their order.
    bins: Option<&'a Bins<'a>>,
}

impl<'a> Counter<'a> {
    pub(super) fn new(
        image: ImageView<'a>,
        mask: Option<ImageView<'a>>,
        bins: Option<&'a Bins<'a>>,
    ) -> Result<Self> {
        let (rows, mask) = (image.byte_rows()?, mask.map(ImageView::rows).transpose()?);
        Ok(Self { size: image.size(), format: image.format(), rows, mask, bins })
    }

    fn bins(&self) -> usize {
        self.bins.map_or_else(|| 1 << (8 * self.format.sample().bytes()), Bins::count)
    }

    /// The tally of the whole image, from all cores.
    pub(super) fn whole(&self) -> Vec<u32> {
        let Size { width, height } = self.size;
        let total = Mutex::new(Vec::new());
        // Each strip has a tally to clear and to add, which must stay small beside its counting.
        let rows_per_part = (4 * self.bins()).div_ceil(width);
        let cost = 4 * rows_per_part * width * self.format.channels();
        for_each_strip(height.div_ceil(rows_per_part), cost, &|parts| {
            let rows = parts.start * rows_per_part..height.min(parts.end * rows_per_part);
            let tally = self.part(0..width, rows);
            match &mut *lock(&total) {
                total if total.is_empty() => *total = tally,
                total => total.iter_mut().zip(tally).for_each(|(sum, count)| *sum += count),
            }
        });
        std::mem::take(&mut lock(&total))
    }

    /// The tally of a rectangle. Past the image's edges it counts their reflection.
    pub(super) fn part(&self, columns: Range<usize>, rows: Range<usize>) -> Vec<u32> {
        let (channels, pixel_bytes) = (self.format.channels(), self.format.pixel_bytes());
        let mut tally = vec![0; channels * self.bins()];
        let mut tables = (pixel_bytes == channels).then_some([[0; 256 + 8]; TABLES]);
        let reflect = |place: usize, length| Border::Reflect101.fold(place as isize, length);
        let Size { width, height } = self.size;
        let mut gathered = Gathered::default();
        for y in rows.filter_map(|y| reflect(y, height)) {
            let pixels =
                |x: Range<usize>| &self.rows[y][x.start * pixel_bytes..x.end * pixel_bytes];
            let mut add = |pixels: &[u8]| match &mut tables {
                Some(tables) => count_bytes(pixels, tables),
                None => self.count_samples(pixels, &mut tally),
            };
            let inside = columns.start.min(width)..columns.end.min(width);
            gathered.length = 0;
            match &self.mask {
                Some(mask) => gathered.choose(pixels(inside.clone()), &mask[y][inside]),
                None => add(pixels(inside)),
            }
            for x in (columns.start.max(width)..columns.end).filter_map(|x| reflect(x, width)) {
                gathered.push(pixels(x..x + 1));
            }
            add(gathered.memory.bytes(gathered.length));
        }
        let sign = -lowest(self.format.sample()) as usize;
        for (index, table) in tables.iter().flatten().enumerate() {
            let sums = &mut tally[index % channels * 256..][..256];
            (0..256).for_each(|level| sums[level] += table[level ^ sign]);
        }
        tally
    }

    fn count_samples(&self, pixels: &[u8], tally: &mut [u32]) {
        let (sample, channels) = (self.format.sample(), self.format.channels());
        let Some(bins) = self.bins else {
            let sign = -lowest(sample) as usize;
            return count_each(pixels, channels, tally, |bits: u16| Some(usize::from(bits) ^ sign));
        };
        with_sample_type!(sample, T => {
            count_each(pixels, channels, tally, |value: T| bins.of(Sample::to_f64(value)));
        });
    }
}

/// Pixels from here and there, side by side and aligned for their type.
#[derive(Default)]
struct Gathered {
    memory: Scratch,
    length: usize,
}

impl Gathered {
    fn push(&mut self, pixels: &[u8]) {
        self.memory.bytes(self.length + pixels.len())[self.length..].copy_from_slice(pixels);
        self.length += pixels.len();
    }

    /// Adds the pixels that are under the mask.
    fn choose(&mut self, pixels: &[u8], mask: &[u8]) {
        let (pixel_bytes, mut start) = (pixels.len() / mask.len().max(1), 0);
        for run in mask.chunk_by(|left, right| (*left == 0) == (*right == 0)) {
            let end = start + run.len() * pixel_bytes;
            if run[0] != 0 {
                self.push(&pixels[start..end]);
            }
            start = end;
        }
    }
}

fn count_bytes(bytes: &[u8], tables: &mut Tables) {
    let (groups, rest) = bytes.as_chunks::<TABLES>();
    for group in groups {
        // A load for each byte would compete with the counts' own.
        for (word, tables) in group.as_chunks::<4>().0.iter().zip(tables.as_chunks_mut::<4>().0) {
            let word = u32::from_le_bytes(*word);
            for (index, table) in tables.iter_mut().enumerate() {
                table[(word >> (8 * index)) as u8 as usize] += 1;
            }
        }
    }
    rest.iter().zip(tables).for_each(|(&byte, table)| table[usize::from(byte)] += 1);
}

fn count_each<T: Pod>(
    pixels: &[u8],
    channels: usize,
    tally: &mut [u32],
    bin_of: impl Fn(T) -> Option<usize>,
) {
    if pixels.is_empty() {
        return;
    }
    let samples = bytemuck::cast_slice::<u8, T>(pixels);
    for (channel, counts) in tally.chunks_exact_mut(tally.len() / channels).enumerate() {
        let bins = samples[channel..].iter().step_by(channels).filter_map(|&it| bin_of(it));
        bins.for_each(|bin| counts[bin] += 1);
    }
}
