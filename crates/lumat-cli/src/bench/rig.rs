//! The rotating inputs and outputs of a workload, and what was measured on them.

use std::path::Path;

use lumat::{
    Color, Device, Image, ImageView, ImageViewMut, Layout, Pipeline, PixelFormat, Rect, Result,
    SampleType, Size, Stream, Tensor, Upscale, UpscaleMode, UpscaleOptions, WarpAffine, copy_into,
    interop, sample_rgbd_frames, sample_stereo_pair, warp_affine,
};

use super::Setup;
use super::timing::{SETS, per_call, per_call_of};
use super::workloads::{Input, Workload};
use crate::console;

/// Times are in microseconds, and bytes are the fewest that the job needs.
#[derive(Default)]
pub(super) struct Measurement {
    pub(super) size: Size,
    pub(super) output_size: Option<Size>,
    pub(super) time: f64,
    pub(super) npp_time: Option<f64>,
    /// What a stereo matcher or an upscaler keeps between calls.
    pub(super) scratch_bytes: Option<usize>,
    /// The multiplications and additions in a network's definition.
    pub(super) operations: Option<f64>,
    bytes_read: usize,
    bytes_written: usize,
}

impl Measurement {
    pub(super) fn bytes(&self) -> usize {
        self.bytes_read + self.bytes_written
    }
}

/// An image, and the part of it that is used.
struct Frame(Image, Rect);

impl Frame {
    fn view(&self) -> Result<ImageView<'_>> {
        self.0.crop(self.1)
    }

    fn view_mut(&mut self) -> Result<ImageViewMut<'_>> {
        self.0.crop_mut(self.1)
    }
}

impl Setup {
    /// The picture at `size` in `color`, on the host.
    pub(super) fn input(&self, size: Size, color: Color) -> Result<Image> {
        fitted(&self.picture, size, color)
    }

    /// Likewise the left and right views: those given, or else the sample pair.
    fn pair(&self, size: Size, color: Color) -> Result<[Image; 2]> {
        if let Some(right) = &self.right {
            return Ok([self.input(size, color)?, fitted(right, size, color)?]);
        }
        let (left, right, _) = sample_stereo_pair(size)?;
        Ok([fitted(&left, size, color)?, fitted(&right, size, color)?])
    }

    /// A copy of `image` for each set.
    fn copies(&self, image: &Image) -> Result<Vec<Frame>> {
        let (image, mut frames) =
            (image.to(self.device)?, self.frames(image.size(), image.format())?);
        frames.iter_mut().try_for_each(|frame| copy_into(&image, frame.view_mut()?))?;
        Ok(frames)
    }

    fn adjusted(&self, size: Size) -> Size {
        if self.is_odd { Size::new(size.width.saturating_sub(1) | 1, size.height) } else { size }
    }

    fn frames(&self, size: Size, format: PixelFormat) -> Result<Vec<Frame>> {
        let Size { width, height } = size;
        let (margin, left) = match (self.is_odd, format.color().is_subsampled()) {
            (false, _) => (0, 0),
            (true, false) => (2, 1),
            // A view cannot split a chroma pair.
            (true, true) => (2, 2),
        };
        let image = || Image::empty((width.saturating_add(margin), height), format, self.device);
        (0..SETS).map(|_| Ok(Frame(image()?, Rect::new(left, 0, width, height)))).collect()
    }
}

fn fitted(picture: &Image, size: Size, color: Color) -> Result<Image> {
    Pipeline::parse(&format!("resize size={size} method=cubic | color to={color}"))?.run(picture)
}

pub(super) fn turn_about_centre(size: Size, degrees: f64) -> [[f64; 3]; 2] {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let [x, y] = [size.width, size.height].map(|side| (side - 1) as f64 / 2.0);
    [[cos, sin, x - cos * x - sin * y], [-sin, cos, y + sin * x - cos * y]]
}

pub(super) struct Rig<'a> {
    setup: &'a Setup,
    name: &'static str,
    inputs: Vec<Frame>,
    /// The right views of a stereo workload, or the second frames of motion.
    rights: Vec<Frame>,
    outputs: Vec<Frame>,
    pub(super) measurement: Measurement,
}

