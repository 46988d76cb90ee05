//! Building a chain, and deciding where it must pass through memory.

use smallvec::{SmallVec, smallvec};

use super::input::{Pixels, StoredPixel, unpacked};
use super::pass::{Link, Pass, Sampling, Store};
use super::stages::{Convert, Select};
use super::{Input, Sampler, Stage};
use crate::{
    Color, Device, Image, ImageView, PerChannel, PixelFormat, Rect, Result, SampleType, Size,
    Target, Tensor, TensorShape, ensure, invalid,
};

/// Past this a kernel gains little, and takes ever longer to compile.
const MAX_STAGES: usize = 16;
/// The most operands of a stage.
pub(super) const MAX_OPERANDS: usize = 4;

enum Source<'a> {
    View(ImageView<'a>),
    Owned(Image),
    Batch(Vec<ImageView<'a>>),
    /// With the image that it is meant for.
    Constant(StoredPixel, ImageView<'a>),
}

/// Work on an image that has not been run yet. Adding to it gives the same pixels as running each
/// step by itself; what cannot fuse goes through a pooled image.
pub struct Chain<'a> {
    source: Source<'a>,
    links: Vec<Link<'a>>,
    sampling: Option<Sampling>,
    size: Size,
    format: PixelFormat,
    /// Whether the store is to drop chroma, which no stage may run ahead of.
    packs: bool,
}

impl<'a> Chain<'a> {
    fn of(source: Source<'a>, size: Size, format: PixelFormat) -> Self {
        Self { source, links: Vec::new(), sampling: None, size, format, packs: false }
    }

    /// A chain that copies `image`.
    pub fn new(image: ImageView<'a>) -> Self {
        Self::of(Source::View(image), image.size(), image.format())
    }

    /// Like [`new`](Self::new), keeping the image until it has been read.
    pub fn owning(image: Image) -> Self {
        let (size, format) = (image.size(), image.format());
        Self::of(Source::Owned(image), size, format)
    }

    /// A chain over images of one format and device. It takes one sampler, which evens out their
    /// sizes, and ends in [`write_tensor`](Self::write_tensor).
    pub fn batch(images: Vec<ImageView<'a>>) -> Result<Self> {
        let first = *images.first().ok_or_else(|| invalid!("a batch needs at least one image"))?;
        for (index, image) in images.iter().enumerate() {
            ensure!(
                image.format() == first.format() && image.device() == first.device(),
                "a batch has one format and device, but image 0 is {} and image {index} is {}",
                *first,
                **image
            );
        }
        Ok(Self::of(Source::Batch(images), first.size(), first.format()))
    }

    pub(crate) fn constant(target: ImageView<'a>, value: PerChannel) -> Result<Self> {
        let pixel = StoredPixel::new(value, unpacked(target.format()))?;
        Ok(Self::of(Source::Constant(pixel, target), target.size(), target.format()))
    }

    /// The size of the result so far.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The format of the result so far.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// Where the chain runs.
    pub fn device(&self) -> Device {
        self.first_image().device()
    }

    fn first_image(&self) -> ImageView<'_> {
        match &self.source {
            Source::View(view) | Source::Constant(_, view) => *view,
            Source::Owned(image) => image.view(),
            Source::Batch(views) => views[0],
        }
    }

    /// Adds a stage that gives pixels of format `output`. Its input is not subsampled.
    pub fn push(
        &mut self,
        stage: impl Stage + 'static,
        output: PixelFormat,
        operands: &[Input<'a>],
    ) -> Result<()> {
        self.push_boxed(Box::new(stage), output, operands)
    }

    /// Adds a stage that may read all of `table`, an image of any size. Its address is the CUDA
    /// functor's first field, and its bytes are the row function's operand.
    pub fn push_with_table(
        &mut self,
        stage: impl Stage + 'static,
        output: PixelFormat,
        table: ImageView<'a>,
    ) -> Result<()> {
        refuse_subsampled(table.format())?;
        let device = self.device();
        ensure!(
            table.device() == device,
            "the table, {}, is not on {device}; copy it there",
            *table
        );
        ensure!(table.is_continuous(), "the table has gaps between its rows; give a copy of it");
        self.push(stage, output, &[])?;
        let last = self.links.len() - 1;
        self.links[last].table = Some(table);
        Ok(())
    }

    fn push_boxed(
        &mut self,
        stage: Box<dyn Stage>,
        output: PixelFormat,
        operands: &[Input<'a>],
    ) -> Result<()> {
        refuse_subsampled(self.format)?;
        refuse_subsampled(output)?;
        ensure!(operands.len() <= MAX_OPERANDS, "a stage has at most {MAX_OPERANDS} operands");
        for operand in operands {
            let Some(image) = operand.pixels.image() else { continue };
            refuse_subsampled(image.format())?;
            ensure!(
                image.size() == self.size && image.device() == self.device(),
                "the images must have one size and device, but are {} on {} and {}",
                self.size,
                self.device(),
                *image
            );
            let (from, to) = (image.sample(), operand.seen.sample());
            ensure!(from == to || Convert { from, to }.is_direct(), "cannot read {from} as {to}");
        }
        if self.links.len() >= MAX_STAGES {
            self.flush()?;
        }
        let operands = operands.to_vec();
        self.links.push(Link { stage, operands, table: None, input: self.format, output });
        self.format = output;
        Ok(())
    }

    /// Changes the sample type without scaling, rounding and saturating as [`Sample`](crate::Sample)
    /// does. Stages widen rare types with this, and narrow their results again.
    pub fn convert(&mut self, to: SampleType) -> Result<()> {
        let from = self.format.sample();
        if from == to {
            return Ok(());
        }
        if !(Convert { from, to }).is_direct() {
            self.convert(from.exact_float())?;
            return self.convert(to);
        }
        self.push(Convert { from, to }, self.format.with_sample(to), &[])
    }

    /// Says that the pixels so far mean `format`, which must be stored as they are.
    pub fn retag(&mut self, format: PixelFormat) -> Result<()> {
        let (from, to) = (self.format.color(), format.color());
        if (from.is_subsampled() || to.is_subsampled()) && !(self.packs && from == to) {
            // The load finds chroma by its image's tag, so that is the one to change.
            self.view()?;
            match &mut self.source {
                Source::Owned(image) => image.set_format(format)?,
                Source::View(view) => *view = view.with_format(format)?,
                _ => unreachable!("a chain that has been viewed is one image"),
            }
            self.size = self.first_image().size();
        } else {
            ensure!(format.stores_like(self.format), "{} cannot be read as {format}", self.format);
        }
        self.format = format;
        Ok(())
    }

    /// Turns subsampled video into [`Color::Yuv444`] by repeating chroma. Leaves the rest alone.
    pub fn unpack(&mut self) -> Result<()> {
        if self.packs {
            self.flush()?;
        }
        self.format = unpacked(self.format);
        Ok(())
    }

    /// Turns [`Color::Yuv444`] into a subsampled colour. As in OpenCV, 4:2:2 takes the mean chroma
    /// of each pair, and 4:2:0 that of the top left of each square.
    pub fn pack(&mut self, color: Color) -> Result<()> {
        ensure!(
            self.format.color() == Color::Yuv444 && self.format.sample() == SampleType::U8,
            "{color} is made from yuv444 u8, not from {}",
            self.format
        );
        ensure!(color.is_subsampled(), "{color} is not subsampled");
        self.format = self.format.with_color(color);
        self.packs = true;
        Ok(())
    }

    /// Adds a sampler that gives an image of `size` and format `output`.
    pub fn sample(
        &mut self,
        sampler: Box<dyn Sampler>,
        size: Size,
        output: PixelFormat,
    ) -> Result<()> {
        refuse_subsampled(self.format)?;
        crate::Layout::unplaced(size, output, self.device())?;
        // Taps do not know their places, which an operand would have to be read at too.
        let needs_place = |link: &Link<'_>| {
            link.stage.reads_place() || link.operands.iter().any(|it| it.pixels.image().is_some())
        };
        if self.sampling.is_some() || self.links.iter().any(needs_place) {
            self.flush()?;
        }
        let stages_before = self.links.len();
        self.sampling = Some(Sampling { sampler, stages_before, input: self.format, output });
        (self.size, self.format) = (size, output);
        Ok(())
    }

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
            && self.format == self.first_image().format()
            && !self.packs
    }

    /// Runs the chain into a new image.
    pub fn finish(self) -> Result<Image> {
        match (self.is_source(), self) {
            (true, Self { source: Source::Owned(image), .. }) => Ok(image),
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
        if in_place && (self.sampling.is_some() || view.color().is_subsampled()) {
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
    pub fn split_into(self, targets: Vec<Target<'_>>) -> Result<()> {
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

    /// Runs the chain into `tensor`.
    pub fn write_tensor(self, tensor: &mut Tensor) -> Result<()> {
        refuse_subsampled(self.format)?;
        let (shape, sample, device) = (self.tensor_shape(), self.format.sample(), self.device());
        ensure!(
            (tensor.shape(), tensor.sample(), tensor.device()) == (shape, sample, device),
            "the result is {shape} {sample} on {device}, and does not fit a tensor of {} {} on {}",
            tensor.shape(),
            tensor.sample(),
            tensor.device()
        );
        let TensorShape { batch, channels, height, width } = shape;
        let plane = |channel| tensor.planes.crop(Rect::new(0, channel * height, width, height));
        let planes = (0..channels).map(plane).collect::<Result<SmallVec<[_; 4]>>>()?;
        self.run(Store::Planar(&planes, channels * height * tensor.planes.pitch()), batch)
    }

    fn items(&self) -> usize {
        if let Source::Batch(views) = &self.source { views.len() } else { 1 }
    }

    fn run(&self, store: Store<'_>, stored_items: usize) -> Result<()> {
        ensure!(
            self.items() == stored_items && (stored_items == 1 || self.sampling.is_some()),
            "a batch goes through one sampler into a tensor"
        );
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

fn refuse_subsampled(format: PixelFormat) -> Result<()> {
    ensure!(
        !format.color().is_subsampled(),
        "{} is subsampled; convert it first (`color to=rgb`), or take one of its planes",
        format.color()
    );
    Ok(())
}
