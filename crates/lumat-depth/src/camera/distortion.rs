//! How a lens bends rays. Each model is stated one way only, and is undone by solving that.

use lumat_core::{Result, ensure};

lumat_core::choices! {
    /// What a lens's coefficients mean.
    pub enum LensModel {
        /// OpenCV's usual k1, k2, p1, p2, k3, k4, k5, k6, of which the first 4 or 5 may stand alone.
        BrownConrady = "brown_conrady",
        /// The k1 to k4 of `cv::fisheye`, also called equidistant or Kannala-Brandt.
        Fisheye = "fisheye",
    }
}

/// A lens model with its coefficients.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Distortion {
    /// A pinhole.
    #[default]
    None,
    /// k1, k2, p1, p2, k3, k4, k5, k6.
    BrownConrady([f64; 8]),
    /// k1, k2, k3, k4.
    Fisheye([f64; 4]),
}

impl Distortion {
    /// Takes coefficients in OpenCV's order. Brown-Conrady's may be none, or all 0, for a pinhole;
    /// and 12 or 14, as `CALIB_RATIONAL_MODEL` gives them, if those after the eighth are 0.
    pub fn new(model: LensModel, coefficients: &[f64]) -> Result<Self> {
        ensure!(
            coefficients.iter().all(|it| it.is_finite()),
            "the distortion coefficients must be finite, and are {coefficients:?}; calibrate again"
        );
        let count = coefficients.len();
        let at = |index: usize| coefficients.get(index).copied().unwrap_or(0.0);
        let zero_from = |start: usize| (start..count).all(|index| at(index) == 0.0);
        if model == LensModel::Fisheye {
            // ROS drivers pad these to five.
            ensure!(
                count >= 4 && zero_from(4),
                "a fisheye lens has 4 coefficients, not {count}; is the model brown_conrady?"
            );
            return Ok(Self::Fisheye(std::array::from_fn(at)));
        }
        ensure!(
            matches!(count, 0 | 4 | 5 | 8 | 12 | 14),
            "Brown-Conrady has 4, 5 or 8 coefficients (k1, k2, p1, p2, k3, k4, k5, k6), not {count}"
        );
        ensure!(
            zero_from(8),
            "the coefficients after the eighth are not 0; calibrate without CALIB_THIN_PRISM_MODEL \
             and CALIB_TILTED_MODEL"
        );
        Ok(if zero_from(0) { Self::None } else { Self::BrownConrady(std::array::from_fn(at)) })
    }

    /// The model, which for a pinhole is Brown-Conrady.
    pub fn model(&self) -> LensModel {
        match self {
            Self::None | Self::BrownConrady(_) => LensModel::BrownConrady,
            Self::Fisheye(_) => LensModel::Fisheye,
        }
    }

    /// The coefficients as OpenCV takes them: 5 for Brown-Conrady, unless it needs 8.
    pub fn coefficients(&self) -> &[f64] {
        match self {
            Self::None => &[0.0; 5],
            Self::BrownConrady(all) if all[5..] == [0.0; 3] => &all[..5],
            Self::BrownConrady(all) => all,
            Self::Fisheye(all) => all,
        }
    }

    /// Where the ray through (x, y, 1) seems to pass. `camera.cuh` does the same, step for step.
    #[inline]
    pub(crate) fn apply(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let square = x * x + y * y;
        match *self {
            Self::None => [x, y],
            Self::BrownConrady([k1, k2, p1, p2, k3, k4, k5, k6]) => {
                let above = 1.0 + square * (k1 + square * (k2 + square * k3));
                let below = 1.0 + square * (k4 + square * (k5 + square * k6));
                let (radial, mixed) = (above / below, 2.0 * x * y);
                [
                    x * radial + p1 * mixed + p2 * (square + 2.0 * x * x),
                    y * radial + p2 * mixed + p1 * (square + 2.0 * y * y),
                ]
            }
            Self::Fisheye([k1, k2, k3, k4]) => {
                let radius = square.sqrt();
                let angle = radius.atan();
                let square = angle * angle;
                let bend = 1.0 + square * (k1 + square * (k2 + square * (k3 + square * k4)));
                let scale = if radius > 0.0 { angle * bend / radius } else { 1.0 };
                [x * scale, y * scale]
            }
        }
    }

    /// The ray that [`apply`](Self::apply) takes to `seen`, by Newton's method from the axis.
    pub(crate) fn undo(&self, seen: [f64; 2]) -> Option<[f64; 2]> {
        const MAX_STEPS: usize = 60;
        const MAX_HALVINGS: i32 = 20;
        /// In focal lengths, and so about a millionth of a pixel.
        const CLOSE: f64 = 1e-10;
        if *self == Self::None {
            return Some(seen).filter(|[x, y]| x.is_finite() && y.is_finite());
        }
        let mut best = self.guess([0.0; 2], seen)?;
        for _ in 0..MAX_STEPS {
            if best.miss < CLOSE {
                return Some(best.ray);
            }
            let Guess { ray: [x, y], step: [across, down], miss } = best;
            let mut shares = (0..MAX_HALVINGS).map(|count| 0.5f64.powi(count));
            best = shares.find_map(|share| {
                let guess = self.guess([x + share * across, y + share * down], seen)?;
                (guess.miss < miss).then_some(guess)
            })?;
        }
        None
    }

    /// None where the polynomial has folded back, as it does outside the calibrated field of view.
    fn guess(&self, ray @ [x, y]: [f64; 2], seen: [f64; 2]) -> Option<Guess> {
        let (here, nudge) = (self.apply(ray), 1e-7 * (1.0 + x.abs() + y.abs()));
        let slope = |moved: [f64; 2]| [0, 1].map(|axis| (moved[axis] - here[axis]) / nudge);
        let ([a, c], [b, d]) =
            (slope(self.apply([x + nudge, y])), slope(self.apply([x, y + nudge])));
        let (determinant, [across, down]) = (a * d - b * c, [seen[0] - here[0], seen[1] - here[1]]);
        (determinant > 0.0 && a + d > 0.0).then(|| Guess {
            ray,
            miss: across.hypot(down),
            step: [(d * across - b * down) / determinant, (a * down - c * across) / determinant],
        })
    }
}

/// A ray, how far it lands from its aim, and Newton's step from it.
#[derive(Clone, Copy)]
struct Guess {
    ray: [f64; 2],
    miss: f64,
    step: [f64; 2],
}
