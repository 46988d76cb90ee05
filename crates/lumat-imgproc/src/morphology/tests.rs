use lumat_core::operation::parse_options;
use lumat_core::testing::{
    Random, assert_refused, assert_same, count_passes, devices, image_of, noise, rehearsing, values,
};
use lumat_core::{Color, Device, PixelFormat, SampleType::*, Size};

use super::filter::Extreme;
use super::*;
use crate::rank::testing::{naive, rough};

fn options(text: &str) -> Morphology {
    let settings = text.split_whitespace().map(|setting| setting.split_once('=').unwrap());
    parse_options(&settings.collect::<Vec<_>>()).unwrap()
}

/// Where the element's pixels lie from its anchor.
fn offsets(options: &Morphology) -> Vec<(isize, isize)> {
    let shaped = Element::of_shape(options.shape, options.size.0, options.anchor);
    let (size, pixels): (Size, Vec<_>) = match (&options.element, shaped) {
        (Some(matrix), _) => (
            Size::new(matrix.columns(), matrix.rows()),
            (0..matrix.as_slice().len()).filter(|&at| matrix.as_slice()[at] != 0.0).collect(),
        ),
        (None, Ok(Element { runs: Some(runs), .. })) => {
            let start = |run: &element::Run| run.y * options.size.0.width + run.x;
            (options.size.0, runs.iter().flat_map(|it| start(it)..start(it) + it.length).collect())
        }
        _ => (options.size.0, (0..options.size.0.area()).collect()),
    };
    let anchor = options.anchor.map(|at| [at.x as usize, at.y as usize]);
    let anchor = anchor.unwrap_or([size.width / 2, size.height / 2]);
    let offset = |place: usize, axis: usize| place as isize - anchor[axis] as isize;
    pixels.into_iter().map(|at| (offset(at % size.width, 0), offset(at / size.width, 1))).collect()
}

fn expected(image: &Image, options: &Morphology, extreme: Extreme) -> Image {
    let (pick, losing): (fn(f64, f64) -> f64, _) = match extreme {
        Least => (f64::min, f64::INFINITY),
        Greatest => (f64::max, f64::NEG_INFINITY),
    };
    let nothing = if image.sample().is_float() { f64::NAN } else { losing };
    let border = (options.border, options.border_value.map(|value| value.as_slice()[0]));
    naive(image, &offsets(options), border, |window| window.iter().copied().fold(nothing, pick))
}

/// Also has the CPU take the passes that a GPU takes.
fn check(image: &Image, options: &Morphology, extreme: Extreme) {
    let expected = expected(image, options, extreme);
    for (device, splits) in
        devices().into_iter().map(|it| (it, true)).chain([(image.device(), false)])
    {
        let image = image.to(device).unwrap();
        let found = made(image.view(), |chain| {
            options.whole_filter(chain)?.extend_as(chain, extreme, splits)
        });
        assert_same(&found.unwrap(), &expected, &format!("{options:?}"));
    }
}

#[test]
fn every_type_element_and_border_gives_the_extreme() {
    let mut random = Random::new(1);
    let cases = [
        (1, U8, Greatest, "size=3"),
        (3, U8, Least, "size=4x7 anchor=3,0"),
        (4, U8, Greatest, "size=15x8"),
        (2, I8, Least, "size=1"),
        (1, F16, Greatest, "size=3 shape=cross"),
        (4, F32, Least, "size=15 shape=diamond"),
        (4, F32, Least, "size=15 anchor=1,0"),
        (3, U16, Greatest, "size=6x5 shape=ellipse"),
        (1, F32, Greatest, "element=0,0,1;0,0,0 anchor=0,1"),
        (1, U8, Greatest, "size=16x17"),
        (3, U8, Least, "size=33x2 anchor=32,1"),
        (2, I16, Greatest, "size=3x31 anchor=0,4"),
        (3, I32, Least, "size=19x16"),
        (1, U8, Least, "size=17 shape=ellipse"),
        (3, U8, Greatest, "size=40x19 shape=cross anchor=2,17"),
        (2, U16, Least, "size=16x7 shape=ellipse"),
        (4, F32, Greatest, "element=1,0,1,1,1,0,0,1,1,1,1,1,1,0,0,1,1"),
    ];
    for (channels, sample, extreme, text) in cases {
        let borders = Border::ALL.iter().map(|&border| options(text).border(border));
        for options in borders.chain([options(text).border_value(100)]) {
            let size = (random.pick(&[1, 2, 17, 70, 300]), random.pick(&[1, 3, 19, 35]));
            check(&rough(size.into(), channels, sample, &mut random), &options, extreme);
        }
    }
}

