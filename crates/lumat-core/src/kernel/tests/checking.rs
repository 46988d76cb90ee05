//! What a launch checks before it touches a GPU.

use super::*;
use crate::gpu::LaunchShape;
use crate::{Color, Image, ImageView, PixelFormat, Rect, SampleType, arguments};

fn image(size: (usize, usize), channels: usize, sample: SampleType) -> Image {
    Image::zeros(size, PixelFormat::from_channels(channels, sample).unwrap(), Device::Cpu).unwrap()
}

fn taking(parameters: &str) -> Arc<Signature> {
    let source = format!("#include \"lumat/image.cuh\"\n__global__ void k({parameters}) {{}}");
    signature_of(&Kernel::new(&source, "k"), Device::Cpu).unwrap()
}

#[test]
fn numbers_are_converted_by_the_signature() {
    with_compiler(|_| {
        let bits = |parameter: &str, argument: Argument<'_>| {
            let signature = taking(parameter);
            let unused_bits = 64 - 8 * signature.parameters[0].element.bytes;
            Values::bind(&signature, &[argument])
                .map(|it| it.of(0)[0] << unused_bits >> unused_bits)
        };
        assert_eq!(bits("float a", 2.0.into()).unwrap(), 0x4000_0000);
        assert_eq!(bits("float a", 2.into()).unwrap(), 0x4000_0000);
        assert_eq!(bits("double a", 2f32.into()).unwrap(), 2f64.to_bits());
        assert_eq!(bits("lumat::f16 a", 2.into()).unwrap(), 0x4000);
        assert_eq!(bits("int a", (-2.0).into()).unwrap(), 0xffff_fffe);
        assert_eq!(bits("size_t a", u64::MAX.into()).unwrap(), u64::MAX);
        assert_eq!(bits("bool a", true.into()).unwrap(), 1);
        assert_eq!(bits("short2 a", Argument::bytes(&[1, 0, 2, 0])).unwrap(), 0x2_0001);
        assert_refused(
            bits("int a", (1u32 << 31).into()),
            "argument 1 (i32 a): 2147483648 is outside",
        );
        assert_refused(bits("uchar a", (-1).into()), "outside its range, 0 to 255");
        assert_refused(bits("bool a", 2.into()), "outside its range");
        assert_refused(bits("float a", 1e39.into()), "outside its range");
        for value in [0.5, f64::NAN, f64::INFINITY] {
            assert_refused(bits("int a", value.into()), "not a whole number");
        }
        assert_refused(bits("short2 a", 1.into()), "Argument::bytes");
        assert_refused(bits("short2 a", Argument::bytes(&[1])), "it has 4 bytes, not 1");
        assert_refused(bits("int* a", 1.into()), "it takes an image");
    });
}

#[test]
fn images_must_fit_their_parameters() {
    use SampleType::{F32, I8, U8};
    with_compiler(|_| {
        let cases = [
            ("const uchar* a", 3, U8, true),
            ("const char* a", 1, I8, true),
            ("const uchar* a", 1, F32, false),
            ("const int* a", 1, F32, false),
            ("const uchar3* a", 3, U8, true),
            ("const uchar3* a", 4, U8, false),
            ("const unsigned* a", 4, U8, true),
            ("const void* a", 2, F32, true),
            ("lumat::Image<const float3> a", 3, F32, true),
            ("lumat::Image<const uchar> a", 3, U8, false),
            ("cv::cuda::PtrStepSzb a", 3, U8, true),
            ("cv::cuda::PtrStepf a", 1, U8, false),
        ];
        for (parameter, channels, sample, fits) in cases {
            let image = image((4, 2), channels, sample);
            let bound = Values::bind(&taking(parameter), &arguments![&image]);
            assert_eq!(bound.is_ok(), fits, "{image:?} for {parameter}");
        }
        let bind = |parameter: &str, arguments: &[Argument<'_>]| {
            Values::bind(&taking(parameter), arguments)
        };
        let mut gray = image((9, 1), 1, U8);
        assert_refused(bind("uchar* a", &arguments![&gray]), "pass it as `&mut`");
        assert_refused(bind("int a", &arguments![&gray]), "it takes a value");
        assert_refused(
            bind("uchar* a, int n", &arguments![&mut gray]),
            "2 arguments (u8* a, i32 n), and was given 1",
        );
        let shifted = gray.crop(Rect::new(1, 0, 8, 1)).unwrap().reshape((2, 1), 4).unwrap();
        assert_refused(bind("const uchar4* a", &arguments![shifted]), "multiples of 4");
        let video = Image::zeros((2, 2), PixelFormat::new(Color::Nv12, U8), Device::Cpu).unwrap();
        assert_refused(bind("const uchar* a", &arguments![&video]), "several planes");
        assert_eq!(bind("uchar* a", &arguments![None::<ImageView>]).unwrap().of(0)[0], 0);
    });
}

