//! Pairing each input with its output, under waifu2x-converter-cpp's names.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use lumat::{Error, FileFormat, Result, UpscaleMode, UpscaleOptions};
use lumat_core::ensure;

use super::flags::Arguments;
use crate::batch::folder::{self, Found};
use crate::batch::names_a_folder;
use crate::console::{self, io_error};
use crate::picture;

/// What `-o` was by default, in the fork and in the first release.
const AUTOMATIC: [&str; 2] = ["auto", "(auto)"];

pub(super) struct Job {
    pub(super) input: PathBuf,
    pub(super) output: PathBuf,
    /// Why the job cannot be done, if that is known already.
    pub(super) error: Option<Error>,
}

pub(super) enum Destination<'a> {
    Beside,
    Folder(&'a Path),
    File(PathBuf),
}

impl<'a> Destination<'a> {
    pub(super) fn new(arguments: &'a Arguments, input: &Path) -> Result<Self> {
        let is_pipe = |path: &Path| path == "-" || path.starts_with("/dev/stdout");
        ensure!(
            !arguments.output.as_deref().is_some_and(is_pipe),
            "-o takes a file or a folder, not standard output"
        );
        Ok(match &arguments.output {
            None => Self::Beside,
            Some(path) if AUTOMATIC.iter().any(|&word| path.as_os_str() == word) => Self::Beside,
            Some(path) if input.is_dir() || names_a_folder(path) => Self::Folder(path),
            Some(path) if path.extension().is_some() => Self::File(path.clone()),
            Some(path) => Self::File(path.with_added_extension(&arguments.output_format)),
        })
    }

    pub(super) fn format(&self, arguments: &Arguments) -> Result<FileFormat> {
        match self {
            Self::File(path) => FileFormat::from_path(path),
            _ => crate::batch::parse_format(&arguments.output_format),
        }
    }
}

/// What follows a name's stem.
fn suffix(arguments: &Arguments, options: &UpscaleOptions) -> String {
    let UpscaleOptions { mode, noise_level, scale_ratio, tta, .. } = *options;
    let only_if = |is_shown: bool, text: String| if is_shown { text } else { String::new() };
    let (denoises, scales) = (mode != UpscaleMode::Scale, mode != UpscaleMode::Noise);
    let has_first_names = arguments.input_file.is_some()
        || arguments.output.as_deref() == Some(AUTOMATIC[1].as_ref());
    if arguments.auto_naming == Some(false) {
        String::new()
    } else if has_first_names {
        format!("({mode})")
            + &only_if(denoises, format!("(Level{noise_level})"))
            + &only_if(scales, format!("(x{scale_ratio:.6})"))
    } else {
        String::from("_")
            + &only_if(denoises, format!("[L{noise_level}]"))
            + &only_if(scales, format!("[x{scale_ratio:.2}]"))
            + &only_if(tta, "[T]".into())
    }
}

struct Naming<'a> {
    folder: &'a Path,
    mirrors: bool,
    suffix: String,
    extension: &'a str,
}

impl Naming<'_> {
    /// With a `detail` of 1 the name keeps the input's extension, and with 2 its folders too.
    fn output(&self, relative: &Path, detail: usize) -> PathBuf {
        let mut name: OsString = match detail {
            0 => relative.file_stem().unwrap_or_default().into(),
            2 if !self.mirrors => relative.iter().collect::<Vec<_>>().join(OsStr::new("_")),
            _ => relative.file_name().unwrap_or_default().into(),
        };
        name.push(&self.suffix);
        if detail == 0 || Path::new(&name).extension() != Some(self.extension.as_ref()) {
            name.push(format!(".{}", self.extension));
        }
        let below = relative.parent().filter(|_| self.mirrors).unwrap_or("".as_ref());
        self.folder.join(below).join(name)
    }

    /// Those that would share a name, in any letter case, all get a longer one.
    fn outputs(&self, found: &[Found]) -> Vec<PathBuf> {
        let key = |path: &Path| path.to_string_lossy().to_lowercase();
        let mut outputs: Vec<_> = found.iter().map(|it| self.output(&it.relative, 0)).collect();
        let mut seen = HashSet::new();
        let in_two_folders: HashSet<_> = (found.iter())
            .filter_map(|it| it.relative.file_name().map(|name| key(name.as_ref())))
            .filter(|name| !seen.insert(name.clone()))
            .collect();
        let mut counts = HashMap::<_, usize>::new();
        outputs.iter().for_each(|output| *counts.entry(key(output)).or_default() += 1);
        for (output, Found { relative, .. }) in outputs.iter_mut().zip(found) {
            if counts[&key(output)] > 1 {
                let name = key(relative.file_name().unwrap_or_default().as_ref());
                *output = self.output(relative, 1 + usize::from(in_two_folders.contains(&name)));
            }
        }
        outputs
    }
}

