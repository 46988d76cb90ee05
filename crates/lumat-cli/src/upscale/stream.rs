//! `lumat upscale` on frames.

use std::path::Path;

use lumat::{FileFormat, Result, Upscale};
use lumat_core::invalid;
use serde_json::json;

use super::workers::Enlarger;
use super::{Arguments, choose_device, observer};
use crate::console;
use crate::console::JsonList;
use crate::profile::Profile;
use crate::video::Playback;

pub(super) fn run(arguments: &Arguments, input: &Path) -> Result<()> {
    let Arguments { output, video, limits, .. } = arguments;
    if output.is_none() && !video.show {
        return Err(invalid!("a video needs an output; add -o out.mp4, -o FOLDER/ or --show"));
    }
    let (device, profile) = (choose_device(arguments)?, Profile::default());
    let mut playback = Playback::open((&[input], &[]), device, (video, limits), &profile)?;
    if let Some(output) = output {
        playback.add_sink(output, &arguments.output_format, arguments.quality())?;
    }
    // A video has no alpha, like JPEG, and takes any size and type, like an array.
    let file = output.as_ref().and_then(|_| playback.file(0));
    let format = file.map(FileFormat::from_path).transpose()?;
    let options = arguments.options(format.unwrap_or(FileFormat::Jpeg));
    let enlarger = Enlarger {
        upscale: Upscale::with_observer(&options, observer(true, false))?.into(),
        device,
        format: format.unwrap_or(FileFormat::Npy),
        max_pixels: limits.read_options().max_pixels,
        note: &|line| console::note(line),
        peak: 0.into(),
    };
    enlarger.name_models();
    let (options, mut list) = (arguments.write_options(), arguments.json.then(JsonList::default));
    let outcome = playback.play(&mut |playback, mut frames| {
        let (image, plan) = playback.work("upscale", || enlarger.enlarge(frames.swap_remove(0)))?;
        playback.show(image.view())?;
        output.as_ref().map_or(Ok(()), |_| playback.write(0, image, &options))?;
        let Some(list) = &mut list else { return Ok(()) };
        let written = output.as_ref().map(|path| playback.file(0).unwrap_or(path.clone()));
        let mut entry =
            super::to_json(playback.name(), written.as_deref(), &Ok(Some(plan)), device);
        entry["frame"] = json!(playback.index);
        playback.printing(|| list.add(&entry))
    });
    list.map_or(outcome.clone(), |list| list.finish(outcome))
}
