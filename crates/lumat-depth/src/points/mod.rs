//! Images of points in space: making them from disparity or depth, moving them, and projecting them.

mod deproject;
mod normals;
mod reproject;
#[cfg(test)]
mod tests;

use std::array::from_fn;

pub use deproject::{DepthToPoints, DepthToPointsOptions, MissingPoint, depth_to_points};
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Color, Matrix, Operand, PixelFormat, Result, SampleType, chain_operation, cpu, cuda_source,
    ensure, invalid,
};
pub use normals::{Normals, normals, normals_into};
pub use reproject::{
    DisparityToDepth, DisparityToPoints, disparity_to_depth, disparity_to_depth_into,
    disparity_to_points, disparity_to_points_into,
};

use crate::algebra::{Rotation, numbers};
use crate::camera::CAMERA_SOURCE;
use crate::{Camera, LensModel};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    DisparityToDepth::DECLARATION,
    DisparityToPoints::DECLARATION,
    DepthToPointsOptions::DECLARATION,
    Normals::DECLARATION,
    TransformPoints::DECLARATION,
    ProjectPoints::DECLARATION,
];
static SOURCE: Source = cuda_source!("points.cu", includes: [CAMERA_SOURCE]);

chain_operation! {
    /// Moves each point p to R p + t. Points are three channels of f32: x, y and z.
    ///
    /// Give `rotation` and `translation`, as for OpenCV's `cuda::transformPoints`, or one `matrix`.
    /// A point that is not finite, before or after, becomes NaN in all three. It is computed in
    /// f32, and every device gives the same bits.
    pub fn transform_points(image), transform_points_into, transform_points_in_place;
    samples ["3 f32: rotation=0.1,-0.2,0.3 translation=1,2,-3"];
    pub struct TransformPoints {
        /// Three rows of four numbers, R beside t, and perhaps a last row of 0,0,0,1; or R alone.
        /// It may also scale or mirror.
        matrix: Option<Matrix> = None,
        /// A rotation's 3 x 3 matrix, or its vector as in OpenCV's `Rodrigues`.
        rotation: Option<Matrix> = None,
        /// Three numbers.
        translation: Option<Matrix> = None,
    }
}

impl TransformPoints {
    fn rows(&self) -> Result<[[f64; 4]; 3]> {
        let beside = |linear: [[f64; 3]; 3], shift: [f64; 3]| {
            from_fn(|row| [linear[row][0], linear[row][1], linear[row][2], shift[row]])
        };
        match (&self.matrix, &self.rotation, &self.translation) {
            (Some(matrix), None, None) => match matrix.as_slice().len() {
                9 => Ok(beside(numbers("matrix", matrix)?, [0.0; 3])),
                16 => {
                    let [rows @ .., last] = numbers::<4, 4>("matrix", matrix)?;
                    ensure!(
                        last == [0.0, 0.0, 0.0, 1.0],
                        "the matrix's last row must be 0,0,0,1, not {last:?}; is it transposed?"
                    );
                    Ok(rows)
                }
                _ => numbers("matrix", matrix),
            },
            (None, rotation, translation) if rotation.is_some() || translation.is_some() => {
                let rotation = rotation.as_ref().map(|it| Rotation::new("rotation", it));
                let shift = translation.as_ref().map(|it| numbers("translation", it));
                let [shift] = shift.transpose()?.unwrap_or([[0.0; 3]]);
                Ok(beside(rotation.transpose()?.unwrap_or(Rotation::NONE).0, shift))
            }
            _ => Err(invalid!("give either `matrix`, or `rotation` and `translation`")),
        }
    }
}

impl ChainOperation for TransformPoints {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_points(chain.format())?;
        let matrix = self.rows()?.map(|row| row.map(|it| it as f32));
        chain.push(MovePoint(matrix), chain.format(), &[])
    }
}

struct MovePoint([[f32; 4]; 3]);

impl Stage for MovePoint {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "MovePoint", &[]);
        code.field(self.0);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let matrix = self.0;
        cpu::map(input, output, move |point| {
            or_missing(matrix.map(|row| row_times(row, point)), true)
        });
    }
}

chain_operation! {
    /// Finds the pixel at which a camera sees each point: two channels of f32, x and y.
    ///
    /// Points are three channels of f32 in the camera's frame, where `transform_points` brings
    /// them. One that is not finite, or whose z is not positive, gives NaN. Otherwise this is OpenCV's
    /// `projectPoints`, or that of `cv::fisheye`, and it heeds skew. It is computed in f64. Every
    /// device gives the same bits, but for the last place with a fisheye or F-theta lens.
    pub fn project_points(image), project_points_into;
    samples [
        "3 f32: matrix=700,0.5,320;0,710,240;0,0,1",
        "3 f32: matrix=700,0,320;0,710,240;0,0,1 distortion=-0.2,0.05,0.001,-0.002,0.01,0.1,0.02,0.03",
        "3 f32 ~1.2e-7: matrix=300,0,320;0,310,240;0,0,1 model=fisheye distortion=-0.01,0.05,-0.04,0.01",
        "3 f32: matrix=640,0,640;0,640,360;0,0,1 model=inverse_brown_conrady distortion=-0.05,0.06,0.001,-0.0005,-0.02",
        "3 f32 ~1.2e-7: matrix=300,0,320;0,310,240;0,0,1 model=ftheta distortion=0.92",
    ];
    pub struct ProjectPoints {
        /// The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        matrix: Option<Matrix> = None,
        /// The lens's coefficients, in OpenCV's order. Unset, they are 0.
        distortion: Option<Matrix> = None,
        /// What the coefficients mean.
        model: LensModel = LensModel::BrownConrady,
    }
}

impl From<&Camera> for ProjectPoints {
    fn from(camera: &Camera) -> Self {
        let options = Self::default().matrix(camera.matrix()).distortion(camera.coefficients());
        options.model(camera.distortion.model())
    }
}

impl ChainOperation for ProjectPoints {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_points(chain.format())?;
        let camera =
            Camera::of_options(self.matrix.as_ref(), self.distortion.as_ref(), self.model)?;
        chain.push(ProjectPoint(camera), plain_floats(2)?, &[])
    }
}

struct ProjectPoint(Camera);

impl Stage for ProjectPoint {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ProjectPoint", &[self.0.lens_kind()]);
        code.field(self.0.for_cuda());
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let camera = self.0;
        cpu::map(input, output, move |point: [f32; 3]| {
            or_missing(camera.project(point.map(f64::from)).map(|it| it as f32), true)
        });
    }
}

pub(crate) fn plain_floats(channels: usize) -> Result<PixelFormat> {
    Ok(PixelFormat::from_channels(channels, SampleType::F32)?.with_color(Color::None))
}

fn check_points(format: PixelFormat) -> Result<()> {
    ensure!(
        format.channels() == 3 && format.sample() == SampleType::F32,
        "points are three channels of f32, not {format}; give a list of N points the shape (1, N, 3), \
         and use `convert type=f32` for other types"
    );
    Ok(())
}

/// `values`, or NaN in all of them unless they are valid and all are finite.
#[inline(always)]
fn or_missing<const COUNT: usize>(values: [f32; COUNT], is_valid: bool) -> [f32; COUNT] {
    let is_valid = values.iter().fold(is_valid, |so_far, value| so_far & value.is_finite());
    values.map(|value| if is_valid { value } else { f32::NAN })
}

/// A row of a matrix times (x, y, z, 1).
#[inline(always)]
fn row_times(row: [f32; 4], [x, y, z]: [f32; 3]) -> f32 {
    row[0] * x + row[1] * y + row[2] * z + row[3]
}
