//! Two cameras, and how they stand to each other.

use lumat_core::{Matrix, Result, Size, ensure};

use crate::algebra::{Rotation, Vector, length, numbers};
use crate::{Camera, Distortion};

/// A calibrated stereo rig. Lengths are in metres.
#[derive(Clone, Debug, PartialEq)]
pub struct StereoCalibration {
    pub(super) cameras: [Camera; 2],
    pub(super) rotation: Rotation,
    pub(super) translation: Vector,
    pub(super) rectification: Option<Rectification>,
    disparities_hint: Option<u32>,
}

/// Two pinhole cameras whose rows line up, and the turns from the real cameras to them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rectification {
    pub(super) rotations: [Rotation; 2],
    pub(super) cameras: [Camera; 2],
}

impl StereoCalibration {
    /// Takes R and T as OpenCV's `stereoCalibrate` gives them: a point p of the left camera's frame
    /// is R p + T in the right one's, so that T's x is negative. R may be a rotation vector.
    pub fn new(
        left: Camera,
        right: Camera,
        rotation: &Matrix,
        translation: &Matrix,
    ) -> Result<Self> {
        let rotation = Rotation::new("R", rotation)?;
        let [translation] = numbers("T", translation)?;
        ensure!(
            length(translation) as f32 >= f32::MIN_POSITIVE,
            "the baseline is 0; the cameras of a stereo rig must stand apart"
        );
        if let (Some(first), Some(second)) = (left.size, right.size) {
            ensure!(
                first == second,
                "the left camera is calibrated at {first}, and the right at {second}; a pair needs one size"
            );
        }
        let cameras = [left, right];
        Ok(Self { cameras, rotation, translation, rectification: None, disparities_hint: None })
    }

    /// A rig whose pictures are rectified already. The cameras have no distortion, and their
    /// matrices differ in cx at most. The right one stands `baseline` to the right.
    pub fn rectified(left: Camera, right: Camera, baseline: f64) -> Result<Self> {
        check_rows_line_up([left, right])?;
        ensure!(baseline.is_finite(), "the baseline must be finite, not {baseline}");
        Self::new(left, right, &Rotation::NONE.0.into(), &[-baseline, 0.0, 0.0].into())
    }

    /// A rig that is known by its rectification, as in ROS. `rotations` and `rectified` are as for
    /// [`with_rectification`](Self::with_rectification), and `offset` is T between the rectified
    /// cameras, which is `[-baseline, 0, 0]`.
    #[doc(hidden)]
    pub fn from_rectification(
        [left, right]: [Camera; 2],
        rotations: [&Matrix; 2],
        rectified: [Camera; 2],
        offset: [f64; 3],
    ) -> Result<Self> {
        let [first, second] = rectifying_rotations(rotations)?;
        let (rotation, translation) =
            (second.inverse().after(first), second.inverse().turn(offset));
        Self::new(left, right, &rotation.0.into(), &translation.into())?
            .with_rectification(rotations, rectified)
    }

    /// Fixes the rectification: `stereoRectify`'s R1 and R2, and pinhole cameras from the first
    /// three columns of P1 and P2. A size that these cameras have is that of the rectified pair.
    pub fn with_rectification(self, rotations: [&Matrix; 2], cameras: [Camera; 2]) -> Result<Self> {
        /// In radians. More than rounding leaves, and less than another rig's numbers would.
        const AGREEMENT: f64 = 5e-3;
        let rotations @ [first, second] = rectifying_rotations(rotations)?;
        let along = second.turn(self.translation);
        check_direction(along)?;
        check_rows_line_up(cameras)?;
        ensure!(
            second.after(self.rotation).distance(first) < AGREEMENT
                && along[1].hypot(along[2]) < AGREEMENT * length(along),
            "R1 and R2 do not rectify this R and T; take all from one calibration, or leave out R1, \
             R2, P1 and P2"
        );
        Ok(Self { rectification: Some(Rectification { rotations, cameras }), ..self })
    }

    /// Sets [`disparities_hint`](Self::disparities_hint).
    #[must_use]
    pub fn with_disparities_hint(self, count: u32) -> Self {
        Self { disparities_hint: Some(count), ..self }
    }

    /// The left camera.
    pub fn left(&self) -> Camera {
        self.cameras[0]
    }

    /// The right camera.
    pub fn right(&self) -> Camera {
        self.cameras[1]
    }

    /// R, from the left camera's frame to the right one's.
    pub fn rotation(&self) -> Matrix {
        self.rotation.0.into()
    }

    /// T, which is where the right camera sees the left one.
    pub fn translation(&self) -> [f64; 3] {
        self.translation
    }

    /// The distance between the cameras.
    pub fn baseline(&self) -> f64 {
        length(self.translation)
    }

    /// The size of one view, if the calibration states it.
    pub fn size(&self) -> Option<Size> {
        self.cameras[0].size.or(self.cameras[1].size)
    }

    /// The rotations and cameras of [`with_rectification`](Self::with_rectification), if it has any.
    pub fn rectification(&self) -> Option<([Matrix; 2], [Camera; 2])> {
        self.rectification.map(|it| (it.rotations.map(|rotation| rotation.0.into()), it.cameras))
    }

    /// How many disparities the scene needs, if the calibration says so, as Middlebury's `ndisp` does.
    pub fn disparities_hint(&self) -> Option<u32> {
        self.disparities_hint
    }

    /// Whether the cameras' own rows line up.
    pub(super) fn is_rectified(&self) -> bool {
        let [x, y, z] = self.translation;
        self.rotation == Rotation::NONE
            && (x < 0.0 && y == 0.0 && z == 0.0)
            && check_rows_line_up(self.cameras).is_ok()
    }
}

fn rectifying_rotations([first, second]: [&Matrix; 2]) -> Result<[Rotation; 2]> {
    Ok([Rotation::new("R1", first)?, Rotation::new("R2", second)?])
}

fn check_rows_line_up([left, right]: [Camera; 2]) -> Result<()> {
    /// In pixels.
    const ROUNDING: f64 = 0.01;
    ensure!(
        [left, right].iter().all(|it| it.distortion == Distortion::None && it.skew == 0.0),
        "rectified cameras have no distortion and no skew"
    );
    let [first, second] = [left, right].map(|it| [it.focal[0], it.focal[1], it.center[1]]);
    ensure!(
        first.iter().zip(second).all(|(first, second)| (first - second).abs() < ROUNDING),
        "rectified cameras share fx, fy and cy, but the left has {first:?} and the right {second:?}; \
         calibrate the two as a stereo pair"
    );
    Ok(())
}

/// Refuses a rig unless its right camera, whose T is given, stands to the right of the left one.
pub(super) fn check_direction([x, y, z]: Vector) -> Result<()> {
    ensure!(
        y.abs() <= x.abs().max(z.abs()),
        "the cameras stand one above the other (T is {x:.4}, {y:.4}, {z:.4}), and matching runs \
         along rows; turn the pictures by 90 degrees, and calibrate with those"
    );
    ensure!(
        z.abs() <= x.abs(),
        "the cameras stand one behind the other (T is {x:.4}, {y:.4}, {z:.4}); stereo needs them \
         side by side"
    );
    ensure!(
        x < 0.0,
        "the cameras are swapped: the one called right stands {x:.4} m to the left. Exchange them in \
         the calibration; if T is the right camera's position, as in some tools, invert R and T"
    );
    Ok(())
}
