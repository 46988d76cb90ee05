use lumat_core::testing::{Random, assert_same, devices, image_of, noise, values};
use lumat_core::{Device, Image, PixelFormat, Rect, fill};

use super::*;

const SIZE: (usize, usize) = (53, 9);

/// Each pixel flickers among a few colours, so that modes start, swap and are dropped.
fn flickering(format: PixelFormat, random: &mut Random) -> Image {
    let (mut samples, channels) = (Vec::new(), format.channels());
    for pixel in 0..SIZE.0 * SIZE.1 {
        let level = (random.below(1 + pixel % 9) * random.below(2) * 28) as f64;
        samples.extend((0..channels).map(|c| level + (3 * c + random.below(9)) as f64));
    }
    image_of(SIZE, format, &samples)
}

#[test]
fn every_device_learns_the_same_over_many_frames() {
    for (format, mixtures) in [(PixelFormat::RGB8, 5), (PixelFormat::GRAY8, 2)] {
        let film = |device| {
            let options = MogOptions::default().history(9).noise_sigma(2).variance(30);
            let mut mog = Mog::new(&options.mixtures(mixtures).shadows(true)).unwrap();
            let mut mog2 =
                Mog2::new(&Mog2Options::default().history(9).mixtures(mixtures)).unwrap();
            let (mut random, mut results) = (Random::new(1), Vec::new());
            for index in 0..60 {
                let frame = flickering(format, &mut random).to(device).unwrap();
                let rate = (index % 7 == 6).then_some(0.0);
                mog.set_learning_rate(rate).and(mog2.set_learning_rate(rate)).unwrap();
                results.extend([mog.apply(&frame), mog2.apply(&frame)].map(Result::unwrap));
            }
            results.extend([mog.background(), mog2.background()].map(Result::unwrap));
            results
        };
        let expected = film(Device::Cpu);
        for label in [0.0, 127.0, 255.0] {
            assert!(expected[100..120].iter().any(|mask| values(mask).contains(&label)), "{label}");
        }
        for device in devices().into_iter().skip(1) {
            for (index, (found, expected)) in film(device).iter().zip(&expected).enumerate() {
                assert_same(found, expected, &format!("result {index} of {format}"));
            }
        }
    }
}

#[test]
fn an_object_and_its_shadow_stand_out_until_they_are_learnt() {
    for device in devices() {
        let wall = Image::full(SIZE, PixelFormat::RGB8, device, [200, 160, 120]).unwrap();
        let mut scene = wall.to(device).unwrap();
        let (object, shadow) = (Rect::new(3, 1, 20, 5), Rect::new(30, 2, 9, 7));
        fill(scene.crop_mut(object).unwrap(), [10, 250, 30]).unwrap();
        fill(scene.crop_mut(shadow).unwrap(), [120, 96, 72]).unwrap();
        let mut expected = Image::zeros(SIZE, PixelFormat::GRAY8, device).unwrap();
        let nothing = expected.to(device).unwrap();
        fill(expected.crop_mut(object).unwrap(), 255).unwrap();
        fill(expected.crop_mut(shadow).unwrap(), 127).unwrap();

        let mog = MogOptions::default().shadows(true).noise_sigma(3).variance(100);
        let subtractors: [Box<dyn Operation>; 2] = [
            Box::new(Mog::new(&mog).unwrap()),
            Box::new(Mog2::new(&Mog2Options::default()).unwrap()),
        ];
        for mut subtractor in subtractors {
            let image = |value| if let Value::Image(image) = value { image } else { panic!() };
            let mut show = |frame: &Image, rate: f64, times| {
                let run = |_| subtractor.run(frame.view(), &[rate.into()]).unwrap().remove(0);
                let mask = image((0..times).map(run).collect::<Vec<_>>().pop().unwrap());
                (mask, image(subtractor.recall("background").unwrap()))
            };
            assert_same(&show(&wall, -1.0, 20).0, &nothing, "the wall");
            let (mask, background) = show(&scene, 0.0, 20);
            assert_same(&mask, &expected, "while nothing is learnt");
            assert_same(&background, &wall, "the first background");
            let (mask, background) = show(&scene, 0.3, 40);
            assert_same(&mask, &nothing, "once it is learnt");
            assert_same(&background, &scene, "the second background");
            assert_same(&show(&wall, 1.0, 1).1, &wall, "after starting anew");
        }
    }
}

#[test]
fn a_refused_frame_leaves_the_model_as_it_was() {
    let mut mog2 = Mog2::new(&Mog2Options::default()).unwrap();
    assert!(mog2.background().unwrap_err().to_string().contains("no frame"));
    let (frame, other) = (noise(SIZE, PixelFormat::RGB8, 1), noise((5, 5), PixelFormat::RGB8, 1));
    mog2.apply(&frame).unwrap();
    assert!(mog2.apply(&other).unwrap_err().to_string().contains("those before were 53x9"));
    assert!(mog2.set_learning_rate(Some(f64::NAN)).is_err());
    assert_same(&mog2.background().unwrap(), &frame, "the background");
    mog2.reset();
    mog2.apply(&other).unwrap();
    let error = Mog2::new(&Mog2Options::default().mixtures(9)).unwrap_err();
    assert!(error.to_string().contains("`mixtures` must be from 1 to 8"));
}
