//! The median filter.

mod cuda;
mod large;
mod network;
mod small;
#[cfg(test)]
mod tests;
mod unrolled;

use std::ops::Range;

use lumat_core::engine::{Bordered, Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Border, Operand, PerChannel, Result, SampleType, Size, WindowSize, chain_operation, ensure,
};

use crate::rank::{Keys, Nan, with_key};

pub(crate) const DECLARATIONS: &[Declaration] = &[Median::DECLARATION];

/// A window's samples are counted in 16 bits.
const MAX_SIDE: usize = 255;
/// Past this, counting is faster than a sorting network.
const MAX_NETWORK_SIDE: usize = 7;

chain_operation! {
    /// Replaces each sample by the median of the window around it, keeping the format.
    ///
    /// The result is exact: equal on every device, and to OpenCV's `medianBlur`. NaN sorts above
    /// infinity, so it spreads only to windows that are mostly NaN, and -0 sorts below 0. Every type
    /// but f64 is taken.
    ///
    /// Sides up to 7 are the fastest. Past that, the time for u8 hardly grows with the size; for
    /// other types it grows with the window's side on the CPU, and with its area on a GPU.
    pub fn median(image), median_into;
    samples [
        "gray u8: size=3",
        "rgb u8: size=5 border=reflect101",
        "2 i16: size=7x1 border=constant border_value=-9",
        "gray f32: size=3x7 border=wrap",
        "rgb u8: size=37x9 border=constant border_value=1,200,90",
        "2 u16: size=9x3 border=reflect",
        "gray f32: size=3x9 border=constant border_value=0.5",
    ];
    pub struct Median {
        /// The window, whose sides are odd and at most 255.
        size: WindowSize = 3.into(),
        /// What lies beyond the edges.
        border: Border = Border::Replicate,
        /// The value of a constant border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for Median {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let window = self.size.0;
        ensure!(
            [window.width, window.height].iter().all(|&side| side % 2 == 1 && side <= MAX_SIDE),
            "the sides of the window must be odd and at most {MAX_SIDE}, but size is {}",
            self.size
        );
        let keys = Keys::of(chain.format().sample(), Nan::Highest)?;
        keys.around(chain, |chain| {
            let input = keys.bordered(chain, self.border, self.border_value)?;
            let filter = Filter { input, window };
            if !filter.is_small() && chain.format().sample() != SampleType::U8 {
                // A GPU would run the earlier stages again for each sample of each window.
                chain.view()?;
            }
            chain.sample(Box::new(filter), chain.size(), chain.format())
        })
    }
}

struct Filter {
    input: Bordered,
    window: Size,
}

impl Filter {
    fn is_small(&self) -> bool {
        self.window.width.max(self.window.height) <= MAX_NETWORK_SIDE
    }
}

impl Sampler for Filter {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        cuda::describe(self, code)
    }

    fn row_cost(&self) -> usize {
        let row_bytes = self.input.size().width * self.input.format().pixel_bytes();
        row_bytes * if self.is_small() { self.window.area() / 4 } else { 64 }
    }

    fn reads_anywhere(&self) -> bool {
        !self.is_small()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let run = with_key!(self.input.format().sample(), T => match self.window {
            Size { width: 3, height: 3 } => unrolled::three_by_three::<T>,
            Size { width: 5, height: 5 } => unrolled::five_by_five::<T>,
            _ if self.is_small() => small::by_network::<T>,
            _ => large::in_tiles::<T>,
        });
        run(self, rows, source, sink);
    }
}
