//! Searches give each query its neighbours. One block then places the lists, and all write them.

use bytemuck::{Pod, Zeroable};
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, Constant};
use lumat_core::lists::over_list;
use lumat_core::{
    Argument, Image, ImageView, Launch, Records, Result, SampleType, arguments, cuda_source, fill,
};

use super::{Job, Rules, Set};
use crate::common::{Columns, HEADER};
use crate::frames::numbers;
use crate::launches::listing_block;

static SEARCHING: Source = cuda_source!("search_descriptors.cu", includes: [HEADER]);
static LISTING: Source = cuda_source!("list_matches.cu", includes: [HEADER]);
static NEAREST: BuiltIn = BuiltIn::new(&SEARCHING, "find_two_nearest");
static MERGE: BuiltIn = BuiltIn::new(&SEARCHING, "merge_slices");
static WITHIN: BuiltIn = BuiltIn::new(&SEARCHING, "find_within");
static CHOOSE: BuiltIn = BuiltIn::new(&LISTING, "choose_matches");
static PLACE: BuiltIn = BuiltIn::new(&LISTING, "place_lists");
static WRITE: BuiltIn = BuiltIn::new(&LISTING, "write_matches");

/// As in search_descriptors.cu.
const QUERIES_IN_BLOCK: usize = 128;
/// The rows to search are cut into slices until there are about so many blocks.
const BLOCKS: usize = 1056;
const LEAST_SLICE: usize = 64;

/// As in list_matches.cu.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Choice {
    k: u32,
    reach: u32,
    /// Negative for none.
    ratio: f32,
}

impl Job<'_> {
    /// An image of 64-bit numbers.
    fn keys(&self, width: usize, height: usize) -> Result<Image> {
        Image::empty_beside(self.sets[0].given, (width, height), numbers(SampleType::F64))
    }

    fn searching(&self, [query, train]: [&Set<'_>; 2]) -> ([Constant; 2], Launch, usize) {
        let across = query.given.height().div_ceil(QUERIES_IN_BLOCK);
        let slices = (BLOCKS / across).clamp(1, train.given.height().div_ceil(LEAST_SLICE));
        let launch = Launch::default().grid([across, slices, 1]).block([QUERIES_IN_BLOCK, 1, 1]);
        (
            [(self.norm as i32).into(), (query.words().next_multiple_of(4) as i32).into()],
            launch,
            slices,
        )
    }

    /// A row of at least `k` neighbours for each query. Each search finds the next two.
    fn nearest(&self, sets @ [query, train]: [&Set<'_>; 2], k: usize) -> Result<Image> {
        let ((constants, launch, slices), count) = (self.searching(sets), query.given.height());
        let (mut of_slices, mut nearest) =
            (self.keys(2 * slices, count)?, self.keys(k.next_multiple_of(2), count)?);
        for known in (0..k).step_by(2) {
            // SAFETY: the kernels keep to rows in use, and each query has a row of keys.
            unsafe {
                let arguments = arguments![
                    query.rows(),
                    query.found,
                    train.rows(),
                    train.found,
                    &nearest,
                    known,
                    &mut of_slices
                ];
                NEAREST.launch(&constants, &launch, &arguments)?;
                MERGE.launch(
                    &[],
                    &over_list(count, 128),
                    &arguments![&of_slices, query.found, known, &mut nearest],
                )?;
            }
        }
        Ok(nearest)
    }

    /// Counts each query's rows within reach, and with `lists` also puts them there.
    fn within(&self, counts: &mut Image, lists: Option<(&Image, &mut Image)>) -> Result<()> {
        let sets @ [query, train] = self.sets.each_ref();
        let (constants, launch, _) = self.searching(sets);
        let none = || Argument::from(None::<ImageView>);
        let (starts, keys) =
            lists.map_or((none(), none()), |(starts, keys)| (starts.into(), keys.into()));
        fill(&mut *counts, 0)?;
        let arguments = arguments![
            query.rows(),
            query.found,
            train.rows(),
            train.found,
            self.reach,
            counts,
            starts,
            self.capacity,
            keys
        ];
        // SAFETY: likewise, and a list that starts within the capacity has room for every row.
        unsafe { WITHIN.launch(&constants, &launch, &arguments) }
    }
}

pub(super) fn find(job: &Job<'_>) -> Result<Records> {
    let (sets @ [query, train], Rules { k, ratio, cross_check }) = (job.sets.each_ref(), job.rules);
    let (queries, norm) = (query.given.height(), [Constant::from(job.norm as i32)]);
    let mut counts = Image::empty_beside(query.given, (1, queries), numbers(SampleType::I32))?;
    let mut matches = Records::empty_beside(query.given, job.columns(), job.capacity)?;
    let (mut starts, (rows, found)) = (job.keys(1, queries)?, matches.parts_mut());
    let mut place = |counts: &Image, starts: &mut Image| {
        // SAFETY: there is a count and a start for each query.
        unsafe {
            PLACE.launch(
                &[],
                &listing_block(),
                &arguments![counts, query.found, starts, &mut *found],
            )
        }
    };
    let (keys, step) = if let Some(k) = k.map(|k| k.min(train.given.height())) {
        let nearest = job.nearest(sets, k)?;
        let back = cross_check.then(|| job.nearest([train, query], 1)).transpose()?;
        let choice = Choice { k: k as u32, reach: job.reach, ratio: ratio.unwrap_or(-1.0) };
        let (back, choice) =
            (back.as_ref().map(Image::view), Argument::bytes(bytemuck::bytes_of(&choice)));
        // SAFETY: neighbours are rows in use, which `back` has too.
        unsafe {
            CHOOSE.launch(
                &norm,
                &over_list(queries, 128),
                &arguments![&nearest, query.found, back, choice, &mut counts],
            )
        }?;
        place(&counts, &mut starts)?;
        let step = nearest.width();
        (nearest, step)
    } else {
        let mut keys = job.keys(1, job.capacity + train.given.height())?;
        job.within(&mut counts, None)?;
        place(&counts, &mut starts)?;
        job.within(&mut counts, Some((&starts, &mut keys)))?;
        (keys, 0)
    };
    let points = |side: usize| match &job.points {
        Some(points) => (Some(points[side].0.records().views()).unzip(), points[side].1),
        None => ((None, None), Columns([0; 2])),
    };
    let (((from, from_count), from_columns), ((to, to_count), to_columns)) = (points(0), points(1));
    let arguments = arguments![
        &keys,
        step,
        &counts,
        query.found,
        &starts,
        from,
        from_count,
        from_columns.argument(),
        to,
        to_count,
        to_columns.argument(),
        rows
    ];
    // SAFETY: the kernel checks keypoints against their counts, and matches for room.
    unsafe { WRITE.launch(&norm, &over_list(keys.size().area(), 256), &arguments) }?;
    Ok(matches)
}
