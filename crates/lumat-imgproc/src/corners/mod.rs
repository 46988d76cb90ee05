//! Corners: how much each pixel is one, and a list of the best.

mod peaks;
mod response;
mod response_rows;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::lists::Spacing;
use lumat_core::operation::{
    ChainOperation, Declaration, Operation, Port, PortKind, Value, check_mask, optional_image,
};
use lumat_core::{
    Border, ImageView, Operand, PerChannel, Records, Result, chain_operation, ensure, options,
    plain_operation,
};
use peaks::Peaks;
use response::Measure;

pub(crate) const DECLARATIONS: &[Declaration] =
    &[Harris::DECLARATION, MinEigenvalue::DECLARATION, GoodFeatures::DECLARATION];

chain_operation! {
    /// Gives Harris's corner response as gray f32: `det(M) - k * trace(M)²`, where `M` sums the
    /// products of the gradients over a block.
    ///
    /// It is scaled as by OpenCV's `cornerHarris`, and within 10⁻⁵ of that function's largest
    /// value, or twice that for the largest blocks. For an even block that holds only with
    /// OpenCV's IPP turned off. Integers count as fractions of their type's maximum. With several
    /// channels, `M` is the mean over all but alpha. Every device gives the same bits.
    pub fn harris(image), harris_into;
    samples ["gray u8", "rgba u16: block=2 aperture=5 border=constant border_value=900"];
    pub struct Harris {
        /// The side of the block, from 1 to 255.
        block: u32 = 3,
        /// The side of the Sobel filter: 1, 3, 5 or 7, or -1 for Scharr's.
        aperture: i32 = 3,
        /// How much edges are held against a pixel.
        k: f64 = 0.04,
        /// What lies beyond the edges, of the pixels and again of the products.
        border: Border = Border::Reflect101,
        /// The pixel of a constant border. The products there are 0.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for Harris {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let Self { block, aperture, k, border, border_value } = *self;
        Measure { block, aperture, harris: Some(k), border, border_value }.extend(chain)
    }
}

chain_operation! {
    /// Gives Shi and Tomasi's corner response as gray f32: the smaller eigenvalue of the matrix `M`
    /// that `harris` describes.
    ///
    /// It is scaled as by OpenCV's `cornerMinEigenVal`, and within 10⁻⁵ of that function's largest
    /// value. With a block of 1, both are 0 but for rounding. Every device gives the same bits.
    pub fn min_eigenvalue(image), min_eigenvalue_into;
    samples ["gray f32: block=22 aperture=7 border=wrap"];
    pub struct MinEigenvalue {
        /// The side of the block, from 1 to 255.
        block: u32 = 3,
        /// The side of the Sobel filter: 1, 3, 5 or 7, or -1 for Scharr's.
        aperture: i32 = 3,
        /// What lies beyond the edges, of the pixels and again of the products.
        border: Border = Border::Reflect101,
        /// The pixel of a constant border. The products there are 0.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for MinEigenvalue {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let Self { block, aperture, border, border_value } = *self;
        Measure { block, aperture, harris: None, border, border_value }.extend(chain)
    }
}

options! {
    /// The options of [`good_features()`].
    pub struct GoodFeatures {
        /// The most corners to give, or 0 for all.
        count: u32 = 1000,
        /// The share of the strongest response that a corner must pass: above 0, and at most 1.
        quality: f64 = 0.01,
        /// The least distance between corners, in pixels.
        distance: f64 = 0.0,
        /// The side of the block, from 1 to 255.
        block: u32 = 3,
        /// The side of the Sobel filter: 1, 3, 5 or 7, or -1 for Scharr's.
        aperture: i32 = 3,
        /// Whether the response is that of `harris`, in place of `min_eigenvalue`.
        harris: bool = false,
        /// Harris's `k`.
        k: f64 = 0.04,
    }
}

plain_operation! {
    "good_features": GoodFeatures => Ok, {
        operands: &[Port::optional("mask", PortKind::Image)],
        outputs: &[Port::new("corners", PortKind::Records)],
        samples: &["gray u8: count=0 distance=2.5", "gray u8: mask=@gray.u8 count=20 harris=true"],
    }
    /// Finds the strongest corners that keep a distance from each other, as rows of `x`, `y` and
    /// `response`, strongest first.
    ///
    /// A corner is a pixel off the image's edge, and under the mask, whose response is finite and
    /// below none of its eight neighbours'. Of equal ones the last in the image comes first. These
    /// are the corners of OpenCV's `goodFeaturesToTrack`, except where two responses are equal but
    /// for rounding, and every device gives the same list. The image has fewer than 2³¹ pixels, and
    /// a GPU needs 20 bytes for each.
    pub fn good_features<'a>(
        image: impl Into<ImageView<'a>>,
        options: &GoodFeatures,
    ) -> Result<Records> {
        options.find(image.into(), Ok(None))
    }
}

/// [`good_features()`] among the pixels where `mask`, one channel of u8, is not zero.
pub fn good_features_masked<'a>(
    image: impl Into<ImageView<'a>>,
    mask: impl Into<ImageView<'a>>,
    options: &GoodFeatures,
) -> Result<Records> {
    options.find(image.into(), Ok(Some(mask.into())))
}

impl Operation for GoodFeatures {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Records(self.find(image, optional_image("mask", operands.first()))?)])
    }
}

impl GoodFeatures {
    fn find(&self, image: ImageView<'_>, mask: Result<Option<ImageView<'_>>>) -> Result<Records> {
        mask.and_then(|mask| self.choose(image, mask))
            .map_err(|error| error.context("good_features"))
    }

    fn choose(&self, image: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<Records> {
        let Self { count, quality, distance, block, aperture, harris, k } = *self;
        ensure!(
            quality > 0.0 && quality <= 1.0,
            "`quality` must be above 0 and at most 1, and is {quality}"
        );
        check_mask(image, mask)?;
        let spacing = Spacing::new(image.size(), distance)?;
        let count = if count == 0 { usize::MAX } else { count as usize }.min(spacing.most_points());
        let mut chain = Chain::new(image);
        let (harris, border) = (harris.then_some(k), Border::Reflect101);
        Measure { block, aperture, harris, border, border_value: 0.into() }.extend(&mut chain)?;
        let peaks = Peaks { response: chain.view()?, mask, quality, spacing, count };
        on_device(image.device(), &mut (), |_| peaks.on_cuda(), |_| peaks.on_cpu())
    }
}
