//! cuBLAS of CUDA 11 to 13: products of matrices that are stored row by row.
//!
//! cuBLAS stores column by column, so it sees each matrix transposed, and gets factors in reverse.

use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::driver::Handle;
use crate::idle::Idle;
use crate::library::{self, Optional, function_table};
use crate::{Buffer, Error, Gpu, Result, Submission};

const LIBRARY: Optional = Optional {
    name: "cuBLAS",
    variable: "LUMAT_CUBLAS",
    package: "cublas",
    file: "libcublas.so",
    file_versions: [13, 12, 11],
};

/// `CUBLAS_PEDANTIC_MATH`: no TF32 and no emulation, whatever the environment asks for.
const FULL_PRECISION: i32 = 2;
/// Room for partial sums, when a long inner side is split among blocks.
const WORKSPACE_BYTES: usize = 4 << 20;

/// A handle is held only while a call is queued, so few are ever needed.
static SESSIONS: Idle<Session> = Idle::new(16);

/// A number of the matrices' type, in host memory.
type Scalar = *const c_void;

macro_rules! functions {
    ($($gemm:ident $geam:ident),*) => {
        function_table!(Functions {
            fn cublasGetProperty(i32, *mut i32);
            fn cublasCreate_v2(*mut Handle);
            fn cublasDestroy_v2(Handle);
            fn cublasSetMathMode(Handle, i32);
            fn cublasSetStream_v2(Handle, Handle);
            fn cublasSetWorkspace_v2(Handle, u64, usize);
            $(
                fn $gemm(
                    Handle, i32, i32, i32, i32, i32, Scalar, u64, i32, u64, i32, Scalar, u64, i32
                );
                fn $geam(Handle, i32, i32, i32, i32, Scalar, u64, i32, Scalar, u64, i32, u64, i32);
            )*
        });
    };
}
functions!(
    cublasSgemm_v2 cublasSgeam, cublasDgemm_v2 cublasDgeam,
    cublasCgemm_v2 cublasCgeam, cublasZgemm_v2 cublasZgeam
);

/// A matrix in device memory.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    /// Its first element, aligned to the size of one.
    pub address: u64,
    /// Elements from one row to the next.
    pub stride: i32,
    /// Whether its transpose is meant.
    pub transposed: bool,
}

/// `alpha * left * right + beta * addend`.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    /// Whether numbers are f64 and not f32.
    pub is_double: bool,
    /// Whether an element is a pair of numbers.
    pub is_complex: bool,
    /// The result's rows, its columns, and the length of the sum behind each element.
    pub sides: [i32; 3],
    /// What the product is multiplied by.
    pub alpha: f64,
    /// The left and the right factor.
    pub factors: [Matrix; 2],
    /// `beta` and the addend.
    pub addend: Option<(f64, Matrix)>,
}

/// The cuBLAS library in use.
pub struct Cublas {
    /// Its file, or its bare name if the system's loader found it.
    pub path: PathBuf,
    /// The version as (major, minor).
    pub version: (u32, u32),
    functions: Functions,
}

/// Finds cuBLAS: where `LUMAT_CUBLAS` says, or else the newest that suits the driver.
pub fn cublas() -> Result<&'static Cublas> {
    static CUBLAS: OnceLock<Result<Cublas>> = OnceLock::new();
    let load = |path: PathBuf| {
        let functions = Functions::load(library::open(&path)?).ok()?;
        let version = library::version_from(functions.cublasGetProperty);
        Some(Cublas { path, version, functions })
    };
    CUBLAS.get_or_init(|| LIBRARY.find(load)).as_ref().map_err(Error::clone)
}

/// A real number, as cuBLAS reads a real or a complex one of either precision.
#[repr(C, align(16))]
union Number {
    single: [f32; 2],
    double: [f64; 2],
}

