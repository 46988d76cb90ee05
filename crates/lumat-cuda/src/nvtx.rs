//! Named ranges for Nsight.

use std::ffi::{CString, c_char};
use std::marker::PhantomData;
use std::sync::LazyLock;

use crate::library::{self, function_table};

function_table!(Functions {
    fn nvtxRangePushA(*const c_char);
    fn nvtxRangePop();
});

static FUNCTIONS: LazyLock<Option<Functions>> = LazyLock::new(|| {
    // Nsight sets this. Without it nobody listens.
    std::env::var_os("NVTX_INJECTION64_PATH")?;
    let files = ["libnvtx3interop.so.1", "libnvToolsExt.so.1"].into_iter();
    files.flat_map(library::toolkit_paths).find_map(|it| Functions::load(library::open(&it)?).ok())
});

/// A range on this thread, which ends when it is dropped.
pub struct Range(&'static Functions, PhantomData<*const ()>);

/// Starts a range, if a profiler is attached.
pub fn range(name: &str) -> Option<Range> {
    let (functions, name) = (FUNCTIONS.as_ref()?, CString::new(name).ok()?);
    // SAFETY: the name is a C string, which NVTX copies.
    unsafe { (functions.nvtxRangePushA)(name.as_ptr()) };
    Some(Range(functions, PhantomData))
}

impl Drop for Range {
    fn drop(&mut self) {
        // SAFETY: this thread pushed the range.
        unsafe { (self.0.nvtxRangePop)() };
    }
}
