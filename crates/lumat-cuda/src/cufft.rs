//! cuFFT of CUDA 11 to 13: transforms of packed matrices.

use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::OnceLock;

use crate::driver::Handle;
use crate::idle::Idle;
use crate::library::{self, Optional, function_table};
use crate::{Buffer, Error, Gpu, Result, Submission};

const LIBRARY: Optional = Optional {
    name: "cuFFT",
    variable: "LUMAT_CUFFT",
    package: "cufft",
    file: "libcufft.so",
    file_versions: [12, 11, 10],
};

/// Without its work area, a plan holds only kernels and tables of sines.
static PLANS: Idle<Plan> = Idle::new(64);

function_table!(Functions {
    fn cufftGetProperty(i32, *mut i32);
    fn cufftCreate(*mut i32);
    fn cufftDestroy(i32);
    fn cufftSetAutoAllocation(i32, i32);
    fn cufftMakePlanMany64(
        i32, i32, *mut i64, *mut i64, i64, i64, *mut i64, i64, i64, i32, i64, *mut usize
    );
    fn cufftSetStream(i32, Handle);
    fn cufftSetWorkArea(i32, u64);
    fn cufftXtExec(i32, u64, u64, i32);
});

/// What is turned into what. A half spectrum has the first `width / 2 + 1` columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Complex numbers to complex numbers, in either direction.
    Complex,
    /// Real numbers forward to a half spectrum.
    FromReal,
    /// A half spectrum, which is overwritten, back to real numbers.
    ToReal,
}

/// What a plan is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// What is turned into what.
    pub kind: Kind,
    /// Whether numbers are f64 and not f32.
    pub is_double: bool,
    /// The length of a whole row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// Whether columns are left untransformed.
    pub rows_alone: bool,
}

/// The cuFFT library in use.
pub struct Cufft {
    /// Its file, or its bare name if the system's loader found it.
    pub path: PathBuf,
    /// Its own version as (major, minor), which is not the toolkit's.
    pub version: (u32, u32),
    functions: Functions,
}

/// Finds cuFFT: where `LUMAT_CUFFT` says, or else the newest that suits the driver.
pub fn cufft() -> Result<&'static Cufft> {
    static CUFFT: OnceLock<Result<Cufft>> = OnceLock::new();
    let load = |path: PathBuf| {
        let functions = Functions::load(library::open(&path)?).ok()?;
        Some(Cufft { path, version: library::version_from(functions.cufftGetProperty), functions })
    };
    CUFFT.get_or_init(|| LIBRARY.find(load)).as_ref().map_err(Error::clone)
}

/// Queues an unscaled transform.
///
/// # Safety
/// `input` and `output` are declared to `submission`, packed, of this shape, and aligned for complex
/// numbers. They do not overlap, unless they are the same and the kind is [`Kind::Complex`].
pub unsafe fn transform(
    submission: &Submission<'_>,
    shape: Shape,
    inverse: bool,
    input: u64,
    output: u64,
) -> Result<()> {
    let (stream, functions) = (submission.stream(), &cufft()?.functions);
    let known = PLANS.take(|plan| plan.gpu == stream.gpu() && plan.shape == shape);
    let plan = known.map_or_else(|| Plan::new(functions, stream.gpu(), shape), Ok)?;
    let area = (plan.work_bytes > 0).then(|| Buffer::on_device(plan.work_bytes, stream));
    let area = area.transpose()?;
    let direction = if inverse { 1 } else { -1 };
    // SAFETY: the plan is ours alone, and queued kernels keep the addresses that they were given.
    // The area is freed behind them.
    unsafe {
        check("cufftSetStream", (functions.cufftSetStream)(plan.handle, stream.handle()))?;
        if let Some(area) = &area {
            check("cufftSetWorkArea", (functions.cufftSetWorkArea)(plan.handle, area.address()))?;
        }
        check("cufftXtExec", (functions.cufftXtExec)(plan.handle, input, output, direction))?;
    }
    PLANS.put(plan);
    Ok(())
}

struct Plan {
    functions: &'static Functions,
    gpu: &'static Gpu,
    shape: Shape,
    handle: i32,
    work_bytes: usize,
}

impl Plan {
    /// The GPU's context must be current.
    fn new(functions: &'static Functions, gpu: &'static Gpu, shape: Shape) -> Result<Self> {
        // The numbers are those of `cufftType`.
        let single = match shape.kind {
            Kind::Complex => 0x29,
            Kind::FromReal => 0x2a,
            Kind::ToReal => 0x2c,
        };
        let kind = if shape.is_double { single + 0x40 } else { single };
        let mut sides = [shape.height as i64, shape.width as i64];
        let (batch, sides) = if shape.rows_alone || shape.height == 1 {
            (sides[0], &mut sides[1..])
        } else {
            (1, &mut sides[..])
        };
        let mut handle = 0;
        // SAFETY: the pointers are valid, and null layouts mean packed rows.
        unsafe {
            check("cufftCreate", (functions.cufftCreate)(&mut handle))?;
            let mut plan = Self { functions, gpu, shape, handle, work_bytes: 0 };
            check("cufftSetAutoAllocation", (functions.cufftSetAutoAllocation)(handle, 0))?;
            let status = (functions.cufftMakePlanMany64)(
                handle,
                sides.len() as i32,
                sides.as_mut_ptr(),
                null_mut(),
                1,
                0,
                null_mut(),
                1,
                0,
                kind,
                batch,
                &mut plan.work_bytes,
            );
            check("cufftMakePlanMany64", status).map(|()| plan)
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // Queued transforms, on any stream, read the plan's tables.
        if let Ok(_context) = self.gpu.synchronize().and_then(|()| self.gpu.enter()) {
            // SAFETY: the plan is live and out of use.
            unsafe { (self.functions.cufftDestroy)(self.handle) };
        }
    }
}

fn check(call: &'static str, status: i32) -> Result<()> {
    let description = match status {
        0 => return Ok(()),
        2 => "CUFFT_ALLOC_FAILED: the GPU's memory is full".into(),
        5 => "CUFFT_INTERNAL_ERROR: the GPU's memory may be full, or this cuFFT may not suit it"
            .into(),
        6 => "CUFFT_EXEC_FAILED".into(),
        8 => "CUFFT_INVALID_SIZE: pad the image to sides that are products of 2, 3, 5 and 7".into(),
        _ => format!("cufftResult {status}"),
    };
    Err(Error::Call { call, status, description })
}
