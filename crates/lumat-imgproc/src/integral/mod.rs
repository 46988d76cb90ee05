//! Integral images.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use lumat_core::SampleType::{F32, F64, I32};
use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, SampleType, Size, chain_operation, ensure};

pub(crate) const DECLARATIONS: &[Declaration] = &[Integral::DECLARATION];

chain_operation! {
    /// Gives at each (x, y) the sum of the pixels above and to the left of it.
    ///
    /// The result is one pixel wider and higher, starts with a row and a column of zeros, and has
    /// the image's channels and colour. It never wraps: i32 is for sizes at which the brightest
    /// image fits, which for u8 is up to 8,421,504 pixels, just above 3840x2160.
    ///
    /// Integers are summed exactly, below 2⁶³, and then rounded, so devices are equal; i32 and f64
    /// results below 2⁵³ equal OpenCV's `integral`. Floats are summed in f64 in a fixed order, and
    /// before they are rounded, devices and OpenCV agree within 10⁻¹² of the sum of absolute values.
    pub fn integral(image), integral_into;
    samples [
        "gray u8",
        "rgb u8: squared=true",
        "2 i16: type=f32",
        "gray f32 ~1e-12",
        "rgba f16 ~1e-6: squared=true type=f32",
    ];
    pub struct Integral {
        /// Whether the squares of the samples are summed.
        squared: bool = false,
        /// The result's sample type: i32, f32 or f64. Unset, it is i32 for plain sums of 8-bit
        /// samples while they are sure to fit, and otherwise f64.
        r#type: Option<SampleType> = None,
    }
}

impl ChainOperation for Integral {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (size, format, squared) = (chain.size(), chain.format(), self.squared);
        let result = sum_type(self.r#type, format.sample(), size.area(), squared)?;
        let size = Size::new(size.width + 1, size.height + 1);
        chain.transform(size, format.with_sample(result), move |image, mut target| {
            on_device(
                image.device(),
                &mut target,
                |target| cuda::integrate(image, squared, target),
                |target| cpu::integrate(image, squared, target.view_mut()),
            )
        })
    }
}

/// The type for sums of up to `count` samples or their squares: `asked` or the default, provided
/// that the largest such sum fits.
pub(crate) fn sum_type(
    asked: Option<SampleType>,
    sample: SampleType,
    count: usize,
    squared: bool,
) -> Result<SampleType> {
    let is_signed = !matches!(sample, SampleType::U8 | SampleType::U16);
    let largest = sample.full_scale() as u128 + u128::from(is_signed);
    let worst = largest.pow(1 + u32::from(squared)) * count as u128;
    let suits_i32 = sample.bytes() == 1 && !squared && worst <= i32::MAX as u128;
    let result = asked.unwrap_or(if suits_i32 { I32 } else { F64 });
    ensure!(
        matches!(result, F32 | F64) || (result == I32 && !sample.is_float()),
        "sums of {sample} cannot be {result}; use type=f32 or type=f64, or for integers type=i32"
    );
    if sample.is_float() {
        return Ok(result);
    }
    let terms = if squared { "squares" } else { "samples" };
    ensure!(
        worst <= i64::MAX as u128,
        "the sum of {count} {terms} of {sample} could pass 64 bits; `convert type=f64` first"
    );
    ensure!(
        result != I32 || worst <= i32::MAX as u128,
        "the sum of {count} {terms} of {sample} could reach {worst}, which i32 does not hold; use type=f64"
    );
    Ok(result)
}
