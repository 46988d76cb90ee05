//! cuFFT on packed images, with a kernel on either side where it needs one.

use lumat_core::gpu::{Source, Work};
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Device, Image, ImageView, ImageViewMut, Launch, Layout, Result, arguments, copy_into,
    cuda_source,
};
use lumat_cuda::cufft::{self, Kind, Shape};

use super::Transform;

static SOURCE: Source = cuda_source!("dft.cu");
static COMPLETE: BuiltIn = BuiltIn::new(&SOURCE, "complete_spectrum");
static HALVE: BuiltIn = BuiltIn::new(&SOURCE, "halve_spectrum");

pub(super) fn run(
    transform: Transform,
    image: ImageView<'_>,
    target: ImageViewMut<'_>,
) -> Result<()> {
    let Transform { shape, inverse, scale } = transform;
    let half = (shape.width / 2 + 1, shape.height);
    let (constants, launch) = ([image.sample().into()], Launch::default());
    // Real transforms run one way. The other way is that of the conjugate.
    let conjugate = inverse != (shape.kind == Kind::ToReal) && shape.kind != Kind::Complex;
    if shape.kind == Kind::ToReal {
        let mut spectrum = Image::empty_beside(image, half, image.format())?;
        let arguments =
            arguments![image, &mut spectrum, shape.width, shape.rows_alone, conjugate, scale];
        // SAFETY: a thread writes its pixel, from pixels of the same column of `image`.
        unsafe { HALVE.launch(&constants, &launch, &arguments) }?;
        if suits_cufft(&target) {
            return execute(shape, true, spectrum.view(), target);
        }
        let mut result = Image::empty_beside(image, target.size(), target.format())?;
        execute(shape, true, spectrum.view(), result.view_mut())?;
        return copy_into(&result, target);
    }

    let copy = (!suits_cufft(&image)).then(|| image.to(image.device())).transpose()?;
    let image = copy.as_ref().map_or(image, Image::view);
    let size = if shape.kind == Kind::Complex { image.size() } else { half.into() };
    let inverse = inverse && !conjugate;
    if suits_cufft(&target) && size == target.size() && scale == 1.0 && !conjugate {
        return execute(shape, inverse, image, target);
    }
    let mut spectrum = Image::empty_beside(image, size, target.format())?;
    execute(shape, inverse, image, spectrum.view_mut())?;
    let arguments = arguments![&spectrum, target, shape.rows_alone, conjugate, scale];
    // SAFETY: a thread writes its pixel, and `spectrum` has as many rows and over half the columns.
    unsafe { COMPLETE.launch(&constants, &launch, &arguments) }
}

/// cuFFT reads even real numbers in aligned pairs.
fn suits_cufft(image: &Layout) -> bool {
    image.is_continuous() && image.address().is_multiple_of(2 * image.sample().bytes() as u64)
}

/// Queues cuFFT, on images that suit it and have this shape. The input of [`Kind::ToReal`] is
/// spoilt, so it must be a temporary image.
pub(crate) fn execute<'a>(
    shape: Shape,
    inverse: bool,
    input: ImageView<'a>,
    output: ImageViewMut<'a>,
) -> Result<()> {
    // A rehearsal has nothing to compile here.
    if input.device() == Device::Cpu {
        return Ok(());
    }
    let mut work = Work::begin(input)?;
    work.read(input)?;
    work.write(&output)?;
    // SAFETY: both images are declared, and their borrows keep them apart.
    Ok(unsafe {
        cufft::transform(work.submission(), shape, inverse, input.address(), output.address())
    }?)
}
