use lumat_core::testing::devices;
use lumat_core::{Device, Image, PixelFormat, Records, Rect, Size, fill};

use super::*;
use crate::testing::{moved, texture};

const SIZE: Size = Size::new(301, 203);

#[test]
fn points_follow_a_known_shift_alike_on_every_device() {
    let (shift, first) = ([7.3, -4.6], texture(SIZE, 1));
    let grid: Vec<_> = (0..60)
        .flat_map(|it| [40.5 + 23.0 * (it % 10) as f64, 40.0 + 24.3 * (it / 10) as f64])
        .collect();
    let (second, points) = (moved(&first, shift), Records::new(2, &grid).unwrap());
    for window in [(21, 21), (63, 63), (12, 17)] {
        let mut flow = FlowSparseLk::new(&FlowSparseLkOptions::default().window(window)).unwrap();
        let expected = flow.compute(&first, &second, &points).unwrap().read().unwrap();
        for (row, from) in expected.iter().zip(grid.chunks(2)) {
            let miss = (row[0] - from[0] - shift[0]).hypot(row[1] - from[1] - shift[1]);
            assert!(
                miss < 0.15 && row[2] == 1.0 && row[3] < 3.0,
                "{window:?}: {from:?} to {row:?}"
            );
        }
        for device in devices() {
            let [first, second] = [&first, &second].map(|it| it.to(device).unwrap());
            assert_eq!(flow.compute(&first, &second, &points).unwrap().read().unwrap(), expected);
        }
    }
}

#[test]
fn the_sharpest_window_does_not_overflow() {
    let stripes =
        (0..100 * 100).map(|at| if (at % 100 / 2 + at / 1000) % 2 == 0 { 0u8 } else { 255 });
    let frame = Image::from_vec((100, 100), PixelFormat::GRAY8, stripes.collect()).unwrap();
    let [point, guess] = [50.0, 50.3].map(|x| Records::new(2, &[x, 50.0]).unwrap());
    let mut flow = FlowSparseLk::new(&FlowSparseLkOptions::default().window(63).levels(0)).unwrap();
    for frame in devices().into_iter().map(|device| frame.to(device).unwrap()) {
        let row = flow.compute_from(&frame, &frame, &point, &guess).unwrap().read_flat().unwrap();
        assert!((row[0] - 50.0).abs() < 0.02 && row[2] == 1.0, "{row:?}");
    }
}

#[test]
fn blank_distant_and_wild_points_are_lost() {
    let mut flow = FlowSparseLk::new(&FlowSparseLkOptions::default()).unwrap();
    for device in devices() {
        let mut frame = texture(SIZE, 1).to(device).unwrap();
        fill(frame.crop_mut(Rect::new(0, 0, 60, 60)).unwrap(), 90).unwrap();
        let points =
            Records::new(2, &[25., 25., -500., 9., f64::NAN, 9., 9., 1e300, 150., 99.]).unwrap();
        let rows = flow.compute(&frame, &frame, &points).unwrap().read().unwrap();
        assert_eq!(Vec::from_iter(rows.iter().map(|row| row[2])), [0., 0., 0., 0., 1.]);
        assert_eq!(rows[4], [150., 99., 1., 0.]);
        let none = Records::new(1, &[]).unwrap();
        assert_eq!(flow.compute(&frame, &frame, &none).unwrap().count().unwrap(), 0);
        let error = flow.compute_from(&frame, &frame, &points, &none).unwrap_err();
        assert!(error.to_string().contains("0 row(s) for 5 point(s)"));
    }
}

#[test]
fn tracks_keep_their_ids_and_are_replaced_when_they_leave() {
    let scene = texture(Size::new(420, SIZE.height), 2);
    let film = |device| {
        let mut tracker =
            TrackCorners::new(&TrackCornersOptions::default().count(1100).distance(3)).unwrap();
        let frame =
            |index: usize| scene.crop(Rect::new(6 * index, 0, SIZE.width, SIZE.height)).unwrap();
        Vec::from_iter(
            (0..11)
                .map(|it| tracker.update(&frame(it).to(device).unwrap()).unwrap().read().unwrap()),
        )
    };
    let frames = film(Device::Cpu);
    let (first, last) = (&frames[0], &frames[10]);
    assert!(
        first.len() > 300 && frames[4].len() < first.len() && frames[5].len() > frames[4].len()
    );
    assert!(last.windows(2).all(|pair| pair[0][0] < pair[1][0]));
    let oldest: Vec<_> = last.iter().filter(|track| track[5] == 10.0 && track[3] > 20.0).collect();
    let is_true = |track: &&&Vec<f64>| {
        let start = &first[track[0] as usize];
        (track[3] + 60.0 - start[3]).hypot(track[4] - start[4]) < 0.3
            && (track[1] - track[3] - 6.0).abs() < 0.1
    };
    assert!(
        oldest.len() > first.len() / 2
            && oldest.iter().filter(is_true).count() * 100 > oldest.len() * 95
    );
    devices().into_iter().skip(1).for_each(|device| assert!(film(device) == frames));
}

#[test]
fn faint_corners_are_not_taken_up_once_the_strong_ones_are_tracked() {
    for device in devices() {
        let mut frame = Image::zeros(SIZE, PixelFormat::GRAY8, device).unwrap();
        fill(frame.crop_mut(Rect::new(30, 30, 60, 60)).unwrap(), 255).unwrap();
        fill(frame.crop_mut(Rect::new(150, 30, 60, 60)).unwrap(), 3).unwrap();
        let mut tracker = TrackCorners::new(&TrackCornersOptions::default().interval(1)).unwrap();
        assert!((0..3).all(|_| tracker.update(&frame).unwrap().count().unwrap() == 4));
    }
}
