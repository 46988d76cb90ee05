//! Operands that go with an image sample by sample.

use lumat_core::engine::Input;
use lumat_core::{
    Color, ImageView, Operand, PerChannel, PixelFormat, Result, Sample, SampleType, ensure,
    invalid, with_sample_type,
};

/// `number` after a sample of type `sample` has held it.
pub(crate) fn stored(number: f64, sample: SampleType) -> f64 {
    with_sample_type!(sample, T => T::from_f64(number).to_f64())
}

/// `value` after a pixel of type `sample` has held it. A border is such a pixel, whatever type a
/// filter widens its input to.
pub(crate) fn stored_pixel(value: PerChannel, sample: SampleType) -> Result<PerChannel> {
    let numbers: Vec<_> = value.as_slice().iter().map(|&number| stored(number, sample)).collect();
    numbers[..].try_into()
}

/// Whether samples of type `sample` hold every number of `value` exactly.
pub(crate) fn fits(value: PerChannel, sample: SampleType) -> bool {
    value.as_slice().iter().all(|&number| stored(number, sample) == number)
}

/// `value` with `function` applied to each of its numbers.
pub(crate) fn map_numbers(value: PerChannel, function: impl Fn(f64) -> f64) -> Result<PerChannel> {
    let (given, mut numbers) = (value.as_slice(), [0.0; 4]);
    numbers.iter_mut().zip(given).for_each(|(number, &given)| *number = function(given));
    numbers[..given.len()].try_into()
}

/// The image that the operand called `name` must be.
pub(crate) fn image<'a>(name: &str, operand: Operand<'a>) -> Result<ImageView<'a>> {
    match operand {
        Operand::Image(view) => Ok(view),
        _ => Err(invalid!("{name} must be an image, not a number")),
    }
}

/// Checks that the channels of the operand called `name` pair up with those of `format`.
pub(crate) fn check_alike(name: &str, operand: Operand<'_>, format: PixelFormat) -> Result<()> {
    use Color::{Bgr, Bgra, Rgb, Rgba};
    let Operand::Image(other) = operand else { return Ok(()) };
    let other = other.format();
    ensure!(
        other.channels() == format.channels(),
        "the image is {format} and {name} is {other}; give them the same number of channels"
    );
    ensure!(
        !matches!(
            (format.color(), other.color()),
            (Rgb, Bgr) | (Bgr, Rgb) | (Rgba, Bgra) | (Bgra, Rgba)
        ),
        "the image is {format} and {name} is {other}, so red would meet blue; convert one's colour"
    );
    Ok(())
}

/// Like [`check_alike`], for an operation that also needs one sample type.
pub(crate) fn same_type(name: &str, operand: Operand<'_>, format: PixelFormat) -> Result<()> {
    check_alike(name, operand, format)?;
    let Operand::Image(other) = operand else { return Ok(()) };
    let (sample, other) = (format.sample(), other.sample());
    ensure!(sample == other, "the image is {sample} and {name} is {other}; `convert` one of them");
    Ok(())
}

/// `operand` as a stage's input of `format`.
pub(crate) fn input(operand: Operand<'_>, format: PixelFormat) -> Result<Input<'_>> {
    match operand {
        Operand::Image(view) => Ok(Input::converted(view, format.sample())),
        Operand::Constant(value) => Input::constant(value, format),
        _ => Err(invalid!("an operand must be an image or numbers")),
    }
}
