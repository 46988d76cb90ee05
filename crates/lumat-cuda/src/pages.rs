//! Advice to the operating system about host memory.

/// Asks Linux to back `block` with huge pages. Work that goes down columns then no longer misses the
/// address cache at every row, and fresh memory faults far less often.
pub fn prefer_huge_pages(block: &mut [u8]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE_BYTES: usize = 2 << 20;
        const MADV_HUGEPAGE: i32 = 14;
        unsafe extern "C" {
            fn madvise(start: *mut u8, length: usize, advice: i32) -> i32;
        }
        let skipped = block.as_ptr().align_offset(HUGE_PAGE_BYTES).min(block.len());
        let pages = block[skipped..].as_chunks_mut::<HUGE_PAGE_BYTES>().0.as_flattened_mut();
        if !pages.is_empty() {
            // SAFETY: the pages are ours, and this advice leaves their contents as they are.
            unsafe { madvise(pages.as_mut_ptr(), pages.len(), MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = block;
}
