//! The filter on planes of floats: for each row, first the weights and then the sums.
//!
//! Computing a weight is faster than gathering it from a table, and most serve two pixels.

mod memo;
mod rows;

use std::ops::Range;

use lumat_core::cpu::{RowRing, Scratch};
use lumat_core::engine::{RowSink, RowSource};

use super::Filter;
use memo::{Memo, reach};
use rows::{Functions, Row, STEP, Tap};

/// The planes for weights that are not kept. When they are full, the taps so far are summed.
const SPARE_PLANES: usize = 8;
const CACHE_LINE_FLOATS: usize = 16;

pub(super) fn run_strip(
    filter: &Filter,
    rows: Range<usize>,
    source: &mut RowSource,
    sink: &mut RowSink,
) {
    let (format, width) = (filter.input.format(), filter.input.size().width);
    let (radius, first) = (filter.radius as isize, rows.start as isize);
    let (functions, memo) = (Functions::of(format), Memo::new(width, filter.radius));
    let (margin, channels) = (memo.margin(), format.channels());
    let left = margin + filter.radius;
    // An odd number of cache lines keeps the planes in different sets of the cache.
    let stride = ((width + 2 * left + STEP).div_ceil(CACHE_LINE_FLOATS) | 1) * CACHE_LINE_FLOATS;
    let mut ring = RowRing::new(2 * filter.radius + 1, stride * channels * size_of::<f32>());
    let [mut padded, mut weights, mut sums] = <[Scratch; 3]>::default();
    let padded = padded.bytes((width + 2 * left) * format.pixel_bytes());
    let weights = weights.values((memo.planes() + SPARE_PLANES) * stride);
    let sums = sums.values((channels + 1) * stride);
    weights[..stride].fill(1.0);
    let nearness: Vec<_> =
        (0..=radius).map(|offset| rows::nearness(offset as f32 * filter.space_scale)).collect();
    let nearness = |x: isize, y: isize| nearness[x.unsigned_abs()] * nearness[y.unsigned_abs()];

    for newest in first - radius..rows.end as isize + radius {
        filter.input.read_row(source, newest, left, padded);
        (functions.split)(padded, stride, ring.row_mut(newest));
        let y = newest - radius;
        let window: Vec<&[f32]> = (y - radius..=newest).map(|y| ring.row(y)).collect();
        let samples = |x: isize, y: isize| &window[(radius + y) as usize][(radius + x) as usize..];
        let (centre, color_scale) = (samples(0, 0), filter.color_scale);

        // A row above the strip gives only the weights that it hands down.
        let row = Row { centre, stride, width: width + 2 * margin, color_scale };
        for down in (first - y).max(0)..memo.rows() {
            for across in memo.columns(down) {
                let Some((plane, _)) = memo.find(y, across, down) else { continue };
                let kept = &mut weights[plane * stride..];
                (functions.weigh)(&row, samples(across, down), nearness(across, down), kept);
            }
        }
        if y < first {
            continue;
        }

        let row = Row { centre: &centre[margin..], width, ..row };
        let (mut taps, mut spares) = (Vec::new(), 0);
        sums.fill(0.0);
        for across in -radius..=radius {
            for down in -reach(radius, across)..=reach(radius, across) {
                let samples = &samples(across, down)[margin..];
                if let Some((plane, shift)) = memo.find(y, across, down) {
                    taps.push(Tap {
                        samples,
                        weights: (plane * stride + margin).wrapping_add_signed(shift),
                    });
                    continue;
                }
                if spares == SPARE_PLANES {
                    (functions.add)(&row, &taps, weights, sums);
                    taps.clear();
                    spares = 0;
                }
                let start = (memo.planes() + spares) * stride;
                (functions.weigh)(&row, samples, nearness(across, down), &mut weights[start..]);
                taps.push(Tap { samples, weights: start });
                spares += 1;
            }
        }
        (functions.add)(&row, &taps, weights, sums);
        sink.row(y as usize, |output| (functions.finish)(&row, sums, output));
    }
}
