//! A warp on the CPU. A piece of a row has its windows located, gathered and blended, and only the
//! gathering is scalar or knows of borders. Pieces go down a band of rows before they go across, so
//! that a slanted path through the source stays in the cache.

mod blend;
mod gather;
mod spots;

use std::ops::Range;

use gather::Gatherer;
use lumat_core::cpu::{self, Scratch};
use lumat_core::engine::{RowSink, RowSource};
use lumat_core::{Sample, SampleType, with_sample_type};
use spots::Spots;

use super::Warper;
use super::places::PIECE;

const BAND_ROWS: usize = 16;
/// Bands of long rows are lower, to stay in the second-level cache.
const BAND_BYTES: usize = 384 << 10;

pub(super) fn run_strip(
    warper: &Warper,
    rows: Range<usize>,
    source: &RowSource,
    sink: &mut RowSink,
) {
    let Warper { places, input, taps, size, .. } = warper;
    let gatherer = Gatherer::new(source.whole().expect("warps read anywhere"), input, *taps);
    let (format, void) = (input.format(), void_piece(warper));
    let pixel_bytes = void.len() / PIECE;
    // Blending may write a little past the end of a piece.
    let pitch = (size.width + blend::SPARE_PIXELS) * pixel_bytes;
    let band_rows = (BAND_BYTES / pitch).clamp(1, BAND_ROWS).min(rows.len());
    let (mut band, mut windows) = (Scratch::default(), Scratch::default());
    let (band, windows) = (band.bytes(band_rows * pitch), windows.values(gatherer.planes()));
    let (mut points, mut ahead) = ([[0.0; PIECE]; 2], vec![Spots::EMPTY; band_rows]);
    let mut locate = |x: usize, y: usize, spots: &mut Spots| {
        let columns = x..size.width.min(x + PIECE);
        places.find(source, columns.clone(), y, &mut points);
        spots.locate(&points, columns.len(), &gatherer.grid);
        gatherer.prefetch(spots, y);
    };
    for (y, spots) in rows.clone().zip(&mut ahead) {
        locate(0, y, spots);
    }
    for top in rows.clone().step_by(band_rows) {
        let band_range = top..rows.end.min(top + band_rows);
        for x in (0..size.width).step_by(PIECE) {
            let pieces = band_range.clone().zip(band.chunks_exact_mut(pitch)).zip(&mut ahead);
            for ((y, row), spots) in pieces {
                let output = &mut row[x * pixel_bytes..];
                if gatherer.are_void(spots) {
                    let length = spots.count * pixel_bytes;
                    output[..length].copy_from_slice(&void[..length]);
                } else {
                    if *taps == 1 {
                        gatherer.pick(spots, output);
                    } else {
                        gatherer.gather(spots, windows);
                        blend::blend(format, *taps, spots, windows, output);
                    }
                    gatherer.fill_voids(spots, &void[..pixel_bytes], output);
                }
                // The row's next piece is located now, and has a whole block's time to arrive.
                if x + PIECE < size.width {
                    locate(x + PIECE, y, spots);
                } else if y + band_rows < rows.end {
                    locate(0, y + band_rows, spots);
                }
            }
        }
        for (y, row) in band_range.zip(band.chunks_exact(pitch)) {
            sink.row(y, |output| output.copy_from_slice(&row[..output.len()]));
        }
    }
}

/// A piece of the border's value, in the type of the results.
fn void_piece(Warper { input, sample, .. }: &Warper) -> Vec<u8> {
    let mut piece = vec![0; PIECE * input.format().with_sample(*sample).pixel_bytes()];
    if *sample == SampleType::F32 {
        let floats: Vec<f32> = with_sample_type!(input.format().sample(), T => {
            bytemuck::cast_slice::<u8, T>(input.value()).iter().map(|&it| Sample::to_f32(it)).collect()
        });
        cpu::repeat(bytemuck::cast_slice(&floats), &mut piece);
    } else {
        cpu::repeat(input.value(), &mut piece);
    }
    piece
}
