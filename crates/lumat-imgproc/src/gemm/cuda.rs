//! cuBLAS, on the caller's images wherever their complex numbers are aligned.

use lumat_core::gpu::Work;
use lumat_core::{Image, ImageViewMut, Layout, Result, SampleType, copy_into};
use lumat_cuda::cublas;

use super::Product;

pub(super) fn multiply<'a>(product: Product<'a>, target: ImageViewMut<'a>) -> Result<()> {
    let Product { alpha, factors: [left, right], inner, addend } = product;
    if !is_aligned(&target) {
        let mut result = Image::empty_beside(left.image, target.size(), target.format())?;
        multiply(product, result.view_mut())?;
        return copy_into(&result, target);
    }
    let terms = || [left, right].into_iter().chain(addend.map(|(_, term)| term));
    let mut copies = [None, None, None];
    for (term, copy) in terms().zip(&mut copies).filter(|(term, _)| !is_aligned(&term.image)) {
        *copy = Some(term.image.to(target.device())?);
    }

    let result = matrix(&target, false);
    let (mut work, mut matrices) = (Work::begin(left.image)?, [result; 3]);
    for ((term, copy), slot) in terms().zip(&copies).zip(&mut matrices) {
        let image = copy.as_ref().map_or(term.image, Image::view);
        work.read(image)?;
        *slot = matrix(&image, term.transposed);
    }
    work.write(&target)?;
    let product = cublas::Product {
        is_double: target.sample() == SampleType::F64,
        is_complex: target.channels() == 2,
        sides: [target.height(), target.width(), inner].map(|side| side as i32),
        alpha,
        factors: [matrices[0], matrices[1]],
        addend: addend.map(|(beta, _)| (beta, matrices[2])),
    };
    // SAFETY: the images are declared, their sides have been checked, and borrows keep them apart.
    Ok(unsafe { cublas::multiply(work.submission(), product, result) }?)
}

fn is_aligned(image: &Layout) -> bool {
    (image.address() as usize | image.pitch()).is_multiple_of(image.format().pixel_bytes())
}

fn matrix(image: &Layout, transposed: bool) -> cublas::Matrix {
    let stride = (image.pitch() / image.format().pixel_bytes()) as i32;
    cublas::Matrix { address: image.address(), stride, transposed }
}
