//! Images at awkward addresses, with guard bytes all round.

use super::{Random, noise};
use crate::{
    Device, Image, ImageView, ImageViewMut, Layout, PixelFormat, RawPlane, Size, copy_into,
};

/// An image with a random offset and pitch for each plane, amid noise that must stay as it is.
pub struct Window {
    memory: Image,
    original: Image,
    layout: Layout,
}

impl Window {
    /// A window whose pixels are noise too.
    pub fn new(size: Size, format: PixelFormat, device: Device, random: &mut Random) -> Self {
        const GUARD_BYTES: usize = 64;
        let (shape, unit) =
            (Layout::unplaced(size, format, device).unwrap(), format.sample().bytes());
        let mut end = GUARD_BYTES;
        let mut planes = Vec::new();
        for index in 0..format.color().planes() {
            let (row_bytes, rows) = shape.extent(index);
            let pitch = row_bytes + unit * random.pick(&[0, 1, 2, 3, 5, 16, 29]);
            let start = end + unit * random.below(17);
            planes.push(RawPlane { address: start as u64, pitch });
            end = start + pitch * rows + GUARD_BYTES;
        }
        let original = noise((end, 1), PixelFormat::GRAY8, random.bits());
        let memory = original.to(device).unwrap();
        let layout =
            Layout::placed(size, format, device, &planes).unwrap().moved_to(memory.address());
        Self { memory, original, layout }
    }

    /// A window that holds a copy of `image`.
    pub fn holding(image: &Image, device: Device, random: &mut Random) -> Self {
        let mut window = Self::new(image.size(), image.format(), device, random);
        copy_into(image, window.view_mut()).unwrap();
        window
    }

    /// The pixels, for reading.
    pub fn view(&self) -> ImageView<'_> {
        ImageView { layout: self.layout, ..self.memory.view() }
    }

    /// The pixels, for writing.
    pub fn view_mut(&mut self) -> ImageViewMut<'_> {
        ImageViewMut::new(self.view())
    }

    /// Asserts that nothing but the pixels was written.
    #[track_caller]
    pub fn assert_guards_intact(&self, case: &str) {
        let (mut now, before) =
            (self.memory.to_vec::<u8>().unwrap(), self.original.to_vec::<u8>().unwrap());
        for (index, plane) in self.layout.raw_planes().iter().enumerate() {
            let (row_bytes, rows) = self.layout.extent(index);
            for y in 0..rows {
                let start = (plane.address - self.memory.address()) as usize + y * plane.pitch;
                now[start..][..row_bytes].copy_from_slice(&before[start..][..row_bytes]);
            }
        }
        let damaged = now.iter().zip(&before).position(|(now, before)| now != before);
        assert_eq!(damaged, None, "{case}: a byte outside {:?} was written", self.layout);
    }
}
