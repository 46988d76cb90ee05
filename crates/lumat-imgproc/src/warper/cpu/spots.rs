//! From places to the corners of the windows around them.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use lumat_core::with_simd;

use crate::warper::places::{LANES, PIECE, Points};

/// Places are held within this, where f32 still has a fraction.
const FARTHEST: f32 = (1 << 22) as f32;
/// Adding this rounds to a whole number, which the low bits then hold.
pub(super) const INTEGER_FLOAT: f32 = (3 << 22) as f32;
/// The corner of a place that is not a number.
pub(super) const NOWHERE: i32 = i32::MIN;

/// How windows lie in the source.
pub(super) struct Grid {
    pub(super) taps: usize,
    /// For each axis, how many corners are inner ones: all that is copied from them is in the image,
    /// and their offsets fit 32 bits.
    pub(super) inner: [u32; 2],
    /// For each axis, the bytes from a pixel to the next.
    pub(super) strides: [u32; 2],
}

/// The windows of a piece.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Spots {
    /// The bytes from the source's start to each inner corner, and 0 for the others.
    pub(super) offsets: [u32; PIECE],
    /// How far each place is past a whole pixel.
    pub(super) fractions: Points,
    /// The x and the y of each top left, unless all are inner.
    pub(super) corners: [[i32; PIECE]; 2],
    /// The least and the greatest of those. They may be too far apart.
    pub(super) bounds: [[i32; 2]; 2],
    /// A bit for each corner that is not an inner one.
    pub(super) outer: u128,
    pub(super) count: usize,
}

impl Spots {
    pub(super) const EMPTY: Self = Self {
        offsets: [0; PIECE],
        fractions: [[0.0; PIECE]; 2],
        corners: [[0; PIECE]; 2],
        bounds: [[0; 2]; 2],
        outer: 0,
        count: 0,
    };

    pub(super) fn locate(&mut self, points: &Points, count: usize, grid: &Grid) {
        (self.count, self.outer) = (count, 0);
        with_simd!(simd => if !self.locate_inner(simd, points, grid) {
            self.locate_anywhere(simd, points, grid);
        });
    }

    #[inline(always)]
    pub(super) fn vectors(&self) -> usize {
        self.count.min(PIECE).div_ceil(LANES)
    }

    /// The corners of `places`. Past `FARTHEST`, and for NaN, they are wrong but lie in no image.
    #[inline(always)]
    fn split<S: Simd>(places: f32x16<S>, taps: usize, fractions: &mut [f32; LANES]) -> u32x16<S> {
        let whole = if taps == 1 { places } else { places.floor() };
        (places - whole).store_array(fractions);
        let first = INTEGER_FLOAT.to_bits() + (taps as u32 - 1) / 2;
        (whole + INTEGER_FLOAT).bitcast::<u32x16<S>>() - first
    }

    /// Gives up, with false, unless all corners are inner ones.
    #[inline(always)]
    fn locate_inner<S: Simd>(&mut self, simd: S, [xs, ys]: &Points, grid: &Grid) -> bool {
        let (mut right, mut bottom) = (u32x16::splat(simd, 0), u32x16::splat(simd, 0));
        let (&Grid { taps, inner, strides }, vectors) = (grid, self.vectors());
        let [across, down] = self.fractions.each_mut().map(|it| it.as_chunks_mut().0);
        for index in 0..vectors {
            let x = f32x16::load_array(simd, xs.as_chunks().0[index]);
            let y = f32x16::load_array(simd, ys.as_chunks().0[index]);
            let x = Self::split(x, taps, &mut across[index]);
            let y = Self::split(y, taps, &mut down[index]);
            (right, bottom) = (right.max(x), bottom.max(y));
            (x * strides[0] + y * strides[1])
                .store_array(&mut self.offsets.as_chunks_mut().0[index]);
        }
        (right.simd_lt(inner[0]) & bottom.simd_lt(inner[1])).all_true()
    }

    #[inline(always)]
    fn locate_anywhere<S: Simd>(&mut self, simd: S, points: &Points, grid: &Grid) {
        let vectors = self.vectors();
        for (axis, places) in points.iter().enumerate() {
            let nowhere = i32x16::splat(simd, NOWHERE);
            let (mut least, mut most) = (!nowhere, nowhere);
            for (index, places) in places.as_chunks().0[..vectors].iter().enumerate() {
                let places = f32x16::load_array_ref(simd, places);
                let fractions = &mut self.fractions[axis].as_chunks_mut().0[index];
                let corners =
                    Self::split(places.max(-FARTHEST).min(FARTHEST), grid.taps, fractions);
                let corners = places.is_nan().select(nowhere, corners.bitcast());
                corners.store_array(&mut self.corners[axis].as_chunks_mut().0[index]);
                (least, most) = (least.min(corners), most.max(corners));
                let is_outer = corners.bitcast::<u32x16<S>>().simd_ge(grid.inner[axis]);
                self.outer |= u128::from(is_outer.to_bitmask()) << (LANES * index);
                let offsets = &mut self.offsets.as_chunks_mut().0[index];
                is_outer
                    .select(u32x16::splat(simd, 0), u32x16::load_array_ref(simd, offsets))
                    .store_array(offsets);
            }
            self.bounds[axis] = [least.reduce_min(), most.reduce_max()];
        }
        self.outer &= u128::MAX >> (PIECE - self.count);
    }

    /// The index and the corner of each window that is not an inner one.
    pub(super) fn outer_corners(&self) -> impl Iterator<Item = (usize, i32, i32)> {
        let mut bits = self.outer;
        std::iter::from_fn(move || {
            let index = bits.trailing_zeros() as usize;
            bits &= bits.wrapping_sub(1);
            Some((index, *self.corners[0].get(index)?, self.corners[1][index]))
        })
    }
}
