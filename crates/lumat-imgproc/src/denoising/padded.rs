//! A copy with margins, for filters that read each pixel hundreds of times.

use std::ops::Range;

use lumat_core::cpu::Scratch;
use lumat_core::engine::{Bordered, Chain, Code, Margins, RowSink, RowSource, Sampler};
use lumat_core::gpu::Source;
use lumat_core::{Color, PixelFormat, Result, SampleType, Size, cpu, cuda_source};

pub(crate) static SOURCE: Source = cuda_source!("denoising.cu");

/// `PaddedWords::ROWS` of a warp's width.
const TILE: Size = Size::new(32, 8);

/// Adds `margins` to the chain, which `input` extends. A pixel of u8 becomes one i32 sample, whose
/// spare bytes are 0, so that one aligned load fetches it. Pixels of f32 stay as they are.
pub(crate) fn pad(chain: &mut Chain<'_>, input: Bordered, margins: Margins) -> Result<()> {
    let Size { width, height } = chain.size();
    let size =
        Size::new(margins.left + width + margins.right, margins.top + height + margins.bottom);
    let output = match chain.format().sample() {
        SampleType::U8 => PixelFormat::new(Color::None, SampleType::I32),
        _ => chain.format(),
    };
    chain.sample(Box::new(Padding { input, margins, width: size.width }), size, output)
}

struct Padding {
    input: Bordered,
    margins: Margins,
    width: usize,
}

impl Sampler for Padding {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        code.functor(&SOURCE, "PaddedWords", &[]);
        self.input.field(code);
        code.field([self.margins.left as i32, self.margins.top as i32]);
        Ok(TILE)
    }

    fn row_cost(&self) -> usize {
        self.width * self.input.format().pixel_bytes()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let (pixel_bytes, mut scratch) = (self.input.format().pixel_bytes(), Scratch::default());
        for y in rows {
            let above = y as isize - self.margins.top as isize;
            sink.row(y, |output| {
                if pixel_bytes >= 4 {
                    return self.input.read_row(source, above, self.margins.left, output);
                }
                let bytes = scratch.bytes(self.width * pixel_bytes);
                self.input.read_row(source, above, self.margins.left, bytes);
                match pixel_bytes {
                    1 => cpu::map(bytes, output, |a: u8| [a, 0, 0, 0]),
                    2 => cpu::map(bytes, output, |[a, b]: [u8; 2]| [a, b, 0, 0]),
                    _ => cpu::map(bytes, output, |[a, b, c]: [u8; 3]| [a, b, c, 0]),
                }
            });
        }
    }
}
