//! Shrinking depth without mixing in its holes.

use std::array::from_fn;

use lumat_core::cpu::{for_each_strip_of, padded, store_some, vectorized};
use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    ImageView, ImageViewMut, Launch, Operand, Result, Rows, Size, arguments, chain_operation,
    cuda_source, ensure,
};

use crate::maps::{RAW_DEPTH, check_raw_depth};

static SOURCE: Source = cuda_source!("decimate_depth.cu");
static DECIMATE: BuiltIn = BuiltIn::new(&SOURCE, "decimate_depth");

const MAX_FACTOR: u32 = 8;
/// The squares that the CPU takes at a time.
const GROUP: usize = 32;

chain_operation! {
    /// Shrinks raw depth by a whole factor, passing over pixels that have none.
    ///
    /// A factor of 2 or 3 takes the median of each square, and a larger one the mean, rounded down.
    /// Squares that stick out are dropped, and zeros then pad each side to a multiple of 4. Equal to
    /// librealsense's `decimation_filter`.
    pub fn decimate_depth(image), decimate_depth_into;
    samples ["gray u16", "gray u16: factor=3", "gray u16: factor=5"];
    pub struct DecimateDepth {
        /// The side of a square, 1 to 8.
        factor: u32 = 2,
    }
}

impl DecimateDepth {
    pub(crate) fn size_of(&self, input: Size) -> Result<Size> {
        let factor = self.factor;
        ensure!(
            (1..=MAX_FACTOR).contains(&factor),
            "depth shrinks by 1 to {MAX_FACTOR}, not {factor}"
        );
        let side = |length: usize| (length / factor as usize).max(1).next_multiple_of(4);
        Ok(Size::new(side(input.width), side(input.height)))
    }
}

impl ChainOperation for DecimateDepth {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_raw_depth(chain.format())?;
        let factor = self.factor as usize;
        chain.transform(self.size_of(chain.size())?, RAW_DEPTH, move |depth, mut target| {
            let cuda = |target: &mut ImageViewMut<'_>| {
                let constants = [(factor as i32).into()];
                // SAFETY: a thread reads its square only if all of that lies within the depth.
                unsafe {
                    DECIMATE.launch(&constants, &Launch::default(), &arguments![depth, target])
                }
            };
            on_device(depth.device(), &mut target, cuda, |target| cpu(depth, factor, target))
        })
    }
}

fn cpu(depth: ImageView<'_>, factor: usize, target: &mut ImageViewMut<'_>) -> Result<()> {
    let (rows, cost) = (depth.rows::<u16>()?, 4 * factor * depth.width());
    for_each_strip_of(target.view_mut().rows_mut::<u16>()?, cost, &|top, strip| {
        for (y, row) in (top..).zip(strip) {
            let has_squares = (y + 1) * factor <= rows.len();
            let (row, padding) =
                row.split_at_mut(if has_squares { depth.width() / factor } else { 0 });
            padding.fill(0);
            vectorized(
                #[inline(always)]
                || match factor {
                    _ if row.is_empty() => {}
                    1 => row.copy_from_slice(&rows[y]),
                    2 => medians::<2, 4>(&rows, y, row),
                    3 => medians::<3, 9>(&rows, y, row),
                    _ => means(&rows, factor, y, row),
                },
            );
        }
    });
    Ok(())
}

#[inline(always)]
fn medians<const SIDE: usize, const COUNT: usize>(rows: &Rows<'_, u16>, y: usize, row: &mut [u16]) {
    for (index, group) in row.chunks_mut(GROUP).enumerate() {
        // One array for each place in the square, so that every step below is one on vectors.
        let mut values = [[0; GROUP]; COUNT];
        for (down, places) in values.chunks_mut(SIDE).enumerate() {
            let squares = rows[y * SIDE + down][index * GROUP * SIDE..].as_chunks::<SIDE>().0;
            let squares: [_; GROUP] = padded(squares);
            for (right, place) in places.iter_mut().enumerate() {
                *place = from_fn(|lane| squares[lane][right]);
            }
        }
        // Less 1, the holes sort last. The lower median is then at half of the count of the others.
        let mut values = values.map(|place| place.map(|it: u16| it.wrapping_sub(1)));
        for done in 0..COUNT.div_ceil(2) {
            for later in done + 1..COUNT {
                let (low, high) = (values[done], values[later]);
                values[done] = from_fn(|lane| low[lane].min(high[lane]));
                values[later] = from_fn(|lane| low[lane].max(high[lane]));
            }
        }
        let mut counts = [0u16; GROUP];
        for place in &values {
            counts = from_fn(|lane| counts[lane] + u16::from(place[lane] != u16::MAX));
        }
        let mut medians = values[0];
        for (rank, place) in (1..).zip(&values[1..COUNT.div_ceil(2)]) {
            medians = from_fn(|it| if counts[it] > 2 * rank { place[it] } else { medians[it] });
        }
        store_some(medians.map(|it| it.wrapping_add(1)), group);
    }
}

#[inline(always)]
fn means(rows: &Rows<'_, u16>, side: usize, y: usize, row: &mut [u16]) {
    /// The sum of a square stays below this, so the count can share its word.
    const ONE: u32 = 1 << 24;
    for (index, group) in row.chunks_mut(GROUP).enumerate() {
        let columns = &mut [0; GROUP * MAX_FACTOR as usize][..group.len() * side];
        for down in 0..side {
            let depths = &rows[y * side + down][index * GROUP * side..];
            for (total, &depth) in columns.iter_mut().zip(depths) {
                *total += u32::from(depth) + if depth > 0 { ONE } else { 0 };
            }
        }
        for (mean, square) in group.iter_mut().zip(columns.chunks(side)) {
            let total: u32 = square.iter().sum();
            *mean = (total % ONE / (total / ONE).max(1)) as u16;
        }
    }
}
