use lumat_core::SampleType::{F32, I8, I16, I32, U8, U16};
use lumat_core::testing::{devices, gpu, noise, values};
use lumat_core::{PixelFormat, Rect, fill};

use super::*;
use crate::statistics::tests::{Case, assert_within, gray};

/// Adds up a term of `samples`, exactly if they are integers. Gives the tolerance too.
fn reference(samples: impl Iterator<Item = f64>, term: Term, is_float: bool) -> (f64, f64) {
    let (mut exact, mut float, mut size) = (0i128, 0.0, 0.0f64);
    for sample in samples {
        let (a, b) = match term {
            Term::Value => (sample, 1.0),
            Term::Square => (sample, sample),
            Term::Nonzero => (f64::from(sample != 0.0), 1.0),
            _ => (sample.abs(), 1.0),
        };
        exact += a as i128 * b as i128;
        float += a * b;
        size = if term == Term::Largest { size.max(a) } else { size + (a * b).abs() };
    }
    match term {
        Term::Largest => (size, 0.0),
        _ if is_float => (float, 1e-12 * size),
        // Past 2^53 the conversion may round twice.
        _ => (exact as f64, if size > 9e15 { size * f64::EPSILON } else { 0.0 }),
    }
}

const TERMS: [Term; 5] = [Term::Value, Term::Magnitude, Term::Square, Term::Nonzero, Term::Largest];

#[test]
fn every_term_matches_the_reference() {
    for (index, case) in Case::all().iter().enumerate() {
        case.on_devices(|input, name| {
            // A GPU compiles a kernel for each, so there the cases share them out.
            let step = if input.image.device() == lumat_core::Device::Cpu { 1 } else { 2 };
            for &term in TERMS.iter().skip(index % step).step_by(step) {
                let found = values(&add_up(input, term, false, Ending::EachChannel).unwrap());
                for (c, found) in found.into_iter().enumerate() {
                    let samples = case.included(c).map(|(.., sample)| sample);
                    let (expected, within) =
                        reference(samples, term, input.image.sample().is_float());
                    assert_within(found, expected, within, &format!("{name}, term {}", term as u8));
                }
            }
        });
    }
}

#[test]
fn norms_of_differences_match_the_reference() {
    for (index, case) in Case::all().iter().enumerate() {
        let (format, width) = (case.image.format(), case.image.width());
        let other = noise(case.image.size(), format, 7);
        let others = values(&other);
        let differences = (0..format.channels()).flat_map(|c| {
            let others = &others;
            case.included(c).map(move |(x, y, sample)| {
                let difference = sample - others[(y * width + x) * format.channels() + c];
                if format.sample().exact_float() == F32 {
                    (difference as f32).into()
                } else {
                    difference
                }
            })
        });
        let kinds = [
            (NormKind::L1, Term::Magnitude),
            (NormKind::L2Squared, Term::Square),
            (NormKind::Inf, Term::Largest),
        ];
        let (kind, term) = kinds[index % 3];
        let (expected, within) = reference(differences, term, format.sample().is_float());
        case.on_devices(|input, name| {
            let other = other.to(input.image.device()).unwrap();
            let found = NormDiff { kind }.measure(input.minus(other.view()).unwrap()).unwrap();
            assert_within(found.read().unwrap()[0], expected, within, &format!("{name}, {kind}"));
        });
    }
}

#[test]
fn the_ends_of_each_range_neither_wrap_nor_saturate() {
    let ends = [(U8, 0.0), (I8, -128.0), (U16, 0.0), (I16, -32768.0), (I32, -2147483648.0)];
    for device in devices() {
        for (sample, low) in ends {
            let (high, count) = (sample.full_scale(), 8192.0);
            let [lows, highs] = [low, high].map(|it| gray(sample, 8192, &[it; 8192], device));
            let options = NormDiff::default().kind(NormKind::L2);
            let found = norm_diff(&lows, &highs, &options).unwrap().read().unwrap();
            assert_eq!(found, [(count * (high - low) * (high - low)).sqrt()], "{sample}");
            let found = sum(&lows, &Sum::default().of(SumOf::Abs)).unwrap().read().unwrap();
            assert_eq!(found, [-low * count], "{sample}");
        }
    }
}

#[test]
fn nan_counts_unless_it_is_masked() {
    for device in devices() {
        let image = gray(F32, 5, &[-3.0, f64::NAN, -0.0, 4.0, f64::INFINITY], device);
        let mask = gray(U8, 5, &[1.0, 0.0, 9.0, 255.0, 0.0], device);
        for (&kind, expected) in NormKind::ALL.iter().zip([7.0, 5.0, 25.0, 4.0]) {
            let options = Norm::default().kind(kind);
            assert!(norm(&image, &options).unwrap().read().unwrap()[0].is_nan(), "{kind}");
            assert_eq!(norm_masked(&image, &mask, &options).unwrap().read().unwrap(), [expected]);
        }
        assert_eq!(count_nonzero(&image, &CountNonzero::default()).unwrap().read().unwrap(), [4.0]);
    }
}

#[test]
fn huge_images_are_counted_to_their_last_row() {
    let Some(device) = gpu() else { return };
    let mut image = Image::full((65536, 65538), PixelFormat::GRAY8, device, 255.0).unwrap();
    fill(image.crop_mut(Rect::new(0, 65537, 65536, 1)).unwrap(), 0.0).unwrap();
    let count = 65536.0 * 65537.0;
    assert_eq!(count_nonzero(&image, &CountNonzero::default()).unwrap().read().unwrap(), [count]);
    assert_eq!(sum(&image, &Sum::default()).unwrap().read().unwrap(), [255.0 * count]);
    let found = crate::min_max(&image, &Default::default()).unwrap();
    assert_eq!(found.min_location.read().unwrap(), [0.0, 65537.0]);
}

#[test]
fn unlike_images_are_refused() {
    let image = noise((4, 4), PixelFormat::RGB8, 1);
    for other in [noise((4, 5), PixelFormat::RGB8, 1), noise((4, 4), PixelFormat::GRAY8, 1)] {
        let error = norm_diff(&image, &other, &NormDiff::default()).unwrap_err().to_string();
        assert!(error.starts_with("norm_diff: the images must have one size"), "{error}");
    }
}
