//! Keeping a range of distances.

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::ChainOperation;
use lumat_core::{Operand, Result, chain_operation, cpu, cuda_source, ensure};

use crate::maps::{check_raw_depth, depth_unit};

static SOURCE: Source = cuda_source!("clip_depth.cu");

chain_operation! {
    /// Sets raw depth to 0 where it lies outside a range of distances, whose ends belong to it.
    ///
    /// Equal to librealsense's `threshold_filter`.
    pub fn clip_depth(image), clip_depth_into, clip_depth_in_place;
    samples ["gray u16: min=10 max=40"];
    pub struct ClipDepth {
        /// The nearest distance to keep, in metres.
        min: f64 = 0.1,
        /// The farthest.
        max: f64 = 4.0,
        /// The metres in one count of depth.
        unit: f64 = 0.001,
    }
}

impl ChainOperation for ClipDepth {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_raw_depth(chain.format())?;
        let (min, max, unit) = (self.min as f32, self.max as f32, depth_unit(self.unit)?);
        ensure!(
            min <= max,
            "the nearest distance, {min} m, must not be above the farthest, {max} m"
        );
        let first = counts_while(|count| count * unit < min);
        let end = counts_while(|count| count * unit <= max);
        chain.push(KeepCounts([first, end]), chain.format(), &[])
    }
}

/// How many of the counts from 0 up pass `test`, which fails for all after the first that fails.
fn counts_while(test: impl Fn(f32) -> bool) -> i32 {
    let steps = (0..=16).rev().map(|bit| 1 << bit);
    steps.fold(0, |passed, step| passed + step * i32::from(test((passed + step - 1) as f32)))
}

/// The first count that is kept, and the one after the last.
struct KeepCounts([i32; 2]);

impl Stage for KeepCounts {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "KeepCounts", &[]);
        code.field(self.0);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let [first, end] = self.0;
        cpu::map(input, output, move |depth: u16| {
            if (first <= depth.into()) & (end > depth.into()) { depth } else { 0 }
        });
    }
}
