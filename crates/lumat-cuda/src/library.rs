//! Finds NVIDIA's shared libraries and reads tables of functions from them.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

/// Declares a struct of C function pointers that return a status, loaded by their field names.
macro_rules! function_table {
    ($table:ident { $(fn $name:ident($($argument:ty),*);)* }) => {
        #[allow(non_snake_case)]
        pub(crate) struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> i32,)*
        }

        impl $table {
            /// Fails with the name of the first function that the library lacks.
            fn load(library: &'static libloading::Library) -> std::result::Result<Self, &'static str> {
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