#[test]
fn long_elements_are_exact() {
    let mut random = Random::new(2);
    for (size, channels, text) in [
        ((1300, 1), 1, "size=2100x1 anchor=1900,0 border=wrap"),
        ((600, 1), 4, "size=1024x1 border=reflect"),
        ((2500, 3), 1, "size=201x1"),
        ((2, 700), 1, "size=1x129"),
        ((3, 500), 1, "size=1x401 anchor=0,390 border=reflect101"),
        ((2, 300), 1, "size=1x140 border_value=60000"),
        ((5, 4), 1, "size=301x99 border=reflect anchor=0,98"),
        ((400, 2), 4, "size=511x5 shape=ellipse"),
        ((9, 3), 4, "size=511x41 shape=ellipse border=wrap"),
    ] {
        check(&rough(size.into(), channels, U16, &mut random), &options(text), Greatest);
    }
}

#[test]
fn shapes_are_drawn_as_in_opencv() {
    for (text, drawn) in [
        ("size=5 shape=ellipse", "00100 11111 11111 11111 00100"),
        ("size=4 shape=ellipse", "0010 1111 1111 1111"),
        ("size=5x1 shape=ellipse", "00100"),
        ("size=6x5 shape=diamond", "000100 001110 011111 001110 000100"),
        ("size=3x7 shape=diamond", "010 111 111 111 111 111 010"),
        ("size=4 shape=cross", "0010 0010 1111 0010"),
        ("size=4 shape=cross anchor=0,1", "1000 1111 1000 1000"),
    ] {
        let matrix = drawn.replace('0', "0,").replace('1', "1,").replace(' ', ";");
        assert_eq!(offsets(&options(text)), offsets(&options(&format!("{text} element={matrix}"))));
    }
}

#[test]
fn compound_operations_are_made_of_their_steps() {
    let mut random = Random::new(3);
    for (channels, sample, text) in [(1, U8, "size=3"), (2, I16, "size=4x3 shape=cross")] {
        let image = rough(Size::new(70, 20), channels, sample, &mut random);
        let twice = |image: &Image, extreme| {
            expected(&expected(image, &options(text), extreme), &options(text), extreme)
        };
        let minus = |a: &Image, b: &Image| {
            let differences = values(a).into_iter().zip(values(b)).map(|(a, b)| a - b);
            image_of(a.size(), a.format(), &differences.collect::<Vec<_>>())
        };
        let (eroded, dilated) = (twice(&image, Least), twice(&image, Greatest));
        let (opened, closed) = (twice(&eroded, Greatest), twice(&dilated, Least));
        for (operation, expected) in [
            ("erode", &eroded),
            ("dilate", &dilated),
            ("open", &opened),
            ("close", &closed),
            ("gradient", &minus(&dilated, &eroded)),
            ("tophat", &minus(&image, &opened)),
            ("blackhat", &minus(&closed, &image)),
            ("open iterations=0", &image),
        ] {
            let options = options(&format!("{text} iterations=2 operation={operation}"));
            for device in devices() {
                let found = morphology(&image.to(device).unwrap(), &options).unwrap();
                assert_same(&found, expected, operation);
            }
        }
    }
}

