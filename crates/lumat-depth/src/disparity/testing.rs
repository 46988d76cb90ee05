//! Maps for the tests of this family.

use lumat_core::testing::Random;
use lumat_core::{Image, Size};

use crate::maps::MAP;

pub(super) fn row_map(values: &[f32]) -> Image {
    Image::from_vec((values.len(), 1), MAP, values.to_vec()).unwrap()
}

/// Values from -8 to 56, with holes of up to `longest` pixels that run on from row to row.
pub(super) fn map_with_holes(size: Size, longest: usize, random: &mut Random) -> Image {
    let mut values = Vec::new();
    while values.len() < size.area() {
        let missing = random.pick(&[f32::NAN, f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
        values.resize(values.len() + random.below(longest + 1), missing);
        let count = random.pick(&[1, 1, 2, 5, 40]);
        values.extend((0..count).map(|_| random.unit() as f32 * 64.0 - 8.0));
    }
    values.truncate(size.area());
    Image::from_vec(size, MAP, values).unwrap()
}
