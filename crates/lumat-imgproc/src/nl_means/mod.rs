//! Non-local means.

mod cpu;
#[cfg(test)]
mod tests;
mod weights;

use std::ops::Range;

use lumat_core::engine::{Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::{Source, WARP};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Border, Operand, PerChannel, PixelFormat, Result, SampleType, Size, chain_operation,
    cuda_source, ensure,
};

use crate::denoising::{self, extended, on_bytes_or_floats, pad};
use weights::Weights;

pub(crate) const DECLARATIONS: &[Declaration] = &[NlMeans::DECLARATION];
static SOURCE: Source = cuda_source!("nl_means.cu", includes: [denoising::SOURCE]);

/// A patch lies across the lanes of a warp, and its costs add up within 31 bits.
const MAX_PATCH: u32 = 21;
const MAX_SEARCH: u32 = 101;

chain_operation! {
    /// Removes noise by non-local means, in the same format.
    ///
    /// Each pixel becomes a mean over its search window. A neighbour's weight is
    /// exp(-d / `strength`²), where d is the mean squared difference between the patches around the
    /// two, over all channels. Weights below a thousandth count as 0. A pixel whose patch has a NaN
    /// or an infinity stays as it is, and is in no other pixel's mean.
    ///
    /// Takes any type but i32 and f64. The time grows with the area of the search window, but not
    /// with that of the patch. For u8 the result equals OpenCV's `fastNlMeansDenoising`; other types
    /// have their weights to within 0.2%. All devices give the same result.
    pub fn nl_means(image), nl_means_into;
    samples [
        "gray u8: strength=70 search=5", "rgb u8: strength=90 patch=5 search=3 border=wrap",
        "gray u16: strength=20000 patch=21 search=3 border=constant border_value=500",
        "rgba f32: strength=0.3 patch=1 search=4",
    ];
    pub struct NlMeans {
        /// About the noise's standard deviation, in the image's own units: OpenCV's `h`. More removes
        /// more noise, and more detail.
        strength: f64 = 3.0,
        /// The side of the patches that are compared, up to 21. An even one counts as the next odd one.
        patch: u32 = 7,
        /// The side of the window that is searched, up to 101, and made odd likewise.
        search: u32 = 21,
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The pixel of a constant border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for NlMeans {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let Self { strength, patch, search, .. } = *self;
        ensure!(strength >= 0.0, "strength is {strength}; give 0 or more");
        ensure!((1..=MAX_PATCH).contains(&patch), "patch is {patch}; give 1 to {MAX_PATCH}");
        ensure!((1..=MAX_SEARCH).contains(&search), "search is {search}; give 1 to {MAX_SEARCH}");
        let (patch, reach) = (patch as usize | 1, search as usize / 2);
        on_bytes_or_floats(chain, |chain, stored| {
            let (size, format) = (chain.size(), chain.format());
            let input = extended(chain, stored, self.border, self.border_value)?;
            let weights = Weights::new(format, strength.abs(), patch, 2 * reach + 1);
            let search = Search { width: size.width, format, patch, reach, weights };
            let mut margins = Margins::of(Size::new(patch + 2 * reach, patch + 2 * reach));
            margins.bottom += size.height.next_multiple_of(search.tile().height) - size.height;
            pad(chain, input, margins)?;
            chain.sample(Box::new(search), size, format)
        })
    }
}

/// The filter, from the padded copy to u8 or f32.
struct Search {
    width: usize,
    format: PixelFormat,
    patch: usize,
    /// The largest offset.
    reach: usize,
    weights: Weights,
}

impl Search {
    /// A lane keeps its rows' sums and patches in registers.
    fn tile(&self) -> Size {
        let rows = match (self.format.sample(), self.format.channels()) {
            (SampleType::U8, 1) => 16,
            (SampleType::U8, _) | (_, 1) => 8,
            _ => 4,
        };
        Size::new(WARP + 1 - self.patch, rows)
    }
}

impl Sampler for Search {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let Weights { table, shift, scale } = &self.weights;
        code.functor(&SOURCE, "NlMeans", &[self.patch as i32, self.tile().height as i32]);
        code.table(table)?;
        code.field([table.len() as u32 - 1, *shift, self.reach as u32]);
        code.field(*scale);
        Ok(self.tile())
    }

    fn row_cost(&self) -> usize {
        self.width * 8 * (2 * self.reach + 1).pow(2)
    }

    fn reads_anywhere(&self) -> bool {
        true
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        cpu::run_strip(self, rows, source, sink);
    }
}
