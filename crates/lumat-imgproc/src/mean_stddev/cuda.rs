//! One launch, whose last block turns the totals into the result.

use lumat_core::gpu::{Source, Zeros};
use lumat_core::kernel::BuiltIn;
use lumat_core::{Image, ImageView, Launch, Result, Size, arguments, cuda_source};

static SOURCE: Source = cuda_source!("mean_stddev.cu");
// SAFETY: the kernel's first use of memory is in `for_each_run`, which waits.
static OF_INTEGERS: BuiltIn =
    unsafe { BuiltIn::starting_early(&SOURCE, "mean_stddev_of_integers") };
// SAFETY: likewise.
static OF_FLOATS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "mean_stddev_of_floats") };

const THREADS: usize = 512;
/// What a thread has in flight at once.
const BYTES_PER_THREAD: usize = 64;
/// Enough to fill the largest GPUs. It is the same on all, so that floats are summed in one order.
const MAX_BLOCKS: usize = 256;
/// A counter of blocks, and at most 13 sums.
const TALLY_BYTES: usize = 14 * 8;

pub(super) fn measure(
    image: ImageView<'_>,
    mask: Option<ImageView<'_>>,
    result: &mut Image,
) -> Result<()> {
    // A row that starts anywhere touches one more vector than it fills.
    let row_bytes = image.row_bytes().next_multiple_of(16) + 16;
    let blocks = (row_bytes * image.height()).div_ceil(THREADS * BYTES_PER_THREAD).min(MAX_BLOCKS);
    let launch = Launch::default().grid([blocks, 1, 1]).block([THREADS, 1, 1]);
    let constants = [image.format().into(), mask.is_some().into(), (THREADS as i32).into()];
    let tally = Zeros::new(TALLY_BYTES, image.device())?;
    if !image.sample().is_float() {
        // SAFETY: the kernel reads the image and a mask of its size, and writes the tally and two
        // numbers for each channel.
        return unsafe {
            OF_INTEGERS.launch(&constants, &launch, &arguments![image, mask, &tally, result])
        };
    }
    // A count for each block, and a mean and a spread for each of its channels.
    let size = Size::new(1 + 2 * image.channels(), blocks);
    let mut parts = Image::empty_beside(image, size, result.format())?;
    // SAFETY: as above, and each block writes its row of `parts`.
    unsafe {
        OF_FLOATS.launch(&constants, &launch, &arguments![image, mask, &tally, &mut parts, result])
    }
}