/// The jobs, and every picture that was found.
pub(super) fn plan(
    arguments: &Arguments,
    options: &UpscaleOptions,
    input: &Path,
    destination: Destination<'_>,
) -> Result<(Vec<Job>, Vec<PathBuf>)> {
    let is_sample = picture::is_sample(input);
    let is_folder =
        !is_sample && input.metadata().map_err(|error| io_error(input.display(), &error))?.is_dir();
    let is_our_form = arguments.path.is_some();
    let (folder, mirrors) = match destination {
        Destination::Folder(path) => (path, arguments.generate_subdir.unwrap_or(is_our_form)),
        _ if is_folder => (input, true),
        _ => (input.parent().unwrap_or(input), true),
    };
    let (suffix, extension) = (suffix(arguments, options), &arguments.output_format);
    let naming = Naming { folder, mirrors, suffix, extension };
    if !is_folder {
        let name =
            if is_sample { "sample".as_ref() } else { input.file_name().unwrap_or_default() };
        let output = match destination {
            Destination::File(path) => path,
            _ => naming.output(name.as_ref(), 0),
        };
        return Ok((vec![Job { input: input.into(), output, error: None }], vec![input.into()]));
    }

    ensure!(
        folder.is_dir() || !folder.exists(),
        "the input is a folder, so -o takes a folder, not the file {}",
        folder.display()
    );
    let recurses = arguments.recursive_directory.unwrap_or(is_our_form);
    let mut found = match recurses {
        true => folder::pictures(input, &[(folder, "is the output folder")]),
        false => folder::pictures_at_top(input),
    };
    let hint = if recurses { "" } else { "; -r 1 looks in the folders below" };
    ensure!(!found.is_empty(), "{} holds no pictures{hint}", input.display());
    let pictures = found.iter().map(|it| input.join(&it.relative)).collect();
    if folder.canonicalize().ok() == input.canonicalize().ok() {
        drop_earlier_results(&mut found);
    }
    let job =
        |(output, Found { relative, error })| Job { input: input.join(relative), output, error };
    Ok((naming.outputs(&found).into_iter().zip(found).map(job).collect(), pictures))
}

/// The path less the suffix and the extension, if its name ends as those of results do.
fn source_of(result: &Path) -> Option<PathBuf> {
    let stem = result.file_stem()?.to_str().filter(|stem| stem.ends_with([']', ')']))?;
    let starts = ["_[L", "_[x", "(noise", "(scale)"].iter().filter_map(|start| stem.rfind(start));
    Some(result.with_file_name(&stem[..starts.max()?]))
}

/// Leaves out the results of earlier runs that lie beside their inputs.
fn drop_earlier_results(found: &mut Vec<Found>) {
    let names = |it: &Found| [it.relative.clone(), it.relative.with_extension("")];
    let sources: HashSet<_> = found.iter().flat_map(names).collect();
    let is_result =
        |it: &mut Found| source_of(&it.relative).is_some_and(|it| sources.contains(&it));
    let results: Vec<_> = found.extract_if(.., is_result).collect();
    if let Some(example) = results.first() {
        let (count, example) = (results.len(), example.relative.display());
        console::note(format_args!("skipping {count} earlier result(s), as {example}"));
    }
}
