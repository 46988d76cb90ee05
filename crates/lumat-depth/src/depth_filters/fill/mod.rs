//! Filling the holes of raw depth.

use fearless_simd::prelude::*;
use fearless_simd::u16x32;
use lumat_core::cpu::padded;
use lumat_core::engine::Chain;
use lumat_core::gpu::{Source, WARP};
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    ImageViewMut, Launch, Operand, Result, RowsMut, arguments, chain_operation, choices, copy_into,
    cuda_source, with_simd,
};

use crate::maps::check_raw_depth;

static SOURCE: Source = cuda_source!("fill_depth.cu");
static FROM_LEFT: BuiltIn = BuiltIn::new(&SOURCE, "fill_from_left");
static FROM_AROUND: BuiltIn = BuiltIn::new(&SOURCE, "fill_from_around");

const MAX_THREADS: usize = 1024;

choices! {
    /// The neighbour that fills a hole.
    pub enum FillFrom {
        /// The one on its left.
        Left = "left",
        /// The farthest of five: on its left, above and below that, and above and below itself.
        Farthest = "farthest",
        /// The nearest of those five. A hole stays if the pixel above it has no depth.
        Nearest = "nearest",
    }
}

chain_operation! {
    /// Fills the holes of raw depth in reading order, so that a filled pixel fills later ones.
    ///
    /// The first column stays as it is, and so do the first and last row unless `source` is `left`.
    /// Equal to librealsense's `hole_filling_filter`.
    pub fn fill_depth(image), fill_depth_into;
    samples ["gray u16", "gray u16: source=left", "gray u16: source=nearest"];
    pub struct FillDepth {
        /// The neighbour that fills a hole.
        source: FillFrom = FillFrom::Farthest,
    }
}

impl ChainOperation for FillDepth {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_raw_depth(chain.format())?;
        let source = self.source;
        chain.transform(chain.size(), chain.format(), move |depth, mut target| {
            copy_into(depth, &mut target)?;
            let cuda = |target: &mut ImageViewMut<'_>| {
                let (launch, arguments) = (Launch::default(), arguments![depth, target]);
                let threads = depth.width().next_multiple_of(WARP).min(MAX_THREADS);
                // SAFETY: both images have one size, and both kernels check what they touch.
                unsafe {
                    if source == FillFrom::Left {
                        let launch = launch.block([WARP, 1, 1]).grid([depth.height(), 1, 1]);
                        return FROM_LEFT.launch(&[], &launch, &arguments);
                    }
                    let launch = launch.block([threads, 1, 1]).grid([1; 3]);
                    FROM_AROUND.launch(&[(source == FillFrom::Nearest).into()], &launch, &arguments)
                }
            };
            on_device(depth.device(), &mut target, cuda, |target| {
                let mut rows = target.view_mut().rows_mut()?;
                with_simd!(simd => fill_in_place(simd, &mut rows, source));
                Ok(())
            })
        })
    }
}

#[inline(always)]
fn fill_in_place<S: Simd>(simd: S, rows: &mut RowsMut<'_, u16>, source: FillFrom) {
    const GROUP: usize = 32;
    let (width, margin) = (rows[0].len(), usize::from(source != FillFrom::Left));
    // Negated, the nearest depth is the largest, and a hole is still 0.
    let sign = if source == FillFrom::Nearest { u16::MAX } else { 1 };
    for y in margin..rows.len() - margin {
        for start in (1..width).step_by(GROUP) {
            let here = u16x32::load_array(simd, padded(&rows[y][start..]));
            let mut holes = here.simd_eq(0).to_bitmask() & ((1 << GROUP.min(width - start)) - 1);
            if holes == 0 {
                continue;
            }
            let mut around = u16x32::splat(simd, 0);
            if margin > 0 {
                for (x, y) in
                    [(start, y - 1), (start - 1, y - 1), (start - 1, y + 1), (start, y + 1)]
                {
                    around = around.max(u16x32::load_array(simd, padded(&rows[y][x..])) * sign);
                }
            }
            if source == FillFrom::Nearest {
                let above = u16x32::load_array(simd, padded(&rows[y - 1][start..]));
                holes &= above.simd_gt(0).to_bitmask();
            }
            let (around, row) = (around.to_array(), &mut rows[y]);
            while holes != 0 {
                let lane = holes.trailing_zeros() as usize;
                let left = row[start + lane - 1].wrapping_mul(sign);
                row[start + lane] = left.max(around[lane]).wrapping_mul(sign);
                holes &= holes - 1;
            }
        }
    }
}
