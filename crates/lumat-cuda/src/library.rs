//! Finds NVIDIA's shared libraries and reads tables of functions from them.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use crate::{Error, Result, driver_version, nvrtc};

/// Declares a struct of C function pointers that return a status, loaded by their field names.
macro_rules! function_table {
    ($table:ident { $(fn $name:ident($($argument:ty),*);)* }) => {
        #[allow(non_snake_case)]
        pub(crate) struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> i32,)*
        }

        impl $table {
            /// Fails with the name of the first function that the library lacks.
            pub(crate) fn load(library: &'static libloading::Library) -> std::result::Result<Self, &'static str> {
                Ok(Self {$(
                    // SAFETY: the signature is the header's, and the library is never unloaded.
                    $name: *unsafe { library.get(stringify!($name)) }
                        .map_err(|_| stringify!($name))?,
                )*})
            }
        }
    };
}
pub(crate) use function_table;

/// Opens a library for the life of the process, so that objects may be dropped after `main`.
pub(crate) fn open(path: &Path) -> Option<&'static Library> {
    // SAFETY: NVIDIA's libraries run only their own set-up code when loaded.
    let library = unsafe { Library::new(path) }.ok()?;
    Some(Box::leak(Box::new(library)))
}

static PREFERRED_FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Has the toolkit's libraries looked for in `folders` first. Only the first call counts.
pub fn prefer_library_folders(folders: Vec<PathBuf>) {
    PREFERRED_FOLDERS.get_or_init(|| folders);
}

/// Where the toolkit library `file_name` may be: in a preferred folder, on the loader's path, then
/// in a toolkit.
pub(crate) fn toolkit_paths(file_name: &str) -> Vec<PathBuf> {
    let roots = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(env::var_os)
        .map(PathBuf::from)
        .chain([PathBuf::from("/usr/local/cuda")]);
    let installed = roots
        .flat_map(|root| ["lib64", "lib"].map(|folder| root.join(folder).join(file_name)))
        .filter(|path| path.exists());
    let preferred = PREFERRED_FOLDERS.get().into_iter().flatten().map(|it| it.join(file_name));
    preferred.filter(|path| path.exists()).chain([file_name.into()]).chain(installed).collect()
}

/// A toolkit library that only some operations need.
pub(crate) struct Optional {
    pub(crate) name: &'static str,
    /// The environment variable that may name its folder.
    pub(crate) variable: &'static str,
    /// Its package, after `lib` in the toolkit and after `nvidia-` on PyPI.
    pub(crate) package: &'static str,
    pub(crate) file: &'static str,
    /// The number that ends the file's name in CUDA 13, 12 and 11.
    pub(crate) file_versions: [u32; 3],
}

impl Optional {
    /// Loads the copy that the variable names, or else the newest that suits the driver.
    pub(crate) fn find<T>(&self, load: impl Fn(PathBuf) -> Option<T>) -> Result<T> {
        const CUDA_VERSIONS: [u32; 3] = [13, 12, 11];
        let Self { name, variable, package, file, file_versions } = *self;
        let newest = driver_version().map_or(CUDA_VERSIONS[0], |(major, _)| major);
        let chosen = env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let places = |(_, version)| {
            let file = format!("{file}.{version}");
            if let Some(folder) = &chosen {
                return vec![folder.join(file)];
            }
            let beside_nvrtc = nvrtc::compiler().ok().map(|it| it.path.with_file_name(&file));
            toolkit_paths(&file).into_iter().chain(beside_nvrtc).collect()
        };
        let versions = CUDA_VERSIONS.into_iter().zip(file_versions);
        versions.filter(|&(cuda, _)| cuda <= newest).flat_map(places).find_map(load).ok_or_else(|| {
            let place = chosen.map(|path| format!(" at {variable}={}", path.display()));
            Error::Unavailable(format!(
                "{name} for CUDA 11 to {newest} was not found{}; install the CUDA toolkit's {name} \
                 (package lib{package}), or `pip install nvidia-{package}` (CUDA 13) or \
                 `nvidia-{package}-cu12` and set {variable} to the folder that holds {file}",
                place.unwrap_or_default()
            ))
        })
    }
}

/// The version (major, minor) that a library's function of `libraryPropertyType` gives.
pub(crate) fn version_from(property: unsafe extern "C" fn(i32, *mut i32) -> i32) -> (u32, u32) {
    let mut version = [0; 2];
    for (kind, number) in (0..).zip(&mut version) {
        // SAFETY: kinds 0 and 1 are the major and minor version, each one `int`.
        unsafe { property(kind, number) };
    }
    version.map(|number| number as u32).into()
}

/// The files in `folder` whose names start with `prefix`, in order of name.
pub(crate) fn files_starting_with(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}
