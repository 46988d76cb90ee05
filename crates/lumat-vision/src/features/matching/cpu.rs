//! A query is set against sixteen rows at once, which lie word by word in a transposed copy.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u32x16};
use lumat_core::cpu::{self, rows_per_strip, set_bits};
use lumat_core::lists::{key, key_parts};
use lumat_core::{Records, Result, with_simd};

use super::{DescriptorNorm, FURTHEST, Job, Rules, Set};
use crate::common::host_records;
use crate::lanes::{Floats, LANES};

/// Queries that share each load, and hide each other's latency.
const TOGETHER: usize = 4;

/// The rows in use, in whole words.
struct Packed {
    words: Vec<u32>,
    length: usize,
    count: usize,
}

impl Packed {
    fn new(set: &Set<'_>) -> Result<Self> {
        let count = set.count()?;
        let (length, rows) = (set.words(), set.rows().byte_rows()?);
        let mut words = vec![0u32; count.next_multiple_of(LANES) * length];
        for (target, row) in words.chunks_mut(length).zip(rows).take(count) {
            bytemuck::cast_slice_mut(target)[..row.len()].copy_from_slice(row);
        }
        Ok(Self { words, length, count })
    }

    fn transposed(&self) -> Vec<[u32; LANES]> {
        let word = |group: &[u32], at| std::array::from_fn(|lane| group[lane * self.length + at]);
        let groups = self.words.chunks(LANES * self.length);
        groups.flat_map(|group| (0..self.length).map(move |at| word(group, at))).collect()
    }
}

#[inline(always)]
fn distances<S: Simd>(
    simd: S,
    norm: DescriptorNorm,
    queries: &[[u32; TOGETHER]],
    group: &[[u32; LANES]],
) -> [u32x16<S>; TOGETHER] {
    let mut sums = [u32x16::splat(simd, 0); TOGETHER];
    for (own, theirs) in queries.iter().zip(group) {
        let theirs = u32x16::load_array_ref(simd, theirs);
        for (sum, &own) in sums.iter_mut().zip(own) {
            let difference = Floats::from_bits(theirs) - f32::from_bits(own);
            *sum = match norm {
                DescriptorNorm::Hamming => *sum + (theirs ^ own).count_ones(),
                DescriptorNorm::L1 => (Floats::from_bits(*sum) + difference.abs()).to_bits(),
                DescriptorNorm::L2 => (Floats::from_bits(*sum) + difference * difference).to_bits(),
            };
        }
    }
    sums
}

/// A query's nearest rows so far, in order.
#[derive(Clone)]
struct Nearest {
    neighbours: Vec<u64>,
    /// How many there have been, kept or not.
    count: usize,
    /// A row must be nearer than this.
    bound: u32,
}

/// For each query, up to `k` neighbours within `reach`. Without `k` there are all of them, but only
/// the first `room` of a thread's are kept.
fn search(
    norm: DescriptorNorm,
    [query, train]: [&Packed; 2],
    k: Option<usize>,
    reach: u32,
    room: usize,
) -> Vec<Nearest> {
    let (length, groups) = (query.length, train.transposed());
    let batches = query.count.div_ceil(TOGETHER);
    let step = rows_per_strip(batches, 4 * train.words.len());
    let parts = cpu::collect(batches.div_ceil(step), &|part| {
        let (mut found, mut kept) = (Vec::new(), 0);
        for rows in query.words.chunks(TOGETHER * length).take(batches).skip(part * step).take(step)
        {
            let queries = Vec::from_iter(
                (0..length).map(|at| std::array::from_fn(|it| rows[it * length + at])),
            );
            let mut lists = [(); TOGETHER].map(|()| Nearest {
                neighbours: Vec::new(),
                count: 0,
                bound: reach + 1,
            });
            with_simd!(simd => for (index, group) in groups.chunks_exact(length).enumerate() {
                // Each call has a loop of its own.
                let sums = match norm {
                    DescriptorNorm::Hamming => distances(simd, DescriptorNorm::Hamming, &queries, group),
                    DescriptorNorm::L1 => distances(simd, DescriptorNorm::L1, &queries, group),
                    DescriptorNorm::L2 => distances(simd, DescriptorNorm::L2, &queries, group),
                };
                for (list, sums) in lists.iter_mut().zip(sums) {
                    let is_nearer = sums.simd_lt(list.bound);
                    if is_nearer.any_true() {
                        list.add(sums.to_array(), is_nearer.to_bitmask(), index * LANES..train.count, k);
                    }
                }
            });
            for mut list in lists {
                list.neighbours.sort_unstable();
                list.neighbours.truncate(room.saturating_sub(kept));
                list.neighbours.shrink_to_fit();
                kept += list.neighbours.len();
                found.push(list);
            }
        }
        found
    });
    parts.into_iter().flatten().take(query.count).collect()
}

impl Nearest {
    #[inline(never)]
    fn add(
        &mut self,
        distances: [u32; LANES],
        lanes: u64,
        rows: std::ops::Range<usize>,
        k: Option<usize>,
    ) {
        for lane in set_bits(lanes).filter(|lane| *lane < rows.len()) {
            let neighbour = key(distances[lane], (rows.start + lane) as u32);
            self.count += 1;
            let Some(k) = k else {
                self.neighbours.push(neighbour);
                continue;
            };
            self.neighbours
                .insert(self.neighbours.partition_point(|&it| it < neighbour), neighbour);
            self.neighbours.truncate(k);
            self.bound = self.neighbours.get(k - 1).map_or(self.bound, |&it| key_parts(it).0);
        }
    }
}

pub(super) fn find(job: &Job<'_>) -> Result<Records> {
    let (&Job { norm, reach, capacity, .. }, Rules { k, ratio, cross_check }) = (job, job.rules);
    let (query, train) = (Packed::new(&job.sets[0])?, Packed::new(&job.sets[1])?);
    let lists = match ratio {
        Some(_) => search(norm, [&query, &train], Some(2), FURTHEST, usize::MAX),
        None => search(norm, [&query, &train], k, reach, capacity),
    };
    let back = cross_check.then(|| search(norm, [&train, &query], Some(1), FURTHEST, usize::MAX));
    let places = job.points.iter().flatten().map(|(it, columns)| columns.read(it.records()));
    let (places, mut rows) = (places.collect::<Result<Vec<_>>>()?, Vec::new());
    let distance = |neighbour: u64| norm.distance(key_parts(neighbour).0);
    let matches = lists.iter().enumerate().flat_map(|(query, list)| {
        let (back, rival) = (&back, list.neighbours.get(1));
        let passes = move |&&neighbour: &&u64| {
            let (bits, row) = key_parts(neighbour);
            bits <= reach
                && ratio
                    .zip(rival)
                    .is_none_or(|(ratio, &rival)| distance(neighbour) < ratio * distance(rival))
                && back
                    .as_ref()
                    .is_none_or(|it| key_parts(it[row as usize].neighbours[0]).1 as usize == query)
        };
        list.neighbours
            .iter()
            .take(k.unwrap_or(usize::MAX))
            .filter(passes)
            .map(move |&it| (query, it))
    });
    for (query, neighbour) in matches.take(capacity) {
        let train = key_parts(neighbour).1 as usize;
        rows.extend([query as f64, train as f64, distance(neighbour).into()]);
        for (places, row) in places.iter().zip([query, train]) {
            rows.extend(places.get(row).unwrap_or(&[f64::NAN; 2]));
        }
    }
    let found = if k.is_some() {
        rows.len() / job.columns().len()
    } else {
        lists.iter().map(|it| it.count).sum()
    };
    host_records(job.columns(), &rows, found)
}
