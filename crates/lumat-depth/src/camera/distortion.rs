//! How a lens bends rays. Each model is stated one way only, and is undone by solving that.

use lumat_core::cpu::padded;
use lumat_core::{Result, ensure};

use super::real::Real;

lumat_core::choices! {
    /// What a lens's coefficients mean.
    pub enum LensModel {
        /// OpenCV's usual k1, k2, p1, p2, k3, k4, k5, k6, of which the first 4 or 5 may stand alone.
        BrownConrady = "brown_conrady",
        /// The k1 to k4 of `cv::fisheye`, also called equidistant or Kannala-Brandt.
        Fisheye = "fisheye",
        /// librealsense's k1, k2, p1, p2, k3, whose p1 and p2 act after the radial terms.
        InverseBrownConrady = "inverse_brown_conrady",
        /// librealsense's other name for the same formula.
        ModifiedBrownConrady = "modified_brown_conrady",
        /// librealsense's F-theta, also called the FOV model: one angle, in radians.
        FTheta = "ftheta",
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
    /// k1, k2, p1, p2, k3.
    InverseBrownConrady([f64; 5]),
    /// The field of view.
    FTheta([f64; 1]),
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
        // ROS and librealsense pad short lists to five.
        let lens = match model {
            LensModel::Fisheye => {
                ensure!(
                    count >= 4 && zero_from(4),
                    "a fisheye lens has 4 coefficients, not {count}; is the model brown_conrady?"
                );
                return Ok(Self::Fisheye(padded(coefficients)));
            }
            LensModel::FTheta => {
                ensure!(
                    at(0) > 0.0 && at(0) < std::f64::consts::PI && zero_from(1),
                    "an F-theta lens has one coefficient, an angle between 0 and pi, not \
                     {coefficients:?}"
                );
                return Ok(Self::FTheta([at(0)]));
            }
            LensModel::InverseBrownConrady | LensModel::ModifiedBrownConrady => {
                ensure!(
                    matches!(count, 0 | 4..) && zero_from(5),
                    "{model} has 5 coefficients (k1, k2, p1, p2, k3), not {count}"
                );
                Self::InverseBrownConrady(padded(coefficients))
            }
            LensModel::BrownConrady => {
                ensure!(
                    matches!(count, 0 | 4 | 5 | 8 | 12 | 14),
                    "Brown-Conrady has 4, 5 or 8 coefficients (k1, k2, p1, p2, k3, k4, k5, k6), not \
                     {count}"
                );
                ensure!(
                    zero_from(8),
                    "the coefficients after the eighth are not 0; calibrate without \
                     CALIB_THIN_PRISM_MODEL and CALIB_TILTED_MODEL"
                );
                Self::BrownConrady(padded(coefficients))
            }
        };
        Ok(if zero_from(0) { Self::None } else { lens })
    }

    /// The model, which for a pinhole is Brown-Conrady.
    pub fn model(&self) -> LensModel {
        match self {
            Self::None | Self::BrownConrady(_) => LensModel::BrownConrady,
            Self::Fisheye(_) => LensModel::Fisheye,
            Self::InverseBrownConrady(_) => LensModel::InverseBrownConrady,
            Self::FTheta(_) => LensModel::FTheta,
        }
    }

    /// The coefficients as OpenCV takes them: 5 for Brown-Conrady, unless it needs 8.
    pub fn coefficients(&self) -> &[f64] {
        match self {
            Self::None => &[0.0; 5],
            Self::BrownConrady(all) if all[5..] == [0.0; 3] => &all[..5],
            Self::BrownConrady(all) => all,
            Self::Fisheye(all) => all,
            Self::InverseBrownConrady(all) => all,
            Self::FTheta(all) => all,
        }
    }

    /// Where the ray through (x, y, 1) seems to pass. `camera.cuh` does the same, step for step.
    #[inline(always)]
    pub(crate) fn apply<T: Real>(&self, [x, y]: [T; 2]) -> [T; 2] {
        let (square, one) = (x * x + y * y, x.like(1.0));
        let scale = match *self {
            Self::None => return [x, y],
            Self::BrownConrady([k1, k2, p1, p2, k3, k4, k5, k6]) => {
                let radial = series(square, [k1, k2, k3]) / series(square, [k4, k5, k6]);
                return tangential([x, y], square, radial, [p1, p2]);
            }
            Self::InverseBrownConrady([k1, k2, p1, p2, k3]) => {
                let radial = series(square, [k1, k2, k3]);
                return tangential([x * radial, y * radial], square, one, [p1, p2]);
            }
            Self::Fisheye(terms) => {
                let radius = square.root();
                let angle = radius.arctangent();
                (angle * series(angle * angle, terms)).per_radius(radius, one)
            }
            Self::FTheta([field]) => {
                let (radius, slope, field) = (square.root(), x.like(slope(field)), x.like(field));
                ((radius * slope).arctangent() / field).per_radius(radius, slope / field)
            }
        };
        [x * scale, y * scale]
    }

    /// The `k` of a `Camera` in CUDA.
    pub(crate) fn for_cuda(&self) -> [f64; 8] {
        match *self {
            Self::FTheta([field]) => padded(&[field, slope(field)]),
            _ => padded(self.coefficients()),
        }
    }

    /// How far from the axis, at z = 1, rays may pass before the formula folds back over the picture.
    pub(crate) fn reach(&self) -> f64 {
        /// 89.9 degrees.
        const FARTHEST: f64 = 500.0;
        const GROWTH: f64 = 1.01;
        let grows = |radius: f64| {
            [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]].iter().all(|&[x, y]| {
                let [near, far] = [radius, radius * GROWTH].map(|it| self.apply([x * it, y * it]));
                (far[0] - near[0]) * x + (far[1] - near[1]) * y > 0.0
            })
        };
        let mut radius = 0.01;
        while radius < FARTHEST && grows(radius) {
            radius *= GROWTH;
        }
        radius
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

/// 1 + a x + b x² + ...
#[inline(always)]
fn series<T: Real, const COUNT: usize>(x: T, terms: [f64; COUNT]) -> T {
    let mut sum = x.like(terms[COUNT - 1]);
    for &term in terms[..COUNT - 1].iter().rev() {
        sum = x.like(term) + x * sum;
    }
    x.like(1.0) + x * sum
}

#[inline(always)]
fn tangential<T: Real>([x, y]: [T; 2], square: T, radial: T, [p1, p2]: [f64; 2]) -> [T; 2] {
    let (two, p1, p2) = (x.like(2.0), x.like(p1), x.like(p2));
    let mixed = two * x * y;
    [
        x * radial + p1 * mixed + p2 * (square + two * x * x),
        y * radial + p2 * mixed + p1 * (square + two * y * y),
    ]
}

/// What F-theta multiplies a radius by, ahead of its arctangent.
#[inline(always)]
fn slope(field: f64) -> f64 {
    2.0 * (field / 2.0).tan()
}

/// A ray, how far it lands from its aim, and Newton's step from it.
#[derive(Clone, Copy)]
struct Guess {
    ray: [f64; 2],
    miss: f64,
    step: [f64; 2],
}