impl<'a> Rig<'a> {
    pub(super) fn new(setup: &'a Setup, workload: &Workload) -> Result<Self> {
        // Sides stay even, as the workloads' own are.
        let side = |side: usize| 2 * (side as f64 * setup.scale / 2.0).round() as usize;
        let size = setup.adjusted(
            setup.size.unwrap_or(Size::new(side(workload.size.width), side(workload.size.height))),
        );
        let (input, rights) = match workload.input {
            Input::Picture => (setup.input(size, workload.color)?, Vec::new()),
            Input::Motion => {
                let first = setup.input(size, workload.color)?;
                let turn = WarpAffine::default().matrix(turn_about_centre(size, 0.5));
                let seconds = setup.copies(&warp_affine(&first, &turn)?)?;
                (first, seconds)
            }
            Input::Depth => (sample_rgbd_frames(size)?.0, Vec::new()),
            Input::Pair => {
                let [left, right] = setup.pair(size, workload.color)?;
                (left, setup.copies(&right)?)
            }
        };
        let inputs = setup.copies(&input)?;
        let measurement =
            Measurement { size, bytes_read: input.byte_count(), ..Default::default() };
        Ok(Self { setup, name: workload.name, inputs, rights, outputs: Vec::new(), measurement })
    }

    pub(super) fn device(&self) -> Device {
        self.setup.device
    }

    /// The size of the inputs.
    pub(super) fn size(&self) -> Size {
        self.measurement.size
    }

