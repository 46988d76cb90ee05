//! Lists on a GPU. The host knows only their capacity, which sets the number of launches.

use super::{MAX_PLACES, Spacing};
use crate::gpu::{Source, Zeros};
use crate::kernel::BuiltIn;
use crate::{
    Argument, Color, Image, ImageView, Launch, PixelFormat, Records, Result, SampleType, arguments,
    cuda_source, ensure, fill,
};

static SORTING: Source = cuda_source!("sort_keys.cu");
static SPREADING: Source = cuda_source!("spread_keys.cu");
// SAFETY: the kernel begins with the wait.
static SORT_RUNS: BuiltIn = unsafe { BuiltIn::starting_early(&SORTING, "sort_runs") };
// SAFETY: likewise.
static MERGE_RUNS: BuiltIn = unsafe { BuiltIn::starting_early(&SORTING, "merge_runs") };
// SAFETY: likewise.
static SPREAD: BuiltIn = unsafe { BuiltIn::starting_early(&SPREADING, "spread_keys") };
// SAFETY: likewise.
static CUT: BuiltIn = unsafe { BuiltIn::starting_early(&SPREADING, "cut_list") };

/// The keys that a block sorts or spreads at once, one for each thread.
const RUN: usize = 1024;
/// Merging many runs at once costs loads, and saves launches: three do for four million keys.
const WAYS: usize = 16;
/// Enough to fill the largest GPUs.
const MAX_THREADS: usize = 256 << 10;

/// A launch for a kernel that loops over a list of up to `capacity`, in blocks of `threads`.
pub fn over_list(capacity: usize, threads: usize) -> Launch {
    let blocks = capacity.clamp(1, MAX_THREADS).div_ceil(threads);
    Launch::default().grid([blocks, 1, 1]).block([threads, 1, 1])
}

/// Keys and their count, on a GPU.
pub struct Candidates {
    keys: Image,
    found: Zeros,
    capacity: usize,
}

impl Candidates {
    /// An empty list beside `input`. Appending checks nothing, so `capacity` must be the most that
    /// any image can give. Memory that is not reached costs no time.
    pub fn beside(input: ImageView<'_>, capacity: usize) -> Result<Self> {
        ensure!(capacity <= MAX_PLACES, "there may be 2^31 candidates; search the image in parts");
        let format = PixelFormat::new(Color::None, SampleType::F64);
        Ok(Self {
            keys: Image::empty_beside(input, (RUN, capacity.div_ceil(RUN).max(1)), format)?,
            found: Zeros::new(size_of::<u32>(), input.device())?,
            capacity,
        })
    }

    /// The arguments for a kernel's `const Key*` and `const u32*`, the count.
    pub fn parts(&self) -> (&Image, &Zeros) {
        (&self.keys, &self.found)
    }

    /// The same for a kernel that appends.
    pub fn parts_mut(&mut self) -> (&mut Image, &Zeros) {
        (&mut self.keys, &self.found)
    }

    /// Puts the best `limit` keys first, in order. The count stays that of all, and the keys past
    /// the limit are unspecified.
    ///
    /// # Safety
    /// The count is within the capacity, and no two keys are equal.
    pub unsafe fn sort(&mut self, limit: usize) -> Result<()> {
        let Self { keys, found, capacity } = self;
        let (launch, limit) = (over_list(*capacity, RUN), limit.clamp(1, MAX_PLACES));
        // SAFETY: the kernel stays within the count.
        unsafe {
            SORT_RUNS.launch(&[(RUN as i32).into()], &launch, &arguments![&mut *keys, &*found])
        }?;
        let mut merged = Image::empty_beside(&*keys, keys.size(), keys.format())?;
        let (launch, mut run) = (over_list(*capacity, 256), RUN);
        while run < *capacity {
            let arguments = arguments![&*keys, &*found, run, limit, &mut merged];
            // SAFETY: likewise, as a key's rank is below the count of its runs.
            unsafe { MERGE_RUNS.launch(&[(WAYS as i32).into()], &launch, &arguments) }?;
            std::mem::swap(keys, &mut merged);
            run *= WAYS;
        }
        Ok(())
    }

    /// Like [`spread`](super::spread). The count becomes that of the keys kept.
    ///
    /// # Safety
    /// As for [`sort`](Self::sort), and every place lies within the spacing's image.
    pub unsafe fn spread(&mut self, spacing: Spacing, limit: usize) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { self.sort(if spacing.allows_all() { limit } else { self.capacity }) }?;
        let limit = limit.min(MAX_PLACES);
        if spacing.allows_all() {
            let (keys, found) = self.parts_mut();
            // SAFETY: the kernel writes only the count.
            return unsafe { CUT.launch(&[], &over_list(1, 1), &arguments![keys, found, limit]) };
        }
        let (width, height) = (spacing.size.width, spacing.size.height);
        let (row_words, format) =
            (width.div_ceil(32), PixelFormat::new(Color::None, SampleType::I32));
        let mut covered = Image::empty_beside(&self.keys, (row_words, height), format)?;
        fill(&mut covered, 0)?;
        let (keys, found) = self.parts_mut();
        let (near, reach) = (spacing.near, spacing.reach());
        let arguments =
            arguments![keys, found, &mut covered, row_words, width, height, near, reach, limit];
        // SAFETY: there is a bit for each place, and discs are clipped to the image.
        unsafe { SPREAD.launch(&[(RUN as i32).into()], &over_list(1, RUN), &arguments) }
    }

    /// Records of the first `capacity` keys, from a `kernel` that calls `write_records`. It takes
    /// that function's first five arguments, and then `more`.
    ///
    /// # Safety
    /// The kernel writes one number for each of `names`, and `more` suits it.
    pub unsafe fn records<const COUNT: usize>(
        &self,
        kernel: &BuiltIn,
        names: &'static [&'static str],
        capacity: usize,
        more: [Argument<'_>; COUNT],
    ) -> Result<Records> {
        let mut records = Records::empty_beside(self.keys.view(), names, capacity)?;
        let (rows, count) = records.parts_mut();
        let first = arguments![&self.keys, &self.found, capacity, rows, count];
        let arguments: Vec<_> = first.into_iter().chain(more).collect();
        // SAFETY: the contract is the caller's.
        unsafe { kernel.launch(&[], &over_list(capacity, 128), &arguments) }?;
        Ok(records)
    }
}
