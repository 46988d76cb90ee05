//! Arithmetic on two images, or on an image and a constant.

mod stage;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, SampleType, chain_operation};
use stage::{Calculation, Formula};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    Add::DECLARATION,
    Subtract::DECLARATION,
    Multiply::DECLARATION,
    Divide::DECLARATION,
    Absdiff::DECLARATION,
    Abs::DECLARATION,
    Min::DECLARATION,
    Max::DECLARATION,
    AddWeighted::DECLARATION,
    ScaleAdd::DECLARATION,
];

chain_operation! {
    /// Adds an image or a constant to every channel, alpha included.
    ///
    /// The result has the image's format, or the given `type`. Integers round half to even and
    /// saturate, and a constant need not fit the image's type. Equal to OpenCV's `add`, except with
    /// a fractional constant for f16 or a large i32, where OpenCV loses precision.
    pub fn add(image, other: Operand), add_into, add_in_place;
    samples [
        "rgb u8: other=@same",
        "rgb u8: other=-5,0.5,300",
        "gray f32: other=3",
        "2 i32: other=@same",
    ];
    pub struct Add {
        /// The result's sample type. Unset, it is the one that both inputs have.
        r#type: Option<SampleType> = None,
    }
}

impl ChainOperation for Add {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        Calculation::of(Formula::Sum).extend(chain, operands[0], self.r#type)
    }
}

chain_operation! {
    /// Subtracts an image or a constant from every channel.
    ///
    /// The result has the image's format, or the given `type`; an unsigned one stops at 0. Equal to
    /// OpenCV's `subtract`, with the exception that `add` has.
    pub fn subtract(image, other: Operand), subtract_into, subtract_in_place;
    samples [
        "gray i16: other=@same",
        "rgba u8: other=200 reverse=true",
        "gray u8: other=@gray.f16 type=i8",
    ];
    pub struct Subtract {
        /// The result's sample type. Unset, it is the one that both inputs have.
        r#type: Option<SampleType> = None,
        /// Subtracts the image from `other` instead.
        reverse: bool = false,
    }
}

impl ChainOperation for Subtract {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let difference =
            Calculation { reversed: self.reverse, ..Calculation::of(Formula::Difference) };
        difference.extend(chain, operands[0], self.r#type)
    }
}

chain_operation! {
    /// Gives `image * scale * other`, sample by sample.
    ///
    /// The result has the image's format, or the given `type`. Equal to OpenCV's `multiply`; with a
    /// fractional constant or scale, within 1 or a float's last place.
    pub fn multiply(image, other: Operand), multiply_into, multiply_in_place;
    samples ["rgb u8: other=@same scale=0.00392", "gray u16: other=0.3", "gray f64: other=@same"];
    pub struct Multiply {
        /// A further factor, such as 1/255 for the product of two u8 images.
        scale: f64 = 1.0,
        /// The result's sample type. Unset, it is the one that both inputs have.
        r#type: Option<SampleType> = None,
    }
}

impl ChainOperation for Multiply {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let product = Calculation { scale: self.scale, ..Calculation::of(Formula::Product) };
        product.extend(chain, operands[0], self.r#type)
    }
}

chain_operation! {
    /// Gives `image * scale / other`, sample by sample.
    ///
    /// The result has the image's format, or the given `type`. Dividing by 0 gives 0 unless an
    /// input image holds floats; then it gives an infinity or NaN. Equal to OpenCV's `divide`; with
    /// a fractional constant or scale, within 1 or a float's last place.
    pub fn divide(image, other: Operand), divide_into, divide_in_place;
    samples ["gray u8: other=@same scale=16", "rgb f32: other=2 reverse=true"];
    pub struct Divide {
        /// What the dividend is multiplied by first.
        scale: f64 = 1.0,
        /// The result's sample type. Unset, it is the one that both inputs have.
        r#type: Option<SampleType> = None,
        /// Divides `other` by the image instead, as depth is found from disparity.
        reverse: bool = false,
    }
}

