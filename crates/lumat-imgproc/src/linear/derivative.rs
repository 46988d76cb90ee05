//! Derivatives: Sobel's, Scharr's and the Laplacian.

use lumat_core::SampleType::{F32, I8, I16, U8};
use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{Border, Operand, PerChannel, Result, SampleType, chain_operation, ensure};

use super::engine::{Correlation, Outside, Weights};

const MAX_SIZE: u32 = 31;

/// Declares a derivative with the options that all have. `Self::weights` gives its window.
macro_rules! derivative {
    (
        $(#[doc = $doc:literal])+
        pub fn $name:ident(image), $into:ident;
        samples [$($sample:literal),+ $(,)?];
        pub struct $options:ident { $($fields:tt)* }
    ) => {
        chain_operation! {
            $(#[doc = $doc])+
            pub fn $name(image), $into;
            samples [$($sample),+];
            pub struct $options {
                $($fields)*
                /// What each sum is multiplied by.
                scale: f64 = 1.0,
                /// What is added after that.
                offset: f64 = 0.0,
                /// The result's sample type. Unset, it is i16 for 8 bits, and f32 for the rest.
                r#type: Option<SampleType> = None,
                /// What lies beyond the edges.
                border: Border = Border::Reflect101,
                /// The value of a `constant` border.
                border_value: PerChannel = 0.into(),
            }
        }

        impl ChainOperation for $options {
            fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
                let usual = if matches!(chain.format().sample(), U8 | I8) { I16 } else { F32 };
                let filter = Correlation::new(self.weights()?, Outside(self.border, self.border_value));
                let output = self.r#type.or(Some(usual));
                Correlation { scale: self.scale, offset: self.offset, output, ..filter }.extend(chain)
            }
        }
    };
}

derivative! {
    /// Gives a derivative of each channel, smoothed with binomial weights.
    ///
    /// As OpenCV's `Sobel`. From u8 it is equal up to size 7, and within 1 level with a scale; the
    /// rest has the tolerances of [`filter()`]. Both devices give the same bits. Integers saturate,
    /// which i16 can from size 7 on.
    pub fn sobel(image), sobel_into;
    samples ["gray u8", "rgba u8: dx=0 dy=2 size=7 scale=0.1 type=f32", "gray u16: dy=1 size=1"];
    pub struct Sobel {
        /// The order of the derivative across. For one down alone, give `dx=0 dy=1`.
        dx: u32 = 1,
        /// The order of the derivative down.
        dy: u32 = 0,
        /// The window's side: odd, and at most 31. With 1, three taps and no smoothing.
        size: u32 = 3,
    }
}

impl Sobel {
    fn weights(&self) -> Result<Weights> {
        let (dx, dy, size) = (self.dx, self.dy, self.size);
        check_size(size)?;
        ensure!(dx > 0 || dy > 0, "dx and dy are both 0; make one of them 1");
        ensure!(
            dx.max(dy) < size.max(3),
            "size={size} is too small for dx={dx} and dy={dy}; it must be greater than both"
        );
        let axis = |order| differences(if order > 0 { size.max(3) } else { size }, order);
        Ok(Weights::Separable { row: axis(dx), column: axis(dy) })
    }
}

derivative! {
    /// Gives a first derivative with Scharr's 3x3 weights, which favour no direction.
    ///
    /// As OpenCV's `Scharr`, with the tolerances of [`sobel()`].
    pub fn scharr(image), scharr_into;
    samples ["gray u8: dx=0 dy=1 type=u8"];
    pub struct Scharr {
        /// 1 for the derivative across. For that down, give `dx=0 dy=1`.
        dx: u32 = 1,
        /// 1 for the derivative down.
        dy: u32 = 0,
    }
}

impl Scharr {
    fn weights(&self) -> Result<Weights> {
        let (dx, dy) = (self.dx, self.dy);
        ensure!(
            matches!((dx, dy), (1, 0) | (0, 1)),
            "give dx=1 dy=0 or dx=0 dy=1, not dx={dx} dy={dy}"
        );
        let axis = |order| if order == 0 { vec![3.0, 10.0, 3.0] } else { differences(3, 1) };
        Ok(Weights::Separable { row: axis(dx), column: axis(dy) })
    }
}

derivative! {
    /// Gives the sum of the second derivatives across and down.
    ///
    /// As OpenCV's `Laplacian`, with the tolerances of [`sobel()`].
    pub fn laplacian(image), laplacian_into;
    samples ["gray u8", "rgb f32: size=11 scale=1e-4"];
    pub struct Laplacian {
        /// The size of each derivative, as in [`sobel()`].
        size: u32 = 1,
    }
}

impl Laplacian {
    fn weights(&self) -> Result<Weights> {
        check_size(self.size)?;
        let second = differences(self.size.max(3), 2);
        let smooth = if self.size == 1 { vec![0.0, 1.0, 0.0] } else { differences(self.size, 0) };
        let columns = second.len();
        let weight = |(x, y): (usize, usize)| second[x] * smooth[y] + smooth[x] * second[y];
        let values = (0..columns * columns).map(|index| weight((index % columns, index / columns)));
        Ok(Weights::Full { columns, values: values.collect() })
    }
}

fn check_size(size: u32) -> Result<()> {
    ensure!(
        size % 2 == 1 && size <= MAX_SIZE,
        "size must be odd and at most {MAX_SIZE}, not {size}"
    );
    Ok(())
}

/// The weights of `order` differences of neighbours, and as many sums as make `side` taps.
pub(super) fn differences(side: u32, order: u32) -> Vec<f64> {
    let mut weights = vec![0.0; side as usize];
    weights[0] = 1.0;
    for round in 1..side {
        let sign = if round <= order { -1.0 } else { 1.0 };
        for tap in (0..=round as usize).rev() {
            weights[tap] = sign * weights[tap] + if tap > 0 { weights[tap - 1] } else { 0.0 };
        }
    }
    weights
}
