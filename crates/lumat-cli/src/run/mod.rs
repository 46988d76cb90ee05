//! `lumat run`: a pipeline on a picture, on a folder of them, or on frames.

mod drawing;
mod figures;
mod jobs;
mod products;
mod report;
mod stream;
mod workers;

use std::path::{Path, PathBuf};

use lumat::catalogue::PortKind;
use lumat::{Device, FileFormat, Pipeline, Result, VideoDecoder, WriteOptions};
use lumat_core::{ensure, invalid};

use self::report::Report;
use self::workers::Workers;
use crate::batch::folder::has_extension;
use crate::batch::{Limits, Outputs, parse_format};
use crate::device::DeviceOption;
use crate::profile::Profile;
use crate::video::{self, Screen, VideoFlags};
use crate::{console, picture};

const TIMELINE: &str = "lumat-profile.json";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A picture, a folder, a video, frames/%04d.png, rtsp://..., a camera as /dev/video2 or 2, or @sample.
    input: PathBuf,
    /// The steps, as 'resize size=1600x900 | gray'. `lumat ops` lists them. None converts the file.
    #[arg(default_value = "", hide_default_value = true)]
    pipeline: String,
    /// A file, whose extension picks the format, or a folder. Leave it out to get only figures.
    #[arg(short, long)]
    output: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceOption,
    /// Make FILE the pipeline's @NAME, as in 'add other=@NAME'.
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_binding)]
    with: Vec<(String, PathBuf)>,
    /// The format of the files in an output folder, as png or jpg [default: each input's]
    #[arg(long, value_name = "EXTENSION", value_parser = parse_format, requires = "output")]
    format: Option<FileFormat>,
    /// From 1 to 100 [default: 95 for JPEG, 60 for video]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=100))]
    quality: Option<u32>,
    #[command(flatten)]
    limits: Limits,
    /// Print a JSON list with each input's outputs, figures and error.
    #[arg(long)]
    json: bool,
    /// Print the time of each stage, and write their timeline for Perfetto or chrome://tracing.
    #[arg(long, value_name = "FILE.json", num_args = 0..=1, default_missing_value = TIMELINE)]
    profile: Option<String>,
    #[command(flatten)]
    video: VideoFlags,
}

impl Arguments {
    fn write_options(&self) -> WriteOptions {
        self.quality.into_iter().fold(WriteOptions::default(), WriteOptions::jpeg_quality)
    }

    /// The pipeline and the timeline's file. A bare `--profile` before the steps has taken them.
    fn steps_and_timeline(&self) -> Result<(&str, Option<&Path>)> {
        match self.profile.as_deref() {
            Some(steps) if !has_extension(steps.as_ref(), &["json"]) => {
                ensure!(self.pipeline.is_empty(), "--profile takes a .json file, not `{steps}`");
                Ok((steps, Some(TIMELINE.as_ref())))
            }
            timeline => Ok((&self.pipeline, timeline.map(Path::new))),
        }
    }
}

fn parse_binding(text: &str) -> Result<(String, PathBuf)> {
    let (name, file) = text.split_once('=').ok_or_else(|| invalid!("write NAME=FILE"))?;
    Ok((name.into(), file.into()))
}

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    let (text, timeline) = arguments.steps_and_timeline()?;
    ensure!(
        text.contains(['=', '|'])
            || (FileFormat::from_path(text).is_err() && !video::takes_frames(text.as_ref())),
        "`{text}` is a file's name, not a pipeline; write `lumat run INPUT -o OUTPUT 'STEPS'`"
    );
    // SAFETY: whoever types a command vouches for the CUDA that it names.
    let mut pipeline = unsafe { Pipeline::parse_with_user_code(text) }?;
    let mut ports = pipeline.steps().flat_map(|entry| entry.outputs());
    ensure!(
        arguments.output.is_some()
            || arguments.video.show
            || timeline.is_some()
            || ports.any(|port| matches!(port.kind, PortKind::Scalars | PortKind::Records)),
        "this pipeline gives no figures to print; name a file or folder for its pictures with -o"
    );
    drop(ports);

    let output = arguments.output.as_deref();
    let format = output.and_then(|it| FileFormat::from_path(it).ok()).or(arguments.format);
    let is_seen = output.is_some() || arguments.video.show;
    if let Some(drawing) = drawing::steps_for(&pipeline, format).filter(|_| is_seen) {
        // SAFETY: as above.
        pipeline = unsafe { Pipeline::parse_with_user_code(&format!("{pipeline}|{drawing}")) }?;
    }
    let jobs = (!video::is_wanted(&arguments.input, output.into_iter(), &arguments.video))
        .then(|| jobs::plan(&arguments.input, output, arguments.format))
        .transpose()?;
    let device = arguments.device.choose()?;
    let read_options = arguments.limits.read_options();
    for (name, file) in &arguments.with {
        let image = picture::read(file, &read_options)?.0.to(device)?;
        let earlier = pipeline.bind(name, image).map_err(|error| error.context("--with"))?;
        ensure!(earlier.is_none(), "--with: `{name}` is given twice; keep one");
    }
    if let Some(name) = pipeline.missing_inputs().next() {
        return Err(invalid!("@{name} is no result of an earlier step; add --with {name}=FILE"));
    }

    if let Some(timeline) = timeline {
        Outputs::new(&[&arguments.input], Vec::new()).claim(timeline, timeline)?;
    }
    let profile = timeline.map(|path| Profile::new(path, device)).transpose()?.unwrap_or_default();
    let outcome = match jobs {
        Some(jobs) => run_pictures(arguments, &jobs, pipeline, device, &profile),
        None => stream::run(arguments, pipeline, device, &profile),
    };
    outcome.and(profile.finish())
}

fn run_pictures(
    arguments: &Arguments,
    jobs: &[jobs::Job],
    pipeline: Pipeline,
    device: Device,
    profile: &Profile,
) -> Result<()> {
    let screen = arguments.video.show.then(Screen::new).transpose()?;
    let inputs = jobs.iter().map(|job| job.input.as_path());
    let inputs: Vec<_> = inputs.chain(arguments.with.iter().map(|it| it.1.as_path())).collect();
    let owned = |job: &jobs::Job| Some((job.destination.as_ref()?.path.clone(), job.input.clone()));
    let read_options = arguments.limits.read_options();
    let jpeg_decoders = match arguments.video.decoder {
        VideoDecoder::Nvjpeg => Some(vec![lumat::JpegDecoder::new(device, &read_options)?].into()),
        VideoDecoder::Nvdec => {
            return Err(invalid!("nvdec decodes video, not pictures; try nvjpeg"));
        }
        _ => None,
    };
    jpeg_decoders.iter().for_each(|_| console::note("decoder of JPEG files: nvjpeg"));
    let workers = Workers {
        count: arguments.limits.threads(),
        device,
        read_options,
        write_options: arguments.write_options(),
        outputs: Outputs::new(&inputs, jobs.iter().filter_map(owned).collect()),
        jpeg_decoders,
        keeps_image: screen.is_some(),
        profile,
    };
    let (mut report, mut shown) =
        (Report::new(jobs, device, arguments.input.is_dir(), arguments.json), None);
    workers.run(jobs, pipeline, &mut |mut outcome| {
        shown = outcome.image.take();
        report.add(outcome)
    });
    video::note_pictures_on_cpu(workers.decoded_on_cpu());
    report.finish()?;
    screen.zip(shown).map_or(Ok(()), |(screen, image)| screen.show_still(image.view()))
}
