//! The workloads. Each names its input, then times the public call and NPP's nearest equal.

use lumat::{
    Color, ConvertColor, Fit, Gray, Interpolation, Invert, Kernel, MeanStddev, Pipeline,
    PixelFormat, Preprocess, Resize, Result, Size, arguments, color_into, gray_into, invert_into,
    mean_stddev, preprocess_into, resize_into,
};

use super::npp;
use super::rig::Rig;

const HD: Size = Size::new(1920, 1080);
pub(super) const UHD: Size = Size::new(3840, 2160);
const SQUARE: Size = Size::new(4096, 4096);
/// Takes 4K to 1600x900, and HD to 800x450.
const SHRINK: f64 = 5.0 / 12.0;
const GRAY8: PixelFormat = PixelFormat::GRAY8;
const RGB8: PixelFormat = PixelFormat::RGB8;
const USER_INVERT: &str = include_str!("user_invert.cu");

pub(super) struct Workload {
    pub(super) name: &'static str,
    /// The size and colour of its 8-bit input.
    pub(super) size: Size,
    pub(super) color: Color,
    pub(super) needs_gpu: bool,
    pub(super) run: Run,
}

type Run = fn(&mut Rig<'_>) -> Result<()>;

const fn workload(name: &'static str, size: Size, color: Color, run: Run) -> Workload {
    Workload { name, size, color, needs_gpu: false, run }
}

const fn gpu_workload(name: &'static str, size: Size, color: Color, run: Run) -> Workload {
    Workload { name, size, color, needs_gpu: true, run }
}

pub(super) static WORKLOADS: &[Workload] = &[
    workload("invert", SQUARE, Color::Gray, |rig| {
        rig.time(rig.size(), GRAY8, |from, to| invert_into(from, to, &Invert::default()))?;
        rig.time_npp(|_| npp::per_pixel("nppiNot_8u_C1R_Ctx"))
    }),
    workload("gray", UHD, Color::Rgb, |rig| {
        rig.time(rig.size(), GRAY8, |from, to| gray_into(from, to, &Gray::default()))?;
        rig.time_npp(|_| npp::per_pixel(npp::RGB_TO_GRAY))
    }),
    workload("gray_threshold", UHD, Color::Rgb, |rig| {
        let mut pipeline = Pipeline::parse("gray | threshold value=200")?;
        rig.time(rig.size(), GRAY8, |from, to| pipeline.run_into(from, to))?;
        rig.time_npp(|rig| npp::gray_threshold(rig, 200))
    }),
    workload("yuyv_to_rgb", HD, Color::Yuyv, |rig| {
        let options = ConvertColor::default().to(Color::Rgb);
        rig.time(rig.size(), RGB8, |from, to| color_into(from, to, &options))?;
        rig.time_npp(|_| npp::per_pixel("nppiYCbCr422ToRGB_8u_C2C3R_Ctx"))
    }),
    workload("resize_linear", UHD, Color::Rgb, |rig| {
        rig.reads_rows(2 * rig.scaled(SHRINK).height);
        resize(rig, SHRINK, Interpolation::Linear, npp::INTER_LINEAR)
    }),
    workload("resize_area", UHD, Color::Rgb, |rig| {
        resize(rig, SHRINK, Interpolation::Area, npp::INTER_SUPER)
    }),
    workload("resize_cubic", HD, Color::Rgb, |rig| {
        resize(rig, 2.0, Interpolation::Cubic, npp::INTER_CUBIC)
    }),
    workload("preprocess", HD, Color::Bgr, |rig| {
        let size = rig.scaled(SHRINK);
        let options = Preprocess::default().size(size).fit(Fit::Stretch);
        let options = options.mean([0.485, 0.456, 0.406]).std([0.229, 0.224, 0.225]);
        rig.reads_rows(2 * size.height);
        rig.time_tensor(size, 3, |from, to| preprocess_into([from], to, &options).map(drop))
    }),
    workload("mean_stddev", UHD, Color::Gray, |rig| {
        rig.time_reading(|from| mean_stddev(from, &MeanStddev::default()))?;
        rig.time_npp(npp::mean_stddev)
    }),
    gpu_workload("kernel_raw", SQUARE, Color::Gray, |rig| {
        let (kernel, Size { width, height }) = (Kernel::new(USER_INVERT, "raw"), rig.size());
        rig.time(rig.size(), GRAY8, |from, mut to| {
            let (from_step, to_step) = (from.pitch(), to.pitch());
            // SAFETY: the kernel stays within `width` and `height`, which both images have.
            unsafe { kernel.launch(&arguments![from, from_step, &mut to, to_step, width, height]) }
        })
    }),
    gpu_workload("kernel_accessor", SQUARE, Color::Gray, |rig| {
        let kernel = Kernel::new(USER_INVERT, "accessor");
        // SAFETY: the kernel stays within its target, and the source has that size.
        rig.time(rig.size(), GRAY8, |from, mut to| unsafe {
            kernel.launch(&arguments![from, &mut to])
        })
    }),
];

fn resize(rig: &mut Rig<'_>, factor: f64, method: Interpolation, npp_mode: i32) -> Result<()> {
    let size = rig.scaled(factor);
    let options = Resize::default().size(size).method(method);
    rig.time(size, RGB8, |from, to| resize_into(from, to, &options))?;
    rig.time_npp(|_| npp::resize(npp_mode))
}

#[cfg(test)]
mod tests {
    use lumat::{Device, Image, Launch};
    use lumat_core::kernel::rehearse_launch;
    use lumat_core::testing::rehearsing;

    use super::*;

    #[test]
    fn the_user_kernels_compile_and_take_their_arguments() {
        rehearsing(|| {
            let [from, mut to] = [0, 1].map(|_| Image::zeros((9, 5), GRAY8, Device::Cpu).unwrap());
            let kernel = |name| Kernel::new(USER_INVERT, name);
            rehearse_launch(
                &kernel("raw"),
                &Launch::default(),
                &arguments![&from, 9, &mut to, 9, 9, 5],
            )
            .unwrap();
            rehearse_launch(&kernel("accessor"), &Launch::default(), &arguments![&from, &mut to])
                .unwrap();
        });
    }
}
