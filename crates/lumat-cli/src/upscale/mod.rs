//! `lumat upscale`: waifu2x on a picture, on a folder of them, or on frames.

mod flags;
mod jobs;
mod stream;
mod workers;

use std::cell::Cell;
use std::path::Path;
use std::time::Instant;

use lumat::{Device, Error, FileFormat, Result, Stream, Upscale, UpscaleEvent, UpscalePlan};
use lumat_core::invalid;
use serde_json::json;

pub(crate) use self::flags::Arguments;
use self::jobs::Destination;
use self::workers::{Enlarger, Workers};
use crate::batch::{self, Outputs, Progress, SECONDS_PER_LINE};
use crate::console;
use crate::video::{self, Screen};

type Outcome = Result<Option<UpscalePlan>>;

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    let Arguments { path, input, input_file, .. } = arguments;
    let Some(input) = path.as_ref().or(input.as_ref()).or(input_file.as_ref()) else {
        return if arguments.list_processor { list_processors() } else { list_formats() };
    };
    console::set_quiet(arguments.silent || arguments.log_level <= 1);
    if video::is_wanted(input, arguments.output.as_deref().into_iter(), &arguments.video) {
        return stream::run(arguments, input);
    }
    let screen = arguments.video.show.then(Screen::new).transpose()?;
    let destination = Destination::new(arguments, input)?;
    let format = destination.format(arguments)?;
    let options = arguments.options(format);
    let (jobs, pictures) = jobs::plan(arguments, &options, input, destination)?;
    let device = choose_device(arguments)?;
    if format == FileFormat::WebP && matches!(arguments.image_quality, Some(0..=100)) {
        console::note("WebP is written losslessly, whatever the quality");
    }
    let observer = observer(input.is_dir(), arguments.log_level == 4);
    let upscale = Upscale::with_observer(&options, observer)?;

    let mut progress = Progress::new(jobs.len(), "pictures", input.is_dir());
    let inputs: Vec<_> = pictures.iter().map(|path| path.as_path()).collect();
    let planned = jobs.iter().map(|job| (job.output.clone(), job.input.clone()));
    let workers = Workers {
        enlarger: Enlarger {
            upscale: upscale.into(),
            device,
            format,
            max_pixels: arguments.limits.read_options().max_pixels,
            note: &progress.notes(),
            peak: 0.into(),
        },
        resumes: arguments.resume,
        read_options: arguments.limits.read_options(),
        write_options: arguments.write_options(),
        outputs: Outputs::new(&inputs, planned.collect()),
    };
    workers.enlarger.name_models();
    let work =
        |index: usize, stream: Result<Stream>| stream?.scope(|| workers.process(&jobs[index]));
    let (mut entries, mut kept) = (Vec::new(), 0);
    batch::run_in_order(jobs.len(), arguments.limits.threads(), device, &work, &mut |outcome| {
        let job = &jobs[progress.done()];
        entries.extend(
            arguments.json.then(|| {
                to_json(&job.input.to_string_lossy(), Some(&job.output), &outcome, device)
            }),
        );
        match outcome {
            Ok(Some(_)) => progress.wrote(std::slice::from_ref(&job.output)),
            Ok(None) => kept += 1,
            Err(_) => {}
        }
        progress.advance(outcome.err(), true)
    });
    if kept > 0 {
        progress.note(format_args!("skipped {kept} picture(s) whose output was there already"));
    }
    progress.finish(arguments.json.then_some(entries))?;
    screen.map_or(Ok(()), |screen| screen.show_still(lumat::imread(&jobs[0].output)?.view()))
}

/// In a folder, progress is counted in pictures.
fn observer(is_folder: bool, tells_all: bool) -> impl Fn(UpscaleEvent<'_>) + Send {
    let last_line = Cell::new(Instant::now());
    move |event| {
        let is_due = !is_folder && last_line.get().elapsed().as_secs() >= SECONDS_PER_LINE;
        if tells_all || is_due || !matches!(event, UpscaleEvent::Block { .. }) {
            console::note(event);
            last_line.set(Instant::now());
        }
    }
}

fn processors() -> Vec<Device> {
    Device::gpus().unwrap_or_default().into_iter().chain([Device::Cpu]).collect()
}

fn list_processors() -> Result<()> {
    processors().into_iter().enumerate().try_for_each(|(number, device)| {
        let name = device.info().map(|info| format!(" ({})", info.name)).unwrap_or_default();
        console::print(format_args!("{number}: {device}{name}"))
    })
}

fn list_formats() -> Result<()> {
    FileFormat::ALL.iter().try_for_each(|format| console::print(format.extension()))
}

fn choose_device(arguments: &Arguments) -> Result<Device> {
    if arguments.force_opencl {
        console::note(
            "--force-OpenCL changes nothing: Lumat has no OpenCL, and uses CUDA or else the CPU",
        );
    }
    if arguments.disable_gpu {
        return Ok(Device::Cpu);
    }
    let Some(Ok(number)) = arguments.processor.map(usize::try_from) else {
        return arguments.device.choose();
    };
    let device = processors().get(number).copied();
    let device = device.ok_or_else(|| invalid!("there is no processor {number}; -l lists them"))?;
    device.check().map(|()| device)
}

fn to_json(
    input: &str,
    output: Option<&Path>,
    outcome: &Outcome,
    device: Device,
) -> serde_json::Value {
    let plan = outcome.as_ref().ok().copied().flatten();
    json!({
        "input": input,
        "device": device.to_string(),
        "outputs": Vec::from_iter(output.filter(|_| outcome.is_ok()).map(Path::to_string_lossy)),
        "skipped": matches!(outcome, Ok(None)),
        "size": plan.map(|plan| [plan.size.width, plan.size.height]),
        "precision": plan.map(|plan| plan.precision.name()),
        "blocks": plan.map(|plan| plan.blocks),
        "working_bytes": plan.map(|plan| plan.memory),
        "error": outcome.as_ref().err().map(Error::to_string),
    })
}
