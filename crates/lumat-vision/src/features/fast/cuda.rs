//! One launch marks the corners, and another lists them.

use lumat_core::gpu::Source;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Argument, ImageView, ImageViewMut, Records, Result, SampleType, Size, arguments, cuda_source,
};

use super::{COLUMNS, Search};
use crate::common::HEADER;
use crate::frames::{Kept, numbers};
use crate::launches::{blocks, over_tiles, tiles};

static SOURCE: Source = cuda_source!("fast.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static MARK: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "mark_corners") };
// SAFETY: likewise.
static LIST: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "list_corners") };

/// As in fast.cu.
const TILE: Size = Size::new(64, 30);

#[derive(Default)]
pub(in crate::features) struct Marks {
    /// Written only at corners.
    strengths: Kept,
    /// One for each pixel, in words.
    bits: Kept,
    /// The corners of each tile.
    counts: Kept,
}

impl Marks {
    /// Gives the strengths, bits and counts. Each corner adds 1 to `histogram`, at its strength.
    pub(in crate::features) fn mark(
        &mut self,
        search: &Search<'_>,
        histogram: Option<ImageViewMut<'_>>,
    ) -> Result<[ImageView<'_>; 3]> {
        let &Search { image, mask, scale, threshold, suppression, edge } = search;
        let (grid, words) = (tiles(image.size(), TILE), numbers(SampleType::I32));
        let strengths = self.strengths.fit(image, image.size(), numbers(SampleType::U8))?;
        let bits = self.bits.fit(image, (grid.width * TILE.width / 32, image.height()), words)?;
        let counts = self.counts.fit(image, grid, words)?;
        let histogram = histogram.map_or(Argument::from(None::<ImageView>), Argument::from);
        let arguments = arguments![
            image,
            mask,
            scale,
            threshold,
            suppression,
            edge,
            &mut *strengths,
            &mut *bits,
            &mut *counts,
            histogram
        ];
        // SAFETY: the kernel clamps what it reads, and the images cover its tiles.
        unsafe { MARK.launch(&[], &over_tiles(image.size(), TILE), &arguments) }?;
        Ok([strengths.view(), bits.view(), counts.view()])
    }

    pub(super) fn list(&mut self, search: &Search<'_>, capacity: usize) -> Result<Records> {
        let mut records = Records::empty_beside(search.image, COLUMNS, capacity)?;
        let ([strengths, bits, counts], (rows, found)) =
            (self.mark(search, None)?, records.parts_mut());
        let launch = blocks(counts.height(), 32 * TILE.height);
        // SAFETY: bits are set only within the image, and the kernel checks for room.
        unsafe { LIST.launch(&[], &launch, &arguments![strengths, bits, counts, rows, found]) }?;
        Ok(records)
    }
}
