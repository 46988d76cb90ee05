//! The pixels that vote, the cells that they vote in, and the cells that win.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{self, Candidates};
use lumat_core::{
    Color, Image, ImageView, Launch, PixelFormat, Result, SampleType, Size, arguments, cpu,
    cuda_source, fill,
};

pub(super) static HEADER: Source = cuda_source!("hough.cuh");
static SOURCE: Source = cuda_source!("hough_voting.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static APPEND_EDGES: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "append_edges") };
// SAFETY: likewise.
static APPEND_WINNERS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "append_winners") };

/// Rounds half to even, below 2²², in a way that vectorises.
#[inline(always)]
pub(super) fn nearest(value: f32) -> i32 {
    const INTEGER_FLOAT: f32 = (3 << 22) as f32;
    (value + INTEGER_FLOAT).to_bits().wrapping_sub(INTEGER_FLOAT.to_bits()) as i32
}

/// A launch of at least `threads`, along x.
pub(super) fn flat(threads: usize) -> Launch {
    Launch::default().grid([threads.div_ceil(256), 1, 1]).block([256, 1, 1])
}

/// An i32 image of zeros beside `input`.
pub(super) fn cleared(input: ImageView<'_>, size: Size) -> Result<Image> {
    let mut cells =
        Image::empty_beside(input, size, PixelFormat::new(Color::None, SampleType::I32))?;
    fill(&mut cells, 0)?;
    Ok(cells)
}

/// The pixels of one channel of u8 that are not 0, for `edge_point`.
pub(super) fn edges_on_cuda(edges: ImageView<'_>) -> Result<Candidates> {
    let mut points = Candidates::beside(edges, edges.size().area())?;
    let (keys, found) = points.parts_mut();
    let launch = flat(edges.width().div_ceil(16) * edges.height());
    // SAFETY: each pixel is appended at most once.
    unsafe { APPEND_EDGES.launch(&[], &launch, &arguments![edges, keys, found]) }?;
    Ok(points)
}

/// Like [`Cells::winners`].
pub(super) fn winners_on_cuda(votes: &Image, threshold: u32) -> Result<Candidates> {
    let mut winners = Candidates::beside(votes.view(), most_winners(votes.size()))?;
    let (keys, found) = winners.parts_mut();
    let arguments = arguments![votes, threshold, keys, found];
    // SAFETY: the list has room for all.
    unsafe { APPEND_WINNERS.launch(&[], &flat(votes.size().area()), &arguments) }?;
    Ok(winners)
}

/// No two winners share a side.
pub(super) fn most_winners(cells: Size) -> usize {
    cells.area().div_ceil(2)
}

/// The pixels that are not 0, row after row.
pub(super) struct EdgePoints {
    pub(super) xs: Vec<f32>,
    pub(super) ys: Vec<f32>,
    /// Where each row begins, and where the last ends.
    pub(super) starts: Vec<usize>,
}

impl EdgePoints {
    pub(super) fn of(edges: ImageView<'_>) -> Result<Self> {
        let (mut xs, mut ys, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        let mut flags = vec![0u64; edges.width().div_ceil(8)];
        for (y, row) in edges.rows::<u8>()?.enumerate() {
            cpu::map(row, bytemuck::cast_slice_mut(&mut flags), |pixel: u8| pixel.min(1));
            lists::for_each_flag(&flags, |x| xs.push(x as f32));
            ys.resize(xs.len(), y as f32);
            starts.push(xs.len());
        }
        Ok(Self { xs, ys, starts })
    }
}

/// Numbers in host memory that all threads can write.
pub(super) struct Cells {
    size: Size,
    cells: Vec<AtomicU32>,
}

impl Cells {
    pub(super) fn zeros(size: Size) -> Self {
        Self { size, cells: (0..size.area()).map(|_| AtomicU32::new(0)).collect() }
    }

    #[inline(always)]
    pub(super) fn rows(&self, rows: Range<usize>) -> &[AtomicU32] {
        &self.cells[rows.start * self.size.width..rows.end * self.size.width]
    }

    #[inline(always)]
    pub(super) fn cell(&self, x: isize, y: isize) -> Option<&AtomicU32> {
        let Size { width, height } = self.size;
        let (x, y) = (x as usize, y as usize);
        (x < width && y < height).then(|| &self.cells[y * width + x])
    }

    /// The number in a cell, or outside 0.
    #[inline(always)]
    pub(super) fn at(&self, x: isize, y: isize) -> u32 {
        self.cell(x, y).map_or(0, |cell| cell.load(Relaxed))
    }

    /// What `judge` makes of each cell that is above `threshold`, given its x, y and number.
    pub(super) fn judge_above(
        &self,
        threshold: u32,
        judge: impl Fn(isize, isize, u32) -> Option<u64> + Sync,
    ) -> Vec<u64> {
        lists::gather(self.size.height, 8 * self.size.width, |rows, found| {
            for y in rows {
                for (x, cell) in (0..).zip(self.rows(y..y + 1)) {
                    let own = cell.load(Relaxed);
                    if own > threshold {
                        found.extend(judge(x, y as isize, own));
                    }
                }
            }
        })
    }

    /// A key for each cell that is above `threshold` and its four neighbours, of its votes and its
    /// place with the bits inverted. Of equals the first wins, as in OpenCV.
    pub(super) fn winners(&self, threshold: u32) -> Vec<u64> {
        self.judge_above(threshold, |x, y, own| {
            let before = self.at(x - 1, y).max(self.at(x, y - 1));
            let after = self.at(x + 1, y).max(self.at(x, y + 1));
            let place = y * self.size.width as isize + x;
            (own > before && own >= after).then(|| lists::key(own, !place as u32))
        })
    }
}

/// Adds a vote to a cell that no other thread is using. It wraps as a GPU's does.
#[inline(always)]
pub(super) fn vote(cell: &AtomicU32) {
    cell.store(cell.load(Relaxed).wrapping_add(1), Relaxed);
}
