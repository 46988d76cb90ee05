//! Squares, roots, exponentials, logarithms and powers.

mod stage;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, chain_operation, ensure};
use stage::Function;

pub(crate) const DECLARATIONS: &[Declaration] =
    &[Square::DECLARATION, Sqrt::DECLARATION, Exp::DECLARATION, Log::DECLARATION, Pow::DECLARATION];

chain_operation! {
    /// Squares each sample, in the same format.
    ///
    /// Integers saturate. Equal to OpenCV's `multiply` of an image by itself.
    pub fn square(image), square_into, square_in_place;
    samples ["gray u8"];
    pub struct Square {}
}

impl ChainOperation for Square {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, Function::Square, 0.0)
    }
}

chain_operation! {
    /// Gives each sample's square root, in the same format.
    ///
    /// A negative sample gives NaN, which integer types store as 0. Correctly rounded, and within a
    /// float's last place of OpenCV's `sqrt`.
    pub fn sqrt(image), sqrt_into, sqrt_in_place;
    samples ["rgb f32", "gray i32"];
    pub struct Sqrt {}
}

impl ChainOperation for Sqrt {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, Function::Root, 0.0)
    }
}

chain_operation! {
    /// Raises e to the power of each sample, in the same format.
    ///
    /// Integers round and saturate. Floats are within 2 units in the last place of the true value.
    /// In f32, OpenCV's `exp` with IPP is up to 4 from that value, depending on the processor.
    pub fn exp(image), exp_into, exp_in_place;
    samples ["gray f32", "gray f64"];
    pub struct Exp {}
}

impl ChainOperation for Exp {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, Function::Exp, 0.0)
    }
}

chain_operation! {
    /// Gives each sample's natural logarithm, in the same format.
    ///
    /// 0 gives minus infinity and a negative sample NaN, which integer types store as their lowest
    /// value and as 0. Floats are within 3 units in the last place of the true value. In f32,
    /// OpenCV's `log` with IPP is up to 4 from that value, depending on the processor.
    pub fn log(image), log_into, log_in_place;
    samples ["gray f32", "gray f64"];
    pub struct Log {}
}

impl ChainOperation for Log {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        stage::extend(chain, Function::Log, 0.0)
    }
}

chain_operation! {
    /// Raises each sample to a power, in the same format.
    ///
    /// With a fractional exponent a negative sample gives NaN, which integer types store as 0.
    /// Integers saturate. Within 1 of OpenCV's `pow` for integers, where that neither overflows nor
    /// meets NaN, and within 1 part in 100,000 for f32.
    pub fn pow(image), pow_into, pow_in_place;
    samples ["gray u16: exponent=0.8", "rgb f32: exponent=-5", "gray i8: exponent=0"];
    pub struct Pow {
        /// The power, from -1e9 to 1e9.
        exponent: f64 = 2.0,
    }
}

impl ChainOperation for Pow {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let exponent = self.exponent;
        ensure!(exponent.abs() <= 1e9, "exponent is {exponent}; give one from -1e9 to 1e9");
        let function = match exponent {
            2.0 => Function::Square,
            0.5 => Function::Root,
            _ if exponent.fract() == 0.0 => Function::WholePower,
            _ => Function::Power,
        };
        stage::extend(chain, function, exponent)
    }
}
