//! A kernel's parameters: their types from the compiler, and their names from the text.

use std::fmt;

use super::outline::Definition;
use crate::gpu::Source;
use crate::{Layout, SampleType, Size, cuda_source};

pub(super) static DESCRIBER: Source = cuda_source!("signature.cuh");

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// A number or a struct.
    Value,
    /// A raw pointer.
    Pointer,
    /// `lumat::Image`.
    Accessor,
    /// `cv::cuda::PtrStep`.
    PtrStep,
    /// `cv::cuda::PtrStepSz`.
    PtrStepSz,
}

/// What the numbers in an [`Element`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A struct whose members are unknown.
    Opaque,
    Void,
    Bool,
    /// Plain `char`, which stands for bytes of either sign.
    Char,
    Signed,
    Unsigned,
    Float,
}

/// The type of a value, or of what a parameter points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub(super) kind: Kind,
    /// The size of each number in it, or 0 if it has none.
    pub(super) number_bytes: usize,
    /// What its address must be a multiple of.
    pub alignment: usize,
    /// Its size.
    pub bytes: usize,
}

impl Element {
    /// How many numbers it holds.
    pub(super) fn lanes(&self) -> usize {
        self.bytes.checked_div(self.number_bytes).unwrap_or(0)
    }

    /// Whether it is one whole number.
    pub fn is_integer(&self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned) && self.lanes() == 1
    }

    /// The sample type that its numbers are, if there is one.
    pub fn sample(&self) -> Option<SampleType> {
        Some(match (self.kind, self.number_bytes) {
            (Kind::Unsigned | Kind::Char | Kind::Bool, 1) => SampleType::U8,
            (Kind::Signed, 1) => SampleType::I8,
            (Kind::Unsigned, 2) => SampleType::U16,
            (Kind::Signed, 2) => SampleType::I16,
            (Kind::Signed, 4) => SampleType::I32,
            (Kind::Float, 2) => SampleType::F16,
            (Kind::Float, 4) => SampleType::F32,
            (Kind::Float, 8) => SampleType::F64,
            _ => return None,
        })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = 8 * self.number_bytes;
        match self.kind {
            Kind::Opaque => write!(formatter, "struct of {} bytes", self.bytes),
            Kind::Void => write!(formatter, "void"),
            Kind::Bool => write!(formatter, "bool"),
            Kind::Char => write!(formatter, "char"),
            Kind::Signed => write!(formatter, "i{bits}"),
            Kind::Unsigned => write!(formatter, "u{bits}"),
            Kind::Float => write!(formatter, "f{bits}"),
        }?;
        if self.lanes() > 1 { write!(formatter, "x{}", self.lanes()) } else { Ok(()) }
    }
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name, or nothing if the text does not show one.
    pub name: String,
    /// How it is passed.
    pub passing: Passing,
    /// Whether what it points at is const.
    pub is_const: bool,
    /// Its type, or that of what it points at.
    pub element: Element,
    /// Whether its name says that it is the distance between rows.
    pub is_pitch: bool,
}

impl Parameter {
    /// Takes apart a number that `signature.cuh` put together.
    fn decode(code: u64, name: &str) -> Self {
        use {Kind::*, Passing::*};
        let field = |start: u32, bits: u32| (code >> start) as usize & ((1 << bits) - 1);
        let lower_case = name.to_lowercase();
        Self {
            name: name.into(),
            passing: [Value, Pointer, Accessor, PtrStep, PtrStepSz][field(0, 4)],
            is_const: field(4, 1) == 1,
            element: Element {
                kind: [Opaque, Void, Bool, Char, Signed, Unsigned, Float][field(8, 8)],
                number_bytes: field(16, 8),
                alignment: field(24, 16),
                bytes: field(40, 24),
            },
            is_pitch: ["step", "pitch", "stride"].iter().any(|word| lower_case.contains(word)),
        }
    }

    /// Whether an image that is only read may be passed. OpenCV's types take any, as a const
    /// `GpuMat` converts to them.
    pub fn takes_read_only(&self) -> bool {
        self.is_const || matches!(self.passing, Passing::PtrStep | Passing::PtrStepSz)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = format!("{}{}", if self.is_const { "const " } else { "" }, self.element);
        match self.passing {
            Passing::Value => write!(formatter, "{element}"),
            Passing::Pointer => write!(formatter, "{element}*"),
            Passing::Accessor => write!(formatter, "Image<{element}>"),
            other => write!(formatter, "{other:?}<{element}>"),
        }?;
        if self.name.is_empty() { Ok(()) } else { write!(formatter, " {}", self.name) }
    }
}

/// What a launch must know about a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// Whether it reads `blockIdx.x` and no other block index, and so expects a flat grid.
    pub(super) is_flat: bool,
}

impl Signature {
    /// The threads along x and y that cover `image`, which is passed as `parameter`.
    pub fn threads_for(&self, parameter: &Parameter, image: &Layout) -> Size {
        match self.is_flat {
            true => Size::new(image.byte_count() / parameter.element.bytes, 1),
            false => image.size(),
        }
    }

    /// The name expression whose linker name describes the kernel `name`.
    pub(super) fn expression(name: &str) -> String {
        format!("lumat::signature::describe<decltype(lumat::signature::codes_of(&{name}))>")
    }

    /// Reads that linker name, in which the ABI writes each code as `Ly<digits>E`.
    pub(super) fn decode(linker_name: &str, definitions: &[&Definition]) -> Self {
        let literals = linker_name.split("Ly").skip(1);
        let codes: Vec<u64> =
            literals.filter_map(|it| it.split('E').next()?.parse().ok()).collect();
        // The preprocessor may choose among several definitions.
        let fitting: Vec<_> =
            definitions.iter().filter(|it| it.parameters.len() == codes.len()).collect();
        let name = |index: usize| {
            let mut names = fitting.iter().map(|it| it.parameters[index].as_str());
            names.next().filter(|&first| names.all(|other| other == first)).unwrap_or("")
        };
        let decode = |(index, &code)| Parameter::decode(code, name(index));
        Self {
            parameters: codes.iter().enumerate().map(decode).collect(),
            is_flat: !fitting.is_empty() && fitting.iter().all(|it| it.is_flat),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(formatter, "({})", parameters.join(", "))
    }
}
