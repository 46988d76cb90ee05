//! Changing an image's size.

#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, Size, chain_operation, ensure, invalid};

pub use crate::resample::Interpolation;
use crate::resample::{self, Filter, Mapping};

pub(crate) const DECLARATIONS: &[Declaration] = &[Resize::DECLARATION];

chain_operation! {
    /// Resizes an image to a size or by a factor, keeping its format.
    ///
    /// Pixel centres, edges and methods are those of OpenCV's `resize` on the CPU: `nearest` equals
    /// it, and the others are within 1 level (16-bit `lanczos` within 3; f32 within 1e-4 of white).
    /// With `antialias` they are
    /// within 1 level of Pillow 11 and its order, across and then down; alpha is a channel like any
    /// other. i32 and f64 images take `nearest` alone. A new side has at most 2,097,152 pixels.
    pub fn resize(image), resize_into;
    samples [
        "rgb u8: factor=0.6 method=nearest",
        "gray f64: size=70x9 method=nearest antialias=true",
        "rgb u8: size=40x3",
        "gray u16: factor=1.3 factor_y=1",
        "rgba u8: factor=2.5",
        "gray u8: factor=0.6 method=area",
        "rgb f32: factor=0.8 method=cubic",
        "rgb u8: factor=2 method=cubic",
        "2 i16: factor=1.7 method=lanczos antialias=true",
        "rgb u8: factor=0.7 method=cubic antialias=true",
        "rgb u8: size=3x2 method=area",
        "gray u8: size=5x1 method=lanczos antialias=true",
    ];
    pub struct Resize {
        /// The new size. A side of 0 follows from the other, keeping the shape.
        size: Option<Size> = None,
        /// What to multiply the size by, instead. Sides are rounded, to at least 1.
        factor: Option<f64> = None,
        /// The factor of the height, if it differs.
        factor_y: Option<f64> = None,
        /// How new pixels are found.
        method: Interpolation = Interpolation::Linear,
        /// Use Pillow's filters, which widen when shrinking so that every pixel counts.
        antialias: bool = false,
    }
}

impl Resize {
    /// For each axis, the new length and the source pixels for each new one.
    fn lengths(&self, source: Size) -> Result<[(usize, f64); 2]> {
        let (width, height) = (source.width, source.height);
        let to = |length, count| (count, Mapping::scale_between(length, count, self.antialias));
        let by = |length: usize, factor: f64| {
            ensure!(
                factor > 0.0 && factor.is_finite(),
                "a factor must be above 0, and finite, not {factor}"
            );
            let count = (length as f64 * factor).round_ties_even() as usize;
            // OpenCV keeps the factor as given; Pillow knows only sizes.
            Ok(if self.antialias || count == 0 {
                to(length, count.max(1))
            } else {
                (count, 1.0 / factor)
            })
        };
        let in_proportion = |length: usize, new: usize, old: usize| {
            to(length, ((length as f64 * new as f64 / old as f64).round() as usize).max(1))
        };
        match (self.size, self.factor, self.factor_y) {
            (Some(size), None, None) => Ok(match (size.width, size.height) {
                (0, 0) => {
                    return Err(invalid!("size=0x0 has no pixels; give a width, a height or both"));
                }
                (new, 0) => [to(width, new), in_proportion(height, new, width)],
                (0, new) => [in_proportion(width, new, height), to(height, new)],
                (new_width, new_height) => [to(width, new_width), to(height, new_height)],
            }),
            (Some(_), ..) => Err(invalid!("give a size or a factor, not both")),
            (None, None, None) => {
                Err(invalid!("give a size, as size=1920x1080, or a factor, as factor=0.5"))
            }
            (None, x, y) => Ok([by(width, x.unwrap_or(1.0))?, by(height, y.or(x).unwrap_or(1.0))?]),
        }
    }
}

impl ChainOperation for Resize {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let source = chain.size();
        let [(width, across), (height, down)] = self.lengths(source)?;
        if Size::new(width, height) == source {
            return Ok(());
        }
        let filter = Filter::new(self.method, self.antialias, [across, down]);
        let across = Mapping::whole(filter, across, source.width, width);
        resample::stretch(chain, [across, Mapping::whole(filter, down, source.height, height)])
    }
}
