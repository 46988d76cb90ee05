//! The quadratic that fits best round each pixel, as five planes: the factors of x, y, x², y² and xy.

use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;
use lumat_core::cpu::{Scratch, for_each_strip_of};
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::{
    Argument, ImageView, ImageViewMut, Result, Rows, Size, arguments, cuda_source, with_simd,
};

use crate::checks::within;
use crate::flow::planes::{HEADER, Planes, repeat_ends};
use crate::frames::Kept;
use crate::lanes::{LANES, load, load_some, store};
use crate::launches::over_tiles;

static SOURCE: Source = cuda_source!("expansion.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "expand") };

const MAX_RADIUS: usize = 15;
const TILE: Size = Size::new(64, 16);

/// As in expansion.cu.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Expansion {
    /// For each distance: its weight, that times the distance, and that times its square.
    taps: [[f32; 3]; MAX_RADIUS + 1],
    /// The entries of the inverse of the basis's Gram matrix.
    of_linear: f32,
    of_constant: f32,
    of_square: f32,
    of_product: f32,
    radius: u32,
}

impl Expansion {
    pub(super) fn new(radius: u32, sigma: f64) -> Result<Self> {
        within("poly_n", radius, 1..=MAX_RADIUS as u32)?;
        within("poly_sigma", sigma, 0.3..=100.0)?;
        let bell = |x: f64| (-x * x / (2.0 * sigma * sigma)).exp();
        let places = || (-(radius as i32)..=radius as i32).map(f64::from);
        let total: f64 = places().map(bell).sum();
        let moment = |power| places().map(|x| bell(x) / total * x.powi(power)).sum::<f64>();
        let (second, fourth) = (moment(2), moment(4));
        let of_square = 1.0 / (fourth - second * second);
        let tap = |x: f64| [1.0, x, x * x].map(|power| (bell(x) / total * power) as f32);
        Ok(Self {
            taps: std::array::from_fn(|x| tap(x as f64)),
            of_linear: (1.0 / second) as f32,
            of_constant: (-second * of_square) as f32,
            of_square: of_square as f32,
            of_product: (1.0 / (second * second)) as f32,
            radius,
        })
    }

    pub(super) fn of<'a>(
        &self,
        frame: ImageView<'_>,
        finest: Size,
        memory: &'a mut Kept,
    ) -> Result<ImageViewMut<'a>> {
        let planes = Planes::of(frame.size());
        let mut target = planes.room(5, Planes::of(finest), memory, frame)?;
        on_device(
            frame.device(),
            &mut target,
            |target| {
                let arguments =
                    arguments![frame, Argument::bytes(bytemuck::bytes_of(self)), target];
                let (radius, launch) = (self.radius as i32, over_tiles(planes.size, TILE));
                // SAFETY: the kernel clamps what it reads, and the target has five planes.
                unsafe { KERNEL.launch(&[radius.into()], &launch, &arguments) }
            },
            |target| {
                let (source, targets) =
                    (frame.rows::<f32>()?, target.view_mut().rows_mut::<f32>()?);
                for_each_strip_of(targets, 64 * frame.width(), &|first, rows| {
                    let mut scratch = Scratch::default();
                    let lines = scratch.values(3 * (planes.stride + 2 * LANES));
                    for (y, row) in (first..).zip(rows) {
                        with_simd!(simd => self.row(simd, planes, (&source, y), lines, row));
                    }
                });
                Ok(())
            },
        )?;
        Ok(target)
    }

    #[inline(always)]
    fn row<S: Simd>(
        &self,
        simd: S,
        planes: Planes,
        (source, y): (&Rows<'_, f32>, usize),
        lines: &mut [f32],
        target: &mut [f32],
    ) {
        let (Size { width, height }, length) = (planes.size, lines.len() / 3);
        let (middle, taps) = (self.taps[0][0], &self.taps[1..=self.radius as usize]);
        let around = |distance: usize| {
            (&source[y.saturating_sub(distance)], &source[(y + distance).min(height - 1)])
        };
        let rows: [_; MAX_RADIUS] = std::array::from_fn(|index| around(index + 1));
        for x in planes.groups() {
            let centre = load_some(simd, &source[y], x);
            let (mut even, mut odd, mut square) = (centre * middle, centre * 0.0, centre * 0.0);
            for (tap, (above, below)) in taps.iter().zip(&rows) {
                let (above, below) = (load_some(simd, above, x), load_some(simd, below, x));
                even += (above + below) * tap[0];
                odd += (below - above) * tap[1];
                square += (above + below) * tap[2];
            }
            for (line, sums) in [even, odd, square].into_iter().enumerate() {
                store(sums, lines, line * length + LANES + x);
            }
        }
        lines.chunks_mut(length).for_each(|line| repeat_ends(line, LANES, width));
        for x in planes.groups() {
            let run = |line: usize| &lines[line * length + x..][..3 * LANES];
            let (even, odd, square) = (run(0), run(1), run(2));
            let mut constant = load(simd, even, LANES) * middle;
            let (mut down, mut yy) =
                (load(simd, odd, LANES) * middle, load(simd, square, LANES) * middle);
            let [mut across, mut xx, mut xy] = [constant * 0.0; 3];
            for (distance, tap) in (1..LANES).zip(taps) {
                let (before, after) = (LANES - distance, LANES + distance);
                let (left, right) = (load(simd, even, before), load(simd, even, after));
                constant += (left + right) * tap[0];
                across += (right - left) * tap[1];
                xx += (left + right) * tap[2];
                let (left, right) = (load(simd, odd, before), load(simd, odd, after));
                down += (left + right) * tap[0];
                xy += (right - left) * tap[1];
                yy += (load(simd, square, before) + load(simd, square, after)) * tap[0];
            }
            let offset = constant * self.of_constant;
            let (xx, yy) = (offset + xx * self.of_square, offset + yy * self.of_square);
            let factors =
                [across * self.of_linear, down * self.of_linear, xx, yy, xy * self.of_product];
            planes.store(factors, target, x);
        }
    }
}
