//! For each size: sums along rows, and sums of those down columns and diagonals. The windows of many
//! sizes are then searched at once, since a search lasts as long as its slowest warp.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{Candidates, over_list};
use lumat_core::{
    ImageView, ImageViewMut, Launch, Rect, Result, SampleType, Size, arguments, cuda_source,
};

use super::model::{Kind, Model};
use crate::common::HEADER;
use crate::detection::scans::{SCAN, Scans};
use crate::frames::{Kept, numbers};
use crate::launches::{blocks, tiles};

static SUMMING: Source = cuda_source!("cascade_sums.cu", includes: [HEADER]);
static SEARCHING: Source = cuda_source!("cascade.cu", includes: [SCAN]);
static ALONG: BuiltIn = BuiltIn::new(&SUMMING, "sum_along_rows");
static DOWN: BuiltIn = BuiltIn::new(&SUMMING, "sum_down");
static SEARCH: BuiltIn = BuiltIn::new(&SEARCHING, "search_windows");

/// The most memory for the sums of several sizes.
const STACK_BYTES: usize = 64 << 20;
/// The windows of a block.
const TILE: Size = Size::new(32, 8);

#[derive(Default)]
pub(super) struct Memory {
    resized: Kept,
    /// Each row has the plain sums, the squares and the tilted sums, as far as they are needed.
    sums: Kept,
}

pub(super) fn search(
    model: &Model,
    image: ImageView<'_>,
    scans: &Scans,
    memory: &mut Memory,
) -> Result<Candidates> {
    let (mut hits, kinds) = (scans.candidates(image)?, model.kinds_of_sums());
    let extent = |size: Size| Size::new(kinds * (size.width + 1), size.height + 1);
    let Size { width, height: least } = extent(image.size());
    let all: usize = scans.list.iter().map(|scan| extent(scan.size()).height).sum();
    let height = all.min(STACK_BYTES / size_of::<u32>() / width).max(least);
    let stack = memory.sums.fit(image, (width, height), numbers(SampleType::I32))?;
    let mut next = 0;
    while next < scans.list.len() {
        let (first, mut top, mut most_tiles) = (next, 0, 0);
        for scan in &scans.list[first..] {
            let place = Rect { y: top, ..extent(scan.size()).into() };
            if top + place.height > height {
                break;
            }
            sum(model, scan.resized(image, &mut memory.resized)?, stack.crop_mut(place)?)?;
            let windows = Size::new(scan.windows[0] as usize, scan.windows[1] as usize);
            most_tiles = most_tiles.max(tiles(windows, TILE).area());
            (next, top) = (next + 1, top + place.height);
        }
        let (keys, found) = hits.parts_mut();
        let arguments = arguments![
            stack.view(),
            &scans.list,
            first,
            &model.stages,
            model.stages.len(),
            &model.roots,
            &model.nodes,
            model.window.width,
            model.window.height,
            keys,
            found
        ];
        let launch =
            Launch::default().grid([most_tiles, next - first, 1]).block([TILE.area(), 1, 1]);
        // SAFETY: the stack has the sums of these scans, and the model's rectangles lie in its window.
        unsafe { SEARCH.launch(&[(model.kind == Kind::Lbp).into()], &launch, &arguments) }?;
    }
    Ok(hits)
}

fn sum(model: &Model, level: ImageView<'_>, mut sums: ImageViewMut<'_>) -> Result<()> {
    let (plane, rows) = (level.width() + 1, sums.height());
    let arguments = arguments![level, model.kind == Kind::Haar, &mut sums];
    // SAFETY: the sums have a corner for each pixel, of each kind.
    unsafe { ALONG.launch(&[], &over_list(32 * rows, 128), &arguments) }?;
    for slant in [-1, 1].into_iter().filter(|_| model.has_tilted).chain([0]) {
        let lines = if slant == 0 { model.kinds_of_sums().min(2) * plane } else { plane + rows };
        let arguments = arguments![&mut sums, plane, lines, slant];
        // SAFETY: likewise.
        unsafe { DOWN.launch(&[], &blocks(lines.div_ceil(32), 1024), &arguments) }?;
    }
    Ok(())
}
