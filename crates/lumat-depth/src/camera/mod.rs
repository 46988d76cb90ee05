//! A calibrated camera: from points to pixels, and back.

mod distortion;
mod rays;
mod real;
#[cfg(test)]
mod tests;

pub use distortion::{Distortion, LensModel};
use lumat_core::cpu::padded;
use lumat_core::gpu::Source;
use lumat_core::operation::Declaration;
use lumat_core::{Matrix, Result, Size, cuda_source, ensure, invalid};
pub(crate) use rays::{Downs, RayRow, Rays};
use real::Real;

use crate::algebra::numbers;

pub(crate) const DECLARATIONS: &[Declaration] = &[];
pub(crate) static CAMERA_SOURCE: Source = cuda_source!("camera.cuh");

/// A camera's intrinsics and its lens.
///
/// As in OpenCV, x points right, y down and z forward, and pixel centres are whole numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub(crate) focal: [f64; 2],
    pub(crate) center: [f64; 2],
    pub(crate) skew: f64,
    pub(crate) distortion: Distortion,
    pub(crate) size: Option<Size>,
}

impl Camera {
    /// Takes the camera matrix, `fx,skew,cx; 0,fy,cy; 0,0,1`.
    pub fn new(matrix: &Matrix, distortion: Distortion) -> Result<Self> {
        let [[fx, skew, cx], [below, fy, cy], last] = numbers("the camera matrix", matrix)?;
        ensure!(
            below == 0.0 && last == [0.0, 0.0, 1.0],
            "a camera matrix is fx,0,cx;0,fy,cy;0,0,1, not {matrix}{}",
            if [cx, cy] == [0.0; 2] { "; transpose one that is from MATLAB" } else { "" }
        );
        ensure!(
            (fx as f32).min(fy as f32) > 0.0,
            "focal lengths are positive numbers of pixels, not {fx} and {fy}; is the camera calibrated?"
        );
        let distortion = Distortion::new(distortion.model(), distortion.coefficients())?;
        Ok(Self { focal: [fx, fy], center: [cx, cy], skew, distortion, size: None })
    }

    /// A camera without distortion, from its focal lengths and its principal point in pixels.
    pub fn pinhole([fx, fy]: [f64; 2], [cx, cy]: [f64; 2]) -> Result<Self> {
        Self::new(&[[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]].into(), Distortion::None)
    }

    /// From the options that operations share.
    pub(crate) fn of_options(
        matrix: Option<&Matrix>,
        distortion: Option<&Matrix>,
        model: LensModel,
    ) -> Result<Self> {
        let missing = || invalid!("give the camera matrix, as matrix=700,0,320;0,700,240;0,0,1");
        let coefficients = distortion.map_or(&[0.0; 4][..], Matrix::as_slice);
        Self::new(matrix.ok_or_else(missing)?, Distortion::new(model, coefficients)?)
    }

    /// Says which image size the camera was calibrated at, so that others are refused.
    #[must_use]
    pub fn with_size(self, size: impl Into<Size>) -> Self {
        Self { size: Some(size.into()), ..self }
    }

    /// The image size that it was calibrated at, if that is known.
    pub fn size(&self) -> Option<Size> {
        self.size
    }

    /// The camera matrix.
    pub fn matrix(&self) -> Matrix {
        let ([fx, fy], [cx, cy]) = (self.focal, self.center);
        [[fx, self.skew, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]].into()
    }

    /// fx and fy, in pixels.
    pub fn focal_lengths(&self) -> [f64; 2] {
        self.focal
    }

    /// cx and cy, in pixels.
    pub fn principal_point(&self) -> [f64; 2] {
        self.center
    }

    /// The lens.
    pub fn distortion(&self) -> Distortion {
        self.distortion
    }

    /// The pixel that sees a point. It is NaN for one that is not finite, or not in front.
    #[inline]
    pub fn project(&self, point @ [x, y, z]: [f64; 3]) -> [f64; 2] {
        let pixel = self.pixel_of([x / z, y / z]);
        let is_seen = z > 0.0 && point.iter().chain(&pixel).all(|it| it.is_finite());
        if is_seen { pixel } else { [f64::NAN; 2] }
    }

    /// The pixel of the ray through (x, y, 1).
    #[inline(always)]
    pub(crate) fn pixel_of<T: Real>(&self, ray: [T; 2]) -> [T; 2] {
        let ([fx, fy], [cx, cy], [x, y]) = (self.focal, self.center, self.distortion.apply(ray));
        [x.like(fx) * x + x.like(self.skew) * y + x.like(cx), y.like(fy) * y + y.like(cy)]
    }

    /// The point that a pixel sees at z = `depth`.
    ///
    /// It is NaN unless the depth is positive and finite, and where no ray in front of the camera
    /// reaches the pixel. That may be so in the corners, if the calibration pattern never got there.
    #[inline]
    pub fn unproject(&self, [x, y]: [f64; 2], depth: f64) -> [f64; 3] {
        let ([fx, fy], [cx, cy]) = (self.focal, self.center);
        let down = (y - cy) / fy;
        let ray = self.distortion.undo([(x - cx - self.skew * down) / fx, down]);
        (ray.filter(|_| depth > 0.0 && depth.is_finite()))
            .map_or([f64::NAN; 3], |[x, y]| [x * depth, y * depth, depth])
    }

    pub(crate) fn coefficients(&self) -> Matrix {
        let values = self.distortion.coefficients();
        Matrix::new(values.len(), values.to_vec()).expect("every lens lists coefficients")
    }

    /// Its `LensKind` in CUDA.
    pub(crate) fn lens_kind(&self) -> i32 {
        match self.distortion {
            Distortion::None => 0,
            Distortion::BrownConrady(_) => 1,
            Distortion::Fisheye(_) => 2,
            Distortion::InverseBrownConrady(_) => 3,
            Distortion::FTheta(_) => 4,
        }
    }

    /// The fields of a `Camera` in CUDA.
    pub(crate) fn for_cuda(&self) -> [f64; 13] {
        let ([fx, fy], [cx, cy]) = (self.focal, self.center);
        let mut fields = padded(&[fx, fy, cx, cy, self.skew]);
        fields[5..].copy_from_slice(&self.distortion.for_cuda());
        fields
    }
}
