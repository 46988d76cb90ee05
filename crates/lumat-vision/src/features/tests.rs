use lumat_core::testing::{Random, Window, assert_same, devices, image_of, noise, values};
use lumat_core::{Color, Device, Image, PixelFormat, Records, Rect, SampleType, Size, fill};
use lumat_imgproc::{WarpPerspective, warp_perspective};

use super::*;
use crate::testing::texture;

const TURN: [[f64; 3]; 3] = [[0.85, 0.3, -10.0], [-0.28, 0.9, 70.0], [1e-4, -1e-4, 1.0]];

fn turned([x, y]: [f64; 2]) -> [f64; 2] {
    let [u, v, w] = TURN.map(|row| row[0] * x + row[1] * y + row[2]);
    [u / w, v / w]
}

/// Tries each threshold and each arc.
fn naive_response(image: &[f64], width: usize, at: usize) -> Option<i32> {
    let quarter = [(0, -3), (1, -3), (2, -2), (3, -1)];
    let circle: Vec<_> = (0..16)
        .map(|k| (0..k / 4).fold(quarter[k % 4], |(x, y): (isize, isize), _| (-y, x)))
        .map(|(x, y)| image[at.wrapping_add_signed(y * width as isize + x)] - image[at])
        .collect();
    let passes = |limit: i32, sign: f64| {
        (0..16).any(|it| (it..it + 9).all(|k| sign * circle[k % 16] > limit.into()))
    };
    (0..255).take_while(|&limit| passes(limit, 1.0) || passes(limit, -1.0)).last()
}

#[test]
fn fast_equals_its_definition() {
    let (width, height) = (139, 67);
    let image = noise((width, height), PixelFormat::GRAY8, 1);
    let is_inside = |at: usize| {
        (3..width - 3).contains(&(at % width)) && (3..height - 3).contains(&(at / width))
    };
    let pixels = values(&image);
    let all: Vec<_> = (0..width * height)
        .map(|at| is_inside(at).then(|| naive_response(&pixels, width, at))?)
        .collect();
    for (threshold, suppression) in [(0, true), (25, true), (25, false)] {
        let response = |at: usize| all[at].filter(|&it| it >= threshold);
        let corner = |at: usize| {
            let own = response(at)?;
            let mut rivals =
                [1, width - 1, width, width + 1].into_iter().flat_map(|it| [at - it, at + it]);
            let stands_out = !suppression || rivals.all(|it| response(it).unwrap_or(0) < own);
            stands_out.then_some(vec![(at % width) as f64, (at / width) as f64, own.into()])
        };
        let expected: Vec<_> = (0..width * height).filter_map(corner).collect();
        let options = FastOptions::default().threshold(threshold as u32).suppression(suppression);
        for image in devices().into_iter().map(|device| image.to(device).unwrap()) {
            assert_eq!(
                Fast::new(&options).unwrap().detect(&image).unwrap().read().unwrap(),
                expected
            );
            let few = Fast::new(&options.clone().count(7)).unwrap().detect(&image).unwrap();
            assert_eq!(
                (&few.read().unwrap()[..], few.omitted().unwrap()),
                (&expected[..7], expected.len() - 7)
            );
        }
    }
}

#[test]
fn orb_is_alike_on_every_device_and_keeps_to_its_mask() {
    let (image, mut random) = (texture(Size::new(417, 331), 1), Random::new(1));
    let mut mask = Image::zeros(image.size(), PixelFormat::GRAY8, Device::Cpu).unwrap();
    fill(mask.crop_mut(Rect::new(0, 0, 250, 331)).unwrap(), 1).unwrap();
    for options in [
        OrbOptions::default(),
        OrbOptions::default().harris(false).edge(19).count(3000).threshold(5),
    ] {
        let mut orb = Orb::new(&options).unwrap();
        let (keypoints, descriptors) = orb.detect_masked(&image, &mask).unwrap();
        let expected = keypoints.read().unwrap();
        assert!(
            expected.len() > 300 && expected.iter().all(|row| row[0] < 250.0),
            "{}",
            expected.len()
        );
        assert!(expected.is_sorted_by(|a, b| (a[5], -a[4]) <= (b[5], -b[4])));
        for device in devices() {
            let [image, mask] = [&image, &mask].map(|it| Window::holding(it, device, &mut random));
            let blank = Image::zeros((90, 90), PixelFormat::GRAY8, device).unwrap();
            assert!(orb.detect(&blank).unwrap().1.image().unwrap().is_none());
            let found = orb.detect_masked(image.view(), mask.view()).unwrap();
            assert_eq!(found.0.read().unwrap(), expected);
            assert_same(
                found.1.image().unwrap().unwrap(),
                descriptors.image().unwrap().unwrap(),
                "descriptors",
            );
        }
    }
}