#[test]
fn a_view_with_gaps_needs_a_kernel_that_learns_its_pitch() {
    with_compiler(|_| {
        // The height happens to equal the pitch in samples.
        let whole = image((10, 10), 1, SampleType::F32);
        let view = whole.crop(Rect::new(1, 0, 8, 10)).unwrap();
        let bind = |name: &str, number| {
            Values::bind(&taking(&format!("const float* a, int {name}")), &[view.into(), number])
        };
        assert_refused(bind("height", 10.into()), "no argument tells the kernel");
        assert_refused(bind("step", 32.into()), "no argument tells the kernel");
        assert!(bind("srcStep", 40.into()).is_ok() && bind("STRIDE", 10.into()).is_ok());
        assert!(bind("ld", Argument::pitch(10)).is_ok());
    });
}

#[test]
fn the_grid_comes_from_the_image_and_is_checked() {
    with_compiler(|_| {
        let (mut wide, mut tall) =
            (image((641, 9), 3, SampleType::U8), image((1, 600_000), 1, SampleType::U8));
        let (square, flat) =
            (taking("uchar* a"), signature_of(&tutorial("scale<uchar>"), Device::Cpu).unwrap());
        let shape = |launch: Launch, signature: &Signature, image: &mut Image| {
            let limits = Limits { threads: 1024, shared_bytes: 1000 };
            let shape = launch.shape(signature, &arguments![image], limits);
            shape.map(|LaunchShape { grid, block, .. }| (grid, block))
        };
        let launch = Launch::default();
        assert_eq!(shape(launch, &square, &mut wide).unwrap(), ([21, 2, 1], [32, 8, 1]));
        assert_eq!(shape(launch, &square, &mut tall).unwrap(), ([1, 37500, 1], [16, 16, 1]));
        assert_eq!(shape(launch, &flat, &mut wide).unwrap(), ([68, 1, 1], [256, 1, 1]));
        let mut shape = |launch| shape(launch, &square, &mut wide);
        assert_eq!(shape(launch.block([16, 4, 1])).unwrap().0, [41, 3, 1]);
        assert_eq!(shape(launch.covering((33, 8))).unwrap().0, [2, 1, 1]);
        for block in [[2048, 1, 1], [64, 32, 1], [0, 1, 1], [1, 1, 65], [usize::MAX; 3]] {
            assert_refused(shape(launch.block(block)), "allows 1 to 1024");
        }
        for grid in [[0, 1, 1], [1, 65536, 1], [1 << 32, 1, 1]] {
            assert_refused(shape(launch.grid(grid)), "a grid of");
        }
        assert_refused(shape(launch.shared_bytes(1001)), "can have 1000");
    });
}

#[test]
fn the_cpu_is_refused() {
    let (kernel, mut gray) = (tutorial("stray"), image((2, 2), 1, SampleType::U8));
    // SAFETY: nothing is launched.
    unsafe {
        assert_refused(
            kernel.launch(&arguments![&mut gray]),
            "kernel `stray`: CUDA runs only on a GPU",
        );
        assert_refused(kernel.launch(&arguments![1]), "at least one image");
    }
}
