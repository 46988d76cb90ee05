//! Affine and perspective warps, rotation, and warps by a map.

mod matrix;
mod rotate;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration, optional_image, required_image};
use lumat_core::{
    Border, Matrix, Operand, PerChannel, Result, SampleType, Size, chain_operation, ensure,
};
pub use rotate::{Rotate, rotate, rotate_into};

pub use crate::warper::WarpMethod;
use crate::warper::{Places, Reading, warp, write_places};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    WarpAffine::DECLARATION,
    WarpPerspective::DECLARATION,
    Rotate::DECLARATION,
    Remap::DECLARATION,
    AffineMap::DECLARATION,
    PerspectiveMap::DECLARATION,
];

chain_operation! {
    /// Moves each pixel (x, y) to `matrix` times (x, y, 1), keeping the image's format.
    ///
    /// Pixel centres are whole numbers, and places are found in f32, as in OpenCV 5's `warpAffine`.
    /// At the same places `linear` and `cubic` are within 1 level of it (f32 within 1e-6 of white).
    /// `nearest` equals it, but halfway between two pixels takes the even one, as OpenCV's `remap`
    /// does, where its `warpAffine` may take the later. Its places may differ in their last bits,
    /// which u8 does not show but for ties of `nearest`; and for i16 or two channels it rounds them
    /// to 1/32. Every device gives the same pixels.
    ///
    /// A NaN or an infinity spoils each pixel whose window holds it, even with a weight of 0.
    ///
    /// i32 and f64 images take `nearest` alone. A side has at most 2,097,152 pixels. A matrix that
    /// is not finite, or cannot be inverted, is refused.
    pub fn warp_affine(image), warp_affine_into;
    samples [
        "rgb u8: matrix=0.9,0.2,-1;-0.02,1.1,0.3",
        "gray u8: matrix=1.5,0.1,2;0,2,-1 size=150x40 border=reflect",
        "rgb u8: matrix=0.7,0.3,-2;0.01,0.8,0 inverse=true method=cubic border_value=9,99,200",
        "2 f64: matrix=0,1,0;0.1,0,0 inverse=true size=70x50 method=nearest border=wrap",
    ];
    pub struct WarpAffine {
        /// Two rows of three numbers.
        matrix: Option<Matrix> = None,
        /// The size of the output, if it is not the image's.
        size: Option<Size> = None,
        /// How pixels between the image's are found.
        method: WarpMethod = WarpMethod::Linear,
        /// The matrix goes from the output to the image, as with `WARP_INVERSE_MAP`.
        inverse: bool = false,
        /// What lies beyond the image's edges.
        border: Border = Border::Constant,
        /// The colour of a constant border.
        border_value: PerChannel = 0.0.into(),
    }
}

impl ChainOperation for WarpAffine {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let places = matrix::affine(self.matrix.as_ref(), self.inverse)?;
        let reading = Reading(self.method, self.border, self.border_value);
        warp(chain, places, Vec::new(), self.size.unwrap_or(chain.size()), reading)
    }
}

chain_operation! {
    /// Moves each pixel (x, y) to (u / w, v / w), where (u, v, w) is `matrix` times (x, y, 1).
    ///
    /// This is OpenCV 5's `warpPerspective`, with the format, tolerances and limits of
    /// `warp_affine`. Pixels on the horizon are treated as `remap` treats infinity and NaN.
    pub fn warp_perspective(image), warp_perspective_into;
    samples [
        "rgba u8: matrix=1,0.1,0;0,1.2,-1;0.001,0.01,1 border=reflect101",
        "rgb f32: matrix=1,0,0;0,1,0;-0.0625,0,1 inverse=true size=40x20 method=cubic",
    ];
    pub struct WarpPerspective {
        /// Three rows of three numbers.
        matrix: Option<Matrix> = None,
        /// The size of the output, if it is not the image's.
        size: Option<Size> = None,
        /// How pixels between the image's are found.
        method: WarpMethod = WarpMethod::Linear,
        /// The matrix goes from the output to the image, as with `WARP_INVERSE_MAP`.
        inverse: bool = false,
        /// What lies beyond the image's edges.
        border: Border = Border::Constant,
        /// The colour of a constant border.
        border_value: PerChannel = 0.0.into(),
    }
}

