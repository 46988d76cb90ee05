//! Video's matrices, ranges and layouts.

use lumat_core::YuvMatrix::{Bt601, Bt709, Bt2020};
use lumat_core::YuvRange::{Full, Limited};

use super::*;

const LAYOUTS: [Color; 6] =
    [Color::Yuv444, Color::Yuyv, Color::Uyvy, Color::Nv12, Color::Nv21, Color::I420];

fn video(color: Color, matrix: YuvMatrix, range: YuvRange) -> PixelFormat {
    PixelFormat::new(color, SampleType::U8).with_encoding(matrix, range)
}

fn encodings() -> impl Iterator<Item = (YuvMatrix, YuvRange)> {
    [Bt601, Bt709, Bt2020].into_iter().flat_map(|matrix| [(matrix, Limited), (matrix, Full)])
}

/// The standards' equations, on a scale of 0 to 255.
struct Standard {
    red: f64,
    blue: f64,
    black: f64,
    luma_span: f64,
    chroma_span: f64,
}

impl Standard {
    fn new(matrix: YuvMatrix, range: YuvRange) -> Self {
        let (red, blue) = match matrix {
            Bt601 => (0.299, 0.114),
            Bt709 => (0.2126, 0.0722),
            _ => (0.2627, 0.0593),
        };
        let (black, luma, chroma) =
            if range == Limited { (16.0, 219.0, 224.0) } else { (0.0, 255.0, 255.0) };
        Self { red, blue, black, luma_span: luma / 255.0, chroma_span: chroma / 255.0 }
    }

    fn encode(&self, [r, g, b]: [f64; 3]) -> [f64; 3] {
        let y = self.red * r + (1.0 - self.red - self.blue) * g + self.blue * b;
        let (cb, cr) = ((b - y) / (2.0 - 2.0 * self.blue), (r - y) / (2.0 - 2.0 * self.red));
        [
            self.black + self.luma_span * y,
            128.0 + self.chroma_span * cb,
            128.0 + self.chroma_span * cr,
        ]
    }

    fn decode(&self, [y, cb, cr]: [f64; 3]) -> [f64; 3] {
        let y = (y - self.black) / self.luma_span;
        let r = y + (cr - 128.0) / self.chroma_span * (2.0 - 2.0 * self.red);
        let b = y + (cb - 128.0) / self.chroma_span * (2.0 - 2.0 * self.blue);
        [r, (y - self.red * r - self.blue * b) / (1.0 - self.red - self.blue), b]
    }
}

/// Asserts that all 2^24 triples convert to within `tolerance` of `linear`, clamped.
fn assert_all_triples(
    every_triple: &Image,
    options: &ConvertColor,
    tolerance: f64,
    linear: impl Fn([f64; 3]) -> [f64; 3],
) {
    let result = converted(every_triple, options).to_vec::<u8>().unwrap();
    for (index, row) in result.chunks(3 * 256).enumerate() {
        // Along a row only the last channel changes, so its two ends give the rest.
        let end = |last| linear([(index / 256) as f64, (index % 256) as f64, last]);
        let (start, end) = (end(0.0), end(256.0));
        for c in 0..3 {
            let (mut wanted, step) = (start[c], (end[c] - start[c]) / 256.0);
            for pixel in row.as_chunks::<3>().0 {
                let error = (f64::from(pixel[c]) - wanted.clamp(0.0, 255.0)).abs();
                assert!(error <= tolerance, "{every_triple:?}, row {index}: {pixel:?}, {wanted}");
                wanted += step;
            }
        }
    }
}

#[test]
fn every_triple_follows_the_standard() {
    let triples =
        (0..1u32 << 24).flat_map(|n| [(n >> 16) as u8, (n >> 8) as u8, n as u8]).collect();
    let mut image = Image::from_vec::<u8>((4096, 4096), PixelFormat::RGB8, triples).unwrap();
    for (matrix, range) in encodings() {
        let standard = Standard::new(matrix, range);
        image.set_format(PixelFormat::RGB8).unwrap();
        let encoding = to(Color::Yuv444).matrix(matrix).range(range);
        assert_all_triples(&image, &encoding, 0.52, |rgb| standard.encode(rgb));

        image.set_format(video(Color::Yuv444, matrix, range)).unwrap();
        if (matrix, range) != (Bt601, Limited) {
            assert_all_triples(&image, &to(Color::Rgb), 0.53, |yuv| standard.decode(yuv));
            continue;
        }
        // The small addition makes librealsense's rounding the only one within a half.
        assert_all_triples(&image, &to(Color::Rgb), 0.5, |[y, u, v]| {
            let (c, d, e) = (298.0 * (y - 16.0), u - 128.0, v - 128.0);
            [c + 409.0 * e, c - 100.0 * d - 208.0 * e, c + 516.0 * d].map(|sum| (sum + 0.5) / 256.0)
        });
    }
}

