//! Two launches: the sums of the columns above each band, and then the bands.

use std::ops::RangeInclusive;

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Color, Image, ImageView, ImageViewMut, Launch, PixelFormat, Result, SampleType, Size,
    arguments, cuda_source,
};

static SOURCE: Source = cuda_source!("integral.cu");
// SAFETY: each thread waits before its first use of global memory.
static CARRIES: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "integral_carries") };
// SAFETY: likewise.
static BANDS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "integral_bands") };

/// About one for each multiprocessor of the largest GPUs. It is the same on all, so that floats are
/// summed in one order.
const BAND_COUNT: usize = 128;
/// Fewer rows would make more carries to pass through memory.
const BAND_ROWS: RangeInclusive<usize> = 4..=64;
const BAND_THREADS: usize = 256;
const CARRY_THREADS: usize = 1024;
/// So many threads lie side by side, with four columns each. Few, so that there are many blocks.
const CARRY_ACROSS: usize = 8;

pub(super) fn integrate(
    image: ImageView<'_>,
    squared: bool,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let rows = image.height().div_ceil(BAND_COUNT).clamp(*BAND_ROWS.start(), *BAND_ROWS.end());
    let (result, bands) = (target.format(), image.height().div_ceil(rows));
    let constants = |numbers: [usize; 2]| {
        let [threads, last] = numbers.map(|number| (number as i32).into());
        [image.format().into(), result.into(), squared.into(), threads, last]
    };
    let launch = |blocks, threads| Launch::default().grid([blocks, 1, 1]).block([threads, 1, 1]);
    // Whole blocks of the first kernel, and whole runs of the second.
    let length = image.width().next_multiple_of(4 * CARRY_ACROSS) * image.channels();
    // Sums of i64 lie in an image of f64 too.
    let sum = if target.sample() == SampleType::I32 { SampleType::I32 } else { SampleType::F64 };
    let (size, format) = (Size::new(length, bands.max(2) - 1), PixelFormat::new(Color::None, sum));
    let mut carries = Image::empty_beside(image, size, format)?;
    if bands > 1 {
        let launch = launch(length / (4 * CARRY_ACROSS), CARRY_THREADS);
        let arguments = arguments![image, &mut carries, length, rows];
        // SAFETY: it reads the image, and writes a row of `length` for each band but the last.
        unsafe { CARRIES.launch(&constants([CARRY_THREADS, CARRY_ACROSS]), &launch, &arguments) }?;
    }
    let arguments = arguments![image, &carries, length, rows, target];
    // SAFETY: it reads those, and writes a target that is one pixel wider and higher than the image.
    unsafe {
        BANDS.launch(
            &constants([BAND_THREADS, *BAND_ROWS.end()]),
            &launch(bands, BAND_THREADS),
            &arguments,
        )
    }
}
