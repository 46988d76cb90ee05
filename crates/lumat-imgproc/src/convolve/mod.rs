//! Convolution with a large kernel that is given as an image.

#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{ImageViewMut, Operand, Result, SampleType, chain_operation, ensure};

use crate::correlation::{Correlation, cpu, cuda, fitting};

pub(crate) const DECLARATIONS: &[Declaration] = &[Convolve::DECLARATION];

chain_operation! {
    /// Convolves each channel with `kernel`, one channel of any type and of up to the image's size.
    ///
    /// Only places where the whole kernel fits are given, so each side shrinks by the kernel's less
    /// 1. The result is f64 if the image is f64 or i32, and otherwise f32.
    ///
    /// Large kernels go through spectra, for which a GPU needs cuFFT; up to 256 taps never do there.
    /// A sample that is not finite then spoils results far from it. Devices agree with each other, and
    /// with OpenCV's `filter2D`, within 1e-5 of the largest sample times the sum of the taps' magnitudes
    /// (1e-13 for f64).
    pub fn convolve(image, kernel: Image), convolve_into;
    samples ["rgb u8 ~1e-6: kernel=@gray.f32.1x1", "gray f64 ~1e-12: kernel=@same correlate=true"];
    pub struct Convolve {
        /// Whether to lay the kernel on the image as it is, and not turned by half a turn.
        correlate: bool = false,
    }
}

impl ChainOperation for Convolve {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (kernel, size) = fitting("kernel", operands[0], chain.size(), chain.device())?;
        ensure!(
            kernel.channels() == 1,
            "the kernel is {}; give one channel, which filters each of the image's",
            kernel.format()
        );
        let (format, flipped) = (chain.format(), !self.correlate);
        let output = format.with_sample(format.sample().exact_float());
        chain.transform(size, output, move |image, target| {
            let correlation = Correlation::of_each_channel(image, kernel, flipped)?;
            let on_cpu = |target: &mut ImageViewMut<'_>| match output.sample() {
                SampleType::F32 => {
                    cpu::correlate::<f32, f32>(&correlation, &|_, _| (), target.into())
                }
                _ => cpu::correlate::<f64, f64>(&correlation, &|_, _| (), target.into()),
            };
            let mut flat = target.reshape((size.width * output.channels(), size.height), 1)?;
            on_device(
                image.device(),
                &mut flat,
                |it| cuda::correlate(&correlation, it.into()),
                on_cpu,
            )
        })
    }
}
