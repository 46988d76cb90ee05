//! Declaring an operation that runs by itself.

use super::{Declaration, Options, Port, PortKind, Setting, Step};
use crate::{ImageView, Operand, Records, Result, SampleType, ensure, invalid};

/// Declares an operation that is not a chain. The documented item is kept as it is, and its options
/// struct gets a `DECLARATION`.
///
/// ```text
/// plain_operation! {
///     "split": Split => Ok, {
///         samples: &["rgb u8"],
///     }
///     /// What it does.
///     pub fn split(...) -> ... { ... }
/// }
/// ```
///
/// After `=>` comes a function from the options to a `Result` of the [`Operation`](super::Operation).
/// The braces hold the fields of the [`Declaration`] that differ from one image in and one out.
#[macro_export]
macro_rules! plain_operation {
    (
        $name:literal: $options:ty => $start:expr, { $($field:ident: $value:expr,)* }
        $(#[doc = $doc:literal])+
        pub $($item:tt)+
    ) => {
        $(#[doc = $doc])+
        pub $($item)+

        impl $options {
            pub(crate) const DECLARATION: $crate::operation::Declaration = {
                use $crate::operation::{Declaration, Step, parse_options};
                Declaration {
                    $($field: $value,)*
                    ..Declaration::plain::<Self>($name, concat!($($doc, "\n"),+), |settings| {
                        Ok(Step::Plain(Box::new(parse_options::<Self>(settings).and_then($start)?)))
                    })
                }
            };
        }
    };
}

impl Declaration {
    /// An operation with options `T` that takes one image and gives one.
    pub const fn plain<T: Options>(
        name: &'static str,
        doc: &'static str,
        build: fn(&[Setting<'_>]) -> Result<Step>,
    ) -> Self {
        Self {
            name,
            doc,
            options: T::INFO,
            operands: &[],
            outputs: const { &[Port::new("image", PortKind::Image)] },
            reads_image: true,
            remembers_frames: false,
            keeps_buffers: false,
            runs_user_code: false,
            samples: &[],
            build,
        }
    }
}

/// An optional operand that has to be an image, such as a mask.
pub fn optional_image<'a>(
    name: &str,
    operand: Option<&Operand<'a>>,
) -> Result<Option<ImageView<'a>>> {
    match operand {
        None => Ok(None),
        Some(Operand::Image(image)) => Ok(Some(*image)),
        Some(_) => Err(invalid!("`{name}` takes an image, not numbers")),
    }
}

/// An operand that has to be there, and to be an image.
pub fn required_image<'a>(name: &str, operand: Option<&Operand<'a>>) -> Result<ImageView<'a>> {
    optional_image(name, operand)?.ok_or_else(|| invalid!("`{name}` is missing"))
}

/// An operand that has to be there, and to be records.
pub fn required_records<'a>(name: &str, operand: Option<&Operand<'a>>) -> Result<&'a Records> {
    match operand {
        Some(Operand::Records(records)) => Ok(records),
        Some(_) => Err(invalid!("`{name}` takes records")),
        None => Err(invalid!("`{name}` is missing")),
    }
}

/// Checks that `mask`, if there is one, can choose among the pixels of `image`.
pub fn check_mask(image: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<()> {
    let Some(mask) = mask else { return Ok(()) };
    ensure!(
        (mask.size(), mask.device(), mask.sample())
            == (image.size(), image.device(), SampleType::U8)
            && mask.channels() == 1
            && !mask.color().is_subsampled(),
        "the mask must be one channel of u8, {} on {}, and is {}",
        image.size(),
        image.device(),
        *mask
    );
    Ok(())
}
