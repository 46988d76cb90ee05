//! The rolling rows of a filter.

use bytemuck::Pod;

use super::Scratch;

/// The latest few rows of something, by their `y`. Each starts on a cache line, and is followed by
/// [`SLACK`](Self::SLACK) spare bytes for the last vector of a row to run into.
pub struct RowRing {
    memory: Scratch,
    rows: usize,
    stride: usize,
}

impl RowRing {
    /// The bytes that a row has beyond those asked for.
    pub const SLACK: usize = 128;

    /// Room for `rows` consecutive rows of `row_bytes`.
    pub fn new(rows: usize, row_bytes: usize) -> Self {
        let (mut memory, stride) =
            (Scratch::default(), row_bytes.next_multiple_of(64) + Self::SLACK);
        memory.bytes(rows * stride);
        Self { memory, rows, stride }
    }

    #[inline]
    fn start(&self, y: isize) -> usize {
        y.rem_euclid(self.rows as isize) as usize * self.stride
    }

    /// Row `y`, with its slack.
    #[inline]
    pub fn row<T: Pod>(&self, y: isize) -> &[T] {
        bytemuck::cast_slice(&self.memory.all()[self.start(y)..][..self.stride])
    }

    /// The same for writing. It takes the place of the row that is a ring's length before it.
    #[inline]
    pub fn row_mut<T: Pod>(&mut self, y: isize) -> &mut [T] {
        let start = self.start(y);
        bytemuck::cast_slice_mut(&mut self.memory.bytes(start + self.stride)[start..])
    }
}
