//! The reduction engine: what is measured, and how an operation that gives figures is declared.
//!
//! On a GPU a reduction is one launch, whose last block makes the result. On the CPU it is bands of
//! rows in parallel, merged in order.

pub(crate) mod cpu;
pub(super) mod cuda;
pub(super) mod lanes;

use lumat_core::kernel::on_device;
use lumat_core::operation::check_mask;
use lumat_core::{Color, Image, ImageView, PixelFormat, Result, SampleType, Size, ensure};

const FIGURES: PixelFormat = PixelFormat::new(Color::None, SampleType::F64);

/// The checked inputs of a reduction.
#[derive(Clone, Copy)]
pub(super) struct Measured<'a> {
    pub(super) image: ImageView<'a>,
    /// What is subtracted from the image.
    pub(super) other: Option<ImageView<'a>>,
    pub(super) mask: Option<ImageView<'a>>,
}

impl<'a> Measured<'a> {
    pub(super) fn new(image: ImageView<'a>, mask: Option<ImageView<'a>>) -> Result<Self> {
        refuse_subsampled(image)?;
        check_mask(image, mask)?;
        Ok(Self { image, other: None, mask })
    }

    pub(super) fn minus(self, other: ImageView<'a>) -> Result<Self> {
        refuse_subsampled(other)?;
        let shape = |it: ImageView<'_>| (it.size(), it.channels(), it.sample(), it.device());
        ensure!(
            shape(self.image) == shape(other),
            "the images must have one size, sample type, channel count and device, but are {} and {}",
            *self.image,
            *other
        );
        Ok(Self { other: Some(other), ..self })
    }

    /// Refuses integers whose sums could pass 64 bits.
    pub(super) fn check_sums_fit(self) -> Result<()> {
        let (sample, size) = (self.image.sample(), self.image.size());
        ensure!(
            sample.is_float() || sample.bytes() == 1 || u32::try_from(size.area()).is_ok(),
            "exact sums of {sample} hold fewer than 2^32 pixels, and this is {size}; measure it in parts"
        );
        Ok(())
    }

    /// A row of `count` figures beside the image, which `cuda` writes or `cpu` gives.
    pub(super) fn figures(
        self,
        count: usize,
        cuda: impl FnOnce(&mut Image) -> Result<()>,
        cpu: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<Image> {
        let mut result = Image::empty_beside(self.image, Size::new(count, 1), FIGURES)?;
        on_device(self.image.device(), &mut result, cuda, |result| {
            result.rows_mut::<f64>()?[0].copy_from_slice(&cpu()?);
            Ok(())
        })?;
        Ok(result)
    }
}

fn refuse_subsampled(image: ImageView<'_>) -> Result<()> {
    image.color().refuse_subsampled()?;
    Ok(())
}

/// Converts as the GPU does, which is exact up to 2⁵³.
pub(super) fn by_halves(value: i128) -> f64 {
    let size = value.unsigned_abs();
    let size = (size >> 64) as u64 as f64 * (1u128 << 64) as f64 + size as u64 as f64;
    if value < 0 { -size } else { size }
}

/// What `normalize` subtracts and multiplies by, to stretch `lowest..highest` over `span`.
pub(super) fn stretch(lowest: f64, highest: f64, span: f64) -> Vec<f64> {
    vec![lowest, if highest - lowest > f64::EPSILON { span / (highest - lowest) } else { 0.0 }]
}

/// Declares an operation that gives [`Scalars`](lumat_core::Scalars), with its masked form. The
/// options have a method `measure`, from [`Measured`] to the output; `$pattern` takes that apart,
/// and names the ports.
macro_rules! statistic {
    (
        $(#[doc = $doc:literal])+
        $text:literal: pub fn $name:ident(image $(, $other:ident)?), $masked:ident -> $output:ty;
        outputs $pattern:pat => [$($port:ident),+];
        samples [$($sample:literal),+ $(,)?];
        pub struct $options:ident { $($fields:tt)* }
    ) => {
        lumat_core::options! {
            #[doc = concat!("The options of [`", $text, "()`].")]
            pub struct $options { $($fields)* }
        }

        lumat_core::plain_operation! {
            $text: $options => Ok, {
                operands: &[
                    $(lumat_core::operation::Port::new(stringify!($other), lumat_core::operation::PortKind::Image),)?
                    lumat_core::operation::Port::optional("mask", lumat_core::operation::PortKind::Image),
                ],
                outputs: &[
                    $(lumat_core::operation::Port::new(stringify!($port), lumat_core::operation::PortKind::Scalars)),+
                ],
                samples: &[$($sample),+],
            }
            $(#[doc = $doc])+
            pub fn $name<'a>(
                image: impl Into<lumat_core::ImageView<'a>>,
                $($other: impl Into<lumat_core::ImageView<'a>>,)?
                options: &$options,
            ) -> Result<$output> {
                options.call(image.into(), $($other.into(),)? None)
            }
        }

        #[doc = concat!("[`", $text, "()`] of the pixels where `mask`, one channel of u8, is not zero.")]
        pub fn $masked<'a>(
            image: impl Into<lumat_core::ImageView<'a>>,
            $($other: impl Into<lumat_core::ImageView<'a>>,)?
            mask: impl Into<lumat_core::ImageView<'a>>,
            options: &$options,
        ) -> Result<$output> {
            options.call(image.into(), $($other.into(),)? Some(mask.into()))
        }

        impl $options {
            fn call<'a>(
                &self,
                image: lumat_core::ImageView<'a>,
                $($other: lumat_core::ImageView<'a>,)?
                mask: Option<lumat_core::ImageView<'a>>,
            ) -> Result<$output> {
                let input = Measured::new(image, mask) $(.and_then(|input| input.minus($other)))?;
                input.and_then(|input| self.measure(input)).map_err(|error| error.context($text))
            }
        }

        impl lumat_core::operation::Operation for $options {
            fn run(
                &mut self,
                image: lumat_core::ImageView<'_>,
                operands: &[lumat_core::Operand<'_>],
            ) -> Result<Vec<lumat_core::operation::Value>> {
                use lumat_core::operation as op;
                let (mut operands, named) = (operands.iter(), |error: lumat_core::Error| error.context($text));
                $(let $other = op::required_image(stringify!($other), operands.next()).map_err(named)?;)?
                let mask = op::optional_image("mask", operands.next()).map_err(named)?;
                let $pattern = self.call(image, $($other,)? mask)?;
                Ok(vec![$(op::Value::Scalars($port)),+])
            }
        }
    };
}
pub(super) use statistic;
