//! The colours of librealsense's colouriser.

use std::sync::OnceLock;

use lumat_core::choices;
use lumat_core::gpu::Table;
use lumat_cuda::PerProcess;

choices! {
    /// The colours of [`color_depth`](super::color_depth), from near to far. These are librealsense's
    /// schemes 0 to 9.
    pub enum DepthScheme {
        /// Blue, cyan, yellow, red, dark red.
        Jet = "jet",
        /// Blue, purple, red.
        Classic = "classic",
        /// White to black.
        WhiteToBlack = "white_to_black",
        /// Black to white.
        BlackToWhite = "black_to_white",
        /// Like a map, from the sea to snow.
        Bio = "bio",
        /// Pale to dark blues.
        Cold = "cold",
        /// Cream, orange, dark red.
        Warm = "warm",
        /// White to black, in six steps.
        Quantized = "quantized",
        /// White and black stripes.
        Pattern = "pattern",
        /// The circle of hues, from red to red.
        Hue = "hue",
    }
}

impl DepthScheme {
    /// The colours from near to far, each with red in its lowest byte.
    pub(super) fn table(self) -> &'static Table<u32> {
        const COUNT: usize = DepthScheme::ALL.len();
        static TABLES: PerProcess<[OnceLock<Table<u32>>; COUNT]> =
            PerProcess::new(|| [const { OnceLock::new() }; COUNT]);
        TABLES[self as usize].get_or_init(|| {
            let (stops, steps) = (self.stops(), if self == Self::Quantized { 6 } else { 4000 });
            Table::new(
                (0..=steps).map(|step| between(&stops, step as f32 / steps as f32)).collect(),
            )
        })
    }

    /// Evenly spaced colours, as 0xRRGGBB.
    fn stops(self) -> Vec<u32> {
        const WHITE: u32 = 0xffffff;
        match self {
            Self::Jet => vec![0x0000ff, 0x00ffff, 0xffff00, 0xff0000, 0x320000],
            Self::Classic => vec![0x1e4dcb, 0x193cc0, 0x2d75dc, 0xcc6cbf, 0xc439b2, 0xc62118],
            Self::WhiteToBlack | Self::Quantized => vec![WHITE, 0],
            Self::BlackToWhite => vec![0, WHITE],
            Self::Bio => vec![0x0000cc, 0xcce6ff, 0xffff99, 0xaaff80, 0x009900, 0xe6f2ff],
            Self::Cold => vec![0xe6f7ff, 0x005ce6, 0x00b3b3, 0x003399, 0x00050f],
            Self::Warm => vec![0xffffe6, 0xffcc00, 0xff884d, 0xff3300, 0x800000, 0x0a0000],
            Self::Pattern => [WHITE, 0].repeat(25),
            Self::Hue => vec![0xff0000, 0xffff00, 0x00ff00, 0x00ffff, 0x0000ff, 0xff00ff, 0xff0000],
        }
    }
}

fn between(stops: &[u32], share: f32) -> u32 {
    let place = share * (stops.len() - 1) as f32;
    let first = (place as usize).min(stops.len() - 2);
    let (near, far) = (stops[first].to_be_bytes(), stops[first + 1].to_be_bytes());
    let mix = |c: usize| {
        (f32::from(near[c]) + (f32::from(far[c]) - f32::from(near[c])) * (place - first as f32))
            as u8
    };
    u32::from_le_bytes([mix(1), mix(2), mix(3), 0])
}
