//! What a pixel holds and means.

use std::fmt;

use crate::{Result, SampleType, ensure};

crate::choices! {
    /// What an image's channels mean, and for subsampled formats how they are stored.
    pub enum Color {
        /// Channels with no colour meaning, such as flow or the result of a comparison.
        None = "none",
        /// One channel of brightness.
        Gray = "gray",
        /// Brightness, then alpha.
        GrayAlpha = "gray_alpha",
        /// Red, green, blue.
        Rgb = "rgb",
        /// Blue, green, red, as OpenCV has it.
        Bgr = "bgr",
        /// Red, green, blue, alpha.
        Rgba = "rgba",
        /// Blue, green, red, alpha.
        Bgra = "bgra",
        /// Hue, saturation, value.
        Hsv = "hsv",
        /// Hue, lightness, saturation.
        Hls = "hls",
        /// CIE L\*a\*b\*.
        Lab = "lab",
        /// CIE L\*u\*v\*.
        Luv = "luv",
        /// CIE XYZ.
        Xyz = "xyz",
        /// Full-range BT.601 in the order Y, Cr, Cb.
        YCrCb = "ycrcb",
        /// Analogue YUV, as OpenCV's `COLOR_RGB2YUV` gives.
        Yuv = "yuv",
        /// Video Y, Cb, Cr at full resolution, with a matrix and a range.
        Yuv444 = "yuv444",
        /// 4:2:2 video in the byte order Y0, U, Y1, V.
        Yuyv = "yuyv",
        /// 4:2:2 video in the byte order U, Y0, V, Y1.
        Uyvy = "uyvy",
        /// 4:2:0 video: a plane of Y, and one of U, V pairs.
        Nv12 = "nv12",
        /// 4:2:0 video: a plane of Y, and one of V, U pairs.
        Nv21 = "nv21",
        /// 4:2:0 video: planes of Y, U and V.
        I420 = "i420",
        /// A sensor's mosaic, whose first two rows start with red, green and green, blue.
        BayerRggb = "bayer_rggb",
        /// A mosaic whose rows start with green, red and blue, green.
        BayerGrbg = "bayer_grbg",
        /// A mosaic whose rows start with green, blue and red, green.
        BayerGbrg = "bayer_gbrg",
        /// A mosaic whose rows start with blue, green and green, red.
        BayerBggr = "bayer_bggr",
    }
}

impl Color {
    /// The channels that an image of this colour has (in its first plane), unless any will do.
    pub const fn channels(self) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Gray | Self::Nv12 | Self::Nv21 | Self::I420 => Some(1),
            _ if self.is_bayer() => Some(1),
            Self::GrayAlpha | Self::Yuyv | Self::Uyvy => Some(2),
            Self::Rgba | Self::Bgra => Some(4),
            _ => Some(3),
        }
    }

    /// Whether the last channel is alpha.
    pub const fn has_alpha(self) -> bool {
        matches!(self, Self::GrayAlpha | Self::Rgba | Self::Bgra)
    }

    /// Whether neighbouring pixels share their chroma.
    pub const fn is_subsampled(self) -> bool {
        matches!(self, Self::Yuyv | Self::Uyvy | Self::Nv12 | Self::Nv21 | Self::I420)
    }

    /// Whether it is a sensor's mosaic, with one colour at each site.
    pub const fn is_bayer(self) -> bool {
        self.red_site().is_some()
    }

    /// The x and y of red in a mosaic's top left 2x2 sites.
    #[doc(hidden)]
    pub const fn red_site(self) -> Option<[usize; 2]> {
        match self {
            Self::BayerRggb => Some([0, 0]),
            Self::BayerGrbg => Some([1, 0]),
            Self::BayerGbrg => Some([0, 1]),
            Self::BayerBggr => Some([1, 1]),
            _ => None,
        }
    }

    /// The colour of a part that starts at (`x`, `y`), which for a mosaic may be another.
    pub(crate) fn seen_from(self, x: usize, y: usize) -> Self {
        const BY_RED_SITE: [[Color; 2]; 2] =
            [[Color::BayerRggb, Color::BayerGrbg], [Color::BayerGbrg, Color::BayerBggr]];
        self.red_site().map_or(self, |[left, top]| BY_RED_SITE[(top + y) % 2][(left + x) % 2])
    }

    /// For what cannot work on pixels that share their chroma.
    #[doc(hidden)]
    pub fn refuse_subsampled(self) -> Result<()> {
        ensure!(
            !self.is_subsampled(),
            "{self} is subsampled; convert it first (`color to=rgb`), or take one of its planes"
        );
        Ok(())
    }

    /// Refuses a mosaic, whose sites an operation would take for pixels of one colour.
    #[doc(hidden)]
    pub fn refuse_bayer(self) -> Result<()> {
        ensure!(
            !self.is_bayer(),
            "{self} is a mosaic; convert it first (`demosaic`), or treat its sites alike with \
             `tag color=gray`"
        );
        Ok(())
    }

    /// Whether a [`YuvMatrix`] and a [`YuvRange`] belong to it.
    pub const fn is_video(self) -> bool {
        self.is_subsampled() || matches!(self, Self::Yuv444)
    }

    /// The number of planes, each with its own address and pitch.
    pub const fn planes(self) -> usize {
        match self {
            Self::Nv12 | Self::Nv21 => 2,
            Self::I420 => 3,
            _ => 1,
        }
    }
}

