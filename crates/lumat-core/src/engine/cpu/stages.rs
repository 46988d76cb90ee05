//! Taking a piece of a row through some stages.

use smallvec::SmallVec;

use super::memory::{Reader, samples};
use crate::PixelFormat;
use crate::cpu::{BLOCK, Scratch};
use crate::engine::Stage;
use crate::engine::chain::MAX_OPERANDS;
use crate::engine::pass::Link;
use crate::engine::stages::Convert;

/// An input, an output and an operand of this size fit in the first-level cache together.
const PIECE_BYTES: usize = 8 << 10;

struct Operand<'a> {
    reader: Reader<'a>,
    /// With the bytes of a converted pixel.
    conversion: Option<(Convert, usize)>,
    converted: Scratch,
}

impl Operand<'_> {
    fn read(&mut self, x: usize, y: usize, count: usize) -> &[u8] {
        let stored = self.reader.read(x, y, count);
        let Some((convert, pixel_bytes)) = self.conversion else { return stored };
        let converted = self.converted.bytes(count * pixel_bytes);
        convert.run_row(stored, &[], converted);
        converted
    }
}

/// Where stages get their pixels.
pub(super) enum Feed<'f, 'a> {
    Image(&'f mut Reader<'a>),
    /// A row, and the bytes of each of its pixels.
    Row(&'f [u8], usize),
}

impl Feed<'_, '_> {
    fn read(&mut self, x: usize, y: usize, count: usize) -> &[u8] {
        match self {
            Self::Image(reader) => reader.read(x, y, count),
            Self::Row(row, size) => &row[x * *size..][..count * *size],
        }
    }

    /// Offers subsampled pixels to `stage`, and gives how many it took.
    fn offer(&self, stage: &dyn Stage, x: usize, y: usize, count: usize, to: &mut [u8]) -> usize {
        let Self::Image(reader) = self else { return 0 };
        let planes = reader.planes(x, y, count);
        planes.map_or(0, |(color, planes)| stage.run_subsampled(color, planes, to))
    }
}

/// Stages with the buffers that one thread needs for them.
pub(super) struct Stages<'a> {
    links: &'a [Link<'a>],
    /// Those of all links, in order.
    operands: Vec<Operand<'a>>,
    between: [Scratch; 2],
    result: Scratch,
    input_bytes: usize,
    piece: usize,
}

impl<'a> Stages<'a> {
    /// # Safety
    /// As for [`Reader::new`], for every operand and table.
    pub(super) unsafe fn new(links: &'a [Link<'a>], input: PixelFormat) -> Self {
        let operands = links.iter().flat_map(|link| &link.operands).map(|operand| {
            let (from, to) = (operand.pixels.format().sample(), operand.seen.sample());
            Operand {
                // SAFETY: the contract is the caller's.
                reader: unsafe { Reader::new(operand.pixels) },
                conversion: (from != to)
                    .then_some((Convert { from, to }, operand.seen.pixel_bytes())),
                converted: Scratch::default(),
            }
        });
        let input_bytes = input.pixel_bytes();
        let seen = links.iter().flat_map(|link| &link.operands).map(|operand| operand.seen);
        let formats = links.iter().map(|link| link.output).chain(seen);
        let widest = formats.map(PixelFormat::pixel_bytes).fold(input_bytes, usize::max);
        Self {
            links,
            operands: operands.collect(),
            between: Default::default(),
            result: Scratch::default(),
            input_bytes,
            piece: (PIECE_BYTES / widest).next_multiple_of(2 * BLOCK),
        }
    }

    /// How many pixels to take at a time.
    pub(super) fn piece(&self) -> usize {
        self.piece
    }

    /// The bytes of a resulting pixel, if there is a stage.
    pub(super) fn output_bytes(&self) -> Option<usize> {
        self.links.last().map(|link| link.output.pixel_bytes())
    }

    /// Like [`run_into`](Self::run_into), with a result that aliases no image.
    pub(super) fn run(&mut self, x: usize, y: usize, count: usize, feed: &mut Feed) -> &[u8] {
        let length = count * self.output_bytes().unwrap_or(self.input_bytes);
        let mut result = std::mem::take(&mut self.result);
        self.run_into(x, y, count, feed, result.bytes(length));
        self.result = result;
        self.result.bytes(length)
    }

    /// Computes the `count` pixels from (`x`, `y`).
    pub(super) fn run_into(
        &mut self,
        x: usize,
        y: usize,
        count: usize,
        feed: &mut Feed,
        output: &mut [u8],
    ) {
        if self.links.is_empty() {
            return output.copy_from_slice(feed.read(x, y, count));
        }
        let [mut previous, mut next] = self.between.each_mut();
        let mut operands = self.operands.iter_mut();
        for (index, link) in self.links.iter().enumerate() {
            let mut rows: SmallVec<[&[u8]; MAX_OPERANDS]> = operands
                .by_ref()
                .take(link.operands.len())
                .map(|it| it.read(x, y, count))
                .collect();
            // SAFETY: `new` vouched for the table, which is continuous.
            let whole =
                |table: crate::ImageView| unsafe { samples(&table, 0, 0, 0, table.size().area()) };
            rows.extend(link.table.as_ref().map(|table| whole(table.view())));
            let is_last = index + 1 == self.links.len();
            let to =
                if is_last { &mut *output } else { next.bytes(count * link.output.pixel_bytes()) };
            if index > 0 {
                link.stage.run_row(previous.bytes(count * link.input.pixel_bytes()), &rows, to);
            } else {
                let done = feed.offer(&*link.stage, x, y, count, to);
                if done < count {
                    let rest = &mut to[done * link.output.pixel_bytes()..];
                    link.stage.run_row(feed.read(x + done, y, count - done), &rows, rest);
                }
            }
            std::mem::swap(&mut previous, &mut next);
        }
    }
}
