use lumat_core::testing::{assert_same, devices, gpu, noise, passes_in_child};
use lumat_core::{Color, Pool, SampleType};
use lumat_imgproc::color;

use super::*;
use crate::rgbd::testing::{clutter, like_a_d435};
use crate::*;

const YUYV: PixelFormat = PixelFormat::new(Color::Yuyv, SampleType::U8);

fn rig() -> RgbdCalibration {
    like_a_d435((106, 60), (160, 90))
}

fn pair(seed: u64) -> (Image, Image) {
    (clutter(rig().depth_size(), seed), noise(rig().color_size(), YUYV, seed))
}

fn all_filters() -> RgbdProcessorOptions {
    let options = RgbdProcessorOptions::default().decimation(2).min_distance(0.2).max_distance(9.0);
    options.spatial(true).temporal(true).fill(FillFrom::Farthest)
}

fn assert_same_frames(found: &RgbdFrame<&Image>, expected: &RgbdFrame<&Image>, case: &str) {
    assert_same(found.color.unwrap(), expected.color.unwrap(), case);
    assert_same(found.depth, expected.depth, case);
    assert_same(found.points.unwrap(), expected.points.unwrap(), case);
}

#[test]
fn it_does_what_the_single_operations_do() {
    let small = rig().decimated(2).unwrap();
    for to in [AlignTo::Color, AlignTo::Depth] {
        let options = all_filters().to(to).color(Color::Bgra);
        let mut processor = RgbdProcessor::new(&rig(), Device::Cpu, &options).unwrap();
        let mut temporal = TemporalFilter::new(&TemporalFilterOptions::default()).unwrap();
        for (raw, yuyv) in [1, 2].map(pair) {
            let depth = decimate_depth(&raw, &DecimateDepth::default()).unwrap();
            let depth = clip_depth(&depth, &ClipDepth::default().min(0.2).max(9.0)).unwrap();
            let depth = spatial_filter(&depth, &SpatialFilter::default()).unwrap();
            let depth =
                fill_depth(&temporal.apply(&depth).unwrap(), &FillDepth::default()).unwrap();
            let bgra = color(&yuyv, &ConvertColor::default().to(Color::Bgra)).unwrap();
            let mut aligner = Aligner::new(&small);
            let (bgra, depth, camera) = match to {
                AlignTo::Color => (bgra, aligner.depth_to_color(&depth).unwrap(), small.color()),
                _ => (aligner.color_to_depth(&depth, &bgra).unwrap(), depth, small.depth()),
            };
            let points = depth_to_points(&depth, &(&camera).into()).unwrap();
            let expected = RgbdFrame { color: Some(&bgra), depth: &depth, points: Some(&points) };
            assert_eq!(processor.camera(), camera);
            let found = processor.process(&raw, Some(yuyv.view())).unwrap();
            assert_same_frames(&found, &expected, to.name());
        }
    }
}

#[test]
fn every_way_to_the_gpu_and_back_gives_the_same_frames() {
    let Some(gpu) = gpu() else { return };
    let pinned = |image: &Image| {
        let mut copy = image.to(Device::Cpu).unwrap();
        copy.pin(gpu).unwrap();
        copy
    };
    let places: [&dyn Fn(&Image) -> Image; 3] =
        [&|it| it.to(Device::Cpu).unwrap(), &pinned, &|it| it.to(gpu).unwrap()];
    for case in 0..8 {
        let [mapped, download, to_depth] = [1, 2, 4].map(|bit| case & bit != 0);
        let to = if to_depth { AlignTo::Depth } else { AlignTo::Color };
        let options = all_filters().to(to).mapped(mapped).download(download);
        let [mut on_cpu, mut on_gpu] =
            [Device::Cpu, gpu].map(|device| RgbdProcessor::new(&rig(), device, &options).unwrap());
        assert_eq!((on_cpu.is_mapped(), on_gpu.is_mapped()), (false, mapped));
        for (seed, place) in (0..6).zip(places.iter().cycle()) {
            let (depth, color) = pair(seed);
            let found = on_gpu.process(&place(&depth), Some(place(&color).view())).unwrap();
            assert_eq!(found.depth.rows::<u16>().is_ok(), mapped || download);
            let expected = on_cpu.process(&depth, Some(color.view())).unwrap();
            assert_same_frames(&found, &expected, &format!("{options:?}"));
        }
    }
}

#[test]
fn cameras_run_at_once_and_keep_apart() {
    for device in devices() {
        std::thread::scope(|scope| {
            for camera in 0..4 {
                scope.spawn(move || {
                    let [mut own, mut reference] = [device, Device::Cpu]
                        .map(|on| RgbdProcessor::new(&rig(), on, &all_filters()).unwrap());
                    for (depth, color) in (0..5).map(|frame| pair(10 * camera + frame)) {
                        let found = own.process(&depth, Some(color.view())).unwrap();
                        let expected = reference.process(&depth, Some(color.view())).unwrap();
                        assert_same_frames(&found, &expected, "one of four");
                    }
                });
            }
        });
    }
}

#[test]
fn no_frame_after_the_first_takes_memory() {
    let Some(gpu) = gpu() else { return };
    passes_in_child(&[], || {
        for to in [AlignTo::Color, AlignTo::Depth] {
            let options = all_filters().to(to).download(true);
            let mut processor = RgbdProcessor::new(&rig(), gpu, &options).unwrap();
            let mut run = |seed| {
                let (depth, color) = pair(seed);
                let address =
                    processor.process(&depth, Some(color.view())).unwrap().depth.address();
                (address, format!("{:?}", Pool::of(gpu).unwrap().statistics().unwrap()))
            };
            let first = run(0);
            (1..5).for_each(|seed| assert_eq!(run(seed), first));
        }
    });
}

#[test]
fn results_can_be_kept_or_left_out() {
    for device in devices() {
        let options = RgbdProcessorOptions::default().points(PointsOf::Depth);
        let mut processor = RgbdProcessor::new(&rig(), device, &options).unwrap();
        let [(first, color), (second, _)] = [1, 2].map(pair);
        let kept = processor.process_owned(&first, Some(color.view())).unwrap();
        processor.process(&first, Some(color.view())).unwrap();
        assert!(processor.process(&second, None).unwrap().color.is_none());
        assert_same(&kept.depth, &Aligner::new(&rig()).depth_to_color(&first).unwrap(), "kept");
        assert_eq!(kept.points.unwrap().size(), first.size());

        let mut processor =
            RgbdProcessor::new(&rig(), device, &options.points(PointsOf::None)).unwrap();
        assert!(processor.process(&first, None).unwrap().points.is_none());
    }
}

#[test]
fn wrong_options_are_refused_at_once() {
    let usual = RgbdProcessorOptions::default;
    for (options, cause) in [
        (usual().decimation(9), "1 to 8"),
        (usual().min_distance(2.0).max_distance(1.0), "must not be above"),
        (usual().spatial(true).spatial_alpha(f64::NAN), "alpha is a weight"),
        (usual().temporal(true).temporal_delta(0), "delta is 1 to"),
        (usual().spatial_fill(3), "set `spatial` too"),
        (usual().color(Color::Nv12), "cannot be nv12"),
    ] {
        let error = RgbdProcessor::new(&rig(), Device::Cpu, &options).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
