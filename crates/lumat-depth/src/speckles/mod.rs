//! Removing small patches from a disparity map.

mod cpu;
mod cuda;
#[cfg(test)]
pub(crate) mod tests;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, chain_operation, ensure};

use crate::maps::check_disparity;

pub(crate) const DECLARATIONS: &[Declaration] = &[RemoveSpeckles::DECLARATION];

chain_operation! {
    /// Makes the small patches of a disparity map, which are mostly false matches, missing.
    ///
    /// A patch is the pixels that are joined through their four neighbours by differences of at
    /// most `range`. The map is one channel of f32 with NaN for what is missing, and has fewer than
    /// 2³¹ pixels. Equal to OpenCV's `filterSpeckles` on every device.
    pub fn remove_speckles(image), remove_speckles_into;
    samples ["gray f32: size=5 range=0.3"];
    pub struct RemoveSpeckles {
        /// Patches of up to this many pixels are removed.
        size: u32 = 100,
        /// The most that neighbours within a patch differ by.
        range: f64 = 1.0,
    }
}

impl RemoveSpeckles {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.range >= 0.0, "the range is 0 or more, not {}", self.range);
        Ok(())
    }
}

impl ChainOperation for RemoveSpeckles {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (size, format) = (chain.size(), chain.format());
        check_disparity(format)?;
        self.check()?;
        ensure!(size.area() < 1 << 31, "{size} is too large: the limit is 2^31 pixels");
        let limits = Limits { size: self.size, range: self.range as f32 };
        if limits.size == 0 {
            return Ok(());
        }
        chain.transform(size, format, move |map, mut target| {
            on_device(
                map.device(),
                &mut target,
                |target| cuda::remove(map, limits, target),
                |target| cpu::remove(map, limits, target.into()),
            )
        })
    }
}

#[derive(Clone, Copy)]
struct Limits {
    size: u32,
    range: f32,
}
