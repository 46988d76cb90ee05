//! Any format, pixel or option gives one result on every device, or a refusal.

use lumat_core::operation::OptionKind;
use lumat_core::testing::{image_of, values};

use super::call::Call;
use super::{all_calls, calls, in_parallel, is_thorough, some_of};
use crate::{Color, Device, Image, PixelFormat, SampleType, Size};

const SIZE: Size = Size::new(38, 20);
const WILD_NUMBERS: [&str; 10] =
    ["0", "-1", "1e-30", "5.36e9", "1e30", "-1e30", "1e300", "inf", "-inf", "nan"];
const WILD_INTEGERS: [&str; 6] = ["0", "1", "-1", "-2147483648", "2147483647", "4294967295"];
const WILD_SIZES: [&str; 6] = [
    "0x0",
    "1x1",
    "1x4294967297",
    "1073741823x1073741823",
    "4294967296x4294967296",
    "18446744073709551615x3",
];

#[test]
fn every_format() {
    // The other colours differ from these in their meaning, not in their channels.
    const PLAIN: [Color; 5] = [Color::None, Color::Gray, Color::GrayAlpha, Color::Rgb, Color::Rgba];
    let formats = || {
        let with_color =
            |&color| SampleType::ALL.iter().map(move |&it| PixelFormat::new(color, it));
        let is_tried = |it: &PixelFormat| {
            is_thorough() || it.sample() == SampleType::U8 || PLAIN.contains(&it.color())
        };
        let exists = |&it: &PixelFormat| Image::empty(SIZE, it, Device::Cpu).is_ok();
        Color::ALL.iter().flat_map(with_color).filter(is_tried).filter(exists)
    };
    let mut calls = calls();
    calls.dedup_by_key(|call| call.declaration.name);
    in_parallel(&calls, &|call, random| {
        let tolerances = Call::samples(call.declaration).filter_map(|it| it.tolerance);
        let of_floats = tolerances.reduce(f64::max);
        // Each format costs a GPU a compilation, so most are tried on the CPU alone.
        let compared = [(); 3].map(|()| random.pick(&Vec::from_iter(formats())));
        for format in formats() {
            let tolerance = if format.sample().is_float() { of_floats } else { call.tolerance };
            let call = Call { format, tolerance, ..call.clone() };
            let images = call.images(SIZE, random);
            if compared.contains(&format) {
                call.check_or_refuse(&images, random);
            } else if let Err(error) = call.run(&images, Device::Cpu) {
                assert_eq!(error.kind(), crate::ErrorKind::InvalidArgument, "{call}: {error}");
            }
        }
    });
}

#[test]
fn wild_pixels() {
    // Their devices add in different orders, which decides what is left when huge terms cancel.
    const REORDERING: [&str; 4] = ["dft", "gemm", "integral", "reduce"];
    in_parallel(&all_calls(), &|call, random| {
        for wild in [&[1e30, -1e30][..], &[f64::INFINITY, f64::NEG_INFINITY], &[f64::NAN]] {
            let cancels = wild.len() > 1 && REORDERING.contains(&call.declaration.name);
            // Only cuFFT lets NaN reach the imaginary parts that real input leaves at 0.
            let differs = cancels || call.declaration.name == "dft";
            let tolerance = call.tolerance.filter(|&it| it == 0.0 || !differs);
            let call = Call { tolerance, ..call.clone() };
            let mut images = call.images(SIZE, random);
            if !images.iter().any(|image| image.sample().is_float()) {
                return;
            }
            for image in images.iter_mut().filter(|image| image.sample().is_float()) {
                let mut samples = values(&*image);
                for _ in 0..samples.len().div_ceil(40) {
                    let index = random.below(samples.len());
                    samples[index] = random.pick(wild);
                }
                *image = image_of(image.size(), image.format(), &samples);
            }
            call.check_or_refuse(&images, random);
        }
    });
}

#[test]
fn flat_pictures() {
    in_parallel(&calls(), &|call, random| {
        for level in [0.0, 1.0] {
            let flat = |image: &Image| {
                Image::full(
                    image.size(),
                    image.format(),
                    Device::Cpu,
                    level * image.sample().full_scale(),
                )
            };
            let images = call.images(SIZE, random);
            call.check_or_refuse(
                &Vec::from_iter(images.iter().map(|it| flat(it).unwrap())),
                random,
            );
        }
    });
}

/// `rows` of numbers with all of them, or just one, replaced by each wild number.
fn wild_rows(rows: &str) -> Vec<String> {
    let replaced = |number: &str, only: Option<usize>| {
        let fields = rows.split_inclusive([',', ';']).enumerate();
        String::from_iter(fields.map(|(index, field)| match only {
            Some(only) if only != index => field.to_owned(),
            _ => number.to_owned() + field.trim_start_matches(|it| it != ',' && it != ';'),
        }))
    };
    let places = [None, Some(0), Some(2)];
    WILD_NUMBERS.iter().flat_map(|number| places.map(|only| replaced(number, only))).collect()
}

fn wild_texts(kind: OptionKind) -> Vec<String> {
    let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
    match kind {
        OptionKind::Flag => owned(&["false", "true"]),
        OptionKind::Choice(words) => owned(words),
        OptionKind::Integer => owned(&WILD_INTEGERS),
        OptionKind::Number | OptionKind::PerChannel => owned(&WILD_NUMBERS),
        OptionKind::Size | OptionKind::WindowSize => owned(&WILD_SIZES),
        OptionKind::Point => wild_rows("3,4"),
        OptionKind::Rect => owned(&["0,0,0,0", "37,19,2,2", "1,1,18446744073709551615,1"]),
        OptionKind::Matrix => {
            ["1,2,1,0,1", "1,0,2;0,1,3", "9,0,2;0,9,3;0,0,1", "1,0,0,-2;0,1,0,-3;0,0,0,9;0,0,8,0"]
                .into_iter()
                .flat_map(wild_rows)
                .collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn wild_options_and_operands() {
    in_parallel(&calls(), &|call, random| {
        let images = call.images(SIZE, random);
        // How little memory is enough depends on the device.
        for option in call.declaration.options.iter().filter(|it| it.name != "memory") {
            for text in some_of(wild_texts(option.kind), 10, random) {
                let call = call.with(option.name, &text);
                call.check_or_refuse(&images, random);
            }
        }
        for (index, rows) in call.operands.iter().enumerate().filter(|it| !it.1.starts_with('@')) {
            for text in wild_rows(rows) {
                let mut call = call.clone();
                call.operands[index] = text;
                call.check_or_refuse(&images, random);
            }
        }
    });
}
