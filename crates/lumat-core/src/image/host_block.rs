//! Ordinary host memory. Large blocks are reused, since fresh pages cost more than most operations.

use std::alloc::{self, Layout};
use std::sync::Mutex;

use lumat_cuda::{PerProcess, lock, prefer_huge_pages};

use crate::{Error, ErrorKind, Result};

const CACHE_LINE: usize = 64;
const MIN_REUSED_BYTES: usize = 64 << 10;
const MAX_SPARE_BYTES: usize = 512 << 20;
const MAX_SPARE_BLOCKS: usize = 64;

/// Oldest first.
static SPARE: PerProcess<Mutex<Vec<Vec<u8>>>> = PerProcess::new(Mutex::default);

/// Initialised bytes, zero or left by an earlier image, that start on a cache line.
pub(super) struct HostBlock(Vec<u8>);

impl HostBlock {
    pub(super) fn new(bytes: usize) -> Result<Self> {
        let length = bytes.saturating_add(CACHE_LINE);
        if length >= MIN_REUSED_BYTES {
            let mut spare = lock(&SPARE);
            let fits =
                |block: &Vec<u8>| block.len() >= length && block.len() - length <= length / 4;
            if let Some(index) = spare.iter().rposition(fits) {
                return Ok(Self(spare.remove(index)));
            }
        }
        // `vec![0; length]` would abort the process on failure.
        // SAFETY: the length is not zero.
        let start =
            Layout::array::<u8>(length).map(|layout| unsafe { alloc::alloc_zeroed(layout) });
        match start {
            Ok(start) if !start.is_null() => {
                // SAFETY: the global allocator gave `length` zeroed bytes, with the layout of a vector.
                let mut block = unsafe { Vec::from_raw_parts(start, length, length) };
                prefer_huge_pages(&mut block);
                Ok(Self(block))
            }
            _ => Err(Error::new(
                ErrorKind::OutOfMemory,
                format!("out of host memory: cannot allocate {bytes} bytes"),
            )),
        }
    }

    pub(super) fn address(&mut self) -> u64 {
        (self.0.as_mut_ptr() as usize).next_multiple_of(CACHE_LINE) as u64
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        if (MIN_REUSED_BYTES..=MAX_SPARE_BYTES).contains(&self.0.len()) {
            let mut spare = lock(&SPARE);
            spare.push(std::mem::take(&mut self.0));
            while spare.len() > MAX_SPARE_BLOCKS
                || spare.iter().map(Vec::len).sum::<usize>() > MAX_SPARE_BYTES
            {
                spare.remove(0);
            }
        }
    }
}
