//! Non-maximum suppression.

use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::lists::{self, Candidates, key, key_parts, over_list};
use lumat_core::operation::{Operation, Port, PortKind, Value, required_records};
use lumat_core::{
    ImageView, Operand, Records, Result, arguments, cuda_source, ensure, options, plain_operation,
};

use super::boxes::{NAMES, capacity_of, columns_of};
use crate::checks::within;
use crate::common::{HEADER, host_records, ordered};
use crate::launches::listing_block;

static SOURCE: Source = cuda_source!("suppress_boxes.cu", includes: [HEADER]);
static RANK: BuiltIn = BuiltIn::new(&SOURCE, "rank_boxes");
static SUPPRESS: BuiltIn = BuiltIn::new(&SOURCE, "suppress_boxes");

const NAME: &str = "suppress_boxes";

options! {
    /// The options of [`suppress_boxes()`].
    pub struct SuppressBoxes {
        /// The most that two kept boxes may overlap, as their intersection over their union.
        overlap: f64 = 0.5,
        /// A box needs a score above this.
        min_score: Option<f64> = None,
    }
}

plain_operation! {
    "suppress_boxes": SuppressBoxes => Ok, {
        reads_image: false,
        operands: &[Port::new("boxes", PortKind::Records)],
        outputs: &[Port::new("boxes", PortKind::Records)],
        samples: &["gray u8: boxes=0,0,20,20,0.5;90,9,9,9,-1;2,1,21,19,0.7"],
    }
    /// Non-maximum suppression: from the best `score` down, keeps each box that does not overlap one
    /// already kept.
    ///
    /// Rows have `x`, `y`, `width`, `height` and `score`, and are kept whole. With a `class`, only boxes
    /// of one class suppress each other. Of equal scores the first counts, and NaN is dropped. It takes up
    /// to 65,536 boxes, and runs where they lie. This is OpenCV's `dnn::NMSBoxes`.
    pub fn suppress_boxes(boxes: &Records, options: &SuppressBoxes) -> Result<Records> {
        options.thin(boxes).map_err(|error| error.context(NAME))
    }
}

impl Operation for SuppressBoxes {
    fn run(&mut self, _: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let boxes = required_records("boxes", operands.first()).map_err(|it| it.context(NAME))?;
        Ok(vec![Value::Records(suppress_boxes(boxes, self)?)])
    }
}

fn overlaps(a: &[f64; 6], b: &[f64; 6], most: f64) -> bool {
    let shared =
        |at: usize| ((a[at] + a[at + 2]).min(b[at] + b[at + 2]) - a[at].max(b[at])).max(0.0);
    let intersection = shared(0) * shared(1);
    (a[5] == b[5]) & (intersection > most * (a[2] * a[3] + b[2] * b[3] - intersection))
}

impl SuppressBoxes {
    fn thin(&self, boxes: &Records) -> Result<Records> {
        let (overlap, least) = (self.overlap, self.min_score.unwrap_or(f64::NEG_INFINITY));
        within("overlap", overlap, 0.0..=1.0)?;
        ensure!(!least.is_nan(), "`min_score` must be a number");
        let (columns, capacity, (rows, found)) =
            (columns_of(boxes, 5)?, capacity_of(boxes), boxes.views());
        let names: Vec<_> = match boxes.names() {
            [] => NAMES[..boxes.columns().clamp(5, NAMES.len())].to_vec(),
            names => names.iter().map(String::as_str).collect(),
        };
        let on_gpu = |_: &mut ()| {
            let (mut ranked, mut kept) = (
                Candidates::beside(rows, capacity)?,
                Records::empty_beside(rows, &names, capacity)?,
            );
            let ((keys, length), (target, count)) = (ranked.parts_mut(), kept.parts_mut());
            // SAFETY: each box in use gets one key, and has room among the kept.
            unsafe {
                RANK.launch(
                    &[],
                    &over_list(capacity, 256),
                    &arguments![rows, found, columns.argument(), least, keys, length],
                )?;
                ranked.sort(capacity)?;
                let (keys, length) = ranked.parts();
                let arguments =
                    arguments![rows, columns.argument(), keys, length, overlap, target, count];
                SUPPRESS.launch(&[], &listing_block(), &arguments).map(|()| kept)
            }
        };
        on_device(rows.device(), &mut (), on_gpu, |()| {
            let (sides, whole) = (columns.read(boxes)?, boxes.read()?);
            let scored = (0..).zip(&sides).filter(|(_, it)| it[4] > least);
            let mut keys = Vec::from_iter(
                scored.map(|(index, it): (u32, _)| key(ordered(it[4] as f32), !index)),
            );
            let (mut kept, mut rows) = (Vec::new(), Vec::new());
            for index in
                lists::best(&mut keys, capacity).iter().map(|&it| !key_parts(it).1 as usize)
            {
                if !kept.iter().any(|it| overlaps(it, &sides[index], overlap)) {
                    kept.push(sides[index]);
                    rows.extend(&whole[index]);
                }
            }
            host_records(&names, &rows, kept.len())
        })
    }
}
