//! The workloads. Each names its input, then times the public call and NPP's nearest equal.

use lumat::*;

use super::rig::{Rig, turn_about_centre};
use super::{npp, rgbd, vision};

pub(super) const HD: Size = Size::new(1920, 1080);
pub(super) const UHD: Size = Size::new(3840, 2160);
const SQUARE: Size = Size::new(4096, 4096);
const STEREO: Size = Size::new(1024, 440);
/// Takes 4K to 1600x900, and HD to 800x450.
const SHRINK: f64 = 5.0 / 12.0;
const GRAY8: PixelFormat = PixelFormat::GRAY8;
const RGB8: PixelFormat = PixelFormat::RGB8;
const DEPTH: PixelFormat = PixelFormat::new(Color::Gray, SampleType::U16);
const USER_INVERT: &str = include_str!("user_invert.cu");

pub(super) struct Workload {
    pub(super) name: &'static str,
    /// The size and colour of its 8-bit input.
    pub(super) size: Size,
    pub(super) color: Color,
    pub(super) needs_gpu: bool,
    pub(super) input: Input,
    pub(super) run: Run,
}

#[derive(PartialEq)]
pub(super) enum Input {
    Picture,
    /// Two views.
    Pair,
    /// The picture, and the same turned by half a degree.
    Motion,
    /// The sample room, as raw depth.
    Depth,
}

