use lumat_core::gpu::rehearse;
use lumat_core::testing::{
    Random, Window, assert_same, count_passes, gpu, image_of, noise, rehearsing, values,
};
use lumat_core::{Device, ErrorKind, Image, ImageView};

use super::text::{MAX_BYTES, MAX_DEPTH};
use super::*;
use crate::{Resize, Threshold};

const RGB: PixelFormat = PixelFormat::RGB8;
const BGR: PixelFormat = PixelFormat::BGR8;
const GRAY: PixelFormat = PixelFormat::GRAY8;

fn step(code: &str, settings: &str) -> Result<Expression> {
    let settings = settings.split_whitespace().filter_map(|it| it.split_once('='));
    Expression::new(&settings.chain([("code", code)]).collect::<Vec<_>>())
}

fn chain<'a>(code: &str, settings: &str, images: &[ImageView<'a>]) -> Result<Chain<'a>> {
    let mut chain = Chain::new(images[0]);
    let operands: Vec<_> = images[1..].iter().copied().map(Operand::Image).collect();
    step(code, settings)?.extend(&mut chain, &operands)?;
    Ok(chain)
}

/// The result's format, or the refusal. Nothing is compiled.
fn outcome(code: &str, settings: &str, formats: &[PixelFormat]) -> String {
    let images: Vec<_> = formats.iter().map(|&format| noise((4, 2), format, 1)).collect();
    let views: Vec<_> = images.iter().map(Image::view).collect();
    rehearse(90, || chain(code, settings, &views))
        .map_or_else(|error| error.to_string(), |chain| chain.format().to_string())
}

/// Runs `test` on the GPU, where it is to check pixels, and in a rehearsal, where it is not.
fn on_gpu_and_rehearsed(test: impl Fn(Device, bool)) {
    rehearsing(|| test(Device::Cpu, false));
    gpu().into_iter().for_each(|device| test(device, true));
}

#[test]
fn only_expressions_are_let_in() {
    let deep = "(".repeat(MAX_DEPTH + 1);
    for (code, words) in [
        ("v); evil(", "\";\" at column 3"),
        ("v) + (v", "the `)` at column 2 closes no `(`"),
        ("p[(0])", "the `]` at column 5 closes no `[`"),
        ("min(v, 1", "the `(` at column 4 is never closed"),
        ("v // half", "\"//\" at column 3"),
        ("v /* half */", "\"/*\" at column 3"),
        ("v\n#define v", "line break at column 2"),
        ("v\r+ 1", "line break"),
        ("v \\", "column 3"),
        ("# v", "\"#\""),
        ("[] { return 1 }()", "\"{\""),
        ("v <% 1", "\"<%\""),
        ("v ??> 1", "\"??\""),
        ("_Pragma(v)", "\"_Pragma\""),
        ("\"v", "column 1"),
        ("v × 2", "\"×\" at column 3"),
        ("v\0", "column 2"),
        (" ", "an expression is missing"),
        ("r, g,", "an expression is missing"),
        ("r, , b", "before the comma at column 4"),
        ("1, 2, 3, 4, 5", "at most 4 channels"),
        (&"1".repeat(MAX_BYTES + 1), "the most is 2048"),
        (&deep, "at most 64 deep"),
    ] {
        let message = outcome(code, "", &[RGB]);
        assert!(message.starts_with("code: ") && message.contains(words), "{code}: {message}");
    }
    assert_eq!(outcome("\r\n\tmin(v,\t1.f)\r\n", "", &[RGB]), "rgb u8");
}

#[test]
fn the_format_follows_from_the_expressions() {
    let hsv = PixelFormat::new(Color::Hsv, SampleType::F32);
    let cases: [(&str, &str, &[PixelFormat], &str); 11] = [
        ("255 - v", "", &[BGR], "bgr u8"),
        ("max(r, b)", "type=i16", &[BGR], "gray i16"),
        ("r", "output=rgba", &[BGR], "rgba u8"),
        ("r, g, b", "output=rgb", &[BGR], "rgb u8"),
        ("r, g, b, 255", "", &[BGR], "rgba u8"),
        ("H, S, V / 2", "", &[hsv], "hsv f32"),
        ("H, S, V", "output=none", &[hsv], "3-channel f32"),
        ("x, y", "type=f32", &[RGB], "2-channel f32"),
        ("v, v, 0", "", &[GRAY], "rgb u8"),
        ("v * v2", "", &[RGB, GRAY], "rgb u8"),
        ("v * v2", "", &[GRAY, BGR], "bgr u8"),
    ];
    for (code, settings, formats, expected) in cases {
        assert_eq!(outcome(code, settings, formats), expected, "{code}");
    }
}

