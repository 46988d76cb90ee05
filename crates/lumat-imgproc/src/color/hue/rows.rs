//! Rows of three channels as one vector for each, which the compiler finds only a slow way to.
//! The order of the channels can be reversed on the way in, and on the way out.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x8, u8x32};
use lumat_core::cpu::{BLOCK, load3, map_blocks, store3};
use lumat_core::with_simd;

#[inline(always)]
fn reverse_if<T>(reverses: bool, [a, b, c]: [T; 3]) -> [T; 3] {
    if reverses { [c, b, a] } else { [a, b, c] }
}

#[inline(always)]
pub(super) fn map_byte_vectors<S: Simd>(
    simd: S,
    input: &[u8],
    output: &mut [u8],
    reverses: (bool, bool),
    function: impl Fn([u8x32<S>; 3]) -> [u8x32<S>; 3],
) {
    map_blocks(
        input,
        output,
        #[inline(always)]
        |input, output| {
            let results = function(reverse_if(reverses.0, load3(simd, input)));
            store3(simd, reverse_if(reverses.1, results), output);
        },
    );
}

#[inline(always)]
pub(super) fn map_bytes(
    input: &[u8],
    output: &mut [u8],
    reverses: (bool, bool),
    function: impl Fn([u8; 3]) -> [u8; 3],
) {
    with_simd!(simd => map_byte_vectors(
        simd,
        input,
        output,
        reverses,
        #[inline(always)]
        |[mut a, mut b, mut c]| {
            for x in 0..BLOCK {
                [a[x], b[x], c[x]] = function([a[x], b[x], c[x]]);
            }
            [a, b, c]
        },
    ));
}

#[inline(always)]
pub(super) fn map_floats(
    input: &[u8],
    output: &mut [u8],
    reverses: (bool, bool),
    function: impl Fn([f32; 3]) -> [f32; 3],
) {
    with_simd!(simd => map_blocks::<192, 192>(
        input,
        output,
        #[inline(always)]
        |input, output| {
            let ([a, b, c], [d, e, f]) = (split(simd, &input[..96]), split(simd, &input[96..]));
            let [mut a, mut b, mut c] = reverse_if(reverses.0, [a.combine(d), b.combine(e), c.combine(f)]);
            for x in 0..16 {
                [a[x], b[x], c[x]] = function([a[x], b[x], c[x]]);
            }
            let [a, b, c] = reverse_if(reverses.1, [a.split(), b.split(), c.split()]);
            join(simd, [a.0, b.0, c.0], &mut output[..96]);
            join(simd, [a.1, b.1, c.1], &mut output[96..]);
        },
    ));
}

/// In each half, takes places 0 and 3 from the first vector, 1 from the second and 2 from the third.
#[inline(always)]
fn blend<S: Simd>(simd: S, [first, second, third]: [f32x8<S>; 3]) -> f32x8<S> {
    let source = i32x8::load_array(simd, [0, 1, 2, 0, 0, 1, 2, 0]);
    source.simd_eq(0).select(first, source.simd_eq(1).select(second, third))
}

/// Eight pixels. Each half has four of them in the order 0, 3, 2, 1, which [`join`] undoes.
#[inline(always)]
fn split<S: Simd>(simd: S, pixels: &[u8]) -> [f32x8<S>; 3] {
    let floats: [[f32; 4]; 6] = bytemuck::pod_read_unaligned(pixels);
    let a = f32x4::load_array(simd, floats[0]).combine(f32x4::load_array(simd, floats[3]));
    let b = f32x4::load_array(simd, floats[1]).combine(f32x4::load_array(simd, floats[4]));
    let c = f32x4::load_array(simd, floats[2]).combine(f32x4::load_array(simd, floats[5]));
    let (second, third) = (blend(simd, [b, a, c]), blend(simd, [c, b, a]));
    [
        blend(simd, [a, c, b]),
        second.slide_within_blocks::<1>(second),
        third.slide_within_blocks::<2>(third),
    ]
}

#[inline(always)]
fn join<S: Simd>(simd: S, [a, b, c]: [f32x8<S>; 3], pixels: &mut [u8]) {
    let (b, c) = (b.slide_within_blocks::<3>(b), c.slide_within_blocks::<2>(c));
    let (first, fourth) = blend(simd, [a, b, c]).split();
    let (second, fifth) = blend(simd, [b, c, a]).split();
    let (third, sixth) = blend(simd, [c, a, b]).split();
    first.combine(second).to_bytes().store_slice(&mut pixels[..32]);
    third.combine(fourth).to_bytes().store_slice(&mut pixels[32..64]);
    fifth.combine(sixth).to_bytes().store_slice(&mut pixels[64..]);
}
