//! Lookup tables.

pub(crate) mod rows;
#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Code, Held, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, PixelFormat, Result, chain_operation, cuda_source, ensure};

use crate::elementwise::{check_alike, image};

pub(crate) const DECLARATIONS: &[Declaration] = &[Lut::DECLARATION];
pub(crate) static SOURCE: Source = cuda_source!("lut.cu");

chain_operation! {
    /// Replaces each sample by the entry of `table` that it numbers.
    ///
    /// The table is an image on the same device, of 256 pixels for u8 and i8 samples and 65536 for
    /// u16 and i16; negative samples count back from its end. It has one channel, or one for each
    /// of the image's, and the result has the image's colour and the table's type. Equal to
    /// OpenCV's `LUT`.
    ///
    /// For an image of one channel, a table of several is a palette, and gives its own format.
    pub fn lut(image, table: Image), lut_into, lut_in_place;
    samples [
        "rgb u8: table=@gray.u8.256x1",
        "rgb i8: table=@rgb.f16.256x1",
        "gray u16: table=@rgba.u8.65536x1",
        "2 i16: table=@2.f64.65536x1",
    ];
    pub struct Lut {}
}

impl ChainOperation for Lut {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (format, sample) = (chain.format(), chain.format().sample());
        ensure!(
            !sample.is_float() && sample.bytes() <= 2,
            "{sample} cannot number a table's entries; `convert` it to 8 or 16 bits"
        );
        let table = image("table", operands[0])?;
        let entries = 1 << (8 * sample.bytes());
        ensure!(
            table.size().area() == entries,
            "the table for {sample} has {entries} pixels, not {}",
            table.size()
        );
        if format.channels() > 1 && table.channels() > 1 {
            check_alike("table", operands[0], format)?;
        }
        look_up(chain, table.into())
    }
}

/// Adds the stage, for a table that suits the chain's format.
pub(crate) fn look_up<'a>(chain: &mut Chain<'a>, table: Held<'a>) -> Result<()> {
    let (image, entry) = (chain.format(), table.view().format());
    let is_palette = entry.channels() > image.channels();
    let output = if is_palette { entry } else { image.with_sample(entry.sample()) };
    chain.push_with_table(LookUp { image, table: entry }, output, table)
}

struct LookUp {
    image: PixelFormat,
    table: PixelFormat,
}

impl Stage for LookUp {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        let colors = self.image.channels().max(self.table.channels());
        code.functor(&SOURCE, "TableLookUp", &[self.table.channels() as i32, colors as i32]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        rows::row(self.image, self.table)(operands[0], input, output);
    }
}
