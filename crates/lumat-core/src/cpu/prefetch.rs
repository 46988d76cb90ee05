//! Asking for memory before it is needed.

/// Asks for the bytes that lie a little after `bytes`. With much arithmetic between its loads, the
/// processor does not look far enough ahead by itself.
#[inline(always)]
pub fn prefetch_after(bytes: &[u8]) {
    const DISTANCE: usize = 2048;
    for line in 0..bytes.len().div_ceil(64) {
        prefetch(bytes.as_ptr().wrapping_add(DISTANCE + 64 * line));
    }
}

/// Asks for the cache line at `address`, which may be anywhere.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
