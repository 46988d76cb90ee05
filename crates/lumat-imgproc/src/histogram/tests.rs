use lumat_core::testing::{assert_same, devices, image_of, noise, values};
use lumat_core::{Device, Size};

use super::*;
use crate::ThresholdMode;

const GRAY8: PixelFormat = PixelFormat::GRAY8;

fn gray(sample: SampleType, given: &[f64], device: Device) -> Image {
    image_of((given.len(), 1), GRAY8.with_sample(sample), given).to(device).unwrap()
}

#[test]
fn counts_are_those_of_a_plain_loop() {
    use SampleType::*;
    let edges = [-20000.0, -5.0, 0.25, 0.5, 17.0, 200.0, 1e9];
    let options = Histogram::default().edges(edges);
    for (sample, size) in [U8, I8, U16, I16, I32, F32]
        .into_iter()
        .flat_map(|sample| [Size::new(701, 403), Size::new(1, 70_000)].map(|size| (sample, size)))
    {
        let image = noise(size, PixelFormat::RGB8.with_sample(sample), 1);
        let set: Vec<_> = (0..size.area()).map(|index| (index % 7 / 3) as u8).collect();
        let mut expected = vec![0.0; 18];
        for (index, value) in values(&image).into_iter().enumerate() {
            for bin in (0..6).filter(|&bin| edges[bin] <= value && value < edges[bin + 1]) {
                expected[index % 3 * 6 + bin] += f64::from(set[index / 3] != 0);
            }
        }
        let mask = Image::from_vec(size, GRAY8, set).unwrap();
        for device in devices() {
            let (image, mask) = (image.to(device).unwrap(), mask.to(device).unwrap());
            let counts = histogram_masked(&image, &mask, &options).unwrap();
            assert_eq!(counts.read().unwrap(), expected, "{sample} on {device}");
        }
    }
}

#[test]
fn bins_hold_their_start_but_not_their_end() {
    let given = [0.0, 0.24, 0.25, 0.5, 1.0, 1.5, -0.1, f64::NAN, f64::INFINITY, 1e30];
    for device in devices() {
        let image = gray(SampleType::F32, &given, device);
        let counts = |options| histogram(&image, &options).unwrap().read().unwrap();
        assert_eq!(counts(Histogram::default().bins(4)), [2.0, 1.0, 1.0, 1.0]);
        assert_eq!(counts(Histogram::default().bins(4).high(1)), [2.0, 1.0, 1.0, 0.0]);

        let flat = Image::full((600_000, 1), GRAY8, device, 255).unwrap();
        let counts = histogram(&flat, &Histogram::default()).unwrap().read().unwrap();
        assert_eq!((counts[255], counts.iter().sum()), (600_000.0, 600_000.0));
    }
}

#[test]
fn equalising_spreads_the_levels_in_use() {
    for device in devices() {
        let equalized = |sample, given: &[f64]| {
            values(&equalize(&gray(sample, given, device), &Equalize::default()).unwrap())
        };
        assert_eq!(equalized(SampleType::U8, &[52., 50., 51., 53.]), [170., 0., 85., 255.]);
        assert_eq!(
            equalized(SampleType::I16, &[3., -1., 1., 0.]),
            [32767., -32768., 10922., -10923.]
        );
        assert_eq!(equalized(SampleType::F32, &[0.4, 0.3, 0.4]), [1., 0., 1.]);
        assert_eq!(equalized(SampleType::U8, &[7., 7.]), [7., 7.]);
    }
}

#[test]
fn otsu_parts_two_humps() {
    let given = [10., 12., 11., 14., 200., 190., 205.];
    for device in devices() {
        let image = gray(SampleType::U8, &given, device);
        assert_eq!(otsu_level(&image, &OtsuLevel::default()).unwrap().read().unwrap(), [14.0]);
        let result = |mode| values(&otsu(&image, &Otsu::default().mode(mode)).unwrap());
        assert_eq!(result(ThresholdMode::Binary), [0., 0., 0., 0., 255., 255., 255.]);
        assert_eq!(result(ThresholdMode::Truncate), [10., 12., 11., 14., 14., 14., 14.]);
    }
}

#[test]
fn one_unclipped_tile_gives_the_cumulative_histogram() {
    for device in devices() {
        let options = Clahe::default().tiles(1).clip(0);
        let result = clahe(&gray(SampleType::U8, &[9., 5., 5., 7., 200.], device), &options);
        assert_eq!(values(&result.unwrap()), [204., 102., 102., 153., 255.]);
    }
}

#[test]
fn clahe_agrees_across_devices_where_tiles_take_several_blocks() {
    for size in [Size::new(1283, 719), Size::new(1, 70_000), Size::new(70_000, 1)] {
        let (image, options) = (noise(size, GRAY8, 2), Clahe::default().tiles((2, 3)).clip(1.01));
        let expected = clahe(&image, &options).unwrap();
        for device in devices() {
            assert_same(&clahe(&image.to(device).unwrap(), &options).unwrap(), &expected, "clahe");
        }
    }
}

#[test]
fn tiles_far_outside_the_image_are_not_counted() {
    // Counting them all would take 8 x 10^10 steps.
    for (size, many, few) in
        [((1, 600_000), (131_072, 1), (2, 1)), ((600_000, 1), (1, 131_072), (1, 2))]
    {
        for device in devices() {
            let image = noise(size, GRAY8, 4).to(device).unwrap();
            let [many, few] = [many, few].map(|tiles: (usize, usize)| {
                clahe(&image, &Clahe::default().tiles(tiles)).unwrap()
            });
            assert_same(&many, &few, "clahe");
        }
    }
}

#[test]
fn bad_options_are_named() {
    let image = noise((9, 9), GRAY8, 3);
    let counted = |options: Histogram| histogram(&image, &options).unwrap_err().to_string();
    assert!(counted(Histogram::default().bins(0)).contains("bins is from 1"));
    assert!(counted(Histogram::default().low(300)).contains("low below high"));
    assert!(counted(Histogram::default().high(f64::INFINITY)).contains("must be finite"));
    assert!(counted(Histogram::default().edges([1.0, f64::NAN])).contains("must rise"));
    assert!(counted(Histogram::default().edges([0.0, 1.0]).low(0)).contains("stands in for"));
    let limited = |options: Clahe| clahe(&image, &options).unwrap_err().to_string();
    assert!(limited(Clahe::default().tiles(0)).contains("1 to 131072 tiles"));
    assert!(limited(Clahe::default().tiles(usize::MAX)).contains("1 to 131072 tiles"));
    assert!(limited(Clahe::default().clip(f64::NAN)).contains("clip is 0 or more"));
}