#[test]
fn a_turned_photo_is_aligned_and_another_is_refused() {
    let size = Size::new(400, 300);
    let mut aligner = AlignPhoto::new(&AlignPhotoOptions::default()).unwrap();
    for device in devices() {
        let [image, other] = [1, 9].map(|seed| texture(size, seed).to(device).unwrap());
        let reference = warp_perspective(&image, &WarpPerspective::default().matrix(TURN)).unwrap();
        let h = aligner.apply(&image, &reference).unwrap().homography.read().unwrap();
        for [x, y] in [[60.0, 60.0], [340.0, 90.0], [200.0, 240.0]] {
            let ([u, v], w) = (turned([x, y]), h[6] * x + h[7] * y + h[8]);
            let miss =
                ((h[0] * x + h[1] * y + h[2]) / w - u).hypot((h[3] * x + h[4] * y + h[5]) / w - v);
            assert!(miss < 1.0, "{miss} at {x}, {y}");
        }
        assert!(
            aligner.apply(&other, &reference).unwrap_err().to_string().contains("matches agree")
        );
    }
}

#[test]
fn matches_equal_a_sorted_table_of_distances() {
    use DescriptorNorm::*;
    let (mut random, counts) = (Random::new(2), [131, 203]);
    for (norm, length, sample, radius) in [
        (Hamming, 32, SampleType::U8, 25),
        (Hamming, 61, SampleType::U8, 52),
        (L1, 7, SampleType::U8, 5),
        (L2, 128, SampleType::F32, 16),
    ] {
        // Few values make many ties.
        let sets =
            counts.map(|count| Vec::from_iter((0..count * length).map(|_| random.below(4) as f64)));
        let distance = |query: usize, train: usize| {
            let pairs =
                sets[0][query * length..].iter().zip(&sets[1][train * length..]).take(length);
            match norm {
                Hamming => pairs.map(|(&a, &b)| f64::from((a as u8 ^ b as u8).count_ones())).sum(),
                L1 => pairs.map(|(a, b)| (a - b).abs()).sum(),
                L2 => f64::from((pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f64>() as f32).sqrt()),
            }
        };
        let mut table = Vec::from_iter((0..counts[0]).map(|query| {
            Vec::from_iter(
                (0..counts[1])
                    .map(|train| vec![query as f64, train as f64, distance(query, train)]),
            )
        }));
        let back = |train: usize| {
            (0..counts[0]).min_by(|&a, &b| distance(a, train).total_cmp(&distance(b, train)))
        };
        table.iter_mut().for_each(|row| row.sort_by(|a, b| a[2].total_cmp(&b[2])));
        let options = || MatchDescriptors::default().norm(norm);
        type Keep<'a> = &'a dyn Fn(&[Vec<f64>], usize) -> bool;
        let cases: [(_, Keep); 5] = [
            (options().k(3), &|_, rank| rank < 3),
            (options().radius(radius), &|row, rank| row[rank][2] <= radius.into()),
            (options().radius(radius).k(2), &|row, rank| rank < 2 && row[rank][2] <= radius.into()),
            (options().ratio(0.98), &|row, rank| {
                rank == 0 && (row[0][2] as f32) < 0.98 * row[1][2] as f32
            }),
            (options().cross_check(true), &|row, rank| {
                rank == 0 && back(row[0][1] as usize) == Some(row[0][0] as usize)
            }),
        ];
        let images = [0, 1].map(|side| {
            image_of((length, counts[side]), PixelFormat::new(Color::Gray, sample), &sets[side])
        });
        for (options, keeps) in cases {
            let kept = table.iter().flat_map(|row| {
                (0..row.len()).filter(|&it| keeps(row, it)).map(|it| row[it].clone())
            });
            let expected: Vec<_> = kept.collect();
            assert!(expected.len() > 5, "{options:?}");
            for device in devices() {
                let [query, train] =
                    images.each_ref().map(|it| Window::holding(it, device, &mut random));
                let found = match_descriptors(query.view(), train.view(), &options).unwrap();
                assert!(found.read().unwrap() == expected, "{options:?} on {device}");
            }
        }
    }
}

