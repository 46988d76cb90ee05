//! Conversions that only move samples, and add opaque alpha.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::u8x16;
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Color, PixelFormat, Result, Sample, cuda_source, with_sample_type, with_simd};

use super::windows::map_windows;

static SOURCE: Source = cuda_source!("color_reorder.cu");

/// Stands for a channel number where alpha is made up.
const OPAQUE: i32 = -1;
const VECTOR_BYTES: usize = 16;

/// Converts among the forms of RGB, or from gray.
pub(super) fn reorder(chain: &mut Chain<'_>, to: Color) -> Result<()> {
    let (input, output) = (chain.format(), chain.format().with_color(to));
    if input == output {
        return Ok(());
    }
    let is_reversed = |color| matches!(color, Color::Bgr | Color::Bgra);
    let mut sources = match input.channels() {
        1 | 2 => [0; 4],
        _ if is_reversed(input.color()) == is_reversed(to) => [0, 1, 2, 3],
        _ => [2, 1, 0, 3],
    };
    if to.has_alpha() {
        sources[output.channels() - 1] =
            if input.color().has_alpha() { input.channels() as i32 - 1 } else { OPAQUE };
    }
    chain.push(Reorder { input, output, sources, shuffle: OnceLock::new() }, output, &[])
}

/// Takes one channel as gray.
pub(super) fn pick(chain: &mut Chain<'_>, channel: i32) -> Result<()> {
    let (input, output) = (chain.format(), chain.format().with_color(Color::Gray));
    let sources = [channel; 4];
    chain.push(Reorder { input, output, sources, shuffle: OnceLock::new() }, output, &[])
}

/// RGB or BGR for the forms with alpha, and any other colour itself.
pub(super) fn without_alpha(color: Color) -> Color {
    match color {
        Color::Rgba => Color::Rgb,
        Color::Bgra => Color::Bgr,
        _ => color,
    }
}

struct Reorder {
    input: PixelFormat,
    output: PixelFormat,
    /// The input channel of each output channel.
    sources: [i32; 4],
    /// Made on first use, as a launch has no need of it.
    shuffle: OnceLock<Shuffle>,
}

/// Output byte `i` is `input[places[i]] & kept[i] | alpha[i]`, for a vector or for the widest pixel.
#[derive(Default)]
struct Shuffle {
    places: [u8; 32],
    kept: [u8; 32],
    alpha: [u8; 32],
}

impl Reorder {
    fn shuffle(&self, pixels: usize) -> Shuffle {
        let (sample, mut shuffle) = (self.input.sample(), Shuffle::default());
        let (size, channels) = (sample.bytes(), self.output.channels());
        for index in 0..pixels * channels {
            let (source, bytes) =
                (self.sources[index % channels], index * size..(index + 1) * size);
            if source == OPAQUE {
                with_sample_type!(sample, T => shuffle.alpha[bytes].copy_from_slice(
                    bytemuck::bytes_of(&<T as Sample>::from_f64(sample.full_scale()))
                ));
            } else {
                let start = index / channels * self.input.pixel_bytes() + source as usize * size;
                for (byte, place) in bytes.zip(start..) {
                    (shuffle.places[byte], shuffle.kept[byte]) = (place as u8, u8::MAX);
                }
            }
        }
        shuffle
    }
}

impl Stage for Reorder {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ColorReorder", &self.sources[..self.output.channels()]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let (from, to) = (self.input.pixel_bytes(), self.output.pixel_bytes());
        let pixels = VECTOR_BYTES / from.max(to);
        let Shuffle { places, kept, alpha } =
            self.shuffle.get_or_init(|| self.shuffle(pixels.max(1)));
        // Three or four f64 are wider than a vector.
        if pixels == 0 {
            for (input, output) in input.chunks_exact(from).zip(output.chunks_exact_mut(to)) {
                for (index, byte) in output.iter_mut().enumerate() {
                    *byte = input[usize::from(places[index])] & kept[index] | alpha[index];
                }
            }
            return;
        }
        with_simd!(simd => {
            let vector = |bytes: &[u8; 32]| u8x16::from_slice(simd, &bytes[..VECTOR_BYTES]);
            let (places, kept, alpha) = (vector(places), vector(kept), vector(alpha));
            map_windows::<VECTOR_BYTES, VECTOR_BYTES>(
                input,
                output,
                (pixels * from, pixels * to),
                #[inline(always)]
                |input, output| {
                    let moved = u8x16::load_array_ref(simd, input).swizzle_dyn_within_blocks(places);
                    (moved & kept | alpha).store_array(output);
                },
            );
        });
    }
}
