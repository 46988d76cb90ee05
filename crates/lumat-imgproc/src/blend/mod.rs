//! Blending two images with a weight for each pixel.

#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Color, Operand, PixelFormat, Result, Sample, SampleType, chain_operation, cpu, cuda_source,
    ensure, with_simd,
};

use crate::elementwise::real::{self, Real};
use crate::elementwise::{input, same_type};

pub(crate) const DECLARATIONS: &[Declaration] = &[Blend::DECLARATION];
static SOURCE: Source = cuda_source!("blend.cu", includes: [real::SOURCE]);

/// Keeps the division finite where both weights are 0, as in OpenCV.
const EPSILON: f64 = 1e-5;
/// The pixels whose shares the CPU works out at a time.
const GROUP: usize = 256;

chain_operation! {
    /// Gives the weighted mean of two images, in the same format.
    ///
    /// That is `(image * weight + other * other_weight) / (weight + other_weight + 1e-5)`, where
    /// each weight is one channel of any type, or a constant. Within 1 of OpenCV's `blendLinear`,
    /// or 4 units in a float's last place.
    pub fn blend(image, other: Operand, weight: Operand, other_weight: Operand),
        blend_into, blend_in_place;
    samples [
        "rgb u8: other=@same weight=@gray.f32 other_weight=@gray.f32",
        "gray f64: other=@same weight=@gray.u8 other_weight=100",
    ];
    pub struct Blend {}
}

impl ChainOperation for Blend {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let sample = chain.format().sample();
        same_type("other", operands[0], chain.format())?;
        let weight = |name: &str, operand: Operand<'a>| {
            if let Operand::Image(view) = operand {
                ensure!(view.channels() == 1, "{name} is {}; give one channel", view.format());
            }
            input(operand, PixelFormat::new(Color::Gray, sample.exact_float()))
        };
        let weights = (weight("weight", operands[1])?, weight("other_weight", operands[2])?);
        chain.convert(if sample == SampleType::U8 { sample } else { sample.exact_float() })?;
        let inputs = [input(operands[0], chain.format())?, weights.0, weights.1];
        chain.push(BlendLinear(chain.format()), chain.format(), &inputs)?;
        chain.convert(sample)
    }
}

struct BlendLinear(PixelFormat);

impl BlendLinear {
    fn row<T: Sample, F: Real>(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let (channels, zero) = (self.0.channels(), F::of(0.0));
        let [firsts, seconds] = [input, operands[0]].map(bytemuck::cast_slice::<u8, T>);
        let [weights, other_weights] =
            [operands[1], operands[2]].map(bytemuck::cast_slice::<u8, F>);
        let results = bytemuck::cast_slice_mut::<u8, T>(output).chunks_mut(GROUP * channels);
        let (mut by_pixel, mut by_sample) = ([[zero; GROUP]; 2], [[zero; 4 * GROUP]; 2]);
        for (index, results) in results.enumerate() {
            let (x, [shares, other_shares]) = (index * GROUP, &mut by_pixel);
            with_simd!(_ => share_out(&weights[x..], &other_weights[x..], shares, other_shares));
            let shares = if channels == 1 {
                [&by_pixel[0][..], &by_pixel[1]]
            } else {
                for (shares, repeated) in by_pixel.iter().zip(&mut by_sample) {
                    repeat_for_channels(shares, channels, repeated);
                }
                [&by_sample[0][..], &by_sample[1]]
            };
            let images = [&firsts[x * channels..], &seconds[x * channels..]];
            with_simd!(_ => mix(images, shares, results));
        }
    }
}

#[inline(always)]
fn share_out<F: Real>(weights: &[F], others: &[F], shares: &mut [F], other_shares: &mut [F]) {
    for (((share, other_share), &weight), &other) in
        shares.iter_mut().zip(other_shares).zip(weights).zip(others)
    {
        let inverse = F::of(1.0) / (weight + other + F::of(EPSILON));
        (*share, *other_share) = (weight * inverse, other * inverse);
    }
}

fn repeat_for_channels<F: Real>(shares: &[F], channels: usize, repeated: &mut [F]) {
    let repeated = bytemuck::cast_slice_mut(&mut repeated[..shares.len() * channels]);
    let shares = bytemuck::cast_slice(shares);
    match channels {
        2 => cpu::map(shares, repeated, |share: F| [share; 2]),
        3 => cpu::map(shares, repeated, |share: F| [share; 3]),
        _ => cpu::map(shares, repeated, |share: F| [share; 4]),
    }
}

#[inline(always)]
fn mix<T: Sample, F: Real>(images: [&[T]; 2], shares: [&[F]; 2], results: &mut [T]) {
    let (firsts, seconds) = (images[0].iter().zip(shares[0]), images[1].iter().zip(shares[1]));
    for (result, ((&a, &share), (&b, &other_share))) in results.iter_mut().zip(firsts.zip(seconds))
    {
        *result = (F::of(a) * share + F::of(b) * other_share).to();
    }
}

impl Stage for BlendLinear {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "BlendLinear", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        match self.0.sample() {
            SampleType::U8 => self.row::<u8, f32>(input, operands, output),
            SampleType::F32 => self.row::<f32, f32>(input, operands, output),
            _ => self.row::<f64, f64>(input, operands, output),
        }
    }
}
