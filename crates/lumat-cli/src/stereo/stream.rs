//! `lumat stereo` on frames: two videos, or one with both views side by side.

use std::path::{Path, PathBuf};

use lumat::{Result, WriteOptions};
use lumat_core::ensure;
use serde_json::json;

use super::Arguments;
use super::products::Product;
use super::workers::Workers;
use crate::console;
use crate::console::JsonList;
use crate::profile::Profile;
use crate::video::Playback;

pub(super) fn run(arguments: &Arguments, workers: &Workers<'_>) -> Result<()> {
    let Arguments { left, right, calib, video, limits, .. } = arguments;
    ensure!(arguments.truth.is_none(), "--truth scores pictures and folders, not video");
    let inputs: Vec<&Path> = [left].into_iter().chain(right).map(PathBuf::as_path).collect();
    let (others, profile) =
        (Vec::from_iter(calib.iter().map(PathBuf::as_path)), Profile::default());
    let mut playback =
        Playback::open((&inputs, &others), workers.device, (video, limits), &profile)?;
    for order in workers.orders {
        let extension = order.destination.extension.unwrap_or_default();
        playback.add_sink(&order.destination.path, extension, arguments.quality)?;
    }
    let (mut list, mut is_first) = (arguments.json.then(JsonList::default), true);
    let outcome = playback.play(&mut |playback, frames| {
        // The checks wait for the GPU, and what they find holds for every frame.
        let checks = std::mem::take(&mut is_first) && workers.checks;
        let (mut warnings, mut written) = (Vec::new(), Vec::new());
        let matched = playback.work("stereo", || {
            workers.find(
                (&frames[0], frames.get(1)),
                workers.calibration.clone(),
                checks,
                &mut warnings,
            )
        })?;
        if video.show {
            playback.show(workers.picture(Product::Preview, &matched)?.view())?;
        }
        for (sink, order) in workers.orders.iter().enumerate() {
            match playback.file(sink) {
                Some(path) => {
                    playback.write_file(&path, workers.writing(order.product, &path, &matched)?)?
                }
                None => playback.write(
                    sink,
                    workers.picture(order.product, &matched)?,
                    &WriteOptions::default(),
                )?,
            }
            written.push(playback.file(sink).unwrap_or(order.destination.path.clone()));
        }
        playback.printing(|| {
            warnings.iter().for_each(|warning| console::note(format_args!("warning: {warning}")));
            let Some(list) = &mut list else { return Ok(()) };
            list.add(&json!({
                "left": playback.name(),
                "frame": playback.index,
                "timestamp": playback.timestamp.as_secs_f64(),
                "device": workers.device.to_string(),
                "outputs": Vec::from_iter(written.iter().map(|path| path.to_string_lossy())),
                "warnings": warnings,
                "error": null,
            }))
        })
    });
    list.map_or(outcome.clone(), |list| list.finish(outcome))
}