type Run = fn(&mut Rig<'_>) -> Result<()>;

const fn workload(name: &'static str, size: Size, color: Color, run: Run) -> Workload {
    Workload { name, size, color, needs_gpu: false, input: Input::Picture, run }
}

const fn gpu_workload(name: &'static str, size: Size, color: Color, run: Run) -> Workload {
    Workload { needs_gpu: true, ..workload(name, size, color, run) }
}

const fn stereo_workload(name: &'static str, size: Size, run: Run) -> Workload {
    Workload { input: Input::Pair, ..workload(name, size, Color::Gray, run) }
}

const fn motion_workload(name: &'static str, color: Color, run: Run) -> Workload {
    Workload { input: Input::Motion, ..workload(name, HD, color, run) }
}

const fn depth_workload(name: &'static str, run: Run) -> Workload {
    Workload { input: Input::Depth, ..workload(name, rgbd::DEPTH_SIZE, Color::Gray, run) }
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
    workload("warp_affine", UHD, Color::Rgb, |rig| {
        let matrix = turn_about_centre(rig.size(), 15.0);
        let options = WarpAffine::default().matrix(matrix);
        rig.time(rig.size(), RGB8, |from, to| warp_affine_into(from, to, &options))?;
        rig.time_npp(|_| npp::warp_affine(matrix))
    }),
    workload("gaussian5_gray", UHD, Color::Gray, |rig| {
        let options = Gaussian::default().size(5);
        rig.time(rig.size(), GRAY8, |from, to| gaussian_into(from, to, &options))?;
        rig.time_npp(|_| npp::fixed_filter("nppiFilterGaussBorder_8u_C1R_Ctx", npp::MASK_5X5))
    }),
    workload("gaussian15_rgb", UHD, Color::Rgb, |rig| {
        let options = Gaussian::default().size(15);
        rig.time(rig.size(), RGB8, |from, to| gaussian_into(from, to, &options))?;
        rig.time_npp(|_| npp::fixed_filter("nppiFilterGaussBorder_8u_C3R_Ctx", npp::MASK_15X15))
    }),
    workload("box5", UHD, Color::Gray, |rig| {
        let options = BoxFilter::default().size(5);
        rig.time(rig.size(), GRAY8, |from, to| box_filter_into(from, to, &options))?;
        rig.time_npp(|_| npp::box_filter(5))
    }),
    workload("sobel", UHD, Color::Gray, |rig| {
        let (options, format) = (Sobel::default(), GRAY8.with_sample(SampleType::I16));
        rig.time(rig.size(), format, |from, to| sobel_into(from, to, &options))?;
        rig.time_npp(|_| npp::fixed_filter(npp::SOBEL_ACROSS, npp::MASK_3X3))
    }),
    workload("median3", UHD, Color::Gray, |rig| median(rig, 3)),
    workload("median5", UHD, Color::Gray, |rig| median(rig, 5)),
    workload("dilate5", UHD, Color::Gray, |rig| {
        let options = Dilate::default().size(5);
        rig.time(rig.size(), GRAY8, |from, to| dilate_into(from, to, &options))?;
        rig.time_npp(|rig| npp::dilate(rig, 5))
    }),
    workload("bilateral9", HD, Color::Rgb, |rig| {
        let options = Bilateral::default().size(9).sigma_color(50).sigma_space(5);
        rig.time(rig.size(), RGB8, |from, to| bilateral_into(from, to, &options))
    }),
    workload("histogram", UHD, Color::Gray, |rig| {
        rig.time_reading(|from| histogram(from, &Histogram::default()))
    }),
    workload("mean_stddev", UHD, Color::Gray, |rig| {
        rig.time_reading(|from| mean_stddev(from, &MeanStddev::default()))?;
        rig.time_npp(npp::mean_stddev)
    }),
    workload("clahe", UHD, Color::Gray, |rig| {
        let options = Clahe::default().clip(2);
        rig.time(rig.size(), GRAY8, |from, to| clahe_into(from, to, &options))
    }),
    workload("integral", UHD, Color::Gray, |rig| {
        let size = Size::new(rig.size().width + 1, rig.size().height + 1);
        // Past 4K the sums are f64.
        let options = Integral::default();
        let format = integral(rig.input()?, &options)?.format();
        rig.time(size, format, |from, to| integral_into(from, to, &options))?;
        if format.sample() == SampleType::I32 { rig.time_npp(|_| npp::integral()) } else { Ok(()) }
    }),
    workload("canny", UHD, Color::Gray, |rig| {
        let options = Canny::default().low(50).high(150);
        rig.time(rig.size(), GRAY8, |from, to| canny_into(from, to, &options))
    }),
    workload("match_template", HD, Color::Gray, |rig| {
        let Size { width, height } = rig.size();
        let size = Size::new(width.saturating_sub(31).max(1), height.saturating_sub(31).max(1));
        let middle = Rect::new(size.width / 2, size.height / 2, width.min(32), height.min(32));
        let (template, options) =
            (rig.input()?.crop(middle)?.to(rig.device())?, MatchTemplate::default());
        let scores = GRAY8.with_sample(SampleType::F32);
        rig.time(size, scores, |from, to| match_template_into(from, &template, to, &options))
    }),
    workload("good_features", HD, Color::Gray, |rig| {
        let options = GoodFeatures::default().count(2000).quality(0.01).distance(7);
        rig.time_reading(|from| good_features(from, &options))
    }),
    workload("fast", HD, Color::Gray, vision::fast),
    workload("orb", HD, Color::Gray, vision::orb),
    workload("match_hamming", HD, Color::Gray, vision::match_hamming),
    motion_workload("mog2", Color::Rgb, vision::mog2),
    motion_workload("flow_sparse_lk", Color::Gray, vision::flow_sparse_lk),
    motion_workload("flow_dense_lk", Color::Gray, vision::flow_dense_lk),
    motion_workload("flow_farneback", Color::Gray, vision::flow_farneback),
    motion_workload("flow_tvl1", Color::Gray, vision::flow_tvl1),
    workload("hog", HD, Color::Gray, vision::hog),
    stereo_workload("stereo_bm", STEREO, |rig| {
        let mut matcher = StereoBm::new(&StereoBmOptions::default().disparities(128).size(19))?;
        let scratch = matcher.memory(rig.size(), rig.device());
        rig.time_matcher(scratch, |left, right, to| matcher.compute_into(left, right, to))
    }),
    stereo_workload("sgm4", STEREO, |rig| sgm(rig, &libsgm_stages(128, 4))),
    stereo_workload("sgm8", STEREO, |rig| sgm(rig, &libsgm_stages(128, 8))),
    stereo_workload("sgm8_aloe", Size::new(1282, 1110), |rig| sgm(rig, &libsgm_stages(256, 8))),
    stereo_workload("sgm_default", STEREO, |rig| sgm(rig, &StereoSgmOptions::default())),
    depth_workload("rgbd_align", |rig| {
        let calibration = rgbd::calibration(rig.size())?;
        let mut aligner = Aligner::new(&calibration);
        rig.time(calibration.color_size(), DEPTH, |from, to| aligner.depth_to_color_into(from, to))
    }),
    depth_workload("rgbd_points", |rig| {
        let mut points = DepthToPoints::new(&(&rgbd::calibration(rig.size())?.depth()).into())?;
        let format = RGB8.with_sample(SampleType::F32).with_color(Color::None);
        rig.time(rig.size(), format, |from, to| points.apply_into(from, to))
    }),
    depth_workload("rgbd_decimate", |rig| {
        let options = DecimateDepth::default();
        let size = decimate_depth(rig.input()?, &options)?.size();
        rig.time(size, DEPTH, |from, to| decimate_depth_into(from, to, &options))
    }),
    depth_workload("rgbd_spatial", |rig| {
        rig.time(rig.size(), DEPTH, |from, to| {
            spatial_filter_into(from, to, &SpatialFilter::default())
        })
    }),
    depth_workload("rgbd_temporal", |rig| {
        let mut filter = TemporalFilter::new(&TemporalFilterOptions::default())?;
        rig.time(rig.size(), DEPTH, |from, to| filter.apply_into(from, to))
    }),
    depth_workload("rgbd_fill", |rig| {
        rig.time(rig.size(), DEPTH, |from, to| fill_depth_into(from, to, &FillDepth::default()))
    }),
    depth_workload("rgbd_colorize", |rig| {
        rig.time(rig.size(), RGB8, |from, to| color_depth_into(from, to, &ColorDepth::default()))
    }),
    workload("upscale_vgg7_y", HD, Color::Gray, |rig| rig.time_upscaler(false)),
    workload("upscale_upconv7", HD, Color::Rgb, |rig| rig.time_upscaler(true)),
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

fn median(rig: &mut Rig<'_>, side: usize) -> Result<()> {
    let options = Median::default().size(side);
    rig.time(rig.size(), GRAY8, |from, to| median_into(from, to, &options))
}

/// The defaults, without the stages that libSGM lacks.
fn libsgm_stages(disparities: u32, paths: u32) -> StereoSgmOptions {
    StereoSgmOptions::default().disparities(disparities).paths(paths).p2_edge(0).speckle_size(0)
}

fn sgm(rig: &mut Rig<'_>, options: &StereoSgmOptions) -> Result<()> {
    let mut matcher = StereoSgm::new(options)?;
    let scratch = matcher.memory(rig.size(), rig.device());
    rig.time_matcher(scratch, |left, right, to| matcher.compute_into(left, right, to))
}

#[cfg(test)]
mod tests {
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
