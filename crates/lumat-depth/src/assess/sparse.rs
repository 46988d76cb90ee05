//! Finding a few hundred patches of the left view in the right, wherever they are.
//!
//! Each is searched for along whole rows of a small copy, and then followed through ever larger
//! ones. So the cost hardly depends on the picture's size or on its disparities.

use std::ops::Range;

use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{Image, ImageView, Rect, Result, SampleType};
use lumat_imgproc::PyrDown;

use super::patch::{Field, Patch, SIDE};

/// The views are halved until they have no more pixels than this.
const COARSE_AREA: usize = 45_000;
/// Copies with more pixels than this are halved in their own sample type.
const LARGE_AREA: usize = 16 * COARSE_AREA;
/// The least distance between patches, which would otherwise repeat each other's mistakes.
const LEAST_SPACING: usize = 6;
/// The distance between the patches of a scan, and the score that makes one worth a search.
const SCAN_SPACING: usize = 4;
const SCAN_SCORE: f32 = 0.85;
/// How far a search goes to each side. Only a thin picture's small copy is wider.
const MOST_ACROSS: usize = 256;
/// A match correlates at least this well. Fine texture half a pixel off both ways reaches 0.78.
const LEAST_SCORE: f32 = 0.7;
/// What a match lacks of a perfect score is at most this share of what any other place lacks,
/// after adding `SCORE_NOISE` to both. That leaves out repeating patterns.
const UNIQUENESS: f32 = 0.6;
const SCORE_NOISE: f32 = 0.02;
/// How far a larger copy is searched around the place that the smaller one predicts.
const SLACK: usize = 2;
/// A peak that is much flatter one way than the other is an edge, along which a patch can slide.
const LEAST_ROUNDNESS: f32 = 0.08;
/// The share of the sample type's range that a patch's contrast must reach to be more than noise.
const CLEAR_CONTRAST: f32 = 0.02;

/// A patch that was found, in pixels of the views.
#[derive(Clone, Copy, Debug)]
pub(super) struct Match {
    /// Where it is in the copy that was searched.
    place: [usize; 2],
    pub(super) disparity: f32,
    /// How much lower it is in the right view.
    pub(super) drop: f32,
    /// The side of a pixel of the largest copy in which it was found.
    grain: f32,
}

impl Match {
    /// Whether it is near enough to its row for a matcher, as far as can be told.
    pub(super) fn is_in_row(&self) -> bool {
        self.drop.abs() <= (self.grain / 2.0).max(1.0)
    }

    /// How far off its disparity may be.
    pub(super) fn doubt(&self) -> f32 {
        1.0 + self.grain
    }
}

pub(super) struct Survey {
    pub(super) matches: Vec<Match>,
    /// How many patches were searched for, and how many of those had clear contrast.
    pub(super) tried: usize,
    pub(super) clear: usize,
}

/// Both views at every scale.
pub(super) struct Pyramids<'a> {
    views: [ImageView<'a>; 2],
    /// Each is half as large as the one before.
    halves: Vec<[Image; 2]>,
    coarse: [Field; 2],
}

impl<'a> Pyramids<'a> {
    /// Takes gray host images of one size. Gives none if they are too small to search.
    pub(super) fn new(views: [ImageView<'a>; 2]) -> Result<Option<Self>> {
        let halve = |view: ImageView<'_>| {
            let mut chain = Chain::new(view);
            // Halving leaves fine texture too faint for integers, but large copies must be cheap.
            if view.size().area() <= LARGE_AREA {
                chain.convert(SampleType::F32)?;
            }
            PyrDown::default().extend(&mut chain, &[])?;
            chain.finish()
        };
        let mut halves = Vec::<[Image; 2]>::new();
        loop {
            let [left, right] = halves.last().map_or(views, |it| it.each_ref().map(Image::view));
            if left.width().min(left.height()) < 3 * SIDE {
                return Ok(None);
            }
            if left.size().area() <= COARSE_AREA {
                let whole = left.size().into();
                let coarse = [Field::new(left, whole)?, Field::new(right, whole)?];
                return Ok(Some(Self { views, halves, coarse }));
            }
            let half = [halve(left)?, halve(right)?];
            halves.push(half);
        }
    }

    fn level(&self, level: usize) -> [ImageView<'_>; 2] {
        level.checked_sub(1).map_or(self.views, |it| self.halves[it].each_ref().map(Image::view))
    }

