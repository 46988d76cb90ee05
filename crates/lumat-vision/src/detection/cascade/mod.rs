//! Detection with cascades of boosted trees, on Haar or LBP features.

mod cpu;
mod cuda;
mod file;
mod model;
mod xml;

use std::path::PathBuf;

use lumat_core::kernel::on_device;
use lumat_core::operation::{Operation, Port, PortKind, Value};
use lumat_core::{
    ImageView, Operand, Records, Result, Size, WindowSize, invalid, options, plain_operation,
};

use self::model::Model;
use super::model_file;
use super::scans::{Scan, Scans};
use crate::checks::{debug_as_options, within};
use crate::frames::{Kept, check_bytes};

const NAME: &str = "cascade";

options! {
    /// The options of [`Cascade`].
    pub struct CascadeOptions {
        /// OpenCV's XML file of a Haar or LBP cascade, in its new form or its old one.
        model: Option<PathBuf> = None,
        /// What the window grows by from one size to the next, from 1.01 to 10.
        scale: f64 = 1.1,
        /// That of `group_boxes`, which OpenCV calls `minNeighbors`.
        neighbors: u32 = 3,
        /// The smallest box.
        min_size: Option<WindowSize> = None,
        /// The largest box.
        max_size: Option<WindowSize> = None,
    }
}

plain_operation! {
    "cascade": CascadeOptions => |options| Cascade::new(&options), {
        outputs: &[Port::new("boxes", PortKind::Records)],
        keeps_buffers: true,
        samples: &["gray u8: model=cascade.xml scale=1.5 neighbors=1"],
    }
    /// Finds faces, or whatever a cascade was trained on, as the boxes of `group_boxes`.
    ///
    /// A hit's score is the sum of the last stage, and only the best 65,536 are grouped. The image is u8,
    /// and colour is turned to gray. Every device gives the same boxes. They are those of OpenCV's
    /// `CascadeClassifier::detectMultiScale` with the same options, but for a rare hit that
    /// rounding decides. On a GPU it keeps up to 64 MiB of sums, or 4 to 12 bytes a pixel if that is more.
    pub struct Cascade {
        options: CascadeOptions,
        model: Model,
        scans: Option<Scans>,
        gray: Kept,
        memory: cuda::Memory,
    }
}

impl Cascade {
    /// Reads the model. Memory is taken by the first image, and kept while images are alike.
    pub fn new(options: &CascadeOptions) -> Result<Self> {
        within("scale", options.scale, 1.01..=10.0)?;
        let path =
            options.model.as_ref().ok_or_else(|| invalid!("give `model`, a cascade's XML file"))?;
        let (model, gray) = (model_file::read(path, file::parse)?, Kept::default());
        Ok(Self { options: options.clone(), model, scans: None, gray, memory: Default::default() })
    }

    /// The boxes in `image`, best first.
    pub fn detect<'a>(&mut self, image: impl Into<ImageView<'a>>) -> Result<Records> {
        self.find(image.into()).map_err(|error| error.context(NAME))
    }

    fn find(&mut self, image: ImageView<'_>) -> Result<Records> {
        check_bytes(image.format())?;
        let (image, model, options) = (self.gray.gray_of(image)?, &self.model, &self.options);
        let scans = Scans::fit(&mut self.scans, image.size(), || {
            plan(options, model.window, image.size())
        })?;
        on_device(
            image.device(),
            &mut self.memory,
            // SAFETY: the search appends each window at most once.
            |memory| unsafe {
                scans.boxes_on_gpu(cuda::search(model, image, scans, memory)?, options.neighbors)
            },
            |_| scans.boxes_on_cpu(image, cpu::search(model, image, scans)?, options.neighbors),
        )
    }
}

fn plan(options: &CascadeOptions, window: Size, image: Size) -> Vec<Scan> {
    let holds =
        |outer: Size, inner: Size| inner.width <= outer.width && inner.height <= outer.height;
    let (least, most) =
        (options.min_size.map_or(window, |it| it.0), options.max_size.map_or(image, |it| it.0));
    let scales = std::iter::successors(Some(1.0), |it| Some(it * options.scale));
    let sized = scales.map(|scale| {
        let side = |side: usize| (side as f64 * scale).round_ties_even() as usize;
        (f64::from(scale as f32), Size::new(side(window.width), side(window.height)))
    });
    let wanted = sized
        .take_while(|&(_, it)| holds(image, it))
        .filter(|&(_, it)| holds(it, least) && holds(most, it));
    wanted
        .filter_map(|(scale, _)| {
            Scan::new(image, window, (scale, true), if scale >= 2.0 { 1 } else { 2 }, 0)
        })
        .collect()
}

impl Operation for Cascade {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Records(self.detect(image)?)])
    }
}

debug_as_options!(Cascade);
