//! Zeroed scratch memory that costs no launch to clear.

use std::sync::{Arc, Mutex};

use lumat_cuda::{Access, Buffer, Stream, lock};

use super::Work;
use crate::{Device, Result};

const SLAB_BYTES: usize = 1 << 20;
/// Pieces are whole cache lines, so that two launches' atomics never meet on one.
const LINE_BYTES: usize = 128;

/// Cleared memory of one GPU, and how much of it has been given out.
struct Slab {
    device: Device,
    buffer: Arc<Buffer>,
    used: usize,
}

/// A few zeroed bytes for one launch to count and sum in.
///
/// Clearing them on the stream would take as long as a small kernel, so they are cut from a slab that
/// was cleared in one go. No piece is given out twice, so calls share nothing.
pub struct Zeros(Option<(Arc<Buffer>, usize)>);

impl Zeros {
    /// `bytes`, which are far fewer than a slab's, on `device`. For the CPU there is no memory.
    pub fn new(bytes: usize, device: Device) -> Result<Self> {
        static SLABS: Mutex<Vec<Slab>> = Mutex::new(Vec::new());
        let Some(gpu) = device.gpu()? else { return Ok(Self(None)) };
        let bytes = bytes.next_multiple_of(LINE_BYTES);
        let has_room = |slab: &&mut Slab| slab.device == device && slab.used + bytes <= SLAB_BYTES;
        if let Some(slab) = lock(&SLABS).iter_mut().find(has_room) {
            slab.used += bytes;
            return Ok(Self(Some((slab.buffer.clone(), slab.used - bytes))));
        }
        // On a stream of its own, so that no user of the slab waits for another one's queue.
        let buffer = super::work::upload(&vec![0; SLAB_BYTES.max(bytes)], &Stream::new(gpu)?)?;
        buffer.wait_on_host(Access::Write)?;
        let buffer = Arc::new(buffer);
        let mut slabs = lock(&SLABS);
        let spent: Vec<_> = slabs.extract_if(.., |slab| slab.device == device).collect();
        slabs.push(Slab { device, buffer: buffer.clone(), used: bytes });
        // Freeing may run other owners' destructors, which must not find the lock held.
        drop((slabs, spent));
        Ok(Self(Some((buffer, 0))))
    }

    /// Keeps the memory alive for `work`, and gives its address.
    pub(crate) fn address<'a>(&'a self, work: &mut Work<'a>) -> Result<u64> {
        let Some((buffer, offset)) = &self.0 else { return Ok(0) };
        // As a reader, since work on one piece need not wait for work on another.
        work.submission.declare(buffer, Access::Read)?;
        Ok(buffer.address() + *offset as u64)
    }
}
