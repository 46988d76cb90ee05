//! Filling holes from the background.

#[cfg(test)]
mod tests;

use lumat_core::cpu::for_each_strip_of;
use lumat_core::engine::Chain;
use lumat_core::gpu::{Source, WARP};
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    ImageView, ImageViewMut, Launch, Operand, Result, arguments, chain_operation, cuda_source,
    with_simd,
};

use crate::lanes::for_each_hole;
use crate::maps::{MAP, check_disparity};

static SOURCE: Source = cuda_source!("fill_disparity.cu");
static FILL_ROWS: BuiltIn = BuiltIn::new(&SOURCE, "fill_rows");

const ROWS_PER_BLOCK: usize = 2;

chain_operation! {
    /// Gives each missing disparity the smaller of the nearest values to its left and right.
    ///
    /// Most holes are background that the other camera cannot see, and the smaller disparity is the
    /// farther one. A hole at the end of a row takes its one neighbour, and a row with no value stays
    /// NaN. Infinities count as missing. Every device gives the same bits.
    pub fn fill_disparity(image), fill_disparity_into;
    samples ["gray f32"];
    pub struct FillDisparity {}
}

impl ChainOperation for FillDisparity {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_disparity(chain.format())?;
        chain.transform(chain.size(), MAP, |map, mut target| {
            on_device(map.device(), &mut target, |to| cuda(map, to), |to| cpu(map, to))
        })
    }
}

fn cuda(map: ImageView<'_>, target: &mut ImageViewMut<'_>) -> Result<()> {
    let blocks = map.height().div_ceil(ROWS_PER_BLOCK);
    let launch = Launch::default().block([WARP, ROWS_PER_BLOCK, 1]).grid([blocks, 1, 1]);
    // SAFETY: a warp stays within one row of the map, whose size the target has.
    unsafe { FILL_ROWS.launch(&[], &launch, &arguments![map, target]) }
}

fn cpu(map: ImageView<'_>, target: &mut ImageViewMut<'_>) -> Result<()> {
    let rows = map.rows::<f32>()?;
    for_each_strip_of(target.view_mut().rows_mut::<f32>()?, 8 * map.width(), &|top, strip| {
        for (y, filled) in (top..).zip(strip) {
            let row = &rows[y];
            filled.copy_from_slice(row);
            with_simd!(simd => for_each_hole(simd, row, |hole| {
                let value = match (row[..hole.start].last(), row.get(hole.end)) {
                    (Some(&left), Some(&right)) if left <= right => left,
                    (_, Some(&only)) | (Some(&only), None) => only,
                    (None, None) => f32::NAN,
                };
                filled[hole].fill(value);
            }));
        }
    });
    Ok(())
}
