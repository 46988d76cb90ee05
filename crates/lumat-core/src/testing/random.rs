//! Seeded random numbers and images.

use super::image_of;
use crate::{Color, Device, Image, Layout, PixelFormat, SampleType, Size};

/// The SplitMix64 generator.
pub struct Random(u64);

impl Random {
    /// The sequence for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A whole number below `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }

    /// A number from 0 to below 1.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// One of `items`.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// A small size whose sides lie around the widths of vectors, warps and tiles.
    pub fn size(&mut self) -> Size {
        const WIDTHS: [usize; 17] =
            [1, 2, 3, 7, 15, 16, 17, 31, 32, 33, 113, 127, 128, 129, 512, 641, 1031];
        Size::new(self.pick(&WIDTHS), self.pick(&[1, 2, 3, 7, 16, 17, 33]))
    }
}

/// A host image of noise: integers over their whole range, and floats from 0 to 1.
pub fn noise(size: impl Into<Size>, format: PixelFormat, seed: u64) -> Image {
    noise_of(size.into(), format, seed)
}

fn noise_of(size: Size, format: PixelFormat, seed: u64) -> Image {
    let (sample, mut random) = (format.sample(), Random::new(seed));
    let count = Layout::unplaced(size, format, Device::Cpu).unwrap().byte_count() / sample.bytes();
    let top = sample.full_scale() + 1.0;
    let mut next = || match sample {
        _ if sample.is_float() => random.unit(),
        SampleType::U8 | SampleType::U16 => (random.unit() * top).floor(),
        _ => ((2.0 * random.unit() - 1.0) * top).floor(),
    };
    let mut values: Vec<_> = (0..count).map(|_| next()).collect();
    // At an odd width, 4:2:2 stores the last pixel's luma twice.
    if matches!(format.color(), Color::Yuyv | Color::Uyvy) && size.width % 2 == 1 {
        let spare = 2 * size.width + usize::from(format.color() == Color::Uyvy);
        values.chunks_mut(2 * size.width + 2).for_each(|row| row[spare] = row[spare - 2]);
    }
    image_of(size, format, &values)
}
