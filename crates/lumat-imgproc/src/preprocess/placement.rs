//! Where an input lands in a network's frame.

use lumat_core::{Rect, Size};

use super::{Fit, Preprocess};
use crate::resample::{Filter, Mapping};

/// How [`preprocess`](super::preprocess) scaled and moved one input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// The part of its image that was read.
    pub source: Rect,
    /// The size that it was resized to.
    pub resized: Size,
    /// Output pixels for each input pixel, across. Sides are whole, so the two scales may differ.
    pub scale_x: f64,
    /// The same, down.
    pub scale_y: f64,
    /// Columns of padding on the left; negative if they were cropped away.
    pub left: i64,
    /// Rows of padding on top; negative if they were cropped away.
    pub top: i64,
}

impl Placement {
    pub(super) fn new(source: Rect, options: &Preprocess) -> Self {
        let [old, new] =
            [source.size(), options.size].map(|size| [size.width as f64, size.height as f64]);
        let ratios = [new[0] / old[0], new[1] / old[1]];
        let sides = [0, 1].map(|axis| match options.fit {
            Fit::Stretch => new[axis],
            Fit::Letterbox => (old[axis] * ratios[0].min(ratios[1])).round_ties_even().max(1.0),
            Fit::Crop => {
                let tight = usize::from(ratios[1] > ratios[0]);
                let side = (new[tight] / options.crop_fraction).floor();
                (side * old[axis] / old[tight]).floor().max(new[axis])
            }
        });
        let [left, top] = [0, 1].map(|axis| match (new[axis] - sides[axis]) / 2.0 {
            _ if !options.center => 0,
            padding if padding >= 0.0 => padding as i64,
            excess => excess.round_ties_even() as i64,
        });
        let resized = Size::new(sides[0] as usize, sides[1] as usize);
        Self { source, resized, scale_x: sides[0] / old[0], scale_y: sides[1] / old[1], left, top }
    }

    /// Takes a point of the output, such as a corner of a detected box, back to the input image.
    pub fn to_source(&self, x: f64, y: f64) -> (f64, f64) {
        (
            (x - self.left as f64) / self.scale_x + self.source.x as f64,
            (y - self.top as f64) / self.scale_y + self.source.y as f64,
        )
    }

    pub(super) fn mappings(&self, viewed: Rect, options: &Preprocess) -> [Mapping; 2] {
        let Self { source, resized, .. } = *self;
        let scales = [(source.width, resized.width), (source.height, resized.height)]
            .map(|(length, count)| Mapping::scale_between(length, count, options.antialias));
        let filter = Filter::new(options.method, options.antialias, scales);
        let mapping = |scale, first, length, side: usize, offset: i64, frame: usize| {
            let (begin, skipped) = (offset.max(0) as usize, (-offset).max(0) as usize);
            let count = (side - skipped).min(frame - begin);
            Mapping { filter, scale, first, length, skipped, begin, count }
        };
        let frame = options.size;
        [
            mapping(
                scales[0],
                source.x - viewed.x,
                source.width,
                resized.width,
                self.left,
                frame.width,
            ),
            mapping(
                scales[1],
                source.y - viewed.y,
                source.height,
                resized.height,
                self.top,
                frame.height,
            ),
        ]
    }
}
