//! Mixtures for sixteen pixels at once, in the steps of mixture.cu.
//!
//! A row of the state has, for each mode and group of pixels, a vector for each field. Then comes the
//! most modes that each group uses. A mode that a pixel does not use has no weight.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, i32x16, mask32x16};
use lumat_core::cpu::{Scratch, for_each_part, for_each_strip_of, rows_per_strip, store_some};
use lumat_core::{Image, ImageView, ImageViewMut, Result, SampleType, with_simd};

use super::mixture::{FOREGROUND, Kind, Rules, colors_of};
use crate::lanes::{Floats, LANES, load, store};

const FIRST_MOG_WEIGHT: f32 = 0.05;
/// The fields of a mode are its weight, its means, its variances and, for MOG, its rank.
const WEIGHT: usize = 0;
const MEAN: usize = 1;

type Mask<S> = mask32x16<S>;

fn fields_of(kind: Kind, colors: usize) -> usize {
    if kind == Kind::Mog2 { colors + 2 } else { 2 * colors + 2 }
}

/// The modes of a group of pixels with `C` colours.
struct Cells<'a, S: Simd, const C: usize> {
    simd: S,
    state: &'a mut [f32],
    mode_step: usize,
    kind: Kind,
    count: usize,
}

impl<S: Simd, const C: usize> Cells<'_, S, C> {
    const VARIANCE: usize = MEAN + C;
    const RANK: usize = MEAN + 2 * C;

    #[inline(always)]
    fn get(&self, mode: usize, field: usize) -> Floats<S> {
        load(self.simd, self.state, mode * self.mode_step + field * LANES)
    }

    #[inline(always)]
    fn set(&mut self, mode: usize, field: usize, values: Floats<S>) {
        store(values, self.state, mode * self.mode_step + field * LANES);
    }

    #[inline(always)]
    fn set_where(&mut self, mask: Mask<S>, mode: usize, field: usize, values: Floats<S>) {
        self.set(mode, field, mask.select(values, self.get(mode, field)));
    }

    #[inline(always)]
    fn all(&self, value: f32) -> Floats<S> {
        Floats::splat(self.simd, value)
    }

    #[inline(always)]
    fn spread(&self, mode: usize) -> Floats<S> {
        let mut sum = self.get(mode, Self::VARIANCE);
        for c in 1..if self.kind == Kind::Mog { C } else { 1 } {
            sum += self.get(mode, Self::VARIANCE + c);
        }
        sum
    }

    #[inline(always)]
    fn distance(&self, mode: usize, color: [Floats<S>; C]) -> (Floats<S>, [Floats<S>; C]) {
        let (mut sum, mut differences) = (self.all(0.0), color);
        for (c, difference) in differences.iter_mut().enumerate() {
            *difference -= self.get(mode, MEAN + c);
            sum += *difference * *difference;
        }
        (sum, differences)
    }

    /// Moves the modes at `place` ahead of those that they pass, and gives their new places.
    #[inline(always)]
    fn promote(&mut self, mut place: Floats<S>) -> Floats<S> {
        for mode in (1..self.count).rev() {
            let passes = match self.kind {
                Kind::Mog2 => self.get(mode, WEIGHT).simd_ge(self.get(mode - 1, WEIGHT)),
                Kind::Mog => self.get(mode, Self::RANK).simd_gt(self.get(mode - 1, Self::RANK)),
            };
            let moves = place.simd_eq(mode as f32) & passes;
            if moves.any_true() {
                for field in 0..fields_of(self.kind, C) {
                    let (ahead, behind) = (self.get(mode - 1, field), self.get(mode, field));
                    self.set(mode - 1, field, moves.select(behind, ahead));
                    self.set(mode, field, moves.select(ahead, behind));
                }
                place = moves.select(place - 1.0, place);
            }
        }
        place
    }

    #[inline(always)]
    fn learn_mog2(&mut self, color: [Floats<S>; C], rules: &Rules) -> Mask<S> {
        let (rate, keep, least) = (rules.rate, 1.0 - rules.rate, rules.rate * rules.complexity);
        let (zero, mut is_background) = (self.all(0.0), Mask::splat(self.simd, false));
        let (mut place, mut used, mut total) = (self.all(-1.0), zero, zero);
        for mode in 0..self.count {
            let is_used = self.get(mode, WEIGHT).simd_gt(0.0);
            let mut weight = self.get(mode, WEIGHT) * keep - least;
            let is_open = is_used & place.simd_lt(0.0);
            if is_open.any_true() {
                let ((distance, differences), variance) =
                    (self.distance(mode, color), self.spread(mode));
                let is_near = distance.simd_lt(variance * rules.threshold);
                is_background |= is_open & total.simd_lt(rules.ratio) & is_near;
                let fits = is_open & distance.simd_lt(variance * rules.fit_threshold);
                place = fits.select(self.all(mode as f32), place);
                weight = fits.select(weight + rate, weight);
                let step = self.all(rate) / weight;
                for (c, difference) in differences.into_iter().enumerate() {
                    self.set_where(
                        fits,
                        mode,
                        MEAN + c,
                        self.get(mode, MEAN + c) + step * difference,
                    );
                }
                let moved = (variance + step * (distance - variance)).max(rules.min_variance);
                self.set_where(fits, mode, Self::VARIANCE, moved.min(rules.max_variance));
            }
            weight = (is_used & weight.simd_ge(least)).select(weight, zero);
            self.set(mode, WEIGHT, weight);
            total += weight;
            used = weight.simd_gt(0.0).select(used + 1.0, used);
        }
        let scale = total.simd_gt(f32::EPSILON).select(self.all(1.0) / total, zero);
        for mode in 0..self.count {
            self.set(mode, WEIGHT, self.get(mode, WEIGHT) * scale);
        }
        let is_new = place.simd_lt(0.0);
        if rate > 0.0 && is_new.any_true() {
            place = is_new.select(used.min(rules.modes as f32 - 1.0), place);
            self.count = self.count.max(place.reduce_max() as usize + 1);
            for mode in 0..self.count {
                let (starts, first) =
                    (is_new & place.simd_eq(mode as f32), if mode == 0 { 1.0 } else { rate });
                let weight = starts.select(self.all(first), self.get(mode, WEIGHT) * keep);
                self.set_where(is_new, mode, WEIGHT, weight);
                for (c, color) in color.into_iter().enumerate() {
                    self.set_where(starts, mode, MEAN + c, color);
                }
                self.set_where(starts, mode, Self::VARIANCE, self.all(rules.first_variance));
            }
        }
        self.promote(place);
        while self.count > 0 && self.get(self.count - 1, WEIGHT).simd_gt(0.0).all_false() {
            self.count -= 1;
        }
        is_background
    }

    #[inline(always)]
    fn learn_mog(&mut self, color: [Floats<S>; C], rules: &Rules) -> Mask<S> {
        let (rate, zero, modes) = (rules.rate, self.all(0.0), rules.modes as usize);
        let (mut place, mut total, mut has_fit) =
            (self.all(-1.0), zero, Mask::splat(self.simd, false));
        for mode in 0..modes {
            let is_open = place.simd_lt(0.0);
            if is_open.all_false() {
                break;
            }
            let (weight, (distance, differences)) =
                (self.get(mode, WEIGHT), self.distance(mode, color));
            let is_used = is_open & weight.simd_ge(f32::EPSILON);
            let fits = is_used & distance.simd_lt(self.spread(mode) * rules.threshold);
            let goes_on = is_used & !fits & Mask::splat(self.simd, mode + 1 < modes);
            let stops = is_open & !goes_on;
            total = goes_on.select(total + weight, total);
            place = stops.select(self.all(mode as f32), place);
            has_fit |= fits;
            if rate == 0.0 {
                continue;
            }
            self.count = self.count.max(mode + 1);
            for (c, difference) in differences.into_iter().enumerate() {
                let (mean, variance) =
                    (self.get(mode, MEAN + c), self.get(mode, Self::VARIANCE + c));
                let moved = (variance + (difference * difference - variance) * rate)
                    .max(rules.min_variance);
                self.set_where(
                    stops,
                    mode,
                    MEAN + c,
                    fits.select(mean + difference * rate, color[c]),
                );
                let variance = fits.select(moved, self.all(rules.first_variance));
                self.set_where(stops, mode, Self::VARIANCE + c, variance);
            }
            let (grown, first) =
                (weight + (self.all(1.0) - weight) * rate, self.all(FIRST_MOG_WEIGHT));
            self.set_where(stops, mode, WEIGHT, fits.select(grown, first));
            self.set_where(
                stops,
                mode,
                Self::RANK,
                fits.select(weight, first) / self.spread(mode).sqrt(),
            );
        }
        if rate == 0.0 {
            return has_fit & total.simd_le(rules.ratio);
        }
        let promoted = has_fit.select(self.promote(has_fit.select(place, zero)), place);
        for mode in 0..self.count {
            total += place.simd_le(mode as f32).select(self.get(mode, WEIGHT), zero);
        }
        let (scale, mut ahead) = (self.all(1.0) / total, zero);
        for mode in 0..self.count {
            let weight = self.get(mode, WEIGHT) * scale;
            self.set(mode, WEIGHT, weight);
            self.set(mode, Self::RANK, self.get(mode, Self::RANK) * scale);
            ahead += promoted.simd_gt(mode as f32).select(weight, zero);
        }
        ahead.simd_le(rules.ratio)
    }

    /// Which of the pixels that are `open` are shadows.
    #[inline(always)]
    fn shadows(&self, mut is_open: Mask<S>, color: [Floats<S>; C], rules: &Rules) -> Mask<S> {
        let (zero, mut is_shadow) = (self.all(0.0), Mask::splat(self.simd, false));
        let mut total = zero;
        for mode in 0..self.count {
            if is_open.all_false() {
                break;
            }
            let (mut along, mut length, mut sum) = (zero, zero, zero);
            for (c, color) in color.into_iter().enumerate() {
                along += color * self.get(mode, MEAN + c);
                length += self.get(mode, MEAN + c) * self.get(mode, MEAN + c);
            }
            is_open &= self.get(mode, WEIGHT).simd_gt(0.0) & length.simd_gt(0.0);
            let share = along / length;
            for (c, color) in color.into_iter().enumerate() {
                let difference = share * self.get(mode, MEAN + c) - color;
                sum += difference * difference;
            }
            let is_darker = along.simd_le(length) & along.simd_ge(length * rules.shadow_threshold);
            let is_near = sum.simd_lt(self.spread(mode) * rules.threshold * share * share);
            is_shadow |= is_open & is_darker & is_near;
            total += self.get(mode, WEIGHT);
            is_open &= total.simd_le(rules.ratio);
        }
        is_shadow
    }
}

