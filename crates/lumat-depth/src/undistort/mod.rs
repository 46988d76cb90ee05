//! Taking a lens's distortion out of its pictures.

mod places;
#[cfg(test)]
mod tests;

use lumat_core::operation::{Declaration, Operation, Value};
use lumat_core::{
    Border, Image, ImageView, Matrix, Operand, PerChannel, Result, Size, Target, options,
    plain_operation,
};
use lumat_imgproc::{Remap, WarpMethod, remap, remap_into};
pub(crate) use places::PlaceMap;

use crate::algebra::Rotation;
use crate::{Camera, Distortion, LensModel};

pub(crate) const DECLARATIONS: &[Declaration] = &[UndistortOptions::DECLARATION];
const NAME: &str = "undistort";

options! {
    /// The options of [`Undistort`]. A [`Camera`] converts to them.
    pub struct UndistortOptions {
        /// The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        matrix: Option<Matrix> = None,
        /// The lens's coefficients, in OpenCV's order. Unset, they are 0.
        distortion: Option<Matrix> = None,
        /// What the coefficients mean.
        model: LensModel = LensModel::BrownConrady,
        /// The output's camera matrix, if it is not `matrix`. Shorter focal lengths show more.
        new_matrix: Option<Matrix> = None,
        /// The size of the output, if it is not the image's.
        size: Option<Size> = None,
        /// How pixels between the image's are found.
        method: WarpMethod = WarpMethod::Linear,
        /// What lies beyond the image's edges.
        border: Border = Border::Constant,
        /// The colour of a constant border.
        border_value: PerChannel = 0.0.into(),
    }
}

impl From<&Camera> for UndistortOptions {
    fn from(camera: &Camera) -> Self {
        let options = Self::default().matrix(camera.matrix()).distortion(camera.coefficients());
        options.model(camera.distortion.model())
    }
}

plain_operation! {
    "undistort": UndistortOptions => |options| Undistort::new(&options), {
        keeps_buffers: true,
        samples: &[
            "rgb u8: matrix=300,0,60;0,310,8;0,0,1 distortion=-0.2,0.05,0.001,-0.002",
            "rgb u8: matrix=90,0,60;0,90,8;0,0,1 model=fisheye size=70x20",
        ],
    }
    /// Shows what a pinhole camera would have seen, keeping the image's format.
    ///
    /// This is OpenCV's `initUndistortRectifyMap`, or that of `cv::fisheye`, and then `remap`, with
    /// the tolerances and limits of `remap`. Every device gives the same pixels. Unlike OpenCV's
    /// usual model, it heeds the skew of a camera matrix.
    ///
    /// The map is computed on the host, which takes far longer than using it. A pipeline or an
    /// `Undistort` keeps it until the size changes, so use one of those for video.
    pub struct Undistort {
        real: Camera,
        ideal: Camera,
        size: Option<Size>,
        reading: Remap,
        map: Option<PlaceMap>,
    }
}

impl Undistort {
    /// Checks the options. The first image builds the map.
    pub fn new(options: &UndistortOptions) -> Result<Self> {
        let UndistortOptions { matrix, distortion, new_matrix, .. } = options;
        let real = Camera::of_options(matrix.as_ref(), distortion.as_ref(), options.model)?;
        let ideal = match new_matrix {
            Some(matrix) => Camera::new(matrix, Distortion::None)
                .map_err(|error| error.context("new_matrix"))?,
            None => Camera { distortion: Distortion::None, ..real },
        };
        let reading = Remap::default().method(options.method).border(options.border);
        let reading = reading.border_value(options.border_value);
        Ok(Self { real, ideal, size: options.size, reading, map: None })
    }

    /// Undistorts an image, where it lives.
    pub fn apply<'a>(&mut self, image: impl Into<ImageView<'a>>) -> Result<Image> {
        let (image, reading) = (image.into(), self.reading.clone());
        (self.map_for(image).and_then(|map| remap(image, map, None, &reading)))
            .map_err(|error| error.context(NAME))
    }

    /// [`apply`](Self::apply), written to `target`.
    pub fn apply_into<'a>(
        &'a mut self,
        image: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        let (image, reading) = (image.into(), self.reading.clone());
        (self.map_for(image).and_then(|map| remap_into(image, map, None, target, &reading)))
            .map_err(|error| error.context(NAME))
    }

    fn map_for(&mut self, image: ImageView<'_>) -> Result<ImageView<'_>> {
        let size = self.size.unwrap_or(image.size());
        self.map.take_if(|map| map.size() != size);
        let new = || PlaceMap::new(self.real, Rotation::NONE, self.ideal, size);
        self.map.get_or_insert_with(new).on(image.device())
    }
}

/// [`Undistort`] for a single image.
pub fn undistort<'a>(image: impl Into<ImageView<'a>>, options: &UndistortOptions) -> Result<Image> {
    Undistort::new(options).map_err(|error| error.context(NAME))?.apply(image)
}

impl Operation for Undistort {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Image(self.apply(image)?)])
    }
}

impl std::fmt::Debug for Undistort {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Undistort").field("camera", &self.real).finish_non_exhaustive()
    }
}
