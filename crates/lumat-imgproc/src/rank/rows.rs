//! The rows that a filter's windows lie in, on the CPU.

use lumat_core::cpu::RowRing;
use lumat_core::engine::{Bordered, RowSource};
use lumat_core::{Border, Rows, cpu};

/// Rows at any `y`, without margins. They are not copied unless stages compute them.
pub(crate) struct InputRows<'a> {
    input: Bordered,
    held: Held<'a>,
    row_bytes: usize,
    constant: Vec<u8>,
}

enum Held<'a> {
    Whole(Rows<'a, u8>),
    /// With the row that is to be computed next.
    Latest(RowRing, isize),
}

impl<'a> InputRows<'a> {
    /// Starts at row `first`, and keeps `count` rows at a time.
    pub(crate) fn new(input: Bordered, source: &RowSource<'a>, first: isize, count: usize) -> Self {
        let row_bytes = input.size().width * input.value().len();
        let latest = || Held::Latest(RowRing::new(count, row_bytes), first);
        let held = source.whole().map_or_else(latest, Held::Whole);
        let constant = match input.border() {
            Border::Constant => input.value().repeat(input.size().width),
            _ => Vec::new(),
        };
        Self { input, held, row_bytes, constant }
    }

    /// Makes the rows before `end` ready.
    pub(crate) fn advance(&mut self, source: &mut RowSource, end: isize) {
        let Held::Latest(ring, next) = &mut self.held else { return };
        for y in *next..end {
            self.input.read_row(source, y, 0, &mut ring.row_mut(y)[..self.row_bytes]);
        }
        *next = end;
    }

    pub(crate) fn row(&self, y: isize) -> &[u8] {
        match &self.held {
            Held::Latest(ring, _) => &ring.row(y)[..self.row_bytes],
            Held::Whole(rows) => (self.input.border().fold(y, self.input.size().height))
                .map_or(&self.constant, |y| &rows[y]),
        }
    }
}

/// Extends the row that lies `left` pixels into `padded`, to both ends of that.
pub(crate) fn fill_margins(input: &Bordered, left: usize, padded: &mut [u8]) {
    let (bytes, width) = (input.value().len(), input.size().width);
    let (before, rest) = padded.split_at_mut(left * bytes);
    let (row, after) = rest.split_at_mut(width * bytes);
    for (margin, start) in [(before, -(left as isize)), (after, width as isize)] {
        let pixel_at = |x: usize| &row[x * bytes..][..bytes];
        let pixel = |x| input.border().fold(x, width).map_or(input.value(), pixel_at);
        if matches!(input.border(), Border::Constant | Border::Replicate) {
            cpu::repeat(pixel(start), margin);
        } else {
            let places = (start..).zip(margin.chunks_exact_mut(bytes));
            places.for_each(|(x, place)| place.copy_from_slice(pixel(x)));
        }
    }
}
