//! Each level marks and ranks its corners. After one sort, each describes its best.

use std::sync::LazyLock;

use lumat_core::gpu::{Source, Table};
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{Candidates, over_list};
use lumat_core::{
    Argument, Descriptors, Records, Rect, Result, SampleType, arguments, cuda_source, fill,
};

use super::pattern::PATTERN;
use super::{Level, MAX_LEVELS};
use crate::common::HEADER;
use crate::features::fast::cuda::Marks;
use crate::frames::{Kept, numbers};

static SOURCE: Source = cuda_source!("orb.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static RANK: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "rank_corners") };
// SAFETY: likewise.
static DESCRIBE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "describe_corners") };
static PAIRS: LazyLock<Table<[i8; 4]>> = LazyLock::new(|| Table::new(PATTERN.to_vec()));

const STRENGTHS: usize = 256;

#[derive(Default)]
pub(super) struct Memory {
    marks: Vec<Marks>,
    /// A row for each level: how many corners were ranked, in place of strength 0, and then how many
    /// have each strength.
    histograms: Kept,
}

pub(super) fn find(
    levels: &[Level<'_>],
    by_harris: bool,
    memory: &mut Memory,
    (keypoints, descriptors): &mut (Records, Descriptors),
) -> Result<()> {
    let image = levels[0].search.image;
    let histograms =
        memory.histograms.fit(image, (STRENGTHS, levels.len()), numbers(SampleType::I32))?;
    fill(&mut *histograms, 0)?;
    let mut candidates =
        Candidates::beside(image, levels.iter().map(|it| it.search.most_corners()).sum())?;
    memory.marks.resize_with(levels.len(), Marks::default);
    let mut shares = [0; MAX_LEVELS];
    for (index, (level, marks)) in levels.iter().zip(&mut memory.marks).enumerate() {
        shares[index] = level.share as i32;
        let mut histogram = histograms.crop_mut(Rect::new(0, index, STRENGTHS, 1))?;
        let [strengths, bits, _] = marks.mark(&level.search, Some(histogram.view_mut()))?;
        let ((keys, found), ranked) = (candidates.parts_mut(), level.ranked(by_harris));
        let arguments = arguments![
            level.search.image,
            strengths,
            bits,
            index,
            ranked,
            by_harris,
            histogram,
            keys,
            found
        ];
        // SAFETY: corners lie further from the edges than the kernel reads, and each is appended once.
        unsafe { RANK.launch(&[], &over_list(bits.size().area(), STRENGTHS), &arguments) }?;
    }
    // SAFETY: the keys of a level have places of their own.
    unsafe { candidates.sort(usize::MAX) }?;
    for (index, level) in levels.iter().enumerate() {
        let ((rows, count), (bytes, described)) = (keypoints.parts_mut(), descriptors.parts_mut());
        let (Level { search, blurred, share }, shares) =
            (level, Argument::bytes(bytemuck::cast_slice(&shares)));
        let arguments = arguments![
            search.image,
            *blurred,
            search.scale,
            index,
            candidates.parts().0,
            &*histograms,
            shares,
            &*PAIRS,
            rows,
            count,
            bytes,
            described
        ];
        // SAFETY: likewise, and the shares add up to no more than the rows.
        unsafe { DESCRIBE.launch(&[], &over_list(32 * share, 128), &arguments) }?;
    }
    Ok(())
}