#[test]
fn nothing_matches_nan_or_an_empty_set() {
    for device in devices() {
        let floats = |values: &[f64]| {
            image_of((1, values.len()), PixelFormat::GRAY8.with_sample(SampleType::F32), values)
                .to(device)
                .unwrap()
        };
        let (query, train) = (floats(&[1.0, f64::NAN]), floats(&[f64::NAN, 4.0]));
        let found = match_descriptors(&query, &train, &MatchDescriptors::default().k(9)).unwrap();
        assert_eq!(found.read_flat().unwrap(), [0.0, 1.0, 3.0]);
        let mut orb = Orb::new(&OrbOptions::default()).unwrap();
        let [none, some] = [9, 200].map(|side| {
            orb.detect(&texture(Size::new(side, side), 1).to(device).unwrap()).unwrap()
        });
        for (query, train) in [(&none, &some), (&some, &none)] {
            let matches =
                match_features(query, train, &MatchDescriptors::default().cross_check(true))
                    .unwrap();
            let (inliers, homography) =
                find_homography(&matches, &FindHomography::default()).unwrap();
            assert_eq!((matches.count().unwrap(), inliers.count().unwrap()), (0, 0));
            assert!(homography.read().unwrap().iter().all(|it| it.is_nan()));
        }
        let mismatched = (Records::new(2, &[1.0, 2.0]).unwrap(), none.1);
        let error = match_features(&mismatched, &some, &MatchDescriptors::default()).unwrap_err();
        assert!(error.to_string().contains("1 keypoint(s) for 0 descriptor(s)"));
        let error = match_descriptors(&query, &some.1, &MatchDescriptors::default()).unwrap_err();
        assert!(error.to_string().contains("one length, sample type and device"));
    }
}

#[test]
fn a_homography_is_found_among_outliers_alike_on_every_device() {
    let (mut random, mut rows) = (Random::new(3), Vec::new());
    for index in 0..600 {
        let [from, wild] = [(); 2].map(|()| [900.0 * random.unit(), 700.0 * random.unit()]);
        let to =
            if index % 3 == 0 { turned(from).map(|it| it + random.unit() - 0.5) } else { wild };
        rows.extend([from, if index == 1 { [f64::NAN, 1e300] } else { to }].concat());
    }
    let find = |rows: &[f64], device| {
        let matches = Records::new(4, rows).unwrap().to(device).unwrap();
        let (inliers, homography) = find_homography(&matches, &FindHomography::default()).unwrap();
        (inliers.read().unwrap(), homography.read().unwrap())
    };
    let expected @ (inliers, homography) = &find(&rows, Device::Cpu);
    assert!(inliers.iter().map(|row| row[4]).eq((0..600).step_by(3).map(f64::from)));
    assert!(
        homography.iter().zip(TURN.as_flattened()).all(|(a, b)| (a - b).abs() <= 0.02 * b.abs()),
        "{homography:?}"
    );
    for device in devices() {
        assert_eq!(&find(&rows, device), expected);
        let four = Vec::from_iter(
            [[0., 0.], [50., 0.], [0., 80.], [70., 60.]]
                .into_iter()
                .flat_map(|it| [it, turned(it)].concat()),
        );
        assert!(
            find(&four, device)
                .1
                .iter()
                .zip(TURN.as_flattened())
                .all(|(a, b)| (a - b).abs() < 1e-9)
        );
        let on_a_line = Vec::from_iter((0..40).map(|it| f64::from(it / 4)));
        assert!(find(&on_a_line, device).0.is_empty());
    }
}