    /// One of the inputs, which are all alike.
    pub(super) fn input(&self) -> Result<ImageView<'_>> {
        self.inputs[0].view()
    }

    /// The size of the inputs times `factor`.
    pub(super) fn scaled(&self, factor: f64) -> Size {
        let side = |side: usize| ((side as f64 * factor).round() as usize).max(1);
        self.setup.adjusted(Size::new(side(self.size().width), side(self.size().height)))
    }

    /// Says that the job needs no more than this many rows of an input.
    pub(super) fn reads_rows(&mut self, rows: usize) {
        let row_bytes = self.measurement.bytes_read / self.size().height;
        self.measurement.bytes_read = row_bytes * rows.min(self.size().height);
    }

    /// Says that the job has other inputs, each of `size`, with so many bytes in all.
    pub(super) fn takes_instead(&mut self, size: Size, bytes: usize) {
        (self.measurement.size, self.measurement.bytes_read) = (size, bytes);
    }

    /// Says that a call on the CPU leaves nothing of the one before in a cache, so a round needs only one.
    pub(super) fn is_slow_on_cpu(&mut self) {
        self.inputs.truncate(if self.device() == Device::Cpu { 1 } else { SETS });
    }

    pub(super) fn hog_model(&self) -> Option<&Path> {
        self.setup.hog_model.as_deref()
    }

    /// Times a call that fills an image of `size` and `format`.
    pub(super) fn time(
        &mut self,
        size: Size,
        format: PixelFormat,
        mut call: impl FnMut(ImageView<'_>, ImageViewMut<'_>) -> Result<()>,
    ) -> Result<()> {
        self.outputs = self.setup.frames(size, format)?;
        self.measurement.output_size = Some(size);
        self.measurement.bytes_written = self.outputs[0].view()?.byte_count();
        self.measurement.time =
            self.rotate(&mut |input, output| output.map_or(Ok(()), |output| call(input, output)))?;
        Ok(())
    }

    /// Times a stereo matcher, which keeps `scratch_bytes` and fills a map from two views.
    pub(super) fn time_matcher(
        &mut self,
        scratch_bytes: usize,
        call: impl FnMut(ImageView<'_>, ImageView<'_>, ImageViewMut<'_>) -> Result<()>,
    ) -> Result<()> {
        self.measurement.scratch_bytes = Some(scratch_bytes);
        self.time_pairs(PixelFormat::new(Color::Gray, SampleType::F32), call)
    }

    /// Times a call that fills an image of `format` from two.
    pub(super) fn time_pairs(
        &mut self,
        format: PixelFormat,
        mut call: impl FnMut(ImageView<'_>, ImageView<'_>, ImageViewMut<'_>) -> Result<()>,
    ) -> Result<()> {
        let (rights, mut sets) = (self.take_rights(), (0..SETS).cycle());
        let rights = rights.iter().map(Frame::view).collect::<Result<Vec<_>>>()?;
        self.time(self.size(), format, |left, to| call(left, rights[sets.next().unwrap_or(0)], to))
    }

    /// Likewise for a call whose results are too small to count.
    pub(super) fn time_reading_pairs(
        &mut self,
        mut call: impl FnMut(ImageView<'_>, ImageView<'_>) -> Result<()>,
    ) -> Result<()> {
        let (rights, mut sets) = (self.take_rights(), (0..SETS).cycle());
        self.time_reading(|left| call(left, rights[sets.next().unwrap_or(0)].view()?))
    }

    fn take_rights(&mut self) -> Vec<Frame> {
        self.measurement.bytes_read *= 2;
        std::mem::take(&mut self.rights)
    }

    /// Times doubling by a network. Its weights are noise, unless the user has given a model.
    pub(super) fn time_upscaler(&mut self, is_upconv: bool) -> Result<()> {
        let (options, format) =
            (UpscaleOptions::default().mode(UpscaleMode::Scale), self.input()?.format());
        let mut upscale = match &self.setup.model {
            Some(path) => Upscale::new(&options.model(path))?,
            None => Upscale::untrained(&options, is_upconv, format.channels())?,
        };
        let plan = upscale.prepare(self.size(), format, self.device())?;
        self.measurement.scratch_bytes = Some(plan.memory);
        self.measurement.operations = Some(upscale.operations(self.size()));
        self.is_slow_on_cpu();
        self.time(plan.size, format, |from, to| upscale.apply_into(from, to))
    }

    /// Times a call that fills an f32 tensor with `channels` planes of `size`.
    pub(super) fn time_tensor(
        &mut self,
        size: Size,
        channels: usize,
        mut call: impl FnMut(ImageView<'_>, &mut Tensor) -> Result<()>,
    ) -> Result<()> {
        let shape = [1, channels, size.height, size.width];
        let tensor = |_| Tensor::empty(shape, SampleType::F32, self.device());
        let mut tensors = (0..SETS).map(tensor).collect::<Result<Vec<_>>>()?;
        self.measurement.output_size = Some(size);
        self.measurement.bytes_written = tensors[0].view().byte_count();
        let inputs = self.inputs.iter().map(Frame::view).collect::<Result<Vec<_>>>()?;
        let time = per_call(self.device(), &mut |set| call(inputs[set], &mut tensors[set]))?;
        self.measurement.time = time;
        Ok(())
    }

    /// Times a call whose results are too small to count.
    pub(super) fn time_reading<R>(
        &mut self,
        mut call: impl FnMut(ImageView<'_>) -> Result<R>,
    ) -> Result<()> {
        self.measurement.time = self.rotate(&mut |input, _| call(input).map(drop))?;
        Ok(())
    }

    /// Times NPP on the same inputs and outputs, where it is installed. Without outputs, it gets
    /// the input twice. NPP's refusal of a size is noted, and is no failure.
    pub(super) fn time_npp<Call>(
        &mut self,
        prepare: impl FnOnce(&Self) -> Result<Call>,
    ) -> Result<()>
    where
        Call: FnMut(&Stream, &Layout, &Layout) -> Result<()>,
    {
        if !self.setup.uses_npp {
            return Ok(());
        }
        let time = prepare(self).and_then(|mut call| {
            self.rotate(&mut |input, output| match output {
                Some(output) => interop([input], [output], |on, [from], [to]| call(on, &from, &to)),
                None => interop([input], [], |on, [from], []| call(on, &from, &from)),
            })
        });
        let note = |error: &_| console::note(format_args!("{}: no NPP time: {error}", self.name));
        self.measurement.npp_time = time.inspect_err(note).ok();
        self.device().synchronize()
    }

    fn rotate(&mut self, call: &mut SetCall<'_>) -> Result<f64> {
        let inputs = self.inputs.iter().map(Frame::view).collect::<Result<Vec<_>>>()?;
        let mut outputs =
            self.outputs.iter_mut().map(Frame::view_mut).collect::<Result<Vec<_>>>()?;
        per_call_of(inputs.len(), self.setup.device, &mut |set| {
            call(inputs[set], outputs.get_mut(set).map(ImageViewMut::view_mut))
        })
    }
}

type SetCall<'a> = dyn FnMut(ImageView<'_>, Option<ImageViewMut<'_>>) -> Result<()> + 'a;
