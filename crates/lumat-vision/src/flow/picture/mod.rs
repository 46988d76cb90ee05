//! Flow as colours.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use lumat_core::cpu::{self, for_each_strip, for_each_strip_of, vectorized};
use lumat_core::engine::Chain;
use lumat_core::gpu::{Source, Zeros};
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{
    ImageView, ImageViewMut, Launch, Operand, PixelFormat, Result, arguments, chain_operation,
    cuda_source,
};

use super::planes::HEADER;
use super::{check_flow, is_known};
use crate::checks::within;
use crate::common::degrees;
use crate::launches::resident_blocks;

static SOURCE: Source = cuda_source!("color_flow.cu", includes: [HEADER]);
static LONGEST: BuiltIn = BuiltIn::new(&SOURCE, "longest_flow");
static PAINT: BuiltIn = BuiltIn::new(&SOURCE, "paint_flow");

/// The wheel has 54 steps.
const HUES_IN_DEGREE: f32 = 0.15;

chain_operation! {
    /// Shows flow on Middlebury's colour wheel, as RGB u8: the hue is the direction, red to the right,
    /// and the saturation is the length.
    ///
    /// No motion is white. Flow past `max` is darkened, and unknown flow, NaN or over 10⁹, is black.
    pub fn color_flow(image), color_flow_into;
    samples ["2 f32", "2 f32: max=0.7"];
    pub struct ColorFlow {
        /// The length in pixels that is fully saturated. Unset, it is the longest, so set it for video.
        max: Option<f64> = None,
    }
}

impl ChainOperation for ColorFlow {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_flow(chain.format())?;
        self.max.into_iter().try_for_each(|max| within("max", max, 1e-6..=1e9))?;
        let max = self.max.map(|max| max as f32);
        chain.transform(chain.size(), PixelFormat::RGB8, move |flow, mut target| {
            on_device(
                flow.device(),
                &mut target,
                |it| on_gpu(flow, max, it),
                |it| on_cpu(flow, max, it),
            )
        })
    }
}

fn on_gpu(flow: ImageView<'_>, max: Option<f32>, target: &mut ImageViewMut<'_>) -> Result<()> {
    let longest = Zeros::new(size_of::<f32>(), flow.device())?;
    // SAFETY: the kernels stay within the flow, whose size the target has.
    unsafe {
        if max.is_none() {
            LONGEST.launch(
                &[],
                &resident_blocks(flow.device(), 8)?,
                &arguments![flow, &longest],
            )?;
        }
        PAINT.launch(
            &[],
            &Launch::default(),
            &arguments![flow, &longest, max.unwrap_or(0.0), target],
        )
    }
}

fn on_cpu(flow: ImageView<'_>, max: Option<f32>, target: &mut ImageViewMut<'_>) -> Result<()> {
    let (rows, longest) = (flow.rows::<f32>()?, AtomicU32::new(0));
    if max.is_none() {
        // Floats above 0 have the order of their bits.
        let bits = |&flow: &[f32; 2]| if is_known(flow) { length(flow).to_bits() } else { 0 };
        for_each_strip(flow.height(), flow.row_bytes(), &|strip| {
            for row in strip.map(|y| rows[y].as_chunks().0) {
                let most = vectorized(
                    #[inline(always)]
                    || row.iter().map(bits).fold(0, u32::max),
                );
                longest.fetch_max(most, Relaxed);
            }
        });
    }
    let max = max.unwrap_or(f32::from_bits(longest.into_inner())).max(f32::MIN_POSITIVE);
    for_each_strip_of(
        target.view_mut().rows_mut::<u8>()?,
        4 * flow.row_bytes(),
        &|first, targets| {
            for (y, row) in (first..).zip(targets) {
                cpu::map(
                    bytemuck::cast_slice(&rows[y]),
                    row,
                    #[inline(always)]
                    |flow| color(flow, max),
                );
            }
        },
    );
    Ok(())
}

#[inline(always)]
fn length([u, v]: [f32; 2]) -> f32 {
    (u * u + v * v).sqrt()
}

#[inline(always)]
fn color(flow: [f32; 2], max: f32) -> [u8; 3] {
    let (hue, share) = (degrees(flow[0], flow[1]) * HUES_IN_DEGREE, length(flow) / max);
    let red = ((21.0 - hue) * (1.0 / 6.0)).max((hue - 36.0) * (1.0 / 13.0));
    let green = (hue * (1.0 / 15.0)).min((36.0 - hue) * (1.0 / 11.0));
    let blue = ((hue - 21.0) * 0.25).min((55.0 - hue) * (1.0 / 6.0));
    let shade = |pure: f32| {
        let pure = pure.clamp(0.0, 1.0);
        let level = if share <= 1.0 { 1.0 - share * (1.0 - pure) } else { pure * 0.75 };
        // The sum's low bits are the rounded level.
        if is_known(flow) { (level * 255.0 + 8_388_608.0).to_bits() as u8 } else { 0 }
    };
    [shade(red), shade(green), shade(blue)]
}
