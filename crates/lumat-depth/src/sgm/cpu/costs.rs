//! What a path pays: for matching a pixel, and for a jump between two neighbours.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use lumat_core::cpu::prefetch;
use lumat_core::{Image, ImageView, Result, Rows, Size};

use super::super::{StereoSgmOptions, brightness_range};
use super::census::{self, Padded, Samples};
use super::{BLOCK, BUNDLE, span};

/// Steps of brightness are measured in so many parts of the left view's range.
const LEVELS: u32 = 255;
const MAX_PLANES: usize = 6;

/// What [`Costs`] borrows.
pub(super) struct Census {
    padded_left: Padded,
    left: Image,
    /// Mirrored and moved, so that a pixel's partners lie in order of disparity.
    right: Image,
    /// By the step of brightness. The last stands for all greater ones.
    penalties: Vec<u16>,
}

impl Census {
    pub(super) fn new(
        options: &StereoSgmOptions,
        [left, right]: [ImageView<'_>; 2],
    ) -> Result<Self> {
        let (size, least) = (left.size(), options.min_disparity as isize);
        let (padded_left, met) = (Padded::new(left)?, options.right_columns(size.width));
        let as_it_is = |bytes: &[u8], plane: &mut [u8]| plane.copy_from_slice(bytes);
        let mirrored = |bytes: &[u8], plane: &mut [u8]| {
            if !met.is_empty() {
                let bytes = &bytes[(met.start - least) as usize..(met.end - least) as usize];
                let plane = &mut plane[(size.width as isize - met.end) as usize..][..bytes.len()];
                plane.copy_from_slice(bytes);
                plane.reverse();
            }
        };
        let (kind, stride) = (options.census, size.width + span(options));
        Ok(Self {
            left: census::codes(kind, &padded_left.samples()?, size, size.width, &as_it_is)?,
            right: census::codes(kind, &Padded::new(right)?.samples()?, size, stride, &mirrored)?,
            penalties: penalties(options, left)?,
            padded_left,
        })
    }

    pub(super) fn costs(&self, options: &StereoSgmOptions, size: Size) -> Result<Costs<'_>> {
        Ok(Costs {
            size,
            disparities: options.disparities as usize,
            span: span(options),
            p1: options.p1 as u16,
            least: options.min_disparity as isize,
            outside: options.census.outside_cost(),
            planes: census::planes(options.census),
            brightness: self.padded_left.samples()?,
            left: self.left.rows()?,
            right: self.right.rows()?,
            penalties: &self.penalties,
        })
    }
}

fn penalties(options: &StereoSgmOptions, left: ImageView<'_>) -> Result<Vec<u16>> {
    let StereoSgmOptions { p1, p2, p2_edge, .. } = *options;
    let Some([darkest, brightest]) = brightness_range(options, left)? else {
        return Ok(vec![p2 as u16]);
    };
    let range = ((brightest.read()?[0] - darkest.read()?[0]) as u32).max(1);
    let at_level = |level| (p1 + (p2 - p1) * p2_edge / (p2_edge + level)) as u16;
    Ok((0..=range).map(|step| at_level(LEVELS * step / range)).collect())
}

pub(super) struct Costs<'a> {
    pub(super) size: Size,
    pub(super) disparities: usize,
    /// The disparities, rounded up to whole blocks.
    pub(super) span: usize,
    pub(super) p1: u16,
    least: isize,
    outside: u8,
    planes: usize,
    pub(super) brightness: Samples<'a>,
    left: Rows<'a, u8>,
    right: Rows<'a, u8>,
    penalties: &'a [u16],
}

impl Costs<'_> {
    /// P2 for a path that reaches (`x`, `y`) by `step`. It is 0 from outside, which starts the path.
    #[inline(always)]
    pub(super) fn p2(&self, x: usize, y: usize, step: [isize; 2]) -> u16 {
        let (from_x, from_y) = (x.wrapping_add_signed(-step[0]), y.wrapping_add_signed(-step[1]));
        if from_x >= self.size.width || from_y >= self.size.height {
            return 0;
        }
        let last = self.penalties.len() - 1;
        if last == 0 {
            return self.penalties[0];
        }
        let change = self.brightness.at(x, y).abs_diff(self.brightness.at(from_x, from_y));
        self.penalties[usize::from(change).min(last)]
    }

    /// The codes of row `y`.
    #[inline(always)]
    pub(super) fn row(&self, y: usize) -> RowCosts<'_> {
        let (width, span, planes) = (self.size.width, self.span, self.planes);
        let (left, right) =
            (&self.left[y][..planes * width], &self.right[y][..planes * (width + span)]);
        let (disparities, least, outside) = (self.disparities, self.least, self.outside);
        RowCosts { left, right, width, span, planes, disparities, least, outside }
    }
}

#[derive(Clone, Copy)]
pub(super) struct RowCosts<'a> {
    /// Planes of a width, and planes of a width and a span.
    left: &'a [u8],
    right: &'a [u8],
    width: usize,
    span: usize,
    planes: usize,
    disparities: usize,
    least: isize,
    outside: u8,
}

impl RowCosts<'_> {
    /// Asks for the codes that pixel `x` and those just after it need.
    #[inline(always)]
    pub(super) fn prefetch(&self, x: usize) {
        for plane in 0..self.planes {
            prefetch(self.left.as_ptr().wrapping_add(plane * self.width + x));
            let first = (plane * (self.width + self.span) + self.width).wrapping_sub(x + BUNDLE);
            for line in 0..=self.span / BLOCK {
                prefetch(self.right.as_ptr().wrapping_add(first.wrapping_add(line * BLOCK)));
            }
        }
    }

    /// Fills `costs`, a span long, with those of matching pixel `x`.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&self, simd: S, x: usize, costs: &mut [u8]) {
        match self.planes {
            4 => self.distances::<S, 4>(simd, x, costs),
            _ => self.distances::<S, MAX_PLANES>(simd, x, costs),
        }
        // The disparities below this lie right of the right view's first column.
        let inside = x as isize - self.least + 1;
        if inside < self.disparities as isize || inside > self.width as isize {
            let within = |disparity: isize| disparity.clamp(0, self.disparities as isize) as usize;
            costs[..within(inside - self.width as isize)].fill(self.outside);
            costs[within(inside)..].fill(self.outside);
        }
    }

    #[inline(always)]
    fn distances<S: Simd, const PLANES: usize>(&self, simd: S, x: usize, costs: &mut [u8]) {
        assert!(x < self.width && costs.len() <= self.span && PLANES == self.planes);
        let mut own = [u8x64::splat(simd, 0); PLANES];
        for (plane, byte) in own.iter_mut().enumerate() {
            // SAFETY: `left` has so many planes, and x is within one.
            *byte = u8x64::splat(simd, unsafe { *self.left.get_unchecked(plane * self.width + x) });
        }
        for (index, block) in costs.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            let mut distance = u8x64::splat(simd, 0);
            for (plane, &own) in own.iter().enumerate() {
                let at = plane * (self.width + self.span) + self.width - 1 - x + index * BLOCK;
                // SAFETY: likewise, and a plane of `right` goes on for a span after any x.
                let partners = unsafe { self.right.get_unchecked(at..at + BLOCK) };
                distance += (own ^ u8x64::from_slice(simd, partners)).count_ones();
            }
            distance.store_slice(block);
        }
    }
}
