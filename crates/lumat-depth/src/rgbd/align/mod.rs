//! Showing depth from the colour camera's place, and colour from the depth camera's.

mod cpu;
mod cuda;
mod projection;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::fmt;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::ChainOperation;
use lumat_core::{Image, ImageView, ImageViewMut, PixelFormat, Result, Size, Target, ensure};
use lumat_imgproc::{Remap, WarpMethod};
use projection::Projection;

use super::calibration::{RgbdCalibration, check_size};
use crate::camera::Rays;
use crate::maps::{RAW_DEPTH, check_raw_depth};
use crate::points::plain_floats;

/// Aligns the frames of one RGB-D camera, on the device where they live. Every device gives the same
/// pixels. It keeps its tables and working memory, so keep it for the next frame.
///
/// Depth is raw: one channel of u16, with 0 where there is none.
pub struct Aligner {
    calibration: RgbdCalibration,
    projection: Projection,
    tests_occlusion: bool,
    corners: Option<Rays>,
    centers: Option<Rays>,
    cpu: cpu::Memory,
    cuda: cuda::Memory,
    /// The depth that the colour camera sees.
    nearest: Option<Image>,
    places: Option<Image>,
}

impl Aligner {
    /// Nothing is computed before the first frame.
    pub fn new(calibration: &RgbdCalibration) -> Self {
        Self {
            calibration: *calibration,
            projection: Projection::new(calibration),
            tests_occlusion: true,
            corners: None,
            centers: None,
            cpu: cpu::Memory::default(),
            cuda: cuda::Memory::default(),
            nearest: None,
            places: None,
        }
    }

    /// Whether a point that is hidden from the colour camera goes without colour, which is the
    /// default. It is hidden if that camera sees something more than 5% nearer in its direction.
    /// Otherwise it takes the colour of what hides it, as in librealsense's `align`.
    #[must_use]
    pub fn occlusion(self, tests_occlusion: bool) -> Self {
        Self { tests_occlusion, ..self }
    }

    /// The cameras.
    pub fn calibration(&self) -> &RgbdCalibration {
        &self.calibration
    }

