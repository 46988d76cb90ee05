//! Images to a network's input.

mod normalize;
mod placement;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{
    ChainOperation, Declaration, Operation, Options, Port, PortKind, Step, Value, parse_options,
};
use lumat_core::{
    Color, Image, ImageView, Operand, PerChannel, PixelFormat, Rect, Result, SampleType, Scalars,
    Size, Tensor, TensorShape, ensure,
};
use normalize::Normalize;
pub use placement::Placement;

use crate::demosaic::{Demosaic, demosaic};
use crate::resample::{self, Mapping};
use crate::{ConvertColor, Interpolation};

lumat_core::choices! {
    /// How an input gets the shape of a network's frame.
    pub enum Fit {
        /// Each side is scaled by itself.
        Stretch = "stretch",
        /// All of it is kept, and the rest of the frame is filled, as YOLO does.
        Letterbox = "letterbox",
        /// It covers the frame, and the rest is cut off, as torchvision's `Resize` and `CenterCrop` do.
        Crop = "crop",
    }
}

lumat_core::options! {
    /// The options of [`preprocess()`].
    pub struct Preprocess {
        /// The size of the network's frame.
        size: Size = Size::new(640, 640),
        /// How an input of another shape gets that one.
        fit: Fit = Fit::Letterbox,
        /// Whether padding or cropping is shared by both sides, or all goes right and below.
        center: bool = true,
        /// With `fit=crop`, how much of the tighter side is kept: 0.875 resizes to 256 for 224.
        crop_fraction: f64 = 1.0,
        /// The colour of the padding, before normalising. By default 114 for u8, and as gray in other types.
        fill: Option<PerChannel> = None,
        /// How new pixels are found.
        method: Interpolation = Interpolation::Linear,
        /// Use Pillow's filters, as torchvision does, and not OpenCV's.
        antialias: bool = false,
        /// The network's channels.
        color: Color = Color::Rgb,
        /// What samples are multiplied by first. By default white becomes 1.
        scale: Option<f64> = None,
        /// What is then subtracted.
        mean: PerChannel = 0.0.into(),
        /// What that is divided by.
        std: PerChannel = 1.0.into(),
        /// The type of a new tensor: f32 or f16.
        r#type: SampleType = SampleType::F32,
    }
}

/// An image, or a box in one. Unlike a crop, a box may split the chroma pairs of video.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    image: ImageView<'a>,
    rect: Rect,
}

impl<'a> Region<'a> {
    /// The pixels of `image` in `rect`.
    pub fn new(image: impl Into<ImageView<'a>>, rect: Rect) -> Self {
        Self { image: image.into(), rect }
    }

    /// The smallest rectangle round the box that the image can be cropped to.
    fn viewable(&self) -> Result<Rect> {
        let (Rect { x, y, width, height }, size) = (self.rect, self.image.size());
        ensure!(
            self.rect.lies_within(size),
            "the box {} (x,y,width,height) is empty or leaves its {size} image",
            self.rect
        );
        let unit = if self.image.color().is_subsampled() { 2 } else { 1 };
        let (left, top) = (x / unit * unit, y / unit * unit);
        let right = (x + width).next_multiple_of(unit).min(size.width);
        let bottom = (y + height).next_multiple_of(unit).min(size.height);
        Ok(Rect::new(left, top, right - left, bottom - top))
    }
}

impl<'a, T: Into<ImageView<'a>>> From<T> for Region<'a> {
    fn from(image: T) -> Self {
        let image = image.into();
        Self { image, rect: image.size().into() }
    }
}

macro_rules! description {
    () => {
        " Makes a network's input from a batch of images or boxes, in one kernel.

 Each is converted to `color`, resized into a frame of `size` as by `resize`, normalised as
 (v * `scale` - `mean`) / `std`, and stored as planes of an (N, C, H, W) tensor. Inputs may differ in
 size and format, and lie on one device. It also gives the scale and the whole-pixel padding used for
 each: in a pipeline, the numbers scale x, scale y, left and top. Each change of format within the
 batch takes another kernel, and so does a Bayer input, which is demosaiced first.
"
    };
}

