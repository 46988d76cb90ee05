//! A pass on the CPU: strips of rows in parallel, each in pieces that stay in the cache.

mod memory;
mod planar;
mod stages;
mod subsampled;

use std::ops::Range;

use memory::{Reader, Writer};
use stages::{Feed, Stages};

use super::Held;
use super::input::Pixels;
use super::pass::Pass;
use crate::cpu::{Scratch, for_each_strip};
use crate::{ImageView, Rows, Sample};

/// # Safety
/// Every image of the pass is host memory of the size and format that its place needs. Nobody else
/// uses those stored, nor writes those read; one that is both is read only where it is written.
pub(super) unsafe fn run(pass: &Pass<'_>) {
    let (width, height) = (pass.size.width, pass.size.height);
    let Some(sampling) = pass.sampling else {
        let moved: usize = pass.images().map(|image| image.format().pixel_bytes() * width).sum();
        let is_flat = pass.is_flat();
        return for_each_strip(height, moved + pass.after.len() * width, &|rows| {
            // SAFETY: the contract is the caller's, and strips do not overlap.
            let (mut reader, mut sink) =
                unsafe { (Reader::new(pass.sources[0]), RowSink::new(pass, 0, rows.clone())) };
            if is_flat {
                sink.pull(rows.start, rows.len() * width, &mut Feed::Image(&mut reader));
            } else {
                rows.for_each(|y| sink.pull(y, width, &mut Feed::Image(&mut reader)));
            }
        });
    };
    let cost = sampling.sampler.row_cost() + pass.format.pixel_bytes() * width;
    for_each_strip(pass.sources.len() * height, cost, &|stacked| {
        for item in stacked.start / height..stacked.end.div_ceil(height) {
            let top = item * height;
            let rows = stacked.start.saturating_sub(top)..(stacked.end - top).min(height);
            // SAFETY: as above.
            let (mut source, mut sink) =
                unsafe { (RowSource::new(pass, item), RowSink::new(pass, item, rows.clone())) };
            sampling.sampler.run_strip(item, rows, &mut source, &mut sink);
        }
    });
}

/// The input of a [`Sampler`](super::Sampler), after the stages before it.
pub struct RowSource<'a> {
    reader: Reader<'a>,
    stages: Stages<'a>,
    /// The source, if no stage changes it.
    whole: Option<ImageView<'a>>,
    sides: &'a [Held<'a>],
    width: usize,
    row: Scratch,
}

impl<'a> RowSource<'a> {
    /// # Safety
    /// As for [`run`].
    unsafe fn new(pass: &Pass<'a>, item: usize) -> Self {
        let source: Pixels<'a> = pass.sources[item];
        let width = source.image().map_or(pass.size.width, |image| image.width());
        // SAFETY: the contract is the caller's.
        let (reader, stages) =
            unsafe { (Reader::new(source), Stages::new(pass.on_taps, source.format())) };
        let is_plain =
            |image: &ImageView| pass.on_taps.is_empty() && !image.color().is_subsampled();
        let sides = pass.sampling.map_or(&[][..], |sampling| &sampling.sides);
        let whole = source.image().filter(is_plain);
        Self { reader, stages, whole, sides, width, row: Scratch::default() }
    }

    /// All rows at once, unless stages must compute them. A sampler that [reads
    /// anywhere](super::Sampler::reads_anywhere) always gets them. `T` is their type, or u8.
    pub fn whole<T: Sample>(&self) -> Option<Rows<'a, T>> {
        self.whole.map(Self::rows_of)
    }

    /// The rows of one of the sampler's [sides](super::Chain::sample_with), likewise.
    pub fn side<T: Sample>(&self, index: usize) -> Rows<'a, T> {
        Self::rows_of(self.sides[index].view())
    }

    fn rows_of<T: Sample>(image: ImageView<'a>) -> Rows<'a, T> {
        assert!(size_of::<T>() == 1 || T::TYPE == image.sample(), "{} is not {}", *image, T::TYPE);
        // SAFETY: `new` vouched for the image, and its samples are `T` or are read as bytes.
        unsafe { Rows::new(&image) }
    }

    /// Row `y`. Each call computes it anew.
    pub fn row(&mut self, y: usize) -> &[u8] {
        let Some(pixel_bytes) = self.stages.output_bytes() else {
            return self.reader.read(0, y, self.width);
        };
        let (row, piece) = (self.row.bytes(self.width * pixel_bytes), self.stages.piece());
        for (index, output) in row.chunks_mut(piece * pixel_bytes).enumerate() {
            let (x, count) = (index * piece, output.len() / pixel_bytes);
            self.stages.run_into(x, y, count, &mut Feed::Image(&mut self.reader), output);
        }
        row
    }
}

/// The output of a [`Sampler`](super::Sampler): the stages after it, and the store.
pub struct RowSink<'a> {
    stages: Stages<'a>,
    writer: Writer<'a>,
    /// Whether results can be computed where they belong, as the target is plain and not read.
    is_direct: bool,
    rows: Range<usize>,
    width: usize,
    input_bytes: usize,
    row: Scratch,
}

impl<'a> RowSink<'a> {
    /// # Safety
    /// As for [`run`], and nobody else writes `rows` of `item`.
    unsafe fn new(pass: &Pass<'a>, item: usize, rows: Range<usize>) -> Self {
        let input = pass.sampling.map_or(pass.sources[0].format(), |sampling| sampling.output);
        // SAFETY: the contract is the caller's.
        let (stages, writer) =
            unsafe { (Stages::new(pass.after, input), Writer::new(pass.store, item)) };
        let target = pass.store.images()[0].address();
        let is_direct = writer.is_plain() && pass.reads().all(|image| image.address() != target);
        let (width, input_bytes) = (pass.size.width, input.pixel_bytes());
        Self { stages, writer, is_direct, rows, width, input_bytes, row: Scratch::default() }
    }

    /// Has `compute` fill row `y`, one of the strip's, and finishes that row.
    pub fn row(&mut self, y: usize, compute: impl FnOnce(&mut [u8])) {
        assert!(self.rows.contains(&y), "row {y} is outside the strip {:?}", self.rows);
        if self.is_direct && self.stages.output_bytes().is_none() {
            return compute(self.writer.plain(0, y, self.width));
        }
        let mut row = std::mem::take(&mut self.row);
        let pixels = row.bytes(self.width * self.input_bytes);
        compute(pixels);
        self.pull(y, self.width, &mut Feed::Row(pixels, self.input_bytes));
        self.row = row;
    }

    /// Finishes `length` pixels from the start of row `y`.
    fn pull(&mut self, y: usize, length: usize, feed: &mut Feed) {
        let piece = self.stages.piece();
        for x in (0..length).step_by(piece) {
            let count = piece.min(length - x);
            if self.is_direct {
                self.stages.run_into(x, y, count, feed, self.writer.plain(x, y, count));
            } else {
                self.writer.write(x, y, count, self.stages.run(x, y, count, feed));
            }
        }
    }
}
