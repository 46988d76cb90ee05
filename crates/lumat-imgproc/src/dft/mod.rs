//! The discrete Fourier transform.

pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod lines;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Color, Operand, PixelFormat, Result, SampleType, Size, chain_operation, choices, ensure,
};
use lumat_cuda::cufft::{Kind, Shape};

pub(crate) const DECLARATIONS: &[Declaration] = &[Dft::DECLARATION];

choices! {
    /// What [`dft()`] gives.
    pub enum DftOutput {
        /// Two channels, of the input's size.
        Complex = "complex",
        /// The first `width / 2 + 1` columns of that. For real input, the rest mirrors them.
        Half = "half",
        /// One channel, from a real image's spectrum, of which only that half is read.
        Real = "real",
    }
}

chain_operation! {
    /// Gives the discrete Fourier transform of real numbers (one channel) or complex ones (two).
    ///
    /// The result is f64 for f64 and i32, and otherwise f32. Any size works, and sides that are
    /// products of 2, 3, 5 and 7 are fastest. A GPU needs cuFFT.
    ///
    /// This is OpenCV's `dft` with `DFT_COMPLEX_OUTPUT` or `DFT_REAL_OUTPUT`; spectra are never
    /// packed into one channel. It agrees with that, and between devices, within 1e-5 of the result's
    /// largest magnitude (1e-13 for f64).
    pub fn dft(image), dft_into;
    samples [
        "gray f32 ~1e-5: scale=true",
        "gray u8 ~1e-3: output=half rows=true scale=true",
        "2 f64 ~1e-10: inverse=true",
        "2 f64 ~1e-10: inverse=true output=real",
    ];
    pub struct Dft {
        /// Whether to transform back.
        inverse: bool = false,
        /// Whether to divide by the number of elements, as one direction must for a round trip.
        scale: bool = false,
        /// Whether to transform each row by itself.
        rows: bool = false,
        /// What to give.
        output: DftOutput = DftOutput::Complex,
        /// The width of a real output, if the input is a half spectrum. Unset, it is the input's.
        width: Option<u32> = None,
    }
}

#[derive(Clone, Copy)]
struct Transform {
    shape: Shape,
    inverse: bool,
    scale: f64,
}

impl ChainOperation for Dft {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (format, Size { width: given, height }) = (chain.format(), chain.size());
        let (kind, width) = (self.kind(format)?, self.width.map_or(given, |it| it as usize));
        ensure!(
            self.width.is_none() || kind == Kind::ToReal,
            "width is for output=real; crop or pad the image for another size"
        );
        ensure!(
            given == width || (width > 0 && given == width / 2 + 1),
            "the spectrum for a width of {width} has that many columns or {}, not {given}",
            width / 2 + 1
        );
        let sample = format.sample().exact_float();
        let is_double = sample == SampleType::F64;
        let shape = Shape { kind, is_double, width, height, rows_alone: self.rows || height == 1 };
        let count = width as f64 * if self.rows { 1.0 } else { height as f64 };
        let scale = if self.scale { 1.0 / count } else { 1.0 };
        let transform = Transform { shape, inverse: self.inverse, scale };
        let (columns, output) = match self.output {
            DftOutput::Complex => (width, PixelFormat::pairs(sample)),
            DftOutput::Half => (width / 2 + 1, PixelFormat::pairs(sample)),
            DftOutput::Real => (width, PixelFormat::new(Color::Gray, sample)),
        };
        let on_cpu = if is_double { cpu::run::<f64> } else { cpu::run::<f32> };
        chain.convert(sample)?;
        chain.transform(Size::new(columns, height), output, move |image, mut target| {
            on_device(
                image.device(),
                &mut target,
                |target| cuda::run(transform, image, target.view_mut()),
                |target| on_cpu(transform, image, target.view_mut()),
            )
        })
    }
}

impl Dft {
    fn kind(&self, format: PixelFormat) -> Result<Kind> {
        let is_real = format.channels() == 1;
        ensure!(
            format.channels() <= 2,
            "the image is {format}; give one channel (real) or two (complex), or `split` it"
        );
        ensure!(
            self.output != if is_real { DftOutput::Real } else { DftOutput::Half },
            "output={} is for {} channel(s), and the image is {format}; use output=complex",
            self.output,
            3 - format.channels()
        );
        Ok(match self.output {
            _ if is_real => Kind::FromReal,
            DftOutput::Real => Kind::ToReal,
            _ => Kind::Complex,
        })
    }
}
