//! Colour from a Bayer mosaic.

mod cpu;
#[cfg(test)]
mod tests;

use std::ops::Range;

use lumat_core::engine::{Bordered, Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::{Source, WARP};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Border, Color, Operand, Result, SampleType, Size, chain_operation, choices, cuda_source,
    ensure, invalid,
};

use crate::color::ConvertColor;
use crate::denoising::widen;

pub(crate) const DECLARATIONS: &[Declaration] = &[Demosaic::DECLARATION];
static SOURCE: Source = cuda_source!("demosaic.cu");

const RADIUS: usize = 2;
/// What a lane takes of each row of the mosaic.
const RUN_BYTES: usize = 16;
const TILE_ROWS: usize = 8;

choices! {
    /// The colours of a sensor's top left 2x2 sites, row by row.
    pub enum BayerPattern {
        /// Red, green; green, blue. OpenCV's old name for it is `BayerBG`.
        Rggb = "rggb",
        /// Green, red; blue, green. OpenCV's old name for it is `BayerGB`.
        Grbg = "grbg",
        /// Green, blue; red, green. OpenCV's old name for it is `BayerGR`.
        Gbrg = "gbrg",
        /// Blue, green; green, red. OpenCV's old name for it is `BayerRG`.
        Bggr = "bggr",
    }
}

choices! {
    /// How the two colours that a site lacks are estimated.
    pub enum DemosaicMethod {
        /// The mean of the nearest sites of that colour.
        Bilinear = "bilinear",
        /// Malvar, He and Cutler's 5x5 filters, which correct that mean by the site's own colour.
        /// Edges are sharper, with fainter fringes.
        Malvar = "malvar",
    }
}

chain_operation! {
    /// Makes a colour image from a sensor's Bayer mosaic, with the same sample type.
    ///
    /// The image has a Bayer colour, or is one channel and `pattern` is given. Takes any type but i32
    /// and f64. Integers round and saturate, u8 and u16 with halves going up; floats are not clipped.
    ///
    /// `bilinear` equals OpenCV's `demosaicing` to RGB and BGR, in which the outermost pixels are
    /// copies of those inside them, and to gray is within 1 for u8 and 2 for u16. `malvar` reflects
    /// the image at its edges, and so does `bilinear` if a side is below 3, where OpenCV gives black.
    /// All devices give the same result.
    pub fn demosaic(image), demosaic_into;
    samples [
        "bayer_rggb u8", "gray u8: pattern=gbrg method=malvar to=bgra",
        "bayer_grbg u16: to=gray", "bayer_bggr f32: method=malvar",
    ];
    pub struct Demosaic {
        /// The pattern of an image that has no Bayer colour, such as one from a file.
        pattern: Option<BayerPattern> = None,
        /// How missing colours are estimated.
        method: DemosaicMethod = DemosaicMethod::Bilinear,
        /// The result's colour: any that `color` converts RGB to.
        to: Color = Color::Rgb,
    }
}

impl ChainOperation for Demosaic {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        ensure!(!self.to.is_bayer(), "the result cannot be {}; give a colour such as rgb", self.to);
        if let Some(pattern) = self.pattern {
            let (format, tag) = (chain.format(), pattern.color());
            ensure!(
                !format.color().is_bayer() || format.color() == tag,
                "the image is {format}, not {pattern}; leave `pattern` out, or add the step `tag color={tag}`"
            );
            ensure!(
                format.channels() == 1 && !format.color().is_subsampled(),
                "a mosaic has one channel, and the image is {format}"
            );
            chain.retag(format.with_color(tag))?;
        }
        interpolate(chain, self.method, self.to)?;
        ConvertColor::default().to(self.to).extend(chain, &[])
    }
}

impl BayerPattern {
    fn color(self) -> Color {
        match self {
            Self::Rggb => Color::BayerRggb,
            Self::Grbg => Color::BayerGrbg,
            Self::Gbrg => Color::BayerGbrg,
            Self::Bggr => Color::BayerBggr,
        }
    }
}

/// Turns a Bayer chain into RGB, or into BGR if that is nearer to `goal`.
pub(crate) fn interpolate(
    chain: &mut Chain<'_>,
    method: DemosaicMethod,
    goal: Color,
) -> Result<()> {
    let (format, size) = (chain.format(), chain.size());
    let red = format.color().red_site().ok_or_else(|| {
        invalid!("{format} is no Bayer colour; name the mosaic's pattern, as in `pattern=rggb`")
    })?;
    let (color, first) = match goal {
        Color::Bgr | Color::Bgra => (Color::Bgr, red.map(|place| 1 - place)),
        _ => (Color::Rgb, red),
    };
    chain.retag(format.with_color(Color::Gray))?;
    if format.sample() != SampleType::U16 {
        widen(chain)?;
    }
    // This border keeps the pattern.
    let input = Bordered::new(chain, Border::Reflect101, 0.into())?;
    let copies_rim = method == DemosaicMethod::Bilinear && size.width.min(size.height) > 2;
    let mosaic = Mosaic { input, method, first, copies_rim };
    chain.sample(Box::new(mosaic), size, chain.format().with_color(color))?;
    chain.convert(format.sample())
}

/// The interpolation of u8, u16 or f32.
struct Mosaic {
    input: Bordered,
    method: DemosaicMethod,
    /// Where in each 2x2 square the site of the output's first channel is.
    first: [usize; 2],
    /// Whether the outermost pixels are copies of those inside them.
    copies_rim: bool,
}

impl Sampler for Mosaic {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let format = self.input.format();
        let run = RUN_BYTES / format.pixel_bytes();
        let (tile, side) = (Size::new(WARP * run, TILE_ROWS), 2 * RADIUS + 1);
        let is_malvar = self.method == DemosaicMethod::Malvar;
        code.functor(&SOURCE, "Demosaic", &[is_malvar.into(), run as i32, tile.height as i32]);
        code.shared_bytes(Margins::of(Size::new(side, side)).patch_bytes(tile, format))?;
        self.input.field(code);
        code.field([self.first[0] as i32, self.first[1] as i32, self.copies_rim.into()]);
        Ok(tile)
    }

    fn row_cost(&self) -> usize {
        self.input.size().width * 2 * self.input.format().pixel_bytes()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        cpu::run_strip(self, rows, source, sink);
    }
}
