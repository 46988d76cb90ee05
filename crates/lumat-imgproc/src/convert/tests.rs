use lumat_core::operation::parse_options;
use lumat_core::testing::{assert_same, devices, image_of, values};
use lumat_core::{Color, PixelFormat};

use super::*;

#[test]
fn the_type_is_set_by_its_plain_name() {
    let parsed: Convert = parse_options(&[("type", "u8"), ("scale", "255")]).unwrap();
    assert_eq!(parsed, Convert::default().r#type(U8).scale(255));
}

#[test]
fn results_round_half_to_even_and_saturate() {
    let given = [-1.0, 0.25, 0.75, 1.25, 200.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let image = image_of((8, 1), PixelFormat::new(Color::Gray, F32), &given);
    for device in devices() {
        let options = Convert::default().r#type(U8).scale(2);
        let result = convert(&image.to(device).unwrap(), &options).unwrap();
        assert_eq!(values(&result), [0, 0, 2, 2, 255, 0, 255, 0].map(f64::from));
    }
}

#[test]
fn every_pair_of_types_follows_the_formula() {
    let given = [-40000.0, -129.0, -3.0, 0.0, 1.0, 2.5, 7.0, 255.0, 300.0, 60000.0];
    for &from in SampleType::ALL {
        let image = image_of((given.len(), 1), PixelFormat::new(Color::Gray, from), &given);
        for (&to, device) in SampleType::ALL.iter().zip(devices().into_iter().cycle()) {
            for (scale, offset) in [(1.0, 0.0), (-0.5, 3.0)] {
                let exact: Vec<_> = values(&image).iter().map(|it| it * scale + offset).collect();
                let options = Convert::default().r#type(to).scale(scale).offset(offset);
                assert_same(
                    &convert(&image.to(device).unwrap(), &options).unwrap(),
                    &image_of(image.size(), image.format().with_sample(to), &exact),
                    &format!("{from} to {to} on {device}"),
                );
            }
        }
    }
}
