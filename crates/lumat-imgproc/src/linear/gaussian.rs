//! The Gaussian blur.

use lumat_core::SampleType::U8;
use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{Border, Operand, PerChannel, Result, Size, WindowSize, chain_operation, ensure};

use super::engine::{Correlation, MAX_SIDE, Outside, Weights, check_window};

/// Up to this side u8 takes OpenCV's weights of 8 bits. Past it they are too coarse for the curve.
const MAX_FIXED_SIDE: usize = 31;

chain_operation! {
    /// Blurs an image with a Gaussian window, keeping its format. Give a size, a sigma or both.
    ///
    /// Equal to OpenCV's `GaussianBlur` for u8 up to size 31. Other integer results are within 1
    /// level of what that gives for floats; its own weights for u8 and u16 are rounded, which with a
    /// large sigma can cost it over 10 levels. f32 is within 1e-6 of the largest sample up to size
    /// 127, and 1e-5 beyond.
    ///
    /// Both devices give the same bits. A side is at most 4095. Like all linear filters, this
    /// refuses i32 and f64.
    pub fn gaussian(image), gaussian_into;
    samples [
        "gray u8: size=5",
        "rgb u8: size=15 border=wrap",
        "rgba u8: sigma=2.1 sigma_y=0.1 border=constant border_value=9,0,200,255",
        "rgb f32: size=3x7 border=reflect",
        "2 u16: size=301x35 border=constant border_value=700.4",
    ];
    pub struct Gaussian {
        /// The window, with odd sides. Unset, or for a side of 0, it reaches 3 sigma for u8 and 4
        /// for other types.
        size: Option<WindowSize> = None,
        /// The standard deviation in pixels. Unset or 0, it is `0.15 * side + 0.35`.
        sigma: Option<f64> = None,
        /// The standard deviation down, if it differs.
        sigma_y: Option<f64> = None,
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The value of a `constant` border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for Gaussian {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let is_bytes = chain.format().sample() == U8;
        let axis = |side: usize, sigma: f64| {
            ensure!(
                sigma >= 0.0 && sigma.is_finite(),
                "a sigma must be finite and not negative, not {sigma}"
            );
            ensure!(side > 0 || sigma > 0.0, "give a size, as size=5, or a sigma, as sigma=1.5");
            let reach = if is_bytes { 3.0 } else { 4.0 };
            let from_sigma = (2.0 * reach * sigma + 1.0).round_ties_even() as usize | 1;
            ensure!(
                side > 0 || from_sigma <= MAX_SIDE,
                "a sigma of {sigma} needs more than {MAX_SIDE} taps; give a size, or shrink the image first"
            );
            Ok((if side > 0 { side } else { from_sigma }, sigma))
        };
        let (given, sigma) =
            (self.size.map_or(Size::default(), |size| size.0), self.sigma.unwrap_or(0.0));
        let across = axis(given.width, sigma)?;
        let down = axis(given.height, self.sigma_y.filter(|&it| it != 0.0).unwrap_or(sigma))?;
        let window = Size::new(across.0, down.0);
        check_odd(window)?;
        let is_fixed = is_bytes && window.width.max(window.height) <= MAX_FIXED_SIDE;
        let [row, column] = [across, down].map(|(side, sigma)| {
            let weights = bell(side, sigma);
            if is_fixed { in_256ths(&weights) } else { weights }
        });
        let outside = Outside(self.border, self.border_value);
        Correlation {
            rounds_up: true,
            ..Correlation::new(Weights::Separable { row, column }, outside)
        }
        .extend(chain)
    }
}

pub(super) fn check_odd(window: Size) -> Result<()> {
    check_window(window, MAX_SIDE)?;
    ensure!(window.area() % 2 == 1, "the window is {window}; its sides must be odd");
    Ok(())
}

/// An odd number of weights that add up to 1. A `sigma` of 0 follows from their number.
pub(super) fn bell(side: usize, sigma: f64) -> Vec<f64> {
    // What OpenCV takes for small windows, from the middle outwards.
    const USUAL: [&[f64]; 5] = [
        &[1.0],
        &[2.0, 1.0],
        &[6.0, 4.0, 1.0],
        &[18.0, 14.0, 7.0, 2.0],
        &[60.0, 51.0, 30.0, 13.0, 4.0],
    ];
    let usual = USUAL.get(side / 2).filter(|_| sigma == 0.0);
    let sigma = if sigma > 0.0 { sigma } else { 0.15 * side as f64 + 0.35 };
    let height = |distance: usize| match usual {
        Some(heights) => heights[distance],
        None => (-0.5 * (distance as f64 / sigma).powi(2)).exp(),
    };
    let mut weights: Vec<_> = (0..side).map(|tap| height(tap.abs_diff(side / 2))).collect();
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}

/// Rounds a bell from its ends inwards, each weight taking on the error of the one before. Zeros at
/// the ends are dropped.
fn in_256ths(weights: &[f64]) -> Vec<f64> {
    let (mut rounded, mut error) = (Vec::with_capacity(weights.len()), 0.0);
    for weight in &weights[..weights.len() / 2] {
        let wanted = weight * 256.0 + error;
        let whole = wanted.round_ties_even();
        error = wanted - whole;
        if whole != 0.0 || !rounded.is_empty() {
            rounded.push(whole / 256.0);
        }
    }
    let side = rounded.len();
    rounded.push(1.0 - 2.0 * rounded.iter().sum::<f64>());
    rounded.extend_from_within(..side);
    rounded[side + 1..].reverse();
    rounded
}
