//! From a rig's raw pictures to a pair whose rows line up.

mod bouguet;
mod calibration;
mod fit;
#[cfg(test)]
mod tests;

use calibration::Rectification;
pub use calibration::StereoCalibration;
use fit::{check_framing, check_size};
use lumat_core::operation::Declaration;
use lumat_core::{
    Device, Image, ImageView, Matrix, PixelFormat, Rect, Result, Size, Target, copy_into, ensure,
    invalid, options,
};
use lumat_imgproc::{InRange, Remap, WarpMethod, in_range, remap, remap_into};

use crate::Camera;
use crate::algebra::Rotation;
use crate::maps::check_disparity;
use crate::undistort::PlaceMap;

pub(crate) const DECLARATIONS: &[Declaration] = &[];
const NAME: &str = "rectify";

options! {
    /// The options of [`Rectifier`].
    pub struct RectifierOptions {
        /// From 0, which zooms until no border shows, to 1, which keeps every pixel. Unset, the
        /// calibration's own rectification is used if it has one, and else 0.
        alpha: Option<f64> = None,
        /// How pixels between the pictures' are found.
        method: WarpMethod = WarpMethod::Linear,
    }
}

/// Turns a rig's pictures into a pair in which a point lies in the same row of both.
///
/// It frames them as OpenCV's `stereoRectify` does with `CALIB_ZERO_DISPARITY`, and fisheyes as
/// `fisheye::stereoRectify`, whose `balance` is `alpha`. Each device gets its maps with its first
/// pair, and all devices give the same pixels. Pictures that are rectified already pass through.
#[derive(Debug)]
pub struct Rectifier {
    size: Size,
    rectification: Rectification,
    baseline: f64,
    reading: Remap,
    /// None if the pictures pass through.
    maps: Option<[PlaceMap; 2]>,
    /// That of the latest [`drop_border`](Self::drop_border).
    mask: Option<Image>,
}

impl Rectifier {
    /// `size` is that of one view. It is refused unless the calibration was made for it.
    pub fn new(
        calibration: &StereoCalibration,
        size: impl Into<Size>,
        options: &RectifierOptions,
    ) -> Result<Self> {
        Self::of_size(calibration, size.into(), options)
    }

    fn of_size(
        calibration: &StereoCalibration,
        size: Size,
        options: &RectifierOptions,
    ) -> Result<Self> {
        let alpha = options.alpha.unwrap_or(0.0);
        ensure!((0.0..=1.0).contains(&alpha), "alpha is from 0 to 1, not {alpha}");
        ensure!(size.area() > 0, "pictures of {size} have no pixels");
        let unturned = |cameras| Rectification { rotations: [Rotation::NONE; 2], cameras };
        let (own, real) = (calibration.rectification, calibration.cameras);
        // KITTI describes raw and rectified pictures in one file, and only their sizes differ.
        let own_size = own.and_then(|own| own.cameras[0].size);
        let is_processed =
            own_size == Some(size) && calibration.size().is_some_and(|it| it != size);
        if !is_processed {
            check_size(calibration, size, own_size)?;
        }
        let (mut rectification, passes) = match own {
            Some(own) if is_processed => (unturned(own.cameras), true),
            Some(own) if options.alpha.is_none() => {
                check_framing(real, own, size)?;
                (own, own == unturned(real))
            }
            _ if calibration.is_rectified() => (unturned(real), true),
            _ => (bouguet::rectify(calibration, size, alpha)?, false),
        };
        let output = rectification.cameras[0].size.unwrap_or(size);
        rectification.cameras = rectification.cameras.map(|camera| camera.with_size(output));
        let Rectification { rotations, cameras } = rectification;
        let map = |side: usize| PlaceMap::new(real[side], rotations[side], cameras[side], output);
        Ok(Self {
            size,
            rectification,
            baseline: calibration.baseline(),
            reading: Remap::default().method(options.method),
            maps: (!passes).then(|| [0, 1].map(map)),
            mask: None,
        })
    }

