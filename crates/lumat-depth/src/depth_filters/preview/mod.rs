//! Raw depth in false colours. A frame has far fewer depths than pixels, so each depth gets its colour
//! first, and the pixels then look theirs up.

mod schemes;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::{Source, Table};
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Color, Image, ImageView, Launch, Operand, PixelFormat, Result, SampleType, Scalars, arguments,
    chain_operation, cuda_source, ensure,
};
use lumat_imgproc::{Histogram, histogram};
pub use schemes::DepthScheme;

use crate::maps::{check_raw_depth, depth_unit};

static SOURCE: Source = cuda_source!("color_depth.cu");
static STAGE_SOURCE: Source = cuda_source!("depth_color_lookup.cu");
static COLOR_DEPTHS: BuiltIn = BuiltIn::new(&SOURCE, "color_depths");

const DEPTHS: usize = 1 << 16;
const THREADS: usize = 1024;

chain_operation! {
    /// Shows raw depth in false colours, as RGB u8, and black where there is none.
    ///
    /// Unless `min` or `max` is set, each colour goes to as many pixels, so its meaning changes from
    /// frame to frame. This is librealsense's `colorizer`, within 1 level. Every device gives the same
    /// pixels.
    pub fn color_depth(image), color_depth_into;
    samples ["gray u16", "gray u16: min=5 max=50 scheme=hue"];
    pub struct ColorDepth {
        /// The colours.
        scheme: DepthScheme = DepthScheme::Jet,
        /// The distance that takes the first colour, in metres. With `max` alone it is 0.
        min: Option<f64> = None,
        /// The distance that takes the last colour. With `min` alone it is 6.
        max: Option<f64> = None,
        /// The metres in one count of depth.
        unit: f64 = 0.001,
    }
}

impl ChainOperation for ColorDepth {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_raw_depth(chain.format())?;
        let (min, max) = (self.min.unwrap_or(0.0) as f32, self.max.unwrap_or(6.0) as f32);
        ensure!((max - min).is_normal() && min < max, "min={min} must be below max={max}");
        let (palette, unit) = (self.scheme.table(), depth_unit(self.unit)?);
        let equalizes = self.min.is_none() && self.max.is_none();
        let depth = chain.view()?;
        let each_depth = Histogram::default().bins(DEPTHS as u32);
        let counts = equalizes.then(|| histogram(depth, &each_depth)).transpose()?;
        let coloring =
            Coloring { palette, counts: counts.as_ref().map(Scalars::view), unit, min, max };
        let format = PixelFormat::new(Color::None, SampleType::I32);
        let mut colors = Image::empty_beside(depth, (DEPTHS, 1), format)?;
        on_device(depth.device(), &mut colors, |to| coloring.cuda(to), |to| coloring.cpu(to))?;
        chain.push_with_table(LookUpColor, PixelFormat::RGB8, colors)
    }
}

struct Coloring<'a> {
    palette: &'static Table<u32>,
    /// The pixels at each depth, if colours are shared out by those.
    counts: Option<ImageView<'a>>,
    unit: f32,
    min: f32,
    max: f32,
}

impl Coloring<'_> {
    fn cuda(&self, colors: &mut Image) -> Result<()> {
        let Self { palette, counts, unit, min, max } = *self;
        let launch = Launch::default().block([THREADS, 1, 1]).grid([DEPTHS / THREADS, 1, 1]);
        let arguments = arguments![counts, palette, palette.len() - 1, unit, min, max, colors];
        // SAFETY: there are as many counts, colours and threads, and shares are held to 0 to 1.
        unsafe { COLOR_DEPTHS.launch(&[], &launch, &arguments) }
    }

    fn cpu(&self, colors: &mut Image) -> Result<()> {
        let Self { palette, counts, unit, min, max } = *self;
        let steps = (palette.len() - 1) as f32;
        let color = |share: f32| palette[(share.clamp(0.0, 1.0) * steps) as usize] as i32;
        let colors = &mut colors.rows_mut::<i32>()?[0];
        colors[0] = 0;
        let Some(counts) = counts else {
            for (depth, entry) in (1..=u16::MAX).zip(&mut colors[1..]) {
                *entry = color((f32::from(depth) * unit - min) / (max - min));
            }
            return Ok(());
        };
        let counts = counts.rows::<f64>()?;
        let counts = counts[0][1..].iter().map(|&count| count as u32);
        let (total, mut nearer) = (counts.clone().sum::<u32>() as f32, 0);
        for (count, entry) in counts.zip(&mut colors[1..]).filter(|&(count, _)| count > 0) {
            nearer += count;
            *entry = color(nearer as f32 / total);
        }
        Ok(())
    }
}

struct LookUpColor;

impl Stage for LookUpColor {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&STAGE_SOURCE, "LookUpColor", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        let colors = &operands[0].as_chunks::<4>().0[..DEPTHS];
        let Some((&last, depths)) = bytemuck::cast_slice::<_, u16>(input).split_last() else {
            return;
        };
        // A whole word is one store, and the next pixel overwrites its spare byte.
        for (x, &depth) in depths.iter().enumerate() {
            output[3 * x..][..4].copy_from_slice(&colors[usize::from(depth)]);
        }
        output[3 * depths.len()..].copy_from_slice(&colors[usize::from(last)][..3]);
    }
}
