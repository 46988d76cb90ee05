//! `lumat bench`: operations timed as users call them, beside their floor and NPP.

mod floor;
mod host_time;
mod npp;
mod rgbd;
mod rig;
mod table;
mod timing;
mod transfers;
mod vision;
mod workloads;

use std::path::{Path, PathBuf};

use lumat::{Device, Image, Pipeline, ReadOptions, Result, Size};
use lumat_core::{ensure, invalid};
use serde_json::{Map, Value, json};

use self::floor::Floor;
use self::rig::{Measurement, Rig};
use self::workloads::{Input, WORKLOADS, Workload};
use crate::device::DeviceOption;
use crate::{console, picture};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The workloads to run, by name or as `resize_*` [default: all that the device can run]
    #[arg(value_name = "WORKLOAD")]
    names: Vec<String>,
    #[command(flatten)]
    device: DeviceOption,
    /// The size of every input, in place of each workload's own. Outputs keep their proportion.
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// What both sides of every input are multiplied by: 3.1623 gives ten times the pixels.
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, conflicts_with = "size")]
    scale: f64,
    /// The picture that the inputs are resized from [default: @sample]. Give it twice, left and then
    /// right, for the stereo workloads, which otherwise take the sample pair.
    #[arg(long = "image", value_name = "FILE")]
    images: Vec<PathBuf>,
    /// The model for the upscaling workloads, whose weights are otherwise noise.
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The model for `hog`, likewise.
    #[arg(long, value_name = "FILE")]
    hog_model: Option<PathBuf>,
    /// Use views with an odd width, at an odd offset in their images.
    #[arg(long)]
    odd: bool,
    /// Also time whole frames from host to host, on overlapping streams, and those of RGB-D cameras.
    #[arg(long)]
    transfers: bool,
    /// Print a JSON list.
    #[arg(long)]
    json: bool,
    /// List the workloads.
    #[arg(long)]
    list: bool,
}

/// What every measurement shares.
struct Setup {
    device: Device,
    /// 8-bit RGB, on the host.
    picture: Image,
    /// The right view, if the picture is the left one of a pair.
    right: Option<Image>,
    size: Option<Size>,
    scale: f64,
    model: Option<PathBuf>,
    hog_model: Option<PathBuf>,
    is_odd: bool,
    uses_npp: bool,
}

/// One line of results. Times are in microseconds.
struct Row {
    workload: &'static str,
    time: f64,
    floor: f64,
    npp: Option<f64>,
    /// For the table.
    remark: String,
    /// An object of further fields, for JSON.
    details: Value,
}

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    if arguments.list {
        return all_names().try_for_each(console::print);
    }
    for pattern in &arguments.names {
        if !all_names().any(|name| matches(pattern, name)) {
            let known = all_names().collect::<Vec<_>>().join(", ");
            return Err(invalid!("there is no workload `{pattern}`; there are: {known}"));
        }
    }
    ensure!(arguments.images.len() <= 2, "--image is given once, or twice for a stereo pair");
    ensure!((0.01..=100.0).contains(&arguments.scale), "--scale is from 0.01 to 100");
    let is_named = |name| arguments.names.iter().any(|pattern| matches(pattern, name));
    let is_chosen = |name| arguments.names.is_empty() || is_named(name);

    let device = arguments.device.choose()?;
    let mut workloads = Vec::new();
    for workload in WORKLOADS.iter().filter(|workload| is_chosen(workload.name)) {
        let can_run = device != Device::Cpu || !workload.needs_gpu;
        ensure!(can_run || !is_named(workload.name), "{} runs CUDA; use a GPU", workload.name);
        workloads.extend(can_run.then_some(workload));
    }
    if cfg!(debug_assertions) {
        console::note("this is a debug build, whose host code is slow; build with --release");
    }
    let read = |path: &Path| rgb8(&picture::read(path, &ReadOptions::default())?.0);
    let picture = read(arguments.images.first().map_or(picture::SAMPLE_NAME.as_ref(), |it| it))?;
    let right = arguments.images.get(1).map(|path| read(path)).transpose()?;
    if let Some(right) = &right {
        let (left, right) = (picture.size(), right.size());
        ensure!(left == right, "the views of a pair have one size, not {left} and {right}");
    } else if !arguments.images.is_empty() && workloads.iter().any(|it| it.input == Input::Pair) {
        console::note("the stereo workloads take the sample pair; give --image twice for your own");
    }
    let setup = Setup {
        device,
        picture,
        right,
        size: arguments.size,
        scale: arguments.scale,
        model: arguments.model.clone(),
        hog_model: arguments.hog_model.clone(),
        is_odd: arguments.odd,
        // Some of NPP's functions need aligned rows, and a fault would end the run.
        uses_npp: device != Device::Cpu && !arguments.odd && lumat::npp::version().is_ok(),
    };

    let (mut rows, floor) = operations(&setup, &workloads)?;
    for case in host_time::CASES.iter().filter(|case| is_chosen(case.name)) {
        rows.push(case.measure(&setup).map_err(|error| error.context(case.name))?);
    }
    if arguments.transfers {
        rows.extend(transfers::measure(&setup).map_err(|error| error.context("transfers"))?);
    }
    match arguments.json {
        true => console::print_json(Value::from_iter(rows.iter().map(|row| to_json(row, device)))),
        false => table::print_table(device, &rows, floor),
    }
}

