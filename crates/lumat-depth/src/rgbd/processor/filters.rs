//! The depth filters of a processor, each with the image that it writes.

use lumat_core::{Device, Image, ImageView, Result, Size, Target, ensure};

use super::RgbdProcessorOptions;
use super::memory::{Home, Slot};
use crate::maps::RAW_DEPTH;
use crate::{
    ClipDepth, DecimateDepth, FillDepth, RgbdCalibration, SpatialFilter, TemporalFilter,
    TemporalFilterOptions, clip_depth_into, decimate_depth_into, fill_depth_into,
    spatial_filter_into,
};

enum Filter {
    Decimate(DecimateDepth),
    Clip(ClipDepth),
    Spatial(SpatialFilter),
    Temporal(Box<TemporalFilter>),
    Fill(FillDepth),
}

pub(super) struct Filters(Vec<(Filter, Slot)>);

impl Filters {
    pub(super) fn new(
        calibration: &RgbdCalibration,
        options: &RgbdProcessorOptions,
    ) -> Result<Self> {
        let (min, max) = (options.min_distance, options.max_distance);
        let clip = ClipDepth::default().unit(calibration.unit());
        let clip = clip.min(min.unwrap_or(0.0)).max(max.unwrap_or(f64::INFINITY));
        let spatial = (SpatialFilter::default().alpha(options.spatial_alpha))
            .delta(options.spatial_delta)
            .iterations(options.spatial_iterations)
            .fill(options.spatial_fill);
        let temporal = (TemporalFilterOptions::default().alpha(options.temporal_alpha))
            .delta(options.temporal_delta)
            .persistence(options.temporal_persistence);
        for (name, is_on, is_usual) in [
            ("spatial", options.spatial, spatial == SpatialFilter::default()),
            ("temporal", options.temporal, temporal == TemporalFilterOptions::default()),
        ] {
            ensure!(
                is_on || is_usual,
                "the {name} filter has options, and is off; set `{name}` too"
            );
        }
        let decimate = DecimateDepth::default().factor(options.decimation);
        let filters = [
            (options.decimation != 1).then_some(Filter::Decimate(decimate)),
            min.or(max).map(|_| Filter::Clip(clip)),
            options.spatial.then_some(Filter::Spatial(spatial)),
            options.temporal.then_some(Filter::Temporal(TemporalFilter::new(&temporal)?.into())),
            options.fill.map(|source| Filter::Fill(FillDepth::default().source(source))),
        ];
        let mut filters = Self(filters.into_iter().flatten().map(|it| (it, Slot::EMPTY)).collect());
        // A wrong option is better found now than at the first frame.
        let trial = Image::zeros((4, 4), RAW_DEPTH, Device::Cpu)?;
        filters.run(trial.view(), trial.size())?;
        filters.reset();
        Ok(filters)
    }

    /// `size` is that of the result.
    pub(super) fn run<'a>(
        &'a mut self,
        mut depth: ImageView<'a>,
        size: Size,
    ) -> Result<ImageView<'a>> {
        for (filter, slot) in &mut self.0 {
            let filtered = slot.fit(size, RAW_DEPTH, Home::On(depth.device()))?;
            let target = Target::from(&mut *filtered);
            match filter {
                Filter::Decimate(options) => decimate_depth_into(depth, target, options),
                Filter::Clip(options) => clip_depth_into(depth, target, options),
                Filter::Spatial(options) => spatial_filter_into(depth, target, options),
                Filter::Temporal(filter) => filter.apply_into(depth, target),
                Filter::Fill(options) => fill_depth_into(depth, target, options),
            }?;
            depth = filtered.view();
        }
        Ok(depth)
    }

    pub(super) fn reset(&mut self) {
        for (filter, _) in &mut self.0 {
            if let Filter::Temporal(filter) = filter {
                filter.reset();
            }
        }
    }
}
