//! Seven launches, and one more for a least area.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{Image, ImageView, Records, Result, arguments, cuda_source};

use super::{ConnectedComponents, LABELS};
use crate::regions::cuda::{HEADER, by_tiles, flat, grow_forest, pack};

static SOURCE: Source = cuda_source!("connected_components.cu", includes: [HEADER]);
// SAFETY: the kernel starts with the wait.
static MEASURE_AREAS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "measure_areas") };
// SAFETY: likewise.
static COUNT_ROOTS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "count_roots") };
// SAFETY: likewise.
static NUMBER_ROOTS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "number_roots") };
// SAFETY: likewise.
static WRITE_LABELS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "write_labels") };
// SAFETY: likewise.
static FINISH_ROWS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "finish_components") };

/// As in connected_components.cu.
const COUNTING_THREADS: usize = 1024;
const FINISHING_THREADS: usize = 256;

pub(super) fn label(
    image: ImageView<'_>,
    options: &ConnectedComponents,
    labels: &mut Image,
    components: &mut Records,
) -> Result<()> {
    let bits = pack(image)?;
    let parents = &mut grow_forest(bits.view(), None, options.connectivity == 8)?;
    let blocks = bits.size().area().div_ceil(COUNTING_THREADS);
    let mut counts = Image::empty_beside(image, (blocks, 1), LABELS)?;
    let (rows, found) = components.parts_mut();
    let (tiles, counting) = (by_tiles(bits.size()), flat(blocks, COUNTING_THREADS));
    let finishing = flat(rows.height().div_ceil(FINISHING_THREADS), FINISHING_THREADS);
    // Areas that are not measured read as 0.
    let least = if options.min_area > 1 { options.min_area } else { 0 };
    // SAFETY: the forest is that of the plane, which covers the labels. There is a count for each
    // counting block, and the kernels write no row past the last.
    unsafe {
        if least > 0 {
            MEASURE_AREAS.launch(&[], &tiles, &arguments![&bits, &mut *parents])?;
        }
        COUNT_ROOTS.launch(
            &[],
            &counting,
            &arguments![&bits, &mut *parents, least, &mut counts],
        )?;
        let arguments = arguments![&bits, &mut *parents, least, &counts, &mut *rows, &mut *found];
        NUMBER_ROOTS.launch(&[], &counting, &arguments)?;
        WRITE_LABELS.launch(&[], &tiles, &arguments![&bits, parents, &mut *rows, labels])?;
        FINISH_ROWS.launch(&[], &finishing, &arguments![&*found, rows])
    }
}
