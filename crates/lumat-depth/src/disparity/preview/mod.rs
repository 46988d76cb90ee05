//! Disparity in false colours.

#[cfg(test)]
mod tests;

use bytemuck::pod_read_unaligned;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use lumat_core::engine::{Chain, Code, Input, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Color, Image, ImageView, Operand, PixelFormat, Rect, Result, SampleType, chain_operation,
    copy_into, cuda_source, ensure, fill, with_simd,
};
use lumat_imgproc::{Colormap, MinMax, Palette, min_max};

use crate::lanes::{for_each_hole, map_groups};
use crate::maps::{MAP, check_disparity};

static SOURCE: Source = cuda_source!("color_disparity.cu");

chain_operation! {
    /// Shows disparity or depth in false colours, as RGB u8, and black where it is NaN or infinite.
    ///
    /// Values outside `min` to `max` take the nearer end's colour, and all take the first if the
    /// range is empty. A bound that is unset is measured on the device, without waiting for it. Set
    /// both for video, so that colours keep their meaning. Every device gives the same pixels.
    pub fn color_disparity(image), color_disparity_into;
    samples ["gray f32", "gray f32: min=0.2 max=0.7 palette=jet"];
    pub struct ColorDisparity {
        /// The value that takes the first colour. Unset, it is the map's smallest.
        min: Option<f64> = None,
        /// The value that takes the last colour. Unset, it is the map's largest.
        max: Option<f64> = None,
        /// The colours.
        palette: Palette = Palette::Turbo,
    }
}

impl ChainOperation for ColorDisparity {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_disparity(chain.format())?;
        for bound in [self.min, self.max].into_iter().flatten() {
            ensure!((bound as f32).is_finite(), "min and max must be finite f32, not {bound:e}");
        }
        if let (Some(low), Some(high)) = (self.min, self.max) {
            ensure!(low < high, "min={low} must be below max={high}");
        } else {
            // `min_max` passes over NaN alone.
            chain.push(InfinityToNan, MAP, &[])?;
        }
        let options = self.clone();
        chain.transform(chain.size(), PixelFormat::RGB8, move |map, target| {
            let mut colors = Chain::new(map);
            colors.push_with_table(ShareOfRange, MAP, options.range(map)?)?;
            Colormap::default().palette(options.palette).extend(&mut colors, &[])?;
            colors.push(BlackWhereMissing, PixelFormat::RGB8, &[Input::image(map)])?;
            colors.write(target.with_format(PixelFormat::RGB8)?.into())
        })
    }
}

impl ColorDisparity {
    /// Both bounds as f64, on the map's device.
    fn range(&self, map: ImageView<'_>) -> Result<Image> {
        let format = PixelFormat::new(Color::None, SampleType::F64);
        let mut range = Image::empty_beside(map, (2, 1), format)?;
        let bounds = [self.min, self.max];
        if bounds.contains(&None) {
            let extrema = min_max(map, &MinMax::default())?;
            for (x, found) in [extrema.min, extrema.max].iter().enumerate() {
                copy_into(found.view(), range.crop_mut(Rect::new(x, 0, 1, 1))?)?;
            }
        }
        for (x, bound) in bounds.into_iter().enumerate() {
            let Some(bound) = bound else { continue };
            fill(range.crop_mut(Rect::new(x, 0, 1, 1))?, bound)?;
        }
        Ok(range)
    }
}

struct InfinityToNan;

impl Stage for InfinityToNan {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "InfinityToNan", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        with_simd!(simd => map_groups(input, output, #[inline(always)] |values| {
            let values = f32x16::load_array_ref(simd, values);
            values.is_finite().select(values, f32x16::splat(simd, f32::NAN)).to_array()
        }));
    }
}

/// Takes the two bounds in its table to 0 and 1.
struct ShareOfRange;

impl Stage for ShareOfRange {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "ShareOfRange", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        // The difference of two halves cannot overflow.
        let [low, high] = pod_read_unaligned::<[f64; 2]>(operands[0]).map(|it| it as f32 * 0.5);
        let scale = if low < high { 1.0 / (high - low) } else { 0.0 };
        with_simd!(simd => map_groups(input, output, #[inline(always)] |values| {
            ((f32x16::load_array_ref(simd, values) * 0.5 - low) * scale).to_array()
        }));
    }
}

struct BlackWhereMissing;

impl Stage for BlackWhereMissing {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "BlackWhereMissing", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        output.copy_from_slice(input);
        let map = bytemuck::cast_slice(operands[0]);
        with_simd!(simd => for_each_hole(simd, map, |hole| {
            output[3 * hole.start..3 * hole.end].fill(0);
        }));
    }
}