#[test]
fn yuyv_gives_the_values_of_librealsense() {
    let cases = [
        ([16, 128, 128], [0, 0, 0]),
        ([235, 128, 128], [255, 255, 255]),
        ([128, 128, 128], [130, 130, 130]),
        ([81, 90, 240], [255, 0, 0]),
        ([0, 255, 255], [184, 0, 237]),
    ];
    let pairs = cases.iter().flat_map(|&([y, u, v], _)| [y, u, y, v]).collect();
    let yuyv = Image::from_vec::<u8>((10, 1), video(Color::Yuyv, Bt601, Limited), pairs).unwrap();
    let expected: Vec<u8> = cases.iter().flat_map(|&(_, rgb)| [rgb, rgb]).flatten().collect();
    assert_eq!(converted(&yuyv, &to(Color::Rgb)).to_vec::<u8>().unwrap(), expected);
}

#[test]
fn colour_bars_have_their_published_values() {
    // Yellow, cyan, green, magenta, red and blue, at 100 per cent.
    let bars = [[1, 1, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1]];
    let bars: Vec<_> = bars.as_flattened().iter().map(|&on| f64::from(255 * on)).collect();
    let standard = [
        [210, 16, 146],
        [170, 166, 16],
        [145, 54, 34],
        [106, 202, 222],
        [81, 90, 240],
        [41, 240, 110],
    ];
    let high = [
        [219, 16, 138],
        [188, 154, 16],
        [173, 42, 26],
        [78, 214, 230],
        [63, 102, 240],
        [32, 240, 118],
    ];
    for (matrix, expected) in [(Bt601, standard), (Bt709, high)] {
        let yuv = converted(&row_of(PixelFormat::RGB8, &bars), &to(Color::Yuv444).matrix(matrix));
        assert_eq!(yuv.to_vec::<u8>().unwrap(), expected.as_flattened());
        let back = values(&converted(&yuv, &to(Color::Rgb)));
        assert!(back.iter().zip(&bars).all(|(back, bar)| (back - bar).abs() <= 1.0), "{back:?}");
    }
}

#[test]
fn a_limited_range_is_expanded_and_a_full_one_is_not() {
    for (matrix, range) in encodings() {
        let nv12 =
            image_of((2, 1), video(Color::Nv12, matrix, range), &[16.0, 235.0, 128.0, 128.0]);
        let [dark, light] = if range == Limited { [0.0, 255.0] } else { [16.0, 235.0] };
        let gray = converted(&nv12, &to(Color::Gray));
        assert_eq!(values(&gray), [dark, light]);
        assert_eq!(values(&converted(&nv12, &to(Color::Rgb))), [[dark; 3], [light; 3]].concat());
        let back = converted(&gray, &to(Color::Nv12).matrix(matrix).range(range));
        assert_eq!((back.format(), values(&back)), (nv12.format(), values(&nv12)));
    }
}

#[test]
fn an_odd_size_keeps_its_last_row_and_column() {
    let (mut samples, red) = (vec![81.0; 15], [90.0, 240.0]);
    samples.extend([[128.0; 2]; 5].as_flattened().iter().chain(&red));
    let nv12 = image_of((5, 3), video(Color::Nv12, Bt601, Limited), &samples);
    let rgb = values(&converted(&nv12, &to(Color::Rgb)));
    assert_eq!((&rgb[..42], &rgb[42..]), (&[76.0; 42][..], &[255.0, 0.0, 0.0][..]));
}

#[test]
fn a_change_of_layout_keeps_values_and_encoding() {
    let i420 = noise((35, 5), video(Color::I420, Bt709, Full), 5);
    let mut image = converted(&i420, &to(Color::I420));
    for layout in LAYOUTS {
        image = converted(&image, &to(layout));
        assert_eq!(image.format(), video(layout, Bt709, Full));
    }
    assert_eq!(values(&image), values(&i420));
}

#[test]
fn every_layout_converts_as_its_unpacked_pixels_do() {
    let targets = RGB_FORMS.into_iter().chain([Color::Gray, Color::Hsv]).map(to);
    for options in targets.chain([to(Color::Yuv444).matrix(Bt709).range(Limited)]) {
        for (layout, (matrix, range)) in
            LAYOUTS.into_iter().flat_map(|it| encodings().map(move |encoding| (it, encoding)))
        {
            // Whole vectors, a tail, and more than the engine takes at a time.
            for width in [64, 99, 2801] {
                let image = noise((width, 3), video(layout, matrix, range), 14);
                let expected =
                    color(&color(&image, &to(Color::Yuv444)).unwrap(), &options).unwrap();
                let case = format!("{image:?} with {options:?}");
                lumat_core::testing::assert_same(
                    &color(&image, &options).unwrap(),
                    &expected,
                    &case,
                );
            }
        }
    }
}

#[test]
fn a_change_of_encoding_rounds_once() {
    for (from, target) in encodings().flat_map(|from| encodings().map(move |it| (from, it))) {
        let image = noise((99, 3), video(Color::Yuv444, from.0, from.1), 6);
        let (decoder, encoder) = (Standard::new(from.0, from.1), Standard::new(target.0, target.1));
        let options = to(Color::Yuv444).matrix(target.0).range(target.1);
        assert_follows(&image, &options, 0.52, |yuv| encoder.encode(decoder.decode(yuv)));
    }
}
