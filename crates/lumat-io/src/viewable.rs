//! Any image as gray or RGB, for a screen or an encoder.

use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{Color, ImageView, Result, SampleType};
use lumat_imgproc::operations::{Convert, ConvertColor};

/// A chain from `image` to `color`, in which white stays white. For floats that is 1.
pub(crate) fn viewable(
    image: ImageView<'_>,
    color: Color,
    sample: SampleType,
) -> Result<Chain<'_>> {
    let mut chain = Chain::new(image);
    ConvertColor::default().to(color).extend(&mut chain, &[])?;
    if image.sample() != sample {
        let scale = sample.full_scale() / image.sample().full_scale();
        Convert::default().r#type(sample).scale(scale).extend(&mut chain, &[])?;
    }
    Ok(chain)
}