fn all_names() -> impl Iterator<Item = &'static str> {
    WORKLOADS.iter().map(|it| it.name).chain(host_time::CASES.iter().map(|it| it.name))
}

fn matches(pattern: &str, name: &str) -> bool {
    let pattern = pattern.to_lowercase().replace('-', "_");
    pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
}

fn rgb8(image: &Image) -> Result<Image> {
    let scale = 255.0 / image.sample().full_scale();
    Pipeline::parse(&format!("convert type=u8 scale={scale} | color to=rgb"))?.run(image)
}

fn operations(setup: &Setup, workloads: &[&Workload]) -> Result<(Vec<Row>, Option<Floor>)> {
    let measure = |workload: &&Workload| {
        let measured = Rig::new(setup, workload).and_then(|mut rig| {
            (workload.run)(&mut rig)?;
            Ok(rig.measurement)
        });
        measured.map_err(|error| error.context(workload.name))
    };
    let measurements = workloads.iter().map(measure).collect::<Result<Vec<_>>>()?;
    let Some(most_bytes) = measurements.iter().map(Measurement::bytes).max() else {
        return Ok((Vec::new(), None));
    };
    let floor = Floor::measure(setup.device, most_bytes).map_err(|error| error.context("floor"))?;
    let row = |(workload, measured): (&&Workload, Measurement)| Row {
        workload: workload.name,
        time: measured.time,
        floor: floor.microseconds(measured.bytes()),
        npp: measured.npp_time,
        remark: remark(workload, &measured),
        details: json!({
            "size": [measured.size.width, measured.size.height],
            "output_size": measured.output_size.map(|size| [size.width, size.height]),
            "bytes": measured.bytes(),
            "scratch_bytes": measured.scratch_bytes,
            "operations": measured.operations,
        }),
    };
    Ok((workloads.iter().zip(measurements).map(row).collect(), Some(floor)))
}

fn remark(workload: &Workload, measured: &Measurement) -> String {
    let mut text = match workload.input {
        Input::Depth => format!("{} depth", measured.size),
        _ => format!("{} {}", measured.size, workload.color),
    };
    if let Some(output) = measured.output_size.filter(|&size| size != measured.size) {
        text += &format!(" to {output}");
    }
    if workload.input == Input::Pair {
        text += " pair";
    }
    if let Some(bytes) = measured.scratch_bytes {
        text += &format!(", {:.1} MiB of scratch", bytes as f64 / f64::from(1 << 20));
    }
    if let Some(operations) = measured.operations {
        text += &format!(", {:.0} GFLOP/s", operations / measured.time / 1e3);
    }
    text
}

fn to_json(row: &Row, device: Device) -> Value {
    let common = json!({
        "workload": row.workload,
        "device": device.to_string(),
        "microseconds": row.time,
        "floor_microseconds": row.floor,
        "npp_microseconds": row.npp,
    });
    let fields = [&common, &row.details].into_iter().filter_map(Value::as_object).flatten();
    fields.map(|(name, value)| (name.clone(), value.clone())).collect::<Map<_, _>>().into()
}
