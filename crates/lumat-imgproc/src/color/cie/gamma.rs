//! The transfer curve of sRGB, to and from linear f32 light. u8 goes through tables.

use lumat_core::engine::{Code, Stage};
use lumat_core::gpu::Table;
use lumat_core::{Result, Sample, cpu};
use lumat_cuda::PerProcess;

use super::super::arithmetic::{clamp_to_unit, cube_root, inverse_root, round_small};
use super::SOURCE;

/// Near black, where the curve is steepest, these are 0.4 levels of u8 apart.
const LINEAR_LEVELS: usize = 8192;

static LINEAR_OF_BYTES: PerProcess<Table<f32>> =
    PerProcess::new(|| Table::new((0..256).map(|byte| decode(byte as f32 / 255.0)).collect()));

static BYTES_OF_LINEAR: PerProcess<Table<u8>> = PerProcess::new(|| {
    let byte = |level| u8::from_f32(255.0 * encode(level as f32 / (LINEAR_LEVELS - 1) as f32));
    Table::new((0..LINEAR_LEVELS).map(byte).collect())
});

pub(super) enum Gamma {
    LinearOfBytes,
    LinearOfFloats,
    BytesOfLinear,
    FloatsOfLinear,
}

impl Stage for Gamma {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        match self {
            Self::LinearOfFloats => code.functor(&SOURCE, "ColorLinearOfFloats", &[]),
            Self::FloatsOfLinear => code.functor(&SOURCE, "ColorFloatsOfLinear", &[]),
            Self::LinearOfBytes => {
                code.functor(&SOURCE, "ColorLinearOfBytes", &[]);
                code.table(&LINEAR_OF_BYTES)?;
            }
            Self::BytesOfLinear => {
                code.functor(&SOURCE, "ColorBytesOfLinear", &[]);
                code.table(&BYTES_OF_LINEAR)?;
            }
        }
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        match self {
            Self::LinearOfFloats => cpu::map(input, output, decode),
            Self::FloatsOfLinear => cpu::map(input, output, encode),
            Self::LinearOfBytes => {
                let table = &LINEAR_OF_BYTES[..256];
                for (result, &byte) in bytemuck::cast_slice_mut(output).iter_mut().zip(input) {
                    *result = table[usize::from(byte)];
                }
            }
            Self::BytesOfLinear => look_up_bytes(input, output),
        }
    }
}

/// The levels are found by vectors, a batch at a time, and only then looked up one by one.
fn look_up_bytes(input: &[u8], output: &mut [u8]) {
    const BATCH: usize = 1024;
    let (table, mut levels) = (&BYTES_OF_LINEAR[..LINEAR_LEVELS], [0u16; BATCH]);
    for (input, output) in input.chunks(BATCH * size_of::<f32>()).zip(output.chunks_mut(BATCH)) {
        cpu::map(input, bytemuck::cast_slice_mut(&mut levels), |value: f32| {
            round_small(clamp_to_unit(value) * (LINEAR_LEVELS - 1) as f32) as u16
        });
        for (byte, &level) in output.iter_mut().zip(&levels) {
            *byte = table[usize::from(level) % LINEAR_LEVELS];
        }
    }
}

/// The power 2.4 is the cube of the power 4 / 5.
#[inline(always)]
fn decode(value: f32) -> f32 {
    let value = clamp_to_unit(value);
    let base = (value + 0.055) * (1.0 / 1.055);
    let root = base * inverse_root::<5>(base);
    if value > 0.04045 { root * root * root } else { value * (1.0 / 12.92) }
}

/// The power 1 / 2.4 is the power 1 / 3 times the power 1 / 12.
#[inline(always)]
fn encode(value: f32) -> f32 {
    let value = clamp_to_unit(value);
    let root = cube_root(value);
    let curved = clamp_to_unit(root * root.sqrt().sqrt() * 1.055 - 0.055);
    if value > 0.0031308 { curved } else { value * 12.92 }
}