#[test]
fn hitmiss_finds_its_pattern() {
    let mask = |text: &str| {
        let samples: Vec<_> = text.bytes().map(|it| if it == b'#' { 255.0 } else { 0.0 }).collect();
        image_of((text.len(), 1), PixelFormat::GRAY8, &samples)
    };
    for (element, expected) in [
        ("element=-1,1,-1", "#.......#..."),
        ("element=1,1,-1", "#....#......"),
        ("element=-1,0,-1", "#.......#.##"),
        ("size=3", "....#......."),
    ] {
        for device in devices() {
            let image = mask("#..###..#...").to(device).unwrap();
            let found = morphology(&image, &options(&format!("operation=hitmiss {element}")));
            assert_same(&found.unwrap(), &mask(expected), element);
        }
    }
}

#[test]
fn a_dot_grows_however_long_the_image() {
    const LENGTH: usize = 600_000;
    let within =
        |reach| -> Vec<_> { (0..LENGTH).map(|at| f64::from(at + reach >= LENGTH - 1)).collect() };
    for size in [(LENGTH, 1), (1, LENGTH)] {
        for device in devices() {
            let image = image_of(size, PixelFormat::GRAY8, &within(0)).to(device).unwrap();
            for iterations in [1u32, 1100] {
                let found = dilate(&image, &Dilate::default().iterations(iterations)).unwrap();
                assert!(values(&found) == within(iterations as usize), "{size:?} on {device}");
            }
        }
    }
}

#[test]
fn iterations_of_a_small_rectangle_are_one_pass() {
    for device in devices() {
        let image = noise((40, 40), PixelFormat::new(Color::Gray, F32), 4).to(device).unwrap();
        assert_eq!(count_passes(|| drop(erode(&image, &Erode::default().iterations(3)))), 1);
        let least = values(&image).into_iter().fold(1.0, f64::min);
        let flat = erode(&image, &Erode::default().iterations(u32::MAX)).unwrap();
        assert_eq!(values(&flat), [least; 1600]);
    }
}

#[test]
fn a_column_fuses_with_the_unpacking_of_video() {
    let image = noise((70, 40), PixelFormat::new(Color::Nv12, U8), 6);
    let eroded = |device: Device, is_fused: bool| {
        let image = image.to(device).unwrap();
        let mut chain = Chain::new(image.view());
        chain.unpack().and_then(|()| chain.convert(F32)).unwrap();
        if !is_fused {
            chain.flush().unwrap();
        }
        Erode::default().size((1, 20)).extend(&mut chain, &[]).unwrap();
        chain.finish().unwrap()
    };
    let expected = eroded(Device::Cpu, false);
    rehearsing(|| assert_same(&eroded(Device::Cpu, true), &expected, "rehearsed"));
    for device in devices() {
        assert_same(&eroded(device, true), &expected, "fused");
    }
}

#[test]
fn bad_input_is_refused() {
    let image = noise((5000, 1), PixelFormat::GRAY8, 5);
    for (text, words) in [
        ("size=0", "from 1 to 511"),
        ("size=512 shape=ellipse", "from 1 to 511"),
        ("size=8192x1", "8191 for a rectangle"),
        ("iterations=4096", "use fewer"),
        ("shape=cross iterations=4097", "at most 4096"),
        ("anchor=3,0", "not a pixel of the window of 3x3"),
        ("anchor=-1,-1", "leave it out for the middle"),
        ("anchor=0.5,1", "not a pixel"),
        ("element=1,1 anchor=0,1", "not a pixel of the window of 2x1"),
        ("element=0,0", "all 0"),
        ("element=1,nan", "NaN"),
        ("operation=tophat border_value=1,2", "border_value"),
        ("operation=hitmiss element=1,2", "use 1, -1 and 0"),
    ] {
        assert_refused(morphology(&image, &options(text)), words);
    }
    let of = |sample| noise((4, 4), PixelFormat::new(Color::Gray, sample), 5);
    assert_refused(morphology(&of(F64), &options("")), "convert it to f32");
    assert_refused(morphology(&of(U16), &options("operation=hitmiss")), "mask of u8");
}
