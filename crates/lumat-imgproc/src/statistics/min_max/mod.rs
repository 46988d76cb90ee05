//! The smallest and largest samples, and where they are.

mod cpu;
#[cfg(test)]
mod tests;

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{Image, Result, SampleType, Scalars, arguments, cuda_source};

use super::reduction::cuda::{HEADER, Reduction, grid_of_runs};
use super::reduction::{Measured, statistic};

static SOURCE: Source = cuda_source!("min_max.cu", includes: [HEADER]);
// SAFETY: the kernel's first use of memory is in `for_each_run`, which waits.
static MIN_MAX: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "min_max") };

/// What [`min_max()`] finds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Extrema {
    /// Each channel's smallest sample.
    pub min: Scalars,
    /// Each channel's largest sample.
    pub max: Scalars,
    /// For each channel in turn, the x and y of its first smallest sample.
    pub min_location: Scalars,
    /// For each channel in turn, the x and y of its first largest sample.
    pub max_location: Scalars,
}

statistic! {
    /// Gives each channel's smallest and largest sample and their locations, which stay on the
    /// device until they are read.
    ///
    /// A location is x and y for each channel in turn. Of equal samples it is the first in row
    /// order. NaN is ignored, and so is whatever a mask leaves out; a channel with nothing left has
    /// 0 at (-1, -1). Equal to OpenCV's `minMaxLoc` on every device.
    "min_max": pub fn min_max(image), min_max_masked -> Extrema;
    outputs Extrema { min, max, min_location, max_location } => [min, max, min_location, max_location];
    samples ["gray u8", "rgb i8: mask=@gray.u8", "gray i16", "2 f16: mask=@gray.u8", "gray f64"];
    pub struct MinMax {}
}

impl MinMax {
    fn measure(&self, input: Measured<'_>) -> Result<Extrema> {
        let all = Scalars::from_image(figures(input, None)?)?;
        let channels = input.image.channels();
        let part = |start: usize, end: usize| all.part(start * channels..end * channels);
        Ok(Extrema {
            min: part(0, 1)?,
            max: part(1, 2)?,
            min_location: part(2, 4)?,
            max_location: part(4, 6)?,
        })
    }
}

/// The fields of [`Extrema`] in order. With a `span`, they are the `stretch` that makes the range of
/// all channels so long.
pub(super) fn figures(input: Measured<'_>, span: Option<f64>) -> Result<Image> {
    let channels = input.image.channels();
    let packs =
        input.image.sample() != SampleType::F64 && u32::try_from(input.image.size().area()).is_ok();
    let reduction = Reduction {
        kernel: &MIN_MAX,
        constants: &[packs.into()],
        grid: grid_of_runs(input.image),
        // Two values and their places.
        part_words: if packs { 0 } else { 4 * channels },
    };
    // SAFETY: the kernel writes such parts, and as many figures as are asked for below.
    let cuda = |result: &mut _| unsafe {
        reduction.launch(input, result, arguments![span.is_some(), span.unwrap_or_default()])
    };
    input.figures(span.map_or(6 * channels, |_| 2), cuda, || cpu::figures(input, span))
}
