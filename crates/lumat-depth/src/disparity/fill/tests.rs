use lumat_core::testing::{Random, Window, assert_same, devices, noise};
use lumat_core::{Image, PixelFormat, Size};

use super::*;
use crate::disparity::testing::{map_with_holes, row_map};

#[test]
fn holes_take_the_farther_side() {
    const NAN: f32 = f32::NAN;
    let cases: [(&[f32], &[f32]); 3] = [
        (&[NAN, 9.0, NAN, NAN, 2.5, NAN, 7.0, NAN], &[9.0, 9.0, 2.5, 2.5, 2.5, 2.5, 7.0, 7.0]),
        (&[-3.0, f32::NEG_INFINITY, 0.0, f32::INFINITY], &[-3.0, -3.0, 0.0, 0.0]),
        (&[NAN, f32::INFINITY], &[NAN, NAN]),
    ];
    for device in devices() {
        for (given, expected) in cases {
            let filled = fill_disparity(&row_map(given).to(device).unwrap(), &FillDisparity {});
            assert_same(&filled.unwrap(), &row_map(expected), &format!("{given:?} on {device}"));
        }
    }
}

#[test]
fn holes_of_any_length_match_a_search_from_each_pixel() {
    let mut random = Random::new(1);
    let mut sizes: Vec<_> = (0..20).map(|_| random.size()).collect();
    sizes.extend([(256, 9), (257, 9), (1, 70_000), (70_000, 1)].map(Size::from));
    for size in sizes {
        let map = map_with_holes(size, random.pick(&[2, 40, 700]), &mut random);
        let searched = map.rows::<f32>().unwrap().flat_map(|row| {
            (0..row.len()).map(|x| {
                let left = row[..=x].iter().rev().find(|it| it.is_finite());
                let right = row[x..].iter().find(|it| it.is_finite());
                left.into_iter().chain(right).copied().fold(f32::NAN, f32::min)
            })
        });
        let expected = Image::from_vec(size, MAP, searched.collect()).unwrap();
        for device in devices() {
            let source = Window::holding(&map, device, &mut random);
            let mut target = Window::new(size, MAP, device, &mut random);
            fill_disparity_into(source.view(), target.view_mut(), &FillDisparity {}).unwrap();
            assert_same(target.view(), &expected, &format!("{size} on {device}"));
            target.assert_guards_intact("fill_disparity");
        }
    }
}

#[test]
fn integers_are_refused() {
    let error = fill_disparity(&noise((3, 3), PixelFormat::GRAY8, 1), &FillDisparity {});
    assert!(error.unwrap_err().to_string().contains("disparity_from_x16"));
}
