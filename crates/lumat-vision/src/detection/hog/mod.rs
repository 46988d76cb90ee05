//! Histograms of oriented gradients, and detection with a linear model of them.

mod blocks;
mod descriptor;
mod model;
mod scores;

pub use descriptor::{HogDescriptor, hog_descriptor, hog_descriptor_into};
use std::path::PathBuf;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{ChainOperation, Operation, Port, PortKind, Value};
use lumat_core::{
    Color, ImageView, Matrix, Operand, Records, Result, Size, ensure, options, plain_operation,
};
use lumat_imgproc::ConvertColor;

use self::blocks::{Blocks, CELL};
use self::model::Model;
use super::scans::{Scan, Scans};
use crate::checks::{debug_as_options, within};
use crate::frames::{Kept, check_bytes};

const NAME: &str = "hog";

options! {
    /// The options of [`Hog`].
    pub struct HogOptions {
        /// A text file with the weights and then the bias, or what OpenCV's `HOGDescriptor::save` wrote.
        model: Option<PathBuf> = None,
        /// Those numbers themselves, in place of a file.
        weights: Option<Matrix> = None,
        /// The model's window, in multiples of 8. Unset, it is the file's, or else 64x128 or 48x96.
        window: Option<Size> = None,
        /// The least score of a hit.
        threshold: f64 = 0.0,
        /// The pixels between windows, up to 256. Multiples of 8 are quickest.
        stride: u32 = 8,
        /// How far windows reach past the edges, into mirrored pixels, up to 256.
        padding: u32 = 0,
        /// What the sides are divided by from one size to the next, from 1 to 10.
        scale: f64 = 1.05,
        /// The most sizes, up to 1000.
        levels: u32 = 64,
        /// That of `group_boxes`, which OpenCV calls `groupThreshold`.
        neighbors: u32 = 2,
        /// Whether gradients are those of the pixels' square roots. Unset, it is as in the file, or true.
        gamma: Option<bool> = None,
    }
}

plain_operation! {
    "hog": HogOptions => |options| Hog::new(&options), {
        outputs: &[Port::new("boxes", PortKind::Records)],
        keeps_buffers: true,
        samples: &[
            "gray u8: window=16x16 scale=1.3 stride=4 padding=5 weights=1,-1,0,2,-2,1,0,-1,1,-1,0,2,-2,1,0,-1,1,-1,0,2,-2,1,0,-1,1,-1,0,2,-2,1,0,-1,1,-1,0,0",
        ],
    }
    /// Finds people, or whatever a linear model of HOG descriptors was trained on, as the boxes of
    /// `group_boxes`.
    ///
    /// The model is in the order of `hog_descriptor`, and none is built in: save the numbers of
    /// OpenCV's `getDefaultPeopleDetector`. The image is u8. Only the best 65,536 hits are grouped.
    /// Every device gives the same boxes. They are those of OpenCV's `HOGDescriptor::detectMultiScale`
    /// with the same options, but for hits that lie near the threshold.
    pub struct Hog {
        options: HogOptions,
        model: Model,
        scans: Option<Scans>,
        resized: Kept,
        blocks: Kept,
    }
}

impl Hog {
    /// Reads the model. Memory is taken by the first image, and kept while images are alike.
    pub fn new(options: &HogOptions) -> Result<Self> {
        ensure!(!options.threshold.is_nan(), "`threshold` must be a number");
        within("stride", options.stride, 1..=256)?;
        within("padding", options.padding, 0..=256)?;
        within("scale", options.scale, 1.0..=10.0)?;
        within("levels", options.levels, 1..=1000)?;
        let (model, [resized, blocks]) = (Model::of(options)?, Default::default());
        Ok(Self { options: options.clone(), model, scans: None, resized, blocks })
    }

    /// The boxes in `image`, best first.
    pub fn detect<'a>(&mut self, image: impl Into<ImageView<'a>>) -> Result<Records> {
        self.find(image.into()).map_err(|error| error.context(NAME))
    }

    fn find(&mut self, image: ImageView<'_>) -> Result<Records> {
        let mut chain = Chain::new(image);
        to_colors(&mut chain)?;
        let (image, model) = (chain.view()?, &self.model);
        let HogOptions { threshold, stride, padding, scale, levels, neighbors, .. } = self.options;
        // Windows that lie alike among the cells share their blocks.
        let (stride, shift) = (stride as usize, CELL.min(1 << stride.trailing_zeros()));
        let scans = Scans::fit(&mut self.scans, image.size(), || {
            let scales = std::iter::successors(Some(1.0), |it| (scale > 1.0).then_some(it * scale));
            let padding = (padding as usize).next_multiple_of(shift);
            scales
                .take(levels as usize)
                .map_while(|scale| {
                    let scan = |padding| {
                        Scan::new(image.size(), model.window, (scale, false), stride, padding)
                    };
                    // As in OpenCV, only the image itself may need the padding to hold a window.
                    scan(padding).filter(|_| scale == 1.0 || scan(0).is_some())
                })
                .collect()
        })?;
        let mut for_each_grid = |visit: &mut dyn FnMut(scores::Grid<'_>) -> Result<()>| {
            let mut largest = None;
            for scan in scans.list.iter() {
                let (level, padding) =
                    (scan.resized(image, &mut self.resized)?, scan.padding as usize);
                let phases = || (0..CELL).step_by(shift);
                for phase in phases().flat_map(|down| phases().map(move |across| [across, down])) {
                    let rest = |side: usize, at: usize| side + 2 * padding - phase[at];
                    let area = Size::new(rest(level.width(), 0), rest(level.height(), 1));
                    if area.width >= model.window.width && area.height >= model.window.height {
                        let origin = phase.map(|it| it as isize - padding as isize);
                        let blocks = Blocks::of(
                            level,
                            origin,
                            area,
                            model.gamma,
                            (*largest.get_or_insert(area), &mut self.blocks),
                        )?;
                        visit(scores::Grid {
                            blocks,
                            model,
                            scan,
                            phase,
                            threshold: threshold as f32,
                        })?;
                    }
                }
            }
            Ok::<_, lumat_core::Error>(())
        };
        on_device(
            image.device(),
            &mut for_each_grid,
            |for_each_grid| {
                let mut hits = scans.candidates(image)?;
                for_each_grid(&mut |grid| grid.on_gpu(&mut hits))?;
                // SAFETY: each window lies in one grid.
                unsafe { scans.boxes_on_gpu(hits, neighbors) }
            },
            |for_each_grid| {
                let mut hits = Vec::new();
                for_each_grid(&mut |grid| grid.on_cpu().map(|found| hits.extend(found)))?;
                scans.boxes_on_cpu(image, hits, neighbors)
            },
        )
    }
}

/// Gray or three colours, of u8.
fn to_colors(chain: &mut Chain<'_>) -> Result<()> {
    let (color, channels) = (chain.format().color(), chain.format().channels());
    if color.is_subsampled() || color.is_bayer() || channels % 2 == 0 {
        let to = if color == Color::GrayAlpha { Color::Gray } else { Color::Rgb };
        ConvertColor::default().to(to).extend(chain, &[])?;
    }
    check_bytes(chain.format())
}

impl Operation for Hog {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Records(self.detect(image)?)])
    }
}

debug_as_options!(Hog);
