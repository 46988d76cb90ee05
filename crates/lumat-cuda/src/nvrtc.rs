//! CUDA C++ to cubin with NVRTC, which needs no GPU.

use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::driver::Handle;
use crate::library::{self, function_table};
use crate::{Error, Gpu, Result, cache, driver_version};

const COMPILATION_FAILED: i32 = 6;
/// NVRTC recurses for each operator of an expression, and so can overflow an ordinary thread's stack.
const STACK_BYTES: usize = 64 << 20;
const VERSIONS: [(u32, &str); 3] =
    [(13, "libnvrtc.so.13"), (12, "libnvrtc.so.12"), (11, "libnvrtc.so.11.2")];
const REMEDY: &str = "from Python, `pip install 'lumat[cu13]'` (or `cu12`, for a driver before 580); \
     otherwise install the CUDA toolkit's NVRTC (package cuda-nvrtc), or set LUMAT_NVRTC to a folder \
     that holds libnvrtc.so";

type Strings = *const *const c_char;

function_table!(Functions {
    fn nvrtcVersion(*mut i32, *mut i32);
    fn nvrtcGetNumSupportedArchs(*mut i32);
    fn nvrtcGetSupportedArchs(*mut u32);
    fn nvrtcCreateProgram(*mut Handle, *const c_char, *const c_char, i32, Strings, Strings);
    fn nvrtcDestroyProgram(*mut Handle);
    fn nvrtcAddNameExpression(Handle, *const c_char);
    fn nvrtcCompileProgram(Handle, i32, Strings);
    fn nvrtcGetProgramLogSize(Handle, *mut usize);
    fn nvrtcGetProgramLog(Handle, *mut u8);
    fn nvrtcGetCUBINSize(Handle, *mut usize);
    fn nvrtcGetCUBIN(Handle, *mut u8);
    fn nvrtcGetLoweredName(Handle, *const c_char, *mut *const c_char);
});

/// The NVRTC library in use.
pub struct Compiler {
    functions: Functions,
    /// Its file, or its bare name if the system's loader found it.
    pub path: PathBuf,
    /// Its version as (major, minor).
    pub version: (u32, u32),
    /// What it compiles for, in rising order: 90 stands for `sm_90`.
    architectures: Vec<u32>,
}

/// Everything that decides the machine code.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The file name that messages show.
    pub name: String,
    /// CUDA C++.
    pub source: String,
    /// Files that can be included, as (name, text).
    pub headers: Vec<(String, String)>,
    /// NVRTC's options, apart from the architecture.
    pub options: Vec<String>,
    /// C++ names, such as `invert<float>`, whose linker names are wanted.
    pub name_expressions: Vec<String>,
    /// Whether it may use instructions that later GPUs lack, as `sm_90a` allows.
    pub is_for_one_architecture: bool,
}

/// Machine code for one architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub(crate) cubin: Vec<u8>,
    /// The linker name of each of the program's name expressions.
    pub lowered_names: Vec<String>,
}

impl Compiled {
    /// The ELF file.
    pub fn cubin(&self) -> &[u8] {
        &self.cubin
    }
}

/// Compiles `program` for a GPU of `architecture`, or reads the result from the disk cache.
pub fn compile(program: &Program, architecture: u32) -> Result<Compiled> {
    let compiler = compiler()?;
    let target = compiler.target_for(architecture)?;
    let entry = cache::Entry::new(program, target, compiler.version);
    if let Some(compiled) = entry.as_ref().and_then(cache::Entry::read) {
        return Ok(compiled);
    }
    let compiled = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("lumat-nvrtc".into()).stack_size(STACK_BYTES);
        let thread =
            thread.spawn_scoped(scope, || compiler.run(program, target)).map_err(|error| {
                Error::Unavailable(format!("a thread for the compiler did not start: {error}"))
            })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    if let Some(entry) = entry {
        // A cache that cannot be written costs time and nothing else.
        drop(entry.write(&compiled));
    }
    Ok(compiled)
}

/// Finds NVRTC: where `LUMAT_NVRTC` says, or else the newest that suits the driver and GPUs.
pub fn compiler() -> Result<&'static Compiler> {
    static COMPILER: OnceLock<Result<Compiler>> = OnceLock::new();
    COMPILER.get_or_init(find).as_ref().map_err(Error::clone)
}

fn find() -> Result<Compiler> {
    let newest = driver_version().map_or(u32::MAX, |(major, _)| major);
    let chosen = std::env::var_os("LUMAT_NVRTC").filter(|path| !path.is_empty()).map(PathBuf::from);
    let candidates: Vec<PathBuf> = match &chosen {
        Some(folder) if folder.is_dir() => VERSIONS.map(|(_, name)| folder.join(name)).into(),
        Some(file) => vec![file.clone()],
        None => VERSIONS.iter().flat_map(|(_, name)| library::toolkit_paths(name)).collect(),
    };
    let gpus = Gpu::all().unwrap_or_default();
    let mut unsuitable = None;
    for compiler in candidates.iter().filter_map(|path| Compiler::open(path)) {
        let (major, minor) = compiler.version;
        if major > newest {
            unsuitable.get_or_insert(Err(Error::Unavailable(format!(
                "NVRTC {major}.{minor} is newer than the driver, which supports CUDA {newest}; \
                 update the driver, or install NVRTC {newest}"
            ))));
        } else if gpus.iter().all(|gpu| compiler.target_for(gpu.architecture()).is_ok()) {
            return Ok(compiler);
        } else if !matches!(unsuitable, Some(Ok(_))) {
            // It may still serve some of the GPUs, and names the trouble for the others.
            unsuitable = Some(Ok(compiler));
        }
    }
    unsuitable.unwrap_or_else(|| {
        let place = chosen.map(|path| format!(" at LUMAT_NVRTC={}", path.display()));
        Err(Error::Unavailable(format!(
            "NVRTC 11.4 or later, which compiles the GPU kernels, was not found{}; {REMEDY}",
            place.unwrap_or_default()
        )))
    })
}

