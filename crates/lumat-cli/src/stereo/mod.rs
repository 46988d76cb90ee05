//! `lumat stereo`: from a pair, or from folders of them, to disparity, depth and points.

mod flags;
mod making;
mod matcher;
mod pairs;
mod products;
mod report;
mod stream;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lumat::{Result, StereoCalibration};
use lumat_core::ensure;

use self::flags::{CALIBRATION, Flags, RECTIFIER};
use self::matcher::{Matcher, MatcherOptions};
use self::pairs::{Inputs, Pair};
use self::products::{Order, OutputOptions, Product};
use self::report::Report;
use self::workers::Workers;
use crate::batch::{self, Limits, Outputs, Progress};
use crate::device::DeviceOption;
use crate::picture;
use crate::video::{self, Screen, VideoFlags};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Try: lumat stereo @sample --preview disparity.png --truth @sample")]
pub(crate) struct Arguments {
    /// The left view, a folder or video of them, or @sample. Without RIGHT, both views side by side.
    left: PathBuf,
    /// The right view, or a folder or video of them.
    right: Option<PathBuf>,
    /// A calibration file, with which the pair is rectified. Repeat it if there are two. For
    /// folders of pairs, it may be a folder with a file for each.
    #[arg(long, value_name = "FILE")]
    calib: Vec<PathBuf>,
    /// True disparity, a folder of it, or @sample. Error rates are printed.
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// What the truth's values are divided by [default: 256 for 16 bits, else 1]
    #[arg(long, value_name = "N", requires = "truth")]
    truth_scale: Option<f64>,
    /// Do not check whether a pair is unrectified, swapped or outside the range.
    #[arg(long)]
    no_check: bool,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    limits: Limits,
    /// Print a JSON list with each pair's outputs, error rates, warnings and error.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    outputs: OutputOptions,
    #[command(flatten)]
    matcher: MatcherOptions,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    video: VideoFlags,
    /// Of a video, from 1 to 100 [default: 60]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=100))]
    quality: Option<u32>,
}

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    let Arguments { left, right, truth, flags, .. } = arguments;
    let inputs = Inputs { left: left.clone(), right: right.clone(), truth: truth.clone() };
    let is_video = video::is_wanted(left, arguments.outputs.paths(), &arguments.video);
    let is_batch = is_video || batch::are_folders(inputs.paths())?;
    let orders = arguments.outputs.orders(is_batch && arguments.video.frames != Some(1))?;
    ensure!(
        !orders.is_empty() || truth.is_some() || arguments.video.show,
        "there is nothing to do; name an output, as with -o disparity.pfm, or give --truth"
    );
    let mut families = arguments.matcher.families();
    if arguments.calib.iter().any(|path| !picture::is_sample(path)) {
        families.extend([CALIBRATION, RECTIFIER]);
    }
    flags.check_used_by(&families)?;
    let folder = arguments.calib.first().filter(|it| it.is_dir() && is_batch && !is_video);
    ensure!(folder.is_none() || arguments.calib.len() == 1, "a folder is the only --calib");
    let calibration = if folder.is_some() { None } else { calibration(arguments)? };
    for Order { product, destination } in &orders {
        ensure!(
            calibration.is_some()
                || folder.is_some()
                || !matches!(product, Product::Depth | Product::Cloud | Product::View(_)),
            "{}: the {} needs the cameras' calibration; add --calib FILE",
            destination.path.display(),
            product.name()
        );
    }
    let wants_confidence = orders.iter().any(|order| order.product == Product::Confidence);
    let matcher = Matcher::new(&arguments.matcher, flags, calibration.as_ref(), wants_confidence)?;

    let (pairs, mut read) = match is_batch {
        _ if is_video => (Vec::new(), Vec::new()),
        true => pairs::in_folders(&inputs, &orders)?,
        false => (vec![Pair::single(inputs.clone())], inputs.paths().map(Path::to_owned).collect()),
    };
    read.extend(arguments.calib.iter().cloned());
    let device = arguments.device.choose()?;
    let workers = Workers {
        device,
        read_options: arguments.limits.read_options(),
        truth_scale: arguments.truth_scale,
        is_batch,
        checks: !arguments.no_check,
        shows: arguments.video.show,
        range: matcher.range.clone(),
        calibration,
        calibrations: folder.map(PathBuf::as_path).zip(Some(flags.options(&CALIBRATION)?)),
        rectifier_options: flags.options(&RECTIFIER)?,
        rectifier: Mutex::default(),
        matcher: Mutex::new(matcher),
        orders: &orders,
        outputs: Outputs::new(&Vec::from_iter(read.iter().map(PathBuf::as_path)), Vec::new()),
    };
    if is_video {
        return stream::run(arguments, &workers);
    }
    let (screen, mut shown) = (arguments.video.show.then(Screen::new).transpose()?, None);
    let mut report = Report {
        pairs: &pairs,
        device,
        is_batch,
        writes_files: !orders.is_empty(),
        json: arguments.json.then(Vec::new),
        progress: Progress::new(pairs.len(), "pairs", is_batch),
        scored: Vec::new(),
        warned: 0,
    };
    let (threads, work) =
        (arguments.limits.threads(), |index, stream| workers.run(&pairs[index], stream));
    batch::run_in_order(pairs.len(), threads, device, &work, &mut |mut outcome| {
        shown = outcome.preview.take();
        report.add(outcome)
    });
    report.finish()?;
    screen.zip(shown).map_or(Ok(()), |(screen, image)| screen.show_still(image.view()))
}

/// The calibration that is named. The sample pair brings its own.
fn calibration(arguments: &Arguments) -> Result<Option<StereoCalibration>> {
    let sample = || lumat::sample_stereo_calibration(picture::STEREO_SIZE);
    match arguments.calib.as_slice() {
        [] => picture::is_sample(&arguments.left).then(sample).transpose(),
        [only] if picture::is_sample(only) => sample().map(Some),
        files => {
            let read =
                lumat::read_stereo_calibration(files, &arguments.flags.options(&CALIBRATION)?);
            read.map(Some).map_err(|error| flags::naming_flags(error, "calib"))
        }
    }
}
