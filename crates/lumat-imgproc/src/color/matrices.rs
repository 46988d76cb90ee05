//! The conversions that are linear, as real numbers.

use std::array::from_fn;

use lumat_core::{Color, PixelFormat, SampleType, YuvMatrix, YuvRange};

/// `output = weights * (input - input_zero) + output_zero`. Gray uses the first row alone.
#[derive(Clone, Copy)]
pub(super) struct Matrix {
    pub(super) weights: [[f64; 3]; 3],
    pub(super) input_zero: [f64; 3],
    pub(super) output_zero: [f64; 3],
    /// The fraction bits of the weights for integer samples. Equality with OpenCV
    /// depends on having theirs.
    pub(super) bits: u32,
    /// Whether the later rows see the first one's result, rounded, in place of green.
    pub(super) luma_replaces_green: bool,
}

/// As many as 16-bit samples leave room for in 32 bits.
const MOST_BITS: u32 = 15;
const ANALOGUE_BITS: u32 = 14;
const XYZ_BITS: u32 = 12;
/// As many as leave the largest weight of video to RGB, 2.14, within 16 bits.
pub(super) const VIDEO_BITS: u32 = 13;

impl Matrix {
    const fn new(weights: [[f64; 3]; 3], bits: u32) -> Self {
        let zero = [0.0; 3];
        Self { weights, input_zero: zero, output_zero: zero, bits, luma_replaces_green: false }
    }

    /// For the primaries of sRGB and D65 white.
    pub(super) const XYZ_OF_RGB: Self = Self::new(
        [
            [0.412453, 0.357580, 0.180423],
            [0.212671, 0.715160, 0.072169],
            [0.019334, 0.119193, 0.950227],
        ],
        XYZ_BITS,
    );

    pub(super) const RGB_OF_XYZ: Self = Self::new(
        [
            [3.240479, -1.537150, -0.498535],
            [-0.969256, 1.875991, 0.041556],
            [0.055648, -0.204043, 1.057311],
        ],
        XYZ_BITS,
    );

    pub(super) fn gray_of_rgb(matrix: YuvMatrix, sample: SampleType) -> Self {
        let mut weights = matrix.luma_weights();
        if matches!(sample, SampleType::U8 | SampleType::U16) {
            // Blue takes up the rounding of the others, so that white stays white.
            let one = f64::from(1 << MOST_BITS);
            let [red, green, _] = weights.map(|weight| (weight * one).round() / one);
            weights = [red, green, 1.0 - red - green];
        }
        Self::new([weights; 3], MOST_BITS)
    }

    pub(super) fn ycrcb_of_rgb(sample: SampleType) -> Self {
        Self::analogue_of_rgb([0.713, -0.713, 0.0], [0.0, -0.564, 0.564], sample)
    }

    pub(super) fn yuv_of_rgb(sample: SampleType) -> Self {
        Self::analogue_of_rgb([0.0, -0.492, 0.492], [0.877, -0.877, 0.0], sample)
    }

    /// The chroma rows weigh red, luma and blue.
    fn analogue_of_rgb(second: [f64; 3], third: [f64; 3], sample: SampleType) -> Self {
        let matrix = Self::new([YuvMatrix::Bt601.luma_weights(), second, third], ANALOGUE_BITS);
        Self { output_zero: analogue_black(sample), luma_replaces_green: true, ..matrix }
    }

    pub(super) fn rgb_of_ycrcb(sample: SampleType) -> Self {
        let weights = [[1.0, 1.403, 0.0], [1.0, -0.714, -0.344], [1.0, 0.0, 1.773]];
        Self { input_zero: analogue_black(sample), ..Self::new(weights, ANALOGUE_BITS) }
    }

    pub(super) fn rgb_of_yuv(sample: SampleType) -> Self {
        let weights = [[1.0, 0.0, 1.140], [1.0, -0.395, -0.581], [1.0, 2.032, 0.0]];
        Self { input_zero: analogue_black(sample), ..Self::new(weights, ANALOGUE_BITS) }
    }

    pub(super) fn video_of_rgb(video: PixelFormat) -> Self {
        let ([red, green, blue], (black, span)) = (video.matrix().luma_weights(), levels(video));
        let rows = [
            [red, green, blue],
            [-red, -green, 1.0 - blue].map(|weight| weight / (2.0 - 2.0 * blue)),
            [1.0 - red, -green, -blue].map(|weight| weight / (2.0 - 2.0 * red)),
        ];
        let weights = from_fn(|row| rows[row].map(|weight| weight * span[row]));
        Self { output_zero: black, ..Self::new(weights, MOST_BITS) }
    }

    /// Limited-range BT.601 has the weights of librealsense, which are whole 256ths.
    pub(super) fn rgb_of_video(video: PixelFormat) -> Self {
        let mut matrix = Self::exact_rgb_of_video(video);
        if (video.matrix(), video.range()) == (YuvMatrix::Bt601, YuvRange::Limited) {
            matrix.weights = matrix.weights.map(|row| row.map(|it| (256.0 * it).round() / 256.0));
        }
        matrix
    }

    fn exact_rgb_of_video(video: PixelFormat) -> Self {
        let ([red, green, blue], (black, span)) = (video.matrix().luma_weights(), levels(video));
        let (of_cb, of_cr) = (2.0 - 2.0 * blue, 2.0 - 2.0 * red);
        let rows = [
            [1.0, 0.0, of_cr],
            [1.0, -of_cb * blue / green, -of_cr * red / green],
            [1.0, of_cb, 0.0],
        ];
        let weights = rows.map(|row| from_fn(|column| row[column] / span[column]));
        Self { input_zero: black, ..Self::new(weights, VIDEO_BITS) }
    }

    /// The level that the luma has in RGB when there is no chroma.
    pub(super) fn gray_of_video(video: PixelFormat) -> Self {
        let matrix = Self::rgb_of_video(video);
        Self { weights: matrix.weights.map(|[luma, ..]| [luma, 0.0, 0.0]), ..matrix }
    }

    /// In one step, so that nothing is rounded or clipped to RGB.
    pub(super) fn between_videos(source: PixelFormat, target: PixelFormat) -> Self {
        let (first, second) = (Self::exact_rgb_of_video(source), Self::video_of_rgb(target));
        let weights = second.weights.map(|row| {
            from_fn(|column| (0..3).map(|rgb| row[rgb] * first.weights[rgb][column]).sum())
        });
        Self { weights, input_zero: first.input_zero, ..second }
    }

    /// For a matrix from RGB, the one from `rgb`.
    pub(super) fn taking(mut self, rgb: Color) -> Self {
        if matches!(rgb, Color::Bgr | Color::Bgra) {
            self.weights.iter_mut().for_each(|row| row.reverse());
        }
        self
    }

    /// For a matrix to RGB, the one to `rgb`.
    pub(super) fn giving(mut self, rgb: Color) -> Self {
        if matches!(rgb, Color::Bgr | Color::Bgra) {
            self.weights.reverse();
        }
        self
    }
}

/// Black, and the share of 0 to 255 that each channel spans.
fn levels(video: PixelFormat) -> ([f64; 3], [f64; 3]) {
    match video.range() {
        YuvRange::Full => ([0.0, 128.0, 128.0], [1.0; 3]),
        _ => ([16.0, 128.0, 128.0], [219.0 / 255.0, 224.0 / 255.0, 224.0 / 255.0]),
    }
}

fn analogue_black(sample: SampleType) -> [f64; 3] {
    let middle = if sample.is_float() { 0.5 } else { (sample.full_scale() + 1.0) / 2.0 };
    [0.0, middle, middle]
}