    /// Searches for about `count` patches, up to `reach` rows of the smallest copy above and below.
    pub(super) fn survey(&self, count: usize, reach: usize) -> Result<Survey> {
        let spacing = (self.coarse[0].squares.area() / count).isqrt().max(LEAST_SPACING);
        let clear_contrast = CLEAR_CONTRAST * self.views[0].sample().full_scale() as f32;
        let (mut matches, mut tried, mut clear) = (Vec::new(), 0, 0);
        for (place, patch) in patches(&self.coarse[0], spacing) {
            tried += 1;
            clear += usize::from(patch.contrast > clear_contrast);
            matches.extend(self.find(&patch, &self.coarse, self.halves.len(), place, reach)?);
        }
        Ok(Survey { matches: supported(&matches, 3 * spacing, 1), tried, clear })
    }

    /// Looks for things too thin for [`survey`](Self::survey), with many patches of a larger copy,
    /// but only at `disparities`.
    pub(super) fn scan(&self, disparities: Range<f32>) -> Result<Vec<Match>> {
        // The views themselves would cost more than reading them did.
        let level = self.halves.len().saturating_sub(1).max(self.halves.len().min(1));
        let ([left, right], grain) = (self.level(level), (1_u64 << level) as f32);
        let fields =
            [Field::new(left, left.size().into())?, Field::new(right, left.size().into())?];
        let (mut matches, mut scores) = (Vec::new(), Vec::new());
        for ([x, y], patch) in patches(&fields[0], SCAN_SPACING) {
            let [first, end] = [disparities.end, disparities.start]
                .map(|it| ((x as f32 - it / grain) as usize).min(fields[1].squares.width));
            scores.resize((end - first).min(MOST_ACROSS), 0.0);
            fields[1].compare(&patch, end - scores.len(), y, &mut scores);
            if scores.iter().any(|&score| score >= SCAN_SCORE) {
                let found = self.find(&patch, &fields, level, [x, y], 0)?;
                matches.extend(found.filter(|it| disparities.contains(&it.disparity)));
            }
        }
        Ok(supported(&matches, 4 * SCAN_SPACING, 2))
    }

    /// Finds the left view's `patch` in `fields`, the copies at `level`, and follows it towards the
    /// views for as long as it stays clear.
    fn find(
        &self,
        patch: &Patch,
        [left, right]: &[Field; 2],
        level: usize,
        start: [usize; 2],
        reach: usize,
    ) -> Result<Option<Match>> {
        let Some(found) = search(patch, right, start, reach) else { return Ok(None) };
        // What the right camera cannot see is matched to something that is not its own.
        let twin = right.patch(found[0], found[1]);
        let back = twin.and_then(|twin| search(&twin, left, [found[0], start[1]], 0));
        if back.is_none_or(|back| back[0].abs_diff(start[0]) > 1) {
            return Ok(None);
        }
        let mut shift = [0, 1].map(|axis| found[axis] as f32 - start[axis] as f32);
        let (mut place, mut best) = (start, None);
        for finer in (0..=level).rev() {
            let Some([across, down]) = refine(self.level(finer), place, shift)? else { break };
            let grain = (1_u64 << finer) as f32;
            best =
                Some(Match { place: start, disparity: -across * grain, drop: down * grain, grain });
            (place, shift) = (place.map(|it| 2 * it + SIDE / 2), [2.0 * across, 2.0 * down]);
        }
        Ok(best)
    }
}

/// The patches on a grid that are not flat, with their places.
fn patches(field: &Field, spacing: usize) -> impl Iterator<Item = ([usize; 2], Patch)> {
    let steps = move |count: usize| (SLACK..count - SLACK).step_by(spacing);
    let places = steps(field.squares.height)
        .flat_map(move |y| steps(field.squares.width).map(move |x| [x, y]));
    places.filter_map(|[x, y]| Some(([x, y], field.patch(x, y)?)))
}

