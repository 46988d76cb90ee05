//! One path's recurrence, over all disparities of a pixel at a time.
//!
//! What a step gives is the excess: the path's cost less the matching cost, which is at most P2.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, u8x32, u8x64, u16x32};
use lumat_core::Sample;

use super::costs::Costs;

/// What paths are computed in: u8, or u16 for a large P2.
pub(super) trait Excess: Sample + SimdIntElement + Send {
    /// 64 bytes of these.
    type Vector<S: Simd>: SimdInt<S, Element = Self>;
    const LANES: usize = 64 / size_of::<Self>();
    const UNREACHABLE: Self;

    fn penalty(value: u16) -> Self;
    /// The first [`LANES`](Self::LANES) of `costs`.
    fn costs<S: Simd>(simd: S, costs: &[u8]) -> Self::Vector<S>;
    /// The first 32 of `values`.
    fn widened<S: Simd>(simd: S, values: &[Self]) -> i16x32<S>;

    #[inline(always)]
    fn load<S: Simd>(simd: S, values: &[Self], at: usize) -> Self::Vector<S> {
        Self::Vector::<S>::from_slice(simd, &values[at..at + Self::LANES])
    }

    #[inline(always)]
    fn store<S: Simd>(vector: Self::Vector<S>, values: &mut [Self], at: usize) {
        vector.store_slice(&mut values[at..at + Self::LANES]);
    }
}

impl Excess for u8 {
    type Vector<S: Simd> = u8x64<S>;
    const UNREACHABLE: Self = Self::MAX;

    #[inline(always)]
    fn penalty(value: u16) -> Self {
        value as u8
    }

    #[inline(always)]
    fn costs<S: Simd>(simd: S, costs: &[u8]) -> u8x64<S> {
        Self::load(simd, costs, 0)
    }

    #[inline(always)]
    fn widened<S: Simd>(simd: S, values: &[u8]) -> i16x32<S> {
        u16::costs(simd, values).bitcast()
    }
}

impl Excess for u16 {
    type Vector<S: Simd> = u16x32<S>;
    const UNREACHABLE: Self = Self::MAX;

    #[inline(always)]
    fn penalty(value: u16) -> Self {
        value
    }

    #[inline(always)]
    fn costs<S: Simd>(simd: S, costs: &[u8]) -> u16x32<S> {
        let (low, high) = u8x32::from_slice(simd, &costs[..32]).widen();
        low.combine(high)
    }

    #[inline(always)]
    fn widened<S: Simd>(simd: S, values: &[u16]) -> i16x32<S> {
        Self::load(simd, values, 0).bitcast()
    }
}

pub(super) struct Path<T> {
    /// The costs at the latest pixel, after one unreachable one and before a vector of them.
    latest: Vec<T>,
    lowest: T,
    /// A span: unreachable beyond the range, and 0 within it.
    padding: Vec<T>,
    p1: T,
}

impl<T: Excess> Path<T> {
    pub(super) fn new(costs: &Costs<'_>) -> Self {
        let mut padding = vec![T::penalty(0); costs.disparities];
        padding.resize(costs.span, T::UNREACHABLE);
        let latest = vec![T::UNREACHABLE; 1 + costs.span + T::LANES];
        Self { latest, lowest: T::penalty(0), padding, p1: T::penalty(costs.p1) }
    }

    /// Steps on to a pixel with these matching `costs`. Its excess replaces `sums`, or is added.
    #[inline(always)]
    pub(super) fn step<S: Simd, const ADDS: bool>(
        &mut self,
        simd: S,
        costs: &[u8],
        p2: u16,
        sums: &mut [T],
    ) {
        let (p1, p2) = (T::Vector::splat(simd, self.p1), T::Vector::splat(simd, T::penalty(p2)));
        let lowest = T::Vector::splat(simd, self.lowest);
        let mut least = T::Vector::splat(simd, T::UNREACHABLE);
        let mut below = T::load(simd, &self.latest, 0);
        let blocks = self.padding.chunks_exact(T::LANES).zip(costs.chunks_exact(T::LANES));
        for (index, ((padding, costs), sums)) in
            blocks.zip(sums.chunks_exact_mut(T::LANES)).enumerate()
        {
            let at = index * T::LANES;
            // SAFETY: the block lies within a span, and `latest` is more than a vector longer.
            let latest = unsafe { self.latest.get_unchecked_mut(at..at + 2 * T::LANES) };
            let beside = below.min(T::load(simd, latest, 2));
            let cheapest = T::load(simd, latest, 1).min(beside.saturating_add(p1));
            // The next block's, before this one overwrites the first of them.
            below = T::load(simd, latest, T::LANES);
            let excess = (cheapest - lowest).min(p2);
            let path = (excess + T::costs(simd, costs)) | T::load(simd, padding, 0);
            T::store::<S>(path, latest, 1);
            least = least.min(path);
            T::store::<S>(if ADDS { excess + T::load(simd, sums, 0) } else { excess }, sums, 0);
        }
        self.lowest = least.reduce_min();
    }
}
