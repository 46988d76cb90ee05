//! Smoothing depth along rows and columns, up to its edges.

mod cpu;

use bytemuck::{Pod, Zeroable, bytes_of};
use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Argument, ImageViewMut, Launch, Operand, Result, arguments, chain_operation, copy_into,
    cuda_source, ensure,
};

use super::{check_delta, weights};
use crate::maps::check_raw_depth;

static SOURCE: Source = cuda_source!("spatial_filter.cu");
static SMOOTH: BuiltIn = BuiltIn::new(&SOURCE, "smooth_lines");

const MAX_ITERATIONS: u32 = 16;
const MAX_FILL: u32 = 65534;

chain_operation! {
    /// Smooths raw depth and keeps its edges, with a running average to the right, left, down and up.
    ///
    /// This is librealsense's `spatial_filter` on depth. Every device gives the same pixels.
    pub fn spatial_filter(image), spatial_filter_into;
    samples ["gray u16: delta=20000", "gray u16: alpha=0.3 delta=30000 iterations=1 fill=3"];
    pub struct SpatialFilter {
        /// The weight of each pixel against the average before it, from 0 to 1. Less is smoother.
        alpha: f64 = 0.5,
        /// The step, in counts of raw depth, that is an edge and stays.
        delta: u32 = 20,
        /// How often the four passes run, 1 to 16.
        iterations: u32 = 2,
        /// The pixels of a hole that each pass along a row fills from its edge. librealsense's modes
        /// 1 to 5 are 1, 3, 7, 15 and 254.
        fill: u32 = 0,
    }
}

/// The settings of a pass. Its twin is in `spatial_filter.cu`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Smoothing {
    weights: [f32; 2],
    largest_step: u32,
    fill: u32,
}

impl ChainOperation for SpatialFilter {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_raw_depth(chain.format())?;
        let Self { alpha, delta, iterations, fill, .. } = *self;
        check_delta(delta)?;
        ensure!(
            (1..=MAX_ITERATIONS).contains(&iterations),
            "iterations is 1 to {MAX_ITERATIONS}, not {iterations}"
        );
        ensure!(fill <= MAX_FILL, "fill is at most {MAX_FILL} pixels, not {fill}");
        let rows = Smoothing { weights: weights(alpha)?, largest_step: delta, fill };
        // In librealsense, a step of exactly delta is an edge in a column but not in a row.
        let columns = Smoothing { largest_step: delta - 1, fill: 0, ..rows };
        chain.transform(chain.size(), chain.format(), move |depth, mut target| {
            copy_into(depth, &mut target)?;
            (0..iterations).try_for_each(|_| {
                let cuda = |image: &mut ImageViewMut<'_>| cuda(image, rows, columns);
                on_device(depth.device(), &mut target, cuda, |it| cpu::smooth(it, rows, columns))
            })
        })
    }
}

fn cuda(image: &mut ImageViewMut<'_>, rows: Smoothing, columns: Smoothing) -> Result<()> {
    // Each lane on a row reads another cache line, so few share a warp.
    let passes = [(true, image.height(), 4, rows), (false, image.width(), 32, columns)];
    passes.into_iter().try_for_each(|(along_rows, lines, threads, smoothing)| {
        let launch = Launch::default().block([threads, 1, 1]).covering((lines, 1));
        let arguments = arguments![&mut *image, Argument::bytes(bytes_of(&smoothing))];
        // SAFETY: a thread stays within its own row or column.
        unsafe { SMOOTH.launch(&[along_rows.into()], &launch, &arguments) }
    })
}
