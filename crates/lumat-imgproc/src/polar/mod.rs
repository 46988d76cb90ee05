//! Lengths and angles of vectors, and conversion between Cartesian and polar form.

mod stage;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, chain_operation};
use stage::Form;

pub(crate) const DECLARATIONS: &[Declaration] = &[
    Magnitude::DECLARATION,
    MagnitudeSquared::DECLARATION,
    Phase::DECLARATION,
    CartToPolar::DECLARATION,
    PolarToCart::DECLARATION,
];

chain_operation! {
    /// Gives the length of each vector (x, y).
    ///
    /// The image holds x, and the result has its channels. Without `y`, it holds both as two
    /// channels, and the result is gray. The result is f32, or f64 from i32 and f64. Within a
    /// float's last place of OpenCV's own `magnitude`, and 2 of the one that it takes from IPP.
    pub fn magnitude(image, y: OptionalImage), magnitude_into;
    samples ["rgb i16: y=@same", "2 f32"];
    pub struct Magnitude {}
}

impl ChainOperation for Magnitude {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, operands, Form::Magnitude, false)
    }
}

chain_operation! {
    /// Gives x² + y², as OpenCV's `magnitudeSqr` does.
    ///
    /// The inputs and the result's format are those of `magnitude`.
    pub fn magnitude_squared(image, y: OptionalImage), magnitude_squared_into;
    samples ["gray f32: y=@same"];
    pub struct MagnitudeSquared {}
}

impl ChainOperation for MagnitudeSquared {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, operands, Form::SquaredMagnitude, false)
    }
}

chain_operation! {
    /// Gives the angle of each vector (x, y), from 0 to a full turn. That of (0, 0) is 0.
    ///
    /// The inputs and the result's format are those of `magnitude`. Angles are right to a float's
    /// last places; those of OpenCV's `phase`, which approximates, lie within 0.01 degrees.
    pub fn phase(image, y: OptionalImage), phase_into;
    samples ["gray i16: y=@same degrees=true", "2 i32"];
    pub struct Phase {
        /// Gives degrees instead of radians.
        degrees: bool = false,
    }
}

impl ChainOperation for Phase {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, operands, Form::Phase, self.degrees)
    }
}

chain_operation! {
    /// Gives each vector's `magnitude` and `phase`, as two channels without a colour.
    ///
    /// The image and `y` have one channel each; without `y`, the image holds both. The result is
    /// f32, or f64 from i32 and f64. As near to OpenCV's `cartToPolar` as those two operations are,
    /// except that it finds f64 lengths in f32.
    pub fn cart_to_polar(image, y: OptionalImage), cart_to_polar_into, cart_to_polar_in_place;
    samples ["2 i8", "gray f32: y=@same"];
    pub struct CartToPolar {
        /// Gives degrees instead of radians.
        degrees: bool = false,
    }
}

impl ChainOperation for CartToPolar {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, operands, Form::ToPolar, self.degrees)
    }
}

chain_operation! {
    /// Turns lengths and angles into x and y, as two channels without a colour.
    ///
    /// The image holds the lengths, and it and `angle` have one channel each; without `angle`, it
    /// holds both. The result is f32, or f64 from i32 and f64. Within a millionth of the length of
    /// OpenCV's `polarToCart`.
    pub fn polar_to_cart(image, angle: OptionalImage), polar_to_cart_into, polar_to_cart_in_place;
    samples ["2 i16: degrees=true", "gray f64: angle=@gray.i8"];
    pub struct PolarToCart {
        /// Takes degrees instead of radians.
        degrees: bool = false,
    }
}

impl ChainOperation for PolarToCart {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, operands, Form::ToCartesian, self.degrees)
    }
}
