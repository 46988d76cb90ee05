use std::collections::HashMap;

use lumat_core::testing::Random;
use lumat_core::{Device, Image, PixelFormat};

use super::*;
use crate::hough::testing::{assert_refused, drawn, found_everywhere, speckled};

fn lines(edges: &Image, options: &HoughLines) -> (Vec<Vec<f64>>, usize) {
    found_everywhere(edges, |edges| hough_lines(edges, options))
}

#[test]
fn drawn_lines_come_with_their_votes_and_ends() {
    let drawing = [[0.0, 30.0, 199.0, 30.0], [150.0, 0.0, 150.0, 119.0], [0.0, 99.0, 99.0, 0.0]];
    let (edges, options) = (drawn((200, 120), &drawing), HoughLines::default().threshold(90));
    let expected = [
        [30.0, PI / 2.0, 200.0, 0.0, 30.0, 199.0, 30.0],
        [150.0, 0.0, 120.0, 150.0, 0.0, 150.0, 119.0],
        [70.0, PI / 4.0, 100.0, 0.0, 98.995, 98.995, 0.0],
    ];
    let (mut found, omitted) = lines(&edges, &options);
    assert_eq!((found.len(), omitted), (3, 0));
    // A diagonal's ends may come in either order.
    if found[2][3] > found[2][5] {
        found[2][3..].rotate_left(2);
    }
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3), "{found:?}");
    }
    assert_eq!(lines(&edges, &options.clone().count(1)), (found[..1].to_vec(), 2));
    assert_eq!(lines(&edges, &options.min_theta(0).max_theta(0.5)).0, found[1..2]);
}

#[test]
fn winners_are_those_of_a_plain_count() {
    let mut random = Random::new(6);
    for (rho, theta) in [(1.0, 0.11), (2.5, 0.4), (0.3, 0.7), (0.1, 0.6), (0.02, 1.5), (700.0, 0.5)]
    {
        let edges = speckled(Size::new(641, 33), 0.1, &mut random);
        let directions = Directions::shared(-1.0, 2.0, theta, rho as f32).unwrap();
        let mut votes = HashMap::new();
        for (at, _) in edges.to_vec::<u8>().unwrap().iter().enumerate().filter(|it| *it.1 != 0) {
            for (row, direction) in (0..).zip(directions.iter()) {
                let bin = (at % 641) as f32 * direction.per_x + (at / 641) as f32 * direction.per_y;
                *votes.entry((row, bin.round_ties_even() as i32)).or_insert(0) += 1;
            }
        }
        let at = |row: i32, bin: i32| *votes.get(&(row, bin)).unwrap_or(&0);
        let mut expected: Vec<_> = (votes.iter().map(|(&(row, bin), &own)| (-own, row, bin)))
            .filter(|&(own, row, bin)| -own > at(row - 1, bin).max(at(row, bin - 1)).max(1))
            .filter(|&(own, row, bin)| -own >= at(row + 1, bin).max(at(row, bin + 1)))
            .collect();
        expected.sort();
        let options = HoughLines {
            threshold: 1,
            rho,
            theta,
            min_theta: -1.0,
            max_theta: 2.0,
            count: u32::MAX,
        };
        let (found, _) = lines(&edges, &options);
        assert!(!found.is_empty() && found.len() == expected.len(), "{options:?}");
        for (line, (votes, row, bin)) in found.iter().zip(expected) {
            let direction = directions[row as usize];
            assert_eq!(
                line[..3],
                [(bin as f32 * rho as f32).into(), direction.theta, (-votes).into()]
            );
            for end in line[3..].chunks(2) {
                let distance = end[0] * direction.cos + end[1] * direction.sin - line[0];
                let is_on_edge = [0.0, 640.0].contains(&end[0]) || [0.0, 32.0].contains(&end[1]);
                assert!(is_on_edge && distance.abs() <= rho / 2.0 + 1e-3, "{line:?}");
            }
        }
    }
}

#[test]
fn thin_and_empty_images_work() {
    let options = HoughLines::default().theta(PI / 2.0);
    let tall = Image::full((1, 600_000), PixelFormat::GRAY8, Device::Cpu, 1).unwrap();
    assert_eq!(lines(&tall, &options).0, [[0.0, 0.0, 6e5, 0.0, 0.0, 0.0, 599_999.0]]);
    let wide = Image::full((600_000, 1), PixelFormat::GRAY8, Device::Cpu, 1).unwrap();
    assert_eq!(lines(&wide, &options).0[0][2], 6e5);
    assert_eq!(lines(&drawn((1, 1), &[]), &options.threshold(0)), (vec![], 0));
}

#[test]
fn bad_input_is_named() {
    let (edges, options) = (drawn((640, 480), &[]), HoughLines::default);
    for (options, cause) in [
        (options().rho(0), "`rho`"),
        (options().rho(f64::NAN), "`rho`"),
        (options().rho(1e-3), "too many; raise `rho`"),
        (options().theta(5), "radians"),
        (options().theta(1e-300), "raise `theta`"),
        (options().min_theta(2).max_theta(1), "`max_theta`"),
        (options().max_theta(f64::INFINITY), "`max_theta`"),
        (options().count(0), "`count`"),
    ] {
        assert_refused(hough_lines(&edges, &options), cause);
    }
    let color = Image::zeros((9, 9), PixelFormat::RGB8, Device::Cpu).unwrap();
    assert_refused(hough_lines(&color, &options()), "one channel of u8");
}
