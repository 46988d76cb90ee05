//! Image moments up to order 3.

mod cpu;
mod sums;
#[cfg(test)]
mod tests;

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{Result, Scalars, cuda_source, ensure};

use super::reduction::cuda::{HEADER, MAX_BLOCKS, Reduction, THREADS};
use super::reduction::{Measured, statistic};

static SOURCE: Source = cuda_source!("moments.cu", includes: [HEADER]);
// SAFETY: the kernel waits before its first use of global memory.
static MOMENTS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "image_moments") };

/// The rows that a thread takes of a tile. With more, its sums of 16-bit samples would pass 32 bits.
const ROWS_PER_THREAD: usize = 8;

/// What [`moments()`] finds. Each holds the figures of one channel after those of another.
#[derive(Debug)]
#[non_exhaustive]
pub struct ImageMoments {
    /// m00, m10, m01, m20, m11, m02, m30, m21, m12 and m03.
    pub spatial: Scalars,
    /// mu20, mu11, mu02, mu30, mu21, mu12 and mu03.
    pub central: Scalars,
    /// nu20, nu11, nu02, nu30, nu21, nu12 and nu03.
    pub normalized: Scalars,
}

statistic! {
    /// Gives the moments of each channel up to order 3, which stay on the device until they are
    /// read.
    ///
    /// For each channel in turn, `spatial` holds m00, m10, m01, m20, m11, m02, m30, m21, m12 and
    /// m03, and `central` and `normalized` hold the last seven of those orders, as OpenCV's
    /// `moments` defines them. With a mask only the pixels under it count.
    ///
    /// Binary images and integers of up to 16 bits are summed exactly, and give the same bits on
    /// every device; the longer side cubed, times the area, is below 2¹⁰⁶. Other types are summed
    /// in f64 in a fixed order, and a sample that is not finite makes its channel's figures NaN.
    /// Devices and OpenCV agree within 10⁻¹⁰ of the spatial moment of the same order, taken of the
    /// absolute values; for `normalized` that bound is scaled as the moment is.
    "moments": pub fn moments(image), moments_masked -> ImageMoments;
    outputs ImageMoments { spatial, central, normalized } => [spatial, central, normalized];
    samples [
        "gray u8",
        "2 u8: binary=true mask=@gray.u8",
        "gray i16",
        "rgb f32 ~1e-6: mask=@gray.u8",
    ];
    pub struct Moments {
        /// Whether every sample that is not zero counts as 1.
        binary: bool = false,
    }
}

impl Moments {
    fn measure(&self, input: Measured<'_>) -> Result<ImageMoments> {
        let (size, sample, channels) =
            (input.image.size(), input.image.sample(), input.image.channels());
        let is_exact = self.binary || (!sample.is_float() && sample.bytes() <= 2);
        let weight = (size.width.max(size.height) as f64).powi(3) * size.area() as f64;
        ensure!(
            !is_exact || weight < 2f64.powi(106),
            "exact moments of {size} could pass 128 bits; measure it in parts"
        );
        let tiles = (size.width * sample.bytes()).div_ceil(32 * 16)
            * size.height.div_ceil(THREADS / 32 * ROWS_PER_THREAD);
        let reduction = Reduction {
            kernel: &MOMENTS,
            constants: &[(ROWS_PER_THREAD as i32).into(), self.binary.into()],
            grid: [tiles.min(MAX_BLOCKS), channels],
            part_words: if is_exact { 20 } else { 10 },
        };
        // SAFETY: the kernel writes such parts, and 24 figures for each row of its grid.
        let cuda = |result: &mut _| unsafe { reduction.launch(input, result, []) };
        let all = input.figures(24 * channels, cuda, || match is_exact {
            true => cpu::figures::<i128>(input, self.binary),
            false => cpu::figures::<f64>(input, self.binary),
        })?;
        let all = Scalars::from_image(all)?;
        let part = |start: usize, end: usize| all.part(start * channels..end * channels);
        Ok(ImageMoments {
            spatial: part(0, 10)?,
            central: part(10, 17)?,
            normalized: part(17, 24)?,
        })
    }
}