#[doc = description!()]
pub fn preprocess<'a>(
    inputs: impl IntoIterator<Item: Into<Region<'a>>>,
    options: &Preprocess,
) -> Result<(Tensor, Vec<Placement>)> {
    let regions: Vec<_> = inputs.into_iter().map(Into::into).collect();
    allocating(&regions, options).map_err(|error| error.context("preprocess"))
}

/// [`preprocess()`], written to `target`, whose own type counts.
pub fn preprocess_into<'a>(
    inputs: impl IntoIterator<Item: Into<Region<'a>>>,
    target: &mut Tensor,
    options: &Preprocess,
) -> Result<Vec<Placement>> {
    let regions: Vec<_> = inputs.into_iter().map(Into::into).collect();
    into(&regions, target, options).map_err(|error| error.context("preprocess"))
}

fn allocating(regions: &[Region<'_>], options: &Preprocess) -> Result<(Tensor, Vec<Placement>)> {
    let developed = develop_mosaics(regions)?;
    let batch = Batch::new(regions, &developed, options, options.r#type)?;
    let shape = TensorShape { batch: regions.len(), ..batch.chains[0].tensor_shape() };
    let mut tensor = Tensor::empty_beside(regions[0].image, shape, options.r#type)?;
    batch.write(&mut tensor).map(|placements| (tensor, placements))
}

fn into(
    regions: &[Region<'_>],
    target: &mut Tensor,
    options: &Preprocess,
) -> Result<Vec<Placement>> {
    let developed = develop_mosaics(regions)?;
    Batch::new(regions, &developed, options, target.sample())?.write(target)
}

struct Batch<'a> {
    /// One for each run of inputs that have one format. There is at least one.
    chains: Vec<Chain<'a>>,
    placements: Vec<Placement>,
}

impl<'a> Batch<'a> {
    fn new(
        regions: &[Region<'a>],
        developed: &'a [Option<(Image, Rect)>],
        options: &Preprocess,
        sample: SampleType,
    ) -> Result<Self> {
        let Preprocess { size, crop_fraction, .. } = *options;
        resample::check_size(size)?;
        ensure!(
            (0.01..=1.0).contains(&crop_fraction),
            "crop_fraction is from 0.01 to 1, not {crop_fraction}"
        );
        ensure!(!regions.is_empty(), "a batch needs at least one image");
        let (mut items, mut placements) = (Vec::new(), Vec::new());
        for (region, developed) in regions.iter().zip(developed) {
            let (viewed, placement) = (region.viewable()?, Placement::new(region.rect, options));
            let view = match developed {
                Some((image, rect)) => image.crop(*rect)?,
                None => region.image.crop(viewed)?,
            };
            items.push((view, placement.mappings(viewed, options)));
            placements.push(placement);
        }
        let first = items[0].0;
        for (index, &(view, _)) in items.iter().enumerate() {
            let (here, there) = (*first, *view);
            ensure!(
                view.device() == first.device(),
                "a batch lies on one device, but image 0 is {here} and image {index} is {there}"
            );
            ensure!(
                options.color != Color::None || view.format() == first.format(),
                "color=none converts nothing, but image 0 is {here} and image {index} is {there}"
            );
        }
        let runs = items.chunk_by(|one, next| one.0.format() == next.0.format());
        let chains = runs.map(|run| chain(run, options, sample)).collect::<Result<_>>()?;
        Ok(Self { chains, placements })
    }

    fn write(self, tensor: &mut Tensor) -> Result<Vec<Placement>> {
        let Self { chains, placements } = self;
        // All are checked first, so that a refusal leaves the tensor as it was.
        chains.iter().try_for_each(|chain| chain.check_tensor(tensor, placements.len()))?;
        let mut first = 0;
        for chain in chains {
            let count = chain.tensor_shape().batch;
            chain.write_tensor(tensor, first)?;
            first += count;
        }
        Ok(placements)
    }
}

/// For each region of a Bayer image, an RGB image and the region's rectangle in it. A batch has one
/// sampler, which is the resize.
fn develop_mosaics(regions: &[Region<'_>]) -> Result<Vec<Option<(Image, Rect)>>> {
    // With so many pixels around it, a box has the colours that it has in the whole image.
    const MARGIN: usize = 2;
    let develop = |region: &Region<'_>| {
        let (Rect { x, y, width, height }, size) = (region.viewable()?, region.image.size());
        let (left, top) = (x.min(MARGIN), y.min(MARGIN));
        let (right, bottom) =
            (size.width.min(x + width + MARGIN), size.height.min(y + height + MARGIN));
        let around = Rect::new(x - left, y - top, right - x + left, bottom - y + top);
        let image = demosaic(region.image.crop(around)?, &Demosaic::default())?;
        Ok((image, Rect::new(left, top, width, height)))
    };
    regions.iter().map(|it| it.image.color().is_bayer().then(|| develop(it)).transpose()).collect()
}

fn chain<'a>(
    items: &[(ImageView<'a>, [Mapping; 2])],
    options: &Preprocess,
    sample: SampleType,
) -> Result<Chain<'a>> {
    let Preprocess { size, color, .. } = *options;
    let (views, items) = items.iter().cloned().unzip();
    let mut chain = Chain::batch(views)?;
    let convert = |chain: &mut Chain<'a>| ConvertColor::default().to(color).extend(chain, &[]);
    // Exchanging red and blue gives the same after resizing, where it is done once for each pixel.
    let swaps = matches!(
        (chain.format().color(), color),
        (Color::Rgb, Color::Bgr) | (Color::Bgr, Color::Rgb)
    );
    if !swaps && color != Color::None {
        convert(&mut chain)?;
    }
    let format = chain.format();
    let fill = options.fill.unwrap_or((114.0 / 255.0 * format.sample().full_scale()).into());
    let mut fill = fill.for_channels(format.channels()).map_err(|error| error.context("fill"))?;
    if swaps {
        fill.swap(0, 2);
    }
    resample::place(&mut chain, items, size, fill)?;
    if swaps {
        convert(&mut chain)?;
    }
    chain.convert(SampleType::F32)?;
    chain.push(Normalize::new(options, format)?, chain.format(), &[])?;
    chain.convert(sample)?;
    Ok(chain)
}

impl Operation for Preprocess {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        let (tensor, placements) = preprocess([image], self)?;
        let Placement { scale_x, scale_y, left, top, .. } = placements[0];
        let numbers = vec![scale_x, scale_y, left as f64, top as f64];
        let numbers =
            Image::from_vec((4, 1), PixelFormat::new(Color::None, SampleType::F64), numbers)?;
        Ok(vec![Value::Tensor(tensor), Value::Scalars(Scalars::from_image(numbers)?)])
    }
}

pub(crate) const DECLARATIONS: &[Declaration] = &[Declaration {
    name: "preprocess",
    doc: description!(),
    options: Preprocess::INFO,
    operands: &[],
    outputs: &[Port::new("tensor", PortKind::Tensor), Port::new("placement", PortKind::Scalars)],
    reads_image: true,
    remembers_frames: false,
    keeps_buffers: false,
    runs_user_code: false,
    samples: &[
        "bgr u8: size=40x24 mean=0.485,0.456,0.406 std=0.229,0.224,0.225",
        "nv12 u8: size=33x31 fit=crop type=f16",
        "yuyv u8: size=70x20 method=cubic antialias=true",
        "gray u16: size=9x9 fit=stretch color=gray",
    ],
    build: |settings| Ok(Step::Plain(Box::new(parse_options::<Preprocess>(settings)?))),
}];
