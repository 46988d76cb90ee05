//! ORB: FAST corners at several sizes, with a direction and a descriptor each.
//!
//! A candidate's key has its level, and then its response, as its score. So one sort orders them all.

mod cpu;
mod cuda;
mod pattern;

use lumat_core::kernel::on_device;
use lumat_core::lists::check_places;
use lumat_core::operation::{Operation, Port, PortKind, Value, check_mask, optional_image};
use lumat_core::{
    Descriptors, ImageView, Operand, PixelFormat, Records, Result, SampleType, Size, options,
    plain_operation,
};
use lumat_imgproc::{Gaussian, gaussian_into};

use super::fast::Search;
use crate::checks::{debug_as_options, within};
use crate::frames::{Kept, check_bytes};
use crate::reduce::reduce;

const NAME: &str = "orb";
const COLUMNS: &[&str] = &["x", "y", "size", "angle", "response", "level"];
const DESCRIPTOR_BYTES: usize = 32;
/// How far the turned pattern reaches.
const REACH: u32 = 19;
const LEVEL_BITS: u32 = 5;
const MAX_LEVELS: usize = 1 << LEVEL_BITS;

options! {
    /// The options of [`Orb`].
    pub struct OrbOptions {
        /// The most features, up to a million. Each level has its share.
        count: u32 = 500,
        /// What the sides are divided by from one level to the next, from 1.01 to 4.
        scale: f64 = 1.2,
        /// The most levels, up to 32.
        levels: u32 = 8,
        /// The pixels at each side of a level that have no features: at least 19.
        edge: u32 = 31,
        /// The threshold of `fast`.
        threshold: u32 = 20,
        /// Whether corners are ranked by Harris's response, and not by that of `fast`.
        harris: bool = true,
    }
}

plain_operation! {
    "orb": OrbOptions => |options| Orb::new(&options), {
        operands: &[Port::optional("mask", PortKind::Image)],
        outputs: &[Port::new("keypoints", PortKind::Records), Port::new("descriptors", PortKind::Descriptors)],
        keeps_buffers: true,
        samples: &["gray u8: edge=19"],
    }
    /// Finds ORB features: rows of `x`, `y`, `size`, `angle`, `response` and `level`, and a descriptor
    /// of 32 bytes for each.
    ///
    /// They come level by level, strongest first. Angles are degrees, clockwise. The image is u8, and
    /// colour is turned to gray. Every device gives the same features. Most are those of OpenCV's `ORB`,
    /// with descriptors that differ in a few bits at most, so the two match each other. The patch is
    /// always 31 pixels, and a bit always compares two.
    pub struct Orb {
        options: OrbOptions,
        gray: Kept,
        /// Each level but the first, and each blurred.
        images: Vec<[Kept; 2]>,
        memory: cuda::Memory,
    }
}

struct Level<'a> {
    search: Search<'a>,
    blurred: ImageView<'a>,
    /// The most features.
    share: usize,
}

impl Orb {
    /// Checks the options. Memory is taken by the first image, and kept while images are alike.
    pub fn new(options: &OrbOptions) -> Result<Self> {
        within("count", options.count, 1..=1_000_000)?;
        within("scale", options.scale, 1.01..=4.0)?;
        within("levels", options.levels, 1..=MAX_LEVELS as u32)?;
        within("edge", options.edge, REACH..=1 << 20)?;
        within("threshold", options.threshold, 0..=255)?;
        let images = (0..options.levels).map(|_| Default::default()).collect();
        Ok(Self {
            options: options.clone(),
            gray: Kept::default(),
            images,
            memory: Default::default(),
        })
    }

    /// The keypoints of `image`, and their descriptors.
    pub fn detect<'a>(
        &mut self,
        image: impl Into<ImageView<'a>>,
    ) -> Result<(Records, Descriptors)> {
        self.find(image.into(), None).map_err(|error| error.context(NAME))
    }

    /// Those where `mask`, one channel of u8, is not zero.
    pub fn detect_masked<'a>(
        &mut self,
        image: impl Into<ImageView<'a>>,
        mask: impl Into<ImageView<'a>>,
    ) -> Result<(Records, Descriptors)> {
        self.find(image.into(), Some(mask.into())).map_err(|error| error.context(NAME))
    }

    fn find(
        &mut self,
        image: ImageView<'_>,
        mask: Option<ImageView<'_>>,
    ) -> Result<(Records, Descriptors)> {
        check_bytes(image.format()).and(check_mask(image, mask)).and(check_places(image.size()))?;
        let (options, full) = (&self.options, image.size());
        let (edge, threshold) = (options.edge as usize, options.threshold as u8);
        let (mut image, mut levels) = (self.gray.gray_of(image)?, Vec::new());
        for (index, ([reduced, blurred], share)) in
            self.images.iter_mut().zip(shares(options)).enumerate()
        {
            let scale = f64::from(options.scale as f32).powi(index as i32) as f32;
            let side = |side: usize| (side as f32 / scale).round_ties_even() as usize;
            let size = Size::new(side(full.width), side(full.height));
            if index > 0 {
                if size.width.min(size.height) <= 2 * edge {
                    break;
                }
                let reduced = reduced.fit(image, size, image.format())?;
                reduce(image, reduced.view_mut())?;
                image = reduced.view();
            }
            let blurred = blurred.fit(image, image.size(), PixelFormat::GRAY8)?;
            gaussian_into(image, blurred.view_mut(), &Gaussian::default().size(7).sigma(2.0))?;
            let search = Search { image, mask, scale, threshold, suppression: true, edge };
            levels.push(Level { search, blurred: blurred.view(), share });
        }
        let count = options.count as usize;
        let mut found = (
            Records::empty_beside(image, COLUMNS, count)?,
            Descriptors::empty_beside(image, DESCRIPTOR_BYTES, SampleType::U8, count)?,
        );
        on_device(
            image.device(),
            &mut found,
            |found| cuda::find(&levels, options.harris, &mut self.memory, found),
            |found| cpu::find(&levels, options.harris, found),
        )?;
        Ok(found)
    }
}

/// They fall with the levels' sides, and add up to the count.
fn shares(options: &OrbOptions) -> impl Iterator<Item = usize> {
    let (factor, levels, mut left) =
        (1.0 / options.scale, options.levels as i32, options.count as usize);
    let first = left as f64 * (1.0 - factor) / (1.0 - factor.powi(levels));
    (0..levels).map(move |level| {
        let wanted = (first * factor.powi(level)).round() as usize;
        let share = if level + 1 < levels { wanted.min(left) } else { left };
        left -= share;
        share
    })
}

impl Level<'_> {
    /// How many of the strongest corners are ranked. So are all that tie with the last.
    fn ranked(&self, by_harris: bool) -> usize {
        self.share * if by_harris { 2 } else { 1 }
    }
}

impl Operation for Orb {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let found = optional_image("mask", operands.first()).and_then(|it| self.find(image, it));
        let (keypoints, descriptors) = found.map_err(|error| error.context(NAME))?;
        Ok(vec![Value::Records(keypoints), Value::Descriptors(descriptors)])
    }
}

debug_as_options!(Orb);
