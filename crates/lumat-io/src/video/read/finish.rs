//! From what a decoder gives to what the caller asked for.

use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{Color, Device, Image, Result, Size};
use lumat_imgproc::operations::{ConvertColor, Resize, Rotate};

#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub(super) device: Device,
    pub(super) color: Color,
    /// Anticlockwise degrees.
    pub(super) rotation: f64,
    /// What frames are resized to before they are turned, if they have another size.
    pub(super) size: Option<Size>,
}

impl Finish {
    pub(super) fn new(device: Device, color: Color) -> Self {
        Self { device, color, rotation: 0.0, size: None }
    }

    pub(super) fn upload(&self, image: Image) -> Result<Image> {
        if image.device() == self.device { Ok(image) } else { image.to(self.device) }
    }

    pub(super) fn of_image(&self, image: Image) -> Result<Image> {
        self.of_chain(Chain::owning(self.upload(image)?))
    }

    pub(super) fn of_chain(&self, mut chain: Chain<'_>) -> Result<Image> {
        let quarters = (self.rotation / 90.0).round().rem_euclid(4.0);
        let size = self.size.filter(|&size| size != chain.size());
        if (quarters != 0.0 || size.is_some()) && chain.format().color().is_subsampled() {
            let decoded = chain.format();
            ConvertColor::default().to(Color::Rgb).extend(&mut chain, &[])?;
            chain = Chain::owning(Self { color: Color::None, ..*self }.of_chain(chain)?);
            if self.color.is_video() {
                let back = ConvertColor::default().matrix(decoded.matrix()).range(decoded.range());
                back.to(self.color).extend(&mut chain, &[])?;
            }
        } else {
            size.map_or(Ok(()), |it| Resize::default().size(it).extend(&mut chain, &[]))?;
            if quarters != 0.0 {
                Rotate::default().angle(90.0 * quarters).expand(true).extend(&mut chain, &[])?;
            }
        }
        if self.color != Color::None {
            ConvertColor::default().to(self.color).extend(&mut chain, &[])?;
        }
        chain.finish()
    }
}
