//! Everything that happens to one camera's frames, in memory that is kept.

mod filters;
mod memory;
mod nap;
mod options;
mod staging;
#[cfg(test)]
mod tests;

use std::fmt;

use filters::Filters;
use lumat_core::{Device, Image, ImageView, PixelFormat, Result, Stream, copy_into, ensure};
use lumat_imgproc::{ConvertColor, color_into};
use memory::{Home, Inlet, Outlet, Route, Slot};
use nap::Nap;
pub use options::{AlignTo, PointsOf, RgbdProcessorOptions};

use super::calibration::check_size;
use super::{Aligner, RgbdCalibration};
use crate::maps::{RAW_DEPTH, check_raw_depth};
use crate::points::plain_floats;
use crate::{Camera, DepthToPoints, DepthToPointsOptions};

/// What an [`RgbdProcessor`] makes of a pair of frames: its own images, or ones that are yours.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RgbdFrame<T> {
    /// The converted colour, if a colour frame was given.
    pub color: Option<T>,
    /// Raw depth, filtered, at the same pixels as the colour.
    pub depth: T,
    /// x, y and z in metres, as three channels of f32.
    pub points: Option<T>,
}

/// Turns one camera's raw frames into colour, aligned depth and points.
///
/// Each frame is uploaded once, and no image is allocated after the first pair. A processor has its
/// own streams, so several run at once, from one thread or from many.
pub struct RgbdProcessor {
    calibration: RgbdCalibration,
    options: RgbdProcessorOptions,
    route: Route,
    aligner: Aligner,
    filters: Filters,
    to_points: DepthToPoints,
    /// Depth comes down on the first, so that the points need not wait for that on the second. Colour
    /// goes up on the third meanwhile.
    streams: [Stream; 3],
    nap: Nap,
    depth_in: Inlet,
    color_in: Inlet,
    /// Colour that is yet to be aligned.
    converted: Slot,
    color: Outlet,
    depth: Outlet,
    points: Outlet,
}

impl RgbdProcessor {
    /// A processor that works on `device`.
    pub fn new(
        calibration: &RgbdCalibration,
        device: Device,
        options: &RgbdProcessorOptions,
    ) -> Result<Self> {
        let (color, is_gpu) = (options.color, device != Device::Cpu);
        ensure!(
            color.channels().is_some() && !color.is_subsampled() && !color.is_bayer(),
            "`color` is what frames are converted to, such as rgb or bgr, and cannot be {color}"
        );
        let filtered = match options.decimation {
            1 => *calibration,
            factor => calibration.decimated(factor)?,
        };
        let is_mapped = is_gpu && options.mapped.unwrap_or(device.info()?.integrated);
        let camera = match (options.points, options.to) {
            (PointsOf::Aligned, AlignTo::Color) => filtered.color(),
            _ => filtered.depth(),
        };
        let to_points = DepthToPointsOptions::from(&camera).missing(options.missing);
        Ok(Self {
            calibration: *calibration,
            options: options.clone(),
            route: Route { device, is_mapped, downloads: options.download },
            aligner: Aligner::new(&filtered).occlusion(options.occlusion),
            filters: Filters::new(calibration, options)?,
            to_points: DepthToPoints::new(&to_points.unit(calibration.unit()))?,
            streams: [Stream::new(device)?, Stream::new(device)?, Stream::new(device)?],
            nap: Nap::new(),
            depth_in: Inlet::EMPTY,
            color_in: Inlet::EMPTY,
            converted: Slot::EMPTY,
            color: Outlet::EMPTY,
            depth: Outlet::EMPTY,
            points: Outlet::EMPTY,
        })
    }

    /// The camera whose pixels the colour and the aligned depth have.
    pub fn camera(&self) -> Camera {
        let cameras = self.aligner.calibration();
        if self.options.to == AlignTo::Color { cameras.color() } else { cameras.depth() }
    }

    /// Where it works.
    pub fn device(&self) -> Device {
        self.route.device
    }