#[test]
fn mistakes_and_the_cpu_are_refused_in_words() {
    let nv12 = PixelFormat::new(Color::Nv12, SampleType::U8);
    let cases: [(&str, &str, &[PixelFormat], &str); 16] = [
        ("a", "", &[BGR], "there is no `a`; bgr u8 has b, g, r, p[0] to p[2]"),
        ("r2", "", &[RGB, GRAY], "there is no `r2`; gray u8 has v2"),
        ("p[0] + p [ 3 ]", "", &[RGB], "there is no `p[3]`"),
        ("v2", "", &[RGB], "needs a second image"),
        ("v, v, v", "", &[RGB], "each channel in turn"),
        ("v", "output=gray", &[RGB], "each channel in turn"),
        ("c, c", "", &[RGB], "one expression for all channels"),
        ("r, g, b", "", &[BGR], "output=bgr if blue comes first, or output=rgb"),
        ("r, g", "output=rgb", &[RGB], "2 expressions, and rgb has 3"),
        ("v - v2", "", &[RGB, BGR], "red would meet blue"),
        ("Y", "", &[nv12], "convert it first"),
        ("r", "output=nv12", &[RGB], "give yuv444"),
        ("v", "values=k", &[RGB], "values: `k` is not NAME=NUMBER"),
        ("v", "values=k;=1", &[RGB], "`k;` is not a name"),
        ("v", "values=b=1", &[RGB], "`b` already has a meaning"),
        ("v", "values=d=1,e=1,f=1,h=1,i=1,j=1,k=1,l=1,m=1", &[RGB], "at most 8"),
    ];
    for (code, settings, formats, words) in cases {
        let message = outcome(code, settings, formats);
        assert!(message.contains(words), "{code} {settings}: {message}");
    }
    let on_cpu = chain("v", "", &[noise((4, 2), RGB, 1).view()]).err().unwrap();
    assert!(on_cpu.to_string().contains("CUDA runs only on a GPU"), "{on_cpu}");
}

#[test]
fn values_stay_out_of_the_source() {
    let source = |settings| {
        let Expression { text, values, .. } = &step("v * gain", settings).unwrap();
        Scope { text, values, image: RGB, other: None, output: RGB }.formula().unwrap()
    };
    assert_eq!(source("values=gain=1.5"), source("values=gain=-1/3"));
}

#[test]
fn compile_errors_show_the_expression() {
    on_gpu_and_rehearsed(|device, _| {
        let image = noise((4, 2), RGB, 1).to(device).unwrap();
        for (code, words) in [("r * gian", "\"gian\" is undefined"), ("r +", "expected")] {
            let error = chain(code, "", &[image.view()]).unwrap().finish().unwrap_err();
            let message = error.to_string();
            println!("{message}");
            assert_eq!(error.kind(), ErrorKind::Compile);
            assert!(
                message.contains("expression(1): error") && message.contains(words),
                "{message}"
            );
        }
    });
}

#[test]
fn common_functions_take_any_numbers() {
    let of_one =
        "sqrt exp log log2 log10 sin cos tan asin acos atan tanh floor ceil round fabs abs";
    let of_one = of_one.split(' ').map(|name| format!("{name}(v) + {name}(c) + {name}(v * 0.5)"));
    let of_two = "pow atan2 hypot fmod fmin fmax min max".split(' ');
    let of_two = of_two.map(|name| format!("{name}(v, 2) + {name}(c, 2) + {name}(v, 0.5)"));
    let code = of_one.chain(of_two).collect::<Vec<_>>().join(" + ");
    rehearsing(|| {
        chain(&code, "", &[noise((4, 2), GRAY, 1).view()]).unwrap().finish().unwrap();
    });
}

#[test]
fn the_longest_and_deepest_text_compiles() {
    rehearsing(|| {
        let image = noise((4, 2), GRAY, 1);
        let nested = "abs(".repeat(MAX_DEPTH) + "v" + &")".repeat(MAX_DEPTH);
        for code in [
            "!".repeat(MAX_BYTES - 1) + "v",
            "v?v:".repeat(MAX_BYTES / 4 - 1) + "v",
            "v+".repeat(MAX_BYTES / 2 - 1) + "v",
            nested,
        ] {
            chain(&code, "", &[image.view()]).unwrap().finish().unwrap();
        }
    });
}

