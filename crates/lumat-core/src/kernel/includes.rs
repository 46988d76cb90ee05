//! The files that a user's source includes. NVRTC comes with no headers at all.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use lumat_cuda::nvrtc::Program;

use super::tokens::tokens;
use crate::gpu::{Source, headers};
use crate::{Result, cuda_source, ensure, files};

const MAX_FILE_MEBIBYTES: u64 = 16;
const PRELUDE: &str = "lumat_defines.cuh";

static GPU_MAT: Source = cuda_source!("compat/gpu_mat.cuh");
static INTEGERS: Source = cuda_source!("compat/integers.cuh");
static STANDARD: Source = cuda_source!("compat/standard.cuh");
static OPENCV: Source = cuda_source!("compat/opencv.cuh");
/// What a program must be able to include for [`resolve`].
pub(super) static STAND_INS: [&Source; 4] = [&GPU_MAT, &INTEGERS, &STANDARD, &OPENCV];

fn stand_in(header: &str) -> Option<&'static Source> {
    const INTEGER_HEADERS: &str = "stdint.h cstdint inttypes.h cinttypes";
    const STANDARD_HEADERS: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h \
        device_launch_parameters.h vector_types.h vector_functions.h math.h cmath float.h cfloat \
        limits.h climits stddef.h cstddef stdio.h cstdio stdlib.h cstdlib string.h cstring assert.h \
        cassert algorithm iostream string vector";
    let is_among = |headers: &str| headers.split(' ').any(|known| known == header);
    match header {
        _ if header.starts_with("opencv2/") => Some(&OPENCV),
        _ if is_among(INTEGER_HEADERS) => Some(&INTEGERS),
        _ => is_among(STANDARD_HEADERS).then_some(&STANDARD),
    }
}

/// Reads a source file. Bytes that are not UTF-8, as in old comments, become placeholders.
pub(super) fn read(path: &Path) -> Result<String> {
    let bytes = files::read_whole(path, MAX_FILE_MEBIBYTES, "source code");
    let bytes = bytes.map_err(|error| error.context(path.display()))?;
    ensure!(
        !bytes.contains(&0),
        "{} holds NUL bytes, as UTF-16 and compiled code do; give the source, saved as UTF-8",
        path.display()
    );
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Gives `program` its prelude, a stand-in for each well-known header that it includes, and the text
/// of the user's own headers. NVRTC reads those from disk, but the cache's key must cover them.
pub(super) fn resolve(program: &mut Program, defines: &str) -> Result<()> {
    let folder_of = |file: &Path| file.parent().unwrap_or(file).to_owned();
    let own_folder = folder_of(Path::new(&program.name));
    if own_folder != Path::new("") {
        program.options.push(format!("--include-path={}", own_folder.display()));
    }
    let searched: Vec<_> = (program.options.iter())
        .filter_map(|option| option.strip_prefix("-I").or(option.strip_prefix("--include-path=")))
        .map(|folder| PathBuf::from(folder.trim_start_matches([' ', '='])))
        .collect();

    let mut pending = vec![(own_folder, program.source.clone())];
    let (mut seen, mut marked) = (HashSet::new(), HashSet::new());
    let mut meanings = BTreeMap::<String, HashSet<PathBuf>>::new();
    // Our templates are read before the user's macros, which often have names such as T and N.
    let mut prelude = format!("#include \"{}\"\n", GPU_MAT.name);
    while let Some((folder, text)) = pending.pop() {
        for header in tokens(&text).1 {
            if header.starts_with("opencv2/") || headers().iter().any(|ours| ours.name == header) {
                prelude += &format!("#include \"{header}\"\n");
            }
            if let Some(source) = stand_in(header) {
                if seen.insert(PathBuf::from(header)) {
                    program
                        .headers
                        .push((header.into(), format!("#include \"{}\"\n", source.name)));
                }
                continue;
            }
            let places = [&folder].into_iter().chain(&searched).map(|folder| folder.join(header));
            let files =
                places.filter_map(|path| path.canonicalize().ok()).filter(|it| it.is_file());
            let files: Vec<_> = files.collect();
            meanings.entry(header.into()).or_default().extend(files.first().cloned());
            for path in files.into_iter().filter(|path| seen.insert(path.clone())) {
                let text = read(&path)?;
                program.headers.push(match text.strip_prefix('\u{feff}') {
                    Some(unmarked) => {
                        marked.insert(path.clone());
                        (path.display().to_string(), unmarked.into())
                    }
                    None => (format!("text of {}", path.display()), text.clone()),
                });
                pending.push((folder_of(&path), text));
            }
        }
    }
    // NVRTC fails on a byte order mark, so the names of such a file lead to our copy without it.
    for (header, files) in meanings.into_iter().filter(|(_, files)| files.len() == 1) {
        for file in files.intersection(&marked).filter(|file| file.as_os_str() != &*header) {
            program.headers.push((header.clone(), format!("#include <{}>\n", file.display())));
        }
    }
    program.headers.push((PRELUDE.into(), prelude + defines));
    program.options.push(format!("--pre-include={PRELUDE}"));
    Ok(())
}
