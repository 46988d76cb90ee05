//! Sliding a window over an image at many sizes, and turning the hits into boxes.
//!
//! All windows of all sizes are numbered. A hit is a key with its score above that number.

use bytemuck::{Pod, Zeroable};
use lumat_core::gpu::{Source, Table};
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{self, Candidates, key_parts};
use lumat_core::{ImageView, Records, Result, Size, arguments, cuda_source, ensure};

use super::boxes::MAX_BOXES;
use super::groups::GroupBoxes;
use crate::common::{HEADER, from_ordered};
use crate::frames::Kept;
use crate::reduce::reduce;

pub(super) static SCAN: Source = cuda_source!("scan.cuh", includes: [HEADER]);
static SOURCE: Source = cuda_source!("boxes_of_hits.cu", includes: [SCAN]);
static WRITE: BuiltIn = BuiltIn::new(&SOURCE, "boxes_of_hits");

const COLUMNS: &[&str; 5] = &["x", "y", "width", "height", "score"];

/// The windows at one size. As in scan.cuh.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Scan {
    /// The image's pixels to one of the scan's.
    pub(super) scale: f64,
    /// The number of the first window.
    pub(super) first: u32,
    /// The windows across and down, and the pixels between them.
    pub(super) windows: [u32; 2],
    pub(super) step: u32,
    /// How far they start outside.
    pub(super) padding: u32,
    /// What the image is resized to.
    size: [u32; 2],
    /// A window, in the image's pixels.
    reach: [u32; 2],
    /// Whether places are f32 before they are rounded, as in OpenCV's cascades. That decides ties.
    is_single: u32,
}

fn whole(place: f64, is_single: bool) -> f64 {
    if is_single { f64::from(place as f32) } else { place }.round_ties_even()
}

impl Scan {
    /// None if the window does not fit, even with the padding.
    pub(super) fn new(
        image: Size,
        window: Size,
        (scale, is_single): (f64, bool),
        step: usize,
        padding: usize,
    ) -> Option<Self> {
        let rounded = |Size { width, height }, by: &dyn Fn(f64) -> f64| {
            [width, height].map(|side| whole(by(side as f64), is_single) as u32)
        };
        let (size, reach) = (rounded(image, &|it| it / scale), rounded(window, &|it| it * scale));
        let count = |side: u32, window: usize| {
            Some((side as usize + 2 * padding).checked_sub(window)? / step + 1)
        };
        let windows =
            [count(size[0], window.width)?, count(size[1], window.height)?].map(|it| it as u32);
        let (step, padding) = (step as u32, padding as u32);
        Some(Self {
            scale,
            first: 0,
            windows,
            step,
            padding,
            size,
            reach,
            is_single: is_single.into(),
        })
    }

    pub(super) fn size(&self) -> Size {
        Size::new(self.size[0] as usize, self.size[1] as usize)
    }

    /// The image at this size, in `memory` unless it is that already.
    pub(super) fn resized<'a>(
        &self,
        image: ImageView<'a>,
        memory: &'a mut Kept,
    ) -> Result<ImageView<'a>> {
        if self.size() == image.size() {
            return Ok(image);
        }
        let whole = memory.fit(image, image.size(), image.format())?;
        reduce(image, whole.crop_mut(self.size().into())?)?;
        whole.crop(self.size().into())
    }
}

/// The scans of one size of image, largest first.
pub(super) struct Scans {
    image: Size,
    pub(super) list: Table<Scan>,
    windows: usize,
}

impl Scans {
    /// Those in `kept`, unless the image has another size.
    pub(super) fn fit(
        kept: &mut Option<Self>,
        image: Size,
        plan: impl FnOnce() -> Vec<Scan>,
    ) -> Result<&Self> {
        if let Some(scans) = kept.take().filter(|it| it.image == image) {
            return Ok(kept.insert(scans));
        }
        let (mut list, mut windows) = (plan(), 0);
        for scan in &mut list {
            scan.first = windows as u32;
            windows += scan.windows[0] as usize * scan.windows[1] as usize;
        }
        ensure!(
            windows <= i32::MAX as usize,
            "{image} has over 2^31 windows; raise `scale`, or search it in parts"
        );
        Ok(kept.insert(Self { image, list: Table::new(list), windows }))
    }

    pub(super) fn candidates(&self, image: ImageView<'_>) -> Result<Candidates> {
        Candidates::beside(image, self.windows)
    }

    /// # Safety
    /// The hits have the numbers of different windows.
    pub(super) unsafe fn boxes_on_gpu(
        &self,
        mut hits: Candidates,
        neighbors: u32,
    ) -> Result<Records> {
        let (capacity, more) =
            (self.windows.min(MAX_BOXES), arguments![&self.list, self.list.len()]);
        // SAFETY: the caller vouches for the keys, and the kernel finds each in the list.
        let boxes = unsafe {
            hits.sort(capacity).and_then(|()| hits.records(&WRITE, COLUMNS, capacity, more))
        };
        GroupBoxes::default().neighbors(neighbors).within(&boxes?, Some(self.image))
    }

    pub(super) fn boxes_on_cpu(
        &self,
        image: ImageView<'_>,
        hits: Vec<u64>,
        neighbors: u32,
    ) -> Result<Records> {
        let boxes = lists::records(image, hits, COLUMNS, MAX_BOXES, |hit| {
            let (score, number) = key_parts(hit);
            let scan = self.list[self.list.partition_point(|it| it.first <= number) - 1];
            let (column, row) =
                ((number - scan.first) % scan.windows[0], (number - scan.first) / scan.windows[0]);
            let place = |index: u32| {
                whole(
                    (f64::from(index * scan.step) - f64::from(scan.padding)) * scan.scale,
                    scan.is_single > 0,
                )
            };
            [
                place(column),
                place(row),
                scan.reach[0].into(),
                scan.reach[1].into(),
                from_ordered(score).into(),
            ]
        });
        GroupBoxes::default().neighbors(neighbors).within(&boxes?, Some(self.image))
    }
}
