//! The CPU's weighted sums in 16 bits, which wrap around.

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x32};
use lumat_core::{cpu, with_simd};

use super::rows::BLOCK;

/// Rows, which are whole blocks long, with their weights.
type Taps<'a, T> = &'a [(&'a [T], u16)];
type Block<S> = (u16x32<S>, u16x32<S>);

/// Ways from a sum to a sample that are cheap enough to be part of the pass across.
#[derive(Clone, Copy)]
pub(super) enum Finish {
    /// The sum itself.
    Sum,
    /// The byte nearest to the sum over this power of two. Halves round up.
    Shifted(u32),
    /// The byte nearest to the sum, which is below 2^15 less half of this, over this odd number.
    Divided(u16),
}

/// Fills `sums`, which is whole blocks long. The bytes from each of `ahead` on are fetched meanwhile.
pub(super) fn down(taps: Taps<'_, u8>, start: u16, sums: &mut [u16], ahead: [*const u8; 2]) {
    with_simd!(simd => unrolled(taps, sums.len(), #[inline(always)] move |taps| {
        for (index, block) in sums.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            ahead.iter().for_each(|start| cpu::prefetch(start.wrapping_add(index * BLOCK)));
            let mut totals = (u16x32::splat(simd, start), u16x32::splat(simd, start));
            for &(row, weight) in taps {
                let (low, high) = u8x64::from_slice(simd, &row.as_chunks::<BLOCK>().0[index]).widen();
                totals = (totals.0 + low * weight, totals.1 + high * weight);
            }
            store(totals, block);
        }
    }));
}

pub(super) fn across(taps: Taps<'_, u16>, finish: Finish, output: &mut [u8]) {
    let samples = if matches!(finish, Finish::Sum) { output.len() / 2 } else { output.len() };
    let length = samples.next_multiple_of(BLOCK);
    with_simd!(simd => unrolled(taps, length, #[inline(always)] move |taps| match finish {
        Finish::Sum => {
            // The pass down has fetched a byte for each sample, which is the first half.
            let rest = output[samples..].as_ptr();
            for_each_block(cast_slice_mut(output), #[inline(always)] |index, block| {
                cpu::prefetch(rest.wrapping_add(index * BLOCK));
                store(weigh(simd, taps, index, 0), block);
            });
        }
        Finish::Shifted(bits) => for_each_block(output, #[inline(always)] |index, block| {
            let (low, high) = weigh(simd, taps, index, 1 << bits >> 1);
            (low >> bits).saturating_narrow(high >> bits).store_slice(block);
        }),
        Finish::Divided(divisor) => {
            let bits = 16 + divisor.ilog2();
            let inverse = (1u32 << bits).div_ceil(divisor.into()) as u16;
            for_each_block(output, #[inline(always)] |index, block| {
                let (low, high) = weigh(simd, taps, index, divisor / 2);
                let (low, high) = (high_product(low, inverse), high_product(high, inverse));
                (low >> (bits - 16)).saturating_narrow(high >> (bits - 16)).store_slice(block);
            });
        }
    }));
}

/// Runs `pass` on taps whose rows have at least `length` samples. The usual counts of taps get a copy
/// of its code each, with the weights in registers and one check of bounds, which is twice as fast.
#[inline(always)]
fn unrolled<'a, T>(taps: Taps<'a, T>, length: usize, pass: impl FnOnce(Taps<'_, T>)) {
    let cut = |(row, weight): (&'a [T], u16)| (&row[..length], weight);
    match *taps {
        [a, b] => pass(&[cut(a), cut(b)]),
        [a, b, c] => pass(&[cut(a), cut(b), cut(c)]),
        [a, b, c, d, e] => pass(&[cut(a), cut(b), cut(c), cut(d), cut(e)]),
        _ => pass(taps),
    }
}

/// Has `fill` compute each block of `output`, given its index. The last may be cut short.
#[inline(always)]
fn for_each_block<T: Copy + Default>(output: &mut [T], fill: impl Fn(usize, &mut [T; BLOCK])) {
    let (whole, rest) = output.as_chunks_mut::<BLOCK>();
    for (index, block) in whole.iter_mut().enumerate() {
        fill(index, block);
    }
    if !rest.is_empty() {
        let mut last = [T::default(); BLOCK];
        fill(whole.len(), &mut last);
        rest.copy_from_slice(&last[..rest.len()]);
    }
}

#[inline(always)]
fn weigh<S: Simd>(simd: S, taps: Taps<'_, u16>, index: usize, start: u16) -> Block<S> {
    let mut totals = (u16x32::splat(simd, start), u16x32::splat(simd, start));
    for &(row, weight) in taps {
        let (low, high) = row.as_chunks::<BLOCK>().0[index].split_at(BLOCK / 2);
        totals.0 += u16x32::from_slice(simd, low) * weight;
        totals.1 += u16x32::from_slice(simd, high) * weight;
    }
    totals
}

#[inline(always)]
fn store<S: Simd>((low, high): Block<S>, block: &mut [u16; BLOCK]) {
    low.store_slice(&mut block[..BLOCK / 2]);
    high.store_slice(&mut block[BLOCK / 2..]);
}

/// The upper 16 bits of each product. Even and odd lanes go apart, so that none changes places.
#[inline(always)]
fn high_product<S: Simd>(values: u16x32<S>, factor: u16) -> u16x32<S> {
    let pairs: fearless_simd::u32x16<S> = values.bitcast();
    let (even, odd) = ((pairs & 0xffff) * u32::from(factor), (pairs >> 16) * u32::from(factor));
    ((even >> 16) | (odd & 0xffff_0000)).bitcast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_quotient_rounds_as_in_floats() {
        let sums: Vec<u16> = (0..1 << 15).collect();
        for divisor in (3..=127).step_by(2) {
            let mut bytes = vec![0; 255 * usize::from(divisor) + 1];
            across(&[(&sums, 1)], Finish::Divided(divisor), &mut bytes);
            let scale = (1.0 / f64::from(divisor)) as f32;
            for (sum, byte) in bytes.into_iter().enumerate() {
                assert_eq!(
                    f32::from(byte),
                    (sum as f32 * scale).round_ties_even(),
                    "{sum}/{divisor}"
                );
            }
        }
    }
}
