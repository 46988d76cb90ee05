//! The pixel engine, which fuses per-pixel work so that pixels cross memory once.
//!
//! ```text
//! load -> stages on each tap -> at most one sampler -> stages -> store
//! ```
//!
//! A [`Stage`] is one `__device__` function and one SIMD row function. The engine owns the rest:
//! wide loads and stores, tails, views, masks and threads. On a GPU a [`Chain`] is one kernel; on
//! the CPU it runs in pieces that stay in the cache.

mod border;
mod chain;
mod cpu;
mod cuda;
mod input;
mod pass;
mod stages;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use border::{Border, Bordered, Margins};
pub use chain::Chain;
pub use cpu::{RowSink, RowSource};
pub use cuda::Code;
pub use input::{Held, Input};
pub(crate) use pass::PASSES;

use crate::{Color, Result, Size};

/// A function of one pixel, and of the same pixel of its operands.
pub trait Stage: Send + Sync {
    /// Names the CUDA functor with [`Code::functor`], then gives its fields in order. The functor
    /// has `Out operator()(In pixel, ...) const`, with one more pixel for each operand.
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()>;

    /// Computes some pixels of a row. All slices hold as many, aligned for their sample types.
    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]);

    /// Lets a chain's first stage, if it has no operands, read subsampled video without having it
    /// unpacked. Gives how many pixels it computed, an even number; `run_row` gets the rest.
    fn run_subsampled(&self, _color: Color, _planes: [&[u8]; 3], _output: &mut [u8]) -> usize {
        0
    }

    /// Whether the CUDA functor takes its pixel's `Place` ahead of the pixel. Such a stage does not
    /// fuse with a sampler that follows it.
    fn reads_place(&self) -> bool {
        false
    }
}

/// A step whose output pixels come from other places of its input: a resize, a warp or a filter.
pub trait Sampler: Send + Sync {
    /// Like [`Stage::cuda`], for a schedule: see `PerPixel` in `lumat/engine.cuh`. Gives the tile
    /// of output that one warp computes, whose width is even.
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size>;

    /// About how many bytes could be moved in the time that an output row takes.
    fn row_cost(&self) -> usize;

    /// Whether the CPU needs [`RowSource::whole`], so that earlier stages pass through memory there.
    fn reads_anywhere(&self) -> bool {
        false
    }

    /// Computes `rows` of output number `item` of a batch, which is 0 without one.
    fn run_strip(
        &self,
        item: usize,
        rows: Range<usize>,
        source: &mut RowSource,
        sink: &mut RowSink,
    );
}