/// `planes` holds each colour of a row, padded to whole groups.
#[inline(always)]
fn update_row<S: Simd, const C: usize>(
    simd: S,
    (kind, rules): (Kind, &Rules),
    planes: &[f32],
    state: &mut [f32],
    mask: &mut [u8],
) {
    let (padded, fields) = (planes.len() / C, fields_of(kind, C));
    let (modes, counts) = state.split_at_mut(rules.modes as usize * fields * padded);
    for ((group, target), count) in mask.chunks_mut(LANES).enumerate().zip(counts) {
        let state = &mut modes[group * fields * LANES..];
        let mut cells =
            Cells::<S, C> { simd, state, mode_step: fields * padded, kind, count: *count as usize };
        let mut color = [cells.all(0.0); C];
        for (c, color) in color.iter_mut().enumerate() {
            *color = load(simd, planes, c * padded + group * LANES);
        }
        let is_foreground = !match kind {
            Kind::Mog => cells.learn_mog(color, rules),
            Kind::Mog2 => cells.learn_mog2(color, rules),
        };
        *count = cells.count as f32;
        let [none, shadow, full] = [0, rules.shadow_value as i32, FOREGROUND as i32];
        let mut labels = is_foreground.select(i32x16::splat(simd, full), i32x16::splat(simd, none));
        if shadow != full {
            let is_shadow = cells.shadows(is_foreground, color, rules);
            labels = is_shadow.select(i32x16::splat(simd, shadow), labels);
        }
        let (low, high) = labels.cast_unsigned().split();
        let (low, high) = low.narrow(high).split();
        store_some(low.narrow(high).to_array(), target);
    }
}

