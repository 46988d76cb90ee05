//! The two cameras, and what joins them.

use lumat_core::{Matrix, Result, Size, ensure, invalid};

use crate::algebra::{Rotation, Vector, numbers};
use crate::camera::Rays;
use crate::maps::depth_unit;
use crate::{Camera, DecimateDepth};

/// Farther apart than this, in metres, the cameras' distance is likelier to be in millimetres.
const MAX_DISTANCE: f64 = 5.0;

/// A depth camera, a colour camera, and where one stands from the other. Lengths are metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RgbdCalibration {
    depth: Camera,
    color: Camera,
    pub(super) rotation: Rotation,
    translation: Vector,
    unit: f64,
}

impl RgbdCalibration {
    /// A point p of the depth camera is `rotation` p + `translation` to the colour camera, and `unit`
    /// is the metres in one count of raw depth.
    ///
    /// The rotation is a matrix, row by row, or a vector as in OpenCV's `Rodrigues`. librealsense lists
    /// its matrix column by column. Both cameras need [their sizes](Camera::with_size), of at most
    /// 16384 pixels a side.
    pub fn new(
        depth: Camera,
        color: Camera,
        rotation: &Matrix,
        translation: &Matrix,
        unit: f64,
    ) -> Result<Self> {
        for (camera, name) in [(depth, "depth"), (color, "colour")] {
            let size =
                camera.size.ok_or_else(|| invalid!("give the {name} camera's image size"))?;
            let sides = 1..=Rays::MAX_SIDE;
            ensure!(
                sides.contains(&size.width) && sides.contains(&size.height),
                "the {name} camera is {size}, and a side has 1 to {} pixels",
                Rays::MAX_SIDE
            );
        }
        ensure!(
            unit <= 1.0,
            "the depth unit is the metres in one count, such as 0.001, not {unit}"
        );
        depth_unit(unit)?;
        let [translation] = numbers("the translation", translation)?;
        ensure!(
            translation.iter().all(|it| it.abs() <= MAX_DISTANCE),
            "the translation, {translation:?}, is unlikely; give it in metres"
        );
        ensure!(
            rotation.as_slice().len() != 9 || rotation.rows() == 3,
            "nine numbers in a row may be the rotation by rows or, as librealsense lists it, by \
             columns; give a 3x3 matrix"
        );
        let rotation = Rotation::new("the rotation", rotation)?;
        Ok(Self { depth, color, rotation, translation, unit })
    }

    /// For depth that is already aligned to the colour of `camera`.
    pub fn aligned(camera: Camera, unit: f64) -> Result<Self> {
        Self::new(camera, camera, &Rotation::NONE.0.into(), &[0.0; 3].into(), unit)
    }

    /// The same cameras, with the depth that [`decimate_depth`](crate::decimate_depth) leaves.
    ///
    /// As in librealsense, the focal lengths and the principal point are divided by `factor`.
    pub fn decimated(&self, factor: u32) -> Result<Self> {
        let size = DecimateDepth::default().factor(factor).size_of(self.depth_size())?;
        let shrunk = |length: f64| length / f64::from(factor);
        let depth = Camera {
            focal: self.depth.focal.map(shrunk),
            center: self.depth.center.map(shrunk),
            skew: shrunk(self.depth.skew),
            ..self.depth.with_size(size)
        };
        Ok(Self { depth, ..*self })
    }

    /// The depth camera.
    pub fn depth(&self) -> Camera {
        self.depth
    }

    /// The colour camera.
    pub fn color(&self) -> Camera {
        self.color
    }

    /// The size of depth frames.
    pub fn depth_size(&self) -> Size {
        self.depth.size.expect("`new` demands a size")
    }

    /// The size of colour frames.
    pub fn color_size(&self) -> Size {
        self.color.size.expect("`new` demands a size")
    }

    /// The rotation from the depth camera to the colour camera, row by row.
    pub fn rotation(&self) -> Matrix {
        self.rotation.0.into()
    }

    /// The depth camera's place, as the colour camera sees it.
    pub fn translation(&self) -> [f64; 3] {
        self.translation
    }

    /// The metres in one count of raw depth.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// Whether both cameras are one, so that there is nothing to align.
    pub fn is_aligned(&self) -> bool {
        self.depth == self.color && self.rotation == Rotation::NONE && self.translation == [0.0; 3]
    }
}

/// Refuses a frame that its camera was not calibrated for.
pub(super) fn check_size(what: &str, found: Size, calibrated: Size) -> Result<()> {
    ensure!(
        found == calibrated,
        "the {what} frame is {found}, and its calibration is for {calibrated}; use the calibration \
         of the mode that the frame was taken in"
    );
    Ok(())
}
