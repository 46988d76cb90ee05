//! `lumat run` on frames.

use std::path::Path;

use lumat::{Device, FileFormat, Image, Pipeline, Result};
use serde_json::json;

use super::Arguments;
use super::jobs::Destination;
use super::products::{self, Products};
use crate::console;
use crate::console::JsonList;
use crate::profile::Profile;
use crate::video::Playback;

pub(super) fn run(
    arguments: &Arguments,
    mut pipeline: Pipeline,
    device: Device,
    profile: &Profile,
) -> Result<()> {
    let Arguments { input, output, video, limits, .. } = arguments;
    let bound: Vec<&Path> = arguments.with.iter().map(|it| it.1.as_path()).collect();
    let mut playback = Playback::open((&[input], &bound), device, (video, limits), profile)?;
    if let Some(output) = output {
        let extension = arguments.format.unwrap_or(FileFormat::Png).extension();
        playback.add_sink(output, extension, arguments.quality)?;
    }
    let (options, ends_in_tensor) =
        (arguments.write_options(), products::ends_in_tensor(&pipeline));
    let (mut list, mut has_warned) = (arguments.json.then(JsonList::default), false);

    let outcome = playback.play(&mut |playback, frames: Vec<Image>| {
        let mut products = playback.work("pipeline", || {
            Products::new(pipeline.run(&frames[0])?, pipeline.take_results())
        })?;
        playback.show(products.image.view())?;
        let (figures, mut written) = (std::mem::take(&mut products.figures), Vec::new());
        match output.as_ref().map(|path| (path, playback.file(0))) {
            Some((_, Some(path))) => {
                for (path, value) in products.files(&Destination::of_file(&path), ends_in_tensor)? {
                    let (file, options) = (path.clone(), options.clone());
                    playback.write_file(
                        &path,
                        Box::new(move || products::write(&file, value, &options)),
                    )?;
                    written.push(path);
                }
            }
            Some((path, None)) => {
                if let Some((name, _)) = products.others.first().filter(|_| !has_warned) {
                    let line =
                        format!("a video holds no @{name}; to get that too, write to a folder");
                    playback.printing(|| console::note(line));
                    has_warned = true;
                }
                playback.write(0, products.image, &options)?;
                written.push(path.clone());
            }
            None => {}
        }
        playback.printing(|| match &mut list {
            Some(list) => {
                let mut entry = super::report::to_json(playback.name(), device, &written, &figures);
                entry["frame"] = json!(playback.index);
                entry["timestamp"] = json!(playback.timestamp.as_secs_f64());
                entry["decoder"] = json!(playback.decoder().name());
                list.add(&entry)
            }
            None => figures.iter().try_for_each(|(name, figures)| {
                let print =
                    |line| console::print(format_args!("frame {}: {name} {line}", playback.index));
                figures.lines().into_iter().try_for_each(print)
            }),
        })?;
        playback.is_done = console::is_closed() && output.is_none() && !video.show;
        Ok(())
    });
    list.map_or(outcome.clone(), |list| list.finish(outcome))
}
