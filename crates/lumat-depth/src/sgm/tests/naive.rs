//! Semi-global matching as it is defined: one loop for each stage, in true disparities.

use super::super::{Census, StereoSgmOptions};
use crate::speckles;

const STEPS: [[i32; 2]; 8] = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, -1], [-1, 1], [1, -1]];

/// Values in rows, whose edges repeat without end.
pub(super) struct Grid<T> {
    pub(super) width: i32,
    pub(super) values: Vec<T>,
}

impl<T> Grid<T> {
    fn height(&self) -> i32 {
        self.values.len() as i32 / self.width
    }

    fn at(&self, x: i32, y: i32) -> &T {
        let (x, y) = (x.clamp(0, self.width - 1), y.clamp(0, self.height() - 1));
        &self.values[(y * self.width + x) as usize]
    }

    fn each<R>(&self, function: impl Fn(i32, i32) -> R) -> Grid<R> {
        let places = (0..self.values.len() as i32).map(|at| (at % self.width, at / self.width));
        Grid { width: self.width, values: places.map(|(x, y)| function(x, y)).collect() }
    }
}

fn codes(view: &Grid<i32>, census: Census) -> Grid<u64> {
    view.each(|x, y| {
        let window = (-3..=3).flat_map(|down| (-4..=4).map(move |across| (across, down)));
        let bits = window.filter_map(|(across, down)| {
            let other = match census {
                Census::Symmetric => {
                    ((down, across) < (0, 0)).then(|| view.at(x - across, y - down))
                }
                Census::Plain => (across != 0 && down != 0).then(|| view.at(x, y)),
            };
            Some(view.at(x + across, y + down) > other?)
        });
        bits.fold(0, |code, bit| 2 * code + u64::from(bit))
    })
}

fn totals(left: &Grid<i32>, right: &Grid<i32>, options: &StereoSgmOptions) -> Grid<Vec<i32>> {
    let (own, partners) = (codes(left, options.census), codes(right, options.census));
    let costs = left.each(|x, y| {
        let cost = |disparity| match x - disparity {
            at if at < 0 || at >= left.width => i32::from(options.census.outside_cost()),
            at => (own.at(x, y) ^ partners.at(at, y)).count_ones() as i32,
        };
        (options.min_disparity..).take(options.disparities as usize).map(cost).collect::<Vec<_>>()
    });
    let range = (left.values.iter().max().unwrap() - left.values.iter().min().unwrap()).max(1);
    let (p1, p2, edge) = (options.p1 as i32, options.p2 as i32, options.p2_edge as i32);
    let mut totals = left.each(|_, _| vec![0; options.disparities as usize]);
    for [across, down] in STEPS.into_iter().take(options.paths as usize) {
        let mut path = left.each(|x, y| costs.at(x, y).clone());
        let mut order: Vec<_> = (0..left.values.len() as i32).collect();
        order.sort_by_key(|at| (at / left.width * down, at % left.width * across));
        for at in order {
            let (x, y) = (at % left.width, at / left.width);
            if (0..left.width).contains(&(x - across)) && (0..left.height()).contains(&(y - down)) {
                let level = 255 * (left.at(x, y) - left.at(x - across, y - down)).abs() / range;
                let jump = if edge == 0 { p2 } else { p1 + (p2 - p1) * edge / (edge + level) };
                let before = path.at(x - across, y - down).clone();
                let lowest = before.iter().min().unwrap();
                for (d, cost) in path.values[at as usize].iter_mut().enumerate() {
                    let beside = [d.wrapping_sub(1), d + 1].map(|d| Some(before.get(d)? + p1));
                    let cheapest = beside.into_iter().flatten().fold(before[d], i32::min);
                    *cost += cheapest.min(lowest + jump) - lowest;
                }
            }
            let sums = totals.values[at as usize].iter_mut();
            sums.zip(path.at(x, y)).for_each(|(total, cost)| *total += cost);
        }
    }
    totals
}

/// The disparity, or infinity, and the confidence.
fn left_winner(totals: &[i32], options: &StereoSgmOptions) -> (f64, f64) {
    let winner = (0..totals.len()).min_by_key(|&d| totals[d]).unwrap();
    let far = (0..totals.len()).filter(|d| d.abs_diff(winner) > 1);
    let (best, rival) = (totals[winner], far.map(|d| totals[d]).min());
    let lead = rival.map_or(65535, |rival| (rival - best) * 65535 / rival.max(1));
    let mut disparity = f64::from(options.min_disparity + winner as i32);
    if options.subpixel && (1..totals.len() - 1).contains(&winner) {
        let [below, above] = [winner - 1, winner + 1].map(|d| f64::from(totals[d] - best));
        disparity += (8.0 * (below - above) / (below + above) + 0.5).floor() / 16.0;
    }
    if rival.is_some_and(|rival| rival as f32 * (options.uniqueness as f32) < best as f32) {
        disparity = f64::INFINITY;
    }
    (disparity, f64::from(lead as f32 / 65535.0))
}

fn median(value: impl Fn(i32, i32) -> f64) -> f64 {
    let mut nine: Vec<_> = (0..9).map(|index| value(index % 3 - 1, index / 3 - 1)).collect();
    nine.sort_by(f64::total_cmp);
    nine[4]
}

/// The disparity and the confidence.
pub(super) fn sgm(
    left: &Grid<i32>,
    right: &Grid<i32>,
    options: &StereoSgmOptions,
) -> [Vec<f64>; 2] {
    let totals = totals(left, right, options);
    let winners = left.each(|x, y| left_winner(totals.at(x, y), options));
    let right_winners = left.each(|x, y| {
        let tried = (options.min_disparity..).zip(0..options.disparities as usize);
        let inside = tried.filter(|(disparity, _)| (0..left.width).contains(&(x + disparity)));
        inside.min_by_key(|&(disparity, d)| totals.at(x + disparity, y)[d]).map(|(it, _)| it)
    });
    let mut disparity = left.each(|x, y| {
        let found = median(|across, down| winners.at(x + across, y + down).0);
        let whole = (found - 0.5).ceil();
        let partner = (f64::from(x) - whole) as i32;
        let last = options.min_disparity + options.disparities as i32 - 1;
        let is_blank = (0..63).all(|at| left.at(x + at % 9 - 4, y + at / 9 - 3) == left.at(x, y));
        if is_blank && whole == f64::from(0.clamp(options.min_disparity, last)) {
            return f64::NAN;
        }
        if found.is_finite() && (options.left_right < 0 || !(0..left.width).contains(&partner)) {
            return found;
        }
        // A right pixel that no left one meets lies beyond an edge.
        let back = |across, down| {
            let beside = *right_winners.at(partner + across, y + down);
            beside.or(*right_winners.at(partner, y + down)).unwrap().into()
        };
        let agrees = found.is_finite() && (median(back) - whole).abs() <= options.left_right.into();
        if agrees { found } else { f64::NAN }
    });
    speckles::tests::naive(&mut disparity.values, left.width as usize, &options.speckles());
    let confidence =
        left.each(|x, y| if disparity.at(x, y).is_nan() { 0.0 } else { winners.at(x, y).1 });
    [disparity.values, confidence.values]
}
