//! The map from an ideal camera's pixels to a real one's.

use lumat_core::cpu::for_each_strip_of;
use lumat_core::{Device, Image, ImageView, PixelFormat, Result, SampleType, Size};

use crate::Camera;
use crate::algebra::Rotation;

/// A map for `remap`. It is computed on the host in f64, so that every device reads the same places.
#[derive(Debug)]
pub(crate) struct PlaceMap {
    real: Camera,
    /// From the real camera's frame to the ideal one's.
    rotation: Rotation,
    ideal: Camera,
    size: Size,
    /// One for each device that has asked.
    copies: Vec<Image>,
}

impl PlaceMap {
    pub(crate) fn new(real: Camera, rotation: Rotation, ideal: Camera, size: Size) -> Self {
        Self { real, rotation, ideal, size, copies: Vec::new() }
    }

    pub(crate) fn size(&self) -> Size {
        self.size
    }

    pub(crate) fn on(&mut self, device: Device) -> Result<ImageView<'_>> {
        let known = self.copies.iter().position(|copy| copy.device() == device);
        if known.is_none() {
            let map = self.compute()?;
            self.copies.push(if device == Device::Cpu { map } else { map.to(device)? });
        }
        Ok(self.copies[known.unwrap_or(self.copies.len() - 1)].view())
    }

    fn compute(&self) -> Result<Image> {
        /// About the bytes that could be moved in the time that a place takes.
        const PLACE_COST: usize = 200;
        let format = PixelFormat::pairs(SampleType::F32);
        let mut map = Image::empty(self.size, format, Device::Cpu)?;
        let (real, ideal, backward) = (self.real, self.ideal, self.rotation.inverse());
        for_each_strip_of(map.rows_mut::<f32>()?, self.size.width * PLACE_COST, &|top, rows| {
            for (y, row) in (top..).zip(rows) {
                for (x, place) in row.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                    let ray = backward.turn(ideal.unproject([x as f64, y as f64], 1.0));
                    *place = real.project(ray).map(|it| it as f32);
                }
            }
        });
        Ok(map)
    }
}