    /// The depth at each of the colour camera's pixels, or 0.
    ///
    /// A depth pixel covers the rectangle between its corners, and the nearest surface wins. As in
    /// librealsense, the values stay those that the depth camera measured.
    pub fn depth_to_color<'a>(&mut self, depth: impl Into<ImageView<'a>>) -> Result<Image> {
        self.depth_chain(depth.into()).and_then(Chain::finish).map_err(named)
    }

    /// [`depth_to_color`](Self::depth_to_color), written to `target`.
    pub fn depth_to_color_into<'a>(
        &'a mut self,
        depth: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        self.depth_chain(depth.into()).and_then(|it| it.write(target.into())).map_err(named)
    }

    /// The colour at each of the depth camera's pixels, in `color`'s own format: that of the pixel
    /// that sees its centre. It is 0 where there is no depth, or the colour camera does not see it.
    pub fn color_to_depth<'a>(
        &mut self,
        depth: impl Into<ImageView<'a>>,
        color: impl Into<ImageView<'a>>,
    ) -> Result<Image> {
        self.color_chain(depth.into(), color.into()).and_then(Chain::finish).map_err(named)
    }

    /// [`color_to_depth`](Self::color_to_depth), written to `target`.
    pub fn color_to_depth_into<'a>(
        &'a mut self,
        depth: impl Into<ImageView<'a>>,
        color: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        let chain = self.color_chain(depth.into(), color.into());
        chain.and_then(|it| it.write(target.into())).map_err(named)
    }

    /// Where the colour camera sees each depth pixel, as two channels of f32: its column divided by
    /// the width, and its row by the height, as in librealsense. They may lie outside 0 to 1, and are
    /// NaN for a pixel without depth, or one that is hidden.
    pub fn texture_coordinates<'a>(&mut self, depth: impl Into<ImageView<'a>>) -> Result<Image> {
        self.texture_chain(depth.into()).and_then(Chain::finish).map_err(named)
    }

    /// [`texture_coordinates`](Self::texture_coordinates), written to `target`.
    pub fn texture_coordinates_into<'a>(
        &'a mut self,
        depth: impl Into<ImageView<'a>>,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        self.texture_chain(depth.into()).and_then(|it| it.write(target.into())).map_err(named)
    }

    fn check(&self, depth: ImageView<'_>) -> Result<()> {
        check_raw_depth(depth.format())?;
        check_size("depth", depth.size(), self.calibration.depth_size())
    }

    fn depth_chain<'a>(&'a mut self, depth: ImageView<'a>) -> Result<Chain<'a>> {
        self.check(depth)?;
        let mut chain = Chain::new(depth);
        if !self.calibration.is_aligned() {
            let (size, this) = (self.calibration.color_size(), RefCell::new(self));
            chain
                .transform(size, RAW_DEPTH, move |depth, to| this.borrow_mut().splat(depth, to))?;
        }
        Ok(chain)
    }

    fn texture_chain<'a>(&'a mut self, depth: ImageView<'a>) -> Result<Chain<'a>> {
        self.check(depth)?;
        let (mut chain, extent) = (Chain::new(depth), self.projection.size);
        let this = RefCell::new(self);
        chain.transform(depth.size(), plain_floats(2)?, move |depth, target| {
            this.borrow_mut().locate(depth, extent, target)
        })?;
        Ok(chain)
    }

    fn color_chain<'a>(
        &'a mut self,
        depth: ImageView<'_>,
        color: ImageView<'a>,
    ) -> Result<Chain<'a>> {
        self.check(depth)?;
        check_size("colour", color.size(), self.calibration.color_size())?;
        ensure!(
            depth.device() == color.device(),
            "the depth is on {} and the colour on {}; copy one to the other's device",
            depth.device(),
            color.device()
        );
        let mut chain = Chain::new(color);
        if !self.calibration.is_aligned() {
            let mut places = kept(&mut self.places, depth, depth.size(), plain_floats(2)?)?;
            self.locate(depth, [1.0; 2], places.view_mut())?;
            let places = self.places.insert(places).view();
            Remap::default().method(WarpMethod::Nearest).extend(&mut chain, &[places.into()])?;
        }
        Ok(chain)
    }

    fn splat(&mut self, depth: ImageView<'_>, mut target: ImageViewMut<'_>) -> Result<()> {
        let Self { calibration, projection, corners, cpu, cuda, .. } = self;
        let rays =
            corners.get_or_insert_with(|| Rays::of_corners(&calibration.depth(), depth.size()));
        on_device(
            depth.device(),
            &mut target,
            |target| cuda.splat(projection, rays, depth, target),
            |target| cpu.splat(projection, rays, depth, target),
        )
    }

    /// Writes the colour pixel of each depth pixel, divided by `extent`.
    fn locate(
        &mut self,
        depth: ImageView<'_>,
        extent: [f32; 2],
        mut target: ImageViewMut<'_>,
    ) -> Result<()> {
        if self.tests_occlusion && !self.calibration.is_aligned() {
            let size = self.calibration.color_size();
            let mut nearest = kept(&mut self.nearest, depth, size, RAW_DEPTH)?;
            self.splat(depth, nearest.view_mut())?;
            self.nearest = Some(nearest);
        } else {
            self.nearest = None;
        }
        let Self { calibration, projection, centers, nearest, .. } = self;
        let rays =
            centers.get_or_insert_with(|| Rays::of_centers(&calibration.depth(), depth.size()));
        let nearest = nearest.as_ref().map(Image::view);
        on_device(
            depth.device(),
            &mut target,
            |target| cuda::locate(projection, rays, depth, nearest, extent, target),
            |target| cpu::locate(projection, rays, depth, nearest, extent, target),
        )
    }
}

/// Takes the image out of `slot` if it lives where `depth` does, and otherwise makes one.
fn kept(
    slot: &mut Option<Image>,
    depth: ImageView<'_>,
    size: Size,
    format: PixelFormat,
) -> Result<Image> {
    let image = slot.take().filter(|image| image.device() == depth.device());
    image.map_or_else(|| Image::empty_beside(depth, size, format), Ok)
}

fn named(error: lumat_core::Error) -> lumat_core::Error {
    error.context("align")
}

impl fmt::Debug for Aligner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Aligner");
        fields.field("calibration", &self.calibration).finish_non_exhaustive()
    }
}