impl ChainOperation for Divide {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let Self { scale, reverse: reversed, r#type } = *self;
        let quotient = Calculation { scale, reversed, ..Calculation::of(Formula::Quotient) };
        quotient.extend(chain, operands[0], r#type)
    }
}

chain_operation! {
    /// Gives the absolute difference from an image or a constant, in the same format.
    ///
    /// Integers saturate, and constants are taken as in `add`. Equal to OpenCV's `absdiff`, except
    /// that it first clips a whole constant to the type: for u8 it takes -5 as 0.
    pub fn absdiff(image, other: Operand), absdiff_into, absdiff_in_place;
    samples ["rgb u8: other=@same", "gray f32: other=@same", "gray i32: other=7"];
    pub struct Absdiff {}
}

impl ChainOperation for Absdiff {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        Calculation::of(Formula::Distance).extend_alike(chain, operands[0])
    }
}

chain_operation! {
    /// Gives each sample's absolute value, in the same format.
    ///
    /// The lowest value of a signed integer type becomes its highest. Equal to OpenCV's `abs`.
    pub fn abs(image), abs_into, abs_in_place;
    samples ["gray i16"];
    pub struct Abs {}
}

impl ChainOperation for Abs {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        Calculation::of(Formula::Distance).extend_alike(chain, 0.into())
    }
}

chain_operation! {
    /// Gives the lesser of each sample and that of an image or a constant, in the same format.
    ///
    /// Where either is NaN, the first image's sample stays. Otherwise equal to OpenCV's `min`.
    pub fn min(image, other: Operand), min_into, min_in_place;
    samples ["gray u8: other=@same", "2 f32: other=0.3,0.6"];
    pub struct Min {}
}

impl ChainOperation for Min {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        Calculation::of(Formula::Least).extend_alike(chain, operands[0])
    }
}

chain_operation! {
    /// Gives the greater of each sample and that of an image or a constant, in the same format.
    ///
    /// Where either is NaN, the first image's sample stays. Otherwise equal to OpenCV's `max`.
    pub fn max(image, other: Operand), max_into, max_in_place;
    samples ["gray u16: other=30000.5", "gray f16: other=@same"];
    pub struct Max {}
}

impl ChainOperation for Max {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        Calculation::of(Formula::Greatest).extend_alike(chain, operands[0])
    }
}

chain_operation! {
    /// Gives `image * alpha + other * beta + gamma`, rounded once.
    ///
    /// The result has the image's format, or the given `type`. Within 1 of OpenCV's `addWeighted`,
    /// or for floats within the rounding of the products and of `gamma`.
    pub fn add_weighted(image, other: Operand), add_weighted_into, add_weighted_in_place;
    samples ["rgb u8: other=@same alpha=0.7 beta=0.3 gamma=4"];
    pub struct AddWeighted {
        /// The image's weight.
        alpha: f64 = 0.5,
        /// The weight of `other`.
        beta: f64 = 0.5,
        /// What is added to the sum.
        gamma: f64 = 0.0,
        /// The result's sample type. Unset, it is the one that both inputs have.
        r#type: Option<SampleType> = None,
    }
}

impl ChainOperation for AddWeighted {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let Self { alpha: scale, beta: other_scale, gamma: offset, r#type } = *self;
        let sum = Calculation { scale, other_scale, offset, ..Calculation::of(Formula::Weighted) };
        sum.extend(chain, operands[0], r#type)
    }
}

chain_operation! {
    /// Gives `image * scale + other`, in the same format.
    ///
    /// Within 1 of OpenCV's `scaleAdd`, or for floats within the rounding of the product.
    pub fn scale_add(image, other: Operand), scale_add_into, scale_add_in_place;
    samples ["gray f32: other=@same scale=-1.7"];
    pub struct ScaleAdd {
        /// What the image is multiplied by.
        scale: f64 = 1.0,
    }
}

impl ChainOperation for ScaleAdd {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let sum = Calculation { scale: self.scale, ..Calculation::of(Formula::Weighted) };
        sum.extend_alike(chain, operands[0])
    }
}
