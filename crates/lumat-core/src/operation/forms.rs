//! The allocating, `_into` and `_in_place` forms of an operation on the pixel engine.

use std::ops::Deref;

use smallvec::SmallVec;

use super::ChainOperation;
use crate::engine::Chain;
use crate::{Image, ImageView, Operand, Result, Target};

fn chain<'a>(
    operation: &dyn ChainOperation,
    image: ImageView<'a>,
    operands: &[Operand<'a>],
) -> Result<Chain<'a>> {
    let mut chain = Chain::new(image);
    operation.extend(&mut chain, operands)?;
    Ok(chain)
}

/// The operands that were given.
pub fn present<'a, const COUNT: usize>(
    operands: [Option<Operand<'a>>; COUNT],
) -> impl Deref<Target = [Operand<'a>]> {
    operands.into_iter().flatten().collect::<SmallVec<[_; 3]>>()
}

/// Runs `operation` into a new image.
pub fn allocating<'a>(
    name: &str,
    operation: &dyn ChainOperation,
    image: ImageView<'a>,
    operands: &[Operand<'a>],
) -> Result<Image> {
    chain(operation, image, operands).and_then(Chain::finish).map_err(|error| error.context(name))
}

/// Runs `operation` into `target`.
pub fn into<'a>(
    name: &str,
    operation: &dyn ChainOperation,
    image: ImageView<'a>,
    operands: &[Operand<'a>],
    target: Target<'a>,
) -> Result<()> {
    let chain = chain(operation, image, operands);
    chain.and_then(|chain| chain.write(target)).map_err(|error| error.context(name))
}

/// Runs a per-pixel `operation` on `target`, into itself.
pub fn in_place<'a>(
    name: &str,
    operation: &dyn ChainOperation,
    target: Target<'a>,
    operands: &[Operand<'a>],
) -> Result<()> {
    into(name, operation, target.view, operands, target)
}

/// Declares an operation on the pixel engine: its functions, its options struct (see
/// [`options!`](crate::options)) and its `DECLARATION`. Implement [`ChainOperation`] for the struct.
///
/// ```text
/// chain_operation! {
///     /// What it does.
///     pub fn add(image, other: Operand), add_into, add_in_place;
///     samples ["rgb u8: other=@same", "gray f32: other=3"];
///     pub struct Add {}
/// }
/// ```
///
/// Further inputs are `Operand`, `Image`, `Records` or, last, `OptionalImage`. Leave the last name out if
/// there is no in-place form.
#[macro_export]
macro_rules! chain_operation {
    (
        $(#[doc = $doc:literal])+
        pub fn $name:ident(image $(, $operand:ident: $kind:ident)*), $into:ident $(, $in_place:ident)?;
        samples [$($sample:literal),+ $(,)?];
        pub struct $options:ident { $($fields:tt)* }
    ) => {
        $crate::options! {
            #[doc = concat!("The options of [`", stringify!($name), "()`].")]
            pub struct $options { $($fields)* }
        }

        $(#[doc = $doc])+
        pub fn $name<'a>(
            image: impl Into<$crate::ImageView<'a>>,
            $($operand: impl Into<$crate::chain_operation!(@type $kind 'a)>,)*
            options: &$options,
        ) -> $crate::Result<$crate::Image> {
            let operands = $crate::operation::present([$($crate::chain_operation!(@operand $kind $operand)),*]);
            $crate::operation::allocating(stringify!($name), options, image.into(), &operands)
        }

        #[doc = concat!("[`", stringify!($name), "()`], written to `target`.")]
        pub fn $into<'a>(
            image: impl Into<$crate::ImageView<'a>>,
            $($operand: impl Into<$crate::chain_operation!(@type $kind 'a)>,)*
            target: impl Into<$crate::Target<'a>>,
            options: &$options,
        ) -> $crate::Result<()> {
            let operands = $crate::operation::present([$($crate::chain_operation!(@operand $kind $operand)),*]);
            $crate::operation::into(stringify!($name), options, image.into(), &operands, target.into())
        }

        $crate::chain_operation!(@in_place $name $options [$($operand $kind)*] $($in_place)?);

        impl $options {
            pub(crate) const DECLARATION: $crate::operation::Declaration = {
                use $crate::operation::{Declaration, Options, Port, PortKind, Step, parse_options};
                Declaration {
                    name: stringify!($name),
                    doc: concat!($($doc, "\n"),+),
                    options: <Self as Options>::INFO,
                    operands: &[$($crate::chain_operation!(@port $kind $operand)),*],
                    outputs: &[Port::new("image", PortKind::Image)],
                    reads_image: true,
                    remembers_frames: false,
                    keeps_buffers: false,
                    runs_user_code: false,
                    samples: &[$($sample),+],
                    build: |settings| Ok(Step::Chained(Box::new(parse_options::<Self>(settings)?))),
                }
            };
        }
    };
    (@type Operand $lifetime:lifetime) => { $crate::Operand<$lifetime> };
    (@type Image $lifetime:lifetime) => { $crate::ImageView<$lifetime> };
    (@type Records $lifetime:lifetime) => { &$lifetime $crate::Records };
    (@type OptionalImage $lifetime:lifetime) => { Option<$crate::ImageView<$lifetime>> };
    (@operand OptionalImage $operand:ident) => { $operand.into().map($crate::Operand::Image) };
    (@operand $kind:ident $operand:ident) => { Some($crate::Operand::from($operand.into())) };
    (@port OptionalImage $operand:ident) => { Port::optional(stringify!($operand), PortKind::Image) };
    (@port $kind:ident $operand:ident) => { Port::new(stringify!($operand), PortKind::$kind) };
    (@in_place $name:ident $options:ident [$($operand:ident $kind:ident)*]) => {};
    (@in_place $name:ident $options:ident [$($operand:ident $kind:ident)*] $in_place:ident) => {
        #[doc = concat!("[`", stringify!($name), "()`], written over its input.")]
        pub fn $in_place<'a>(
            image: impl Into<$crate::Target<'a>>,
            $($operand: impl Into<$crate::chain_operation!(@type $kind 'a)>,)*
            options: &$options,
        ) -> $crate::Result<()> {
            let operands = $crate::operation::present([$($crate::chain_operation!(@operand $kind $operand)),*]);
            $crate::operation::in_place(stringify!($name), options, image.into(), &operands)
        }
    };
}

/// Declares an operation crate's modules, exports their contents, and gathers each one's
/// `DECLARATIONS` into the crate's `FAMILIES`.
#[macro_export]
macro_rules! families {
    ($($family:ident,)*) => {
        /// What users see of this crate.
        #[allow(unused_imports, reason = "a family may be for pipelines alone")]
        pub mod operations {
            $(pub use super::$family::*;)*
        }
        pub use operations::*;

        /// The declarations of this crate's operations, family by family.
        pub static FAMILIES: &[&[$crate::operation::Declaration]] = &[$($family::DECLARATIONS),*];
    };
}
