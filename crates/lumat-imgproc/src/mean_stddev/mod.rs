//! The mean and standard deviation of each channel.

mod cpu;
mod cuda;
mod pieces;
#[cfg(test)]
mod tests;
mod totals;

use lumat_core::kernel::on_device;
use lumat_core::operation::{
    Declaration, Operation, Port, PortKind, Value, check_mask, optional_image,
};
use lumat_core::{
    Color, Image, ImageView, Operand, PixelFormat, Result, SampleType, Scalars, Size, ensure,
    options, plain_operation,
};

pub(crate) const DECLARATIONS: &[Declaration] = &[MeanStddev::DECLARATION];

options! {
    /// The options of [`mean_stddev()`].
    pub struct MeanStddev {}
}

plain_operation! {
    "mean_stddev": MeanStddev => Ok, {
        operands: &[Port::optional("mask", PortKind::Image)],
        outputs: &[Port::new("mean", PortKind::Scalars), Port::new("stddev", PortKind::Scalars)],
        samples: &[
            "gray u8",
            "rgb u8: mask=@gray.u8",
            "2 i8",
            "gray u16",
            "rgba i32: mask=@gray.u8",
            "rgb f32 ~1e-12",
            "2 f16 ~1e-12: mask=@gray.u8",
            "gray f64 ~1e-12",
        ],
    }
    /// Gives the mean and the standard deviation of each channel, which stay on the device until
    /// they are read.
    ///
    /// With a mask only the pixels under it count, and if there are none both are 0. As in OpenCV's
    /// `meanStdDev`, the variance divides by the number of pixels. Integers are summed exactly, so
    /// every device gives the same bits; above 8 bits the image has fewer than 2³² pixels. Floats
    /// are summed in f64 in a fixed order, and devices agree within 10⁻¹² of the largest sample.
    pub fn mean_stddev<'a>(
        image: impl Into<ImageView<'a>>,
        _options: &MeanStddev,
    ) -> Result<(Scalars, Scalars)> {
        measure(image.into(), None).map_err(|error| error.context("mean_stddev"))
    }
}

/// [`mean_stddev()`] of the pixels where `mask`, one channel of u8, is not zero.
pub fn mean_stddev_masked<'a>(
    image: impl Into<ImageView<'a>>,
    mask: impl Into<ImageView<'a>>,
    _options: &MeanStddev,
) -> Result<(Scalars, Scalars)> {
    measure(image.into(), Some(mask.into())).map_err(|error| error.context("mean_stddev"))
}

impl Operation for MeanStddev {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let (mean, stddev) = optional_image("mask", operands.first())
            .and_then(|mask| measure(image, mask))
            .map_err(|error| error.context("mean_stddev"))?;
        Ok(vec![Value::Scalars(mean), Value::Scalars(stddev)])
    }
}

fn measure(image: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<(Scalars, Scalars)> {
    let (color, sample) = (image.color(), image.sample());
    ensure!(
        !color.is_subsampled(),
        "{color} is subsampled; convert it first (`color to=rgb`), or take one of its planes"
    );
    ensure!(
        sample.is_float() || sample.bytes() == 1 || u32::try_from(image.size().area()).is_ok(),
        "exact sums of {sample} hold fewer than 2^32 pixels, and this is {}; measure it in parts",
        image.size()
    );
    check_mask(image, mask)?;
    // A row of means, and one of deviations.
    let format = PixelFormat::new(Color::None, SampleType::F64);
    let mut result = Image::empty_beside(image, Size::new(image.channels(), 2), format)?;
    on_device(
        image.device(),
        &mut result,
        |result| cuda::measure(image, mask, result),
        |result| cpu::measure(image, mask, result),
    )?;
    let both = Scalars::from_image(result)?;
    Ok((both.row(0)?, both.row(1)?))
}
