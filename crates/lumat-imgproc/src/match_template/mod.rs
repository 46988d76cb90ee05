//! Scoring a template at each place of an image.
//!
//! Every score comes from the sum of products, and from sums over the window and over the template.
//! All are f64, so for u8 they are whole numbers, however they were added up.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Color, Operand, PixelFormat, Result, SampleType, chain_operation, choices};

use crate::correlation::fitting;
use crate::elementwise::same_type;

pub(crate) const DECLARATIONS: &[Declaration] = &[MatchTemplate::DECLARATION];

choices! {
    /// How [`match_template()`] scores a window. Sums run over all pixels and channels.
    pub enum MatchMethod {
        /// The sum of squared differences. The best match has the lowest.
        Sqdiff = "sqdiff",
        /// That divided by the lengths of both as vectors, and at most 1.
        SqdiffNormed = "sqdiff_normed",
        /// The sum of products.
        Ccorr = "ccorr",
        /// That divided by both lengths.
        CcorrNormed = "ccorr_normed",
        /// The sum of products, after each channel of both has lost its mean.
        Ccoeff = "ccoeff",
        /// That divided by both lengths: from -1 to 1, whatever the brightness and contrast.
        CcoeffNormed = "ccoeff_normed",
    }
}

chain_operation! {
    /// Scores `template`, of the image's format and up to its size, at each place where it fits.
    ///
    /// The result is one channel of f32, whose pixel (x, y) is for the window with that top left
    /// corner. As in OpenCV, a normed score with nothing to divide by is 0, or 1 for `sqdiff_normed`,
    /// and a flat template scores 1 everywhere under `ccoeff_normed`. That method also takes a
    /// window for flat if its squared distances from the mean sum to at most 0.5, and its standard
    /// deviation is below about 0.1% of its level; subtract the level from such faint floats first.
    ///
    /// For u8 the sums are exact, and scores are the same on every device. Other types are summed in
    /// f64, and agree within 1e-6. OpenCV's `matchTemplate` sums in f32: it is within 1e-5 of the
    /// largest sum of squares, which in nearly flat windows moves its normed scores by much more.
    ///
    /// Large templates go through spectra, for which a GPU needs cuFFT; up to 4096 samples of u8, or
    /// 256 of another type, never do there. A sample that is not finite, or is some
    /// 100,000 times the others, spoils scores far from it.
    pub fn match_template(image, template: Image), match_template_into;
    samples ["gray u8: template=@gray.u8.1x1 method=sqdiff", "rgb f32 ~1e-6: template=@same"];
    pub struct MatchTemplate {
        /// The score.
        method: MatchMethod = MatchMethod::CcoeffNormed,
    }
}

impl ChainOperation for MatchTemplate {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (template, size) = fitting("template", operands[0], chain.size(), chain.device())?;
        same_type("the template", operands[0], chain.format())?;
        let (method, scores) = (self.method, PixelFormat::new(Color::Gray, SampleType::F32));
        chain.transform(size, scores, move |image, mut target| {
            on_device(
                image.device(),
                &mut target,
                |target| cuda::score(image, template, method, target.into()),
                |target| cpu::score(image, template, method, target.into()),
            )
        })
    }
}

impl MatchMethod {
    fn subtracts(self) -> bool {
        matches!(self, Self::Sqdiff | Self::SqdiffNormed)
    }

    fn centres(self) -> bool {
        matches!(self, Self::Ccoeff | Self::CcoeffNormed)
    }

    fn is_normed(self) -> bool {
        matches!(self, Self::SqdiffNormed | Self::CcorrNormed | Self::CcoeffNormed)
    }
}