crate::choices! {
    /// The weights of red, green and blue in luma.
    pub enum YuvMatrix {
        /// Standard-definition video, JPEG and most cameras.
        Bt601 = "bt601",
        /// High-definition video.
        Bt709 = "bt709",
        /// Ultra-high-definition video, with non-constant luminance.
        Bt2020 = "bt2020",
    }
}

impl YuvMatrix {
    /// The weights of red, green and blue.
    #[doc(hidden)]
    pub const fn luma_weights(self) -> [f64; 3] {
        match self {
            Self::Bt601 => [0.299, 0.587, 0.114],
            Self::Bt709 => [0.2126, 0.7152, 0.0722],
            Self::Bt2020 => [0.2627, 0.6780, 0.0593],
        }
    }
}

crate::choices! {
    /// The values that video samples span.
    pub enum YuvRange {
        /// Luma 16 to 235, and chroma 16 to 240.
        Limited = "limited",
        /// 0 to 255.
        Full = "full",
    }
}

/// The sample type, channel count and colour of an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PixelFormat {
    sample: SampleType,
    channels: u8,
    color: Color,
    matrix: YuvMatrix,
    range: YuvRange,
}

impl PixelFormat {
    /// 8-bit gray.
    pub const GRAY8: Self = Self::new(Color::Gray, SampleType::U8);
    /// 8-bit RGB.
    pub const RGB8: Self = Self::new(Color::Rgb, SampleType::U8);
    /// 8-bit BGR.
    pub const BGR8: Self = Self::new(Color::Bgr, SampleType::U8);
    /// 8-bit RGBA.
    pub const RGBA8: Self = Self::new(Color::Rgba, SampleType::U8);

    /// A format with the channels of `color` (one for [`Color::None`]). Video is limited-range
    /// BT.601 until [`with_encoding`](Self::with_encoding) says otherwise.
    pub const fn new(color: Color, sample: SampleType) -> Self {
        let channels = match color.channels() {
            Some(channels) => channels as u8,
            None => 1,
        };
        Self { sample, channels, color, matrix: YuvMatrix::Bt601, range: YuvRange::Limited }
    }

    /// Two channels that are no colour.
    #[doc(hidden)]
    pub const fn pairs(sample: SampleType) -> Self {
        Self { channels: 2, ..Self::new(Color::None, sample) }
    }

    /// The format of an untagged array: 1 channel is gray, 3 are RGB, 4 are RGBA, 2 have no colour.
    pub fn from_channels(channels: usize, sample: SampleType) -> Result<Self> {
        ensure!((1..=4).contains(&channels), "an image has 1 to 4 channels, not {channels}");
        let color = [Color::Gray, Color::None, Color::Rgb, Color::Rgba][channels - 1];
        Ok(Self { channels: channels as u8, ..Self::new(color, sample) })
    }

    /// The type of each sample.
    pub const fn sample(self) -> SampleType {
        self.sample
    }

    /// Interleaved channels, in the first plane.
    pub const fn channels(self) -> usize {
        self.channels as usize
    }

    /// The channels that are not alpha.
    #[doc(hidden)]
    pub const fn color_channels(self) -> usize {
        self.channels() - self.color().has_alpha() as usize
    }

    /// What the channels mean.
    pub const fn color(self) -> Color {
        self.color
    }

    /// The matrix of a video format.
    pub const fn matrix(self) -> YuvMatrix {
        self.matrix
    }

    /// The range of a video format.
    pub const fn range(self) -> YuvRange {
        self.range
    }

    /// Bytes from one pixel to the next, in the first plane.
    pub const fn pixel_bytes(self) -> usize {
        self.sample.bytes() * self.channels()
    }

    /// The same channels with another sample type.
    #[must_use]
    pub const fn with_sample(self, sample: SampleType) -> Self {
        Self { sample, ..self }
    }

    /// Another colour with its own channel count; [`Color::None`] keeps the count. Matrix and range
    /// carry over between video formats.
    #[must_use]
    pub const fn with_color(self, color: Color) -> Self {
        let format = Self::new(color, self.sample).with_encoding(self.matrix, self.range);
        if matches!(color, Color::None) {
            Self { channels: self.channels, ..format }
        } else {
            format
        }
    }

    /// The same video format with another matrix and range. Other formats have none.
    #[must_use]
    pub const fn with_encoding(self, matrix: YuvMatrix, range: YuvRange) -> Self {
        if self.color.is_video() { Self { matrix, range, ..self } } else { self }
    }

    /// Whether images of the two formats differ only in what their samples mean.
    pub(crate) fn stores_like(self, other: Self) -> bool {
        let storage = |format: Self| {
            let (planes, paired) = (format.color.planes(), format.color.is_subsampled());
            (format.sample, format.channels, planes, paired)
        };
        storage(self) == storage(other)
    }
}

impl fmt::Display for PixelFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sample, channels, color, matrix, range } = self;
        match color {
            Color::None => write!(formatter, "{channels}-channel {sample}"),
            _ if color.is_video() => write!(formatter, "{color} {sample} ({matrix}, {range})"),
            _ => write!(formatter, "{color} {sample}"),
        }
    }
}

impl fmt::Debug for PixelFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
