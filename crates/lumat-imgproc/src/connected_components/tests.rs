use lumat_core::Size;
use lumat_core::testing::{Random, Window, devices, image_of, values};

use super::*;
use crate::regions::testing::{flood, speckles, spiral};

fn mask_of(mask: &[bool], size: Size) -> Image {
    let bytes = mask.iter().map(|&is_set| u8::from(is_set)).collect();
    Image::from_vec::<u8>(size, PixelFormat::GRAY8, bytes).unwrap()
}

#[track_caller]
fn check(mask: &[bool], size: Size, options: &ConnectedComponents) {
    let mut regions = flood(mask, size, options.connectivity == 8);
    regions.retain(|region| region.len() >= options.min_area as usize);
    let (mut labels, mut rows) = (vec![0; size.area()], Vec::new());
    for (label, region) in (1..).zip(&regions) {
        region.iter().for_each(|&at| labels[at] = label);
        let span = |of: &dyn Fn(&usize) -> usize| {
            let places = || region.iter().map(of);
            let (least, most) = (places().min().unwrap(), places().max().unwrap());
            let center = places().sum::<usize>() as f64 / region.len() as f64;
            (least as f64, (most - least + 1) as f64, center)
        };
        let (x, y) = (span(&|at| at % size.width), span(&|at| at / size.width));
        rows.push([label.into(), x.0, y.0, x.1, y.1, region.len() as f64, x.2, y.2]);
    }
    rows.truncate(options.count as usize);
    for device in devices() {
        let window =
            Window::holding(&mask_of(mask, size), device, &mut Random::new(size.area() as u64));
        let (found, components) = connected_components(window.view(), options).unwrap();
        let case = format!("{size} on {device} with {options:?}");
        assert!(found.to_vec::<i32>().unwrap() == labels, "labels of {case}");
        assert!(components.read_flat().unwrap() == rows.as_flattened(), "rows of {case}");
        assert_eq!(components.omitted().unwrap(), regions.len() - rows.len(), "{case}");
    }
}

#[test]
fn speckles_of_every_density_match_a_flood_fill() {
    let mut random = Random::new(1);
    // Near 0.41 and 0.59 the components of each connectivity are at their most tangled.
    for density in [0.0, 0.1, 0.41, 0.59, 0.9, 1.0] {
        for connectivity in [4u32, 8] {
            let options = ConnectedComponents::default().connectivity(connectivity);
            for size in [random.size(), random.size(), Size::new(577, 131)] {
                let mask = speckles(size, density, &mut random);
                check(&mask, size, &options);
                check(&mask, size, &options.clone().min_area(5).count(20));
            }
        }
    }
}

#[test]
fn large_masks_are_joined_across_strips_and_tiles() {
    let mut random = Random::new(2);
    let options = ConnectedComponents::default();
    for size in [Size::new(1242, 375), Size::new(1, 600_000), Size::new(600_000, 1)] {
        check(&speckles(size, 0.41, &mut random), size, &options);
        check(&vec![true; size.area()], size, &options);
    }
    let size = Size::new(848, 480);
    let board: Vec<_> =
        (0..size.area()).map(|at| (at + at / size.width).is_multiple_of(2)).collect();
    check(&board, size, &options);
    check(&board, size, &options.connectivity(4).count(1u32 << 20));
}

#[test]
fn a_spiral_that_fills_4k_is_one_component() {
    let size = Size::new(3840, 2160);
    let line = spiral(size, 2);
    let area = line.iter().filter(|&&is_set| is_set).count() as f64;
    for device in devices() {
        let options = ConnectedComponents::default().connectivity(4);
        let mask = mask_of(&line, size).to(device).unwrap();
        let (labels, components) = connected_components(&mask, &options).unwrap();
        assert_eq!(components.count().unwrap(), 1);
        assert_eq!(components.read_flat().unwrap()[..6], [1.0, 0.0, 0.0, 3840.0, 2160.0, area]);
        assert!(labels.to_vec::<i32>().unwrap().into_iter().eq(line.iter().map(|&it| it.into())));
    }
}

#[test]
fn only_zero_is_background() {
    let given = [-0.0, f64::NAN, 0.0, -1.0, f64::INFINITY, 0.0, 1e-7];
    for sample in [SampleType::F16, SampleType::F32, SampleType::F64] {
        let mask = image_of((given.len(), 1), LABELS.with_sample(sample), &given);
        for device in devices() {
            let found = connected_components(&mask.to(device).unwrap(), &Default::default());
            assert_eq!(values(&found.unwrap().0), [0.0, 1.0, 0.0, 2.0, 2.0, 0.0, 3.0], "{sample}");
        }
    }
}

#[test]
fn bad_options_and_colour_are_refused() {
    let refusal = |format, options: ConnectedComponents| {
        let image = Image::zeros((2, 2), format, lumat_core::Device::Cpu).unwrap();
        connected_components(&image, &options).unwrap_err().to_string()
    };
    let default = ConnectedComponents::default;
    assert!(refusal(LABELS, default().connectivity(6)).contains("must be 4 or 8"));
    assert!(refusal(LABELS, default().count(0)).contains("from 1 to 16777216"));
    assert!(refusal(PixelFormat::RGB8, default()).contains("takes one channel"));
}
