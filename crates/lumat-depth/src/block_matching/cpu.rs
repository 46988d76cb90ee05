//! Block matching on the CPU. A vector holds neighbouring candidates of one pixel. Each column keeps
//! its costs over the block's height, and a running sum of columns crosses the row.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, SimdIntElement};
use lumat_core::cpu::{Scratch, for_each_strip_of};
use lumat_core::{ImageView, ImageViewMut, Result, Rows, RowsMut, SampleType, with_simd};
use lumat_imgproc::{Sobel, sobel_into};

use super::{Gradients, Search};

pub(super) const GRADIENT: SampleType = SampleType::I16;

/// Strips are cut into tiles whose columns' costs stay in a cache of this size.
const TILE_BYTES: usize = 256 << 10;

pub(super) fn find(
    views: [ImageView<'_>; 2],
    search: &Search,
    gradients: &mut Gradients,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let gradients = gradients.fitted(views[0], views[0].size(), GRADIENT)?;
    for (view, gradient) in views.into_iter().zip(gradients.iter_mut()) {
        sobel_into(view, gradient, &Sobel::default().r#type(GRADIENT))?;
    }
    let (gradients, region) = ([gradients[0].rows()?, gradients[1].rows()?], search.region());
    for (y, row) in target.view_mut().rows_mut::<f32>()?.enumerate() {
        let is_searched = (region.y..region.y + region.height).contains(&y);
        row[..region.x].fill(f32::NAN);
        row[region.x + if is_searched { region.width } else { 0 }..].fill(f32::NAN);
    }

    // A strip first sums a whole block, so it should be a few blocks tall: this cost gives it that.
    let row_cost = (region.width * search.count as usize).min((128 << 10) / search.size as usize);
    for_each_strip_of(target.view_mut().crop(region)?.rows_mut()?, row_cost, &|top, rows| {
        if search.highest_cost() < u32::from(u16::MAX) {
            with_simd!(simd => match_strip::<_, i16>(simd, search, &gradients, top, rows));
        } else {
            with_simd!(simd => match_strip::<_, i32>(simd, search, &gradients, top, rows));
        }
    });
    Ok(())
}

/// A lane. A block's cost is counted from `LOWEST`, so that it has the type's whole range.
trait Cost: SimdIntElement + bytemuck::Pod + From<i16> + Into<i32> {
    const LOWEST: Self;
    const HIGHEST: Self;

    fn wrapping(value: i32) -> Self;

    #[inline(always)]
    fn cost(self) -> u32 {
        self.into().wrapping_sub(Self::LOWEST.into()) as u32
    }

    /// The lane for `cost`, but below `HIGHEST`, which is for candidates past the last.
    #[inline(always)]
    fn from_cost(cost: u32) -> Self {
        Self::wrapping(Self::LOWEST.into().wrapping_add(cost.min(Self::HIGHEST.cost() - 1) as i32))
    }
}

impl Cost for i16 {
    const LOWEST: Self = Self::MIN;
    const HIGHEST: Self = Self::MAX;

    #[inline(always)]
    fn wrapping(value: i32) -> Self {
        value as Self
    }
}

impl Cost for i32 {
    const LOWEST: Self = Self::MIN;
    const HIGHEST: Self = Self::MAX;

    #[inline(always)]
    fn wrapping(value: i32) -> Self {
        value
    }
}

#[inline(always)]
fn match_strip<S: Simd, T: Cost>(
    simd: S,
    search: &Search,
    gradients: &[Rows<'_, i16>; 2],
    top: usize,
    mut rows: RowsMut<'_, f32>,
) {
    let [width, size, count] = [search.width, search.size, search.count].map(|it| it as usize);
    let lanes = count.next_multiple_of(T::Native::<S>::LEN);
    let tiles = width.div_ceil((TILE_BYTES / (lanes * size_of::<T>())).max(4 * size));
    let (tile_width, mut memory) = (width.div_ceil(tiles), Scratch::default());
    for first in (0..width).step_by(tile_width) {
        let pixels = first..width.min(first + tile_width);
        let mut tile = Tile::<T>::new(search, pixels.len() + size - 1, lanes, &mut memory);
        for y in 0..rows.len() + size - 1 {
            tile.entering.load(simd, search, gradients, first, top + y);
            if y >= size {
                tile.leaving.load(simd, search, gradients, first, top + y - size);
            }
            let found = (y + 1).checked_sub(size).map(|y| &mut rows[y][pixels.clone()]);
            tile.step(simd, search, found);
        }
    }
}

/// A tile's part of a row of each view's clipped gradients, with room for whole vectors.
struct Clipped<T>([Vec<T>; 2]);

impl<T: Cost> Clipped<T> {
    #[inline(always)]
    fn load<S: Simd>(
        &mut self,
        simd: S,
        search: &Search,
        gradients: &[Rows<'_, i16>; 2],
        first: usize,
        y: usize,
    ) {
        let [low, high] = [-1, 1].map(|sign| T::wrapping(sign * search.cap as i32));
        for ((clipped, view), start) in self.0.iter_mut().zip(gradients).zip(search.starts()) {
            for (lane, &gradient) in clipped.iter_mut().zip(&view[y][start + first..]) {
                *lane = gradient.into();
            }
            for lanes in clipped.chunks_exact_mut(T::Native::<S>::LEN) {
                T::Native::<S>::from_slice(simd, lanes).max(low).min(high).store_slice(lanes);
            }
        }
    }
}

struct Tile<'a, T> {
    /// The row that enters the blocks, and the one that leaves them: zeros until one does.
    entering: Clipped<T>,
    leaving: Clipped<T>,
    /// For each column, its cost at every candidate. A column of zeros comes first.
    columns: &'a mut [T],
    /// The same for the gradients' magnitudes.
    textures: Vec<i32>,
    /// The current block's costs.
    costs: &'a mut [T],
    /// `LOWEST` for a candidate, and `HIGHEST` for a lane past the last.
    floors: &'a [T],
    indices: &'a [T],
}

impl<'a, T: Cost> Tile<'a, T> {
    fn new(search: &Search, columns: usize, lanes: usize, memory: &'a mut Scratch) -> Self {
        let all = memory.values::<T>((columns + 4) * lanes);
        all.fill(T::from(0i16));
        let (costs, rest) = all.split_at_mut(lanes);
        let (floors, rest) = rest.split_at_mut(lanes);
        let (indices, rest) = rest.split_at_mut(lanes);
        floors.fill(T::HIGHEST);
        floors[..search.count as usize].fill(T::LOWEST);
        indices.iter_mut().zip(0..).for_each(|(lane, index)| *lane = T::wrapping(index));
        let row = |length: usize| vec![T::from(0i16); length.next_multiple_of(64)];
        let [entering, leaving] = [(); 2].map(|()| Clipped([row(columns), row(columns + lanes)]));
        let textures = vec![0; columns + 1];
        Self { entering, leaving, columns: rest, textures, costs, floors, indices }
    }

    /// Moves the blocks down a row, and fills `found` once they are whole.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, search: &Search, mut found: Option<&mut [f32]>) {
        let (size, mut texture) = (search.size as usize, 0);
        self.costs.fill(T::LOWEST);
        for x in 0..self.textures.len() - 1 {
            // The column that leaves the block, or that of zeros.
            let gone = (x + 1).saturating_sub(size);
            let [entering, leaving] = [self.entering.0[0][x], self.leaving.0[0][x]].map(T::into);
            self.textures[x + 1] += i32::abs(entering) - i32::abs(leaving);
            texture += self.textures[x + 1] - self.textures[gone];
            let best = self.slide(simd, x, gone);
            if let (Some(found), Some(pixel)) = (&mut found, (x + 1).checked_sub(size)) {
                let is_textured = texture as u32 >= search.texture;
                found[pixel] = if is_textured { self.decide(simd, search, best) } else { f32::NAN };
            }
        }
    }

    /// Moves column `x` down and the block on to it. Gives the least cost in each lane.
    #[inline(always)]
    fn slide<S: Simd>(&mut self, simd: S, x: usize, gone: usize) -> T::Native<S> {
        let (lanes, step) = (self.costs.len(), T::Native::<S>::LEN);
        let (earlier, later) = self.columns.split_at_mut((x + 1) * lanes);
        let (column, gone) = (&mut later[..lanes], &earlier[gone * lanes..][..lanes]);
        let (entering, leaving) = (&self.entering.0, &self.leaving.0);
        let (new_left, new_right) = (entering[0][x], &entering[1][x..][..lanes]);
        let (old_left, old_right) = (leaving[0][x], &leaving[1][x..][..lanes]);
        let floors = &self.floors[..lanes];
        let mut best = T::Native::<S>::splat(simd, T::HIGHEST);
        for part in vectors(lanes, step) {
            let added = (load(simd, new_right, &part) - new_left).abs();
            let removed = (load(simd, old_right, &part) - old_left).abs();
            let moved = load(simd, column, &part) + added - removed;
            moved.store_slice(&mut column[part.clone()]);
            let cost = load(simd, self.costs, &part) + moved - load(simd, gone, &part);
            let cost = cost.max(load(simd, floors, &part));
            cost.store_slice(&mut self.costs[part]);
            best = best.min(cost);
        }
        best
    }

    #[inline(always)]
    fn decide<S: Simd>(&self, simd: S, search: &Search, best: T::Native<S>) -> f32 {
        let (best, lanes) = (best.reduce_min(), self.costs.len());
        let limit = search.rival_limit(best.cost());
        let near_limit = T::from_cost(limit.unwrap_or(0));
        let [zero, one, last] =
            [T::from(0i16), T::from(1i16), T::HIGHEST].map(|it| T::Native::<S>::splat(simd, it));
        let (mut first, mut near, indices) = (last, zero, &self.indices[..lanes]);
        for part in vectors(lanes, T::Native::<S>::LEN) {
            let cost = load(simd, self.costs, &part);
            first = first.min(cost.simd_eq(best).select(load(simd, indices, &part), last));
            near += cost.simd_gt(near_limit).select(zero, one);
        }
        let (index, near): (i32, i32) = (first.reduce_min().into(), near.reduce_sum().into());
        let (index, costs) = (index as usize, &self.costs[..search.count as usize]);
        let cost_at = |index: usize| costs.get(index).map(|it| it.cost());
        let sides = [cost_at(index.wrapping_sub(1)), cost_at(index + 1)];
        let is_ambiguous = limit.is_some_and(|limit| {
            let is_near = |side: Option<u32>| i32::from(side.is_some_and(|cost| cost <= limit));
            near > 1 + is_near(sides[0]) + is_near(sides[1])
        });
        if is_ambiguous { f32::NAN } else { search.disparity(index, best.cost(), sides) }
    }
}

#[inline(always)]
fn vectors(lanes: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..lanes / step).map(move |index| index * step..index * step + step)
}

#[inline(always)]
fn load<S: Simd, T: Cost>(simd: S, values: &[T], part: &Range<usize>) -> T::Native<S> {
    T::Native::<S>::from_slice(simd, &values[part.clone()])
}
