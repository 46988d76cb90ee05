//! The host's side of `Marching` in `linear_march.cu`.

use lumat_core::engine::{Bordered, Code, Margins};
use lumat_core::gpu::Source;
use lumat_core::{Result, Size, cuda_source};

use super::window_of;

static SOURCE: Source = cuda_source!("linear_march.cu");

/// The longest side of a window that registers hold.
pub(super) const MAX_SIDE: usize = 31;
/// About how much shared memory a warp takes. With more, fewer warps fit.
const BAND_BYTES: usize = 6 << 10;

#[derive(Clone, Copy)]
pub(super) struct Marching {
    pub(super) input: Bordered,
    pub(super) margins: Margins,
    /// How far apart the windows of neighbouring results lie.
    pub(super) step: usize,
}

impl Marching {
    /// Chooses `functor` with `run` pixels for a lane, fills in its first field, and gives its tile.
    pub(super) fn cuda(
        &self,
        code: &mut Code<'_>,
        functor: &'static str,
        run: usize,
        more_constants: &[bool],
    ) -> Result<Size> {
        let (window, format) = (window_of(self.margins), self.input.format());
        let (width, [across, _]) = (32 * run, super::by_axis(self.margins));
        let patch_bytes = |rows| across.patch_bytes(Size::new(width * self.step, rows), format);
        // Each tile filters the rows of its margins again, so tall windows get tall tiles.
        let reach = window.height / 2 * 2;
        let rows = if reach <= 4 { 8 } else { (3 * reach).min(48) };
        let read = rows * self.step + reach;
        let bands = (read * patch_bytes(1)).div_ceil(BAND_BYTES);
        let band = read.div_ceil(bands).next_multiple_of(2);

        let shape = [run, window.width, window.height, self.margins.left, self.step, band];
        let constants = shape.map(|it| it as i32).into_iter();
        let constants = constants.chain(more_constants.iter().map(|&it| i32::from(it)));
        code.functor(&SOURCE, functor, &constants.collect::<Vec<_>>());
        code.shared_bytes(patch_bytes(band))?;
        self.input.field(code);
        code.field([self.margins.top as i32, rows as i32]);
        Ok(Size::new(width, rows))
    }
}
