//! The time of a plain copy that moves as many bytes as a workload must.

use std::fmt;

use lumat::{Device, Image, PixelFormat, Result, copy_into};
use lumat_core::gpu::driver_copy;

use super::timing::{SETS, per_call};

/// Copies are timed at these fractions of the largest workload's bytes.
const DIVISORS: [usize; 4] = [1, 2, 3, 4];
const ROW_BYTES: usize = 1024;

/// A straight line through the times of copies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Floor {
    fixed: f64,
    per_byte: f64,
}

impl Floor {
    /// Bytes count twice in a copy, as they are read and as they are written.
    pub(super) fn measure(device: Device, most_bytes: usize) -> Result<Self> {
        let point = |divisor: usize| {
            let rows = (most_bytes / 2 / divisor).div_ceil(ROW_BYTES).max(1);
            Ok(((2 * rows * ROW_BYTES) as f64, fastest_copy(device, rows)?))
        };
        Ok(Self::fit(&DIVISORS.into_iter().map(point).collect::<Result<Vec<_>>>()?))
    }

    /// Least squares over (bytes, microseconds), with neither term below zero.
    fn fit(points: &[(f64, f64)]) -> Self {
        let mean = |term: fn(f64, f64) -> f64| {
            points.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / points.len() as f64
        };
        let (x, y) = (mean(|x, _| x), mean(|_, y| y));
        let (xx, xy) = (mean(|x, _| x * x), mean(|x, y| x * y));
        let per_byte = if xx > x * x { ((xy - x * y) / (xx - x * x)).max(0.0) } else { 0.0 };
        match y - per_byte * x {
            ..0.0 => Self { fixed: 0.0, per_byte: xy / xx },
            fixed => Self { fixed, per_byte },
        }
    }

    pub(super) fn microseconds(self, bytes: usize) -> f64 {
        self.fixed + self.per_byte * bytes as f64
    }
}

/// The faster of Lumat's copy and, on a GPU, the driver's.
fn fastest_copy(device: Device, rows: usize) -> Result<f64> {
    let image = || Image::full((ROW_BYTES, rows), PixelFormat::GRAY8, device, 1);
    let mut sets = (0..SETS).map(|_| Ok([image()?, image()?])).collect::<Result<Vec<_>>>()?;
    let mut time = |copy: fn(&Image, &mut Image) -> Result<()>| {
        per_call(device, &mut |set| {
            let [source, target] = &mut sets[set];
            copy(source, target)
        })
    };
    let ours = time(|source, target| copy_into(source, target))?;
    if device == Device::Cpu {
        return Ok(ours);
    }
    Ok(ours.min(time(|source, target| driver_copy(source.view(), target.view_mut()))?))
}

impl fmt::Display for Floor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.2} µs", self.fixed)?;
        if self.per_byte > 0.0 {
            write!(formatter, " + bytes / {:.1} GB/s", 1e-3 / self.per_byte)?;
        }
        write!(formatter, ", fitted to copies of {} sizes on this device", DIVISORS.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_finds_a_line_and_never_goes_below_zero() {
        let floor = |fixed, per_byte| Floor { fixed, per_byte };
        assert_eq!(Floor::fit(&[(8.0, 5.0), (16.0, 7.0)]), floor(3.0, 0.25));
        assert_eq!(Floor::fit(&[(8.0, 5.0), (16.0, 3.0)]), floor(4.0, 0.0));
        assert_eq!(Floor::fit(&[(8.0, 5.0), (8.0, 3.0)]), floor(4.0, 0.0));
        assert_eq!(Floor::fit(&[(1.0, 1.0), (2.0, 7.0)]), floor(0.0, 3.0));
    }
}
