//! Separable resampling, which `resize` and `preprocess` share.
//!
//! Rows are filtered across, and the results down. With short windows u8 is computed in fixed
//! point: weights have 14 fractional bits, and values between the passes 6. All else is f32, summed
//! in the order of the taps. Both back ends do exactly this, and so give the same bits.

mod axis;
mod cpu;
mod cuda;
mod mapping;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use axis::Axis;
pub use axis::AxisWeights;
pub(crate) use cuda::SHARED as ARITHMETIC;
use lumat_core::engine::{Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::{Device, PixelFormat, Result, SampleType, Size, ensure};
pub(crate) use mapping::{Filter, Mapping};

lumat_core::choices! {
    /// How pixels between those of an image are found.
    pub enum Interpolation {
        /// The pixel at or before the place.
        Nearest = "nearest",
        /// A straight line through 2x2 pixels.
        Linear = "linear",
        /// A cubic through 4x4 pixels.
        Cubic = "cubic",
        /// The mean of the pixels covered, which suits shrinking.
        Area = "area",
        /// A windowed sinc over 8x8 pixels.
        Lanczos = "lanczos",
    }
}

/// Tables are built before the result is allocated, so absurd sizes must be refused first.
const MAX_SIDE: usize = 1 << 21;
pub(crate) const WEIGHT_BITS: u32 = 14;
const BETWEEN_BITS: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Arithmetic {
    /// Pixels of any type are copied.
    Copy,
    Fixed,
    Float,
}

/// The mappings across and down of each image of a batch.
type Items = Vec<[Mapping; 2]>;

struct Resampler {
    items: Items,
    /// Those of the first item, once they are needed.
    axes: OnceLock<[Arc<Axis>; 2]>,
    arithmetic: Arithmetic,
    /// The range of whole numbers that Pillow holds between the passes. Fixed point clips to it
    /// but keeps its fraction, which stays within one level where a second rounding might not.
    rounding: Option<[i32; 2]>,
    format: PixelFormat,
    size: Size,
    /// The colour outside the mappings, if they may leave some of the output uncovered.
    fill: Option<[f64; 4]>,
}

impl Resampler {
    fn axes(&self) -> &[Arc<Axis>; 2] {
        self.axes.get_or_init(|| self.items[0].map(Axis::cached))
    }

    fn is_linear(&self) -> bool {
        self.items.iter().flatten().all(|mapping| mapping.filter == Filter::Linear)
    }

    /// Whether one window of registers holds the taps of any pixel.
    fn is_short(&self) -> bool {
        self.fill.is_none() && self.axes().iter().all(|axis| axis.is_short())
    }
}

impl Sampler for Resampler {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        cuda::describe(self, code)
    }

    fn row_cost(&self) -> usize {
        let [across, down] = self.items[0];
        let samples = self.size.width as f64 * across.scale.max(1.0) * down.scale.clamp(1.0, 1e6);
        (4.0 * samples) as usize * self.format.pixel_bytes()
    }

    fn run_strip(
        &self,
        item: usize,
        rows: Range<usize>,
        source: &mut RowSource,
        sink: &mut RowSink,
    ) {
        cpu::run_strip(self, item, rows, source, sink);
    }
}

pub(crate) fn check_size(size: Size) -> Result<()> {
    ensure!(size.area() > 0, "{size} has no pixels");
    ensure!(
        size.width.max(size.height) <= MAX_SIDE,
        "{size} is too large: a new side has at most {MAX_SIDE} pixels"
    );
    Ok(())
}

/// Resamples the chain's one image to the whole of the output.
pub(crate) fn stretch(chain: &mut Chain<'_>, mappings: [Mapping; 2]) -> Result<()> {
    let [across, down] = mappings;
    let (source, size) = (chain.size(), Size::new(across.count, down.count));
    let mut resampler = plan(chain.format(), vec![mappings], size, None)?;
    if resampler.arithmetic != Arithmetic::Float || resampler.is_linear() || resampler.is_short() {
        return add(chain, resampler);
    }
    // Long windows take a pass for each axis. Across goes first, unless that needs far more memory.
    let is_across_first = size.width * source.height <= 4 * source.area().max(size.area());
    if is_across_first && chain.device() == Device::Cpu {
        // The CPU keeps the rows between the passes in its cache.
        return add(chain, resampler);
    }
    let (first, second) = if is_across_first {
        ([across, Mapping::identity(source.height)], [Mapping::identity(size.width), down])
    } else {
        ([Mapping::identity(source.width), down], [across, Mapping::identity(size.height)])
    };
    let sample = chain.format().sample();
    let between = if resampler.rounding.take().is_some() { sample } else { SampleType::F32 };
    let pass = |mappings: [Mapping; 2]| Resampler {
        items: vec![mappings],
        axes: OnceLock::new(),
        size: Size::new(mappings[0].count, mappings[1].count),
        ..resampler
    };
    add_as(chain, pass(first), between)?;
    chain.flush()?;
    add_as(chain, pass(second), sample)
}

/// Resamples each image of the chain's batch to its part of an output of `size`, in one pass.
pub(crate) fn place(chain: &mut Chain<'_>, items: Items, size: Size, fill: [f64; 4]) -> Result<()> {
    add(chain, plan(chain.format(), items, size, Some(fill))?)
}

fn plan(
    format: PixelFormat,
    items: Items,
    size: Size,
    fill: Option<[f64; 4]>,
) -> Result<Resampler> {
    check_size(size)?;
    let (sample, filter) = (format.sample(), items[0][0].filter);
    let rounding = match sample {
        _ if !matches!(filter, Filter::Antialiased(_)) || sample.is_float() => None,
        SampleType::U8 | SampleType::U16 => Some([0, sample.full_scale() as i32]),
        _ => Some([-1 - sample.full_scale() as i32, sample.full_scale() as i32]),
    };
    let axes = OnceLock::new();
    let mut resampler =
        Resampler { items, axes, arithmetic: Arithmetic::Copy, rounding, format, size, fill };
    if filter.is_nearest() && fill.is_none() {
        return Ok(resampler);
    }
    ensure!(
        sample.exact_float() == SampleType::F32,
        "{sample} samples can only be resized with method=nearest; `convert type=f32` first"
    );
    if sample == SampleType::U8 && (resampler.is_linear() || resampler.is_short()) {
        resampler.arithmetic = Arithmetic::Fixed;
    } else {
        (resampler.arithmetic, resampler.format) =
            (Arithmetic::Float, format.with_sample(SampleType::F32));
    }
    Ok(resampler)
}

fn add(chain: &mut Chain<'_>, resampler: Resampler) -> Result<()> {
    add_as(chain, resampler, chain.format().sample())
}

fn add_as(chain: &mut Chain<'_>, resampler: Resampler, result: SampleType) -> Result<()> {
    let (size, format) = (resampler.size, resampler.format);
    chain.convert(format.sample())?;
    chain.sample(Box::new(resampler), size, format)?;
    chain.convert(result)
}
