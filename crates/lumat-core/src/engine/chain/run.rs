//! Running a chain into an image, planes or a tensor.

use smallvec::{SmallVec, smallvec};

use super::{Chain, Source, refuse_subsampled};
use crate::engine::Input;
use crate::engine::input::{Pixels, unpacked};
use crate::engine::pass::{Pass, Store};
use crate::engine::stages::Select;
use crate::{
    Color, Image, ImageView, ImageViewMut, PixelFormat, Rect, Result, SampleType, Target, Tensor,
    TensorShape, ensure,
};

impl<'a> Chain<'a> {
    /// Runs what has been added into a pooled image, and goes on from there.
    pub fn flush(&mut self) -> Result<()> {
        *self = Self::owning(self.run_into_new()?);
        Ok(())
    }

    /// The result so far as an image, which is computed unless the chain is still its source.
    pub fn view(&mut self) -> Result<ImageView<'_>> {
        if !self.is_source() {
            self.flush()?;
        }
        Ok(self.first_image())
    }

    fn is_source(&self) -> bool {
        matches!(self.source, Source::View(_) | Source::Owned(_))
            && self.links.is_empty()
            && self.sampling.is_none()
            && self.job.is_none()
            && self.format == self.first_image().format()
            && !self.packs
    }

    /// Runs the chain into a new image.
    pub fn finish(self) -> Result<Image> {
        match (self.is_source(), self) {
            (true, Self { source: Source::Owned(image), region: None, .. }) => Ok(image),
            (_, chain) => chain.run_into_new(),
        }
    }

    fn run_into_new(&self) -> Result<Image> {
        let image = Image::empty_beside(self.first_image(), self.size, self.format)?;
        self.run(Store::Image(image.view()), 1)?;
        Ok(image)
    }

    /// Runs the chain into `target`, which may be the very image that it reads.
    pub fn write(mut self, target: Target<'a>) -> Result<()> {
        let view = target.view;
        target.check(self.size, self.format, self.device())?;
        if let Some(mask) = target.mask {
            ensure!(
                mask.format().pixel_bytes() == 1 && mask.sample() == SampleType::U8,
                "a mask is one channel of u8, not {}",
                mask.format()
            );
            let select = Select { pixel_bytes: self.format.pixel_bytes() };
            self.push(select, self.format, &[Input::image(mask), Input::image(view)])
                .map_err(|error| error.context("mask"))?;
        }
        // Only a pixel that depends on itself alone can be overwritten at once.
        let in_place =
            matches!(self.source, Source::View(source) if source.address() == view.address());
        let reads_around = self.sampling.is_some() || self.job.is_some() || self.region.is_some();
        if in_place && (reads_around || view.color().is_subsampled()) {
            self.flush()?;
        }
        let stored =
            if self.format.color().is_subsampled() { view.with_format(self.format)? } else { view };
        self.run(Store::Image(stored), 1)?;
        target.filled_with(self.format);
        Ok(())
    }

    /// Runs the chain into one new gray image for each channel.
    pub fn split(self) -> Result<Vec<Image>> {
        let format = PixelFormat::new(Color::Gray, self.format.sample());
        let allocate = |_| Image::empty_beside(self.first_image(), self.size, format);
        let mut planes = (0..self.format.channels()).map(allocate).collect::<Result<Vec<_>>>()?;
        self.split_into(planes.iter_mut().map(Target::from).collect())?;
        Ok(planes)
    }

    /// Runs the chain into one target for each channel.
    pub fn split_into(mut self, targets: Vec<Target<'_>>) -> Result<()> {
        self.settle()?;
        refuse_subsampled(self.format)?;
        let (channels, given) = (self.format.channels(), targets.len());
        ensure!(given == channels, "{} needs {channels} target(s), not {given}", self.format);
        let format = PixelFormat::new(Color::Gray, self.format.sample());
        for target in &targets {
            ensure!(target.mask.is_none(), "the targets cannot be masked");
            target.check(self.size, format, self.device())?;
        }
        let views: SmallVec<[_; 4]> = targets.iter().map(|target| target.view).collect();
        self.run(Store::Planar(&views, 0), 1)?;
        targets.into_iter().for_each(|target| target.filled_with(format));
        Ok(())
    }

    /// The shape of the tensor that the chain fills.
    pub fn tensor_shape(&self) -> TensorShape {
        [self.items(), self.format.channels(), self.size.height, self.size.width].into()
    }

    /// Runs the chain into the items of `tensor` from `first` on.
    pub fn write_tensor(mut self, tensor: &mut Tensor, first: usize) -> Result<()> {
        self.settle()?;
        refuse_subsampled(self.format)?;
        let TensorShape { batch, channels, height, width } = self.tensor_shape();
        self.check_tensor(tensor, tensor.shape().batch.max(first + batch))?;
        let top = |channel| (first * channels + channel) * height;
        let plane = |channel| tensor.planes.crop(Rect::new(0, top(channel), width, height));
        let planes = (0..channels).map(plane).collect::<Result<SmallVec<[_; 4]>>>()?;
        self.run(Store::Planar(&planes, channels * height * tensor.planes.pitch()), batch)
    }

    /// Refuses a tensor that is not `batch` items like the chain's.
    pub fn check_tensor(&self, tensor: &Tensor, batch: usize) -> Result<()> {
        let shape = TensorShape { batch, ..self.tensor_shape() };
        let (sample, device, its_device) = (self.format.sample(), self.device(), tensor.device());
        ensure!(
            device == its_device,
            "an image is on {device} and the tensor on {its_device}; move the image there with `to`"
        );
        ensure!(
            (tensor.shape(), tensor.sample()) == (shape, sample),
            "the result is {shape} {sample}, and does not fit a tensor of {} {}",
            tensor.shape(),
            tensor.sample()
        );
        Ok(())
    }

    fn items(&self) -> usize {
        if let Source::Batch(views) = &self.source { views.len() } else { 1 }
    }

    fn run(&self, store: Store<'_>, stored_items: usize) -> Result<()> {
        ensure!(
            self.items() == stored_items && (stored_items == 1 || self.sampling.is_some()),
            "a batch goes through one sampler into a tensor"
        );
        if let (Some(job), Store::Image(target)) = (&self.job, store) {
            return job(self.first_image(), ImageViewMut::new(target));
        }
        let sources = match &self.source {
            Source::Constant(pixel, _) => smallvec![Pixels::Constant(*pixel)],
            Source::Batch(views) => views.iter().copied().map(Pixels::Image).collect(),
            _ => smallvec![Pixels::Image(self.first_image())],
        };
        let sampling = self.sampling.as_ref();
        let (on_taps, after) = self.links.split_at(sampling.map_or(0, |it| it.stages_before));
        let (size, format) = (self.size, unpacked(self.format));
        Pass { sources, on_taps, sampling, after, store, size, format }.run()
    }
}
