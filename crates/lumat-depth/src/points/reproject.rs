//! From disparity to depth, and to points.

use std::array::from_fn;
use std::ops::Range;

use lumat_core::engine::{Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::WARP;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Matrix, Operand, PixelFormat, Result, Size, chain_operation, cpu, ensure, invalid,
};

use super::{SOURCE, or_missing, plain_floats, row_times};
use crate::algebra::{cross, dot, numbers};
use crate::maps::{MAP, check_disparity};

chain_operation! {
    /// Turns disparity into depth, which is the z of `disparity_to_points`.
    ///
    /// Both are one channel of f32, with NaN where there is no value. For a rectified rig, depth is
    /// f * baseline / (disparity + doffs), in the baseline's unit.
    pub fn disparity_to_depth(image), disparity_to_depth_into;
    samples ["gray f32: q=1,0,0,-60;0,1,0,-8;0,0,0,700;0,0,8.5,-1"];
    pub struct DisparityToDepth {
        /// OpenCV's Q, four rows of four numbers, as a `Rectifier` gives it.
        q: Option<Matrix> = None,
    }
}

impl ChainOperation for DisparityToDepth {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        reproject(chain, self.q.as_ref(), MAP)
    }
}

chain_operation! {
    /// Turns disparity into points: three channels of f32, x, y and z.
    ///
    /// Disparity is one channel of f32, in pixels. A point is (X, Y, Z) / W, where (X, Y, Z, W) is
    /// `q` times (column, row, disparity, 1). It is NaN if the disparity is, and if it would lie at
    /// infinity or behind the camera (z is not positive). Otherwise this is OpenCV's
    /// `reprojectImageTo3D`, computed in f32. Every device gives the same bits.
    pub fn disparity_to_points(image), disparity_to_points_into;
    samples ["gray f32: q=1,0,0,-60;0,1,0,-8;0,0,0,700;0,0,8.5,-1"];
    pub struct DisparityToPoints {
        /// OpenCV's Q, four rows of four numbers, as a `Rectifier` gives it.
        q: Option<Matrix> = None,
    }
}

impl ChainOperation for DisparityToPoints {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        reproject(chain, self.q.as_ref(), plain_floats(3)?)
    }
}

fn reproject(chain: &mut Chain<'_>, q: Option<&Matrix>, output: PixelFormat) -> Result<()> {
    check_disparity(chain.format())?;
    let form = "q=1,0,0,-cx;0,1,0,-cy;0,0,0,f;0,0,1/baseline,0";
    let q = numbers("q", q.ok_or_else(|| invalid!("give the Q matrix, as {form}"))?)?;
    let q = q.map(|row| row.map(|it| it as f32));
    ensure!(determinant(q) != 0.0, "q is singular, as if a focal length were 0; it is {form}");
    let sampler = Reproject { q, width: chain.size().width, channels: output.channels() };
    chain.sample(Box::new(sampler), chain.size(), output)
}

fn determinant([top, rest @ ..]: [[f32; 4]; 4]) -> f64 {
    let term = |column: usize| {
        let [x, y, z] =
            rest.map(|row| from_fn(|it| f64::from(row[it + usize::from(it >= column)])));
        f64::from(top[column]) * dot(cross(x, y), z)
    };
    term(0) - term(1) + term(2) - term(3)
}

/// A sampler, since a stage on the CPU does not know its place.
struct Reproject {
    q: [[f32; 4]; 4],
    width: usize,
    /// 1 for z alone, or 3.
    channels: usize,
}

impl Reproject {
    #[inline(always)]
    fn row<const CHANNELS: usize>(&self, y: f32, disparities: &[f32], output: &mut [f32]) {
        let (q, points) = (self.q, output.as_chunks_mut::<CHANNELS>().0);
        for (x, (result, &disparity)) in points.iter_mut().zip(disparities).enumerate() {
            let seen = [x as i32 as f32, y, disparity];
            let weight = row_times(q[3], seen);
            let point: [f32; CHANNELS] = from_fn(|c| row_times(q[3 - CHANNELS + c], seen) / weight);
            *result = or_missing(point, point[CHANNELS - 1] > 0.0);
        }
    }
}

impl Sampler for Reproject {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        const RUN: usize = 4;
        code.functor(&SOURCE, "Reproject", &[RUN as i32]);
        code.field(self.q);
        Ok(Size::new(WARP * RUN, 1))
    }

    fn row_cost(&self) -> usize {
        2 * self.width * self.channels * size_of::<f32>()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        for y in rows {
            let disparities = bytemuck::cast_slice(source.row(y));
            sink.row(y, |row| {
                let row = bytemuck::cast_slice_mut(row);
                cpu::vectorized(
                    #[inline(always)]
                    || match self.channels {
                        1 => self.row::<1>(y as f32, disparities, row),
                        _ => self.row::<3>(y as f32, disparities, row),
                    },
                );
            });
        }
    }
}
