//! Turning an image about a point.

use lumat_core::engine::{Bordered, Chain};
use lumat_core::operation::ChainOperation;
use lumat_core::{Border, Operand, PerChannel, Point, Result, Size, chain_operation, ensure};

use super::matrix::narrowed;
use crate::flip::turn;
use crate::warper::{Places, Reading, WarpMethod, warp};

chain_operation! {
    /// Turns an image counter-clockwise, keeping its format.
    ///
    /// This is `warp_affine`, with its tolerances and limits, by the matrix of OpenCV's
    /// `getRotationMatrix2D`. Quarter turns that keep the whole picture, such as `angle=90
    /// expand=true`, only move pixels: they equal OpenCV's `rotate` for every type and size.
    pub fn rotate(image), rotate_into;
    samples [
        "rgb u8: angle=15",
        "gray u16: angle=-100 scale=0.2 expand=true method=cubic border=replicate",
        "rgb u8: angle=90 expand=true",
        "gray u8: angle=-90 expand=true",
    ];
    pub struct Rotate {
        /// In degrees.
        angle: f64 = 0.0,
        /// The x and y that stay in place. Unset, the middle: (width - 1) / 2, (height - 1) / 2.
        center: Option<Point> = None,
        /// How much the picture is magnified.
        scale: f64 = 1.0,
        /// Give the output the size that just holds the whole picture, instead of the image's.
        expand: bool = false,
        /// How pixels between the image's are found.
        method: WarpMethod = WarpMethod::Linear,
        /// What lies beyond the image's edges.
        border: Border = Border::Constant,
        /// The colour of a constant border.
        border_value: PerChannel = 0.0.into(),
    }
}

fn middle(size: Size) -> [f64; 2] {
    [size.width, size.height].map(|side| (side as f64 - 1.0) / 2.0)
}

impl Rotate {
    fn pivot(&self, source: Size) -> Result<[f64; 2]> {
        let Some(center) = self.center else { return Ok(middle(source)) };
        ensure!(
            !self.expand,
            "with expand=true the picture is always in the middle; give no center"
        );
        ensure!(center.x.is_finite() && center.y.is_finite(), "center={center} must be finite");
        Ok([center.x, center.y])
    }
}

impl ChainOperation for Rotate {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (source, angle, scale) = (chain.size(), self.angle, self.scale);
        ensure!(angle.is_finite(), "the angle must be finite, not {angle}");
        ensure!(scale > 0.0 && scale.is_finite(), "scale must be above 0, and finite, not {scale}");
        let pivot = self.pivot(source)?;
        let quarters = (angle % 90.0 == 0.0).then(|| (angle.rem_euclid(360.0) / 90.0) as usize);
        let (sine, cosine) = match quarters {
            Some(quarters) => [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)][quarters],
            None => (angle % 360.0).to_radians().sin_cos(),
        };
        let keeps_shape = self.expand || sine == 0.0 || source.width == source.height;
        if let Some(quarters) = quarters
            && scale == 1.0
            && keeps_shape
            && pivot == middle(source)
        {
            // No border shows, but a wrong one is an error at every angle.
            Bordered::new(chain, self.border, self.border_value)?;
            return turn(chain, quarters);
        }
        let extent = |along: usize, across: usize| {
            let exact = scale * (along as f64 * cosine.abs() + across as f64 * sine.abs());
            // Rounding errors must not add a pixel.
            ((exact - 1e-6).ceil() as usize).max(1)
        };
        let grown =
            Size::new(extent(source.width, source.height), extent(source.height, source.width));
        let (size, [x, y]) = if self.expand { (grown, middle(grown)) } else { (source, pivot) };
        let (sine, cosine) = (sine / scale, cosine / scale);
        let rows = [
            [cosine, -sine, pivot[0] - cosine * x + sine * y],
            [sine, cosine, pivot[1] - sine * x - cosine * y],
            [0.0, 0.0, 1.0],
        ];
        let reading = Reading(self.method, self.border, self.border_value);
        warp(chain, Places::Affine(narrowed(rows)), Vec::new(), size, reading)
    }
}
