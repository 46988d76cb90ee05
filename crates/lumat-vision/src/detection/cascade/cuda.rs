//! For each size: sums along rows, sums of those down columns and diagonals, and the windows.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{Candidates, over_list};
use lumat_core::{ImageView, Result, SampleType, Size, arguments, cuda_source};

use super::model::{Kind, Model};
use crate::common::HEADER;
use crate::detection::scans::Scans;
use crate::frames::{Kept, numbers};
use crate::launches::{blocks, over_tiles};

static SUMMING: Source = cuda_source!("cascade_sums.cu", includes: [HEADER]);
static SEARCHING: Source = cuda_source!("cascade.cu", includes: [HEADER]);
static ALONG: BuiltIn = BuiltIn::new(&SUMMING, "sum_along_rows");
static DOWN: BuiltIn = BuiltIn::new(&SUMMING, "sum_down");
static SEARCH: BuiltIn = BuiltIn::new(&SEARCHING, "search_windows");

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
    let whole = memory.sums.fit(image, extent(image.size()), numbers(SampleType::I32))?;
    for scan in scans.list.iter() {
        let (level, mut sums) = (
            scan.resized(image, &mut memory.resized)?,
            whole.crop_mut(extent(scan.size()).into())?,
        );
        let (plane, rows, (keys, found)) = (level.width() + 1, sums.height(), hits.parts_mut());
        let (Size { width, height }, [across, down]) = (model.window, scan.windows);
        // SAFETY: the sums have a corner for each pixel, and the model's rectangles lie in its window.
        unsafe {
            ALONG.launch(
                &[],
                &over_list(32 * rows, 128),
                &arguments![level, model.kind == Kind::Haar, &mut sums],
            )?;
            for slant in [-1, 1].into_iter().filter(|_| model.has_tilted).chain([0]) {
                let lines = if slant == 0 { kinds.min(2) * plane } else { plane + rows };
                DOWN.launch(
                    &[],
                    &blocks(lines.div_ceil(32), 1024),
                    &arguments![&mut sums, plane, lines, slant],
                )?;
            }
            let arguments = arguments![
                sums.view(),
                plane,
                &model.stages,
                model.stages.len(),
                &model.roots,
                &model.nodes,
                width,
                height,
                across,
                down,
                scan.step,
                scan.first,
                keys,
                found
            ];
            let launch = over_tiles(Size::new(across as usize, down as usize), Size::new(32, 8));
            SEARCH.launch(&[(model.kind == Kind::Lbp).into()], &launch, &arguments)?;
        }
    }
    Ok(hits)
}
