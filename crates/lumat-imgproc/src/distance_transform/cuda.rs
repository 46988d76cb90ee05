//! Three launches: two along the columns, and one along the rows.

use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, Constant};
use lumat_core::{
    Argument, Image, ImageView, ImageViewMut, PixelFormat, Result, SampleType, Size, arguments,
    cuda_source,
};

use super::DistanceMetric;
use crate::regions::cuda::{HEADER, flat};

static SOURCE: Source = cuda_source!("distance_transform.cu", includes: [HEADER]);
// SAFETY: the kernel starts with the wait.
static FIND_ZEROS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "find_zeros") };
// SAFETY: likewise.
static LINK_BANDS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "link_bands") };
// SAFETY: likewise.
static SEARCH_ROWS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "search_rows") };

// As in distance_transform.cu.
const THREADS: usize = 256;
const BAND_ROWS: usize = 32;
const CHUNK: usize = 4;

const LINKING_THREADS: usize = 64;
/// Up to here a row fits in shared memory, places in 16 bits, and squared distances in 32.
const MAX_NARROW: Size = Size::new(8192, 32768);
/// Beyond it, this many blocks take the rows in turn, each with global memory of its own.
const WIDE_BLOCKS: usize = 1024;

pub(super) fn measure(
    mask: ImageView<'_>,
    metric: DistanceMetric,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let Size { width, height } = mask.size();
    let is_narrow = width <= MAX_NARROW.width && height <= MAX_NARROW.height;
    let cell = if is_narrow { SampleType::U16 } else { SampleType::I32 };
    let size = Size::new(width, height.div_ceil(BAND_ROWS));
    let mut bands = Image::empty_beside(mask, size, PixelFormat::from_channels(4, cell)?)?;
    // A height and a nearest chunk for each pixel.
    let cells = 2 * width.next_multiple_of(CHUNK);
    let (searching, mut memory) = if is_narrow {
        (flat(height, THREADS).shared_bytes(cells * cell.bytes()), None)
    } else {
        let (blocks, format) = (height.min(WIDE_BLOCKS), PixelFormat::from_channels(1, cell)?);
        (flat(blocks, THREADS), Some(Image::empty_beside(mask, (cells, blocks), format)?))
    };
    let memory = memory.as_mut().map_or(None::<ImageView<'_>>.into(), Argument::from);
    let finding = flat(size.area().div_ceil(THREADS), THREADS);
    let linking = flat(2 * width.div_ceil(LINKING_THREADS), LINKING_THREADS);
    let (cell, metric) = (Constant::from(cell), Constant::from(metric as i32));
    // SAFETY: the bands cover the mask, whose size the target has, and each searching block has
    // its cells.
    unsafe {
        FIND_ZEROS.launch(
            &[mask.sample().into(), cell],
            &finding,
            &arguments![mask, &mut bands],
        )?;
        LINK_BANDS.launch(&[cell], &linking, &arguments![&mut bands])?;
        SEARCH_ROWS.launch(&[cell, metric], &searching, &arguments![&bands, memory, target])
    }
}