/// The matches that `fewest` others within `distance` agree with. Mistakes mostly stand alone.
fn supported(matches: &[Match], distance: usize, fewest: usize) -> Vec<Match> {
    let is_supported = |it: &&Match| {
        // They are in order of rows.
        let first = matches.partition_point(|other| other.place[1] + distance < it.place[1]);
        let rows =
            matches[first..].iter().take_while(|other| other.place[1] <= it.place[1] + distance);
        let agrees = |other: &&Match| {
            let tolerance = it.doubt().max(other.doubt()) + 0.05 * it.disparity.abs();
            other.place[0].abs_diff(it.place[0]) <= distance
                && (other.disparity - it.disparity).abs().max((other.drop - it.drop).abs())
                    <= tolerance
        };
        rows.filter(agrees).count() > fewest
    };
    matches.iter().filter(is_supported).copied().collect()
}

/// The one place in `field`, within `reach` rows of `y`, that is like `patch`.
fn search(patch: &Patch, field: &Field, [x, y]: [usize; 2], reach: usize) -> Option<[usize; 2]> {
    let first = x.saturating_sub(MOST_ACROSS);
    let count = field.squares.width.min(x + MOST_ACROSS) - first;
    // The best score in each column, and its row.
    let (mut scores, mut columns) = (vec![0.0; count], vec![(-1.0_f32, 0); count]);
    for row in y.saturating_sub(reach)..field.squares.height.min(y + reach + 1) {
        field.compare(patch, first, row, &mut scores);
        for (best, &score) in columns.iter_mut().zip(&scores) {
            *best = if score > best.0 { (score, row) } else { *best };
        }
    }
    let (column, &(score, row)) =
        columns.iter().enumerate().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    let others = columns.iter().enumerate().filter(|(other, _)| other.abs_diff(column) > SLACK);
    let rival = others.fold(-1.0_f32, |most, (_, it)| most.max(it.0));
    let lack = |score: f32| 1.0 - score + SCORE_NOISE;
    (score >= LEAST_SCORE && lack(score) <= UNIQUENESS * lack(rival))
        .then_some([first + column, row])
}

/// The shift near `guess` that takes the left view's square at `place` to its like on the right.
fn refine(
    [left, right]: [ImageView<'_>; 2],
    place: [usize; 2],
    guess: [f32; 2],
) -> Result<Option<[f32; 2]>> {
    const SPAN: usize = 2 * SLACK + 1;
    let corner = [0, 1].map(|axis| guess[axis].round() as isize - SLACK as isize);
    let [Some(x), Some(y)] = [0, 1].map(|axis| place[axis].checked_add_signed(corner[axis])) else {
        return Ok(None);
    };
    let square = Rect::new(place[0], place[1], SIDE, SIDE);
    let around = Rect::new(x, y, SIDE + 2 * SLACK, SIDE + 2 * SLACK);
    if !square.lies_within(left.size()) || !around.lies_within(right.size()) {
        return Ok(None);
    }
    let Some(patch) = Field::new(left, square)?.patch(0, 0) else { return Ok(None) };
    let (field, mut scores) = (Field::new(right, around)?, [[0.0; SPAN]; SPAN]);
    for (row, scores) in scores.iter_mut().enumerate() {
        field.compare(&patch, 0, row, scores);
    }
    Ok(peak(&scores).map(|peak| [0, 1].map(|axis| corner[axis] as f32 + peak[axis])))
}

/// The top of the quadric through the best score and its neighbours, if that is a clear peak.
fn peak<const SPAN: usize>(scores: &[[f32; SPAN]; SPAN]) -> Option<[f32; 2]> {
    let (best, &top) =
        scores.as_flattened().iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    let (x, y) = (best % SPAN, best / SPAN);
    if top < LEAST_SCORE || [x, y].iter().any(|it| !(1..SPAN - 1).contains(it)) {
        return None;
    }
    let [above, level, below] = [scores[y - 1], scores[y], scores[y + 1]];
    let slope = [(level[x + 1] - level[x - 1]) / 2.0, (below[x] - above[x]) / 2.0];
    let bend = [2.0 * top - level[x + 1] - level[x - 1], 2.0 * top - below[x] - above[x]];
    let twist = (above[x + 1] + below[x - 1] - above[x - 1] - below[x + 1]) / 4.0;
    let determinant = bend[0] * bend[1] - twist * twist;
    let step =
        [0, 1].map(|axis| (bend[1 - axis] * slope[axis] - twist * slope[1 - axis]) / determinant);
    let is_round = determinant > LEAST_ROUNDNESS * (bend[0] + bend[1]).powi(2);
    (is_round && step.iter().all(|it| it.abs() < 1.0))
        .then_some([x as f32 + step[0], y as f32 + step[1]])
}
