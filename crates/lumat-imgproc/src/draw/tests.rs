use lumat_core::testing::{devices, values};
use lumat_core::{Color, Image, SampleType};

use super::*;

/// Asserts that `draw` makes this picture on a black one, from records on the host and beside it.
#[track_caller]
fn assert_draws(
    rows: &[&[f64]],
    draw: impl Fn(&Image, &Records) -> Result<Image>,
    expected: &[&str],
) {
    let records = Records::new(rows[0].len(), &rows.concat()).unwrap();
    for device in devices() {
        let size = (expected[0].len(), expected.len());
        let canvas = Image::zeros(size, PixelFormat::GRAY8, device).unwrap();
        for records in [&records, &records.to(device).unwrap()] {
            let drawn = values(&draw(&canvas, records).unwrap());
            let mark = |&value: &f64| if value == 255.0 { '#' } else { '.' };
            let lines: Vec<String> =
                drawn.chunks(size.0).map(|it| it.iter().map(mark).collect()).collect();
            assert_eq!(lines, expected, "on {device}");
        }
    }
}

#[test]
fn figures_look_as_they_should() {
    assert_draws(
        &[&[1., 0., 4., 3.], &[6., 2., 1e30, 9.], &[f64::NAN, 0., 9., 9.], &[0., 0., 0., 5.]],
        |image, boxes| draw_boxes(image, boxes, &DrawBoxes::default()),
        &[".####...", ".#..#...", ".####.##", "......#."],
    );
    assert_draws(
        &[&[6., 2., 0., 0.], &[7., -1e9, 7., 1e9], &[0., f64::INFINITY, 1., 1.]],
        |image, lines| draw_lines(image, lines, &DrawLines::default()),
        &["##.....#", "..###..#", ".....###"],
    );
    assert_draws(
        &[&[2., 2., 5., 2.]],
        |image, lines| draw_lines(image, lines, &DrawLines::default().thickness(2)),
        &["........", ".#####..", ".#####..", "........"],
    );
    assert_draws(
        &[&[2., 2., 2.]],
        |image, circles| draw_circles(image, circles, &DrawCircles::default()),
        &["..#..", ".#.#.", "#...#", ".#.#.", "..#.."],
    );
    assert_draws(
        &[&[0.4, 0.6], &[4., 0.]],
        |image, points| draw_points(image, points, &DrawPoints::default().radius(1)),
        &["#..##", "##..#", "#...."],
    );
}

#[test]
fn columns_are_found_by_name_and_only_rows_in_use_are_drawn() {
    for device in devices() {
        let format = PixelFormat::new(Color::Rgba, SampleType::U8);
        let mut canvas = Image::zeros((3, 1), format, Device::Cpu).unwrap();
        let mut records = Records::empty_beside(canvas.view(), &["score", "y", "x"], 2).unwrap();
        records.set(&[9., 0., 0., 9., 0., 2.]).unwrap();
        records.set(&[9., 0., 1.]).unwrap();
        let records = records.to(device).unwrap();
        canvas = canvas.to(device).unwrap();
        draw_points_in_place(&mut canvas, &records, &DrawPoints::default().radius(0)).unwrap();
        assert_eq!(canvas.to_vec::<u8>().unwrap(), [0, 0, 0, 0, 0, 255, 0, 255, 0, 0, 0, 0]);

        let error = draw_circles(&canvas, &records, &DrawCircles::default()).unwrap_err();
        assert!(error.to_string().contains("no `radius`, only: score, y, x"));
        let flat = Records::new(4, &[0., 0., 2., 0.]).unwrap();
        let error = draw_points(&canvas, &flat, &DrawPoints::default()).unwrap_err();
        assert!(error.to_string().contains("x, y and nothing more, but these have 4"));
        let nothing = Records::new(1, &[]).unwrap();
        let copy = draw_boxes(&canvas, &nothing, &DrawBoxes::default()).unwrap();
        assert_eq!(values(&copy), values(&canvas));
    }
}

#[test]
fn lost_points_are_not_drawn() {
    for device in devices() {
        let canvas = Image::zeros((3, 1), PixelFormat::GRAY8, Device::Cpu).unwrap();
        let mut records = Records::empty_beside(canvas.view(), &["x", "y", "found"], 2).unwrap();
        records.set(&[0., 0., 0., 2., 0., 1.]).unwrap();
        let drawn =
            draw_points(&canvas.to(device).unwrap(), &records, &DrawPoints::default().radius(0));
        assert_eq!(values(&drawn.unwrap()), [0., 0., 255.]);
    }
}
