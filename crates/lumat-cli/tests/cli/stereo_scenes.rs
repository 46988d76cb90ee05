//! Error rates and the check of a pair, on real scenes.

use lumat::{CheckStereoPair, ImageView, PairFault, Rect, StereoSgm, StereoSgmOptions};
use lumat_core::testing::{assert_same, devices, test_data};

#[test]
fn each_scene_keeps_its_error_rates_and_beats_libsgm() {
    let Some(data) = test_data("stereo") else { return };
    // Per cent wrong or missing, and wrong among those given: ours, then libSGM's with 8 paths.
    for (scene, extension, divisor, disparities, ours, libsgm) in [
        ("tsukuba", "png", 16.0, 64, [6.68, 3.87], [7.0, 4.8]),
        ("teddy", "png", 4.0, 64, [13.56, 6.99], [18.5, 10.7]),
        ("motorcycle", "png", 256.0, 64, [15.16, 7.75], [18.3, 10.5]),
        ("aloe", "jpg", 1.0, 256, [15.35, 3.53], [19.3, 4.3]),
        ("kitti2015_000046", "png", 256.0, 128, [10.06, 4.49], [11.0, 4.9]),
    ] {
        let read = |side| lumat::imread(data.join(scene).join(side).with_extension(extension));
        let views = ["left", "right"].map(|side| read(side).unwrap());
        let mut matcher =
            StereoSgm::new(&StereoSgmOptions::default().disparities(disparities)).unwrap();
        let on = |device| {
            let [left, right] = views.each_ref().map(|view| view.to(device).unwrap());
            matcher.compute(&left, &right).unwrap()
        };
        let maps: Vec<_> = devices().into_iter().map(on).collect();
        maps[1..].iter().for_each(|map| assert_same(map, &maps[0], scene));
        let truth =
            lumat::read_disparity(data.join(scene).join("disp.png"), Some(divisor)).unwrap();
        let errors = lumat::disparity_errors(&maps[0], &truth).unwrap();
        for (index, rate) in [errors.bad_or_missing, errors.bad_among_given].into_iter().enumerate()
        {
            let is_kept = (rate - ours[index]).abs() <= 0.05;
            assert!(is_kept && rate < libsgm[index], "{scene}: {errors:?}");
        }
    }
}

fn fault(left: ImageView<'_>, right: ImageView<'_>, disparities: u32) -> Option<PairFault> {
    let range = CheckStereoPair::default().disparities(disparities);
    lumat::check_stereo_pair(left, right, &range).unwrap()
}

#[test]
fn sound_scenes_pass_and_spoilt_ones_do_not() {
    let Some(data) = test_data("stereo") else { return };
    // Each has a range that covers it, and one that does not. KITTI's reaches only 66.
    for (scene, extension, enough, too_few) in [
        ("tsukuba", "png", 16, 8),
        ("teddy", "png", 64, 32),
        ("motorcycle", "png", 64, 32),
        ("aloe", "jpg", 256, 128),
        ("kitti2015_000046", "png", 128, 48),
    ] {
        let read = |side| lumat::imread(data.join(scene).join(side).with_extension(extension));
        let views = ["left", "right"].map(|side| read(side).unwrap());
        let [left, right] = views.each_ref().map(|view| view.view());
        assert_eq!(fault(left, right, enough), None, "{scene}");
        let narrow = fault(left, right, too_few);
        let Some(PairFault::OutOfRange { min_disparity: 0, disparities, .. }) = narrow else {
            panic!("{scene}: {narrow:?}");
        };
        assert_eq!(fault(left, right, disparities), None, "{scene} with {disparities}");
        assert!(matches!(fault(right, left, enough), Some(PairFault::Swapped { .. })), "{scene}");
        for rise in [2, 4, 6] {
            let part = |top| Rect::new(0, top, left.width(), left.height() - rise);
            let found = fault(left.crop(part(0)).unwrap(), right.crop(part(rise)).unwrap(), enough);
            let is_near = |offset: f64| (offset - rise as f64).abs() < 0.4;
            let is_seen =
                matches!(found, Some(PairFault::Unrectified { offset, .. }) if is_near(offset));
            assert!(is_seen, "{scene}, {rise} rows apart: {found:?}");
        }
    }
}
