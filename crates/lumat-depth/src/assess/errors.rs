//! Error rates of disparity against ground truth.

use lumat_core::{ImageView, Result, ensure};

use super::median;
use crate::maps::check_disparity;

/// A disparity that is off by more pixels than this is bad.
const TOLERANCE: f32 = 2.0;
/// Fewer pixels than this say nothing about the truth's scale.
const FEWEST_RATIOS: usize = 64;

/// How disparity compares with the truth. Only pixels that have a true value count.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DisparityErrors {
    /// The per cent that are wrong by more than 2 pixels, or missing.
    pub bad_or_missing: f64,
    /// The per cent that are wrong by more than 2 pixels, among those given. NaN if none is.
    pub bad_among_given: f64,
    /// The per cent that are given.
    pub density: f64,
    /// The mean absolute error of those given, in pixels. NaN if none is.
    pub mean_error: f64,
    /// How many pixels have a true value.
    pub pixels: usize,
    /// Set if most of the truth is one multiple of the disparity, and that is far from 1. The truth
    /// was then probably read with the wrong scale, and should be divided by this.
    pub truth_factor: Option<f64>,
}

/// Compares disparity with the truth. Both are one channel of f32, of one size, on any device, and a
/// value that is not finite is missing. This waits for them.
pub fn disparity_errors<'a>(
    found: impl Into<ImageView<'a>>,
    truth: impl Into<ImageView<'a>>,
) -> Result<DisparityErrors> {
    compare(found.into(), truth.into()).map_err(|error| error.context("disparity_errors"))
}

fn compare(found: ImageView<'_>, truth: ImageView<'_>) -> Result<DisparityErrors> {
    check_disparity(found.format())?;
    check_disparity(truth.format()).map_err(|error| error.context("the truth"))?;
    ensure!(
        found.size() == truth.size(),
        "the disparity is {}, and the truth is {}; use the truth that was made for this size",
        found.size(),
        truth.size()
    );
    let (mut pixels, mut given, mut bad, mut sum) = (0_usize, 0_usize, 0_usize, 0.0);
    let mut ratios = Vec::new();
    for (found, truth) in found.to_vec::<f32>()?.into_iter().zip(truth.to_vec::<f32>()?) {
        pixels += usize::from(truth.is_finite());
        if truth.is_finite() && found.is_finite() {
            let error = (f64::from(found) - f64::from(truth)).abs();
            given += 1;
            bad += usize::from(error > f64::from(TOLERANCE));
            sum += error;
            if found.abs() > TOLERANCE {
                ratios.push(truth / found);
            }
        }
    }
    ensure!(pixels > 0, "no pixel of the truth has a value");
    let per_cent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
    Ok(DisparityErrors {
        bad_or_missing: per_cent(bad + pixels - given, pixels),
        bad_among_given: per_cent(bad, given),
        density: per_cent(given, pixels),
        mean_error: sum / given as f64,
        pixels,
        truth_factor: common_factor(&mut ratios),
    })
}

/// The ratio that most of `ratios` are within a tenth of, unless it is about 1.
fn common_factor(ratios: &mut [f32]) -> Option<f64> {
    let factor = median(ratios).filter(|it| !(0.7..1.4).contains(it))?;
    let near = ratios.iter().filter(|&&it| (it - factor).abs() < 0.1 * factor.abs()).count();
    (near >= FEWEST_RATIOS && 2 * near > ratios.len()).then_some(factor.into())
}

#[cfg(test)]
mod tests {
    use lumat_core::testing::{devices, image_of};
    use lumat_core::{Image, PixelFormat};

    use super::*;
    use crate::maps::MAP;

    const NONE: f64 = f64::NAN;

    fn row(values: &[f64]) -> Image {
        image_of((values.len(), 1), MAP, values)
    }

    #[test]
    fn only_pixels_with_truth_count_and_two_pixels_off_is_good() {
        let truth = row(&[10.0, 10.0, -4.0, 0.0, 10.0, NONE, f64::INFINITY]);
        for device in devices() {
            let found = row(&[10.0, 12.0, -6.5, 0.5, NONE, 50.0, NONE]).to(device).unwrap();
            let expected = DisparityErrors {
                bad_or_missing: 40.0,
                bad_among_given: 25.0,
                density: 80.0,
                mean_error: 1.25,
                pixels: 5,
                truth_factor: None,
            };
            assert_eq!(disparity_errors(&found, &truth).unwrap(), expected);
        }
        let empty = disparity_errors(&row(&[NONE]), &row(&[1.0])).unwrap();
        assert_eq!((empty.bad_or_missing, empty.density), (100.0, 0.0));
        assert!(empty.bad_among_given.is_nan() && empty.mean_error.is_nan());
    }

    #[test]
    fn a_wrong_scale_is_told_from_a_wrong_match() {
        let ramp = |value: fn(f64) -> f64| row(&Vec::from_iter((5..205).map(f64::from).map(value)));
        let factor = |truth| disparity_errors(&ramp(|it| it), &ramp(truth)).unwrap().truth_factor;
        assert_eq!(factor(|it| it * 4.0), Some(4.0));
        assert_eq!(factor(|it| it / 256.0), Some(1.0 / 256.0));
        assert_eq!(factor(|it| it + 1.0), None);
        assert_eq!(factor(|it| 900.0 - it), None);
    }

    #[test]
    fn what_cannot_be_compared_is_refused() {
        let refusal =
            |truth: Image| disparity_errors(&row(&[1.0]), &truth).unwrap_err().to_string();
        assert!(refusal(row(&[1.0, 2.0])).contains("the truth is 2x1"));
        assert!(refusal(row(&[NONE])).contains("no pixel"));
        assert!(refusal(image_of((1, 1), PixelFormat::GRAY8, &[1.0])).contains("f32"));
    }
}
