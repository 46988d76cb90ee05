use lumat_core::Device;
use lumat_core::testing::{count_passes, devices, values};

use super::*;
use crate::statistics::tests::{Case, assert_within, gray};

#[test]
fn the_pixels_under_the_mask_get_the_range_or_the_norm() {
    for (index, case) in Case::all().iter().enumerate() {
        let (kind, channels) = (NormalizeKind::ALL[index % 4], case.image.channels());
        let included = || (0..channels).flat_map(|c| case.included(c).map(move |it| (c, it)));
        let samples = || included().map(|(_, (.., sample))| sample);
        let (low, origin, size) = match kind {
            NormalizeKind::MinMax => {
                let lowest = samples().fold(f64::MAX, f64::min);
                (-2.0, lowest, samples().fold(f64::MIN, f64::max) - lowest)
            }
            NormalizeKind::L1 => (0.0, 0.0, samples().map(f64::abs).sum()),
            NormalizeKind::L2 => (0.0, 0.0, samples().map(|it| it * it).sum::<f64>().sqrt()),
            NormalizeKind::Inf => (0.0, 0.0, samples().map(f64::abs).fold(0.0, f64::max)),
        };
        let mut expected = vec![0.0; case.samples.len()];
        for (c, (x, y, sample)) in included() {
            let at = (y * case.image.width() + x) * channels + c;
            expected[at] = (sample - origin) / size * (7.0 - low) + low;
        }
        let within = 1e-6 * expected.iter().fold(0.0, |largest, it| it.abs().max(largest));
        let options = Normalize::default().kind(kind).low(low).high(7.0).r#type(F32);
        case.on_devices(|input, name| {
            let found = values(&normalize(input.image, input.mask, &options).unwrap());
            found.iter().zip(&expected).for_each(|(&it, &to)| assert_within(it, to, within, name));
        });
    }
}

#[test]
fn special_ranges_have_defined_results() {
    for device in devices() {
        let stretched = |row: [f64; 3]| {
            let options = Normalize::default().kind(NormalizeKind::MinMax).low(5.0).r#type(U8);
            values(&normalize(&gray(F32, 3, &row, device), None, &options).unwrap())
        };
        assert_eq!(stretched([16e6, 16e6 + 1.0, 16e6 + 2.0]), [5.0, 130.0, 255.0]);
        assert_eq!(stretched([-1e30, f64::NAN, 1e30]), [5.0, 0.0, 255.0]);
        assert_eq!(stretched([3.0; 3]), [5.0; 3]);
        assert_eq!(stretched([1.0, 2.0, f64::INFINITY]), [5.0, 5.0, 0.0]);
    }
}

#[test]
fn neither_the_range_nor_the_factor_overflows() {
    let (largest, tiny) = (f64::from(f32::MAX), 2f64.powi(-40));
    for device in devices() {
        for (row, high) in [([-largest, 0.0, largest], 1.0), ([0.0, tiny, 2.0 * tiny], 1e30)] {
            let options = Normalize::default().kind(NormalizeKind::MinMax).high(high);
            let found = values(&normalize(&gray(F32, 3, &row, device), None, &options).unwrap());
            for (found, share) in found.into_iter().zip([0.0, 0.5, 1.0]) {
                assert_within(found, share * high, 1e-6 * high, &format!("{row:?} on {device}"));
            }
        }
    }
}

#[test]
fn it_fuses_with_the_stages_that_follow() {
    for device in devices() {
        let image = gray(U8, 2, &[3.0, 4.0], device);
        let mut result = None;
        let passes = count_passes(|| {
            let mut chain = Chain::new(image.view());
            Normalize::default()
                .kind(NormalizeKind::L2)
                .high(100.0)
                .extend(&mut chain, &[])
                .unwrap();
            chain.convert(F64).unwrap();
            result = chain.finish().ok();
        });
        assert_eq!((passes, values(&result.unwrap())), (1, vec![60.0, 80.0]));
    }
}

#[test]
fn bounds_that_mean_nothing_are_refused() {
    let image = gray(U8, 1, &[1.0], Device::Cpu);
    for (options, cause) in [
        (Normalize::default().high(f64::NAN), "must be finite"),
        (Normalize::default().kind(NormalizeKind::L2).low(1.0), "`low` is for kind=min_max"),
    ] {
        assert!(normalize(&image, None, &options).unwrap_err().to_string().contains(cause));
    }
}