/// Queues `product` into `result`, which is not transposed.
///
/// # Safety
/// All matrices are declared to `submission` and have the product's sides. `result` overlaps none.
pub unsafe fn multiply(
    submission: &Submission<'_>,
    product: Product,
    result: Matrix,
) -> Result<()> {
    let (stream, all) = (submission.stream(), &cublas()?.functions);
    let (gemm, geam) = match (product.is_complex, product.is_double) {
        (false, false) => (all.cublasSgemm_v2, all.cublasSgeam),
        (false, true) => (all.cublasDgemm_v2, all.cublasDgeam),
        (true, false) => (all.cublasCgemm_v2, all.cublasCgeam),
        (true, true) => (all.cublasZgemm_v2, all.cublasZgeam),
    };
    let beta = product.addend.map_or(0.0, |(beta, _)| beta);
    let numbers = [product.alpha, beta, 1.0, 0.0].map(|value| match product.is_double {
        true => Number { double: [value, 0.0] },
        false => Number { single: [value as f32, 0.0] },
    });
    let [alpha, beta, one, zero] = numbers.each_ref().map(|it| std::ptr::from_ref(it).cast());
    let ([rows, columns, inner], [left, right]) = (product.sides, product.factors);

    let workspace = Buffer::on_device(WORKSPACE_BYTES, stream)?;
    let known = SESSIONS.take(|session| session.gpu == stream.gpu());
    let session = known.map_or_else(|| Session::new(all, stream.gpu()), Ok)?;
    let handle = session.handle;
    // SAFETY: the handle is ours alone, the numbers are read before each call returns, and the
    // workspace is freed behind the work. Setting the stream forgets the workspace, so it is first.
    unsafe {
        check("cublasSetStream", (all.cublasSetStream_v2)(handle, stream.handle()))?;
        let status = (all.cublasSetWorkspace_v2)(handle, workspace.address(), WORKSPACE_BYTES);
        check("cublasSetWorkspace", status)?;
        if let Some((_, addend)) = product.addend {
            let status = geam(
                handle,
                addend.transposed.into(),
                0,
                columns,
                rows,
                one,
                addend.address,
                addend.stride,
                zero,
                result.address,
                result.stride,
                result.address,
                result.stride,
            );
            check("cublas<t>geam", status)?;
        }
        let status = gemm(
            handle,
            right.transposed.into(),
            left.transposed.into(),
            columns,
            rows,
            inner,
            alpha,
            right.address,
            right.stride,
            left.address,
            left.stride,
            beta,
            result.address,
            result.stride,
        );
        check("cublas<t>gemm", status)?;
    }
    SESSIONS.put(session);
    Ok(())
}

/// A `cublasHandle_t`.
struct Session {
    functions: &'static Functions,
    gpu: &'static Gpu,
    handle: Handle,
}

impl Session {
    /// The GPU's context must be current.
    fn new(functions: &'static Functions, gpu: &'static Gpu) -> Result<Self> {
        let mut handle = Handle::default();
        // SAFETY: the pointer is valid, and then the handle is live.
        unsafe {
            check("cublasCreate", (functions.cublasCreate_v2)(&mut handle))?;
            let session = Self { functions, gpu, handle };
            check("cublasSetMathMode", (functions.cublasSetMathMode)(handle, FULL_PRECISION))?;
            Ok(session)
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Ok(_context) = self.gpu.enter() {
            // SAFETY: the handle is live, and cuBLAS waits for its queued work.
            unsafe { (self.functions.cublasDestroy_v2)(self.handle) };
        }
    }
}

fn check(call: &'static str, status: i32) -> Result<()> {
    let description = match status {
        0 => return Ok(()),
        1 => "CUBLAS_STATUS_NOT_INITIALIZED: the GPU's memory may be full".into(),
        3 => "CUBLAS_STATUS_ALLOC_FAILED: the GPU's memory is full".into(),
        8 => "CUBLAS_STATUS_ARCH_MISMATCH: install a cuBLAS that knows this GPU".into(),
        13 => "CUBLAS_STATUS_EXECUTION_FAILED".into(),
        _ => format!("cublasStatus_t {status}"),
    };
    Err(Error::Call { call, status, description })
}
