//! Float functions that vectorise, and give the same bits as the GPU's.

/// NaN becomes 0, as with `__saturatef`.
#[inline(always)]
pub(super) fn clamp_to_unit(value: f32) -> f32 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < 1.0 { value } else { 1.0 }
}

/// Rounds a number from 0 to 2^22, by adding one so large that only the integer part survives.
#[inline(always)]
pub(super) fn round_small(value: f32) -> i32 {
    const LARGE: f32 = (1 << 23) as f32;
    ((value + LARGE).to_bits() & 0x7f_ffff) as i32
}

/// A positive `value` to the power of -1 / `N`, for an `N` of 3 or 5.
///
/// The bits of a float are nearly its logarithm, so dividing them guesses the root within 4 per
/// cent. Three of Newton's steps, which here need no division, take that to full precision.
#[inline(always)]
pub(super) fn inverse_root<const N: u32>(value: f32) -> f32 {
    /// The bits of 1, less a little that centres the error of the guess.
    const ONE: u32 = 0x3f7a_3bea;
    let logarithm = (value.to_bits() >> 16).wrapping_mul(0x10000 / N);
    let mut root = f32::from_bits((ONE + ONE / N).wrapping_sub(logarithm));
    let share = value * (1.0 / N as f32);
    for _ in 0..3 {
        let square = root * root;
        let even_power = if N == 3 { square } else { square * square };
        root *= (N + 1) as f32 / N as f32 - share * root * even_power;
    }
    root
}

#[inline(always)]
pub(super) fn cube_root(value: f32) -> f32 {
    let inverse = inverse_root::<3>(value);
    value * inverse * inverse
}