impl ChainOperation for WarpPerspective {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let places = matrix::perspective(self.matrix.as_ref(), self.inverse)?;
        let reading = Reading(self.method, self.border, self.border_value);
        warp(chain, places, Vec::new(), self.size.unwrap_or(chain.size()), reading)
    }
}

chain_operation! {
    /// Reads each output pixel at the place in the image that a map gives.
    ///
    /// `map` is two channels of f32, x and y; or x alone, with y in `map_y`. The output has the
    /// map's size and the image's format. This is OpenCV 5's `remap`, with the tolerances and limits
    /// of `warp_affine`. A place that is NaN gives `border_value` with any border, and one past
    /// ±4,194,304 counts as that.
    pub fn remap(image, map: Image, map_y: OptionalImage), remap_into;
    samples [
        "rgb u8: map=@2.f32 relative=true border=replicate",
        "gray i16: map=@gray.f32 map_y=@gray.f32 relative=true",
        "rgb u8: map=@2.f32.45x9 method=nearest",
    ];
    pub struct Remap {
        /// How pixels between the image's are found.
        method: WarpMethod = WarpMethod::Linear,
        /// The map holds offsets from each pixel's own place, as optical flow does.
        relative: bool = false,
        /// What lies beyond the image's edges.
        border: Border = Border::Constant,
        /// The colour of a constant border.
        border_value: PerChannel = 0.0.into(),
    }
}

impl ChainOperation for Remap {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let map = required_image("map", operands.first())?;
        let maps: Vec<_> =
            [map].into_iter().chain(optional_image("map_y", operands.get(1))?).collect();
        for given in &maps {
            ensure!(
                given.sample() == SampleType::F32 && given.channels() * maps.len() == 2,
                "give a map of two f32 channels, or two maps of one; not {} of {}",
                ["one", "two"][maps.len() - 1],
                given.format()
            );
            let (size, other) = (map.size(), given.size());
            ensure!(size == other, "the maps must have one size, but are {size} and {other}");
        }
        let is_relative = self.relative;
        let places = match maps.len() {
            1 => Places::OneMap { is_relative },
            _ => Places::TwoMaps { is_relative },
        };
        let reading = Reading(self.method, self.border, self.border_value);
        warp(chain, places, maps.into_iter().map(Into::into).collect(), map.size(), reading)
    }
}

chain_operation! {
    /// Builds the map with which `remap` gives exactly the pixels of `warp_affine`.
    ///
    /// The output is two channels of f32, x and y, on the image's device. The image's pixels are
    /// not read.
    pub fn affine_map(image), affine_map_into;
    samples ["gray u8: matrix=0.9,0.2,-1;-0.02,1.1,0.3"];
    pub struct AffineMap {
        /// Two rows of three numbers.
        matrix: Option<Matrix> = None,
        /// The size of the map, if it is not the image's.
        size: Option<Size> = None,
        /// The matrix goes from the output to the image.
        inverse: bool = false,
    }
}

impl ChainOperation for AffineMap {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let places = matrix::affine(self.matrix.as_ref(), self.inverse)?;
        write_places(chain, places, self.size.unwrap_or(chain.size()))
    }
}

chain_operation! {
    /// Builds the map with which `remap` gives exactly the pixels of `warp_perspective`.
    ///
    /// The output is as for `affine_map`.
    pub fn perspective_map(image), perspective_map_into;
    samples ["gray u8: matrix=1,0.1,0;0,1.2,-1;0.001,0.01,1 size=131x7"];
    pub struct PerspectiveMap {
        /// Three rows of three numbers.
        matrix: Option<Matrix> = None,
        /// The size of the map, if it is not the image's.
        size: Option<Size> = None,
        /// The matrix goes from the output to the image.
        inverse: bool = false,
    }
}

impl ChainOperation for PerspectiveMap {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let places = matrix::perspective(self.matrix.as_ref(), self.inverse)?;
        write_places(chain, places, self.size.unwrap_or(chain.size()))
    }
}
