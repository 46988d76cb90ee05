//! What a path pays: for matching a pixel, and for a jump between two neighbours.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use lumat_core::{Image, ImageView, Result, Rows, Size};

use super::super::{StereoSgmOptions, brightness_range};
use super::census::{self, Padded, Samples};
use super::{BLOCK, span};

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
    brightness: Samples<'a>,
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

    /// Fills `costs`, a span long, with those of matching (`x`, `y`).
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&self, simd: S, x: usize, y: usize, costs: &mut [u8]) {
        if self.planes == MAX_PLANES {
            self.distances::<S, MAX_PLANES>(simd, x, y, costs);
        } else {
            self.distances::<S, 4>(simd, x, y, costs);
        }
        let within = |disparity: isize| disparity.clamp(0, self.disparities as isize) as usize;
        let past_left = x as isize - self.least + 1;
        let (start, end) = (within(past_left - self.size.width as isize), within(past_left));
        if end - start < self.disparities {
            costs[..start].fill(self.outside);
            costs[end..].fill(self.outside);
        }
    }

    #[inline(always)]
    fn distances<S: Simd, const PLANES: usize>(
        &self,
        simd: S,
        x: usize,
        y: usize,
        costs: &mut [u8],
    ) {
        let (width, left, right) = (self.size.width, &self.left[y], &self.right[y]);
        let mut planes = [(u8x64::splat(simd, 0), right); PLANES];
        for (index, plane) in planes.iter_mut().enumerate() {
            let partners = &right[index * (width + self.span) + width - 1 - x..][..costs.len()];
            *plane = (u8x64::splat(simd, left[index * width + x]), partners);
        }
        for (index, block) in costs.chunks_exact_mut(BLOCK).enumerate() {
            let mut distance = u8x64::splat(simd, 0);
            for &(own, partners) in &planes {
                let partners = u8x64::from_slice(simd, &partners[index * BLOCK..][..BLOCK]);
                distance += (own ^ partners).count_ones();
            }
            distance.store_slice(block);
        }
    }
}
