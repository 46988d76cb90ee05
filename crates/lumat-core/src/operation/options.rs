//! Options: typed fields in Rust, and `name=value` text everywhere else.

use std::path::PathBuf;

use super::Setting;
use crate::image::parse_number;
use crate::{Matrix, PerChannel, Point, Rect, Result, Size, WindowSize, invalid};

/// What an option's value is, for front ends to describe and convert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionKind {
    /// `true` or `false`.
    Flag,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// One number, or one for each channel.
    PerChannel,
    /// `WIDTHxHEIGHT`.
    Size,
    /// One side of a square, or `WIDTHxHEIGHT`.
    WindowSize,
    /// Rows of numbers: `1,0,5;0,1,0`.
    Matrix,
    /// `X,Y`.
    Point,
    /// `X,Y,WIDTH,HEIGHT`.
    Rect,
    /// Any text.
    Text,
    /// A file's path.
    Path,
    /// One of these words.
    Choice(&'static [&'static str]),
}

/// One option of an operation.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OptionInfo {
    /// Its keyword.
    pub name: &'static str,
    /// What its value is.
    pub kind: OptionKind,
    doc: &'static str,
    default: fn() -> Option<String>,
}

impl OptionInfo {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        kind: OptionKind,
        doc: &'static str,
        default: fn() -> Option<String>,
    ) -> Self {
        Self { name, kind, doc, default }
    }

    /// What it does, in Markdown.
    pub fn description(&self) -> String {
        super::doc_text(self.doc)
    }

    /// Its default as text, unless it is unset by default.
    pub fn default_text(&self) -> Option<String> {
        (self.default)()
    }
}

/// A type that an option can have.
#[doc(hidden)]
pub trait OptionValue: Sized {
    /// What front ends are told about it.
    const KIND: OptionKind;
    /// What the setter takes: mostly the type itself, or the inside of an `Option`.
    type Given;
    /// The value that the setter sets.
    fn given(value: Self::Given) -> Self;
    /// Reads a value that a user typed.
    fn parse(text: &str) -> Result<Self>;
    /// Text that parses to this value, unless it is unset.
    fn text(&self) -> Option<String>;
}

/// What the setter of a `u32` takes. Nothing else converts to it, so a plain `3` is taken for a
/// `u32`, which `impl Into<u32>` would leave open.
#[derive(Clone, Copy, Debug)]
pub struct Unsigned(u32);

impl From<u32> for Unsigned {
    fn from(value: u32) -> Self {
        Self(value)
    }
}

impl OptionValue for u32 {
    const KIND: OptionKind = OptionKind::Integer;
    type Given = Unsigned;

    fn given(value: Unsigned) -> Self {
        value.0
    }

    fn parse(text: &str) -> Result<Self> {
        text.trim()
            .parse()
            .map_err(|_| invalid!("`{text}` is not a whole number from 0 to 2^32 - 1"))
    }

    fn text(&self) -> Option<String> {
        Some(self.to_string())
    }
}

