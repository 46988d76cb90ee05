//! Histograms, and what is made from them: equalisation, CLAHE and Otsu's threshold.

mod bins;
mod clahe;
mod count;
mod curves;
mod equalize;
mod launch;
mod otsu;
#[cfg(test)]
mod tests;

pub use clahe::{Clahe, clahe, clahe_into};
pub use equalize::{Equalize, equalize, equalize_in_place, equalize_into};
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::{
    Declaration, Operation, Port, PortKind, Value, check_mask, optional_image,
};
use lumat_core::{
    Argument, Color, Image, ImageView, Matrix, Operand, PixelFormat, Result, SampleType, Scalars,
    arguments, cuda_source, options, plain_operation,
};
pub use otsu::{Otsu, OtsuLevel, otsu, otsu_in_place, otsu_into, otsu_level};

use self::bins::Bins;
use self::count::{Counter, Tiling, check_countable};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    Histogram::DECLARATION,
    Equalize::DECLARATION,
    Clahe::DECLARATION,
    Otsu::DECLARATION,
    OtsuLevel::DECLARATION,
];

static SOURCE: Source = cuda_source!("histogram.cu", includes: [launch::COUNT]);
// SAFETY: the kernel's first use of memory is in `count_tile`, which waits.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "lumat::histogram") };

const NUMBERS: PixelFormat = PixelFormat::new(Color::None, SampleType::F64);

options! {
    /// The options of [`histogram()`].
    pub struct Histogram {
        /// The number of bins of equal width, at most 65536. Unset, it is 256.
        bins: Option<u32> = None,
        /// Where the first bin starts. Unset, it is the type's lowest value, or 0 for floats.
        low: Option<f64> = None,
        /// Where the last bin ends, which is not counted. Unset, it is just past the type's highest
        /// value, or 1 for floats, which then is counted.
        high: Option<f64> = None,
        /// In place of those three, a rising list: where each bin starts, and where the last ends.
        edges: Option<Matrix> = None,
    }
}

plain_operation! {
    "histogram": Histogram => Ok, {
        operands: &[Port::optional("mask", PortKind::Image)],
        outputs: &[Port::new("counts", PortKind::Scalars)],
        samples: &[
            "gray u8",
            "rgb i8: mask=@gray.u8 edges=-100,-3,0,0.5,90",
            "rgba u16: bins=65536",
            "gray f32: mask=@gray.u8 bins=1000 low=-0.5 high=0.75",
            "2 i16: edges=-30000,5,20000",
        ],
    }
    /// Counts the samples in each bin. The counts stay on the device until they are read.
    ///
    /// They are those of the first channel, then those of the next. A bin holds its start but not
    /// its end. Samples in no bin, NaN among them, and pixels where the mask is 0 are not counted.
    /// The image has fewer than 2³² pixels.
    ///
    /// Equal to OpenCV's `calcHist` of each channel, if `low` and `high` are exact as f32. In both,
    /// rounding may put a sample that lies just on the start of a bin into the one before, and for
    /// u16 they may differ in which. `edges` are compared exactly, and so are integers in bins whose
    /// width is a power of two.
    pub fn histogram<'a>(image: impl Into<ImageView<'a>>, options: &Histogram) -> Result<Scalars> {
        options.measure(image.into(), None).map_err(|error| error.context("histogram"))
    }
}

/// [`histogram()`] of the pixels where `mask`, one channel of u8, is not zero.
pub fn histogram_masked<'a>(
    image: impl Into<ImageView<'a>>,
    mask: impl Into<ImageView<'a>>,
    options: &Histogram,
) -> Result<Scalars> {
    options.measure(image.into(), Some(mask.into())).map_err(|error| error.context("histogram"))
}

impl Operation for Histogram {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let counts =
            optional_image("mask", operands.first()).and_then(|it| self.measure(image, it));
        Ok(vec![Value::Scalars(counts.map_err(|error| error.context("histogram"))?)])
    }
}

impl Histogram {
    fn measure(&self, image: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<Scalars> {
        check_countable(image.size(), image.format())?;
        check_mask(image, mask)?;
        let bins = Bins::new(self, image.sample())?;
        let mut counts = Image::empty_beside(image, (bins.count(), image.channels()), NUMBERS)?;
        on_device(
            image.device(),
            &mut counts,
            |counts| count_on_gpu(image, mask, &bins, counts),
            |counts| count_on_cpu(image, mask, &bins, counts),
        )?;
        Scalars::from_image(counts)
    }
}

fn count_on_gpu(
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    bins: &Bins<'_>,
    counts: &mut Image,
) -> Result<()> {
    let upload = |edges: &[f64]| {
        ImageView::from_slice((edges.len(), 1), NUMBERS, edges, None)?.to(image.device())
    };
    let edges = bins.edges.map(upload).transpose()?;
    let rule = Argument::bytes(bytemuck::bytes_of(&bins.rule));
    let counted = if image.sample().bytes() == 1 { 256 } else { bins.count() };
    let rest = arguments![rule, edges.as_ref().map(Image::view), counts];
    let tiling = Tiling::whole(image.size());
    // SAFETY: the kernel counts so many bins, reads their edges, and writes a number for each.
    unsafe { launch::count(&KERNEL, mask.is_some().into(), image, mask, tiling, counted, rest) }
}

fn count_on_cpu(
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    bins: &Bins<'_>,
    counts: &mut Image,
) -> Result<()> {
    let sample = image.sample();
    let has_levels = !sample.is_float() && sample.bytes() <= 2;
    let tally = Counter::new(image, mask, (!has_levels).then_some(bins))?.whole();
    let of_channel = tally.chunks_exact(tally.len() / image.channels());
    for (row, tally) in counts.rows_mut::<f64>()?.zip(of_channel) {
        row.fill(0.0);
        for (index, &count) in tally.iter().enumerate().filter(|(_, count)| **count > 0) {
            let level = || bins.of(index as f64 + bins::lowest(sample));
            if let Some(bin) = if has_levels { level() } else { Some(index) } {
                row[bin] += f64::from(count);
            }
        }
    }
    Ok(())
}
