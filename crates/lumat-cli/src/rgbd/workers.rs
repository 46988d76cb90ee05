//! Reading a frame, processing it, and writing what was asked for.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lumat::{
    AddWeighted, AlignTo, Color, ColorDepth, Convert, CountNonzero, Device, Error, Image,
    PixelFormat, Result, RgbdCalibration, RgbdCalibrationOptions, RgbdFrame, RgbdProcessor,
    RgbdProcessorOptions, SampleType, Size, Stream,
};
use lumat_core::ensure;
use lumat_cuda::lock;

use super::Shared;
use super::frames::{Frame, RAW_EXTENSIONS};
use super::products::{Order, Product};
use crate::batch::{Outputs, folder};
use crate::console::{self, io_error};
use crate::picture;

/// The sizes of a depth frame, and of the colour frame if there is one.
type Sizes = (Size, Option<Size>);

pub(super) struct Workers<'a> {
    shared: &'a Shared,
    options: RgbdProcessorOptions,
    device: Device,
    orders: &'a [Order],
    outputs: Outputs,
    /// That of the latest frame. Files take far longer than it does, so the threads share it.
    processor: Mutex<Option<(Sizes, RgbdProcessor)>>,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) written: Vec<PathBuf>,
    pub(super) error: Option<Error>,
}

impl<'a> Workers<'a> {
    pub(super) fn new(
        shared: &'a Shared,
        options: RgbdProcessorOptions,
        device: Device,
        orders: &'a [Order],
        outputs: Outputs,
    ) -> Self {
        Self { shared, options, device, orders, outputs, processor: Mutex::default() }
    }

    pub(super) fn run(&self, frame: &Frame, stream: Result<Stream>) -> Outcome {
        let mut outcome = Outcome::default();
        let done = frame.error.clone().map_or(stream, Err);
        let done = done.and_then(|stream| stream.scope(|| self.work(frame, &mut outcome.written)));
        Outcome { error: done.err(), ..outcome }
    }

    fn work(&self, frame: &Frame, written: &mut Vec<PathBuf>) -> Result<()> {
        let (depth, color) = self.read(frame)?;
        let results = self.process(&depth, color.as_ref());
        let results = results.map_err(|error| error.context(frame.depth.display()))?;
        if lumat::count_nonzero(&results.depth, &CountNonzero::default())?.read()? == [0.0] {
            console::note(format_args!(
                "warning: {}: no pixel has depth; distances are in metres, and so is --unit",
                frame.depth.display()
            ));
        }
        let files: Vec<_> =
            self.orders.iter().map(|order| order.destination.file(&frame.stem)).collect();
        for (order, file) in self.orders.iter().zip(&files) {
            let owner = format!("the {} of {}", order.name, frame.depth.display());
            self.outputs.claim(file, owner.as_ref())?;
        }
        for (order, file) in self.orders.iter().zip(files) {
            let RgbdFrame { color, depth, points, .. } = &results;
            match (order.product, points, color) {
                (Product::Cloud, Some(points), _) if order.destination.extension == Some("ply") => {
                    lumat::write_ply(&file, points, color.as_ref().map(Image::view))
                }
                (Product::Cloud, Some(image), _) | (Product::Color, _, Some(image)) => {
                    lumat::imwrite(&file, image)
                }
                (Product::Preview, ..) => lumat::imwrite(&file, &preview(depth, color.as_ref())?),
                _ => lumat::imwrite(&file, depth),
            }?;
            written.push(file);
        }
        Ok(())
    }

