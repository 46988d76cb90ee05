//! Linear filters: blurs, sums, derivatives, weights of the user's own, and pyramids.

mod adaptive;
mod boxes;
mod custom;
mod derivative;
mod engine;
mod gaussian;
mod pyramid;
#[cfg(test)]
mod tests;

pub use adaptive::*;
pub use boxes::*;
pub use custom::*;
pub use derivative::*;
pub use gaussian::*;
use lumat_core::operation::Declaration;
pub use pyramid::*;

pub(crate) const DECLARATIONS: &[Declaration] = &[
    AdaptiveThreshold::DECLARATION,
    BoxFilter::DECLARATION,
    ColumnSum::DECLARATION,
    Filter::DECLARATION,
    Gaussian::DECLARATION,
    Laplacian::DECLARATION,
    PyrDown::DECLARATION,
    PyrUp::DECLARATION,
    RowSum::DECLARATION,
    Scharr::DECLARATION,
    Separable::DECLARATION,
    Sobel::DECLARATION,
];