    /// Rectifies a pair where it lives, keeping the formats. What neither camera saw is 0.
    pub fn rectify<'a>(
        &mut self,
        left: impl Into<ImageView<'a>>,
        right: impl Into<ImageView<'a>>,
    ) -> Result<(Image, Image)> {
        let views = self.checked([left.into(), right.into()])?;
        let mut rectified = |side: usize| {
            let view = views[side];
            let Some(maps) = &mut self.maps else { return view.to(view.device()) };
            (maps[side].on(view.device()).and_then(|map| remap(view, map, None, &self.reading)))
                .map_err(|error| error.context(NAME))
        };
        Ok((rectified(0)?, rectified(1)?))
    }

    /// [`rectify`](Self::rectify), written to two targets.
    pub fn rectify_into<'a>(
        &'a mut self,
        left: impl Into<ImageView<'a>>,
        right: impl Into<ImageView<'a>>,
        left_target: impl Into<Target<'a>>,
        right_target: impl Into<Target<'a>>,
    ) -> Result<()> {
        let views = self.checked([left.into(), right.into()])?;
        let mut maps = self.maps.iter_mut().flatten();
        for (view, target) in views.into_iter().zip([left_target.into(), right_target.into()]) {
            let written = match maps.next().map(|map| map.on(view.device())).transpose()? {
                Some(map) => remap_into(view, map, None, target, &self.reading),
                None => copy_into(view, target),
            };
            written.map_err(|error| error.context(NAME))?;
        }
        Ok(())
    }

    /// A mask of the rectified left view: 255 where its camera saw something, and 0 in the border.
    pub fn mask(&mut self, device: Device) -> Result<Image> {
        let Some([left, _]) = &mut self.maps else {
            return Image::full(self.size, PixelFormat::GRAY8, device, 255);
        };
        let last = [self.size.width, self.size.height].map(|side| side as f64 - 0.5);
        in_range(left.on(device)?, -0.5, last, &InRange::default())
    }

    /// Makes `disparity` missing outside the [`mask`](Self::mask). A matcher takes the black border
    /// for part of the scene.
    pub fn drop_border<'a>(&mut self, disparity: impl Into<ImageView<'a>>) -> Result<Image> {
        let disparity = disparity.into();
        let mut dropped = || {
            check_disparity(disparity.format())?;
            let kept = self.mask.take().filter(|it| it.device() == disparity.device());
            let mask = kept.map_or_else(|| self.mask(disparity.device()), Ok)?;
            let mask = &*self.mask.insert(mask);
            let (size, expected) = (disparity.size(), mask.size());
            ensure!(
                size == expected,
                "the disparity is {size}, and the rectified views {expected}"
            );
            let mut result = Image::full(size, disparity.format(), disparity.device(), f64::NAN)?;
            copy_into(disparity, result.masked(mask)).map(|()| result)
        };
        dropped().map_err(|error| error.context("drop_border"))
    }

    /// Whether the pictures are rectified already, so that [`rectify`](Self::rectify) only copies.
    pub fn is_identity(&self) -> bool {
        self.maps.is_none()
    }

    /// OpenCV's Q, for [`disparity_to_depth`](crate::disparity_to_depth()) and
    /// [`disparity_to_points`](crate::disparity_to_points()). It gives metres, in the frame of the
    /// rectified left camera, and allows for principal points that differ (Middlebury's `doffs`).
    pub fn q(&self) -> Matrix {
        let [left, right] = self.rectification.cameras;
        let ([fx, fy], [cx, cy]) = (left.focal, left.center);
        Matrix::from([
            [1.0, 0.0, 0.0, -cx],
            [0.0, fx / fy, 0.0, -cy * fx / fy],
            [0.0, 0.0, 0.0, fx],
            [0.0, 0.0, 1.0 / self.baseline, (right.center[0] - cx) / self.baseline],
        ])
    }

    /// The left and the right camera of the rectified pair: pinholes, with its size.
    pub fn cameras(&self) -> [Camera; 2] {
        self.rectification.cameras
    }

    /// R1 and R2, which turn each real camera's frame into the rectified one's.
    pub fn rotations(&self) -> [Matrix; 2] {
        self.rectification.rotations.map(|rotation| rotation.0.into())
    }

    fn checked<'a>(&self, views @ [left, right]: [ImageView<'a>; 2]) -> Result<[ImageView<'a>; 2]> {
        ensure!(
            views.iter().all(|view| view.size() == self.size),
            "{NAME}: the rectifier was made for views of {}, and these are {} and {}",
            self.size,
            left.size(),
            right.size()
        );
        Ok(views)
    }
}

/// The left and the right half of a frame that holds both views, without a copy.
pub fn split_side_by_side<'a>(
    frame: impl Into<ImageView<'a>>,
) -> Result<(ImageView<'a>, ImageView<'a>)> {
    let frame = frame.into();
    let (width, height) = (frame.width() / 2, frame.height());
    let half = |x| frame.crop(Rect::new(x, 0, width, height));
    let halves = if frame.width() % 2 == 1 {
        Err(invalid!("{} has an odd width, and so no two equal halves; crop it", frame.size()))
    } else if frame.color().is_bayer() && width % 2 == 1 {
        Err(invalid!("the halves of this mosaic differ in their pattern; demosaic it first"))
    } else {
        half(0).and_then(|left| Ok((left, half(width)?)))
    };
    halves.map_err(|error| error.context("split_side_by_side"))
}
