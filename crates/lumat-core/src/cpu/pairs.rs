//! The 16-bit multiplication that 8-bit filters rest on, and that portable SIMD lacks.

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8};

/// Lane `i` of the result is `a[2i] * b[2i] + a[2i + 1] * b[2i + 1]`.
#[inline(always)]
pub fn multiply_add_pairs<S: Simd>(simd: S, a: i16x16<S>, b: i16x16<S>) -> i32x8<S> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm_madd_epi16, _mm256_madd_epi16};
        if simd.level().as_avx2().is_some() {
            // SAFETY: the token proves that the CPU has AVX2.
            return unsafe { _mm256_madd_epi16(a.into(), b.into()) }.simd_into(simd);
        }
        let ((a_low, a_high), (b_low, b_high)) = (a.split(), b.split());
        // SAFETY: every x86-64 CPU has SSE2.
        let (low, high) = unsafe {
            (
                _mm_madd_epi16(a_low.into(), b_low.into()),
                _mm_madd_epi16(a_high.into(), b_high.into()),
            )
        };
        fearless_simd::i32x4::simd_from(simd, low)
            .combine(fearless_simd::i32x4::simd_from(simd, high))
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        let _ = simd;
        let ((a_low, a_high), (b_low, b_high)) = (a.widen(), b.widen());
        let (even, odd) = (a_low * b_low).deinterleave(a_high * b_high);
        even + odd
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_products_are_added() {
        let a: [i16; 16] = std::array::from_fn(|index| 4000 * (index as i16 - 8));
        let b: [i16; 16] = std::array::from_fn(|index| 30000 - 1999 * index as i16);
        let sums = crate::with_simd!(simd => {
            multiply_add_pairs(simd, a.simd_into(simd), b.simd_into(simd)).to_array()
        });
        let product = |index: usize| i32::from(a[index]) * i32::from(b[index]);
        assert_eq!(sums, std::array::from_fn(|pair| product(2 * pair) + product(2 * pair + 1)));
    }
}
