//! `lumat run`: a pipeline on a picture, or on a folder of them.

mod figures;
mod folder;
mod jobs;
mod outputs;
mod report;
mod workers;

use std::path::PathBuf;

use lumat::catalogue::PortKind;
use lumat::{FileFormat, Pipeline, ReadOptions, Result, WriteOptions};
use lumat_core::{ensure, invalid};

use self::outputs::Outputs;
use self::report::Report;
use self::workers::Workers;
use crate::device::DeviceOption;
use crate::picture;

/// More pictures at once than this cost memory and gain little.
const MOST_DEFAULT_JOBS: usize = 16;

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
    /// Refuse a picture with more pixels than this.
    #[arg(long, value_name = "COUNT", default_value_t = ReadOptions::default().max_pixels)]
    max_pixels: u64,
    /// How many pictures are in memory at once [default: one for each core, from 2 to 16]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
    /// Print a JSON list with each input's outputs, figures and error.
    #[arg(long)]
    json: bool,
}

fn parse_binding(text: &str) -> Result<(String, PathBuf)> {
    let (name, file) = text.split_once('=').ok_or_else(|| invalid!("write NAME=FILE"))?;
    Ok((name.into(), file.into()))
}

fn parse_format(text: &str) -> Result<FileFormat> {
    let extension = text.trim_start_matches('.');
    FileFormat::from_path(format!("picture.{extension}")).or_else(|_| extension.parse())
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
    let outputs = Outputs::new(&jobs, arguments.with.iter().map(|(_, file)| file.as_path()));
    let device = arguments.device.choose()?;
    let read_options = ReadOptions::default().max_pixels(arguments.max_pixels);
    for (name, file) in &arguments.with {
        let image = picture::read(file, &read_options)?.0.to(device)?;
        let earlier = pipeline.bind(name, image).map_err(|error| error.context("--with"))?;
        ensure!(earlier.is_none(), "--with: `{name}` is given twice; keep one");
    }
    if let Some(name) = pipeline.missing_inputs().next() {
        return Err(invalid!("@{name} is no result of an earlier step; add --with {name}=FILE"));
    }

    let default_count = lumat_core::cpu::threads().clamp(2, MOST_DEFAULT_JOBS);
    let workers = Workers {
        count: arguments.jobs.map_or(default_count, usize::from),
        device,
        read_options,
        write_options: WriteOptions::default().jpeg_quality(arguments.quality),
        outputs,
    };
    let mut report = Report::new(&jobs, device, arguments.input.is_dir(), arguments.json);
    workers.run(&jobs, pipeline, &mut |outcome| report.add(outcome));
    report.finish()
}
