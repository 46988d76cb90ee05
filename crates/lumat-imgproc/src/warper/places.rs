//! Where in its source each pixel of a warp comes from.

use std::ops::Range;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use lumat_core::engine::{Chain, Code, RowSink, RowSource, Sampler};
use lumat_core::gpu::{Source, WARP};
use lumat_core::{Color, PixelFormat, Result, SampleType, Size, cuda_source, with_simd};

use crate::resample::check_size;

pub(super) static SOURCE: Source = cuda_source!("warp_places.cu");

pub(super) const LANES: usize = 16;
/// The pixels of a row that the CPU takes at a time.
pub(super) const PIECE: usize = 128;

/// Matrices go from the output to the source. Maps are the sampler's side images.
#[derive(Clone, Copy)]
pub(crate) enum Places {
    Affine([[f32; 3]; 3]),
    Perspective([[f32; 3]; 3]),
    OneMap { is_relative: bool },
    TwoMaps { is_relative: bool },
}

/// The x and the y of a piece.
pub(super) type Points = [[f32; PIECE]; 2];

impl Places {
    /// Its `PlacesKind` in CUDA.
    pub(super) fn kind(&self) -> i32 {
        match self {
            Self::Affine(_) => 0,
            Self::Perspective(_) => 1,
            Self::OneMap { .. } => 2,
            Self::TwoMaps { .. } => 3,
        }
    }

    /// About how many rows of the source lie between neighbours in a row of the output.
    pub(super) fn slope(&self) -> f32 {
        match self {
            Self::Affine(matrix) | Self::Perspective(matrix) => (matrix[1][0] / matrix[2][2]).abs(),
            Self::OneMap { .. } | Self::TwoMaps { .. } => 0.0,
        }
    }

    pub(super) fn fields(&self, code: &mut Code<'_>) {
        match *self {
            Self::Affine(matrix) | Self::Perspective(matrix) => code.field(matrix),
            Self::OneMap { is_relative } | Self::TwoMaps { is_relative } => {
                code.field(i32::from(is_relative));
            }
        }
    }

    /// Finds the places of `columns` of row `y`.
    pub(super) fn find(
        &self,
        maps: &RowSource,
        columns: Range<usize>,
        y: usize,
        points: &mut Points,
    ) {
        with_simd!(simd => match self {
            Self::Affine(matrix) => project(simd, matrix, false, columns, y, points),
            Self::Perspective(matrix) => project(simd, matrix, true, columns, y, points),
            &(Self::OneMap { is_relative } | Self::TwoMaps { is_relative }) => {
                let [xs, ys] = points;
                if matches!(self, Self::OneMap { .. }) {
                    let map = maps.side::<f32>(0);
                    let pairs = &map[y].as_chunks::<2>().0[columns.clone()];
                    for ((x, y), pair) in xs.iter_mut().zip(&mut *ys).zip(pairs) {
                        [*x, *y] = *pair;
                    }
                } else {
                    xs[..columns.len()].copy_from_slice(&maps.side(0)[y][columns.clone()]);
                    ys[..columns.len()].copy_from_slice(&maps.side(1)[y][columns.clone()]);
                }
                if is_relative {
                    for index in 0..PIECE {
                        xs[index] += (columns.start as i32 + index as i32) as f32;
                        ys[index] += y as f32;
                    }
                }
            }
        });
    }
}

/// The one fused multiplication makes these the very places that OpenCV finds.
#[inline(always)]
fn project<S: Simd>(
    simd: S,
    matrix: &[[f32; 3]; 3],
    divides: bool,
    columns: Range<usize>,
    y: usize,
    [xs, ys]: &mut Points,
) {
    let starts = matrix.map(|row| row[1] * y as f32 + row[2]);
    let mut x = f32x16::from_fn(simd, |lane| lane as f32) + columns.start as f32;
    let vectors = xs.as_chunks_mut::<LANES>().0.iter_mut().zip(ys.as_chunks_mut::<LANES>().0);
    for (xs, ys) in vectors.take(columns.len().div_ceil(LANES)) {
        let mut across = x.mul_add_precise(matrix[0][0], starts[0]);
        let mut down = x.mul_add_precise(matrix[1][0], starts[1]);
        if divides {
            let depth = x.mul_add_precise(matrix[2][0], starts[2]);
            (across, down) = (across / depth, down / depth);
        }
        across.store_array(xs);
        down.store_array(ys);
        x += LANES as f32;
    }
}

/// Replaces the chain's image with the map of a matrix.
pub(crate) fn write_places(chain: &mut Chain<'_>, places: Places, size: Size) -> Result<()> {
    check_size(size)?;
    // No pixel is read, so video and mosaics serve as well as any image.
    chain.unpack()?;
    if chain.format().color().is_bayer() {
        chain.retag(chain.format().with_color(Color::Gray))?;
    }
    let format = PixelFormat::pairs(SampleType::F32);
    chain.sample(Box::new(MapWriter(places, size.width)), size, format)
}

/// With the width of the map.
struct MapWriter(Places, usize);

impl Sampler for MapWriter {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        const RUN: usize = 4;
        code.functor(&SOURCE, "WritePlaces", &[self.0.kind(), RUN as i32]);
        self.0.fields(code);
        Ok(Size::new(WARP * RUN, 1))
    }

    fn row_cost(&self) -> usize {
        self.1 * size_of::<[f32; 2]>()
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let mut points = [[0.0; PIECE]; 2];
        for y in rows {
            sink.row(y, |row| {
                let pieces = bytemuck::cast_slice_mut::<u8, [f32; 2]>(row).chunks_mut(PIECE);
                for (x, pairs) in (0..).step_by(PIECE).zip(pieces) {
                    self.0.find(source, x..x + pairs.len(), y, &mut points);
                    for ((pair, &x), &y) in pairs.iter_mut().zip(&points[0]).zip(&points[1]) {
                        *pair = [x, y];
                    }
                }
            });
        }
    }
}
