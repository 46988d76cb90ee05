use lumat_core::kernel::signature_of;
use lumat_core::operation::{Step, Value};
use lumat_core::testing::{Random, Window, assert_same, gpu, noise, rehearsing, values};
use lumat_core::{Color, Device, Image, ImageView, Kernel, PixelFormat, Result, SampleType};

use super::wiring::Wiring;
use super::*;

const FROM_BGR_TO_GRAY: [&str; 5] = [
    "name=packed block=16x16",
    "name=stepped values=top=255",
    "name=flat",
    "name=for_gpu_mat",
    "name=typed<float>",
];

/// Runs the step on `tests.cu`, which is built in, since tests may run away from their sources.
fn run(settings: &str, image: ImageView<'_>) -> Result<Image> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mine.cu");
    std::fs::write(&file, include_str!("tests.cu")).unwrap();
    let mut settings: Vec<_> =
        settings.split_whitespace().filter_map(|it| it.split_once('=')).collect();
    settings.insert(0, ("file", file.to_str().unwrap()));
    let Step::Plain(mut step) = (DECLARATIONS[0].build)(&settings)? else { panic!("it is plain") };
    let Some(Value::Image(result)) = step.run(image, &[])?.pop() else {
        panic!("it gives an image")
    };
    Ok(result)
}

#[track_caller]
fn assert_refused(settings: &str, format: PixelFormat, words: &str) {
    let message = run(settings, noise((5, 3), format, 1).view()).unwrap_err().to_string();
    assert!(message.contains(words), "{settings}: {message}");
}

#[test]
fn kernels_in_every_style_give_the_same_pixels_and_spare_their_input() {
    let Some(device) = gpu() else { return };
    let mut random = Random::new(1);
    for (format, blue) in [(PixelFormat::RGB8, 2), (PixelFormat::BGR8, 0)] {
        let image = noise((641, 35), format, random.bits());
        let expected: Vec<_> = values(&image).chunks(3).map(|pixel| 255.0 - pixel[blue]).collect();
        let (packed, window) =
            (image.to(device).unwrap(), Window::holding(&image, device, &mut random));
        for settings in FROM_BGR_TO_GRAY {
            for input in [packed.view(), window.view()] {
                let result = run(&format!("{settings} input=bgr output=gray"), input).unwrap();
                assert_eq!(values(&result), expected, "{settings} on {input:?}");
                assert_same(input, &image, settings);
            }
        }
    }
    let gray = noise((641, 35), PixelFormat::GRAY8, 1).to(device).unwrap();
    let result = run("name=in_place", gray.view()).unwrap();
    assert_same(&result, &crate::invert(&gray, &Default::default()).unwrap(), "in place");
}

#[test]
fn every_style_passes_the_checks_of_a_launch() {
    rehearsing(|| {
        let image =
            Window::new((33, 7).into(), PixelFormat::RGBA8, Device::Cpu, &mut Random::new(1));
        for settings in FROM_BGR_TO_GRAY {
            let result = run(&format!("{settings} input=bgr output=gray"), image.view()).unwrap();
            let sample = if settings.contains("float") { SampleType::F32 } else { SampleType::U8 };
            assert_eq!(result.format(), PixelFormat::new(Color::Gray, sample));
        }
        assert_eq!(
            run("name=in_place input=gray", image.view()).unwrap().format(),
            PixelFormat::GRAY8
        );
        assert_eq!(run("name=flat size=4x2", image.view()).unwrap().size(), (4, 2).into());

        let (rgb, deep) = (PixelFormat::RGB8, PixelFormat::new(Color::Rgb, SampleType::U16));
        assert_refused("name=stepped", rgb, "give it a number, as in values=top=1");
        assert_refused("name=flat values=top=1", rgb, "`top` is not a number among");
        assert_refused("name=flat values=channels=0.5", rgb, "not a whole number");
        assert_refused("name=flat", deep, "argument 1 (const u8* in): the image is rgb u16");
        assert_refused("name=packed block=64x32", rgb, "a block of");
        assert_refused("name=in_place output=gray", rgb, "changes it in place");
    });
}

#[test]
fn sizes_and_pitches_go_to_the_right_parameters() {
    rehearsing(|| {
        let floats = PixelFormat::new(Color::Gray, SampleType::F32);
        let layouts = [*noise((10, 7), PixelFormat::BGR8, 1), *noise((5, 3), floats, 1)];
        let measures = |parameters: &str| {
            let kernel = Kernel::new(&format!("__global__ void k({parameters}) {{}}"), "k");
            Wiring::new(signature_of(&kernel, Device::Cpu)?, &[]).map(|it| it.measures(layouts))
        };
        let cases: [(&str, &[usize]); 6] = [
            ("uchar* a, float* b, int w, int h, int srcW, int in_rows", &[5, 3, 10, 7]),
            ("uchar* a, float* b, int grayWidthStep, int colorWidthStep", &[20, 30]),
            ("float* d_out, int pitch, uchar* d_in, int step", &[20, 30]),
            ("float* b, const uchar3* a, int a_stride, int stride", &[10, 5]),
            ("float* b, const uchar* a, int step", &[30]),
            ("cv::cuda::PtrStepb a, float* b, int step", &[20]),
        ];
        for (parameters, expected) in cases {
            assert_eq!(measures(parameters).unwrap(), expected, "{parameters}");
        }
        for parameters in
            ["uchar* a, float* b, float w", "const uchar* a", "int* a, int* b, int* c", ""]
        {
            assert!(measures(parameters).is_err(), "{parameters}");
        }
    });
}

#[test]
fn mistakes_and_the_cpu_are_refused_in_words() {
    let rgb = PixelFormat::RGB8;
    assert_refused("name=packed", rgb, "CUDA runs only on a GPU");
    assert_refused("", rgb, "has several kernels; give `name` one of: packed, stepped,");
    assert_refused("file=absent.cu", rgb, "absent.cu: ");
    assert_refused("name=flat values=gain", rgb, "`gain` is not NAME=NUMBER");
    assert_refused("name=flat values=a=1,a=2", rgb, "given twice");
    assert!((DECLARATIONS[0].build)(&[]).is_err());
}