    /// Whether frames and results lie in memory that the host and the GPU share.
    pub fn is_mapped(&self) -> bool {
        self.route.is_mapped
    }

    /// Takes raw depth, and perhaps colour in any format, from anywhere. The next call overwrites the
    /// results.
    ///
    /// It waits for the GPU only with `download`, and then sleeps. Later work on the results is
    /// ordered after them, on any stream.
    pub fn process<'a>(
        &mut self,
        depth: impl Into<ImageView<'a>>,
        color: Option<ImageView<'a>>,
    ) -> Result<RgbdFrame<&Image>> {
        self.run(depth.into(), color).map_err(|error| error.context("rgbd"))?;
        Ok(RgbdFrame {
            color: color.and(self.color.result()),
            depth: self.depth.result().expect("every run leaves depth"),
            points: self.points.result(),
        })
    }

    /// Like [`process`](Self::process), with results that are yours to keep. They come from the pool.
    pub fn process_owned<'a>(
        &mut self,
        depth: impl Into<ImageView<'a>>,
        color: Option<ImageView<'a>>,
    ) -> Result<RgbdFrame<Image>> {
        self.process(depth, color)?;
        Ok(RgbdFrame {
            color: color.and_then(|_| self.color.take()),
            depth: self.depth.take().expect("every run leaves depth"),
            points: self.points.take(),
        })
    }

    /// Waits, asleep, until the last results are complete.
    pub fn synchronize(&mut self) -> Result<()> {
        self.nap.until_done(&self.streams)
    }

    /// Makes the temporal filter forget its frames.
    pub fn reset(&mut self) {
        self.filters.reset();
    }

    fn run(&mut self, depth: ImageView<'_>, color: Option<ImageView<'_>>) -> Result<()> {
        check_raw_depth(depth.format())?;
        check_size("depth", depth.size(), self.calibration.depth_size())?;
        if let Some(color) = color {
            check_size("colour", color.size(), self.calibration.color_size())?;
        }
        let (size, route) = (self.camera().size.expect("a calibration has sizes"), self.route);
        let Self { options, aligner, streams: [return_stream, depth_stream, color_stream], .. } =
            self;
        let to_color = options.to == AlignTo::Color;

        let filtered = depth_stream.scope(|| -> Result<_> {
            let raw = self.depth_in.admit(depth, route)?;
            let filtered = self.filters.run(raw, aligner.calibration().depth_size())?;
            let align = |target: &mut Image| match to_color {
                true => aligner.depth_to_color_into(filtered, target),
                false => copy_into(filtered, target),
            };
            let aligned = self.depth.fill((size, RAW_DEPTH), route, return_stream, align)?;
            if options.points != PointsOf::None {
                let depth = if options.points == PointsOf::Aligned { aligned } else { filtered };
                let compute = |target: &mut Image| self.to_points.apply_into(depth, target);
                self.points.fill((depth.size(), plain_floats(3)?), route, depth_stream, compute)?;
            }
            Ok(filtered)
        })?;
        self.nap.start();

        if let Some(color) = color {
            color_stream.scope(|| -> Result<()> {
                let raw = self.color_in.admit(color, route)?;
                let convert = ConvertColor::default().to(options.color);
                let format = PixelFormat::new(options.color, raw.sample());
                self.color.fill((size, format), route, color_stream, |target| {
                    if to_color {
                        return color_into(raw, target, &convert);
                    }
                    let converted =
                        self.converted.fit(raw.size(), format, Home::On(route.device))?;
                    color_into(raw, &mut *converted, &convert)?;
                    aligner.color_to_depth_into(filtered, &*converted, target)
                })?;
                Ok(())
            })?;
        }
        if route.downloads { self.synchronize() } else { Ok(()) }
    }
}

impl fmt::Debug for RgbdProcessor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("RgbdProcessor");
        fields.field("device", &self.route.device).field("options", &self.options);
        fields.finish_non_exhaustive()
    }
}
