//! Contrast-limited adaptive histogram equalisation.
//!
//! Each tile gets a curve, and a pixel blends those of the four tiles whose centres surround it. The
//! space between four centres is a *cell*, and cells go on past the outer centres. A cell's table
//! holds the four curves side by side, so that one load serves a sample.

use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::Pod;
use lumat_core::cpu::{self, Scratch, for_each_strip};
use lumat_core::engine::{Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Color, Image, ImageView, Operand, PixelFormat, Result, Sample, SampleType, Size, WindowSize,
    arguments, chain_operation, cuda_source, ensure,
};

use super::bins::lowest;
use super::count::{Counter, Tiling, check_countable};
use super::curves::{self, Levels};
use super::launch;

static SOURCE: Source = cuda_source!("clahe.cu");
// SAFETY: the kernel's first use of memory is in `count_tile`, which waits.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&curves::SOURCE, "lumat::clahe_cells") };

/// The most entries that the curves of all tiles and channels may have.
const MAX_ENTRIES: usize = 1 << 25;

chain_operation! {
    /// Equalises the histogram around each pixel, with a limit on the contrast. The format stays.
    ///
    /// Each channel goes by itself, and alpha is left as it is. Floats are first clamped to 0 to 1,
    /// NaN to 0, and rounded to 65536 levels; i32 is refused. Tiles times channels is at most 131072
    /// for 8 bits, and 512 for more. Equal to OpenCV's `CLAHE`.
    pub fn clahe(image), clahe_into;
    samples ["rgba i8: tiles=3x2 clip=0", "gray u8: clip=2", "gray i16: tiles=2", "2 f32: tiles=1x2"];
    pub struct Clahe {
        /// How many times its fair share of a tile a level may have. 0 is no limit.
        clip: f64 = 40.0,
        /// The tiles across and down.
        tiles: WindowSize = 8.into(),
    }
}

impl ChainOperation for Clahe {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (size, format, tiles) = (chain.size(), chain.format(), self.tiles.0);
        ensure!(self.clip >= 0.0, "clip is 0 or more, not {}", self.clip);
        let levels = Levels::of(chain)?;
        let most = MAX_ENTRIES / (levels.count() * format.channels());
        ensure!(
            (1..=most).contains(&tiles.area()),
            "{format} can have 1 to {most} tiles, not {tiles}"
        );
        // As in OpenCV, if either side does not divide, the tiles grow on both.
        let spare = usize::from(size.width % tiles.width + size.height % tiles.height > 0);
        let tile = Size::new(size.width / tiles.width + spare, size.height / tiles.height + spare);
        check_countable(tile, format)?;
        // Tiles further outside the image reach no pixel, and may be far more than those in it.
        let tiles = Size::new(
            tiles.width.min((size.width - 1) / tile.width + 2),
            tiles.height.min((size.height - 1) / tile.height + 2),
        );
        let share = self.clip * tile.area() as f64 / levels.count() as f64;
        let clip = if self.clip > 0.0 { (share as u32).max(1) } else { u32::MAX };
        let blend =
            Blend { levels, tiling: Tiling { tile, tiles }, clip, format, width: size.width };
        let cells = blend.cells(chain.view()?)?;
        chain.sample_with(
            Box::new(blend),
            size,
            format.with_sample(levels.result),
            vec![cells.into()],
        )?;
        chain.convert(format.sample())
    }
}

struct Blend {
    levels: Levels,
    tiling: Tiling,
    /// The most pixels that a level keeps.
    clip: u32,
    format: PixelFormat,
    width: usize,
}

