//! Copying windows out of the source: inner ones blindly, and the rest pixel by pixel.

use lumat_core::engine::Bordered;
use lumat_core::{Border, Rows, Size, cpu, with_pixel_bytes};

use super::spots::{Grid, NOWHERE, Spots};
use crate::warper::places::PIECE;

/// Windows are copied in units of so many bytes.
pub(super) const UNIT: usize = size_of::<u64>();
/// One unit of each window of a piece. A window has its rows one after another, in whole units.
pub(super) type Plane = [u64; PIECE];

/// Its methods take spots that were located on its own `grid`.
pub(super) struct Gatherer<'a> {
    rows: Rows<'a, u8>,
    size: Size,
    border: Border,
    value: &'a [u8],
    /// The units in a row of a window.
    units: usize,
    pub(super) grid: Grid,
}

impl<'a> Gatherer<'a> {
    pub(super) fn new(rows: Rows<'a, u8>, input: &'a Bordered, taps: usize) -> Self {
        let (value, pitch) = (input.value(), rows.pitch());
        let size = Size::new(rows[0].len() / value.len(), rows.len());
        let units = (taps * value.len()).div_ceil(UNIT);
        let reach = if taps == 1 { 1 } else { (units * UNIT).div_ceil(value.len()) };
        let near_rows = size.height.min(u32::MAX as usize / pitch.max(rows[0].len()));
        let inner = [(size.width + 1).saturating_sub(reach), (near_rows + 1).saturating_sub(taps)];
        let [inner, strides] = [inner, [value.len(), pitch]].map(|pair| pair.map(|it| it as u32));
        let grid = Grid { taps, inner, strides };
        Self { rows, size, border: input.border(), value, units, grid }
    }

    pub(super) fn planes(&self) -> usize {
        self.grid.taps * self.units
    }

    /// Whether windows with corners within these bounds give the border's value as it is.
    #[inline(always)]
    fn is_void(&self, [[left, right], [top, bottom]]: [[i32; 2]; 2]) -> bool {
        let is_outside = right.min(bottom) <= -(self.grid.taps as i32)
            || left >= self.size.width as i32
            || top >= self.size.height as i32;
        right.min(bottom) == NOWHERE || (self.border == Border::Constant && is_outside)
    }

    pub(super) fn are_void(&self, spots: &Spots) -> bool {
        spots.outer != 0 && self.is_void(spots.bounds)
    }

    /// The offsets that may be read blindly. Without any inner corner, even 0 may not.
    fn offsets<'b>(&self, spots: &'b Spots) -> &'b [u32] {
        &spots.offsets[..if self.grid.inner.contains(&0) { 0 } else { spots.count }]
    }

    /// Asks for a few of the windows, and for others in the next row. A cache line serves many.
    pub(super) fn prefetch(&self, spots: &Spots, y: usize) {
        let step = (32 >> self.value.len().ilog2()).clamp(4, 16);
        let last_row = self.rows.as_ptr().wrapping_add((self.grid.taps - 1) * self.rows.pitch());
        for &offset in self.offsets(spots).iter().skip((5 * y) & (step - 1)).step_by(step) {
            cpu::prefetch(last_row.wrapping_add(offset as usize));
        }
    }

    /// Fills `pixels` with those from (`x`, `y`) on.
    #[inline(always)]
    fn read_anywhere<const SIZE: usize>(&self, x: i32, y: i32, pixels: &mut [[u8; SIZE]]) {
        let value = self.value.as_chunks().0[0];
        let Some(y) = self.border.fold(y as isize, self.size.height) else {
            return pixels.fill(value);
        };
        let row = self.rows[y].as_chunks().0;
        for (x, pixel) in (x as isize..).zip(pixels) {
            *pixel = self.border.fold(x, self.size.width).map_or(value, |x| row[x]);
        }
    }

    /// Writes the nearest pixels.
    pub(super) fn pick(&self, spots: &Spots, output: &mut [u8]) {
        with_pixel_bytes!(self.value.len(), SIZE => {
            let (pixels, start) = (output.as_chunks_mut::<SIZE>().0, self.rows.as_ptr());
            for (pixel, &offset) in pixels.iter_mut().zip(self.offsets(spots)) {
                // SAFETY: the offset is that of an inner corner, which is a pixel of the image.
                *pixel = unsafe { *start.add(offset as usize).cast() };
            }
            for (index, x, y) in spots.outer_corners() {
                self.read_anywhere(x, y, &mut pixels[index..=index]);
            }
        });
    }

    /// Copies the windows. Those that are void are unspecified.
    pub(super) fn gather(&self, spots: &Spots, planes: &mut [Plane]) {
        let offsets = self.offsets(spots);
        for (row, planes) in planes[..self.planes()].chunks_exact_mut(self.units).enumerate() {
            for (index, plane) in planes.iter_mut().enumerate() {
                let start = self.rows.as_ptr().wrapping_add(row * self.rows.pitch() + index * UNIT);
                for (unit, &offset) in plane.iter_mut().zip(offsets) {
                    // SAFETY: from an inner corner, this unit of this row is in the image.
                    *unit = unsafe { start.add(offset as usize).cast::<u64>().read_unaligned() };
                }
            }
        }
        let mut row = [0u64; 16];
        with_pixel_bytes!(self.value.len(), SIZE => {
            for (index, x, y) in spots.outer_corners() {
                if self.is_void([[x; 2], [y; 2]]) {
                    continue;
                }
                for (y, planes) in (y..).zip(planes.chunks_exact_mut(self.units)) {
                    let pixels = bytemuck::bytes_of_mut(&mut row).as_chunks_mut::<SIZE>().0;
                    self.read_anywhere(x, y, &mut pixels[..self.grid.taps]);
                    planes.iter_mut().zip(&row).for_each(|(plane, unit)| plane[index] = *unit);
                }
            }
        });
    }

    /// Writes `value` for the windows that are void.
    pub(super) fn fill_voids(&self, spots: &Spots, value: &[u8], output: &mut [u8]) {
        with_pixel_bytes!(value.len(), SIZE => {
            let (pixels, value) = (output.as_chunks_mut::<SIZE>().0, value.as_chunks().0[0]);
            for (index, x, y) in spots.outer_corners() {
                if self.is_void([[x; 2], [y; 2]]) {
                    pixels[index] = value;
                }
            }
        });
    }
}
