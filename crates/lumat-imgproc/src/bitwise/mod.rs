//! Logic on the bits of samples, and shifts.

#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Operand, PerChannel, PixelFormat, Result, chain_operation, cpu, cuda_source, ensure,
};

use crate::elementwise::{input, real, same_type, with_type};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    BitwiseAnd::DECLARATION,
    BitwiseOr::DECLARATION,
    BitwiseXor::DECLARATION,
    BitwiseNot::DECLARATION,
    ShiftLeft::DECLARATION,
    ShiftRight::DECLARATION,
];
static SOURCE: Source = cuda_source!("bitwise.cu", includes: [real::SOURCE]);

chain_operation! {
    /// Keeps the bits that are also set in an image or a constant. The result has the same format.
    ///
    /// A constant is first rounded and saturated to the image's type. Equal to OpenCV's
    /// `bitwise_and`.
    pub fn bitwise_and(image, other: Operand), bitwise_and_into, bitwise_and_in_place;
    samples ["rgb u8: other=@same", "gray f16: other=@same"];
    pub struct BitwiseAnd {}
}

impl ChainOperation for BitwiseAnd {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        Logic::And.extend(chain, operands[0])
    }
}

chain_operation! {
    /// Sets the bits that are set in an image or a constant. The result has the same format.
    ///
    /// A constant is first rounded and saturated to the image's type. Equal to OpenCV's
    /// `bitwise_or`.
    pub fn bitwise_or(image, other: Operand), bitwise_or_into, bitwise_or_in_place;
    samples ["2 i16: other=5,-256", "gray f64: other=@same"];
    pub struct BitwiseOr {}
}

impl ChainOperation for BitwiseOr {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        Logic::Or.extend(chain, operands[0])
    }
}

chain_operation! {
    /// Flips the bits that are set in an image or a constant. The result has the same format.
    ///
    /// A constant is first rounded and saturated to the image's type. Equal to OpenCV's
    /// `bitwise_xor`.
    pub fn bitwise_xor(image, other: Operand), bitwise_xor_into, bitwise_xor_in_place;
    samples ["gray f32: other=@same"];
    pub struct BitwiseXor {}
}

impl ChainOperation for BitwiseXor {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        Logic::Xor.extend(chain, operands[0])
    }
}

chain_operation! {
    /// Flips every bit, in the same format.
    ///
    /// Unlike `invert`, this changes alpha too. Equal to OpenCV's `bitwise_not`.
    pub fn bitwise_not(image), bitwise_not_into, bitwise_not_in_place;
    samples ["rgba u8"];
    pub struct BitwiseNot {}
}

impl ChainOperation for BitwiseNot {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        chain.push(Logic::Not, chain.format(), &[])
    }
}

/// In the order of the enum in `bitwise.cu`.
#[derive(Clone, Copy)]
enum Logic {
    And,
    Or,
    Xor,
    Not,
}

impl Logic {
    fn extend<'a>(self, chain: &mut Chain<'a>, other: Operand<'a>) -> Result<()> {
        same_type("other", other, chain.format())?;
        chain.push(self, chain.format(), &[input(other, chain.format())?])
    }
}

impl Stage for Logic {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "Bitwise", &[*self as i32]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        match self {
            Self::And => cpu::zip(input, operands[0], output, |a: u8, b: u8| a & b),
            Self::Or => cpu::zip(input, operands[0], output, |a: u8, b: u8| a | b),
            Self::Xor => cpu::zip(input, operands[0], output, |a: u8, b: u8| a ^ b),
            Self::Not => cpu::map(input, output, |byte: u8| !byte),
        }
    }
}

chain_operation! {
    /// Shifts integer samples to the left, in the same format.
    ///
    /// Bits that leave the sample are lost, as in OpenCV's `cuda::lshift`; `multiply` saturates.
    pub fn shift_left(image), shift_left_into, shift_left_in_place;
    samples ["rgb i16: bits=1,0,15"];
    pub struct ShiftLeft {
        /// How far to shift: less than the bits of a sample.
        bits: PerChannel = 1.into(),
    }
}

impl ChainOperation for ShiftLeft {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        chain.push(BitShift::new(chain.format(), self.bits, true)?, chain.format(), &[])
    }
}

chain_operation! {
    /// Shifts integer samples to the right, in the same format.
    ///
    /// Signed samples keep their sign, so all round down, as in OpenCV's `cuda::rshift`.
    pub fn shift_right(image), shift_right_into, shift_right_in_place;
    samples ["gray u8: bits=3", "2 i32: bits=31,4"];
    pub struct ShiftRight {
        /// How far to shift: less than the bits of a sample.
        bits: PerChannel = 1.into(),
    }
}

impl ChainOperation for ShiftRight {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        chain.push(BitShift::new(chain.format(), self.bits, false)?, chain.format(), &[])
    }
}

struct BitShift {
    format: PixelFormat,
    bits: [u32; 4],
    is_left: bool,
}

impl BitShift {
    fn new(format: PixelFormat, bits: PerChannel, is_left: bool) -> Result<Self> {
        let (sample, most) = (format.sample(), 8 * format.sample().bytes() - 1);
        ensure!(!sample.is_float(), "{sample} cannot be shifted; use `multiply`, or `convert` it");
        ensure!(
            bits.as_slice().iter().all(|it| it.fract() == 0.0 && (0.0..=most as f64).contains(it)),
            "bits is {bits}; for {sample}, give whole numbers from 0 to {most}"
        );
        let bits = bits.for_channels(format.channels())?.map(|count| count as u32);
        Ok(Self { format, bits, is_left })
    }
}

impl Stage for BitShift {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "BitShift", &[self.is_left.into()]);
        code.field(self.bits);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let (bits, first) = (&self.bits[..self.format.channels()], self.bits[0]);
        with_type!(self.format.sample(), T in [u8, i8, u16, i16, i32] => {
            if bits.iter().any(|&count| count != first) {
                let results = bytemuck::cast_slice_mut::<u8, T>(output).iter_mut();
                let samples = bytemuck::cast_slice::<u8, T>(input).iter().zip(bits.iter().cycle());
                for (result, (value, count)) in results.zip(samples) {
                    *result = if self.is_left { value << count } else { value >> count };
                }
            } else if self.is_left {
                cpu::map(input, output, move |value: T| value.wrapping_shl(first));
            } else {
                cpu::map(input, output, move |value: T| value.wrapping_shr(first));
            }
        });
    }
}