#[inline(always)]
fn split_colors<T: Copy + Into<f32>>(row: &[T], channels: usize, planes: &mut [f32]) {
    #[inline(always)]
    fn three<T: Copy + Into<f32>, const N: usize>(row: &[T], planes: &mut [f32]) {
        let (first, rest) = planes.split_at_mut(planes.len() / 3);
        let (second, third) = rest.split_at_mut(first.len());
        for (((pixel, a), b), c) in row.as_chunks::<N>().0.iter().zip(first).zip(second).zip(third)
        {
            (*a, *b, *c) = (pixel[0].into(), pixel[1].into(), pixel[2].into());
        }
    }
    match channels {
        1 => planes.iter_mut().zip(row).for_each(|(plane, &it)| *plane = it.into()),
        2 => planes.iter_mut().zip(row.chunks(2)).for_each(|(plane, it)| *plane = it[0].into()),
        3 => three::<T, 3>(row, planes),
        _ => three::<T, 4>(row, planes),
    }
}

pub(super) fn update(
    kind: Kind,
    rules: Rules,
    frame: ImageView<'_>,
    state: &mut Image,
    mask: ImageViewMut<'_>,
) -> Result<()> {
    let (colors, channels) = (colors_of(frame.format()), frame.channels());
    let (rows, is_bytes) = (frame.byte_rows()?, frame.sample() == SampleType::U8);
    let (padded, height) = (frame.width().next_multiple_of(LANES), frame.height());
    let step = rows_per_strip(height, state.row_bytes());
    let strips = state.rows_mut::<f32>()?.strips(step).zip(mask.rows_mut::<u8>()?.strips(step));
    for_each_part(height.div_ceil(step), strips, &|strip, (states, masks)| {
        let mut scratch = Scratch::default();
        let planes = scratch.values::<f32>(colors * padded);
        for (y, (state, mask)) in (strip * step..).zip(states.zip(masks)) {
            with_simd!(simd => {
                match is_bytes {
                    true => split_colors(&rows[y], channels, planes),
                    false => split_colors::<f32>(bytemuck::cast_slice(&rows[y]), channels, planes),
                }
                match colors {
                    1 => update_row::<_, 1>(simd, (kind, &rules), planes, state, mask),
                    _ => update_row::<_, 3>(simd, (kind, &rules), planes, state, mask),
                }
            });
        }
    });
    Ok(())
}

