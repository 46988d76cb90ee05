use lumat_core::operation::{Operation, Value};
use lumat_core::testing::{assert_same, devices, image_of, rehearsing, values};
use lumat_core::{Color, Device, Image, Operand, Rect, Size, fill};

use super::*;
use crate::testing::{moved, texture};

const SIZE: Size = Size::new(203, 141);

fn methods() -> [(&'static str, Box<dyn Operation>); 4] {
    let smooth =
        FlowFarnebackOptions::default().gaussian(true).window(24).poly_n(7).poly_sigma(1.5);
    [
        ("farneback", Box::new(FlowFarneback::new(&Default::default()).unwrap())),
        ("gaussian", Box::new(FlowFarneback::new(&smooth.iterations(3)).unwrap())),
        ("dense_lk", Box::new(FlowDenseLk::new(&Default::default()).unwrap())),
        ("tvl1", Box::new(FlowTvl1::new(&FlowTvl1Options::default().median(3).warps(3)).unwrap())),
    ]
}

fn run(method: &mut dyn Operation, first: &Image, others: &[&Image]) -> Image {
    let operands: Vec<_> = others.iter().map(|&image| Operand::from(image)).collect();
    match method.run(first.view(), &operands).unwrap().remove(0) {
        Value::Image(flow) => flow,
        other => panic!("{other:?}"),
    }
}

/// The mean distance from `shift`, away from the edges.
fn mean_error(flow: &Image, shift: [f64; 2]) -> f64 {
    let inner =
        values(flow.crop(Rect::new(24, 24, flow.width() - 48, flow.height() - 48)).unwrap());
    let errors = inner.chunks(2).map(|flow| (flow[0] - shift[0]).hypot(flow[1] - shift[1]));
    errors.sum::<f64>() / (inner.len() / 2) as f64
}

#[test]
fn a_known_shift_is_found_alike_on_every_device_and_after_other_sizes() {
    let (shift, first) = ([3.25, -1.5], texture(SIZE, 1));
    let (second, small) = (moved(&first, shift), texture(Size::new(40, 70), 2));
    for (name, mut method) in methods() {
        let expected = run(&mut *method, &first, &[&second]);
        assert!(mean_error(&expected, shift) < 0.06, "{name}: {}", mean_error(&expected, shift));
        for device in devices() {
            let [first, second, small] = [&first, &second, &small].map(|it| it.to(device).unwrap());
            run(&mut *method, &small, &[&small]);
            assert_same(&run(&mut *method, &first, &[&second]), &expected, name);
        }
    }
}

#[test]
fn frames_one_by_one_give_the_flow_of_pairs() {
    for device in devices() {
        let first = texture(Size::new(70, 66), 1).to(device).unwrap();
        let second = moved(&first, [1.0, 0.5]);
        for (name, mut method) in methods() {
            assert!(values(&run(&mut *method, &first, &[])).iter().all(|&it| it == 0.0));
            let error = method.run(texture(SIZE, 1).view(), &[]).unwrap_err();
            assert!(error.to_string().contains("the frame before is 70x66"), "{error}");
            let followed = run(&mut *method, &second, &[]);
            assert_same(&followed, &run(&mut *method, &first, &[&second]), name);
        }
    }
}

#[test]
fn a_guess_reaches_what_one_level_cannot() {
    for device in devices() {
        let (shift, first) = ([19.0, 0.0], texture(SIZE, 3).to(device).unwrap());
        let (second, guess) =
            (moved(&first, shift), Image::full(SIZE, FLOW, device, [18.3, 0.6]).unwrap());
        let mut flow = FlowDenseLk::new(&FlowDenseLkOptions::default().levels(0)).unwrap();
        assert!(mean_error(&flow.compute(&first, &second).unwrap(), shift) > 5.0);
        assert!(mean_error(&flow.compute_from(&first, &second, &guess).unwrap(), shift) < 0.05);
    }
}

#[test]
fn blank_frames_do_not_move_and_wild_numbers_stay_in_bounds() {
    let (size, floats) = (Size::new(45, 37), PixelFormat::new(Color::Gray, SampleType::F32));
    for device in devices() {
        let blank = Image::full(size, floats, device, 0.5).unwrap();
        for (name, mut method) in methods() {
            for wild in [f64::NAN, f64::INFINITY, -1e30] {
                let mut frame = blank.to(device).unwrap();
                fill(frame.crop_mut(Rect::new(3, 3, 9, 9)).unwrap(), wild).unwrap();
                let guess = Image::full(size, FLOW, device, wild).unwrap();
                assert_eq!(run(&mut *method, &frame, &[&blank, &guess]).size(), size);
            }
            let flow = values(&run(&mut *method, &blank, &[&blank]));
            assert!(flow.iter().all(|it| it.abs() < 1e-3), "{name} on {device}");
        }
    }
}

#[test]
fn a_sharp_diagonal_edge_and_an_unknown_guess_spoil_nothing() {
    let triangle = |shift: usize, format| {
        let is_inside = |x: usize, y: usize| x >= 20 + shift && x <= y + shift && y < 120;
        let pixels = (0..SIZE.area())
            .map(|at| 255.0 * f64::from(is_inside(at % SIZE.width, at / SIZE.width)));
        image_of(SIZE, format, &Vec::from_iter(pixels))
    };
    for (device, sample) in
        devices().into_iter().flat_map(|it| [(it, SampleType::U8), (it, SampleType::F32)])
    {
        let [first, second] = [0, 1]
            .map(|it| triangle(it, PixelFormat::new(Color::Gray, sample)).to(device).unwrap());
        let unknown = Image::full(SIZE, FLOW, device, [f64::NAN, 1e10]).unwrap();
        for (name, mut method) in methods() {
            let flow = run(&mut *method, &first, &[&second]);
            let longest = values(&flow).into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap();
            // Floats of 255 are far past white, which leaves flat parts less damped.
            let most = if sample == SampleType::U8 { 5.0 } else { 10.0 };
            assert!((0.9..most).contains(&longest), "{name} on {sample}: {longest}");
            assert_same(&run(&mut *method, &first, &[&second, &unknown]), &flow, name);
        }
    }
}

#[test]
fn the_median_of_three_compiles() {
    let frame = texture(Size::new(20, 20), 1);
    let options = FlowTvl1Options::default().median(3).warps(1).outer_iterations(1);
    rehearsing(|| drop(FlowTvl1::new(&options).unwrap().compute(&frame, &frame).unwrap()));
}

#[test]
fn the_wheel_has_middleburys_colours() {
    let flow = [2., 0., 0., 2., -2., 0., 0., -2., 0., 0., 1., 0., f64::NAN, 0., 0., 2e9];
    let colors = [255, 0, 0, 255, 230, 0, 0, 209, 255, 88, 0, 255, 255, 255, 255, 255, 128, 128];
    for device in devices() {
        let flow = image_of((8, 1), FLOW, &flow).to(device).unwrap();
        let picture = color_flow(&flow, &ColorFlow::default()).unwrap().to_vec::<u8>().unwrap();
        assert!(picture.iter().zip(colors).all(|(a, b)| a.abs_diff(b) <= 1), "{picture:?}");
        assert_eq!(picture[18..], [0; 6]);
        let picture = color_flow(&flow, &ColorFlow::default().max(1.5)).unwrap();
        assert_eq!(values(&picture)[..3], [191., 0., 0.]);
    }
}

#[test]
fn kitti_holds_64ths_and_marks_the_rest() {
    for device in devices() {
        let flow = image_of((4, 1), FLOW, &[1.5, -512., 0.01, 0., 512., 0., f64::NAN, 1.]);
        let stored = flow_to_kitti(&flow.to(device).unwrap(), &FlowToKitti::default()).unwrap();
        assert_eq!(
            stored.to_vec::<u16>().unwrap(),
            [32864, 0, 1, 32769, 32768, 1, 0, 0, 0, 0, 0, 0]
        );
        let expected = [[1.5, -512., 1. / 64., 0.], [f64::NAN; 4]].concat();
        let read = flow_from_kitti(&stored, &FlowFromKitti::default()).unwrap();
        assert_same(&read, &image_of((4, 1), FLOW, &expected), "read again");
    }
}

#[test]
fn a_square_that_crosses_a_background_is_drawn_on_its_way() {
    let square = |left| Rect::new(left, 20, 30, 30);
    let scene = |left, device| {
        let mut frame = texture(SIZE, 1).to(device).unwrap();
        fill(frame.crop_mut(square(left)).unwrap(), 255).unwrap();
        frame
    };
    let flow = |left, shift: f64, device: Device| {
        let mut flow = Image::zeros(SIZE, FLOW, device).unwrap();
        fill(flow.crop_mut(square(left)).unwrap(), [shift, 0.0]).unwrap();
        flow
    };
    for device in devices() {
        let (first, second) = (scene(40, device), scene(48, device));
        let (forward, backward) = (flow(40, 8.0, device), flow(48, -8.0, device));
        for (position, left) in [(0.0, 40), (0.25, 42), (1.0, 48)] {
            let options = InterpolateFrames::default().position(position);
            let found = interpolate_frames(&forward, &first, &second, &backward, &options).unwrap();
            assert_same(&found, &scene(left, device), &format!("at {position}"));
        }
    }
}