impl Blend {
    /// A row for each cell: four entries for each level, channel after channel.
    fn cells(&self, image: ImageView<'_>) -> Result<Image> {
        let (tiles, count) = (self.tiling.tiles, self.levels.count());
        let entry = if count == 256 { SampleType::U8 } else { SampleType::U16 };
        let size = (4 * count * image.channels(), (tiles.width + 1) * (tiles.height + 1));
        let mut cells = Image::empty_beside(image, size, PixelFormat::new(Color::None, entry))?;
        on_device(
            image.device(),
            &mut cells,
            |cells| {
                let rest = arguments![self.clip, cells];
                // SAFETY: the kernel counts levels, and writes the cells around each tile.
                unsafe {
                    launch::count(&KERNEL, entry.into(), image, None, self.tiling, count, rest)
                }
            },
            |cells| match entry {
                SampleType::U8 => self.fill_cells(&self.curves(image)?, cells, |it| it as u8),
                _ => self.fill_cells(&self.curves(image)?, cells, |it| it),
            },
        )?;
        Ok(cells)
    }

    /// Those of each tile, channel after channel.
    fn curves(&self, image: ImageView<'_>) -> Result<Vec<Vec<u16>>> {
        let (counter, Tiling { tile, tiles }) = (Counter::new(image, None, None)?, self.tiling);
        let curves = vec![OnceLock::new(); tiles.area()];
        let cost = 4 * (tile.area() + 4 * self.levels.count()) * image.channels();
        for_each_strip(tiles.area(), cost, &|indices| {
            for index in indices {
                let (x, y) = (index % tiles.width * tile.width, index / tiles.width * tile.height);
                let tally = counter.part(x..x + tile.width, y..y + tile.height);
                let channels = tally.chunks_exact(self.levels.count());
                curves[index].get_or_init(|| channels.flat_map(|it| self.curve(it)).collect());
            }
        });
        Ok(curves.into_iter().filter_map(OnceLock::into_inner).collect())
    }

    /// What is cut off above the clip is spread over all levels, and its remainder at even steps.
    fn curve(&self, counts: &[u32]) -> impl Iterator<Item = u16> {
        let (area, levels) = (self.tiling.tile.area() as u32, counts.len() as u32);
        let excess = area - counts.iter().map(|&count| count.min(self.clip)).sum::<u32>();
        let (each, mut odd) = (excess / levels, excess % levels);
        let (step, scale) = (levels / odd.max(1), (levels - 1) as f32 / area as f32);
        let (mut sum, mut next_odd) = (0, 0);
        counts.iter().zip(0..).map(move |(&count, level)| {
            sum += count.min(self.clip) + each;
            if odd > 0 && level == next_odd {
                (sum, odd, next_odd) = (sum + 1, odd - 1, next_odd + step);
            }
            self.levels.rounded(sum as f32 * scale) as u16
        })
    }

