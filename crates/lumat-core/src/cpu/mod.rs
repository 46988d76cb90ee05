//! What CPU back ends are made of: SIMD chosen at run time, and parallel strips of rows.

mod channels;
mod lanes;
mod pool;
mod prefetch;
mod ring;
mod scratch;
mod simd;
mod strips;

pub use channels::{BLOCK, keep_alpha, load3, load4, map_blocks, store3, store4};
pub use fearless_simd;
pub use lanes::{padded, set_bits, store_some};
pub use pool::threads;
pub use prefetch::{prefetch, prefetch_after};
pub use ring::RowRing;
pub use scratch::{Scratch, repeat};
pub use simd::{level, level_name, map, vectorized, zip};
pub use strips::{collect, for_each_part, for_each_strip, for_each_strip_of, rows_per_strip};
