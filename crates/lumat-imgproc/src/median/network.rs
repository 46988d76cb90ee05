//! The comparisons that give the medians of a few windows, one below the other.
//!
//! The method is that of `median_network.cu`. Here it is a list of steps, each of which runs over
//! several vectors: that is half as fast as code for each size, and builds far sooner.

use lumat_core::Size;

/// The windows of one program. More would share more, but outgrow the first-level cache.
pub(super) const ROWS: usize = 8;

/// Values live in numbered slots.
#[derive(Clone, Copy)]
pub(super) enum Step<Slot = u8> {
    /// Places count from the top left of the first window.
    Load {
        x: u8,
        y: u8,
        to: Slot,
    },
    Order {
        of: [Slot; 2],
        low: Slot,
        high: Slot,
    },
    Low {
        of: [Slot; 2],
        to: Slot,
    },
    High {
        of: [Slot; 2],
        to: Slot,
    },
    Store {
        from: Slot,
        y: u8,
    },
}

/// Steps in which each value has a number of its own.
#[derive(Default)]
struct Builder {
    steps: Vec<Step<usize>>,
    values: usize,
}

impl Builder {
    fn fresh(&mut self) -> usize {
        self.values += 1;
        self.values - 1
    }

    fn order(&mut self, a: usize, b: usize) -> [usize; 2] {
        let (low, high) = (self.fresh(), self.fresh());
        self.steps.push(Step::Order { of: [a, b], low, high });
        [low, high]
    }

    /// Batcher's odd-even merge.
    fn merge(&mut self, a: &[usize], b: &[usize]) -> Vec<usize> {
        match (a, b) {
            ([], only) | (only, []) => return only.to_vec(),
            (&[a], &[b]) => return self.order(a, b).to_vec(),
            _ => {}
        }
        let [even, odd] = [0, 1].map(|first| self.merge(&halved(a, first), &halved(b, first)));
        let mut merged = vec![even[0]];
        let pairs = odd.len().min(even.len() - 1);
        (0..pairs).for_each(|index| merged.extend(self.order(odd[index], even[index + 1])));
        merged.extend(odd[pairs..].iter().chain(&even[pairs + 1..]));
        merged
    }

    fn sort(&mut self, list: &[usize]) -> Vec<usize> {
        if list.len() == 1 {
            return list.to_vec();
        }
        let [even, odd] = [0, 1].map(|first| self.sort(&halved(list, first)));
        self.merge(&even, &odd)
    }

    fn sorted_row(&mut self, y: usize, width: usize) -> Vec<usize> {
        let load = |x| {
            let to = self.fresh();
            self.steps.push(Step::Load { x: x as u8, y: y as u8, to });
            to
        };
        let row: Vec<_> = (0..width).map(load).collect();
        self.sort(&row)
    }

    /// Drops what no result needs, and reuses slots. Going backwards, a value's last use takes a
    /// slot and its making frees it.
    fn finish(self) -> Vec<Step> {
        let mut slots: Vec<Option<u8>> = vec![None; self.values];
        let mut free: Vec<u8> = (0..=u8::MAX).rev().collect();
        let mut steps = Vec::new();
        for step in self.steps.into_iter().rev() {
            let made = match step {
                Step::Load { to, .. } => [slots[to], None],
                Step::Order { low, high, .. } => [slots[low], slots[high]],
                _ => [None; 2],
            };
            free.extend(made.iter().flatten());
            let mut slot = |value: usize| {
                *slots[value]
                    .get_or_insert_with(|| free.pop().expect("small windows fit the slots"))
            };
            steps.push(match (step, made) {
                (Step::Store { from, y }, _) => Step::Store { from: slot(from), y },
                (Step::Load { x, y, .. }, [Some(to), _]) => Step::Load { x, y, to },
                (Step::Order { of, .. }, [Some(low), Some(high)]) => {
                    Step::Order { of: of.map(slot), low, high }
                }
                (Step::Order { of, .. }, [Some(to), None]) => Step::Low { of: of.map(slot), to },
                (Step::Order { of, .. }, [None, Some(to)]) => Step::High { of: of.map(slot), to },
                _ => continue,
            });
        }
        steps.reverse();
        steps
    }
}

fn halved(list: &[usize], first: usize) -> Vec<usize> {
    list.iter().copied().skip(first).step_by(2).collect()
}

/// The steps for [`ROWS`] windows.
pub(super) fn program(window: Size) -> Vec<Step> {
    let mut builder = Builder::default();
    let (mut rows, mut pairs) = (Vec::new(), Vec::new());
    for y in (0..ROWS + window.height - 1).step_by(2) {
        rows.push(builder.sorted_row(y, window.width));
        if y > 0 {
            pairs.push(builder.merge(&rows[y - 1], &rows[y]));
        }
        rows.push(builder.sorted_row(y + 1, window.width));
        let Some(top) = (y + 1).checked_sub(window.height) else { continue };
        let (mut common, mut rank, mut missing) = (Vec::new(), window.area() / 2, window.area());
        for pair in &pairs[top / 2..] {
            common = builder.merge(&common, pair);
            missing -= pair.len();
            // Only these can still turn out to be the median.
            let lowest = rank.saturating_sub(missing);
            common = common[lowest..common.len().min(rank + 1)].to_vec();
            rank -= lowest;
        }
        for (y, own) in [(top, &rows[top]), (top + 1, &rows[y + 1])] {
            let from = builder.merge(&common, own)[rank];
            builder.steps.push(Step::Store { from, y: y as u8 });
        }
    }
    builder.finish()
}
