//! Sixteen neighbouring windows go through the stages together, until none is left. Each size has a
//! thread.
//!
//! Where windows are two pixels apart, a row of sums has its even columns first, so that their corners
//! still lie side by side.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, i32x16, mask32x16, u32x16};
use lumat_core::cpu::set_bits;
use lumat_core::lists::key;
use lumat_core::{ImageView, Result, Size, cpu, with_simd};

use super::model::{Kind, Model, Node, Stage};
use crate::common::ordered;
use crate::detection::scans::{Scan, Scans};
use crate::frames::Kept;
use crate::lanes::{Floats, LANES, columns};

type Words<S> = u32x16<S>;
type Mask<S> = mask32x16<S>;

const PLAIN: usize = 0;
const SQUARES: usize = 1;
const TILTED: usize = 2;
/// LBP's cells, clockwise from the top left.
const RING: [usize; 8] = [0, 1, 2, 6, 10, 9, 8, 4];

/// Sums that wrap, which their differences undo. A row has the plain ones, the squares and the tilted
/// ones, as far as they are needed.
struct Sums {
    values: Vec<u32>,
    /// The length of one kind's even columns, of one kind, and of a row.
    run: usize,
    plane: usize,
    pitch: usize,
    step: usize,
}

impl Sums {
    fn of(image: ImageView<'_>, model: &Model, step: usize) -> Result<Self> {
        let (Size { width, height }, kinds) = (image.size(), model.kinds_of_sums());
        let run = (width + 1).div_ceil(step);
        let (plane, pitch) = (run * step, run * step * kinds);
        let mut values = vec![0; pitch * (height + 1) + LANES];
        let ([mut plain, mut squares, mut tilted, mut along], mut diagonals) =
            ([(); 4].map(|()| vec![0u32; plane]), [(); 2].map(|()| vec![0u32; width + height + 1]));
        for (y, (row, target)) in
            image.rows::<u8>()?.zip(values[pitch..].chunks_exact_mut(pitch)).enumerate()
        {
            let (mut sum, mut square) = (0u32, 0u32);
            for (&pixel, (along, (plain, squares))) in row
                .iter()
                .zip(along[1..].iter_mut().zip(plain[1..].iter_mut().zip(&mut squares[1..])))
            {
                (sum, square) =
                    (sum.wrapping_add(pixel.into()), square.wrapping_add(u32::from(pixel).pow(2)));
                (*along, *plain, *squares) =
                    (sum, plain.wrapping_add(sum), squares.wrapping_add(square));
            }
            if model.has_tilted {
                // What is constant along a diagonal drops out of a rectangle, so each starts from 0.
                let [rising, falling] = &mut diagonals;
                for (x, (rising, falling)) in rising[y..]
                    .iter_mut()
                    .zip(&mut falling[height - y..])
                    .take(width + 1)
                    .enumerate()
                {
                    (*rising, *falling) = (
                        rising.wrapping_add(along[x]),
                        falling.wrapping_add(along[x.saturating_sub(1)]),
                    );
                    tilted[x] = rising.wrapping_sub(*falling);
                }
            }
            for (target, sums) in target.chunks_exact_mut(plane).zip([&plain, &squares, &tilted]) {
                let (even, odd) = target.split_at_mut(run);
                match step {
                    1 => even.copy_from_slice(sums),
                    _ => even
                        .iter_mut()
                        .zip(odd)
                        .zip(sums.as_chunks().0)
                        .for_each(|((even, odd), &[a, b])| (*even, *odd) = (a, b)),
                }
            }
        }
        Ok(Self { values, run, plane, pitch, step })
    }

    fn offset(&self, kind: usize, x: usize, y: usize) -> usize {
        y * self.pitch + kind * self.plane + x % self.step * self.run + x / self.step
    }

    /// A rectangle's sum is the first and last of these, less the other two.
    fn corners(&self, kind: usize, rect: [u8; 4]) -> [usize; 4] {
        let [x, y, width, height] = rect.map(usize::from);
        let corners = match kind {
            TILTED => [
                (x, y),
                (x - height, y + height),
                (x + width, y + width),
                (x + width - height, y + width + height),
            ],
            _ => [(x, y), (x + width, y), (x, y + height), (x + width, y + height)],
        };
        corners.map(|(x, y)| self.offset(kind, x, y))
    }

    /// Where a node reads: three rectangles, or LBP's 4 by 4 corners.
    fn places(&self, node: &Node, kind: Kind) -> [[usize; 4]; 4] {
        let [x, y, width, height] = node.rects[0].map(usize::from);
        std::array::from_fn(|at| match kind {
            Kind::Lbp => std::array::from_fn(|column| {
                self.offset(PLAIN, x + column * width, y + at * height)
            }),
            Kind::Haar => {
                self.corners(if node.is_tilted > 0 { TILTED } else { PLAIN }, node.rects[at.min(2)])
            }
        })
    }
}

struct Windows<'a, S: Simd> {
    simd: S,
    model: &'a Model,
    places: &'a [[[usize; 4]; 4]],
    /// From the first window's corner on.
    sums: &'a [u32],
    /// What makes a Haar feature independent of contrast.
    scale: Floats<S>,
}

