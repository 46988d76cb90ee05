//! nvJPEG of CUDA 11 to 13: JPEG files to interleaved pixels in device memory.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::driver::Handle;
use crate::library::{self, Optional, function_table};
use crate::{Error, Gpu, Result, Submission};

const LIBRARY: Optional = Optional {
    name: "nvJPEG",
    variable: "LUMAT_NVJPEG",
    package: "nvjpeg",
    file: "libnvjpeg.so",
    file_versions: [13, 12, 11],
};

const DEFAULT_BACKEND: i32 = 0;
const HARDWARE_BACKEND: i32 = 3;
const OUTPUT_GRAY: i32 = 2;
const OUTPUT_RGB: i32 = 5;

/// `nvjpegImage_t`.
#[repr(C)]
pub(crate) struct Planes {
    addresses: [u64; 4],
    pitches: [usize; 4],
}

function_table!(Functions {
    fn nvjpegGetProperty(i32, *mut i32);
    fn nvjpegCreateEx(i32, usize, usize, u32, *mut Handle);
    fn nvjpegDestroy(Handle);
    fn nvjpegJpegStateCreate(Handle, *mut Handle);
    fn nvjpegJpegStateDestroy(Handle);
    fn nvjpegJpegStreamCreate(Handle, *mut Handle);
    fn nvjpegJpegStreamDestroy(Handle);
    fn nvjpegJpegStreamParseHeader(Handle, *const u8, usize, Handle);
    fn nvjpegGetImageInfo(Handle, *const u8, usize, *mut i32, *mut i32, *mut i32, *mut i32);
    fn nvjpegDecode(Handle, Handle, *const u8, usize, i32, *mut Planes, Handle);
    fn nvjpegDecodeBatchedSupported(Handle, Handle, *mut i32);
    fn nvjpegDecodeBatchedInitialize(Handle, Handle, i32, i32, i32);
    fn nvjpegDecodeBatched(Handle, Handle, *const *const u8, *const usize, *mut Planes, Handle);
});

/// The nvJPEG library in use.
pub struct Nvjpeg {
    /// Its file, or its bare name if the system's loader found it.
    pub path: PathBuf,
    /// Its version as (major, minor).
    pub version: (u32, u32),
    functions: Functions,
}

/// Finds nvJPEG: where `LUMAT_NVJPEG` says, or else the newest that suits the driver.
pub fn nvjpeg() -> Result<&'static Nvjpeg> {
    static NVJPEG: OnceLock<Result<Nvjpeg>> = OnceLock::new();
    let load = |path: PathBuf| {
        let functions = Functions::load(library::open(&path)?).ok()?;
        let version = library::version_from(functions.nvjpegGetProperty);
        Some(Nvjpeg { path, version, functions })
    };
    NVJPEG.get_or_init(|| LIBRARY.find(load)).as_ref().map_err(Error::clone)
}

/// A file, and where its pixels go.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The file's bytes.
    pub file: &'a [u8],
    /// Whether it becomes gray, and not RGB.
    pub is_gray: bool,
    /// The address and pitch of the pixels.
    pub target: (u64, usize),
}

impl Job<'_> {
    fn planes(&self) -> Planes {
        Planes { addresses: [self.target.0, 0, 0, 0], pitches: [self.target.1, 0, 0, 0] }
    }
}

/// Decodes with the GPU's JPEG engines where it has them, and else with kernels.
pub struct Decoder {
    general: Backend,
    engines: Option<Backend>,
}

struct Backend {
    functions: &'static Functions,
    gpu: &'static Gpu,
    handle: Handle,
    state: Handle,
    header: Handle,
}

