//! False colours for gray images.

mod formulas;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::{Source, Table};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Operand, PixelFormat, Result, Sample, SampleType, chain_operation, choices, cuda_source, ensure,
};
use lumat_cuda::PerProcess;

use crate::Convert;

pub(crate) const DECLARATIONS: &[Declaration] = &[Colormap::DECLARATION];
static SOURCE: Source = cuda_source!("colormap.cu");

choices! {
    /// The colours that [`colormap()`] goes through, from low to high.
    pub enum Palette {
        /// Purple, teal, yellow, evenly brightening.
        Viridis = "viridis",
        /// Black, purple, orange, pale yellow, evenly brightening.
        Inferno = "inferno",
        /// Black, purple, pink, cream, evenly brightening.
        Magma = "magma",
        /// Blue, magenta, yellow, evenly brightening.
        Plasma = "plasma",
        /// A smooth rainbow from dark blue to dark red.
        Turbo = "turbo",
        /// Dark blue, cyan, yellow, dark red.
        Jet = "jet",
        /// Black, red, yellow, white.
        Hot = "hot",
        /// Gray with a blue tint.
        Bone = "bone",
        /// The circle of hues, from red to red.
        Hsv = "hsv",
        /// Red, yellow, green, blue, violet.
        Rainbow = "rainbow",
        /// Black, blue, white.
        Ocean = "ocean",
        /// Cyan to magenta.
        Cool = "cool",
        /// Magenta to yellow.
        Spring = "spring",
        /// Green to yellow.
        Summer = "summer",
        /// Red to yellow.
        Autumn = "autumn",
        /// Blue to green.
        Winter = "winter",
    }
}

chain_operation! {
    /// Shows one channel of any type in 256 false colours, as RGB u8.
    ///
    /// Samples outside `min` to `max` take the nearer end's colour, and NaN that of `min`. The
    /// palettes are computed from formulas, and lie within 1 level of OpenCV's `applyColorMap`,
    /// except for inferno (3), turbo (4), and hot, hsv and rainbow (5, at their corners). For
    /// colours of your own, see `lut`.
    pub fn colormap(image), colormap_into;
    samples ["gray u8: palette=jet", "gray f32: min=0.8 max=0.1"];
    pub struct Colormap {
        /// The colours.
        palette: Palette = Palette::Viridis,
        /// The sample that takes the first colour.
        min: f64 = 0.0,
        /// The sample that takes the last colour. Unset, it is the type's full scale.
        max: Option<f64> = None,
    }
}

impl ChainOperation for Colormap {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let format = chain.format();
        ensure!(format.channels() == 1, "{format} is not one channel; apply `gray` first");
        let (min, max) = (self.min, self.max.unwrap_or(format.sample().full_scale()));
        let scale = 255.0 / (max - min);
        ensure!(scale.is_normal(), "min is {min} and max is {max}; give two different numbers");
        let levels = Convert::default().r#type(SampleType::U8).scale(scale).offset(-min * scale);
        levels.extend(chain, &[])?;
        chain.push(FalseColor(table(self.palette)), PixelFormat::RGB8, &[])
    }
}

/// The palette's colours, each with red in its lowest byte.
fn table(palette: Palette) -> &'static Table<u32> {
    const COUNT: usize = Palette::ALL.len();
    static TABLES: PerProcess<[OnceLock<Table<u32>>; COUNT]> =
        PerProcess::new(|| [const { OnceLock::new() }; COUNT]);
    let entry = |level: u8| {
        let color = formulas::color(palette, f64::from(level) / 255.0);
        let [red, green, blue] = color.map(|it| u8::from_f64(255.0 * it));
        u32::from_le_bytes([red, green, blue, 0])
    };
    TABLES[palette as usize].get_or_init(|| Table::new((0..=255).map(entry).collect()))
}

struct FalseColor(&'static Table<u32>);

impl Stage for FalseColor {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "FalseColor", &[]);
        code.table(self.0)
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let palette = &self.0[..256];
        let color = |level: u8| palette[usize::from(level)].to_le_bytes();
        let (groups, last_levels) = input.as_chunks::<8>();
        let (targets, last_pixels) = output.as_chunks_mut::<24>();
        for (levels, pixels) in groups.iter().zip(targets) {
            // A whole word is one store, and the next pixel overwrites its spare byte.
            for (index, &level) in levels[..7].iter().enumerate() {
                pixels[3 * index..][..4].copy_from_slice(&color(level));
            }
            pixels[21..].copy_from_slice(&color(levels[7])[..3]);
        }
        for (&level, pixel) in last_levels.iter().zip(last_pixels.chunks_exact_mut(3)) {
            pixel.copy_from_slice(&color(level)[..3]);
        }
    }
}
