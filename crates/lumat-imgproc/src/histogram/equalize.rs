//! Equalising the histogram of a whole image.

use lumat_core::engine::Chain;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{Operand, Result, arguments, chain_operation};

use super::count::Tiling;
use super::curves::{Levels, SOURCE};
use super::launch;
use crate::lut::look_up;

// SAFETY: the kernel's first use of memory is in `count_tile`, which waits.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "lumat::equalize_table") };

chain_operation! {
    /// Spreads the levels so that each is about as common as the others. The format stays.
    ///
    /// Each channel goes by itself, and alpha is left as it is. Floats are first clamped to 0 to 1,
    /// NaN to 0, and rounded to 65536 levels; i32 is refused. Equal to OpenCV's `equalizeHist`.
    pub fn equalize(image), equalize_into, equalize_in_place;
    samples ["gray u8", "rgba i16", "gray f32"];
    pub struct Equalize {}
}

impl ChainOperation for Equalize {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let format = chain.format();
        let colors = format.color_channels();
        let levels = Levels::of(chain)?;
        let image = chain.view()?;
        let (mut table, tiling) = (levels.table(image)?, Tiling::whole(image.size()));
        on_device(
            image.device(),
            &mut table,
            |table| {
                let (entry, rest) = (levels.result.into(), arguments![colors, table]);
                // SAFETY: the kernel counts levels, and writes an entry for each.
                unsafe { launch::count(&KERNEL, entry, image, None, tiling, levels.count(), rest) }
            },
            |table| {
                levels.fill_table(image, table, &|c, counts| curve(levels, counts, c >= colors))
            },
        )?;
        look_up(chain, table.into())?;
        chain.convert(format.sample())
    }
}

fn curve(levels: Levels, counts: &[u32], is_alpha: bool) -> Vec<f64> {
    let total: i64 = counts.iter().map(|&count| i64::from(count)).sum();
    let darkest = counts.iter().find(|&&count| count > 0).map_or(0, |&count| i64::from(count));
    let scale = (levels.count() - 1) as f32 / (total - darkest) as f32;
    let (is_kept, mut sum) = (is_alpha || darkest == total, -darkest);
    let result = |(level, &count): (usize, &u32)| {
        sum += i64::from(count);
        levels.value(if is_kept { level } else { levels.rounded(sum as f32 * scale) })
    };
    counts.iter().enumerate().map(result).collect()
}
