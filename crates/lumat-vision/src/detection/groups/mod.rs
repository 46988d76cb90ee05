//! Merging boxes that nearly coincide.

mod cpu;

use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::lists::over_list;
use lumat_core::operation::{Operation, Port, PortKind, Value, required_records};
use lumat_core::{
    Image, ImageView, Operand, Records, Result, SampleType, Size, arguments, cuda_source, options,
    plain_operation,
};

use super::boxes::{capacity_of, columns_of};
use crate::checks::within;
use crate::common::HEADER;
use crate::frames::numbers;
use crate::launches::listing_block;

static SOURCE: Source = cuda_source!("group_boxes.cu", includes: [HEADER]);
static LOAD: BuiltIn = BuiltIn::new(&SOURCE, "load_boxes");
static LINK: BuiltIn = BuiltIn::new(&SOURCE, "link_boxes");
static MERGE: BuiltIn = BuiltIn::new(&SOURCE, "merge_boxes");

const NAME: &str = "group_boxes";
const COLUMNS: &[&str] = &["x", "y", "width", "height", "score", "count"];
/// Room for group_boxes.cu's `Member`.
const MEMBER_WORDS: usize = 8;

options! {
    /// The options of [`group_boxes()`].
    pub struct GroupBoxes {
        /// A group needs more boxes than this. With 0, nothing is merged or dropped.
        neighbors: u32 = 1,
        /// How far the sides of like boxes may differ, as a share of their size, up to 10.
        epsilon: f64 = 0.2,
    }
}

plain_operation! {
    "group_boxes": GroupBoxes => Ok, {
        reads_image: false,
        operands: &[Port::new("boxes", PortKind::Records)],
        outputs: &[Port::new("boxes", PortKind::Records)],
        samples: &["gray u8: boxes=0,0,20,20;90,9,9,9;2,1,21,19"],
    }
    /// Replaces each group of like boxes by their mean, as rows of `x`, `y`, `width`, `height`, the best
    /// `score` and the `count` of boxes.
    ///
    /// Boxes are rounded to pixels, and need no score. A group that lies within a larger one is dropped,
    /// unless it has at least as many boxes, and 3 or more. Groups come in the order of their first boxes.
    /// It takes up to 65,536 boxes, and runs where they lie. This is OpenCV's `groupRectangles`, but for
    /// a mean that falls halfway between pixels.
    pub fn group_boxes(boxes: &Records, options: &GroupBoxes) -> Result<Records> {
        options.within(boxes, None).map_err(|error| error.context(NAME))
    }
}

impl Operation for GroupBoxes {
    fn run(&mut self, _: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let boxes = required_records("boxes", operands.first()).map_err(|it| it.context(NAME))?;
        Ok(vec![Value::Records(group_boxes(boxes, self)?)])
    }
}

impl GroupBoxes {
    /// The groups, cut to `image` if there is one.
    pub(super) fn within(&self, boxes: &Records, image: Option<Size>) -> Result<Records> {
        let (&Self { neighbors, epsilon }, (rows, found)) = (self, boxes.views());
        within("epsilon", epsilon, 0.0..=10.0)?;
        let (columns, capacity) = (columns_of(boxes, 4)?, capacity_of(boxes));
        let on_gpu = |_: &mut ()| {
            let mut members =
                Image::empty_beside(rows, (MEMBER_WORDS, capacity), numbers(SampleType::F64))?;
            let mut groups = Records::empty_beside(rows, COLUMNS, capacity)?;
            let ((target, count), Size { width, height }) =
                (groups.parts_mut(), image.unwrap_or_default());
            // SAFETY: there is a member, and room for a group, for each box.
            unsafe {
                LOAD.launch(
                    &[],
                    &over_list(capacity, 256),
                    &arguments![rows, found, columns.argument(), &mut members],
                )?;
                if neighbors > 0 {
                    LINK.launch(
                        &[],
                        &over_list(32 * capacity, 256),
                        &arguments![&mut members, capacity, found, epsilon],
                    )?;
                }
                let arguments = arguments![
                    &mut members,
                    found,
                    neighbors,
                    epsilon,
                    width,
                    height,
                    target,
                    count
                ];
                MERGE.launch(&[], &listing_block(), &arguments).map(|()| groups)
            }
        };
        on_device(rows.device(), &mut (), on_gpu, |()| {
            cpu::group(&columns.read(boxes)?, self, image)
        })
    }
}
