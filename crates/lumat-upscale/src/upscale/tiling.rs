//! What each tile of the result depends on.
//!
//! A tile goes through all passes before the next one starts, so nothing of the whole picture is
//! kept between them. Its needs are traced back from the result, one axis at a time.

use std::ops::Range;

use lumat_core::Size;
use lumat_imgproc::{AxisWeights, Interpolation};

use super::recipe::{Pass, factor_of};

/// The colours or luma, and alpha.
pub(super) const TRACKS: usize = 2;

/// The parts of one axis that a tile needs.
pub(super) struct Spans {
    pub(super) result: Range<usize>,
    pub(super) source: Range<usize>,
    /// What each pass of each track makes.
    pub(super) passes: [Vec<Range<usize>>; TRACKS],
}

/// The longest of those among all tiles.
#[derive(Default)]
pub(super) struct Extents {
    pub(super) source: Size,
    /// For each pass of each track: what it makes, and that in its network's own grid.
    pub(super) passes: [Vec<(Size, Size)>; TRACKS],
}

pub(super) struct Geometry {
    source: [usize; 2],
    result: [usize; 2],
    pub(super) tracks: [Vec<Pass>; TRACKS],
    /// From what the networks make to the result.
    pub(super) shrinking: [AxisWeights; 2],
    /// From the source to the result, for the colours and the alpha that go past the networks.
    pub(super) color: Option<[AxisWeights; 2]>,
    pub(super) alpha: Option<[AxisWeights; 2]>,
}

impl Geometry {
    pub(super) fn new(
        source: Size,
        result: Size,
        tracks: [Vec<Pass>; TRACKS],
        color: Option<Interpolation>,
        alpha: Option<Interpolation>,
    ) -> Self {
        let [source, result] = [source, result].map(|size| [size.width, size.height]);
        let axes = |method, factor: usize| {
            [0, 1].map(|axis| {
                let (length, count) = (source[axis] * factor, result[axis]);
                // Up to halving this is waifu2x-converter-cpp's plain bilinear shrink.
                AxisWeights::new(method, length > 2 * count + 1, length, count)
            })
        };
        let shrinking = axes(Interpolation::Linear, factor_of(&tracks[0]));
        let [color, alpha] = [color, alpha].map(|method| method.map(|method| axes(method, 1)));
        Self { source, result, tracks, shrinking, color, alpha }
    }

    /// Whether the networks make the result's size.
    pub(super) fn is_exact(&self) -> bool {
        self.source.map(|length| length * factor_of(&self.tracks[0])) == self.result
    }

    pub(super) fn table_bytes(&self) -> usize {
        let axes = [Some(&self.shrinking), self.color.as_ref(), self.alpha.as_ref()];
        axes.into_iter().flatten().flatten().map(|axis| size_of_val(&**axis.table())).sum()
    }

    /// The tiles along `axis`: as few as can be at most `side` long, and evenly long.
    pub(super) fn tiles(&self, axis: usize, side: usize) -> impl ExactSizeIterator<Item = Spans> {
        let (length, count) = (self.result[axis], self.result[axis].div_ceil(side));
        (0..count).map(move |index| {
            self.spans(axis, index * length / count..(index + 1) * length / count)
        })
    }

    fn spans(&self, axis: usize, result: Range<usize>) -> Spans {
        let reach = |axes: &[AxisWeights; 2]| {
            let start_of = |index| axes[axis].window(index).0;
            start_of(result.start)..start_of(result.end - 1) + axes[axis].taps()
        };
        let mut needs: Vec<_> = self.color.iter().chain(&self.alpha).map(reach).collect();
        let mut passes = [Vec::new(), Vec::new()];
        for (track, spans) in self.tracks.iter().zip(&mut passes) {
            let mut span = reach(&self.shrinking);
            for (index, pass) in track.iter().enumerate().rev() {
                spans.insert(0, span.clone());
                span = pass.growth.source(&span, self.source[axis] * factor_of(&track[..index]));
            }
            // Alpha that has no passes is not shrunk.
            if factor_of(track) == factor_of(&self.tracks[0]) {
                needs.push(span);
            }
        }
        let source = needs.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        Spans { result, source: source.unwrap_or_default(), passes }
    }

    pub(super) fn extents(&self, side: usize) -> Extents {
        let passes = self.tracks.each_ref().map(|track| vec![Default::default(); track.len()]);
        let mut extents = Extents { passes, ..Extents::default() };
        for axis in 0..2 {
            let widen = |size: &mut Size, span: &Range<usize>| {
                let length = if axis == 0 { &mut size.width } else { &mut size.height };
                *length = span.len().max(*length);
            };
            for spans in self.tiles(axis, side) {
                widen(&mut extents.source, &spans.source);
                let passes = self.tracks.iter().flatten().zip(spans.passes.iter().flatten());
                for ((pass, span), (made, inner)) in passes.zip(extents.passes.iter_mut().flatten())
                {
                    widen(made, span);
                    widen(inner, &pass.growth.inner(span));
                }
            }
        }
        extents
    }

    /// The longest side at which tiles fit, unless even single pixels do not.
    pub(super) fn longest_side(&self, fits: &dyn Fn(&Extents) -> bool) -> Option<usize> {
        let whole = self.result[0].max(self.result[1]);
        let (mut good, mut bad, mut side) = (0, whole + 1, whole);
        while side > good {
            *if fits(&self.extents(side)) { &mut good } else { &mut bad } = side;
            side = good.midpoint(bad);
        }
        (good > 0).then_some(good)
    }
}