impl<S: Simd> Windows<'_, S> {
    #[inline(always)]
    fn at(&self, place: usize) -> Words<S> {
        Words::from_slice(self.simd, &self.sums[place..place + LANES])
    }

    #[inline(always)]
    fn sum(&self, [a, b, c, d]: [usize; 4]) -> Words<S> {
        self.at(a) - self.at(b) - self.at(c) + self.at(d)
    }

    #[inline(always)]
    fn float_sum(&self, corners: [usize; 4]) -> Floats<S> {
        self.sum(corners).cast_signed().to_float()
    }

    /// Sets the scale, and gives the windows with enough contrast.
    #[inline(always)]
    fn measure(&mut self, [plain, squares]: [[usize; 4]; 2]) -> Mask<S> {
        let area = ((self.model.window.width - 2) * (self.model.window.height - 2)) as f32;
        let (sum, squares): (_, Floats<S>) = (self.float_sum(plain), self.sum(squares).to_float());
        self.scale = Floats::splat(self.simd, 1.0) / (squares * area - sum * sum).sqrt();
        (self.scale * area).simd_lt(0.1)
    }

    #[inline(always)]
    fn goes_left(&self, node: &Node, places: &[[usize; 4]; 4]) -> Mask<S> {
        if self.model.kind == Kind::Haar {
            let mut value = self.float_sum(places[0]) * node.weights[0]
                + self.float_sum(places[1]) * node.weights[1];
            if node.weights[2] != 0.0 {
                value += self.float_sum(places[2]) * node.weights[2];
            }
            return (value * self.scale).simd_lt(node.threshold);
        }
        let (places, zero) = (places.as_flattened(), Words::splat(self.simd, 0));
        let middle = self.sum([places[5], places[6], places[9], places[10]]).cast_signed();
        let mut bits = [Mask::splat(self.simd, false); 8];
        for (bit, at) in bits.iter_mut().zip(RING) {
            *bit = self
                .sum([places[at], places[at + 1], places[at + 4], places[at + 5]])
                .cast_signed()
                .simd_ge(middle);
        }
        // The code's top three bits choose a word, and each of the others a half of what is left.
        let mut words = [zero; 8];
        words.iter_mut().zip(node.subset).for_each(|(word, bits)| *word = zero + bits);
        for (bit, half) in bits.into_iter().zip([4, 2, 1]) {
            for at in 0..half {
                words[at] = bit.select(words[at + half], words[at]);
            }
        }
        for (bit, half) in bits[3..].iter().zip([16, 8, 4, 2, 1]) {
            words[0] = bit.select(words[0] >> half, words[0]);
        }
        (words[0] & 1).simd_gt(0)
    }

    #[inline(always)]
    fn stage(&self, stage: &Stage, is_alive: Mask<S>) -> i32x16<S> {
        let zero = i32x16::splat(self.simd, 0);
        let mut total = zero;
        for tree in self.model.roots[stage.first_tree as usize..=stage.end_tree as usize].windows(2)
        {
            let (root, end) = (tree[0] as usize, tree[1] as usize);
            let mut reached = zero;
            for (own, (node, places)) in
                (0..).zip(self.model.nodes[root..end].iter().zip(&self.places[root..end]))
            {
                let is_here = reached.simd_eq(own) & is_alive;
                if own == 0 || is_here.any_true() {
                    let goes_left = self.goes_left(node, places);
                    total += is_here.select(
                        goes_left.select(zero + node.leaves[0], zero + node.leaves[1]),
                        zero,
                    );
                    let child = goes_left
                        .select(zero + node.children[0] as i32, zero + node.children[1] as i32);
                    reached = is_here.select(child, reached);
                }
            }
        }
        total
    }
}

/// OpenCV skips the window after one that the first stage refuses. This gives those that it tries, and
/// carries on whether it skips the next.
#[inline(always)]
fn tried(refused: u64, skips: &mut bool) -> u64 {
    let try_lane = |tried, lane| {
        let is_tried = !*skips;
        *skips = is_tried & (refused >> lane & 1 == 1);
        tried | u64::from(is_tried) << lane
    };
    (0..LANES).fold(0, try_lane)
}

fn search_scan(model: &Model, image: ImageView<'_>, scan: &Scan) -> Result<Vec<u64>> {
    let sums = Sums::of(scan.resized(image, &mut Kept::default())?, model, scan.step as usize)?;
    let places = Vec::from_iter(model.nodes.iter().map(|node| sums.places(node, model.kind)));
    let inner = [1, 1, model.window.width as u8 - 2, model.window.height as u8 - 2];
    let (inner, [across, down], mut hits) =
        ([PLAIN, SQUARES].map(|kind| sums.corners(kind, inner)), scan.windows, Vec::new());
    for y in 0..down {
        let mut skips = false;
        with_simd!(simd => for x in (0..across as usize).step_by(LANES) {
            let (sums, scale) = (&sums.values[y as usize * sums.step * sums.pitch + x..], Floats::splat(simd, 1.0));
            let mut windows = Windows { simd, model, places: &places, sums, scale };
            let mut is_alive = columns(simd, 0).simd_lt((across as usize - x) as f32);
            if model.kind == Kind::Haar {
                is_alive &= windows.measure(inner);
            }
            for (index, stage) in model.stages.iter().enumerate() {
                let total = windows.stage(stage, is_alive);
                let passes = total.simd_ge(stage.threshold);
                if index == 0 {
                    is_alive &= Mask::from_bitmask(simd, tried((is_alive & !passes).to_bitmask(), &mut skips));
                }
                is_alive &= passes;
                if is_alive.all_false() {
                    break;
                } else if index + 1 == model.stages.len() {
                    let hit = |lane| key(ordered(total[lane] as f32 * stage.unit), scan.first + y * across + (x + lane) as u32);
                    hits.extend(set_bits(is_alive.to_bitmask()).map(hit));
                }
            }
        });
    }
    Ok(hits)
}

pub(super) fn search(model: &Model, image: ImageView<'_>, scans: &Scans) -> Result<Vec<u64>> {
    let hits =
        cpu::collect(scans.list.len(), &|index| search_scan(model, image, &scans.list[index]));
    Ok(hits.into_iter().collect::<Result<Vec<_>>>()?.concat())
}
