//! The forest on the CPU. Strips are joined in parallel, and then the seams between them.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use lumat_core::cpu::{for_each_strip, rows_per_strip, set_bits, vectorized};
use lumat_core::{Image, Result, Rows};

use super::bits::{count_through, with_left_neighbours};

/// The root of all regions that hold a seed. The nodes of runs come after it.
pub(crate) const SEED: u32 = 0;

/// The regions of a mask. A node is a whole run of a row.
pub(crate) struct Forest<'a> {
    planes: Rows<'a, i32>,
    /// The 64-bit words in a row of one plane.
    words: usize,
    /// The first node of each row, and the number of nodes.
    firsts: Vec<u32>,
    /// No parent is greater than its child. A root is its own.
    parents: Vec<AtomicU32>,
}

impl<'a> Forest<'a> {
    /// Joins the runs of the first of `planes`, which is `width` pixels wide, through their sides,
    /// and with `diagonal` their corners. A second plane holds seeds, which are pixels of the first.
    pub(crate) fn grow(planes: &'a Image, width: usize, diagonal: bool) -> Result<Self> {
        let (words, height) = (width.div_ceil(64), planes.height());
        let mut forest = Self { planes: planes.rows()?, words, firsts: vec![], parents: vec![] };
        forest.firsts = forest.count_runs();
        forest.parents = (0..forest.firsts[height]).map(AtomicU32::new).collect();
        let row_cost = 8 * words + 64 * forest.parents.len() / height;
        for_each_strip(height, row_cost, &|rows| {
            for y in rows.clone() {
                forest.plant_seeds(y);
                if y > rows.start {
                    forest.join_to_row_above(y, diagonal);
                }
            }
        });
        let seams = (0..height).step_by(rows_per_strip(height, row_cost)).skip(1);
        seams.for_each(|y| forest.join_to_row_above(y, diagonal));
        Ok(forest)
    }

    /// Row `y` of the mask.
    #[inline(always)]
    pub(crate) fn row(&self, y: usize) -> &[u64] {
        &bytemuck::cast_slice(&self.planes[y])[..self.words]
    }

    /// The node of the first run of row `y`. Those of its other runs follow.
    #[inline(always)]
    pub(crate) fn first_node(&self, y: usize) -> u32 {
        self.firsts[y]
    }

    fn count_runs(&self) -> Vec<u32> {
        let mut firsts = vec![SEED + 1; self.planes.len() + 1];
        vectorized(
            #[inline(always)]
            || {
                for y in 0..self.planes.len() {
                    firsts[y + 1] = firsts[y];
                    for (word, left) in with_left_neighbours(self.row(y)) {
                        firsts[y + 1] += (word & !left).count_ones();
                    }
                }
            },
        );
        firsts
    }

    fn plant_seeds(&self, y: usize) {
        let seeds = &bytemuck::cast_slice::<_, u64>(&self.planes[y])[self.words..];
        let mut passed = self.firsts[y] - 1;
        vectorized(
            #[inline(always)]
            || {
                for ((word, left), &seeds) in with_left_neighbours(self.row(y)).zip(seeds) {
                    let starts = word & !left;
                    for bit in set_bits(seeds & !(seeds << 1)) {
                        self.set_parent(passed + count_through(starts, bit), SEED);
                    }
                    passed += starts.count_ones();
                }
            },
        );
    }

    /// Two runs that touch do so where the later of them starts, which finds each pair once.
    fn join_to_row_above(&self, y: usize, diagonal: bool) {
        let [upper, lower] = [y - 1, y].map(|y| with_left_neighbours(self.row(y)));
        let [mut passed_above, mut passed] = [y - 1, y].map(|y| self.firsts[y] - 1);
        vectorized(
            #[inline(always)]
            || {
                for ((above, above_left), (word, left)) in upper.zip(lower) {
                    let (starts_above, starts) = (above & !above_left, word & !left);
                    let contacts = match diagonal {
                        true => starts & (above | above_left) | starts_above & left,
                        false => starts & above | starts_above & word,
                    };
                    for bit in set_bits(contacts) {
                        let first = self.root(passed_above + count_through(starts_above, bit));
                        let second = self.root(passed + count_through(starts, bit));
                        if first != second {
                            self.set_parent(first.max(second), first.min(second));
                        }
                    }
                    passed_above += starts_above.count_ones();
                    passed += starts.count_ones();
                }
            },
        );
    }

    #[inline(always)]
    fn parent(&self, node: u32) -> u32 {
        self.parents[node as usize].load(Relaxed)
    }

    #[inline(always)]
    fn set_parent(&self, node: u32, parent: u32) {
        self.parents[node as usize].store(parent, Relaxed);
    }

    /// The least node of the region. It shortens the path, which threads may do at the same time, as
    /// each only gives a node another of its ancestors.
    #[inline(always)]
    pub(crate) fn root(&self, mut node: u32) -> u32 {
        loop {
            let parent = self.parent(node);
            let grandparent = self.parent(parent);
            if parent == grandparent {
                return parent;
            }
            self.set_parent(node, grandparent);
            node = grandparent;
        }
    }

    /// The region of each node, counted from 1 in the order of their roots, and how many there are.
    pub(crate) fn number_regions(&self) -> (Vec<u32>, usize) {
        let (mut numbers, mut count) = (vec![0; self.parents.len()], 0);
        for node in SEED + 1..numbers.len() as u32 {
            let parent = self.parent(node);
            // A root reads back the new number, so nothing branches.
            numbers[node as usize] = count + 1;
            numbers[node as usize] = numbers[parent as usize];
            count += u32::from(parent == node);
        }
        (numbers, count as usize)
    }
}
