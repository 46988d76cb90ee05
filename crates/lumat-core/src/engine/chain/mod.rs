//! Building a chain, and deciding where it must pass through memory.

mod run;

use super::input::{StoredPixel, unpacked};
use super::pass::{Link, Sampling};
use super::stages::Convert;
use super::{Held, Input, Sampler, Stage};
use crate::{
    Color, Device, Image, ImageView, ImageViewMut, PerChannel, PixelFormat, Rect, Result,
    SampleType, Size, ensure, invalid,
};

/// Past this a kernel gains little, and takes ever longer to compile.
const MAX_STAGES: usize = 16;
/// The most operands of a stage.
pub(in crate::engine) const MAX_OPERANDS: usize = 4;

type Job<'a> = Box<dyn Fn(ImageView<'_>, ImageViewMut<'_>) -> Result<()> + 'a>;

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
    /// The part of the source that is read, if not all.
    region: Option<Rect>,
    links: Vec<Link<'a>>,
    sampling: Option<Sampling<'a>>,
    /// See [`transform`](Self::transform). With one there are no links and no sampler.
    job: Option<Job<'a>>,
    size: Size,
    format: PixelFormat,
    /// Whether the store is to drop chroma, which no stage may run ahead of.
    packs: bool,
}

impl<'a> Chain<'a> {
    fn of(source: Source<'a>, size: Size, format: PixelFormat) -> Self {
        let (region, links) = (None, Vec::new());
        Self { source, region, links, sampling: None, job: None, size, format, packs: false }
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
        let whole = match &self.source {
            Source::View(view) | Source::Constant(_, view) => *view,
            Source::Owned(image) => image.view(),
            Source::Batch(views) => views[0],
        };
        self.region.map_or(whole, |rect| whole.crop(rect).expect("`crop` checked the region"))
    }

    /// Keeps `rect` of the result so far. Earlier stages then run on that part alone.
    pub fn crop(&mut self, rect: Rect) -> Result<()> {
        crate::Layout::unplaced(self.size, self.format, self.device())?.cropped(rect)?;
        let is_per_pixel = self.sampling.is_none() && self.job.is_none() && !self.packs;
        // Video that has been unpacked may be cropped through its chroma pairs, but not its source.
        if !is_per_pixel || self.needs_places() || self.first_image().crop(rect).is_err() {
            self.flush()?;
        }
        let Rect { x, y, .. } = self.region.unwrap_or_default();
        self.region = Some(Rect { x: x + rect.x, y: y + rect.y, ..rect });
        self.size = rect.size();
        Ok(())
    }

    /// Whether a stage uses its pixel's place, or reads an operand there.
    fn needs_places(&self) -> bool {
        self.links.iter().any(|link| {
            link.stage.reads_place() || link.operands.iter().any(|it| it.pixels.image().is_some())
        })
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
        table: impl Into<Held<'a>>,
    ) -> Result<()> {
        let table = table.into();
        self.check_held("table", &table)?;
        ensure!(
            table.view().is_continuous(),
            "the table has gaps between its rows; give a copy of it"
        );
        self.push(stage, output, &[])?;
        let last = self.links.len() - 1;
        self.links[last].table = Some(table);
        Ok(())
    }

    fn check_held(&self, what: &str, held: &Held<'_>) -> Result<()> {
        let (image, device) = (held.view(), self.device());
        ensure!(
            image.device() == device,
            "the {what}, {}, is not on {device}; copy it there",
            *image
        );
        refuse_subsampled(image.format())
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
        if self.links.len() >= MAX_STAGES || self.job.is_some() {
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
            if self.region.is_some() {
                self.flush()?;
            }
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
        self.settle()?;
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
        self.sample_with(sampler, size, output, Vec::new())
    }

    /// Adds a sampler that may also read `sides`, images of any size. A `Plane` for each comes first
    /// among the CUDA functor's fields, and the CPU has [`RowSource::side`](super::RowSource::side).
    pub fn sample_with(
        &mut self,
        sampler: Box<dyn Sampler>,
        size: Size,
        output: PixelFormat,
        sides: Vec<Held<'a>>,
    ) -> Result<()> {
        refuse_subsampled(self.format)?;
        sides.iter().try_for_each(|side| self.check_held("second image", side))?;
        crate::Layout::unplaced(size, output, self.device())?;
        self.settle()?;
        if sampler.reads_anywhere() && self.device() == Device::Cpu {
            self.view()?;
        }
        // Taps do not know their places, which an operand would have to be read at too.
        if self.sampling.is_some() || self.needs_places() {
            self.flush()?;
        }
        let stages_before = self.links.len();
        self.sampling =
            Some(Sampling { sampler, sides, stages_before, input: self.format, output });
        (self.size, self.format) = (size, output);
        Ok(())
    }

    /// Adds a step that is neither stage nor sampler, such as one of several kernels. `job` gets the
    /// result so far as an image, and fills another of `size` and format `output`: the chain's target
    /// if nothing follows. That may be a view, and its colour may be another. Check inputs first, as
    /// the job runs later.
    pub fn transform(
        &mut self,
        size: Size,
        output: PixelFormat,
        job: impl Fn(ImageView<'_>, ImageViewMut<'_>) -> Result<()> + 'a,
    ) -> Result<()> {
        self.transform_boxed(size, output, Box::new(job))
    }

    fn transform_boxed(&mut self, size: Size, output: PixelFormat, job: Job<'a>) -> Result<()> {
        refuse_subsampled(self.format)?;
        crate::Layout::unplaced(size, output, self.device())?;
        self.view()?;
        (self.job, self.size, self.format) = (Some(job), size, output);
        Ok(())
    }

    /// Runs a waiting job, which nothing can fuse with.
    fn settle(&mut self) -> Result<()> {
        if self.job.is_some() { self.flush() } else { Ok(()) }
    }
}

/// Refuses the formats in which a pixel does not hold its whole colour.
fn refuse_subsampled(format: PixelFormat) -> Result<()> {
    format.color().refuse_subsampled()?;
    format.color().refuse_bayer()
}
