use lumat_core::testing::{Random, Window, devices, image_of, noise, values};
use lumat_core::{Color, Device, Image, PixelFormat, SampleType, Size};

use super::reduction::Measured;
use super::*;

/// An image of noise, perhaps with a mask, and its samples as numbers.
pub(super) struct Case {
    pub(super) image: Image,
    mask: Option<Image>,
    pub(super) samples: Vec<f64>,
    set: Vec<f64>,
}

impl Case {
    pub(super) fn new(image: Image, is_masked: bool, random: &mut Random) -> Self {
        let mut next = || if is_masked { random.pick(&[0.0, 0.0, 1.0, 128.0]) } else { 1.0 };
        let set: Vec<_> = (0..image.size().area()).map(|_| next()).collect();
        let mask = is_masked.then(|| image_of(image.size(), PixelFormat::GRAY8, &set));
        Self { samples: values(&image), image, mask, set }
    }

    /// Every sample type with two channel counts, one of them masked, and some long shapes.
    pub(super) fn all() -> Vec<Self> {
        let mut random = Random::new(1);
        let mut shapes = vec![(Size::new(600_000, 1), 1, 0), (Size::new(1, 600_000), 1, 0)];
        for index in 0..SampleType::ALL.len() {
            shapes.push((Size::new(4133, 7), 1 + (index + 2) % 4, index));
            shapes.push((Size::new(random.size().width, 131), 1 + (index + 1) % 4, index));
        }
        let case = |(number, (size, channels, index)): (usize, (Size, usize, usize))| {
            let format = PixelFormat::from_channels(channels, SampleType::ALL[index]).unwrap();
            let is_masked = number >= 2 && (number + index) % 2 == 0;
            Self::new(noise(size, format, random.bits()), is_masked, &mut random)
        };
        shapes.into_iter().enumerate().map(case).collect()
    }

    /// The place and value of each sample of channel `c` that counts, in row order.
    pub(super) fn included(&self, c: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        let (width, channels) = (self.image.width(), self.image.channels());
        let pixels = (0..self.set.len()).filter(|&pixel| self.set[pixel] != 0.0);
        pixels.map(move |pixel| (pixel % width, pixel / width, self.samples[pixel * channels + c]))
    }

    /// Calls `test` with views on each device, and a name for failures.
    pub(super) fn on_devices(&self, mut test: impl FnMut(Measured<'_>, &str)) {
        let mut random = Random::new(self.samples.len() as u64);
        for device in devices() {
            let mut place = |image| Window::holding(image, device, &mut random);
            let (image, mask) = (place(&self.image), self.mask.as_ref().map(place));
            let input = Measured::new(image.view(), mask.as_ref().map(Window::view)).unwrap();
            test(input, &format!("{:?}, masked: {}", input.image, mask.is_some()));
        }
    }
}

/// A gray image of rows that are `width` long.
pub(super) fn gray(sample: SampleType, width: usize, samples: &[f64], device: Device) -> Image {
    let format = PixelFormat::new(Color::Gray, sample);
    image_of((width, samples.len() / width), format, samples).to(device).unwrap()
}

#[track_caller]
pub(super) fn assert_within(found: f64, expected: f64, tolerance: f64, case: &str) {
    let is_close = found == expected || (found - expected).abs() <= tolerance;
    assert!(is_close, "{case}: {found} for {expected}");
}

#[test]
fn every_operation_refuses_a_wrong_mask_and_video_by_name() {
    let (image, small) =
        (noise((4, 4), PixelFormat::RGB8, 1), noise((4, 3), PixelFormat::GRAY8, 1));
    let video = noise((4, 4), PixelFormat::new(Color::Nv12, SampleType::U8), 1);
    for (image, mask, cause) in
        [(&image, &small, "the mask must be"), (&video, &small, "nv12 is sub")]
    {
        let errors = [
            ("sum", sum_masked(image, mask, &Sum::default()).err()),
            ("count_nonzero", count_nonzero_masked(image, mask, &CountNonzero::default()).err()),
            ("norm", norm_masked(image, mask, &Norm::default()).err()),
            ("norm_diff", norm_diff_masked(image, image, mask, &NormDiff::default()).err()),
            ("min_max", min_max_masked(image, mask, &MinMax::default()).err()),
            ("moments", moments_masked(image, mask, &Moments::default()).err()),
            ("normalize", normalize(image, mask, &Normalize::default()).err()),
            ("reduce", reduce(image, mask, &Reduce::default()).err()),
        ];
        for (name, error) in errors {
            let error = error.unwrap().to_string();
            assert!(error.starts_with(&format!("{name}: {cause}")), "{error}");
        }
    }
}
