//! Two launches: the gradients of both views, and the search.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Argument, ImageView, ImageViewMut, Launch, Result, SampleType, Size, arguments, cuda_source,
};

use super::{Gradients, Search};

static SOURCE: Source = cuda_source!("stereo_bm.cu");
// SAFETY: the kernel starts with the wait.
static CLIP_GRADIENTS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "clip_gradients") };
// SAFETY: likewise.
static MATCH_BLOCKS: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "match_blocks") };

pub(super) const GRADIENT: SampleType = SampleType::U8;

// As in stereo_bm.cu.
const THREADS: usize = 128;
const WARPS: usize = THREADS / 32;
const COLUMNS: usize = 4;
const GROUP: usize = 128;
const MIN_BAND_ROWS: usize = 16;

/// Rows hold every word that a warp loads: those of its blocks, at every index of whole groups.
pub(super) fn gradient_size(search: &Search) -> Size {
    let [width, height, size, count] =
        [search.width, search.height, search.size, search.count].map(|it| it as usize);
    let words = width.div_ceil(COLUMNS) + count.next_multiple_of(GROUP) / 4 + size / 4 + 2;
    Size::new(4 * words, height + size - 1)
}

pub(super) fn find(
    [left, right]: [ImageView<'_>; 2],
    search: &Search,
    gradients: &mut Gradients,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    let (size, region) = (gradient_size(search), search.region());
    let [of_left, of_right] = gradients.fitted(left, size, GRADIENT)?;
    let blocks = |count: usize| Launch::default().block([THREADS, 1, 1]).grid([count, 1, 1]);
    let plan = || Argument::bytes(bytemuck::bytes_of(search));

    let across = size.width.max(left.width()).div_ceil(THREADS);
    let arguments =
        arguments![left, right, &mut *of_left, &mut *of_right, &mut *target, plan(), across];
    // SAFETY: a thread checks its column against each image, and all have the same rows.
    unsafe {
        CLIP_GRADIENTS.launch(
            &[left.sample().into()],
            &blocks(across * size.height),
            &arguments,
        )?;
    }

    let warps = region.width.div_ceil(COLUMNS) * region.height.div_ceil(MIN_BAND_ROWS);
    let groups = (search.count as usize).div_ceil(GROUP) as i32;
    let arguments = arguments![&*of_left, &*of_right, target, plan()];
    // SAFETY: `gradient_size` covers the loads, and stores lie within the target's region.
    unsafe { MATCH_BLOCKS.launch(&[groups.into()], &blocks(warps.div_ceil(WARPS)), &arguments) }
}
