//! Laying one photo over another.

use lumat_core::operation::{Operation, Port, PortKind, Value, required_image};
use lumat_core::{
    Image, ImageView, Matrix, Operand, Records, Result, Scalars, ensure, options, plain_operation,
};
use lumat_imgproc::{WarpPerspective, warp_perspective};

use super::{FindHomography, MatchDescriptors, Orb, OrbOptions, find_homography, match_features};
use crate::checks::{debug_as_options, within};

const NAME: &str = "align_photo";

options! {
    /// The options of [`AlignPhoto`].
    pub struct AlignPhotoOptions {
        /// The most features of each photo.
        count: u32 = 2000,
        /// The ratio of `match_descriptors`.
        ratio: f64 = 0.8,
        /// The greatest error of an inlier, in pixels of the reference.
        threshold: f64 = 3.0,
        /// With fewer inliers it fails. Any four matches agree, and a few more by chance.
        min_inliers: u32 = 10,
    }
}

plain_operation! {
    "align_photo": AlignPhotoOptions => |options| AlignPhoto::new(&options), {
        operands: &[Port::new("reference", PortKind::Image)],
        outputs: &[
            Port::new("image", PortKind::Image),
            Port::new("inliers", PortKind::Records),
            Port::new("homography", PortKind::Scalars),
        ],
        keeps_buffers: true,
        samples: &["gray u8 160x120: reference=@input count=200"],
    }
    /// Warps a photo so that it lies over `reference`, at that one's size.
    ///
    /// This is `orb` on both, `match_descriptors`, `find_homography` and `warp_perspective`. It suits a
    /// flat subject, or photos taken from one spot, and waits for the homography.
    pub struct AlignPhoto {
        options: AlignPhotoOptions,
        detectors: [Orb; 2],
        fitting: FindHomography,
    }
}

/// What [`AlignPhoto`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct AlignedPhoto {
    /// The warped photo.
    pub image: Image,
    /// The matches that agree, from the photo to the reference.
    pub inliers: Records,
    /// The nine numbers of the matrix that does that.
    pub homography: Scalars,
}

impl AlignPhoto {
    /// Checks the options.
    pub fn new(options: &AlignPhotoOptions) -> Result<Self> {
        let fitting = FindHomography::default().threshold(options.threshold);
        fitting.check().and(within("ratio", options.ratio, 0.0..=1.0))?;
        within("min_inliers", options.min_inliers, 4..=u32::MAX)?;
        let detector = || Orb::new(&OrbOptions::default().count(options.count));
        Ok(Self { options: options.clone(), detectors: [detector()?, detector()?], fitting })
    }

    /// Warps `image` to lie over `reference`.
    pub fn apply<'a>(
        &mut self,
        image: impl Into<ImageView<'a>>,
        reference: impl Into<ImageView<'a>>,
    ) -> Result<AlignedPhoto> {
        self.align(image.into(), reference.into()).map_err(|error| error.context(NAME))
    }

    fn align(&mut self, image: ImageView<'_>, reference: ImageView<'_>) -> Result<AlignedPhoto> {
        let (own, theirs) =
            (self.detectors[0].detect(image)?, self.detectors[1].detect(reference)?);
        let matches =
            match_features(&own, &theirs, &MatchDescriptors::default().ratio(self.options.ratio))?;
        let (inliers, homography) = find_homography(&matches, &self.fitting)?;
        let (agreeing, needed) = (inliers.count()?, self.options.min_inliers as usize);
        ensure!(
            agreeing >= needed,
            "only {agreeing} of {} matches agree, and `min_inliers` is {needed}; if the photos show the same thing, raise `count`",
            matches.count()?
        );
        let warp = WarpPerspective::default().matrix(Matrix::new(3, homography.read()?)?);
        Ok(AlignedPhoto {
            image: warp_perspective(image, &warp.size(reference.size()))?,
            inliers,
            homography,
        })
    }
}

impl Operation for AlignPhoto {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let reference =
            required_image("reference", operands.first()).map_err(|it| it.context(NAME))?;
        let AlignedPhoto { image, inliers, homography } = self.apply(image, reference)?;
        Ok(vec![Value::Image(image), Value::Records(inliers), Value::Scalars(homography)])
    }
}

debug_as_options!(AlignPhoto);
