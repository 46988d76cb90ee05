//! A RealSense D435's frames: its cameras, and whole frame pairs through a processor.

use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use lumat::{
    Camera, Color, Device, Image, PointsOf, Result, RgbdCalibration, RgbdProcessor,
    RgbdProcessorOptions, Size,
};
use serde_json::json;

use super::timing::median_round;
use super::transfers::{Rates, pinned_copy};
use super::{Row, Setup};

pub(super) const DEPTH_SIZE: Size = Size::new(848, 480);
const COLOR_SIZE: Size = Size::new(1280, 720);
const FRAMES_PER_ROUND: u32 = 20;
const CAMERAS: usize = 4;
const FRAME_RATE: u32 = 30;
const PACED_FRAMES: u32 = 60;

/// A D435's cameras, scaled so that depth has `size`.
pub(super) fn calibration(size: Size) -> Result<RgbdCalibration> {
    let across = size.width as f64 / DEPTH_SIZE.width as f64;
    let down = size.height as f64 / DEPTH_SIZE.height as f64;
    let camera = |[fx, fy, cx, cy]: [f64; 4], size: Size| {
        Ok(Camera::pinhole([fx * across, fy * down], [cx * across, cy * down])?.with_size(size))
    };
    let even = |side: usize, scale: f64| {
        ((side as f64 * scale).round() as usize).max(1).next_multiple_of(2)
    };
    let color_size = Size::new(even(COLOR_SIZE.width, across), even(COLOR_SIZE.height, down));
    let depth: Result<_> = camera([427.26, 427.26, 422.357, 233.808], size);
    let color: Result<_> = camera([918.608, 915.973, 631.377, 356.666], color_size);
    let (turn, shift) = ([0.0001, 0.0129, 0.0103], [0.015, 0.0006, 0.0006]);
    RgbdCalibration::new(depth?, color?, &turn.into(), &shift.into(), 0.001)
}

/// A camera, and the pair that it delivers each time.
struct Feed {
    calibration: RgbdCalibration,
    depth: Image,
    color: Image,
    device: Device,
}

pub(super) fn measure(setup: &Setup, rates: &Rates) -> Result<Vec<Row>> {
    let (calibration, device) = (calibration(setup.size.unwrap_or(DEPTH_SIZE))?, setup.device);
    let depth = lumat::sample_rgbd_frames(calibration.depth_size())?.0;
    let color = setup.input(calibration.color_size(), Color::Yuyv)?;
    let (pinned_depth, pinned_color) = (pinned_copy(&depth, device)?, pinned_copy(&color, device)?);
    let pinned = Feed { calibration, depth: pinned_depth, color: pinned_color, device };
    let plain = Feed { calibration, depth, color, device };
    let (stays, returns) =
        (RgbdProcessorOptions::default(), RgbdProcessorOptions::default().download(true));
    let fewer_points = returns.clone().points(PointsOf::Depth);
    Ok(vec![
        plain.latency("rgbd_frame", "host to host", &returns, rates)?,
        pinned.latency("rgbd_frame_pinned", "pinned host to host", &returns, rates)?,
        plain.latency("rgbd_frame_depth_points", "host to host", &fewer_points, rates)?,
        pinned.latency(
            "rgbd_frame_depth_points_pinned",
            "pinned host to host",
            &fewer_points,
            rates,
        )?,
        plain.latency("rgbd_frame_on_device", "host to device", &stays, rates)?,
        plain.paced("rgbd_cameras", "host to host", &returns, rates)?,
        pinned.paced("rgbd_cameras_pinned", "pinned host to host", &returns, rates)?,
    ])
}

impl Feed {
    /// A processor that has seen a pair, and the least time that its transfers take.
    fn processor(
        &self,
        options: &RgbdProcessorOptions,
        rates: &Rates,
    ) -> Result<(RgbdProcessor, f64)> {
        let mut processor = RgbdProcessor::new(&self.calibration, self.device, options)?;
        let frame = processor.process(&self.depth, Some(self.color.view()))?;
        let results = [frame.color, Some(frame.depth), frame.points];
        let bytes = results.iter().flatten().map(|it| it.byte_count()).sum();
        let down = if options.download { bytes } else { 0 };
        let floor = rates.microseconds(self.depth.byte_count() + self.color.byte_count(), down);
        processor.synchronize()?;
        Ok((processor, floor))
    }

    fn deliver(&self, processor: &mut RgbdProcessor) -> Result<()> {
        processor.process(&self.depth, Some(self.color.view()))?;
        processor.synchronize()
    }

    /// The time from handing over a pair until its results are complete, one pair at a time.
    fn latency(
        &self,
        name: &'static str,
        way: &str,
        options: &RgbdProcessorOptions,
        rates: &Rates,
    ) -> Result<Row> {
        let (mut processor, floor) = self.processor(options, rates)?;
        let time = median_round(&mut || {
            let start = Instant::now();
            (0..FRAMES_PER_ROUND).try_for_each(|_| self.deliver(&mut processor))?;
            Ok((start.elapsed() / FRAMES_PER_ROUND).as_secs_f64() * 1e6)
        })?;
        let (depth, color) = (self.depth.size(), self.color.size());
        let points = if options.points == PointsOf::Depth { depth } else { color };
        let remark = format!("{depth} depth and {color} yuyv, {way}, {points} points");
        let details = json!({ "size": [depth.width, depth.height] });
        Ok(Row { workload: name, time, floor, npp: None, remark, details })
    }

    /// Several cameras at their frame rate, each on a thread. The time is the CPU's, for each pair.
    fn paced(
        &self,
        name: &'static str,
        way: &str,
        options: &RgbdProcessorOptions,
        rates: &Rates,
    ) -> Result<Row> {
        let cameras = (0..CAMERAS).map(|_| self.processor(options, rates));
        let mut cameras = cameras.collect::<Result<Vec<_>>>()?;
        let (cpu_start, start) = (ProcessTime::now(), Instant::now());
        let film = |processor: &mut RgbdProcessor| {
            (1..=PACED_FRAMES).try_for_each(|frame| {
                self.deliver(processor)?;
                let next = Duration::from_secs(frame.into()) / FRAME_RATE;
                thread::sleep(next.saturating_sub(start.elapsed()));
                Ok(())
            })
        };
        thread::scope(|scope| -> Result<()> {
            let threads = cameras.iter_mut().map(|(processor, _)| scope.spawn(|| film(processor)));
            Vec::from_iter(threads)
                .into_iter()
                .try_for_each(|it| it.join().expect("no camera panics"))
        })?;
        let cpu_seconds = cpu_start.elapsed().as_secs_f64();
        let share = cpu_seconds / start.elapsed().as_secs_f64();
        Ok(Row {
            workload: name,
            time: cpu_seconds * 1e6 / (CAMERAS as f64 * f64::from(PACED_FRAMES)),
            floor: cameras[0].1,
            npp: None,
            remark: format!(
                "CPU time a pair, {way}; {CAMERAS} cameras at {FRAME_RATE} fps take {:.1}% of a core",
                100.0 * share
            ),
            details: json!({ "cpu_share": share }),
        })
    }
}
