//! Several floats for each pixel of a level, with the planes of a row side by side.
//!
//! Rows have slack at both ends and planes are padded, so that any vector may be loaded whole.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, mask32x16};
use lumat_core::cpu::store_some;
use lumat_core::gpu::Source;
use lumat_core::{
    Color, ImageView, ImageViewMut, PixelFormat, Rect, Result, Rows, SampleType, Size, cuda_source,
};

use crate::frames::Kept;
use crate::lanes::{Floats, LANES, columns, load};

pub(super) static HEADER: Source = cuda_source!("flow.cuh", includes: [crate::common::HEADER]);

/// As in flow.cuh.
const SLACK: usize = 32;

/// Where the planes of a level lie in a row.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    pub(super) size: Size,
    pub(super) stride: usize,
}

impl Planes {
    pub(super) fn of(size: Size) -> Self {
        Self { size, stride: size.width.next_multiple_of(SLACK) }
    }

    #[inline(always)]
    pub(super) fn start(self, plane: usize) -> usize {
        SLACK + plane * self.stride
    }

    fn extent(self, count: usize) -> Size {
        Size::new(self.start(count) + SLACK, self.size.height)
    }

    /// Room for `count` planes, in memory that also serves the `finest` level.
    pub(super) fn room<'a>(
        self,
        count: usize,
        finest: Self,
        memory: &'a mut Kept,
        beside: ImageView<'_>,
    ) -> Result<ImageViewMut<'a>> {
        let numbers = PixelFormat::new(Color::None, SampleType::F32);
        memory.fit(beside, finest.extent(count), numbers)?.crop_mut(self.extent(count).into())
    }

    pub(super) fn rect(self, plane: usize) -> Rect {
        Rect::new(self.start(plane), 0, self.size.width, self.size.height)
    }

    /// The first column of each group of lanes.
    #[inline(always)]
    pub(super) fn groups(self) -> impl Iterator<Item = usize> {
        (0..self.size.width).step_by(LANES)
    }

    #[inline(always)]
    pub(super) fn load<S: Simd, const COUNT: usize>(
        self,
        simd: S,
        row: &[f32],
        x: usize,
    ) -> [Floats<S>; COUNT] {
        let mut values = [Floats::splat(simd, 0.0); COUNT];
        for (plane, value) in values.iter_mut().enumerate() {
            *value = load(simd, row, self.start(plane) + x);
        }
        values
    }

    #[inline(always)]
    pub(super) fn store<S: Simd, const COUNT: usize>(
        self,
        values: [Floats<S>; COUNT],
        row: &mut [f32],
        x: usize,
    ) {
        for (plane, values) in values.iter().enumerate() {
            crate::lanes::store(*values, row, self.start(plane) + x);
        }
    }

    /// The `COUNT` planes at the places of the lanes that are `wanted`, and 0 in the others. Each is
    /// a weighted sum of the `TAPS` by `TAPS` pixels from its `corner` on, which all exist.
    ///
    /// Neighbours mostly move alike, so one plain load serves all lanes with the same whole shift.
    #[inline(always)]
    pub(super) fn sample<S: Simd, const COUNT: usize, const TAPS: usize>(
        self,
        rows: &Rows<'_, f32>,
        mut wanted: mask32x16<S>,
        [left, top]: [Floats<S>; 2],
        [across, down]: [[Floats<S>; TAPS]; 2],
    ) -> [Floats<S>; COUNT] {
        let simd = left.simd;
        let (zero, first) = (Floats::splat(simd, 0.0), left - columns(simd, 0));
        let mut values = [zero; COUNT];
        while wanted.any_true() {
            let lane = wanted.to_bitmask().trailing_zeros() as usize % LANES;
            let (x, y) = (first[lane], top[lane]);
            let served = wanted & first.simd_eq(x) & top.simd_eq(y);
            let mut sums = [zero; COUNT];
            for (tap, down) in down.iter().enumerate() {
                let row = &rows[y as i32 as usize + tap];
                for (plane, sum) in sums.iter_mut().enumerate() {
                    let start = self.start(plane).wrapping_add_signed(x as i32 as isize);
                    let run = &row[start..start + LANES + TAPS];
                    let mut line = across[0] * load(simd, run, 0);
                    for (tap, across) in across.iter().enumerate().skip(1) {
                        line += *across * load(simd, run, tap);
                    }
                    *sum = if tap == 0 { *down * line } else { *sum + *down * line };
                }
            }
            for (value, sum) in values.iter_mut().zip(&sums) {
                *value = served.select(*sum, *value);
            }
            wanted &= !served;
        }
        values
    }
}

/// The flow of the pixels from `x` on, with 0 past the row's end.
#[inline(always)]
pub(super) fn load_flow<S: Simd>(simd: S, row: &[f32], x: usize) -> [Floats<S>; 2] {
    let pairs: [f32; 2 * LANES] = lumat_core::cpu::padded(&row[2 * x..]);
    load(simd, &pairs, 0).deinterleave(load(simd, &pairs, LANES)).into()
}

#[inline(always)]
pub(super) fn store_flow<S: Simd>([u, v]: [Floats<S>; 2], row: &mut [f32], x: usize) {
    let (low, high) = u.interleave(v);
    let pairs: [f32; 2 * LANES] = bytemuck::cast([low.to_array(), high.to_array()]);
    store_some(pairs, &mut row[2 * x..]);
}

/// Repeats the ends of the `width` values that start at `margin`, to fill `row`.
#[inline(always)]
pub(super) fn repeat_ends(row: &mut [f32], margin: usize, width: usize) {
    let (first, last) = (row[margin], row[margin + width - 1]);
    row[..margin].fill(first);
    row[margin + width..].fill(last);
}
