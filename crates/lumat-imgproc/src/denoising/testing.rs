//! What the tests of these filters share.

use lumat_core::testing::{assert_same, devices, image_of, values};
use lumat_core::{Border, Device, Image, ImageView, Result, Size};

/// An image's samples, for naive references.
pub(crate) struct Grid {
    pub(crate) size: Size,
    pub(crate) channels: usize,
    samples: Vec<f64>,
}

impl Grid {
    pub(crate) fn of(image: &Image) -> Self {
        Self { size: image.size(), channels: image.channels(), samples: values(image) }
    }

    /// The pixel at any place, unless that is in a constant border.
    pub(crate) fn at(&self, x: isize, y: isize, border: Border) -> Option<&[f64]> {
        let (x, y) = (border.fold(x, self.size.width)?, border.fold(y, self.size.height)?);
        Some(&self.samples[(y * self.size.width + x) * self.channels..][..self.channels])
    }

    /// The samples that `pixel` gives for each place.
    pub(crate) fn map(&self, pixel: impl Fn(isize, isize) -> Vec<f64>) -> Vec<f64> {
        let places = (0..self.size.area()).map(|at| (at % self.size.width, at / self.size.width));
        places.flat_map(|(x, y)| pixel(x as isize, y as isize)).collect()
    }
}

/// The offsets of a square window.
pub(crate) fn square(radius: isize) -> impl Iterator<Item = (isize, isize)> + Clone {
    (-radius..=radius).flat_map(move |y| (-radius..=radius).map(move |x| (x, y)))
}

/// What `operation` makes of `image`, which must be the same on every device.
#[track_caller]
pub(crate) fn on_all_devices(
    image: &Image,
    operation: impl Fn(ImageView) -> Result<Image>,
) -> Image {
    let result = operation(image.view()).unwrap();
    for device in devices().into_iter().filter(|&device| device != Device::Cpu) {
        let there = operation(image.to(device).unwrap().view()).unwrap();
        assert_same(&there, &result, "between devices");
    }
    result
}

/// A copy of an image of floats in which some pixels, far apart, have a sample that is wild.
pub(crate) fn with_wild_samples(image: &Image) -> Image {
    let (mut samples, wild) = (values(image), [f64::NAN, f64::INFINITY, 1e30, f64::NEG_INFINITY]);
    samples
        .iter_mut()
        .skip(40)
        .step_by(97)
        .zip(wild.iter().cycle())
        .for_each(|(it, wild)| *it = *wild);
    image_of(image.size(), image.format(), &samples)
}
