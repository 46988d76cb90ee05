//! Colour conversion.

mod arithmetic;
mod cie;
mod hue;
mod matrices;
mod mix;
mod reorder;
mod route;
#[cfg(test)]
mod tests;
mod windows;

use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Color, Operand, PixelFormat, Result, YuvMatrix, YuvRange, chain_operation, ensure, invalid,
};

pub(crate) const DECLARATIONS: &[Declaration] =
    &[Gray::DECLARATION, ConvertColor::DECLARATION, Tag::DECLARATION];

chain_operation! {
    /// Makes a gray image from one of any colour, with the same sample type.
    ///
    /// Alpha is dropped. Video gives its own luma whatever `matrix` says, and a limited range is
    /// expanded, so that 16 becomes 0 and 235 becomes 255.
    ///
    /// With BT.601, u8 and u16 are equal to OpenCV's `COLOR_RGB2GRAY`, and f32 is within 2e-7.
    pub fn gray(image), gray_into;
    samples [
        "rgb u8", "bgra u8: matrix=bt709", "rgb u16: matrix=bt2020", "rgba f32", "bgr i32",
        "gray_alpha i8", "nv12 u8", "uyvy u8",
    ];
    pub struct Gray {
        /// The weights of red, green and blue.
        matrix: YuvMatrix = YuvMatrix::Bt601,
    }
}

impl ChainOperation for Gray {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        route::convert(chain, chain.format().with_color(Color::Gray), self.matrix)
    }
}

chain_operation! {
    /// Converts an image to another colour, with the same sample type.
    ///
    /// The image knows its own colour, so only the target is named; `tag` corrects a wrong one. Any
    /// colour goes to any other, through RGB where there is no direct way. Alpha is dropped, kept,
    /// or added as opaque. Float RGB runs from 0 to 1. A Bayer mosaic is interpolated bilinearly, as
    /// by `demosaic`; nothing converts to one.
    ///
    /// | Colour | Types | Ranges | Against OpenCV 5, for every u8 triple |
    /// |---|---|---|---|
    /// | gray, RGB and BGR, with or without alpha | all | | equal |
    /// | `ycrcb`, `yuv`, `xyz` | u8, u16, floats | chroma centred on 128, 32768 or 0.5 | equal |
    /// | `hsv` | u8, floats | u8 hue 0 to 179; float hue in degrees, the rest 0 to 1 | equal; back to RGB within 1 |
    /// | `hls` | u8, floats | the same, but u8 hue may round to 180 | within 1 |
    /// | `lab` | u8, floats | L 0 to 100; u8 holds L * 2.55, a + 128, b + 128 | within 3 |
    /// | `luv` | u8, floats | L 0 to 100; u8 spreads L, u from -134 to 220 and v from -140 to 122 over 0 to 255 | within 1; back to RGB within 2, or 5 for triples that no RGB colour has |
    /// | `yuv444`, `yuyv`, `uyvy`, `nv12`, `nv21`, `i420` | u8 | by `matrix` and `range` | from RGB within 1 |
    ///
    /// Lab and Luv take RGB as sRGB with D65 white, and clip it to its range both ways. They follow
    /// the definitions where OpenCV interpolates, so f32 Lab differs from it by up to 0.7, and Luv by
    /// 0.02. These two, HSV and HLS are computed in f32 for every float type.
    ///
    /// Limited-range BT.601 video goes to RGB by librealsense's formula, exactly. Every other
    /// matrix and range is within 0.53 of the real-valued formula, both ways. Chroma is repeated
    /// when it is read; 4:2:2 is written with the mean of each pair, and 4:2:0 with the top left of
    /// each square. Between layouts of one matrix and range, no other value changes.
    pub fn color(image), color_into, color_in_place;
    samples [
        "rgb u8: to=bgr", "bgr u8: to=rgba", "gray u8: to=rgb", "rgba u16: to=bgr",
        "rgb f16: to=bgra", "gray i16: to=gray_alpha", "rgb f64: to=rgba", "rgba u8: to=gray_alpha",
        "yuyv u8: to=rgb", "nv12 u8: to=bgra", "i420 u8: to=bgr", "nv21 u8: to=uyvy",
        "rgb u8: to=yuyv", "bgra u8: to=nv12 matrix=bt709", "gray u8: to=i420",
        "yuv444 u8: to=nv21 matrix=bt2020 range=full",
        "bgr u8: to=ycrcb", "rgb u16: to=yuv", "rgba f32: to=ycrcb", "yuv u16: to=bgra",
        "xyz f32: to=rgb", "ycrcb f64: to=xyz",
        "bgr u8: to=hsv", "rgb u8: to=hls", "hsv u8: to=rgb", "hls u8: to=bgra",
        "bgr f32: to=hsv", "hsv f32: to=hls", "hls f16: to=rgb",
        "bgr u8: to=lab", "rgba u8: to=luv", "lab u8: to=bgr", "luv u8: to=rgb",
        "rgb f32: to=lab", "lab f32: to=luv", "luv f64: to=rgb", "nv12 u8: to=hsv",
    ];
    pub struct ConvertColor {
        /// The colour to convert to. Required.
        to: Option<Color> = None,
        /// The matrix of a video result. By default that of a video input, or else BT.601.
        matrix: Option<YuvMatrix> = None,
        /// The range of a video result. By default that of a video input, or else limited.
        range: Option<YuvRange> = None,
    }
}

impl ChainOperation for ConvertColor {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let to =
            self.to.ok_or_else(|| invalid!("name the colour to convert to, as in `to=rgb`"))?;
        ensure!(
            to.is_video() || (self.matrix.is_none() && self.range.is_none()),
            "`matrix` and `range` describe a video result, which {to} is not; those of the input \
             are set with `tag`, and the weights of gray with `gray`"
        );
        let target = encoded(chain.format().with_color(to), self.matrix, self.range);
        route::convert(chain, target, YuvMatrix::Bt601)
    }
}

chain_operation! {
    /// Says what an image's samples mean, and converts nothing.
    ///
    /// Files and arrays arrive as gray, RGB or RGBA. In a pipeline, `tag color=bgr` corrects that at
    /// no cost, and `tag matrix=bt709` corrects a video's encoding. Two channels of u8 at an even
    /// width can be tagged `yuyv` or `uyvy`. One channel whose last third of rows is chroma, as in
    /// OpenCV, can be tagged `nv12`, `nv21` or `i420`, and any one channel as a mosaic, such as
    /// `bayer_rggb`. Called by itself it copies the image.
    pub fn tag(image), tag_into;
    samples ["rgb u8: color=bgr", "nv12 u8: color=nv21 matrix=bt709 range=full"];
    pub struct Tag {
        /// The colour, which must be stored like the image's. By default it stays.
        color: Option<Color> = None,
        /// The matrix of a video. By default it stays, or is BT.601.
        matrix: Option<YuvMatrix> = None,
        /// The range of a video. By default it stays, or is limited.
        range: Option<YuvRange> = None,
    }
}

impl ChainOperation for Tag {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let color = self.color.unwrap_or(chain.format().color());
        ensure!(
            color.is_video() || (self.matrix.is_none() && self.range.is_none()),
            "only video has a `matrix` and a `range`, and {color} is not video; leave them out, \
             or name a video colour, as in `color=yuv444`"
        );
        chain.retag(encoded(chain.format().with_color(color), self.matrix, self.range))
    }
}

fn encoded(format: PixelFormat, matrix: Option<YuvMatrix>, range: Option<YuvRange>) -> PixelFormat {
    format.with_encoding(matrix.unwrap_or(format.matrix()), range.unwrap_or(format.range()))
}
