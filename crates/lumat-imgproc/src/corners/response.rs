//! The sampler that measures how much each pixel is a corner.

use std::ops::Range;

use crate::elementwise::stored_pixel;
use lumat_core::engine::{Bordered, Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::{
    Border, Color, PerChannel, PixelFormat, Result, SampleType, Size, cuda_source, ensure, invalid,
};

static SOURCE: Source = cuda_source!("corner_response.cu");

const MAX_BLOCK: u32 = 255;
/// Blocks up to this side have unrolled kernels of their own.
const MAX_UNROLLED_BLOCK: usize = 5;
const TILE: Size = Size::new(32, 8);
/// `Products` in the kernel.
const CELL_BYTES: usize = 16;
/// More shared memory than this for each warp leaves too few of them to hide latency.
const BAND_BYTES: usize = 8 << 10;

/// The options that every corner operation has.
pub(super) struct Measure {
    pub(super) block: u32,
    pub(super) aperture: i32,
    /// Harris's `k`, or none for the smaller eigenvalue.
    pub(super) harris: Option<f64>,
    pub(super) border: Border,
    pub(super) border_value: PerChannel,
}

/// The two halves of a gradient filter, by distance from its middle.
#[derive(Clone, Copy)]
pub(super) struct Gradient {
    pub(super) radius: usize,
    pub(super) smooth: [f32; 4],
    pub(super) derive: [f32; 4],
}

impl Gradient {
    /// With what OpenCV divides its results by.
    fn of(aperture: i32) -> Result<(Self, f64)> {
        let (radius, smooth, derive, divisor) = match aperture {
            -1 => (1, [10, 3, 0, 0], [0, 1, 0, 0], 8.0),
            1 => (1, [1, 0, 0, 0], [0, 1, 0, 0], 1.0),
            3 => (1, [2, 1, 0, 0], [0, 1, 0, 0], 4.0),
            5 => (2, [6, 4, 1, 0], [0, 2, 1, 0], 16.0),
            7 => (3, [20, 15, 6, 1], [0, 5, 4, 1], 64.0),
            _ => {
                return Err(invalid!(
                    "`aperture` must be 1, 3, 5 or 7, or -1 for Scharr's filter, and is {aperture}"
                ));
            }
        };
        let [smooth, derive] = [smooth, derive].map(|weights: [u8; 4]| weights.map(f32::from));
        Ok((Self { radius, smooth, derive }, divisor))
    }
}

pub(super) struct Response {
    pub(super) input: Bordered,
    pub(super) gradient: Gradient,
    pub(super) block: usize,
    /// The channels other than alpha.
    pub(super) colors: usize,
    /// What the summed products are multiplied by.
    pub(super) scale: f32,
    pub(super) harris: Option<f32>,
}

impl Measure {
    pub(super) fn extend(&self, chain: &mut Chain<'_>) -> Result<()> {
        let (block, format) = (self.block, chain.format());
        ensure!(
            (1..=MAX_BLOCK).contains(&block),
            "`block` must be from 1 to {MAX_BLOCK}, and is {block}"
        );
        let harris = self.harris.map(|k| k as f32);
        ensure!(harris.is_none_or(f32::is_finite), "`k` must be finite; 0.04 to 0.06 is usual");
        let (gradient, divisor) = Gradient::of(self.aperture)?;
        let colors = format.color_channels();
        let divisor = divisor * f64::from(block) * format.sample().full_scale();
        let scale = (1.0 / (divisor * divisor * colors as f64)) as f32;
        if gradient.radius > 1 {
            // On a GPU the stages before would run again for each pixel of each window.
            chain.view()?;
        }
        if format.sample() != SampleType::U8 {
            chain.convert(SampleType::F32)?;
        }
        let input =
            Bordered::new(chain, self.border, stored_pixel(self.border_value, format.sample())?)?;
        let response = Response { input, gradient, block: block as usize, colors, scale, harris };
        let output = PixelFormat::new(Color::Gray, SampleType::F32);
        chain.sample(Box::new(response), input.size(), output)
    }
}

impl Sampler for Response {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let unrolled = if self.block <= MAX_UNROLLED_BLOCK { self.block } else { 0 };
        let constants = [unrolled, self.gradient.radius, self.colors, TILE.height];
        code.functor(&SOURCE, "CornerResponse", &constants.map(|it| it as i32));
        let row_bytes = (TILE.width + self.block - 1) * CELL_BYTES;
        let band_rows = (TILE.height + self.block - 1).min(BAND_BYTES / row_bytes);
        code.shared_bytes(band_rows * row_bytes)?;
        self.input.field(code);
        code.field([self.gradient.smooth, self.gradient.derive]);
        code.field([self.block as i32, band_rows as i32]);
        code.field([self.scale, self.harris.unwrap_or(0.0)]);
        code.field(i32::from(self.harris.is_some()));
        Ok(TILE)
    }

    fn row_cost(&self) -> usize {
        // Strips begin with a block's rows, so the cost of a large block must not make them thin.
        self.input.size().width * 16
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        super::response_rows::run_strip(self, rows, source, sink);
    }
}

// An unrolled kernel takes all of its rows in one band.
const _: () = assert!(
    (TILE.width + MAX_UNROLLED_BLOCK - 1) * (TILE.height + MAX_UNROLLED_BLOCK - 1) * CELL_BYTES
        <= BAND_BYTES
);
