//! Rows that a thread works in.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Memory that starts on a cache line, grows on demand and keeps its contents.
#[derive(Clone, Default)]
pub struct Scratch(Vec<CacheLine>);

impl Scratch {
    /// The first `length` bytes.
    #[inline]
    pub fn bytes(&mut self, length: usize) -> &mut [u8] {
        let lines = length.div_ceil(size_of::<CacheLine>());
        if lines > self.0.len() {
            self.0.resize(lines, CacheLine::zeroed());
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..length]
    }

    #[inline]
    pub(super) fn all(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }

    /// The first `count` values of type `T`.
    #[inline]
    pub fn values<T: Pod>(&mut self, count: usize) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes(count * size_of::<T>()))
    }
}

/// Fills `row`, whose length is a multiple of that of `pixel`, with copies of `pixel`.
pub fn repeat(pixel: &[u8], row: &mut [u8]) {
    let mut done = pixel.len().min(row.len());
    row[..done].copy_from_slice(&pixel[..done]);
    while done < row.len() {
        let more = done.min(row.len() - done);
        row.copy_within(..more, done);
        done += more;
    }
}
