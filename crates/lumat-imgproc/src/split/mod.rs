//! One image for each channel.

#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{Declaration, Operation, Port, PortKind, Value};
use lumat_core::{Image, ImageView, Operand, Result, Target, options, plain_operation};

pub(crate) const DECLARATIONS: &[Declaration] = &[Split::DECLARATION];

options! {
    /// The options of [`split()`].
    pub struct Split {}
}

plain_operation! {
    "split": Split => Ok, {
        outputs: &[
            Port::new("channel0", PortKind::Image),
            Port::optional("channel1", PortKind::Image),
            Port::optional("channel2", PortKind::Image),
            Port::optional("channel3", PortKind::Image),
        ],
        samples: &["gray u8", "rgb u8", "rgba u8", "2 i16", "rgb f32", "rgba f64"],
    }
    /// Gives each channel as a gray image, in the order in which they are stored.
    ///
    /// The sample type stays. A pipeline goes on with the first channel, and keeps the others as
    /// `@channel1` to `@channel3`. Equal to OpenCV's `split`.
    pub fn split<'a>(image: impl Into<ImageView<'a>>, _options: &Split) -> Result<Vec<Image>> {
        Chain::new(image.into()).split().map_err(|error| error.context("split"))
    }
}

/// [`split()`], written to one target for each channel.
pub fn split_into<'a>(
    image: impl Into<ImageView<'a>>,
    targets: impl IntoIterator<Item: Into<Target<'a>>>,
    _options: &Split,
) -> Result<()> {
    let targets = targets.into_iter().map(Into::into).collect();
    Chain::new(image.into()).split_into(targets).map_err(|error| error.context("split"))
}

impl Operation for Split {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(split(image, self)?.into_iter().map(Value::Image).collect())
    }
}
