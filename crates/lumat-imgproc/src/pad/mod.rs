//! Adding a border around an image.

#[cfg(test)]
mod tests;

use std::ops::Range;

use lumat_core::engine::{Bordered, Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::{Source, WARP};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Border, Operand, PerChannel, PixelFormat, Result, Size, chain_operation, cuda_source,
};

pub(crate) const DECLARATIONS: &[Declaration] = &[Pad::DECLARATION];
static SOURCE: Source = cuda_source!("pad.cu");

chain_operation! {
    /// Adds margins around an image of any type, keeping its format.
    ///
    /// It equals OpenCV's `copyMakeBorder`, but never reads the pixels around a view. Margins may be
    /// wider than the image.
    pub fn pad(image), pad_into;
    samples [
        "gray u8: margin=5 border=reflect101",
        "rgb u8: left=40 bottom=3 border_value=1,2,3",
        "2 f32: margin=9 top=0 border=wrap",
    ];
    pub struct Pad {
        /// The pixels to add on each side that is not given.
        margin: u32 = 0,
        /// The rows to add above.
        top: Option<u32> = None,
        /// The rows to add below.
        bottom: Option<u32> = None,
        /// The columns to add on the left.
        left: Option<u32> = None,
        /// The columns to add on the right.
        right: Option<u32> = None,
        /// What the margins hold.
        border: Border = Border::Constant,
        /// The colour of a constant border.
        border_value: PerChannel = 0.0.into(),
    }
}

impl ChainOperation for Pad {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let [top, bottom, left, right] = [self.top, self.bottom, self.left, self.right]
            .map(|side| side.unwrap_or(self.margin) as usize);
        let input = Bordered::new(chain, self.border, self.border_value)?;
        let size = Size::new(left + input.size().width + right, top + input.size().height + bottom);
        chain.sample(Box::new(Padding { input, left, top }), size, input.format())
    }
}

/// The pixels that a lane takes when it only moves them: whole words, and 16 to 32 bytes if it can.
pub(crate) fn run_length(format: PixelFormat) -> usize {
    match format.pixel_bytes() {
        1 => 16,
        2..=4 => 8,
        5..=8 => 4,
        _ => 2,
    }
}

struct Padding {
    input: Bordered,
    left: usize,
    top: usize,
}

impl Sampler for Padding {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let run = run_length(self.input.format());
        code.functor(&SOURCE, "Pad", &[run as i32]);
        self.input.field(code);
        code.field([self.left as i32, self.top as i32]);
        Ok(Size::new(WARP * run, 1))
    }

    fn row_cost(&self) -> usize {
        self.input.size().width * self.input.format().pixel_bytes()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        for y in rows {
            let inside = y as isize - self.top as isize;
            sink.row(y, |padded| self.input.read_row(source, inside, self.left, padded));
        }
    }
}
