//! The products, the template's figures and the sums along rows, and then the scores.

use lumat_core::SampleType::{F64, I32, U8};
use lumat_core::gpu::{Source, WARP};
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Color, Image, ImageView, ImageViewMut, Launch, PixelFormat, Result, SampleType, Size,
    arguments, cuda_source,
};

use super::MatchMethod;
use crate::correlation::Correlation;
use crate::correlation::cuda::correlate;

static SOURCE: Source = cuda_source!("match_template.cu");
static MEASURE: BuiltIn = BuiltIn::new(&SOURCE, "measure_template");
static SUM_ROWS: BuiltIn = BuiltIn::new(&SOURCE, "sum_window_rows");
static SCORE: BuiltIn = BuiltIn::new(&SOURCE, "score_windows");

const THREADS: usize = 256;
/// Four sums, the sum of squares and the spread.
const FIGURES: usize = 6;
/// The fewest windows that a warp slides along, and that a thread slides down. Each starts by adding
/// up a whole side of the template, so runs grow with that.
const MIN_RUN: Size = Size::new(256, 16);
/// So many squares of bytes fit in an i32.
const MAX_BYTE_SQUARES: usize = (i32::MAX / (255 * 255)) as usize;

pub(super) fn score(
    image: ImageView<'_>,
    template: ImageView<'_>,
    method: MatchMethod,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let (size, window, channels) = (target.size(), template.size(), image.channels());
    let plane = |size: Size, sample: SampleType| {
        Image::empty_beside(image, size, PixelFormat::new(Color::None, sample))
    };
    let blocks = |count: usize| Launch::default().block([THREADS, 1, 1]).grid([count, 1, 1]);

    let mut products = plane(size, F64)?;
    correlate(&Correlation::across_channels(image, template)?, products.view_mut())?;

    let is_narrow = image.sample() == U8 && window.width * channels <= MAX_BYTE_SQUARES;
    let sum = if is_narrow { I32 } else { F64 };
    let constants = [image.format().into(), sum.into()];
    let mut figures = plane(Size::new(FIGURES, 1), F64)?;
    let mut row_sums = None;
    if method != MatchMethod::Ccorr {
        let sums =
            row_sums.insert(plane(Size::new(size.width * (channels + 1), image.height()), sum)?);
        let run = MIN_RUN.width.max(window.width);
        let runs = size.width.div_ceil(run);
        let launch = blocks((runs * image.height()).div_ceil(THREADS / WARP));
        // SAFETY: the kernels read their images, and write the figures and a row's sums for each row.
        unsafe {
            MEASURE.launch(&constants[..1], &blocks(1), &arguments![template, &mut figures])?;
            SUM_ROWS.launch(
                &constants,
                &launch,
                &arguments![image, sums, window.width, run, runs],
            )?;
        }
    }

    let (run, across) = (MIN_RUN.height.max(window.height / 4), size.width.div_ceil(THREADS));
    let count = window.area() as f64;
    let arguments = arguments![
        &products,
        row_sums.as_ref().map(Image::view),
        &figures,
        target,
        method.subtracts(),
        method.centres(),
        method.is_normed(),
        window.height,
        count,
        run,
        across,
    ];
    // SAFETY: a thread writes scores of its column, and reads the sums of the rows that they cover.
    unsafe { SCORE.launch(&constants, &blocks(across * size.height.div_ceil(run)), &arguments) }
}
