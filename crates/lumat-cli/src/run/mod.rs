//! `lumat run`: a pipeline on a picture, or on a folder of them.

mod figures;
mod jobs;
mod report;
mod workers;

use std::path::PathBuf;

use lumat::catalogue::PortKind;
use lumat::{FileFormat, Pipeline, Result, WriteOptions};
use lumat_core::{ensure, invalid};

use self::report::Report;
use self::workers::Workers;
use crate::batch::{Limits, Outputs, parse_format};
use crate::device::DeviceOption;
use crate::picture;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A picture, a folder of pictures, or @sample.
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
    /// The quality of JPEG output.
    #[arg(long, default_value_t = WriteOptions::default().jpeg_quality)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100))]
    quality: u32,
    #[command(flatten)]
    limits: Limits,
    /// Print a JSON list with each input's outputs, figures and error.
    #[arg(long)]
    json: bool,
}

fn parse_binding(text: &str) -> Result<(String, PathBuf)> {
    let (name, file) = text.split_once('=').ok_or_else(|| invalid!("write NAME=FILE"))?;
    Ok((name.into(), file.into()))
}

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    let text = &arguments.pipeline;
    ensure!(
        text.contains(['=', '|']) || FileFormat::from_path(text).is_err(),
        "`{text}` is a file's name, not a pipeline; write `lumat run INPUT -o OUTPUT 'STEPS'`"
    );
    // SAFETY: whoever types a command vouches for the CUDA that it names.
    let mut pipeline = unsafe { Pipeline::parse_with_user_code(text) }?;
    let mut ports = pipeline.steps().flat_map(|entry| entry.outputs());
    ensure!(
        arguments.output.is_some()
            || ports.any(|port| matches!(port.kind, PortKind::Scalars | PortKind::Records)),
        "this pipeline gives no figures to print; name a file or folder for its pictures with -o"
    );
    drop(ports);

    let jobs = jobs::plan(&arguments.input, arguments.output.as_deref(), arguments.format)?;
    let inputs = jobs.iter().map(|job| job.input.as_path());
    let inputs: Vec<_> = inputs.chain(arguments.with.iter().map(|it| it.1.as_path())).collect();
    let owned = |job: &jobs::Job| Some((job.destination.as_ref()?.path.clone(), job.input.clone()));
    let outputs = Outputs::new(&inputs, jobs.iter().filter_map(owned).collect());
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

    let workers = Workers {
        count: arguments.limits.threads(),
        device,
        read_options,
        write_options: WriteOptions::default().jpeg_quality(arguments.quality),
        outputs,
    };
    let mut report = Report::new(&jobs, device, arguments.input.is_dir(), arguments.json);
    workers.run(&jobs, pipeline, &mut |outcome| report.add(outcome));
    report.finish()
}
