use lumat_core::Image;
use lumat_core::testing::{assert_refused, image_of};

use super::*;
use crate::elementwise::testing::{check, row};

#[test]
fn palettes_are_near_those_of_opencv() {
    // What OpenCV gives for the levels 0, 100 and 200, and how far a palette may be from it.
    let known: [(Palette, [u32; 3], u8); 16] = [
        (Palette::Viridis, [0x440154, 0x2a768e, 0x70cf57], 1),
        (Palette::Inferno, [0x000004, 0x902568, 0xfb9d07], 3),
        (Palette::Magma, [0x000004, 0x892881, 0xfd9869], 1),
        (Palette::Plasma, [0x0d0887, 0xae2892, 0xfba139], 1),
        (Palette::Turbo, [0x30123b, 0x3ff68a, 0xf46617], 4),
        (Palette::Jet, [0x000080, 0x12ffee, 0xff5c00], 1),
        (Palette::Hot, [0x000000, 0xfa0000, 0xfff500], 5),
        (Palette::Bone, [0x000000, 0x575977, 0xb3cfcf], 1),
        (Palette::Hsv, [0xff0000, 0x00ff5a, 0xb400ff], 5),
        (Palette::Rainbow, [0xff0000, 0xfffa00, 0x0014eb], 5),
        (Palette::Ocean, [0x000000, 0x001664, 0x5aacc8], 1),
        (Palette::Cool, [0x00ffff, 0x649bff, 0xc837ff], 0),
        (Palette::Spring, [0xff00ff, 0xff649b, 0xffc837], 0),
        (Palette::Summer, [0x008066, 0x64b266, 0xc8e466], 1),
        (Palette::Autumn, [0xff0000, 0xff6400, 0xffc800], 0),
        (Palette::Winter, [0x0000ff, 0x0064cd, 0x00c89b], 1),
    ];
    // Enough pixels for a whole group and a tail.
    let images = [row(SampleType::U8, &[0.0, 100.0, 200.0].repeat(5))];
    for (palette, colors, distance) in known {
        let channels = colors.map(|color| [16, 8, 0].map(|shift| f64::from(color >> shift & 0xff)));
        let expected = channels.as_flattened().repeat(5);
        let call = |it: &[Image]| colormap(&it[0], &Colormap::default().palette(palette));
        check(palette.name(), &images, &call, (PixelFormat::RGB8, &expected), distance.into());
    }
}

#[test]
fn a_range_of_any_type_spans_the_palette() {
    let images = [row(SampleType::F32, &[-9.0, 1.0, 2.0, 6.0, f64::INFINITY, f64::NAN])];
    let expected = [0.0, 0.0, 51.0, 255.0, 255.0, 0.0].map(|green| [255.0, green, 0.0]);
    let options = Colormap::default().palette(Palette::Autumn).min(1).max(6);
    let expected = (PixelFormat::RGB8, expected.as_flattened());
    check("autumn", &images, &|it| colormap(&it[0], &options), expected, 0.0);
}

#[test]
fn colours_and_empty_ranges_are_refused() {
    let rgb = image_of((1, 1), PixelFormat::RGB8, &[0.0; 3]);
    assert_refused(colormap(&rgb, &Colormap::default()), "apply `gray` first");
    for max in [0.0, f64::NAN, f64::INFINITY] {
        let options = Colormap::default().max(max);
        assert_refused(colormap(&row(SampleType::U8, &[0.0]), &options), "two different numbers");
    }
}