impl Compiler {
    fn open(path: &Path) -> Option<Self> {
        let functions = Functions::load(library::open(path)?).ok()?;
        // NVRTC opens its builtins by name, which fails outside the loader's path.
        let folder = path.parent().unwrap_or(path);
        for builtins in library::files_starting_with(folder, "libnvrtc-builtins.so.") {
            library::open(&builtins);
        }
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the pointers are valid, and the list has the length that NVRTC gave.
        let architectures = unsafe {
            (functions.nvrtcVersion)(&mut major, &mut minor);
            (functions.nvrtcGetNumSupportedArchs)(&mut count);
            let mut architectures = vec![0; count as usize];
            (functions.nvrtcGetSupportedArchs)(architectures.as_mut_ptr());
            architectures
        };
        let version = (major as u32, minor as u32);
        Some(Self { functions, path: path.into(), version, architectures })
    }

    /// What to compile for: a cubin runs on GPUs of its major version and no lower a minor one.
    pub fn target_for(&self, architecture: u32) -> Result<u32> {
        let runs = |target: &u32| target / 10 == architecture / 10 && *target <= architecture;
        self.architectures.iter().copied().rfind(runs).ok_or_else(|| {
            let (major, minor) = self.version;
            let too_old = self.architectures.first().is_some_and(|&first| architecture < first);
            let remedy = if too_old { "NVRTC 12" } else { "a newer NVRTC" };
            Error::Unavailable(format!(
                "NVRTC {major}.{minor} cannot compile for sm_{architecture}; install {remedy}"
            ))
        })
    }

    fn run(&self, program: &Program, target: u32) -> Result<Compiled> {
        let nvrtc = &self.functions;
        let suffix = if program.is_for_one_architecture { "a" } else { "" };
        let target = format!("--gpu-architecture=sm_{target}{suffix}");
        let main = CStrings::new([&program.source, &program.name])?;
        let names = CStrings::new(program.headers.iter().map(|(name, _)| name))?;
        let texts = CStrings::new(program.headers.iter().map(|(_, text)| text))?;
        let options = CStrings::new(program.options.iter().chain([&target]))?;
        let expressions = CStrings::new(&program.name_expressions)?;

        let mut unit = Unit { nvrtc, handle: Handle::default() };
        // SAFETY: every string outlives the calls, and each count is that of its list.
        let status = unsafe {
            let created = (nvrtc.nvrtcCreateProgram)(
                &mut unit.handle,
                main.pointers[0],
                main.pointers[1],
                texts.count(),
                texts.pointers.as_ptr(),
                names.pointers.as_ptr(),
            );
            check("nvrtcCreateProgram", created)?;
            for &expression in &expressions.pointers {
                let added = (nvrtc.nvrtcAddNameExpression)(unit.handle, expression);
                check("nvrtcAddNameExpression", added)?;
            }
            (nvrtc.nvrtcCompileProgram)(unit.handle, options.count(), options.pointers.as_ptr())
        };
        if status != 0 {
            let log = unit.output(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)?;
            let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
            return Err(match status {
                COMPILATION_FAILED => Error::Compile(log),
                _ => Error::Call { call: "nvrtcCompileProgram", status, description: log },
            });
        }
        let lowered = expressions.pointers.iter().map(|&expression| {
            let mut name = c"".as_ptr();
            // SAFETY: NVRTC stores a C string that lives as long as the program.
            unsafe {
                let found = (nvrtc.nvrtcGetLoweredName)(unit.handle, expression, &mut name);
                check("nvrtcGetLoweredName", found)?;
                Ok(CStr::from_ptr(name).to_string_lossy().into_owned())
            }
        });
        Ok(Compiled {
            lowered_names: lowered.collect::<Result<_>>()?,
            cubin: unit.output(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)?,
        })
    }
}

fn check(call: &'static str, status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(Error::Call { call, status, description: format!("NVRTC error {status}") }),
    }
}

/// An `nvrtcProgram`.
struct Unit<'a> {
    nvrtc: &'a Functions,
    handle: Handle,
}

impl Unit<'_> {
    fn output(
        &self,
        get_size: unsafe extern "C" fn(Handle, *mut usize) -> i32,
        get_bytes: unsafe extern "C" fn(Handle, *mut u8) -> i32,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is live, and the buffer has the size that NVRTC gave.
        unsafe {
            check("reading NVRTC's output", get_size(self.handle, &mut size))?;
            let mut bytes = vec![0; size];
            check("reading NVRTC's output", get_bytes(self.handle, bytes.as_mut_ptr()))?;
            Ok(bytes)
        }
    }
}

impl Drop for Unit<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, or null, which NVRTC refuses harmlessly.
        unsafe { (self.nvrtc.nvrtcDestroyProgram)(&mut self.handle) };
    }
}

/// An array of C strings.
struct CStrings {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl CStrings {
    fn new<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        let convert = |text: &String| {
            CString::new(text.as_str()).map_err(|_| Error::Compile("it holds a NUL byte".into()))
        };
        let strings = texts.into_iter().map(convert).collect::<Result<Vec<_>>>()?;
        Ok(Self { pointers: strings.iter().map(|text| text.as_ptr()).collect(), _strings: strings })
    }

    fn count(&self) -> i32 {
        self.pointers.len() as i32
    }
}
