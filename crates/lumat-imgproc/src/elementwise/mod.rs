//! What the element-wise operations share: checks of their operands, and floating-point functions.

mod operand;
pub(crate) mod real;
#[cfg(test)]
pub(crate) mod testing;

use lumat_core::SampleType;
pub(crate) use operand::{
    check_alike, fits, image, input, map_numbers, same_type, stored, stored_pixel,
};

/// The type that comparisons and saturating sums of `sample` run in: itself, unless it is rare.
pub(crate) fn native(sample: SampleType) -> SampleType {
    use SampleType::{F16, I8, I32};
    if matches!(sample, I8 | I32 | F16) { sample.exact_float() } else { sample }
}

/// Evaluates `$body` with `$T` standing for the Rust type of `$sample`, which is one of those
/// listed, or else a [`native`] one.
macro_rules! with_type {
    ($sample:expr, $T:ident => $body:expr) => {
        with_type!($sample, $T in [u8, u16, i16, f32, f64] => $body)
    };
    ($sample:expr, $T:ident in [$($type:ty),+] => $body:expr) => {
        match $sample {
            $(<$type as lumat_core::Sample>::TYPE => {
                type $T = $type;
                $body
            })+
            other => unreachable!("{other} is widened before this stage"),
        }
    };
}
pub(crate) use with_type;
