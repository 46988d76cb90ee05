//! Typed rows of an image in host memory.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::ptr;

use crate::Layout;

#[derive(Clone, Copy, Debug)]
struct Span {
    address: usize,
    pitch: usize,
    row_bytes: usize,
    rows: usize,
}

impl Span {
    fn of(layout: &Layout) -> Self {
        let (row_bytes, rows) = layout.extent(0);
        Self { address: layout.address() as usize, pitch: layout.pitch(), row_bytes, rows }
    }

    fn row<T>(&self, y: usize) -> *mut [T] {
        assert!(y < self.rows, "row {y} is outside {} rows", self.rows);
        let start = ptr::with_exposed_provenance_mut(self.address + y * self.pitch);
        ptr::slice_from_raw_parts_mut(start, self.row_bytes / size_of::<T>())
    }

    /// Takes up to `rows` rows off the front.
    fn take_front(&mut self, rows: usize) -> Option<Self> {
        let front = Self { rows: rows.min(self.rows), ..*self };
        self.address += front.rows * self.pitch;
        self.rows -= front.rows;
        (front.rows > 0).then_some(front)
    }
}

/// Rows of interleaved samples. Iterate over them, or index them like a slice: `rows[y][x]`.
#[derive(Clone, Debug)]
pub struct Rows<'a, T>(Span, PhantomData<&'a [T]>);

/// Like [`Rows`], for writing.
#[derive(Debug)]
pub struct RowsMut<'a, T>(Span, PhantomData<&'a mut [T]>);

impl<T> Rows<'_, T> {
    /// # Safety
    /// The first plane is host memory that holds `T`, and nobody writes it while this lives.
    pub(crate) unsafe fn new(layout: &Layout) -> Self {
        Self(Span::of(layout), PhantomData)
    }

    /// The start of the first row, from which the others may be reached too.
    #[doc(hidden)]
    pub fn as_ptr(&self) -> *const T {
        ptr::with_exposed_provenance(self.0.address)
    }

    /// The bytes from one row to the next.
    #[doc(hidden)]
    pub fn pitch(&self) -> usize {
        self.0.pitch
    }
}

impl<T> RowsMut<'_, T> {
    /// # Safety
    /// The first plane is host memory that holds `T`, and nobody else uses it while this lives.
    pub(super) unsafe fn new(layout: &Layout) -> Self {
        Self(Span::of(layout), PhantomData)
    }

    /// Cuts the rows into strips of `rows` (the last may have fewer), for threads to share out.
    #[doc(hidden)]
    pub fn strips(mut self, rows: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || Some(Self(self.0.take_front(rows.max(1))?, PhantomData)))
    }
}

impl<T> Index<usize> for Rows<'_, T> {
    type Output = [T];

    fn index(&self, y: usize) -> &[T] {
        // SAFETY: the row is within the span, which `new` vouched for.
        unsafe { &*self.0.row(y) }
    }
}

impl<T> Index<usize> for RowsMut<'_, T> {
    type Output = [T];

    fn index(&self, y: usize) -> &[T] {
        // SAFETY: the row is within the span, which `new` vouched for.
        unsafe { &*self.0.row(y) }
    }
}

impl<T> IndexMut<usize> for RowsMut<'_, T> {
    fn index_mut(&mut self, y: usize) -> &mut [T] {
        // SAFETY: the row is within the span, and borrows `self` exclusively.
        unsafe { &mut *self.0.row(y) }
    }
}

impl<'a, T> Iterator for Rows<'a, T> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        // SAFETY: the row is within the span, which `new` vouched for.
        self.0.take_front(1).map(|front| unsafe { &*front.row(0) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.rows, Some(self.0.rows))
    }
}

impl<'a, T> Iterator for RowsMut<'a, T> {
    type Item = &'a mut [T];

    fn next(&mut self) -> Option<&'a mut [T]> {
        // SAFETY: the row has left the span, so it is handed out once.
        self.0.take_front(1).map(|front| unsafe { &mut *front.row(0) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.rows, Some(self.0.rows))
    }
}

impl<T> ExactSizeIterator for Rows<'_, T> {}
impl<T> ExactSizeIterator for RowsMut<'_, T> {}
