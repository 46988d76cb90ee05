//! FAST corners.
//!
//! A pixel's *strength* is how far the best arc of nine on its circle lies above it, or below. A
//! corner's strength is past the threshold.

pub(super) mod cpu;
pub(super) mod cuda;

use lumat_core::kernel::on_device;
use lumat_core::lists::check_places;
use lumat_core::operation::{Operation, Port, PortKind, Value, check_mask, optional_image};
use lumat_core::{ImageView, Operand, Records, Result, Size, options, plain_operation};

use crate::checks::{debug_as_options, within};
use crate::common::host_records;
use crate::frames::{Kept, check_bytes};

const NAME: &str = "fast";
const COLUMNS: &[&str] = &["x", "y", "response"];
const RADIUS: usize = 3;

options! {
    /// The options of [`Fast`].
    pub struct FastOptions {
        /// How much brighter or darker the arc must be, up to 255.
        threshold: u32 = 10,
        /// Whether a corner must be stronger than its eight neighbours.
        suppression: bool = true,
        /// The most corners to give. Unset, there is room for all.
        count: Option<u32> = None,
    }
}

plain_operation! {
    "fast": FastOptions => |options| Fast::new(&options), {
        operands: &[Port::optional("mask", PortKind::Image)],
        outputs: &[Port::new("corners", PortKind::Records)],
        keeps_buffers: true,
        samples: &["gray u8: threshold=20", "rgb u8: mask=@gray.u8 suppression=false count=900"],
    }
    /// Finds corners by the FAST test, 9 of 16, as rows of `x`, `y` and `response` in the order of the
    /// pixels.
    ///
    /// The response is the greatest threshold at which the pixel is a corner. The image is u8, with
    /// fewer than 2³¹ pixels, and colour is turned to gray. On every device these are the corners of
    /// OpenCV's `FastFeatureDetector`.
    pub struct Fast {
        options: FastOptions,
        gray: Kept,
        marks: cuda::Marks,
    }
}

impl Fast {
    /// Checks the options. Memory is taken by the first image, and kept while images are alike.
    pub fn new(options: &FastOptions) -> Result<Self> {
        within("threshold", options.threshold, 0..=255)?;
        within("count", options.count.unwrap_or(1), 1..=u32::MAX)?;
        Ok(Self { options: options.clone(), gray: Kept::default(), marks: Default::default() })
    }

    /// The corners of `image`.
    pub fn detect<'a>(&mut self, image: impl Into<ImageView<'a>>) -> Result<Records> {
        self.find(image.into(), None).map_err(|error| error.context(NAME))
    }

    /// Those where `mask`, one channel of u8, is not zero.
    pub fn detect_masked<'a>(
        &mut self,
        image: impl Into<ImageView<'a>>,
        mask: impl Into<ImageView<'a>>,
    ) -> Result<Records> {
        self.find(image.into(), Some(mask.into())).map_err(|error| error.context(NAME))
    }

    fn find(&mut self, image: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<Records> {
        check_bytes(image.format()).and(check_mask(image, mask)).and(check_places(image.size()))?;
        let FastOptions { threshold, suppression, count } = self.options;
        let image = self.gray.gray_of(image)?;
        let search = Search {
            image,
            mask,
            scale: 1.0,
            threshold: threshold as u8,
            suppression,
            edge: RADIUS,
        };
        let capacity = search.most_corners().min(count.map_or(usize::MAX, |it| it as usize));
        let on_gpu = |marks: &mut cuda::Marks| marks.list(&search, capacity);
        on_device(image.device(), &mut self.marks, on_gpu, |_| {
            let corners = cpu::find(&search)?;
            let row = |it: &cpu::Corner| [it.x, it.y, u32::from(it.strength) - 1].map(f64::from);
            host_records(
                COLUMNS,
                &Vec::from_iter(corners.iter().take(capacity).flat_map(row)),
                corners.len(),
            )
        })
    }
}

impl Operation for Fast {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let corners = optional_image("mask", operands.first()).and_then(|it| self.find(image, it));
        Ok(vec![Value::Records(corners.map_err(|error| error.context(NAME))?)])
    }
}

debug_as_options!(Fast);

pub(super) struct Search<'a> {
    pub(super) image: ImageView<'a>,
    pub(super) mask: Option<ImageView<'a>>,
    /// The mask's pixels to one of the image's.
    pub(super) scale: f32,
    pub(super) threshold: u8,
    pub(super) suppression: bool,
    /// The pixels at each side that have no corners: at least the circle's radius.
    pub(super) edge: usize,
}

impl Search<'_> {
    pub(super) fn most_corners(&self) -> usize {
        let (Size { width, height }, step) = (self.image.size(), 1 + usize::from(self.suppression));
        width.div_ceil(step) * height.div_ceil(step)
    }
}
