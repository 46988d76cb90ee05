//! Flips, transposition and quarter turns, which only move pixels.

mod mirror;
#[cfg(test)]
mod tests;
mod transposer;

use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Operand, Result, Size, chain_operation, choices, cuda_source};
use mirror::Mirror;
use transposer::Transposer;

pub(crate) const DECLARATIONS: &[Declaration] = &[Flip::DECLARATION, Transpose::DECLARATION];
static SOURCE: Source = cuda_source!("flip.cu");

choices! {
    /// Which sides of an image change places.
    pub enum FlipDirection {
        /// Left and right, as in a mirror: OpenCV's code 1.
        Horizontal = "horizontal",
        /// Top and bottom: code 0.
        Vertical = "vertical",
        /// Both, which is half a turn: code -1.
        Both = "both",
    }
}

chain_operation! {
    /// Mirrors an image of any type, keeping its format. It equals OpenCV's `flip`.
    pub fn flip(image), flip_into, flip_in_place;
    samples [
        "gray u8",
        "rgb u8: direction=both",
        "rgba u16: direction=vertical",
        "rgb f64",
    ];
    pub struct Flip {
        /// Which sides change places.
        direction: FlipDirection = FlipDirection::Horizontal,
    }
}

impl ChainOperation for Flip {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let across = self.direction != FlipDirection::Vertical;
        mirror(chain, Flips { across, down: self.direction != FlipDirection::Horizontal })
    }
}

chain_operation! {
    /// Makes the rows of an image of any type its columns, keeping its format. It equals OpenCV's
    /// `transpose`.
    pub fn transpose(image), transpose_into;
    samples ["gray u16", "rgba u8", "rgb i16", "rgb f32", "rgba f64"];
    pub struct Transpose {}
}

impl ChainOperation for Transpose {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        transposed(chain, Flips { across: false, down: false })
    }
}

/// The axes of the output that run backwards.
#[derive(Clone, Copy)]
struct Flips {
    across: bool,
    down: bool,
}

/// Adds 0 to 3 quarter turns, counter-clockwise.
pub(crate) fn turn(chain: &mut Chain<'_>, quarters: usize) -> Result<()> {
    match quarters {
        0 => Ok(()),
        2 => mirror(chain, Flips { across: true, down: true }),
        _ => transposed(chain, Flips { across: quarters == 3, down: quarters == 1 }),
    }
}

fn mirror(chain: &mut Chain<'_>, flips: Flips) -> Result<()> {
    let (size, format) = (chain.size(), chain.format());
    chain.sample(Box::new(Mirror { flips, size, format }), size, format)
}

fn transposed(chain: &mut Chain<'_>, flips: Flips) -> Result<()> {
    let (size, format) = (Size::new(chain.size().height, chain.size().width), chain.format());
    let transposer = Transposer { flips, size, pixel_bytes: format.pixel_bytes() };
    chain.sample(Box::new(transposer), size, format)
}
