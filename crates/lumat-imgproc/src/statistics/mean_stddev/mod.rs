//! The mean and standard deviation of each channel.

mod cpu;
pub(super) mod pieces;
#[cfg(test)]
mod tests;
pub(super) mod totals;

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{Image, Result, Scalars, cuda_source};

use super::reduction::cuda::{HEADER, Reduction, grid_of_runs};
use super::reduction::{Measured, statistic};

static SOURCE: Source = cuda_source!("mean_stddev.cu", includes: [HEADER]);
// SAFETY: the kernel's first use of memory is in `for_each_run`, which waits.
static OF_INTEGERS: BuiltIn =
    unsafe { BuiltIn::starting_early(&SOURCE, "mean_stddev_of_integers") };
// SAFETY: likewise.
static OF_FLOATS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "mean_stddev_of_floats") };

statistic! {
    /// Gives the mean and the standard deviation of each channel, which stay on the device until
    /// they are read.
    ///
    /// With a mask only the pixels under it count, and if there are none both are 0. As in OpenCV's
    /// `meanStdDev`, the variance divides by the number of pixels. Integers are summed exactly, so
    /// every device gives the same bits; above 8 bits the image has fewer than 2³² pixels. Floats
    /// are summed in f64 in a fixed order, and devices agree within 10⁻¹² of the largest sample.
    "mean_stddev": pub fn mean_stddev(image), mean_stddev_masked -> (Scalars, Scalars);
    outputs (mean, stddev) => [mean, stddev];
    samples [
        "gray u8",
        "rgb u8: mask=@gray.u8",
        "2 i8",
        "gray u16",
        "rgba i32: mask=@gray.u8",
        "rgb f32 ~1e-12",
        "2 f16 ~1e-12: mask=@gray.u8",
        "gray f64 ~1e-12",
    ];
    pub struct MeanStddev {}
}

impl MeanStddev {
    fn measure(&self, input: Measured<'_>) -> Result<(Scalars, Scalars)> {
        input.check_sums_fit()?;
        let channels = input.image.channels();
        let both = input.figures(2 * channels, |it| launch(input, it), || cpu::measure(input))?;
        let both = Scalars::from_image(both)?;
        Ok((both.part(0..channels)?, both.part(channels..2 * channels)?))
    }
}

fn launch(input: Measured<'_>, result: &mut Image) -> Result<()> {
    let (kernel, part_words) = match input.image.sample().is_float() {
        // A count, and a mean and a spread for each channel.
        true => (&OF_FLOATS, 1 + 2 * input.image.channels()),
        false => (&OF_INTEGERS, 0),
    };
    let reduction =
        Reduction { kernel, constants: &[], grid: grid_of_runs(input.image), part_words };
    // SAFETY: the kernel writes such parts, and two figures for each channel.
    unsafe { reduction.launch(input, result, []) }
}
