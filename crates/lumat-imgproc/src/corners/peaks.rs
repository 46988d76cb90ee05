//! Choosing corners among the peaks of a response.

use lumat_core::cpu::vectorized;
use lumat_core::gpu::{Source, Zeros};
use lumat_core::kernel::BuiltIn;
use lumat_core::lists::{self, Candidates, Spacing};
use lumat_core::{ImageView, Launch, Records, Result, Size, arguments, cuda_source};

static SOURCE: Source = cuda_source!("corner_peaks.cu");
// SAFETY: the kernel begins with the wait.
static STRONGEST: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "strongest_response") };
// SAFETY: likewise.
static APPEND: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "append_corners") };
// SAFETY: likewise.
static WRITE: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "write_corners") };

const COLUMNS: &[&str; 3] = &["x", "y", "response"];
/// What a warp takes, and the warps of a block.
const TILE: Size = Size::new(32, 16);
const WARPS: usize = 8;

pub(super) struct Peaks<'a> {
    pub(super) response: ImageView<'a>,
    /// It has the size of the response.
    pub(super) mask: Option<ImageView<'a>>,
    pub(super) quality: f64,
    pub(super) spacing: Spacing,
    pub(super) count: usize,
}

impl Peaks<'_> {
    pub(super) fn on_cuda(&self) -> Result<Records> {
        let Self { response, mask, quality, spacing, count } = *self;
        let Size { width, height } = response.size();
        let tiles = width.div_ceil(TILE.width) * height.div_ceil(TILE.height);
        let launch =
            Launch::default().grid([tiles.div_ceil(WARPS), 1, 1]).block([WARPS * TILE.width, 1, 1]);
        let strongest = Zeros::new(size_of::<f32>(), response.device())?;
        // On a plateau every pixel is a peak.
        let mut peaks = Candidates::beside(response, width * height)?;
        let (keys, found) = peaks.parts_mut();
        // SAFETY: the kernels clamp what they read, and append each pixel's place at most once.
        unsafe {
            STRONGEST.launch(&[], &launch, &arguments![response, mask, &strongest])?;
            let arguments = arguments![response, mask, &strongest, quality, keys, found];
            APPEND.launch(&[], &launch, &arguments)?;
            peaks.spread(spacing, count)?;
            peaks.records(&WRITE, COLUMNS, count, arguments![width])
        }
    }

    pub(super) fn on_cpu(&self) -> Result<Records> {
        let Size { width, height } = self.response.size();
        let (rows, row_bytes) = (self.response.rows::<f32>()?, self.response.row_bytes());
        let (masks, everywhere) =
            (self.mask.map(ImageView::rows::<u8>).transpose()?, vec![1; width]);
        let mask = |y: usize| masks.as_ref().map_or(&everywhere[..], |masks| &masks[y]);

        let of_rows = lists::gather(height, row_bytes, |strip, found| {
            found.extend(strip.map(|y| strongest(&rows[y], mask(y))));
        });
        let least = (f64::from(of_rows.into_iter().fold(0.0, f32::max)) * self.quality) as f32;

        let keys = lists::gather(height, 2 * row_bytes, |strip, found| {
            let mut flags = vec![0u64; width.div_ceil(8)];
            for y in strip.filter(|&y| y > 0 && y + 1 < height && width > 2) {
                let marks = &mut bytemuck::cast_slice_mut(&mut flags)[1..width - 1];
                mark_peaks([&rows[y - 1], &rows[y], &rows[y + 1]], &mask(y)[1..], least, marks);
                lists::for_each_flag(&flags, |x| {
                    found.push(lists::key(rows[y][x].to_bits(), (y * width + x) as u32));
                });
            }
        });
        let kept = lists::spread(keys, self.spacing, self.count);
        lists::records(self.response, kept, COLUMNS, self.count, |key| {
            let (score, place) = lists::key_parts(key);
            let (x, y) = (place % width as u32, place / width as u32);
            [x.into(), y.into(), f32::from_bits(score).into()]
        })
    }
}

/// The greatest finite response under the mask, or 0.
fn strongest(row: &[f32], mask: &[u8]) -> f32 {
    // Floats above 0 have the order of their bits, whose maximum vectorises.
    let bits = |(&value, &mask): (&f32, &u8)| {
        if (value <= f32::MAX) & (mask != 0) { value.to_bits() as i32 } else { 0 }
    };
    let most = vectorized(
        #[inline(always)]
        || row.iter().zip(mask).map(bits).fold(0, i32::max),
    );
    f32::from_bits(most as u32)
}

/// Marks with 1 the pixels of the middle row, from its second, that no neighbour is above.
fn mark_peaks([above, own, below]: [&[f32]; 3], mask: &[u8], least: f32, marks: &mut [u8]) {
    vectorized(
        #[inline(always)]
        move || {
            let count = marks.len();
            let (above, own, below) = (&above[..count + 2], &own[..count + 2], &below[..count + 2]);
            let mask = &mask[..count];
            for x in 0..count {
                let value = own[x + 1];
                let beats =
                    |row: &[f32]| (row[x] > value) | (row[x + 1] > value) | (row[x + 2] > value);
                let counts = (value > least) & (value <= f32::MAX) & (mask[x] != 0);
                marks[x] = u8::from(counts & !(beats(above) | beats(own) | beats(below)));
            }
        },
    );
}
