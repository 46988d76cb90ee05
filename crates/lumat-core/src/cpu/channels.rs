//! Interleaved 8-bit pixels to one vector for each channel, and back.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32};

use crate::PixelFormat;

/// The pixels that these functions take at a time.
pub const BLOCK: usize = 32;

/// Calls `block` on each [`BLOCK`] of pixels of a row, as `IN` bytes in and `OUT` bytes out. The
/// last, short one goes through padded copies, so no operation needs scalar code for its tail.
#[inline(always)]
pub fn map_blocks<const IN: usize, const OUT: usize>(
    input: &[u8],
    output: &mut [u8],
    block: impl Fn(&[u8; IN], &mut [u8; OUT]),
) {
    let (inputs, input_tail) = input.as_chunks::<IN>();
    let (outputs, output_tail) = output.as_chunks_mut::<OUT>();
    let (mut last_input, mut last_output) = ([[0; IN]], [[0; OUT]]);
    last_input[0][..input_tail.len()].copy_from_slice(input_tail);
    let tails = usize::from(!output_tail.is_empty());
    // One loop for both, so that `block` is inlined once.
    for (inputs, outputs) in [(inputs, outputs), (&last_input[..tails], &mut last_output[..tails])]
    {
        for (input, output) in inputs.iter().zip(outputs) {
            block(input, output);
        }
    }
    output_tail.copy_from_slice(&last_output[0][..output_tail.len()]);
}

/// A vector whose two halves both hold `function` of the byte's place in its half.
#[macro_export]
macro_rules! byte_pattern {
    ($simd:expr, |$place:ident| $function:expr) => {
        $crate::cpu::fearless_simd::u8x32::load_array(
            $simd,
            const {
                let (mut bytes, mut index) = ([0; 32], 0);
                while index < 32 {
                    let $place = index % 16;
                    bytes[index] = ($function) as u8;
                    index += 1;
                }
                bytes
            },
        )
    };
}

/// Takes each byte from `vectors[place % 3]`.
#[inline(always)]
fn blend3<S: Simd>(simd: S, vectors: [u8x32<S>; 3]) -> u8x32<S> {
    let phase = byte_pattern!(simd, |place| place % 3);
    phase.simd_eq(0).select(vectors[0], phase.simd_eq(1).select(vectors[1], vectors[2]))
}

/// Splits three-channel pixels.
///
/// In three 16-byte pieces a channel never has the same place twice, as 16 and 3 are coprime. So
/// two blends collect it, and one shuffle puts it in order.
#[inline(always)]
pub fn load3<S: Simd>(simd: S, pixels: &[u8; 3 * BLOCK]) -> [u8x32<S>; 3] {
    let piece = |index: usize| &pixels[16 * index..][..16];
    let a = u8x16::from_slice(simd, piece(0)).combine(u8x16::from_slice(simd, piece(3)));
    let b = u8x16::from_slice(simd, piece(1)).combine(u8x16::from_slice(simd, piece(4)));
    let c = u8x16::from_slice(simd, piece(2)).combine(u8x16::from_slice(simd, piece(5)));
    [
        blend3(simd, [a, c, b]).swizzle_dyn_within_blocks(byte_pattern!(simd, |x| 3 * x % 16)),
        blend3(simd, [b, a, c])
            .swizzle_dyn_within_blocks(byte_pattern!(simd, |x| (3 * x + 1) % 16)),
        blend3(simd, [c, b, a])
            .swizzle_dyn_within_blocks(byte_pattern!(simd, |x| (3 * x + 2) % 16)),
    ]
}

/// Joins three channels: [`load3`] backwards, where 11 undoes a multiplication by 3 modulo 16.
#[inline(always)]
pub fn store3<S: Simd>(simd: S, channels: [u8x32<S>; 3], pixels: &mut [u8; 3 * BLOCK]) {
    let r = channels[0].swizzle_dyn_within_blocks(byte_pattern!(simd, |place| 11 * place % 16));
    let g =
        channels[1].swizzle_dyn_within_blocks(byte_pattern!(simd, |place| 11 * (place + 15) % 16));
    let b =
        channels[2].swizzle_dyn_within_blocks(byte_pattern!(simd, |place| 11 * (place + 14) % 16));
    let (first, fourth) = blend3(simd, [r, g, b]).split();
    let (second, fifth) = blend3(simd, [g, b, r]).split();
    let (third, sixth) = blend3(simd, [b, r, g]).split();
    first.combine(second).store_slice(&mut pixels[..32]);
    third.combine(fourth).store_slice(&mut pixels[32..64]);
    fifth.combine(sixth).store_slice(&mut pixels[64..]);
}

/// Splits four-channel pixels.
#[inline(always)]
pub fn load4<S: Simd>(simd: S, pixels: &[u8; 4 * BLOCK]) -> [u8x32<S>; 4] {
    let [a, b, c, d] = u8x16::load_four_interleaved(simd, &pixels[..64]);
    let [e, f, g, h] = u8x16::load_four_interleaved(simd, &pixels[64..]);
    [a.combine(e), b.combine(f), c.combine(g), d.combine(h)]
}

/// Joins four channels.
#[inline(always)]
pub fn store4<S: Simd>(_: S, channels: [u8x32<S>; 4], pixels: &mut [u8; 4 * BLOCK]) {
    let [a, b, c, d] = channels;
    let ((a, e), (b, f), (c, g), (d, h)) = (a.split(), b.split(), c.split(), d.split());
    u8x16::store_four_interleaved([a, b, c, d], &mut pixels[..64]);
    u8x16::store_four_interleaved([e, f, g, h], &mut pixels[64..]);
}

/// Copies alpha, if `format` has it, back over a row that was computed sample by sample.
pub fn keep_alpha(format: PixelFormat, input: &[u8], output: &mut [u8]) {
    if !format.color().has_alpha() {
        return;
    }
    // Pixels of two or four samples divide this span, so one pattern serves a whole row.
    const SPAN: usize = 64;
    let (size, colors) = (format.pixel_bytes(), format.pixel_bytes() - format.sample().bytes());
    let is_alpha: [u8; SPAN] =
        std::array::from_fn(|byte| if byte & (size - 1) < colors { 0 } else { 0xff });
    super::vectorized(
        #[inline(always)]
        || {
            let merge = |old: &[u8], new: &mut [u8]| {
                for ((new, old), is_alpha) in new.iter_mut().zip(old).zip(&is_alpha) {
                    *new = (*new & !is_alpha) | (old & is_alpha);
                }
            };
            let ((olds, old_tail), (news, new_tail)) =
                (input.as_chunks::<SPAN>(), output.as_chunks_mut::<SPAN>());
            olds.iter().zip(news).for_each(|(old, new)| merge(old, new));
            merge(old_tail, new_tail);
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn channels_split_and_join() {
        let three: [u8; 96] = std::array::from_fn(|index| index as u8);
        let four: [u8; 128] = std::array::from_fn(|index| index as u8);
        let (mut three_again, mut four_again) = ([0; 96], [0; 128]);
        crate::with_simd!(simd => {
            let (of_three, of_four) = (load3(simd, &three), load4(simd, &four));
            for x in 0..BLOCK {
                assert_eq!(of_three.map(|channel| channel[x]), three[3 * x..][..3]);
                assert_eq!(of_four.map(|channel| channel[x]), four[4 * x..][..4]);
            }
            store3(simd, of_three, &mut three_again);
            store4(simd, of_four, &mut four_again);
        });
        assert_eq!((three_again, four_again), (three, four));
    }
}
