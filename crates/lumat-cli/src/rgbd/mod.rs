//! `lumat rgbd`: from saved depth and colour, or from folders of them, to aligned frames and clouds.

mod frames;
mod products;
mod workers;

use std::path::{Path, PathBuf};

use lumat::{AlignTo, FillFrom, PointsOf, Result, RgbdProcessorOptions, Size};
use lumat_core::ensure;
use serde_json::json;

use self::frames::Frame;
use self::products::{Order, Product};
use self::workers::Workers;
use crate::batch::{self, Limits, Outputs, Progress};
use crate::console::io_error;
use crate::device::DeviceOption;
use crate::picture;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Bring depth to the colour camera's pixels, or colour to the depth camera's.
    #[command(after_help = "Try: lumat rgbd align @sample -o aligned.png --preview blend.png")]
    Align {
        /// The aligned depth, as 16-bit .png, .tiff or .npy. With --to depth, the aligned colour.
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// The format of the files in the folder of -o [default: png]
        #[arg(long, value_name = "EXTENSION", requires = "output")]
        format: Option<String>,
        /// The depth in false colours, blended over the colour, to check the alignment by eye.
        #[arg(long, value_name = "FILE")]
        preview: Option<PathBuf>,
        /// The camera whose pixels the results have.
        #[arg(long, value_name = "color|depth", default_value = "color")]
        to: AlignTo,
        #[command(flatten)]
        shared: Shared,
    },
    /// Make a point cloud in metres, with colour if there is any.
    #[command(after_help = "Try: lumat rgbd cloud @sample -o room.ply")]
    Cloud {
        /// The cloud, as binary .ply. In .npy or .tiff each pixel has its point, or NaN.
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// The format of the files in the folder of -o [default: ply]
        #[arg(long, value_name = "EXTENSION")]
        format: Option<String>,
        /// The camera that has a point for each of its pixels, and whose frame they are in.
        #[arg(long, value_name = "color|depth", default_value = "depth")]
        to: AlignTo,
        #[command(flatten)]
        shared: Shared,
    },
}

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Shared {
    /// Raw depth (16-bit PNG, TIFF, .npy or .raw), a folder of it, or @sample.
    depth: PathBuf,
    /// The colour frame, or a folder of them.
    #[arg(long, value_name = "FILE")]
    color: Option<PathBuf>,
    /// The calibration: JSON, `rs-enumerate-devices -c` text, ROS or Open3D. Repeat it for more files.
    #[arg(long, value_name = "FILE")]
    calib: Vec<PathBuf>,
    /// The depth was aligned to the colour before it was saved.
    #[arg(long)]
    aligned: bool,
    /// The metres in one count of depth [default: the calibration's, or 0.001]
    #[arg(long, value_name = "METRES")]
    unit: Option<f64>,
    /// The size of .raw depth, if the calibration has several modes.
    #[arg(long, value_name = "WxH")]
    depth_size: Option<Size>,
    /// The colour camera's mode, if the calibration has several and there is no --color.
    #[arg(long, value_name = "WxH")]
    color_size: Option<Size>,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    limits: Limits,
    /// Print a JSON list with each frame's outputs and error.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters, in their order")]
struct Filters {
    /// Shrink the depth by this factor, 2 to 8.
    #[arg(long, value_name = "N", alias = "decimate")]
    decimation: Option<u32>,
    /// Drop what is nearer.
    #[arg(long, value_name = "METRES")]
    min_distance: Option<f64>,
    /// Drop what is farther.
    #[arg(long, value_name = "METRES")]
    max_distance: Option<f64>,
    /// Smooth the depth, and keep its edges.
    #[arg(long)]
    spatial: bool,
    /// Fill holes from this neighbour.
    #[arg(long, value_name = "left|farthest|nearest")]
    fill: Option<FillFrom>,
}

pub(crate) fn main(command: &Command) -> Result<()> {
    let (Command::Align { shared, to, format, .. } | Command::Cloud { shared, to, format, .. }) =
        command;
    let is_batch = batch::are_folders([&shared.depth].into_iter().chain(&shared.color))?;
    let is_sample = picture::is_sample(&shared.depth);
    ensure!(
        is_sample || !shared.calib.is_empty(),
        "give the camera's calibration, with --calib FILE"
    );
    for path in shared.calib.iter().filter(|path| !picture::is_sample(path)) {
        path.metadata().map_err(|error| io_error(path.display(), &error))?;
    }
    let (result, output, preview) = match command {
        Command::Cloud { output, .. } => (Product::Cloud, Some(output), None),
        Command::Align { output, preview, .. } => {
            let result = if *to == AlignTo::Color { Product::Depth } else { Product::Color };
            (result, output.as_ref(), preview.as_ref())
        }
    };
    let wanted = [(result, output, format.as_deref()), (Product::Preview, preview, None)];
    let order = |(product, path, format): (_, Option<&PathBuf>, _)| {
        Some(Order::new(product, path?, format, is_batch))
    };
    let orders = wanted.into_iter().filter_map(order).collect::<Result<Vec<_>>>()?;
    ensure!(!orders.is_empty(), "there is nothing to do; name an output, as with -o aligned.png");
    ensure!(
        result != Product::Color || shared.color.is_some() || is_sample,
        "--to depth moves the colour frame; give it, with --color FILE"
    );

    let (frames, mut read) = match is_batch {
        true => frames::in_folders(&shared.depth, shared.color.as_deref(), &orders)?,
        false => {
            let inputs = [&shared.depth].into_iter().chain(&shared.color).cloned().collect();
            (vec![Frame::single(&shared.depth, shared.color.as_deref())], inputs)
        }
    };
    read.extend(shared.calib.iter().cloned());
    let device = shared.device.choose()?;
    let workers = Workers::new(
        shared,
        shared.filters.options(*to, result),
        device,
        &orders,
        Outputs::new(&Vec::from_iter(read.iter().map(PathBuf::as_path)), Vec::new()),
    );

    let mut progress = Progress::new(frames.len(), "frames", is_batch);
    let mut entries = shared.json.then(Vec::new);
    let work = |index: usize, stream| workers.run(&frames[index], stream);
    batch::run_in_order(frames.len(), shared.limits.threads(), device, &work, &mut |outcome| {
        let (frame, text) = (&frames[progress.done()], |path: &Path| path.display().to_string());
        match &mut entries {
            None => progress.wrote(&outcome.written),
            Some(entries) => entries.push(json!({
                "depth": text(&frame.depth),
                "color": frame.color.as_deref().map(text),
                "device": device.to_string(),
                "outputs": Vec::from_iter(outcome.written.iter().map(|it| text(it))),
                "error": outcome.error.as_ref().map(ToString::to_string),
            })),
        }
        progress.advance(outcome.error, true)
    });
    progress.finish(entries)
}

impl Filters {
    fn options(&self, to: AlignTo, result: Product) -> RgbdProcessorOptions {
        let points = if result == Product::Cloud { PointsOf::Aligned } else { PointsOf::None };
        let mut options = RgbdProcessorOptions::default().to(to).points(points);
        (options.min_distance, options.max_distance) = (self.min_distance, self.max_distance);
        (options.spatial, options.fill) = (self.spatial, self.fill);
        options.decimation(self.decimation.unwrap_or(1))
    }
}
