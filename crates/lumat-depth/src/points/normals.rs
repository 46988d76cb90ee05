//! The direction that a surface faces.

use std::array::from_fn;

use lumat_core::cpu::{for_each_strip_of, vectorized};
use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    ImageView, ImageViewMut, Launch, Operand, Result, arguments, chain_operation, cuda_source,
    ensure,
};

use super::{check_points, or_missing, plain_floats};

static SOURCE: Source = cuda_source!("normals.cu");
static NORMALS: BuiltIn = BuiltIn::new(&SOURCE, "normals");

const MAX_RADIUS: u32 = 64;

type Point = [f32; 3];

chain_operation! {
    /// Finds the unit normal at each of an image of points, facing the camera: three channels of f32.
    ///
    /// It is perpendicular to the lines that join the neighbours left and right, and above and below.
    /// Where one is missing or lies across an edge, the pixel's own point stands in. Without either
    /// neighbour of a pair, or without a point, it is NaN. Every device gives the same bits.
    pub fn normals(image), normals_into;
    samples ["3 f32: max_jump=0.8", "3 f32: radius=3 max_jump=9"];
    pub struct Normals {
        /// The pixels to each neighbour, 1 to 64. More evens out a sensor's noise.
        radius: u32 = 1,
        /// A neighbour lies across an edge if its z differs by more than this share of the pixel's.
        max_jump: f64 = 0.05,
    }
}

impl ChainOperation for Normals {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_points(chain.format())?;
        let (radius, max_jump) = (self.radius, self.max_jump as f32);
        ensure!((1..=MAX_RADIUS).contains(&radius), "radius is 1 to {MAX_RADIUS}, not {radius}");
        ensure!(
            max_jump > 0.0 && max_jump.is_finite(),
            "max_jump is a share above 0, not {max_jump}"
        );
        chain.transform(chain.size(), plain_floats(3)?, move |points, mut target| {
            let cuda = |target: &mut ImageViewMut<'_>| {
                let arguments = arguments![points, target, radius, max_jump];
                // SAFETY: the target has the size of the points, and neighbours are checked.
                unsafe { NORMALS.launch(&[], &Launch::default(), &arguments) }
            };
            let cpu =
                |target: &mut ImageViewMut<'_>| cpu(points, target, radius as usize, max_jump);
            on_device(points.device(), &mut target, cuda, cpu)
        })
    }
}

fn cpu(
    points: ImageView<'_>,
    target: &mut ImageViewMut<'_>,
    radius: usize,
    max_jump: f32,
) -> Result<()> {
    let (rows, width) = (points.rows::<f32>()?, points.width());
    for_each_strip_of(target.view_mut().rows_mut::<f32>()?, 96 * width, &|top, strip| {
        for (y, normals) in (top..).zip(strip) {
            let row = |at: usize| rows[if at < rows.len() { at } else { y }].as_chunks::<3>().0;
            let [above, here, below] = [y.wrapping_sub(radius), y, y + radius].map(row);
            // Within each part, the neighbours lie at fixed distances.
            let (first, last) = (radius.min(width), width.saturating_sub(radius));
            let cuts = [0, first.min(last), first.max(last), width];
            for (start, end) in cuts.into_iter().zip(&cuts[1..]) {
                let left = start.checked_sub(radius).unwrap_or(start);
                let right = if start + radius < width { start + radius } else { start };
                let around = [&here[left..], &here[right..], &above[start..], &below[start..]];
                let part = &mut normals.as_chunks_mut().0[start..*end];
                vectorized(
                    #[inline(always)]
                    || run(&here[start..], around, max_jump, part),
                );
            }
        }
    });
    Ok(())
}

#[inline(always)]
fn run(points: &[Point], around: [&[Point]; 4], max_jump: f32, normals: &mut [Point]) {
    let count = normals.len();
    let (points, [left, right, above, below]) = (&points[..count], around.map(|it| &it[..count]));
    for x in 0..count {
        let point = points[x];
        let [a, b, c] = tangent(point, above[x], below[x], max_jump);
        let [d, e, f] = tangent(point, left[x], right[x], max_jump);
        let normal = [b * f - c * e, c * d - a * f, a * e - b * d];
        let length = dot(normal, normal).sqrt();
        let length = if dot(normal, point) > 0.0 { -length } else { length };
        normals[x] = or_missing(normal.map(|it| it / length), point[2] > 0.0);
    }
}

#[inline(always)]
fn tangent(point: Point, before: Point, after: Point, max_jump: f32) -> Point {
    let is_near =
        |other: Point| (other[2] > 0.0) & ((other[2] - point[2]).abs() <= max_jump * point[2]);
    let (has_before, has_after) = (is_near(before), is_near(after));
    from_fn(|c| {
        (if has_after { after[c] } else { point[c] })
            - (if has_before { before[c] } else { point[c] })
    })
}

#[inline(always)]
fn dot(first: Point, second: Point) -> f32 {
    first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
}
