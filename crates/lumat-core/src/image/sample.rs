//! The numbers that pixels are made of.

pub use half::f16;

crate::choices! {
    /// The type of one channel of one pixel.
    pub enum SampleType {
        /// Unsigned 8 bits.
        U8 = "u8",
        /// Signed 8 bits.
        I8 = "i8",
        /// Unsigned 16 bits.
        U16 = "u16",
        /// Signed 16 bits.
        I16 = "i16",
        /// Signed 32 bits.
        I32 = "i32",
        /// Half precision.
        F16 = "f16",
        /// Single precision.
        F32 = "f32",
        /// Double precision.
        F64 = "f64",
    }
}

impl SampleType {
    /// The size of a sample.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// Whether it is f16, f32 or f64.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The value of white and of opaque: the largest integer, or 1 for floats.
    pub const fn full_scale(self) -> f64 {
        match self {
            Self::U8 => u8::MAX as f64,
            Self::I8 => i8::MAX as f64,
            Self::U16 => u16::MAX as f64,
            Self::I16 => i16::MAX as f64,
            Self::I32 => i32::MAX as f64,
            Self::F16 | Self::F32 | Self::F64 => 1.0,
        }
    }

    /// The narrower of f32 and f64 that holds every value of this type.
    #[doc(hidden)]
    pub const fn exact_float(self) -> Self {
        match self {
            Self::I32 | Self::F64 => Self::F64,
            _ => Self::F32,
        }
    }
}

/// Evaluates `$body` with `$T` standing for the Rust type of a [`SampleType`].
#[macro_export]
macro_rules! with_sample_type {
    ($sample:expr, $T:ident => $body:expr) => {
        $crate::with_sample_type!(@match $sample, $T, $body,
            U8 u8, I8 i8, U16 u16, I16 i16, I32 i32, F16 $crate::f16, F32 f32, F64 f64)
    };
    (@match $sample:expr, $T:ident, $body:expr, $($variant:ident $type:ty),*) => {{
        let sample: $crate::SampleType = $sample;
        $(if sample == $crate::SampleType::$variant { type $T = $type; $body } else)* {
            unreachable!("every sample type is listed")
        }
    }};
}

/// Evaluates `$body` with the constant `$SIZE` standing for the bytes of a pixel.
#[macro_export]
macro_rules! with_pixel_bytes {
    ($bytes:expr, $SIZE:ident => $body:expr) => {
        $crate::with_pixel_bytes!(@match $bytes, $SIZE, $body, 1 2 3 4 6 8 12 16 24 32)
    };
    (@match $bytes:expr, $SIZE:ident, $body:expr, $($size:literal)*) => {
        match $bytes {
            $($size => { const $SIZE: usize = $size; $body })*
            _ => unreachable!("every size of pixel is listed"),
        }
    };
}

mod sealed {
    pub trait Sealed: bytemuck::Pod + Default + PartialOrd + Send + Sync + std::fmt::Debug {}
}

/// A Rust type that samples can be read as.
///
/// Conversions to integers round half to even, saturate, and turn NaN into 0, as on the GPU.
pub trait Sample: sealed::Sealed {
    /// The run-time name of this type.
    const TYPE: SampleType;
    /// Converts, rounding and saturating.
    fn from_f32(value: f32) -> Self;
    /// Converts, rounding and saturating.
    fn from_f64(value: f64) -> Self;
    /// Converts, rounding if the value needs more than 24 bits.
    fn to_f32(self) -> f32;
    /// Converts exactly.
    fn to_f64(self) -> f64;
}

/// Rounds by adding a number so large that only the integer part survives, in the low bits. Unlike
/// a saturating cast, this vectorises.
macro_rules! round_to {
    ($type:ty, $value:expr, $float:ty, $large:expr) => {{
        let (low, high) = (<$type>::MIN as $float, <$type>::MAX as $float);
        let value = if low < 0.0 && $value.is_nan() { 0.0 } else { $value };
        let value = if value > low { value } else { low };
        let value = if value < high { value } else { high };
        (value + $large).to_bits() as $type
    }};
}

macro_rules! sample {
    ($type:ty, $variant:ident, |$value:ident| $from_f32:expr, $from_f64:expr, $to_f32:expr) => {
        impl sealed::Sealed for $type {}
        impl Sample for $type {
            const TYPE: SampleType = SampleType::$variant;
            #[inline(always)]
            fn from_f32($value: f32) -> Self {
                $from_f32
            }
            #[inline(always)]
            fn from_f64($value: f64) -> Self {
                $from_f64
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                let $value = self;
                $to_f32
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    };
    ($type:ty, $variant:ident) => {
        sample!(
            $type,
            $variant,
            |value| round_to!($type, value, f32, LARGE_F32),
            round_to!($type, value, f64, LARGE_F64),
            value.into()
        );
    };
}

const LARGE_F32: f32 = (3 << 22) as f32;
const LARGE_F64: f64 = (3u64 << 51) as f64;

sample!(u8, U8);
sample!(i8, I8);
sample!(u16, U16);
sample!(i16, I16);
sample!(
    i32,
    I32,
    |value| Self::from_f64(value.into()),
    round_to!(i32, value, f64, LARGE_F64),
    value as f32
);
sample!(f16, F16, |value| f16::from_f32(value), f16::from_f32(value as f32), value.into());
sample!(f32, F32, |value| value, value as f32, value);
sample!(f64, F64, |value| value.into(), value, value as f32);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_round_half_to_even_and_saturate() {
        let values = [0.5, 1.5, 2.5, -0.5, -1.5, 254.5, 255.5, 7e4, -7e4, 3e9, -3e9, 1e30];
        for value in values.into_iter().chain([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]) {
            let rounded = value.round_ties_even();
            assert_eq!(u8::from_f32(value), rounded as u8);
            assert_eq!(i8::from_f32(value), rounded as i8);
            assert_eq!(u16::from_f64(value.into()), rounded as u16);
            assert_eq!(i16::from_f32(value), rounded as i16);
            assert_eq!(i32::from_f32(value), rounded as i32);
        }
    }
}
