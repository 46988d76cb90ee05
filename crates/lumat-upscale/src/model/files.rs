//! Opening a model's file, by its extension.

use std::path::Path;

use lumat_core::{Error, ErrorKind, Result, files};

use super::{Model, json, ncnn, tensors};

/// The largest supported network takes about 12 MiB as JSON.
const MAX_MEBIBYTES: u64 = 32;
/// Those that name a model in a folder. An ncnn model goes by its `.param`.
pub(super) const EXTENSIONS: [&str; 3] = ["safetensors", "param", "json"];

pub(super) fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Errors name the file.
pub(crate) fn load(path: &Path) -> Result<Model> {
    let refuse = |problem: &str| Err(Error::new(ErrorKind::Decode, problem));
    let is_cache = path.file_stem().is_some_and(|stem| extension_of(stem.as_ref()) == "json");
    let layers = match extension_of(path).as_str() {
        _ if path.is_dir() => refuse("this is a folder; give it as the model folder"),
        "json" => json::layers(&read(path)?),
        "safetensors" => tensors::layers(&read(path)?),
        "bin" if is_cache => refuse("this is another program's cache; give the .json beside it"),
        "param" | "bin" => {
            ncnn::layers(&read(&partner(path, "param"))?, &read(&partner(path, "bin"))?)
        }
        _ => refuse("a model is waifu2x's .json, ncnn's .param with its .bin, or .safetensors"),
    };
    layers.and_then(Model::new).map_err(|error| error.context(path.display()))
}

/// The file beside `path` with this extension, in the same letter case.
fn partner(path: &Path, extension: &str) -> std::path::PathBuf {
    let given = path.extension().unwrap_or_default().to_string_lossy();
    match given.eq_ignore_ascii_case(extension) {
        true => path.into(),
        false if given == given.to_uppercase() => path.with_extension(extension.to_uppercase()),
        false => path.with_extension(extension),
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    files::read_whole(path, MAX_MEBIBYTES, "vgg_7 or upconv_7")
        .map_err(|it| it.context(path.display()))
}

/// Without the mark that some editors put in front of UTF-8.
pub(super) fn unmarked(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
