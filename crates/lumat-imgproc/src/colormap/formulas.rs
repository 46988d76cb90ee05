//! The colours of each palette, from formulas.

use super::Palette;

/// For red, green and blue, the weights of Chebyshev's polynomials from -1 to 1, in 8-bit levels.
type Fit = [[f64; 12]; 3];

// Minimax fits to the maps of Smith and van der Walt, and to Mikhailov's Turbo.
const VIRIDIS: Fit = [
    [104.2, 76.1, 65.0, 20.5, -8.5, -5.0, -0.5, 1.7, 0.4, -0.9, -0.5, 0.5],
    [132.2, 116.0, -14.7, -1.2, -2.2, 0.2, 0.5, 0.2, -0.1, 0.1, 0.0, 0.0],
    [95.9, -37.4, -43.4, 5.4, 3.9, 7.4, 3.9, 1.3, 1.2, 0.4, -0.1, -0.2],
];
const INFERNO: Fit = [
    [150.6, 135.6, -33.8, -12.9, 5.2, 2.3, 3.5, 0.4, 0.9, 0.8, 0.0, 0.1],
    [96.1, 127.5, 37.3, 1.6, -4.9, -1.7, -1.5, 1.0, -0.2, -1.2, 1.0, -0.4],
    [71.7, 27.3, 1.9, 58.7, 13.0, -0.8, -2.5, -6.5, 0.8, 1.4, 1.5, 0.1],
];
const MAGMA: Fit = [
    [150.7, 140.6, -30.2, -15.8, 4.3, 2.0, 2.0, -1.4, -0.9, 0.6, 0.4, 0.0],
    [94.4, 122.4, 36.8, 5.2, -4.9, -1.9, -0.8, 2.1, 1.4, -1.8, 0.9, 0.5],
    [105.6, 62.7, -11.2, 39.1, 1.8, -7.1, 0.1, -2.1, 1.9, 1.3, -1.8, -0.5],
];
const PLASMA: Fit = [
    [167.4, 115.1, -37.6, -3.2, -2.2, 0.0, -0.6, 0.9, -0.3, 0.2, 0.0, 0.1],
    [96.1, 126.1, 30.8, -7.1, 3.1, 1.6, -2.4, 0.7, 0.8, -1.0, 0.5, 0.2],
    [104.4, -66.7, -18.8, 18.0, -0.4, -0.1, 1.5, -0.7, -1.4, -0.5, -0.4, -0.5],
];
const TURBO: Fit = [
    [128.7, 79.0, -30.8, -59.3, -12.1, 24.6, -4.4, -9.0, 5.8, 0.5, -4.6, 2.6],
    [111.4, -24.7, -117.8, 17.3, 20.5, 1.0, -3.1, -0.8, -0.9, 0.1, 0.4, 0.3],
    [90.3, -91.7, -30.7, 57.5, -37.1, 10.4, 12.2, -6.2, -3.9, -0.3, 4.0, 2.1],
];

/// Red, green and blue at `x`, all from 0 to 1. Colours that leave this range are to be clipped.
pub(super) fn color(palette: Palette, x: f64) -> [f64; 3] {
    // Rises from 0 at `start` to 1 at `end`, which may be the lower of the two.
    let ramp = |start: f64, end: f64| ((x - start) / (end - start)).clamp(0.0, 1.0);
    // A peak of `height` at `centre`, whose sides fall by `slope`.
    let peak = |centre: f64, height: f64, slope: f64| height - slope * (x - centre).abs();
    let fitted = |fit: Fit| {
        let angle = (2.0 * x - 1.0).acos();
        let term = |(degree, weight): (usize, f64)| weight * (degree as f64 * angle).cos();
        fit.map(|weights| weights.into_iter().enumerate().map(term).sum::<f64>() / 255.0)
    };
    let heat = [ramp(0.0, 0.375), ramp(0.375, 0.75), ramp(0.75, 1.0)];
    match palette {
        Palette::Viridis => fitted(VIRIDIS),
        Palette::Inferno => fitted(INFERNO),
        Palette::Magma => fitted(MAGMA),
        Palette::Plasma => fitted(PLASMA),
        Palette::Turbo => fitted(TURBO),
        Palette::Jet => [0.75, 0.5, 0.25].map(|centre| peak(centre, 1.5, 4.0)),
        Palette::Hot => [ramp(0.0, 0.4), ramp(0.4, 0.8), ramp(0.8, 1.0)],
        Palette::Bone => [heat[2], heat[1], heat[0]].map(|tint| (7.0 * x + tint) / 8.0),
        Palette::Hsv => {
            [-peak(0.5, 1.0, 6.0), peak(1.0 / 3.0, 2.0, 6.0), peak(2.0 / 3.0, 2.0, 6.0)]
        }
        Palette::Rainbow => {
            [ramp(0.6, 0.4) + ramp(0.8, 1.1), ramp(0.0, 0.4).min(ramp(0.8, 0.6)), ramp(0.6, 0.8)]
        }
        Palette::Ocean => [ramp(2.0 / 3.0, 1.0), ramp(1.0 / 3.0, 1.0), x],
        Palette::Cool => [x, 1.0 - x, 1.0],
        Palette::Spring => [1.0, x, 1.0 - x],
        Palette::Summer => [x, 0.5 + x / 2.0, 0.4],
        Palette::Autumn => [1.0, x, 0.0],
        Palette::Winter => [0.0, x, 1.0 - x / 2.0],
    }
}
