//! The product of two matrices.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Device, ImageView, Operand, PixelFormat, Result, SampleType, Size, chain_operation, ensure,
};

use crate::elementwise::{self, same_type};

pub(crate) const DECLARATIONS: &[Declaration] = &[Gemm::DECLARATION];

chain_operation! {
    /// Gives the matrix product `alpha * image * other`, plus `beta * addend` if that is given.
    ///
    /// All are f32 or all f64, and real (one channel) or complex (two). A transpose does not
    /// conjugate. A factor of 0 leaves its term out, NaN and all. A GPU needs cuBLAS, which is kept to
    /// full precision. Devices agree with each other, and with OpenCV's `gemm`, within 1e-5 of the sum
    /// of the terms' magnitudes (1e-13 for f64).
    pub fn gemm(image, other: Image, addend: OptionalImage), gemm_into;
    samples [
        "gray f32 ~1e-5: other=@same transpose_other=true alpha=0.5",
        "2 f64 ~1e-12: other=@same transpose_other=true",
    ];
    pub struct Gemm {
        /// What the product is multiplied by.
        alpha: f64 = 1.0,
        /// What the addend is multiplied by.
        beta: f64 = 1.0,
        /// Whether the image stands for its transpose.
        transpose: bool = false,
        /// Whether `other` does.
        transpose_other: bool = false,
        /// Whether `addend` does.
        transpose_addend: bool = false,
    }
}

/// A matrix, and whether it stands for its transpose.
#[derive(Clone, Copy)]
struct Term<'a> {
    image: ImageView<'a>,
    transposed: bool,
}

/// `alpha * left * right + beta * addend`.
#[derive(Clone, Copy)]
struct Product<'a> {
    alpha: f64,
    factors: [Term<'a>; 2],
    /// The length of the sum behind each element.
    inner: usize,
    addend: Option<(f64, Term<'a>)>,
}

fn size_as_used(size: Size, transposed: bool) -> Size {
    if transposed { Size::new(size.height, size.width) } else { size }
}

impl ChainOperation for Gemm {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (format, device) = (chain.format(), chain.device());
        ensure!(
            matches!(format.sample(), SampleType::F32 | SampleType::F64) && format.channels() <= 2,
            "the image is {format}; give f32 or f64, with one channel (real) or two (complex)"
        );
        let largest = if format.sample() == SampleType::F32 { f32::MAX.into() } else { f64::MAX };
        for (name, factor) in [("alpha", self.alpha), ("beta", self.beta)] {
            ensure!(
                factor.abs() <= largest,
                "{name} must be finite as {}, and is {factor:e}",
                format.sample()
            );
        }
        let term =
            |name, operand, transposed| Term::checked(name, operand, transposed, format, device);
        let left = size_as_used(chain.size(), self.transpose);
        let (other, right) = term("other", operands[0], self.transpose_other)?;
        ensure!(
            left.width == right.height,
            "the left factor has {} columns and the right one {} rows; they must be equal, so one \
             may need a transpose",
            left.width,
            right.height
        );
        let size = Size::new(right.width, left.height);
        let mut addend = None;
        if let Some(&operand) = operands.get(1) {
            let (term, given) = term("addend", operand, self.transpose_addend)?;
            ensure!(
                given == size,
                "the product is {size}, and the addend as it is used is {given}"
            );
            addend = (self.beta != 0.0).then_some((self.beta, term));
        }
        let (alpha, transposed) = (self.alpha, self.transpose);
        chain.transform(size, format, move |image, target| {
            let factors = [Term { image, transposed }, other];
            let product = Product { alpha, factors, inner: left.width, addend };
            match device {
                Device::Cpu => cpu::multiply(product, target),
                _ => cuda::multiply(product, target),
            }
        })
    }
}

impl<'a> Term<'a> {
    /// The operand called `name`, and its size as it is used.
    fn checked(
        name: &str,
        operand: Operand<'a>,
        transposed: bool,
        format: PixelFormat,
        device: Device,
    ) -> Result<(Self, Size)> {
        let image = elementwise::image(name, operand)?;
        same_type(name, operand, format)?;
        ensure!(image.device() == device, "{name}, {}, is not on {device}; copy it there", *image);
        Ok((Self { image, transposed }, size_as_used(image.size(), transposed)))
    }
}
