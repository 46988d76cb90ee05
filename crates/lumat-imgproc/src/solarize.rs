//! The look of an overexposed print.

crate::formula::formula_operation! {
    /// Makes the negative of the samples at or above a level, in the same format.
    ///
    /// Alpha is left as it is. For u8, equal to Pillow's `solarize` with a threshold of `255 * level`.
    pub fn solarize(image), solarize_into, solarize_in_place;
    samples ["rgba u8", "gray f32: level=0.2", "gray i32"];
    pub struct Solarize {
        /// The level, as a share of the type's full scale.
        level = 0.5,
    }
    |sample, full| select(sample / full >= level, full - sample, sample)
}
