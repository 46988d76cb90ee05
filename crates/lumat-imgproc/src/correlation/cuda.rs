//! One kernel of direct sums, or cuFFT on the whole image.

use lumat_core::SampleType::{F64, U8};
use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Image, ImageView, ImageViewMut, Launch, PixelFormat, Result, Size, arguments, cuda_source,
};
use lumat_cuda::cufft::{Kind, Shape};

use super::{Correlation, fast_length};
use crate::dft::cuda::execute;
use crate::multiply_spectra::{MultiplySpectra, multiply_spectra_in_place};

static SOURCE: Source = cuda_source!("correlation.cu");
static OF_BYTES: BuiltIn = BuiltIn::new(&SOURCE, "correlate_bytes");
static DIRECT: BuiltIn = BuiltIn::new(&SOURCE, "correlate_directly");
static LAY_OUT: BuiltIn = BuiltIn::new(&SOURCE, "lay_out_samples");

/// The threads of a block of either direct kernel, and the places that it covers.
const BLOCK: [usize; 3] = [32, 4, 1];
const BYTES_TILE: Size = Size::new(128, 32);
const DIRECT_TILE: Size = Size::new(32, 32);

/// Spectra cost, for each sample of the image, about as much as this many taps of u8.
const BREAK_EVEN_BYTES: usize = 4096;
/// And as this many of other types, whose longer sums would also lose digits.
const BREAK_EVEN: usize = 256;
/// Fewer places, or samples, take as long as these: they leave a large GPU idle.
const SATURATING_COUNT: usize = 1 << 18;
/// So many products of bytes fit in 32 bits.
const MAX_BYTE_TAPS: usize = (u32::MAX / (255 * 255)) as usize;
/// With powers of two, these make lengths that cuFFT is fast at.
const ODD_PARTS: [usize; 7] = [3, 5, 7, 9, 15, 25, 27];

/// Fills `target`, one channel of f32 or f64, with the sums.
pub(crate) fn correlate(correlation: &Correlation<'_>, target: ImageViewMut<'_>) -> Result<()> {
    let Correlation { image, kernel, step, dilation, flipped } = *correlation;
    let (size, taps) = (correlation.size(), kernel.size().area());
    let is_bytes =
        (image.sample(), kernel.sample(), dilation) == (U8, U8, 1) && taps <= MAX_BYTE_TAPS;
    let [places, samples] = [size, image.size()].map(|it| it.area().max(SATURATING_COUNT) as f64);
    let (is_direct, tile) = match is_bytes {
        true => (taps as f64 * places <= BREAK_EVEN_BYTES as f64 * samples, BYTES_TILE),
        false => (taps <= BREAK_EVEN, DIRECT_TILE),
    };
    if !is_direct {
        return through_spectra(correlation, target);
    }
    let across = size.width.div_ceil(tile.width);
    let launch =
        Launch::default().block(BLOCK).grid([across * size.height.div_ceil(tile.height), 1, 1]);
    let sum = target.sample().into();
    // SAFETY: both kernels keep their reads within the images, and write the target's places.
    unsafe {
        if is_bytes {
            let arguments = arguments![image, kernel, target, flipped, across];
            return OF_BYTES.launch(&[sum, (step as i32).into()], &launch, &arguments);
        }
        let arguments = arguments![image, kernel, target, step, dilation, flipped, across];
        DIRECT.launch(&[image.sample().into(), kernel.sample().into(), sum], &launch, &arguments)
    }
}

fn through_spectra(correlation: &Correlation<'_>, target: ImageViewMut<'_>) -> Result<()> {
    let Correlation { image, kernel, step, dilation, flipped } = *correlation;
    // Places that wrap around are not kept, so padding serves only speed.
    let width = 2 * fast_length(image.width().div_ceil(2), &ODD_PARTS);
    let height = fast_length(image.height(), &ODD_PARTS);
    let is_double = target.sample() == F64;
    let shape = Shape { kind: Kind::FromReal, is_double, width, height, rows_alone: false };
    let mut padded = Image::empty_beside(image, (width, height), target.format())?;
    let mut spectrum_of = |source, dilation, flipped| -> Result<Image> {
        let format = PixelFormat::pairs(padded.sample());
        let mut spectrum = Image::empty_beside(image, (width / 2 + 1, height), format)?;
        lay_out(source, padded.view_mut(), [1, dilation], flipped)?;
        execute(shape, false, padded.view(), spectrum.view_mut())?;
        Ok(spectrum)
    };
    let (mut spectrum, of_kernel) =
        (spectrum_of(image, 1, false)?, spectrum_of(kernel, dilation, flipped)?);
    let options = MultiplySpectra::default().conjugate(true).scale(1.0 / (width * height) as f64);
    multiply_spectra_in_place(&mut spectrum, &of_kernel, &options)?;
    execute(Shape { kind: Kind::ToReal, ..shape }, true, spectrum.view(), padded.view_mut())?;
    lay_out(padded.view(), target, [step, 1], false)
}

fn lay_out(
    source: ImageView<'_>,
    target: ImageViewMut<'_>,
    [step, dilation]: [usize; 2],
    flipped: bool,
) -> Result<()> {
    let constants = [source.sample().into(), target.sample().into()];
    let arguments = arguments![source, target, step, dilation, flipped];
    // SAFETY: a thread writes its pixel, and checks where it reads.
    unsafe { LAY_OUT.launch(&constants, &Launch::default(), &arguments) }
}