pub(super) fn picture(kind: Kind, rules: Rules, state: &Image, means: &mut Image) -> Result<()> {
    let (colors, padded) = (means.channels(), means.width().next_multiple_of(LANES));
    let (states, fields) = (state.rows::<f32>()?, fields_of(kind, colors));
    for_each_strip_of(means.rows_mut::<f32>()?, state.row_bytes(), &|first, rows| {
        for (y, row) in (first..).zip(rows) {
            for (group, pixels) in row.chunks_mut(colors * LANES).enumerate() {
                let modes = states[y][group * fields * LANES..].chunks(fields * padded);
                let (mut sums, mut totals) = ([[0.0; LANES]; 3], [0.0f32; LANES]);
                for mode in modes.take(rules.modes as usize) {
                    let (fields, _) = mode.as_chunks::<LANES>();
                    let counts: [_; LANES] = std::array::from_fn(|lane| {
                        fields[WEIGHT][lane] > 0.0 && totals[lane] <= rules.ratio
                    });
                    for lane in (0..LANES).filter(|&lane| counts[lane]) {
                        let weight = fields[WEIGHT][lane];
                        (0..colors).for_each(|c| sums[c][lane] += weight * fields[MEAN + c][lane]);
                        totals[lane] += weight;
                    }
                }
                for ((lane, pixel), total) in pixels.chunks_mut(colors).enumerate().zip(totals) {
                    for (sample, sums) in pixel.iter_mut().zip(&sums) {
                        *sample = if total > 0.0 { sums[lane] / total } else { 0.0 };
                    }
                }
            }
        }
    });
    Ok(())
}
