//! What the kernels of semi-global matching work in.

use bytemuck::{Pod, Zeroable};
use lumat_core::gpu::WARP;
use lumat_core::{Image, ImageView, PixelFormat, Result, SampleType, Size, fill};

use super::super::StereoSgmOptions;
use super::Variant;

/// As in `sgm.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Geometry {
    width: i32,
    height: i32,
    pitch: i32,
    origin: i32,
    row_chunks: i32,
    column_chunks: i32,
    disparities: i32,
    least_disparity: i32,
    right_start: i32,
    right_end: i32,
    p1: u32,
}

/// The sizes of everything, for one size of views.
///
/// Walks read past the frame and test nothing. So planes have a span of disparities and a warp to
/// the left, two warps to the right, a row above, and rows below to the end of a chunk.
pub(in crate::sgm) struct Layout {
    pub(super) variant: Variant,
    pub(super) geometry: Geometry,
    plane: Size,
    /// In bytes.
    volumes: Size,
    checkpoints: Size,
}

impl Layout {
    pub(in crate::sgm) fn new(options: &StereoSgmOptions, Size { width, height }: Size) -> Self {
        let variant = Variant::of(options);
        let per_lane = 2 * variant.registers;
        let margin = per_lane * WARP + WARP;
        let pitch = margin + width.next_multiple_of(WARP) + 2 * WARP;
        let (row_chunks, column_chunks) =
            (width.div_ceil(variant.row_chunk), height.div_ceil(variant.chunk));
        let pixel_bytes =
            (options.disparities as usize).next_multiple_of(per_lane) << u8::from(variant.is_wide);
        let right = options.right_columns(width);
        let geometry = Geometry {
            width: width as i32,
            height: height as i32,
            pitch: pitch as i32,
            origin: (pitch + margin) as i32,
            row_chunks: row_chunks as i32,
            column_chunks: column_chunks as i32,
            disparities: options.disparities as i32,
            least_disparity: options.min_disparity,
            right_start: right.start as i32,
            right_end: right.end as i32,
            p1: options.p1,
        };
        let volume_pitch = row_chunks * variant.row_chunk * pixel_bytes;
        Self {
            variant,
            geometry,
            plane: Size::new(pitch, 1 + column_chunks * variant.chunk),
            volumes: Size::new(volume_pitch, variant.volumes() * (height + 1)),
            checkpoints: Size::new((row_chunks + 4) * pixel_bytes, height),
        }
    }

    fn feature_words(&self) -> usize {
        if self.variant.is_long || self.variant.is_wide { 4 } else { 2 }
    }

    fn code_words(&self) -> usize {
        1 + usize::from(self.variant.is_long)
    }

    pub(in crate::sgm) fn bytes(&self) -> usize {
        let words = self.feature_words() + self.code_words() + 2;
        4 * words * self.plane.area() + self.volumes.area() + self.checkpoints.area()
    }
}

pub(in crate::sgm) struct Memory {
    pub(super) layout: Layout,
    pub(super) features: Image,
    pub(super) codes: Image,
    pub(super) left_winners: Image,
    pub(super) right_keys: Image,
    pub(super) volumes: Image,
    pub(super) checkpoints: Image,
}

impl Memory {
    /// For views like `left`. No kernel writes the margins of features and codes.
    pub(in crate::sgm) fn new(options: &StereoSgmOptions, left: ImageView<'_>) -> Result<Self> {
        let layout = Layout::new(options, left.size());
        let bytes = |size| Image::empty_beside(left, size, PixelFormat::GRAY8);
        let plane = |words| {
            let format = PixelFormat::from_channels(words, SampleType::I32)?;
            Image::empty_beside(left, layout.plane, format)
        };
        let (volumes, checkpoints) = (bytes(layout.volumes)?, bytes(layout.checkpoints)?);
        let (mut features, mut codes) =
            (plane(layout.feature_words())?, plane(layout.code_words())?);
        // One bit more than the cost, as codes in the frame have their top bit to match.
        let outside = [f64::from((2 << options.census.outside_cost()) - 1), 0.0];
        fill(&mut features, 0)?;
        fill(&mut codes, lumat_core::PerChannel::try_from(&outside[..layout.code_words()])?)?;
        let (left_winners, right_keys) = (plane(1)?, plane(1)?);
        Ok(Self { layout, features, codes, left_winners, right_keys, volumes, checkpoints })
    }
}