macro_rules! option_values {
    ($($type:ty: $kind:ident, |$text:ident| $parse:expr;)*) => {$(
        impl OptionValue for $type {
            const KIND: OptionKind = OptionKind::$kind;
            type Given = Self;
            fn given(value: Self) -> Self {
                value
            }
            fn parse($text: &str) -> Result<Self> {
                $parse
            }
            fn text(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )*};
}

option_values! {
    f64: Number, |text| parse_number(text).ok_or_else(|| invalid!("`{text}` is not a number; write it as 0.25, 2.5e-1 or 1/4"));
    u64: Integer, |text| text.trim().parse().map_err(|_| invalid!("`{text}` is not a whole number from 0 to 2^64 - 1"));
    i32: Integer, |text| text.trim().parse().map_err(|_| invalid!("`{text}` is not a whole number of 32 bits"));
    bool: Flag, |text| Ok(parse_choice(text, &["false", "true", "no", "yes", "off", "on", "0", "1"])? % 2 == 1);
    String: Text, |text| Ok(text.into());
    PerChannel: PerChannel, |text| text.parse();
    Size: Size, |text| text.parse();
    WindowSize: WindowSize, |text| text.parse();
    Matrix: Matrix, |text| text.parse();
    Point: Point, |text| text.parse();
    Rect: Rect, |text| text.parse();
}

impl OptionValue for PathBuf {
    const KIND: OptionKind = OptionKind::Path;
    type Given = Self;

    fn given(value: Self) -> Self {
        value
    }

    fn parse(text: &str) -> Result<Self> {
        Ok(text.into())
    }

    fn text(&self) -> Option<String> {
        Some(self.display().to_string())
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    const KIND: OptionKind = T::KIND;
    type Given = T::Given;

    fn given(value: T::Given) -> Self {
        Some(T::given(value))
    }

    fn parse(text: &str) -> Result<Self> {
        T::parse(text).map(Some)
    }

    fn text(&self) -> Option<String> {
        self.as_ref()?.text()
    }
}

/// The index of `text` in `words`, whatever its letter case, and with `-` for `_`.
pub fn parse_choice(text: &str, words: &[&str]) -> Result<usize> {
    let typed = text.trim().replace('-', "_");
    (words.iter().position(|word| word.eq_ignore_ascii_case(&typed)))
        .ok_or_else(|| invalid!("`{text}` is not one of: {}", words.join(", ")))
}

/// Declares an enum whose values users can type: `Variant = "word"`.
#[macro_export]
macro_rules! choices {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// Every value.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The word for this value in pipelines and on the command line.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;
            fn from_str(text: &str) -> $crate::Result<Self> {
                Ok(Self::ALL[$crate::operation::parse_choice(text, &[$($word),+])?])
            }
        }

        impl $crate::operation::OptionValue for $name {
            const KIND: $crate::operation::OptionKind =
                $crate::operation::OptionKind::Choice(&[$($word),+]);
            type Given = Self;
            fn given(value: Self) -> Self {
                value
            }
            fn parse(text: &str) -> $crate::Result<Self> {
                text.parse()
            }
            fn text(&self) -> Option<String> {
                Some(self.name().into())
            }
        }
    };
}

/// An operation's options. Implemented by [`options!`](crate::options).
#[doc(hidden)]
pub trait Options: Default {
    /// The fields.
    const INFO: &'static [OptionInfo];
    /// Sets the field called `name`, one of [`INFO`](Self::INFO), from text.
    fn set(&mut self, name: &str, text: &str) -> Result<()>;
}

/// The defaults with `settings` applied.
pub fn parse_options<T: Options>(settings: &[Setting<'_>]) -> Result<T> {
    let mut options = T::default();
    for (name, text) in settings {
        let name = find_option(name, T::INFO)?;
        options.set(name, text).map_err(|error| error.context(name))?;
    }
    Ok(options)
}

fn find_option(name: &str, options: &[OptionInfo]) -> Result<&'static str> {
    let names: Vec<_> = options.iter().map(|option| option.name).collect();
    parse_choice(name, &names).map(|index| names[index]).map_err(|_| match names.as_slice() {
        [] => invalid!("there is no option `{name}`, nor any other"),
        _ => invalid!("there is no option `{name}`; there are: {}", names.join(", ")),
    })
}

/// The keyword of a field, which is its name without `r#`.
#[doc(hidden)]
pub const fn option_name(field: &str) -> &str {
    if let [b'r', b'#', ..] = field.as_bytes() { field.split_at(2).1 } else { field }
}

/// Declares an options struct with defaults, setters and text parsing: `name: Type = default`.
#[macro_export]
macro_rules! options {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        #[allow(clippy::derivable_impls)]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        #[allow(clippy::wrong_self_convention)]
        impl $name {$(
            $(#[doc = $doc])+
            #[must_use]
            pub fn $field(
                mut self,
                $field: impl Into<<$type as $crate::operation::OptionValue>::Given>,
            ) -> Self {
                self.$field = $crate::operation::OptionValue::given($field.into());
                self
            }
        )*}

        impl $crate::operation::Options for $name {
            const INFO: &'static [$crate::operation::OptionInfo] = &[$(
                $crate::operation::OptionInfo::new(
                    $crate::operation::option_name(stringify!($field)),
                    <$type as $crate::operation::OptionValue>::KIND,
                    concat!($($doc, "\n"),+),
                    || $crate::operation::OptionValue::text(&Self::default().$field),
                ),
            )*];

            fn set(&mut self, _name: &str, _text: &str) -> $crate::Result<()> {
                $(if _name == $crate::operation::option_name(stringify!($field)) {
                    self.$field = $crate::operation::OptionValue::parse(_text)?;
                })*
                Ok(())
            }
        }
    };
}
