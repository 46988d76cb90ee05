//! The files that can be made of a pair, and the options that name them.

use std::path::{Path, PathBuf};

use lumat::Result;
use lumat_core::{ensure, invalid};
use lumat_io::names::{self, Pattern};

use crate::batch::{Destination, names_a_folder};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Outputs (files; for many pairs, folders, and for pictures also videos)"
)]
pub(super) struct OutputOptions {
    /// Disparity in pixels: .pfm, KITTI's 16-bit .png, .npy or .tiff. A .ply file gets the cloud.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format of the files in the folder of -o [default: pfm]
    #[arg(long, value_name = "EXTENSION", value_parser = parse_extension, requires = "output")]
    format: Option<&'static str>,
    /// Disparity in colour, to look at.
    #[arg(long, value_name = "FILE")]
    preview: Option<PathBuf>,
    /// Depth in metres: .pfm, .npy or .tiff. Needs --calib.
    #[arg(long, value_name = "FILE")]
    depth: Option<PathBuf>,
    /// Coloured points in metres: .ply. Needs --calib.
    #[arg(long, value_name = "FILE")]
    cloud: Option<PathBuf>,
    /// How sure each disparity is, from 0 to 1: .pfm, .npy or .tiff. In .png, from 0 to 255.
    #[arg(long, value_name = "FILE")]
    confidence: Option<PathBuf>,
    /// Disparity as i16 sixteenths, as OpenCV and libSGM give it: .npy or .tiff.
    #[arg(long, value_name = "FILE")]
    x16: Option<PathBuf>,
    /// The two views as they are matched.
    #[arg(long, num_args = 2, value_names = ["LEFT", "RIGHT"], action = clap::ArgAction::Set)]
    rectified: Vec<PathBuf>,
}

fn parse_extension(text: &str) -> Result<&'static str> {
    let extension = Destination::parse_extension(text).ok();
    let known = extension.filter(|it| *it == "ply" || Product::Disparity.extensions().contains(it));
    known.ok_or_else(|| invalid!("write pfm, png, npy, tiff or ply"))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Product {
    Disparity,
    Preview,
    Depth,
    Cloud,
    Confidence,
    Sixteenths,
    /// The left view (0) or the right (1), rectified.
    View(usize),
}

impl Product {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Disparity => "disparity",
            Self::Preview => "preview",
            Self::Depth => "depth",
            Self::Cloud => "cloud",
            Self::Confidence => "confidence",
            Self::Sixteenths => "x16 disparity",
            Self::View(side) => ["left view", "right view"][side],
        }
    }

    /// The formats that hold it. The first is that of a folder's files.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Disparity => &["pfm", "png", "npy", "tiff"],
            Self::Depth => &["pfm", "npy", "tiff"],
            Self::Cloud => &["ply"],
            Self::Sixteenths => &["npy", "tiff"],
            Self::Confidence => &["pfm", "npy", "tiff", "png"],
            Self::Preview => &["png", "jpg", "webp", "bmp", "tiff", "ppm", "npy"],
            Self::View(_) => &["png", "jpg", "webp", "bmp", "tiff", "pgm", "ppm", "npy"],
        }
    }
}

/// A product, and where it goes.
pub(super) struct Order {
    pub(super) product: Product,
    pub(super) destination: Destination,
}

impl Order {
    fn new(
        product: Product,
        path: &Path,
        format: Option<&'static str>,
        is_batch: bool,
    ) -> Result<Self> {
        if names::has_video_extension(path) && !names_a_folder(path) {
            ensure!(
                matches!(product, Product::Preview | Product::Confidence | Product::View(_)),
                "{}: a video cannot hold the {}; name a folder for that, or use --preview",
                path.display(),
                product.name()
            );
            return Ok(Self { product, destination: Destination::new(path, None, "", false)? });
        }
        let is_batch = is_batch && Pattern::parse(path).is_none();
        let destination = Destination::new(path, format, product.extensions()[0], is_batch)?;
        let is_cloud = product == Product::Disparity && destination.extension == Some("ply");
        let product = if is_cloud { Product::Cloud } else { product };
        destination.check(product.name(), product.extensions())?;
        Ok(Self { product, destination })
    }
}

impl OutputOptions {
    /// Those that can be videos.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        let named = [&self.output, &self.preview, &self.confidence].into_iter().flatten();
        named.chain(&self.rectified).map(PathBuf::as_path)
    }

    /// What is asked for. With `is_batch`, there is a folder of pairs.
    pub(super) fn orders(&self, is_batch: bool) -> Result<Vec<Order>> {
        // The disparity is last, because a PNG file may refuse it.
        let wanted = [
            (Product::View(0), self.rectified.first(), None),
            (Product::View(1), self.rectified.get(1), None),
            (Product::Preview, self.preview.as_ref(), None),
            (Product::Confidence, self.confidence.as_ref(), None),
            (Product::Depth, self.depth.as_ref(), None),
            (Product::Cloud, self.cloud.as_ref(), None),
            (Product::Sixteenths, self.x16.as_ref(), None),
            (Product::Disparity, self.output.as_ref(), self.format),
        ];
        (wanted.into_iter())
            .filter_map(|(product, path, format)| {
                Some(Order::new(product, path?, format, is_batch))
            })
            .collect()
    }
}
