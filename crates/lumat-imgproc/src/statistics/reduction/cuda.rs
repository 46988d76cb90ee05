//! Launching a kernel that is built on `reduction.cuh`.

use lumat_core::gpu::{Source, Zeros};
use lumat_core::kernel::{BuiltIn, Constant};
use lumat_core::{Argument, Image, ImageView, Launch, Result, Size, arguments, cuda_source};

use super::{FIGURES, Measured};

pub(in crate::statistics) static HEADER: Source = cuda_source!("reduction.cuh");

pub(in crate::statistics) const THREADS: usize = 512;
/// Enough to fill the largest GPUs. It is the same on all, so that floats are summed in one order.
pub(in crate::statistics) const MAX_BLOCKS: usize = 256;
/// What a thread has in flight at once.
const BYTES_PER_THREAD: usize = 64;
/// The size of the header's `Tally`.
const TALLY_BYTES: usize = 128;

/// One launch of a kernel whose template starts with `<P, MASKED, THREADS`, and whose parameters
/// start with `image, other, mask, tally, parts, result`.
pub(in crate::statistics) struct Reduction<'a> {
    pub(in crate::statistics) kernel: &'static BuiltIn,
    /// The template arguments that follow.
    pub(in crate::statistics) constants: &'a [Constant],
    /// The blocks along x, at most [`MAX_BLOCKS`], and along y, at most 4.
    pub(in crate::statistics) grid: [usize; 2],
    /// The 64-bit words of a block's summary, or 0 if blocks combine with atomics.
    pub(in crate::statistics) part_words: usize,
}

/// The grid for a kernel that calls `for_each_run`.
pub(in crate::statistics) fn grid_of_runs(image: ImageView<'_>) -> [usize; 2] {
    // A row that starts anywhere touches one more vector than it fills.
    let row_bytes = image.row_bytes().next_multiple_of(16) + 16;
    [(row_bytes * image.height()).div_ceil(THREADS * BYTES_PER_THREAD).min(MAX_BLOCKS), 1]
}

impl Reduction<'_> {
    /// # Safety
    /// The kernel writes no more than `result`, a tally, and `part_words` for each block.
    pub(in crate::statistics) unsafe fn launch<const MORE: usize>(
        &self,
        input: Measured<'_>,
        result: &mut Image,
        more: [Argument<'static>; MORE],
    ) -> Result<()> {
        let (Measured { image, other, mask }, [across, down]) = (input, self.grid);
        let launch = Launch::default().grid([across, down, 1]).block([THREADS, 1, 1]);
        let first = [image.format().into(), mask.is_some().into(), (THREADS as i32).into()];
        let constants = [&first, self.constants].concat();
        let tally = Zeros::new(TALLY_BYTES, image.device())?;
        let size = Size::new(self.part_words, across * down);
        let mut parts =
            (self.part_words > 0).then(|| Image::empty_beside(image, size, FIGURES)).transpose()?;
        let parts = parts.as_mut().map_or(None::<ImageView>.into(), Argument::from);
        let arguments = arguments![image, other, mask, &tally, parts, result];
        let arguments: Vec<_> = arguments.into_iter().chain(more).collect();
        // SAFETY: the images that it reads have one size, and the rest is the caller's contract.
        unsafe { self.kernel.launch(&constants, &launch, &arguments) }
    }
}
