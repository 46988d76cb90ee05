//! Keeping a part of an image.

#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Color, Operand, Rect, Result, chain_operation, invalid};

pub(crate) const DECLARATIONS: &[Declaration] = &[Crop::DECLARATION];

chain_operation! {
    /// Copies a rectangle of an image, in the same format. A Bayer mosaic gets the pattern that
    /// starts at the rectangle's corner.
    ///
    /// In a pipeline it costs nothing: the next step reads the rectangle where it is, and sees
    /// nothing around it. Outside of one, a view does the same. The rectangle must lie within the
    /// image, and must not split the chroma pairs of subsampled video.
    pub fn crop(image), crop_into;
    samples ["rgb u8: rect=0,0,1,1"];
    pub struct Crop {
        /// The part to keep, as x, y, width and height.
        rect: Option<Rect> = None,
    }
}

impl ChainOperation for Crop {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let rect = self.rect.ok_or_else(|| invalid!("give a rectangle, as rect=10,20,640,480"))?;
        chain.crop(rect)?;
        if chain.format().color().is_bayer() {
            chain.retag(chain.format().with_color(pattern_from(chain.format().color(), rect)))?;
        }
        Ok(())
    }
}

/// The colour of the part `rect` of a mosaic.
fn pattern_from(mosaic: Color, rect: Rect) -> Color {
    let red = mosaic.red_site().map(|[x, y]| [(x + rect.x) % 2, (y + rect.y) % 2]);
    *Color::ALL.iter().find(|color| color.red_site() == red).expect("each site has a pattern")
}