#[test]
fn pixels_are_those_of_the_formula() {
    /// From the pixel in RGB order, the other image's sample, and the place.
    type Reference = fn([f32; 3], f32, [f32; 2]) -> Vec<f32>;
    let cases: [(&str, &str, Reference); 7] = [
        ("0.2126f*r + 0.7152f*g + 0.0722f*b", "", |[r, g, b], _, _| {
            vec![0.2126 * r + 0.7152 * g + 0.0722 * b]
        }),
        ("v * gain - v2 + c", "values=unused=9,gain=3/2", |[r, g, b], other, _| {
            vec![b * 1.5 - other, g * 1.5 - other + 1.0, r * 1.5 - other + 2.0]
        }),
        ("p[0], clamp(g, 50, 99.5f), r > b", "output=rgb", |[r, g, b], _, _| {
            vec![b, g.clamp(50.0, 99.5), (r > b).into()]
        }),
        ("x - width, y * height", "type=i16", |_, _, [x, y]| vec![x - 641.0, y * 35.0]),
        ("p[int(x) % 5 - 1]", "", |[r, g, b], _, [x, _]| vec![[b, b, g, r, r][x as usize % 5]]),
        ("4000000000u, -(1ll << 40)", "", |_, _, _| vec![255.0, 0.0]),
        ("sqrt(r) / 7, min(pi, g), x / width", "type=f32 output=none", |[r, g, _], _, [x, _]| {
            vec![r.sqrt() / 7.0, g.min(std::f32::consts::PI), x / 641.0]
        }),
    ];
    on_gpu_and_rehearsed(|device, has_pixels| {
        let (size, mut random) = ((641, 35), Random::new(1));
        let images = [noise(size, BGR, 1), noise(size, GRAY, 2)];
        let [pixels, others] = images.each_ref().map(values);
        let packed = images.each_ref().map(|image| image.to(device).unwrap());
        let windows = images.each_ref().map(|it| Window::holding(it, device, &mut random));
        for (code, settings, reference) in cases {
            let expected =
                (pixels.chunks(3).zip(&others).enumerate()).flat_map(|(at, (p, &other))| {
                    let place = [at % size.0, at / size.0].map(|it| it as f32);
                    reference([p[2], p[1], p[0]].map(|it| it as f32), other as f32, place)
                });
            let expected: Vec<_> = expected.map(f64::from).collect();
            for views in [packed.each_ref().map(Image::view), windows.each_ref().map(Window::view)]
            {
                let result = chain(code, settings, &views).unwrap().finish().unwrap();
                let expected = image_of(size, result.format(), &expected);
                if has_pixels {
                    assert_same(&result, &expected, code);
                }
            }
        }
    });
}

#[test]
fn expressions_fuse_without_changing_a_pixel() {
    let [luma, inverse, ramp] =
        ["0.2126f*r + 0.7152f*g + 0.0722f*b", "255 - v", "v / 2 + (int(x) ^ int(y))"]
            .map(|code| step(code, "").unwrap());
    let [smaller, larger] = [0.6, 2.5].map(|factor| Resize::default().factor(factor));
    let threshold = Threshold::default().value(100);
    let cases: [(&[&dyn ChainOperation], usize); 5] = [
        (&[&smaller, &luma, &threshold], 1),
        (&[&inverse, &smaller, &ramp, &luma, &inverse], 1),
        (&[&larger, &ramp], 1),
        (&[&inverse, &ramp, &inverse], 1),
        (&[&ramp, &smaller], 2),
    ];
    on_gpu_and_rehearsed(|device, has_pixels| {
        let image = noise((133, 41), RGB, 1).to(device).unwrap();
        for (index, (steps, passes)) in cases.into_iter().enumerate() {
            let run = |is_fused: bool| {
                let mut chain = Chain::new(image.view());
                for step in steps {
                    step.extend(&mut chain, &[]).unwrap();
                    if !is_fused {
                        chain.flush().unwrap();
                    }
                }
                chain.finish().unwrap()
            };
            assert_eq!(count_passes(|| drop(run(true))), passes, "case {index}");
            if has_pixels {
                assert_same(&run(true), &run(false), &format!("case {index}"));
            }
        }
    });
}
