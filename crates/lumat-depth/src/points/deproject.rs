//! From a camera's depth to points.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use lumat_core::engine::{Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::WARP;
use lumat_core::operation::{Operation, Value};
use lumat_core::{
    Image, ImageView, Matrix, Operand, Result, SampleType, Size, Target, choices, cpu, ensure,
    options, plain_operation,
};

use super::{SOURCE, plain_floats};
use crate::camera::{Downs, RayRow, Rays};
use crate::maps::{check_raw_depth, depth_unit};
use crate::{Camera, LensModel};

const NAME: &str = "depth_to_points";

choices! {
    /// What stands for a pixel without a point.
    pub enum MissingPoint {
        /// NaN in x, y and z, as the other operations on points expect.
        Nan = "nan",
        /// The origin, as in librealsense.
        Zero = "zero",
    }
}

options! {
    /// The options of [`DepthToPoints`]. A [`Camera`] converts to them.
    pub struct DepthToPointsOptions {
        /// The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        matrix: Option<Matrix> = None,
        /// The lens's coefficients, in OpenCV's order. Unset, they are 0.
        distortion: Option<Matrix> = None,
        /// What the coefficients mean.
        model: LensModel = LensModel::BrownConrady,
        /// The metres in a depth of 1. Unset, it is 0.001 for u16 and 1 for f32.
        unit: Option<f64> = None,
        /// What a pixel without depth gives.
        missing: MissingPoint = MissingPoint::Nan,
    }
}

impl From<&Camera> for DepthToPointsOptions {
    fn from(camera: &Camera) -> Self {
        let options = Self::default().matrix(camera.matrix()).distortion(camera.coefficients());
        options.model(camera.distortion.model())
    }
}

plain_operation! {
    "depth_to_points": DepthToPointsOptions => |options| DepthToPoints::new(&options), {
        keeps_buffers: true,
        samples: &[
            "gray u16: matrix=420,0,60;0,425,8;0,0,1",
            "gray f32: matrix=420,0,60;0,425,8;0,0,1 distortion=-0.05,0.06,0.001,0 missing=zero",
        ],
    }
    /// Turns depth, one channel of u16 or f32, into points: three channels of f32, in metres.
    ///
    /// Depth is z, not the length of the ray. Depth that is not positive and finite gives no point.
    /// This is librealsense's `pointcloud`, within 1e-5 m. Every device gives the same bits. A side
    /// has at most 16384 pixels.
    ///
    /// The pixels' rays are computed on the host, which is slow for a lens with distortion. A pipeline
    /// or a `DepthToPoints` keeps them until the size changes, so use one of those for video.
    pub struct DepthToPoints {
        camera: Camera,
        unit: Option<f32>,
        missing: f32,
        rays: Option<Arc<Rays>>,
    }
}

impl DepthToPoints {
    /// Checks the options. The first image builds the rays.
    pub fn new(options: &DepthToPointsOptions) -> Result<Self> {
        let DepthToPointsOptions { matrix, distortion, model, unit, missing, .. } = options;
        Ok(Self {
            camera: Camera::of_options(matrix.as_ref(), distortion.as_ref(), *model)?,
            unit: unit.map(depth_unit).transpose()?,
            missing: if *missing == MissingPoint::Nan { f32::NAN } else { 0.0 },
            rays: None,
        })
    }

    /// The points of a depth image, where it lives.
    pub fn apply<'a>(&mut self, depth: impl Into<ImageView<'a>>) -> Result<Image> {
        self.chain(depth.into()).and_then(Chain::finish).map_err(|error| error.context(NAME))
    }

    /// [`apply`](Self::apply), written to `target`.
    pub fn apply_into<'a>(
        &mut self,
        depth: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        (self.chain(depth.into()).and_then(|chain| chain.write(target.into())))
            .map_err(|error| error.context(NAME))
    }

    fn chain<'a>(&mut self, depth: ImageView<'a>) -> Result<Chain<'a>> {
        let (size, format) = (depth.size(), depth.format());
        let is_raw = format.channels() != 1 || format.sample() != SampleType::F32;
        if is_raw {
            check_raw_depth(format)?;
        }
        let limit = Rays::MAX_SIDE;
        ensure!(size.width.max(size.height) <= limit, "{size} has a side of over {limit} pixels");
        self.rays.take_if(|rays| rays.size() != size);
        let rays = self.rays.get_or_insert_with(|| Arc::new(Rays::of_centers(&self.camera, size)));
        let unit = self.unit.unwrap_or(if is_raw { 0.001 } else { 1.0 });
        let sampler = Deproject { rays: rays.clone(), is_raw, unit, missing: self.missing };
        let mut chain = Chain::new(depth);
        chain.sample(Box::new(sampler), size, plain_floats(3)?)?;
        Ok(chain)
    }
}

/// [`DepthToPoints`] for a single image.
pub fn depth_to_points<'a>(
    depth: impl Into<ImageView<'a>>,
    options: &DepthToPointsOptions,
) -> Result<Image> {
    DepthToPoints::new(options).map_err(|error| error.context(NAME))?.apply(depth)
}

impl Operation for DepthToPoints {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Image(self.apply(image)?)])
    }
}

impl fmt::Debug for DepthToPoints {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("DepthToPoints")
            .field("camera", &self.camera)
            .finish_non_exhaustive()
    }
}

struct Deproject {
    rays: Arc<Rays>,
    /// Whether depth is u16, and not f32.
    is_raw: bool,
    unit: f32,
    missing: f32,
}

impl Deproject {
    #[inline(always)]
    fn row<T: Pod + Into<f32>>(&self, rays: RayRow<'_>, depths: &[u8], points: &mut [u8]) {
        let (unit, missing) = (self.unit, self.missing);
        let point = |depth: T, x: f32, y: f32| {
            let z = unit * depth.into();
            let (x, y) = (x * z, y * z);
            let is_seen = (z > 0.0) & x.is_finite() & y.is_finite();
            [x, y, z].map(|it| if is_seen { it } else { missing })
        };
        let points = bytemuck::cast_slice_mut::<_, [f32; 3]>(points).iter_mut();
        let pixels = points.zip(bytemuck::cast_slice(depths)).zip(rays.xs);
        match rays.ys {
            Downs::Same(y) => {
                for ((result, &depth), &x) in pixels {
                    *result = point(depth, x, y);
                }
            }
            Downs::Each(ys) => {
                for (((result, &depth), &x), &y) in pixels.zip(ys) {
                    *result = point(depth, x, y);
                }
            }
        }
    }
}

impl Sampler for Deproject {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        const RUN: usize = 4;
        code.functor(&SOURCE, "Deproject", &[RUN as i32]);
        code.table(&self.rays.table)?;
        code.field(self.rays.steps);
        code.field([self.unit, self.missing]);
        Ok(Size::new(WARP * RUN, 1))
    }

    fn row_cost(&self) -> usize {
        4 * self.rays.size().width * size_of::<f32>()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        for y in rows {
            let (depths, rays) = (source.row(y), self.rays.row(y));
            sink.row(y, |points| {
                cpu::vectorized(
                    #[inline(always)]
                    || match self.is_raw {
                        true => self.row::<u16>(rays, depths, points),
                        false => self.row::<f32>(rays, depths, points),
                    },
                );
            });
        }
    }
}
