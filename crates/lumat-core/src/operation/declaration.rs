//! What the catalogue knows about an operation, and how it is run without knowing its type.

use super::OptionInfo;
use crate::engine::Chain;
use crate::{Descriptors, Image, ImageView, Operand, Records, Result, Scalars, Tensor, invalid};

/// An option's name, and its value as typed.
pub type Setting<'a> = (&'a str, &'a str);

/// One operation of the catalogue.
#[derive(Debug)]
pub struct Declaration {
    /// Its name in pipelines.
    pub name: &'static str,
    /// Its doc comment: what it does, its output's format, and how it relates to OpenCV.
    pub doc: &'static str,
    /// Its options.
    pub options: &'static [OptionInfo],
    /// Its inputs after the first image.
    pub operands: &'static [Port],
    /// What it gives.
    pub outputs: &'static [Port],
    /// Whether it reads a first image. If not, it works on its operands alone, where they lie.
    pub reads_image: bool,
    /// Whether a result depends on earlier frames, which must then come in order. With
    /// `keeps_buffers`, that is so only where its first operand, which stands in for them, is absent.
    pub remembers_frames: bool,
    /// Whether it is worth keeping between calls, for its memory. Its options then say which of its
    /// optional outputs it gives.
    pub keeps_buffers: bool,
    /// Whether it runs the user's own CUDA, which safe code must not start.
    pub runs_user_code: bool,
    /// Calls that between them reach every form of its kernels, as `"rgb u8: value=200"`: the
    /// input's colour (or channel count) and sample type, then settings. `@same` is an image like
    /// the input, `@gray.f32` one of that format, and `@gray.f32.256x1` one of that size too. `@input` is a
    /// copy of the input. Tests compile them and compare them across devices: exactly, unless a
    /// tolerance follows the type, as in `"gray f32 ~1e-6"`. A size there is the only one tried.
    pub samples: &'static [&'static str],
    /// Checks the settings and makes the step.
    pub build: fn(&[Setting<'_>]) -> Result<Step>,
}

/// A doc comment as plain Markdown, without the space that follows each `///`.
pub fn doc_text(doc: &str) -> String {
    let lines: Vec<_> = doc.lines().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
    lines.join("\n")
}

/// A named input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// Its keyword.
    pub name: &'static str,
    /// What passes through it.
    pub kind: PortKind,
    /// Whether it, and so every port after it, may be absent.
    pub optional: bool,
}

impl Port {
    /// A port that is always there.
    #[doc(hidden)]
    pub const fn new(name: &'static str, kind: PortKind) -> Self {
        Self { name, kind, optional: false }
    }

    /// A port that may be absent.
    #[doc(hidden)]
    pub const fn optional(name: &'static str, kind: PortKind) -> Self {
        Self { name, kind, optional: true }
    }
}

/// What passes through a [`Port`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PortKind {
    /// An [`Image`].
    Image,
    /// An [`Operand`]: an image or a constant.
    Operand,
    /// A [`Tensor`].
    Tensor,
    /// [`Scalars`].
    Scalars,
    /// [`Records`].
    Records,
    /// [`Descriptors`], or as an input also an image with one in each row.
    Descriptors,
}

/// One output of an operation.
#[derive(Debug)]
#[non_exhaustive]
pub enum Value {
    /// An image.
    Image(Image),
    /// A tensor.
    Tensor(Tensor),
    /// Numbers.
    Scalars(Scalars),
    /// Rows of numbers.
    Records(Records),
    /// A row for each feature.
    Descriptors(Descriptors),
}

/// An operation with its options set.
pub enum Step {
    /// It fuses with its neighbours.
    Chained(Box<dyn ChainOperation>),
    /// It runs by itself.
    Plain(Box<dyn Operation>),
}

/// An operation made of the pixel engine's stages and samplers.
#[doc(hidden)]
pub trait ChainOperation: Send + Sync {
    /// Checks the chain's current format and adds to it. There is one operand for each declared
    /// port, less absent optional ones. The caller puts the operation's name before errors.
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()>;
}

/// Any other operation.
#[doc(hidden)]
pub trait Operation: Send {
    /// Gives one value for each declared output, less absent optional ones. Errors name the
    /// operation.
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>>;

    /// An optional output of an operation that remembers frames, from those that it has seen.
    fn recall(&self, output: &str) -> Result<Value> {
        Err(invalid!("it keeps no `{output}`"))
    }
}