    fn fill_cells<E: Sample>(
        &self,
        curves: &[Vec<u16>],
        cells: &mut Image,
        narrow: impl Fn(u16) -> E + Sync,
    ) -> Result<()> {
        let (tiles, cost) = (self.tiling.tiles, 2 * cells.row_bytes());
        lumat_core::cpu::for_each_strip_of(cells.rows_mut::<E>()?, cost, &|first, rows| {
            for (cell, row) in (first..).zip(rows) {
                let (x, y) = (cell % (tiles.width + 1), cell / (tiles.width + 1));
                let tile = |place: usize, count: usize| place.saturating_sub(1).min(count - 1);
                let entries = row.as_chunks_mut::<4>().0;
                let corners = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].map(|(x, y)| {
                    &curves[tile(y, tiles.height) * tiles.width + tile(x, tiles.width)]
                        [..entries.len()]
                });
                for (index, entry) in entries.iter_mut().enumerate() {
                    *entry = corners.map(|curve| narrow(curve[index]));
                }
            }
        });
        Ok(())
    }

    fn colors(&self) -> usize {
        self.format.color_channels()
    }

    /// `T` has the bits of a sample, and `W` those of four entries.
    fn blend_rows<T: Pod + Into<usize>, W: Pod + Into<u64>>(
        &self,
        rows: Range<usize>,
        source: &mut RowSource,
        sink: &mut RowSink,
    ) {
        let (Tiling { tile, tiles }, channels) = (self.tiling, self.format.channels());
        let (levels, sign) = (1 << (8 * size_of::<T>()), -lowest(self.levels.stored) as usize);
        let places = (0..self.width).map(|x| cell_of(x, tile.width, tiles.width));
        let (columns, rights): (Vec<_>, Vec<_>) = places.unzip();
        let spans: Vec<_> = columns.chunk_by(PartialEq::eq).map(|it| (it[0], it.len())).collect();
        let rights: Vec<_> =
            rights.iter().flat_map(|&it| std::iter::repeat_n(it, channels)).collect();
        let (cells, mut entries, mut blended) =
            (source.side::<u8>(0), Scratch::default(), vec![0.0; rights.len()]);
        let entries = entries.values::<W>(rights.len());
        for y in rows {
            let (cell_row, lower) = cell_of(y, tile.height, tiles.height);
            let samples = bytemuck::cast_slice::<u8, T>(source.row(y));
            let mut start = 0;
            for &(column, length) in &spans {
                let cell =
                    bytemuck::cast_slice::<u8, W>(&cells[cell_row * (tiles.width + 1) + column]);
                let span = start..start + length * channels;
                start = span.end;
                let (from, to) = (&samples[span.clone()], &mut entries[span]);
                for (channel, curves) in cell.chunks_exact(levels).enumerate() {
                    let entry = |sample: T| curves[(sample.into() ^ sign) & (levels - 1)];
                    if channels == 1 {
                        to.iter_mut().zip(from).for_each(|(to, &from)| *to = entry(from));
                    } else {
                        let pixels = to.chunks_exact_mut(channels).zip(from.chunks_exact(channels));
                        pixels.for_each(|(to, from)| to[channel] = entry(from[channel]));
                    }
                }
            }
            cpu::vectorized(
                #[inline(always)]
                || {
                    let (upper, lower) = (1.0 - lower, lower);
                    for ((result, &four), &right) in blended.iter_mut().zip(&*entries).zip(&rights)
                    {
                        let at = |index| entry_of::<T, W>(four, index);
                        let left = 1.0 - right;
                        *result = (at(0) * left + at(1) * right) * upper
                            + (at(2) * left + at(3) * right) * lower;
                    }
                },
            );
            for channel in self.colors()..channels {
                let alphas = blended.iter_mut().zip(samples).skip(channel).step_by(channels);
                alphas.for_each(|(result, &alpha)| *result = (alpha.into() ^ sign) as f32);
            }
            sink.row(y, |row| self.store(bytemuck::cast_slice(&blended), sign, row));
        }
    }

    fn store(&self, levels: &[u8], sign: usize, row: &mut [u8]) {
        match self.levels.result.bytes() {
            1 => cpu::map(levels, row, move |level: f32| u8::from_f32(level) ^ sign as u8),
            2 => cpu::map(levels, row, move |level: f32| u16::from_f32(level) ^ sign as u16),
            _ => cpu::map(levels, row, |level: f32| level / 65535.0),
        }
    }
}

#[inline(always)]
fn entry_of<T, W: Into<u64>>(four: W, index: usize) -> f32 {
    let bits = 8 * size_of::<T>();
    ((four.into() >> (index * bits)) as i32 & ((1 << bits) - 1)) as f32
}

/// The cell of a place, and how far into it that lies.
fn cell_of(place: usize, tile: usize, tiles: usize) -> (usize, f32) {
    let position = place as f32 * (1.0 / tile as f32) - 0.5;
    (((position.floor() + 1.0) as usize).min(tiles), position - position.floor())
}

impl Sampler for Blend {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let Tiling { tile, tiles } = self.tiling;
        let (run, rows) = if self.format.channels() == 1 { (8, 4) } else { (4, 2) };
        code.functor(&SOURCE, "ClaheBlend", &[run, rows, self.colors() as i32]);
        code.field([tile.width, tile.height].map(|side| 1.0 / side as f32));
        code.field([tiles.width as i32, tiles.height as i32]);
        Ok(Size::new(32 * run as usize, rows as usize))
    }

    fn row_cost(&self) -> usize {
        8 * self.width * self.format.channels()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        match self.levels.stored.bytes() {
            1 => self.blend_rows::<u8, u32>(rows, source, sink),
            _ => self.blend_rows::<u16, u64>(rows, source, sink),
        }
    }
}