impl Decoder {
    /// A decoder on `gpu`.
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let general = Backend::new(gpu, DEFAULT_BACKEND)?;
        Ok(Self { general, engines: Backend::new(gpu, HARDWARE_BACKEND).ok() })
    }

    /// The width and height of a file that has one or three components.
    pub fn size_of(&self, file: &[u8]) -> Option<(usize, usize)> {
        let Backend { functions, handle, .. } = self.general;
        let (mut components, mut subsampling, mut widths, mut heights) = (0, 0, [0; 4], [0; 4]);
        // SAFETY: the file is that long, and there is room for four components.
        let status = unsafe {
            (functions.nvjpegGetImageInfo)(
                handle,
                file.as_ptr(),
                file.len(),
                &mut components,
                &mut subsampling,
                widths.as_mut_ptr(),
                heights.as_mut_ptr(),
            )
        };
        (status == 0 && matches!(components, 1 | 3) && subsampling >= 0)
            .then(|| (widths[0] as usize, heights[0] as usize))
    }

    /// Decodes the files and waits for them. Gives whether each one could be decoded.
    ///
    /// # Safety
    /// Each target is declared to `submission`, and has the size that `size_of` gave.
    pub unsafe fn decode(
        &mut self,
        submission: &Submission<'_>,
        jobs: &[Job<'_>],
    ) -> Result<Vec<bool>> {
        let mut is_done = vec![false; jobs.len()];
        if let Some(engines) = &self.engines {
            let suits = |&index: &usize| !jobs[index].is_gray && engines.takes(jobs[index].file);
            let chosen: Vec<_> = (0..jobs.len()).filter(suits).collect();
            let batch: Vec<_> = chosen.iter().map(|&index| jobs[index]).collect();
            // SAFETY: the contract is the caller's.
            let worked = !batch.is_empty() && unsafe { engines.decode_batch(submission, &batch) };
            submission.stream().synchronize()?;
            chosen.into_iter().for_each(|index| is_done[index] = worked);
        }
        for (job, is_done) in jobs.iter().zip(&mut is_done).filter(|(_, is_done)| !**is_done) {
            // SAFETY: the contract is the caller's.
            *is_done = unsafe { self.general.decode_one(submission, job) };
            // The next file passes through the same pinned memory.
            submission.stream().synchronize()?;
        }
        Ok(is_done)
    }
}

impl Backend {
    fn new(gpu: &'static Gpu, kind: i32) -> Result<Self> {
        let (functions, _context) = (&nvjpeg()?.functions, gpu.enter()?);
        let none = Handle::default();
        let mut it = Self { functions, gpu, handle: none, state: none, header: none };
        // SAFETY: the context is current, the pointers are valid, and null allocators are allowed.
        unsafe {
            check("nvjpegCreateEx", (functions.nvjpegCreateEx)(kind, 0, 0, 0, &mut it.handle))?;
            let status = (functions.nvjpegJpegStateCreate)(it.handle, &mut it.state);
            check("nvjpegJpegStateCreate", status)?;
            let status = (functions.nvjpegJpegStreamCreate)(it.handle, &mut it.header);
            check("nvjpegJpegStreamCreate", status).map(|()| it)
        }
    }

    fn takes(&self, file: &[u8]) -> bool {
        let Self { functions, handle, header, .. } = *self;
        let mut is_refused = 1;
        // SAFETY: the handles are live, and the file is that long.
        unsafe {
            (functions.nvjpegJpegStreamParseHeader)(handle, file.as_ptr(), file.len(), header) == 0
                && (functions.nvjpegDecodeBatchedSupported)(handle, header, &mut is_refused) == 0
                && is_refused == 0
        }
    }

    /// # Safety
    /// As for [`Decoder::decode`].
    unsafe fn decode_batch(&self, submission: &Submission<'_>, jobs: &[Job<'_>]) -> bool {
        let Self { functions, handle, state, .. } = *self;
        let (files, lengths): (Vec<_>, Vec<_>) =
            jobs.iter().map(|job| (job.file.as_ptr(), job.file.len())).unzip();
        let mut targets: Vec<_> = jobs.iter().map(Job::planes).collect();
        let count = jobs.len() as i32;
        // SAFETY: the lists have an entry for each job, and the caller vouches for the targets.
        unsafe {
            (functions.nvjpegDecodeBatchedInitialize)(handle, state, count, 1, OUTPUT_RGB) == 0
                && (functions.nvjpegDecodeBatched)(
                    handle,
                    state,
                    files.as_ptr(),
                    lengths.as_ptr(),
                    targets.as_mut_ptr(),
                    submission.stream().handle(),
                ) == 0
        }
    }

    /// # Safety
    /// As for [`Decoder::decode`].
    unsafe fn decode_one(&self, submission: &Submission<'_>, job: &Job<'_>) -> bool {
        let output = if job.is_gray { OUTPUT_GRAY } else { OUTPUT_RGB };
        // SAFETY: the file is that long, and the caller vouches for the target.
        unsafe {
            (self.functions.nvjpegDecode)(
                self.handle,
                self.state,
                job.file.as_ptr(),
                job.file.len(),
                output,
                &mut job.planes(),
                submission.stream().handle(),
            ) == 0
        }
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        let Ok(_context) = self.gpu.enter() else { return };
        let Self { functions, handle, state, header, .. } = *self;
        for (part, destroy) in [
            (header, functions.nvjpegJpegStreamDestroy),
            (state, functions.nvjpegJpegStateDestroy),
            (handle, functions.nvjpegDestroy),
        ] {
            if part != Handle::default() {
                // SAFETY: the handle is live, and `decode` has waited for its work.
                unsafe { destroy(part) };
            }
        }
    }
}

fn check(call: &'static str, status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(Error::Call { call, status, description: format!("nvjpegStatus_t {status}") }),
    }
}
