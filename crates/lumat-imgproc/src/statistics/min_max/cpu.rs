//! Finding the first piece that holds each extreme, and only then its place in that piece.

use std::array::from_fn;

use bytemuck::cast_slice;
use lumat_core::{ImageView, Result, Sample, with_sample_type};

use crate::statistics::reduction::cpu::{HostRows, Piece, in_bands, masked};
use crate::statistics::reduction::lanes::{maxima, minima};
use crate::statistics::reduction::{Measured, stretch};

#[derive(Clone, Copy)]
struct Extreme {
    value: f64,
    /// The start and length of its piece.
    piece: [usize; 3],
}

/// The smallest and the largest, unless there are no samples but NaN.
type Ends = Option<[Extreme; 2]>;

fn merge(earlier: Ends, later: Ends) -> Ends {
    let (Some([low, high]), Some([later_low, later_high])) = (earlier, later) else {
        return earlier.or(later);
    };
    Some([
        if later_low.value < low.value { later_low } else { low },
        if later_high.value > high.value { later_high } else { high },
    ])
}

pub(super) fn figures(input: Measured<'_>, span: Option<f64>) -> Result<Vec<f64>> {
    let (rows, width, channels) =
        (HostRows::joined(input)?, input.image.width(), input.image.channels());
    let ends = &ends(input.image, &rows)[..channels];
    if let Some(span) = span {
        let all = ends.iter().copied().fold(None, merge);
        let [low, high] = all.map_or([0.0; 2], |ends| ends.map(|end| end.value));
        return Ok(stretch(low, high, span));
    }
    let (mut values, mut places) = (Vec::new(), Vec::new());
    for side in 0..2 {
        for (c, ends) in ends.iter().enumerate() {
            let found = ends.and_then(|ends| {
                let Extreme { value, piece: [x, y, length] } = ends[side];
                let find = with_sample_type!(input.image.sample(), T => find::<T> as Find);
                let at = x + find(rows.piece(x, y, length), channels, c, value)?;
                Some((value, [(at % width) as f64, (y + at / width) as f64]))
            });
            let (value, place) = found.unwrap_or((0.0, [-1.0; 2]));
            values.push(value);
            places.extend(place);
        }
    }
    Ok([values, places].concat())
}

fn ends(image: ImageView<'_>, rows: &HostRows<'_>) -> [Ends; 4] {
    type Fold = fn(&[u8], usize) -> [f64; 4];
    let format = image.format();
    let folds: [Fold; 2] = with_sample_type!(format.sample(), T => [minima::<T>, maxima::<T>]);
    let merge_each = |all: [Ends; 4], later: [Ends; 4]| from_fn(|c| merge(all[c], later[c]));
    let bands = in_bands(image, 1, &|band, [scratch, _]| {
        let of_piece = |Piece { x, y, samples, mask, .. }| {
            // A pixel that counts stands in for those that do not.
            let first = mask.map_or(Some(0), |mask| mask.iter().position(|&set| set != 0))?;
            let pixels = masked(samples, mask, &samples[first * format.pixel_bytes()..], scratch);
            let [lows, highs] = folds.map(|fold| fold(pixels, format.channels()));
            let piece = [x, y, samples.len() / format.pixel_bytes()];
            let ends = |c: usize| [lows[c], highs[c]].map(|value| Extreme { value, piece });
            Some(from_fn(|c| (lows[c] <= highs[c]).then(|| ends(c))))
        };
        rows.pieces(band).filter_map(of_piece).fold([None; 4], merge_each)
    });
    bands.fold([None; 4], merge_each)
}

type Find = fn(Piece<'_>, usize, usize, f64) -> Option<usize>;

/// The first pixel under the mask that has `value` in channel `c`.
fn find<T: Sample>(piece: Piece<'_>, channels: usize, c: usize, value: f64) -> Option<usize> {
    let mut pixels = cast_slice::<u8, T>(piece.samples).chunks_exact(channels).enumerate();
    pixels.position(|(x, pixel)| {
        pixel[c].to_f64() == value && piece.mask.is_none_or(|mask| mask[x] != 0)
    })
}
