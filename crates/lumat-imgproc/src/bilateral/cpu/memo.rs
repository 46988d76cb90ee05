//! The weights that are kept, because two pixels weigh each other alike.

/// Past this they would leave the second cache, and be slower to load than to compute.
const MAX_BYTES: usize = 1 << 20;

/// Numbers the planes of weights, each a row long. The first is all ones, for the centre. Then each
/// tap that points right or down has one for every row until the one that it points at.
pub(super) struct Memo {
    radius: isize,
    /// For each row of taps from the centre's on, its first plane; and then the count of planes.
    starts: Vec<usize>,
}

impl Memo {
    pub(super) fn new(width: usize, radius: usize) -> Self {
        let mut memo = Self { radius: radius as isize, starts: vec![1] };
        // In a narrow image the margins would cost more than is saved.
        for down in (0..=radius).filter(|_| width >= 8 * radius) {
            let taps =
                if down == 0 { radius } else { 2 * reach(memo.radius, down as isize) as usize + 1 };
            let end = memo.planes() + taps * (down + 1);
            if end * width * size_of::<f32>() > MAX_BYTES {
                break;
            }
            memo.starts.push(end);
        }
        memo
    }

    pub(super) fn planes(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// How many rows of taps are kept, from the centre's on.
    pub(super) fn rows(&self) -> isize {
        self.starts.len() as isize - 1
    }

    /// The pixels on each side of the image whose weights are needed too.
    pub(super) fn margin(&self) -> usize {
        if self.rows() == 0 { 0 } else { self.radius as usize }
    }

    /// The offsets of the taps in one of the kept rows that have planes.
    pub(super) fn columns(&self, down: isize) -> std::ops::RangeInclusive<isize> {
        let reach = reach(self.radius, down);
        (if down == 0 { 1 } else { -reach })..=reach
    }

    /// The plane with the weights of a tap of row `y`, and how far right they lie in it.
    pub(super) fn find(&self, y: isize, across: isize, down: isize) -> Option<(usize, isize)> {
        if (down, across) == (0, 0) {
            return Some((0, 0));
        }
        if down.abs() >= self.rows() {
            return None;
        }
        // A tap that points back is the opposite tap of the pixel that it points at.
        let (shift, y, across, down) = if (down, across) < (0, 0) {
            (across, y + down, -across, -down)
        } else {
            (0, y, across, down)
        };
        let tap = across - self.columns(down).start();
        let plane = tap * (down + 1) + y.rem_euclid(down + 1);
        Some((self.starts[down as usize] + plane as usize, shift))
    }
}

/// How far a round window reaches along one axis, at `offset` along the other.
pub(super) fn reach(radius: isize, offset: isize) -> isize {
    (radius * radius - offset * offset).isqrt()
}
