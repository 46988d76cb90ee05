//! The engine of warps, which reads each output pixel at a place of the source.
//!
//! Places are f32. Linear u8 is computed in fixed point, with four weights of 14 bits. All else is
//! f32 in one order, with the weights across rounded to 14 bits for cubic u8. Both back ends do
//! exactly this, and so give the same bits.

mod cpu;
mod places;

use std::ops::Range;

use lumat_core::engine::{Bordered, Chain, Code, Held, RowSink, RowSource, Sampler};
use lumat_core::gpu::{Source, WARP};
use lumat_core::{Border, PerChannel, Result, SampleType, Size, cuda_source, ensure};
pub(crate) use places::{Places, write_places};

use crate::elementwise::stored_pixel;
use crate::resample::{self, check_size};

static BLEND: Source =
    cuda_source!("warp_blend.cuh", includes: [resample::ARITHMETIC, places::SOURCE]);
static SOURCE: Source = cuda_source!("warp.cu", includes: [BLEND]);

/// On an H100, 4 are no faster and 16 are slower.
const LANE_PIXELS: usize = 8;

lumat_core::choices! {
    /// How a warp finds pixels between those of an image.
    pub enum WarpMethod {
        /// The nearest pixel, or halfway between two the even one.
        Nearest = "nearest",
        /// A straight line through 2x2 pixels.
        Linear = "linear",
        /// A cubic through 4x4 pixels.
        Cubic = "cubic",
    }
}

/// How the source is read, between its pixels and beyond them.
#[derive(Clone, Copy)]
pub(crate) struct Reading(pub WarpMethod, pub Border, pub PerChannel);

struct Warper {
    places: Places,
    input: Bordered,
    /// The side of a window.
    taps: usize,
    size: Size,
    /// The type of the results.
    sample: SampleType,
}

/// Adds a warp to `size`, with the `maps` that `places` reads.
pub(crate) fn warp<'a>(
    chain: &mut Chain<'a>,
    places: Places,
    maps: Vec<Held<'a>>,
    size: Size,
    Reading(method, border, value): Reading,
) -> Result<()> {
    check_size(size)?;
    ensure!(
        check_size(chain.size()).is_ok(),
        "{} is too large for places in f32; crop it to at most 2097152 pixels a side",
        chain.size()
    );
    let given = chain.format().sample();
    let taps = match method {
        WarpMethod::Nearest => 1,
        WarpMethod::Linear => 2,
        WarpMethod::Cubic => 4,
    };
    ensure!(
        taps == 1 || given.exact_float() == SampleType::F32,
        "{given} samples can only be warped with method=nearest; `convert type=f32` first"
    );
    if taps > 1 && matches!(given, SampleType::I8 | SampleType::F16) {
        chain.convert(SampleType::F32)?;
    }
    let input = Bordered::new(chain, border, stored_pixel(value, given)?)?;
    let keeps_type = taps == 1 || (taps, given) == (2, SampleType::U8);
    let sample = if keeps_type { given } else { SampleType::F32 };
    let warper = Warper { places, input, taps, size, sample };
    chain.sample_with(Box::new(warper), size, chain.format().with_sample(sample), maps)?;
    chain.convert(given)
}

impl Sampler for Warper {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        // Each row of the source that a load reaches costs time, and so does each row of a store.
        let columns = if self.places.slope() < 0.5 { WARP } else { WARP / 2 };
        code.functor(&SOURCE, "Warp", &[self.places.kind(), self.taps as i32, LANE_PIXELS as i32]);
        self.places.fields(code);
        self.input.field(code);
        code.field(columns.ilog2());
        Ok(Size::new(columns, LANE_PIXELS * WARP / columns))
    }

    fn row_cost(&self) -> usize {
        4 * self.taps * self.size.width * self.input.format().pixel_bytes().max(4)
    }

    fn reads_anywhere(&self) -> bool {
        true
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        cpu::run_strip(self, rows, source, sink);
    }
}
