//! The stages that the engine needs itself.

use super::{Code, Stage};
use crate::{Result, Sample, SampleType, cpu, with_sample_type};

/// Changes the sample type, to or from f32 or f64. That keeps the row functions few.
#[derive(Clone, Copy)]
pub(super) struct Convert {
    pub(super) from: SampleType,
    pub(super) to: SampleType,
}

impl Convert {
    pub(super) fn is_direct(self) -> bool {
        [self.from, self.to].iter().any(|side| matches!(side, SampleType::F32 | SampleType::F64))
    }
}

impl Stage for Convert {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.built_in("Convert", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        use SampleType::{F32, F64};
        match (self.from, self.to) {
            (F32, to) => with_sample_type!(to, T => cpu::map(input, output, T::from_f32)),
            (F64, to) => with_sample_type!(to, T => cpu::map(input, output, T::from_f64)),
            (from, F32) => {
                with_sample_type!(from, T => cpu::map(input, output, <T as Sample>::to_f32))
            }
            (from, _) => {
                with_sample_type!(from, T => cpu::map(input, output, <T as Sample>::to_f64))
            }
        }
    }
}

/// Keeps the pixel where the first operand, a mask, is set; elsewhere takes the second operand's.
pub(super) struct Select {
    pub(super) pixel_bytes: usize,
}

impl Stage for Select {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.built_in("Select", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let (mask, old) = (operands[0], operands[1]);
        // The mask is first spread over the bytes of each pixel, so that one loop serves all types.
        match self.pixel_bytes {
            1 => output.copy_from_slice(mask),
            2 => cpu::map(mask, output, |set: u8| [set; 2]),
            3 => cpu::map(mask, output, |set: u8| [set; 3]),
            4 => cpu::map(mask, output, |set: u8| [set; 4]),
            size => {
                output.chunks_exact_mut(size).zip(mask).for_each(|(bytes, &set)| bytes.fill(set))
            }
        }
        cpu::vectorized(
            #[inline(always)]
            || {
                for ((byte, &new), &old) in output.iter_mut().zip(input).zip(old) {
                    *byte = if *byte != 0 { new } else { old };
                }
            },
        );
    }
}
