use lumat_core::testing::{assert_refused, devices, image_of, noise, rehearsing, values};
use lumat_core::{Color, PixelFormat, SampleType};

use crate::{Solarize, solarize};

#[allow(dead_code, reason = "the test calls one form")]
mod everything {
    crate::formula::formula_operation! {
        /// Uses the whole language.
        pub fn mixture(image), mixture_into, mixture_in_place;
        samples ["gray f32"];
        pub struct Mixture {
            /// One number.
            gain = 3.0,
            /// Another.
            edge = 0.4,
        }
        |x, full| select(x < edge, 0.1, -sqrt(abs(x - 0.7)) * gain) / (0.3 + full)
            + select(x != full, 0.1, 0.2) * 0.7
    }
}

#[test]
fn every_device_rounds_each_step_to_the_samples_float() {
    let image = noise((301, 3), PixelFormat::new(Color::Gray, SampleType::F32), 1);
    let formula = |x: f32| if x < 0.4 { 0.1 } else { -(x - 0.7).abs().sqrt() * 3.0 } / (0.3 + 1.0) + 0.1 * 0.7;
    let expected = Vec::from_iter(values(&image).into_iter().map(|x| f64::from(formula(x as f32))));
    let run =
        |device| everything::mixture(&image.to(device).unwrap(), &Default::default()).unwrap();
    rehearsing(|| drop(run(image.device())));
    devices().into_iter().for_each(|device| assert_eq!(values(&run(device)), expected));
}

#[test]
fn integers_have_their_full_scale_and_alpha_is_kept() {
    let format = PixelFormat::new(Color::GrayAlpha, SampleType::U16);
    for device in devices() {
        let image =
            image_of((2, 1), format, &[32767.0, 65000.0, 32768.0, 65000.0]).to(device).unwrap();
        let found = solarize(&image, &Solarize::default()).unwrap();
        assert_eq!(values(&found), [32767.0, 65000.0, 32767.0, 65000.0]);
        assert_refused(solarize(&image, &Solarize::default().level(f64::NAN)), "level is NaN");
    }
}