    fn read(&self, frame: &Frame) -> Result<(Image, Option<Image>)> {
        let sample = || lumat::sample_rgbd_frames(picture::STEREO_SIZE);
        let options = self.shared.limits.read_options();
        let color = match &frame.color {
            Some(path) if picture::is_sample(path) => Some(sample()?.1),
            path => path.as_ref().map(|path| lumat::imread_with(path, &options)).transpose()?,
        };
        if picture::is_sample(&frame.depth) {
            return sample().map(|(depth, own)| (depth, color.or(Some(own))));
        }
        let depth = match folder::has_extension(&frame.depth, RAW_EXTENSIONS) {
            true => self.read_raw(&frame.depth, color.as_ref().map(|it| it.size()))?,
            false => lumat::imread_with(&frame.depth, &options)?,
        };
        Ok((depth, color))
    }

    /// Little-endian u16, row after row.
    fn read_raw(&self, path: &Path, color_size: Option<Size>) -> Result<Image> {
        let size = self.calibration(self.shared.depth_size, color_size)?.depth_size();
        let most = self.shared.limits.read_options().max_pixels;
        ensure!(
            size.area() as u64 <= most,
            "{}: the picture is {size}, past the limit of {most} pixels; raise --max-pixels",
            path.display()
        );
        let failed = |error| io_error(path.display(), &error);
        let (found, needed) = (path.metadata().map_err(failed)?.len(), 2 * size.area() as u64);
        ensure!(
            found == needed,
            "{}: it has {found} bytes, and 16-bit depth of {size} has {needed}",
            path.display()
        );
        let bytes = fs::read(path).map_err(failed)?;
        let depths = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        Image::from_vec(size, PixelFormat::new(Color::Gray, SampleType::U16), depths)
    }

    fn calibration(&self, depth: Option<Size>, color: Option<Size>) -> Result<RgbdCalibration> {
        let Shared { calib, aligned, unit, color_size, .. } = self.shared;
        if calib.iter().all(|path| picture::is_sample(path)) {
            ensure!(
                unit.is_none() && !aligned,
                "the sample's calibration takes no --unit or --aligned"
            );
            return lumat::sample_rgbd_calibration(picture::STEREO_SIZE);
        }
        let mut options = RgbdCalibrationOptions::default();
        (options.unit, options.depth_size, options.color_size) =
            (*unit, depth, color.or(*color_size));
        if *aligned {
            (options.only, options.color_size) =
                (Some(AlignTo::Color), depth.or(options.color_size));
        } else if color.is_none() && self.options.to == AlignTo::Depth {
            options.only = Some(AlignTo::Depth);
        }
        lumat::read_rgbd_calibration(calib, &options).map_err(|error| {
            let text = error.to_string().replace("`color_size`", "--color-size");
            Error::new(error.kind(), text.replace("`depth_size`", "--depth-size"))
        })
    }

    fn process(&self, depth: &Image, color: Option<&Image>) -> Result<RgbdFrame<Image>> {
        let sizes = (depth.size(), color.map(|it| it.size()));
        let mut kept = lock(&self.processor);
        kept.take_if(|(its_sizes, _)| *its_sizes != sizes);
        let (_, processor) = match &mut *kept {
            Some(kept) => kept,
            none => {
                let calibration = self.calibration(Some(sizes.0), sizes.1)?;
                if calibration.is_aligned()
                    && !self.shared.aligned
                    && (color.is_some() || self.options.to == AlignTo::Color)
                {
                    console::note(
                        "warning: the calibration has one camera, so the depth is taken as aligned \
                         already; if it is, say --aligned, and else give both cameras",
                    );
                }
                none.insert((sizes, RgbdProcessor::new(&calibration, self.device, &self.options)?))
            }
        };
        processor.process_owned(depth, color.map(Image::view))
    }
}

fn preview(depth: &Image, color: Option<&Image>) -> Result<Image> {
    let shown = lumat::color_depth(depth, &ColorDepth::default())?;
    let Some(color) = color else { return Ok(shown) };
    let to_bytes =
        Convert::default().r#type(SampleType::U8).scale(255.0 / color.sample().full_scale());
    let halves = AddWeighted::default().alpha(0.5).beta(0.5);
    lumat::add_weighted(&shown, &lumat::convert(color, &to_bytes)?, &halves)
}
