//! The memory of a plan, and the walk over its tiles.

use std::ops::Range;

use lumat_core::{Image, ImageView, ImageViewMut, Rect, Result, Size};

use super::plan::{Plan, last_block};
use super::tiling::{Spans, TRACKS};
use super::{UpscalePlan, UpscalePrecision};
use crate::network::{Blend, Buffers, Form};
use crate::picture::{Finish, Part, Prepare, Resampled};

/// Each image has room for the largest tile.
pub(super) struct Workspace {
    side: usize,
    buffers: Buffers,
    /// Colour, luma and alpha.
    prepared: [Option<Image>; 3],
    /// What the passes of each track make.
    made: [Vec<Image>; TRACKS],
    pub(super) summary: UpscalePlan,
}

/// A rectangle of a whole picture, which lies at the start of its plane.
#[derive(Clone, Copy)]
struct Place {
    origin: [usize; 2],
    size: Size,
}

impl Place {
    fn new([across, down]: [&Range<usize>; 2]) -> Self {
        Self { origin: [across.start, down.start], size: Size::new(across.len(), down.len()) }
    }

    fn part(self, plane: &Image) -> Result<Part<'_>> {
        Ok(Part { image: plane.crop(self.size.into())?, origin: self.origin })
    }

    fn room(self, plane: &mut Option<Image>) -> Result<Option<ImageViewMut<'_>>> {
        plane.as_mut().map(|plane| plane.crop_mut(self.size.into())).transpose()
    }
}

impl Workspace {
    /// For tiles of up to `side` pixels of the result.
    pub(super) fn new(plan: &Plan, side: usize) -> Result<Self> {
        let (extents, device) = (plan.geometry.extents(side), plan.subject.device);
        let buffers = Buffers::new(plan.buffer_bytes(&extents), device, plan.gpu)?;
        let mut prepared = [None, None, None];
        for (plane, format) in prepared.iter_mut().zip(plan.prepared_formats()) {
            *plane =
                format.map(|format| Image::empty(extents.source, format, device)).transpose()?;
        }
        let planes = |track: usize| {
            let sizes = extents.passes[track].iter().take(plan.plane_count(track));
            sizes
                .map(|&(size, _)| Image::empty(size, plan.track_format(track), device))
                .collect::<Result<_>>()
        };
        let is_half = device != lumat_core::Device::Cpu
            && plan.gpu.is_some_and(|gpu| gpu.form != Form::Float);
        let summary = UpscalePlan {
            size: plan.result.0,
            format: plan.result.1,
            precision: if is_half { UpscalePrecision::Fp16 } else { UpscalePrecision::Fp32 },
            blocks: plan.geometry.tiles(0, side).len() * plan.geometry.tiles(1, side).len(),
            block_size: last_block(&extents),
            memory: plan.bytes(&extents),
        };
        Ok(Self { side, buffers, prepared, made: [planes(0)?, planes(1)?], summary })
    }

    /// `progress` hears how many tiles are done, or on a GPU queued.
    pub(super) fn run(
        &mut self,
        plan: &Plan,
        picture: ImageView<'_>,
        mut result: ImageViewMut<'_>,
        progress: &dyn Fn(usize),
    ) -> Result<()> {
        let mut done = 0;
        for down in plan.geometry.tiles(1, self.side) {
            for across in plan.geometry.tiles(0, self.side) {
                let Place { origin: [x, y], size } = Place::new([&across.result, &down.result]);
                let target = result.view_mut().crop(Rect::new(x, y, size.width, size.height))?;
                self.run_tile(plan, picture, [&across, &down], target)?;
                done += 1;
                progress(done);
            }
        }
        Ok(())
    }

    fn run_tile(
        &mut self,
        plan: &Plan,
        picture: ImageView<'_>,
        spans: [&Spans; 2],
        mut target: ImageViewMut<'_>,
    ) -> Result<()> {
        let (geometry, shares) = (&plan.geometry, plan.channels.luma());
        let source = Place::new(spans.map(|spans| &spans.source));
        let [color, luma, alpha] = self.prepared.each_mut().map(|plane| source.room(plane));
        if let Some(color) = color? {
            Prepare { picture, origin: source.origin, shares, color, luma: luma?, alpha: alpha? }
                .run()?;
        }
        let [color, luma, alpha] = self
            .prepared
            .each_ref()
            .map(|plane| plane.as_ref().map(|plane| source.part(plane)).transpose());
        let (color, luma, alpha) = (color?, luma?, alpha?);

        let whole = Part { image: picture, origin: [0, 0] };
        let mut parts = [luma.or(color).unwrap_or(whole), alpha.unwrap_or(whole)];
        for (track, (part, planes)) in parts.iter_mut().zip(&mut self.made).enumerate() {
            let mut planes = planes.iter_mut();
            for (index, (pass, turns)) in
                geometry.tracks[track].iter().zip(&plan.networks[track]).enumerate()
            {
                let place = Place::new(spans.map(|spans| &spans.passes[track][index]));
                let mut plane = planes.next();
                for (turn, network) in turns.iter().enumerate() {
                    let blend = Blend { share: 1.0 / turns.len() as f32, adds: turn > 0 };
                    let room = match &mut plane {
                        Some(plane) => plane.crop_mut(place.size.into())?,
                        None => target.view_mut(),
                    };
                    network.run(
                        &mut self.buffers,
                        pass.growth,
                        *part,
                        blend,
                        place.origin,
                        room,
                    )?;
                }
                let Some(plane) = plane else { return Ok(()) };
                *part = place.part(plane)?;
            }
        }

        let [result, enlarged_alpha] =
            parts.map(|plane| Resampled { plane, axes: &geometry.shrinking });
        let [color, alpha] = [(color, &geometry.color), (alpha, &geometry.alpha)]
            .map(|(plane, axes)| Some(Resampled { plane: plane?, axes: axes.as_ref()? }));
        let enlarged_alpha = Some(enlarged_alpha).filter(|_| !geometry.tracks[1].is_empty());
        Finish { result, color, shares, alpha, enlarged_alpha }
            .run(spans.map(|spans| spans.result.start), target)
    }
}
