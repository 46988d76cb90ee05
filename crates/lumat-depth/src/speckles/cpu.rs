//! Union-find over the runs of joined pixels in each row.

use lumat_core::{ImageView, ImageViewMut, Result};

use super::Limits;

/// A run's parent, and for a root the pixels of its patch.
#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    pixels: u32,
}

fn root(nodes: &mut [Node], mut node: u32) -> usize {
    while nodes[node as usize].parent != node {
        let grandparent = nodes[nodes[node as usize].parent as usize].parent;
        nodes[node as usize].parent = grandparent;
        node = grandparent;
    }
    node as usize
}

fn unite(nodes: &mut [Node], first: u32, second: u32) {
    let (first, second) = (root(nodes, first), root(nodes, second));
    let (older, newer) = (first.min(second), first.max(second));
    if older != newer {
        nodes[newer].parent = older as u32;
        nodes[older].pixels += nodes[newer].pixels;
    }
}

pub(super) fn remove(map: ImageView<'_>, limits: Limits, target: ImageViewMut<'_>) -> Result<()> {
    let joins = |a: &f32, b: &f32| (a - b).abs() <= limits.range;
    let (mut nodes, mut lengths) = (Vec::<Node>::new(), Vec::new());
    let (mut above, mut first_above): (&[f32], usize) = (&[], 0);
    for row in map.rows::<f32>()? {
        let first = nodes.len();
        for run in row.chunk_by(joins) {
            nodes.push(Node { parent: nodes.len() as u32, pixels: run.len() as u32 });
            lengths.push(run.len() as u32);
        }
        // Each stretch in which neither row starts a run needs one contact at most.
        let (mut upper, mut lower, mut x) = (first_above, first, 0);
        let (mut upper_end, mut lower_end) = (lengths[upper] as usize, lengths[lower] as usize);
        while x < above.len() {
            let end = upper_end.min(lower_end);
            if above[x..end].iter().zip(&row[x..end]).any(|(a, b)| joins(a, b)) {
                unite(&mut nodes, upper as u32, lower as u32);
            }
            x = end;
            for (run, run_end) in [(&mut upper, &mut upper_end), (&mut lower, &mut lower_end)] {
                if *run_end == x && x < above.len() {
                    *run += 1;
                    *run_end += lengths[*run] as usize;
                }
            }
        }
        (above, first_above) = (row, first);
    }

    let mut run = 0;
    for (row, results) in map.rows::<f32>()?.zip(target.rows_mut::<f32>()?) {
        results.copy_from_slice(row);
        let mut x = 0;
        while x < row.len() {
            let (patch, end) = (root(&mut nodes, run as u32), x + lengths[run] as usize);
            if nodes[patch].pixels <= limits.size {
                results[x..end].fill(f32::NAN);
            }
            (x, run) = (end, run + 1);
        }
    }
    Ok(())
}
