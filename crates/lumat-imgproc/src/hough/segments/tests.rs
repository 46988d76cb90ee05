use std::collections::HashMap;

use lumat_core::testing::Random;
use lumat_core::{Device, Image, PixelFormat, Size};

use super::*;
use crate::hough::testing::{assert_refused, drawn, found_everywhere, speckled};

fn segments(edges: &Image, options: &HoughSegments) -> Vec<Vec<f64>> {
    found_everywhere(edges, |edges| hough_segments(edges, options)).0
}

fn is_near(found: &[f64], [x1, y1, x2, y2]: [f64; 4], tolerance: f64) -> bool {
    let agrees = |ends: [f64; 4]| found.iter().zip(ends).all(|(a, b)| (a - b).abs() <= tolerance);
    agrees([x1, y1, x2, y2]) || agrees([x2, y2, x1, y1])
}

#[test]
fn segments_at_any_angle_are_found_and_nearly_all_whole() {
    let (mut random, mut whole) = (Random::new(7), 0);
    for _ in 0..400 {
        let ((down, right), length) = ((PI * random.unit()).sin_cos(), 57.0 + 57.0 * random.unit());
        let (x, y) = (115.0 + random.unit(), 2.0 + random.unit());
        let ends = [x, y, x + length * right, y + length * down];
        let found = segments(&drawn((232, 119), &[ends]), &HoughSegments::default().threshold(20));
        let ends = ends.map(f64::round);
        assert!(is_near(&found[0], ends, length / 4.0), "{found:?} for {ends:?}");
        whole += u32::from(found.len() == 1 && is_near(&found[0], ends, 2.0));
    }
    assert!(whole >= 392, "{whole} of 400");
}

#[test]
fn crossing_and_thick_lines_stay_whole() {
    let mut drawing = vec![
        [0.0, 60.0, 299.0, 60.0],
        [20.0, 0.0, 20.0, 199.0],
        [40.0, 10.0, 190.0, 160.0],
        [200.0, 101.0, 260.0, 101.0],
    ];
    let expected = drawing.clone();
    drawing.extend([[200.0, 100.0, 260.0, 100.0], [200.0, 102.0, 260.0, 102.0]]);
    let found = segments(&drawn((300, 200), &drawing), &HoughSegments::default().gap(0));
    assert_eq!(found.len(), 4, "{found:?}");
    assert!(found.iter().zip(expected).all(|(found, ends)| is_near(found, ends, 1.0)), "{found:?}");
}

#[test]
fn gaps_lengths_and_votes_are_exact() {
    for gap in [4u32, 254, 300] {
        let (second, end) = (f64::from(40 + gap), f64::from(69 + gap));
        let (long, short) = ([0.0, 5.0, 39.0, 5.0], [second, 5.0, end, 5.0]);
        let edges = drawn((400, 9), &[long, short]);
        let options = |gap: u32| HoughSegments::default().threshold(29).gap(gap);
        assert_eq!(segments(&edges, &options(gap)), [[0.0, 5.0, end, 5.0]]);
        assert_eq!(segments(&edges, &options(gap - 1).length(29)), [long, short]);
        assert_eq!(segments(&edges, &options(gap - 1).length(29.1)), [long]);
        assert_eq!(segments(&edges, &options(gap - 1).threshold(30)), [long]);
        let first = options(gap - 1).count(1);
        let found = found_everywhere(&edges, |edges| hough_segments(edges, &first));
        assert_eq!(found, (vec![long.to_vec()], 1));
    }
}

/// The first and the last step of each segment, in order of size.
fn naive_steps(edges: &Image, options: &HoughSegments) -> Vec<[isize; 2]> {
    let (pixels, width) = (edges.to_vec::<u8>().unwrap(), edges.width() as isize);
    let places = || (0..).zip(&pixels).filter(|(_, pixel)| **pixel != 0).map(|(at, _)| at);
    let (mut owners, mut runs) = (HashMap::new(), Vec::new());
    for (angle, direction) in
        Directions::shared(0.0, PI, options.theta, 1.0).unwrap().iter().enumerate()
    {
        // Each edge pixel's step, the strip that it is the first pixel of, and its place.
        let mut points: Vec<_> = places()
            .map(|at: isize| {
                if direction.is_steep != 0 {
                    (at / width, at % width, at)
                } else {
                    (at % width, at / width, at)
                }
            })
            .map(|(step, across, at)| (step, across - direction.shift(step), at))
            .collect();
        points.sort();
        for strip in -200..200isize {
            let own: Vec<_> =
                points.iter().filter(|it| it.1 == strip || it.1 == strip + 1).copied().collect();
            let all = own.chunk_by(|a, b| b.0 - a.0 - 1 <= options.gap as isize);
            for run in all.filter(|run| run.len() > options.threshold as usize) {
                let (claim, steps) =
                    ((run.len(), angle, strip & 3), run[0].0..=run[run.len() - 1].0);
                let is_beside = |first| (strip - 1..=strip + 2).contains(first);
                for point in points.iter().filter(|it| steps.contains(&it.0) && is_beside(&it.1)) {
                    let owner = owners.entry(point.2).or_insert(claim);
                    *owner = claim.max(*owner);
                }
                runs.push((claim, run.to_vec()));
            }
        }
    }
    runs.iter_mut().for_each(|(claim, run)| run.retain(|point| owners[&point.2] == *claim));
    runs.retain(|(_, run)| run.len() > options.threshold as usize);
    runs.sort_by_key(|(_, run)| (std::cmp::Reverse(run.len()), run[0].2));
    runs.iter().map(|(_, run)| [run[0].0, run[run.len() - 1].0]).collect()
}

#[test]
fn speckles_give_the_segments_of_the_definition() {
    let mut random = Random::new(8);
    for (size, share, threshold, gap) in [
        ((127, 40), 0.2, 6, 2),
        ((33, 128), 0.1, 4, 9),
        ((50, 50), 0.03, 0, 0),
        ((60, 45), 0.05, 3, 400),
    ] {
        let edges = speckled(Size::from(size), share, &mut random);
        let options = HoughSegments { threshold, gap, theta: 0.23, ..Default::default() };
        let (found, expected) = (segments(&edges, &options), naive_steps(&edges, &options));
        assert!(!found.is_empty() && found.len() == expected.len(), "{options:?}");
        for (ends, steps) in found.iter().zip(expected) {
            let steps = steps.map(|step| step as f64);
            assert!([ends[0], ends[2]] == steps || [ends[1], ends[3]] == steps, "{ends:?}");
        }
    }
}

#[test]
fn thin_images_work() {
    let options = HoughSegments::default().theta(PI / 2.0);
    let tall = Image::full((1, 600_000), PixelFormat::GRAY8, Device::Cpu, 1).unwrap();
    assert_eq!(segments(&tall, &options), [[0.0, 0.0, 0.0, 599_999.0]]);
    let wide = Image::full((600_000, 1), PixelFormat::GRAY8, Device::Cpu, 1).unwrap();
    assert_eq!(segments(&wide, &options), [[0.0, 0.0, 599_999.0, 0.0]]);
}

#[test]
fn bad_options_are_named() {
    let (edges, options) = (drawn((9, 9), &[]), HoughSegments::default);
    for (options, cause) in [
        (options().length(f64::NAN), "`length`"),
        (options().gap(70_000), "`gap`"),
        (options().theta(0), "`theta`"),
    ] {
        assert_refused(hough_segments(&edges, &options), cause);
    }
}
