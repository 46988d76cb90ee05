//! The stage that brings samples into a network's range.

use bytemuck::{cast_slice, cast_slice_mut};
use lumat_core::engine::{Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{PixelFormat, Result, cpu, cuda_source, ensure};

use super::Preprocess;

static SOURCE: Source = cuda_source!("normalize.cu");

/// Whole vectors, and whole pixels of any channel count.
const PERIOD: usize = 48;

pub(super) struct Normalize {
    gain: [f32; 4],
    bias: [f32; 4],
    channels: usize,
}

impl Normalize {
    pub(super) fn new(options: &Preprocess, format: PixelFormat) -> Result<Self> {
        let channels = format.channels();
        let mean = options.mean.for_channels(channels).map_err(|error| error.context("mean"))?;
        let std = options.std.for_channels(channels).map_err(|error| error.context("std"))?;
        let scale = options.scale.unwrap_or(1.0 / format.sample().full_scale());
        let gain = std.map(|std| (scale / std) as f32);
        let bias = std::array::from_fn(|c| (-mean[c] / std[c]) as f32);
        ensure!(
            (0..channels).all(|c| gain[c].is_finite() && bias[c].is_finite()),
            "scale={scale}, mean={} and std={} must be finite, and std not zero",
            options.mean,
            options.std
        );
        Ok(Self { gain, bias, channels })
    }
}

impl Stage for Normalize {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "Normalize", &[]);
        code.field([self.gain, self.bias]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let [mut gain, mut bias] = [[0.0f32; PERIOD]; 2];
        cpu::repeat(cast_slice(&self.gain[..self.channels]), cast_slice_mut(&mut gain));
        cpu::repeat(cast_slice(&self.bias[..self.channels]), cast_slice_mut(&mut bias));
        let (inputs, input_tail) = cast_slice::<u8, f32>(input).as_chunks::<PERIOD>();
        let (outputs, output_tail) = cast_slice_mut::<u8, f32>(output).as_chunks_mut::<PERIOD>();
        cpu::vectorized(
            #[inline(always)]
            || {
                for (input, output) in inputs.iter().zip(outputs) {
                    for at in 0..PERIOD {
                        output[at] = input[at] * gain[at] + bias[at];
                    }
                }
            },
        );
        for (at, (input, output)) in input_tail.iter().zip(output_tail).enumerate() {
            *output = input * gain[at] + bias[at];
        }
    }
}
