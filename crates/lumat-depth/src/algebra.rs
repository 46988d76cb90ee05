//! Vectors and rotations in space, and the options that give them.

use std::array::from_fn;

use lumat_core::{Matrix, Result, ensure, invalid};

pub(crate) type Vector = [f64; 3];

pub(crate) fn dot(first: Vector, second: Vector) -> f64 {
    first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
}

pub(crate) fn cross([a, b, c]: Vector, [x, y, z]: Vector) -> Vector {
    [b * z - c * y, c * x - a * z, a * y - b * x]
}

pub(crate) fn length(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}

/// The numbers of `matrix`, which are finite and have this shape, or are one list of as many.
pub(crate) fn numbers<const ROWS: usize, const COLUMNS: usize>(
    name: &str,
    matrix: &Matrix,
) -> Result<[[f64; COLUMNS]; ROWS]> {
    let (rows, columns, values) = (matrix.rows(), matrix.columns(), matrix.as_slice());
    ensure!(
        values.len() == ROWS * COLUMNS && (rows == ROWS || rows == 1 || columns == 1),
        "{name} has {ROWS} row(s) of {COLUMNS} numbers, not {rows} of {columns}"
    );
    if let Some(value) = values.iter().find(|&&value| !(value as f32).is_finite()) {
        return Err(invalid!("{name} holds {value:e}; its numbers must be finite, also as f32"));
    }
    Ok(from_fn(|row| from_fn(|column| values[row * COLUMNS + column])))
}

/// A rotation, as the rows of its matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rotation(pub [Vector; 3]);

impl Rotation {
    pub(crate) const NONE: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);

    /// From a matrix, or from a vector along the axis whose length is the angle in radians.
    pub(crate) fn new(name: &str, given: &Matrix) -> Result<Self> {
        /// Lets through a matrix that was typed with three decimals.
        const ROUNDING: f64 = 5e-3;
        if given.as_slice().len() == 3 {
            let [axis] = numbers(name, given)?;
            let angle = length(axis);
            let scale = if angle > 0.0 { (angle / 2.0).sin() / angle } else { 0.0 };
            return Ok(Self::of_quaternion((angle / 2.0).cos(), axis.map(|it| it * scale)));
        }
        let rotation = Self(numbers(name, given)?);
        let [x, y, z] = rotation.0;
        ensure!(
            rotation.after(rotation.inverse()).distance(Self::NONE) < ROUNDING
                && dot(cross(x, y), z) > 0.0,
            "{name} is no rotation, as it also scales, shears or mirrors: {given}"
        );
        Ok(rotation)
    }

    /// The quaternion may have any length but 0.
    fn of_quaternion(w: f64, [x, y, z]: Vector) -> Self {
        let scale = 2.0 / (w * w + x * x + y * y + z * z);
        let change = [
            [-y * y - z * z, x * y - w * z, x * z + w * y],
            [x * y + w * z, -x * x - z * z, y * z - w * x],
            [x * z - w * y, y * z + w * x, -x * x - y * y],
        ];
        Self(from_fn(|row| from_fn(|it| Self::NONE.0[row][it] + scale * change[row][it])))
    }

    /// The shortest turn from the direction of `from` to that of `to`, which is not opposite.
    pub(crate) fn between(from: Vector, to: Vector) -> Self {
        Self::of_quaternion(length(from) * length(to) + dot(from, to), cross(from, to))
    }

    /// In radians.
    pub(crate) fn angle(self) -> f64 {
        let [x, y, z] = self.0;
        ((x[0] + y[1] + z[2] - 1.0) / 2.0).clamp(-1.0, 1.0).acos()
    }

    /// Half as far about the same axis. The angle is well below 180 degrees.
    pub(crate) fn half(self) -> Self {
        let [x, y, z] = self.0;
        // Twice the quaternion's real part. Adding 1 to a unit quaternion halves its angle.
        let real = (1.0 + x[0] + y[1] + z[2]).sqrt();
        Self::of_quaternion(real * (real + 2.0), [z[1] - y[2], x[2] - z[0], y[0] - x[1]])
    }

    pub(crate) fn inverse(self) -> Self {
        Self(from_fn(|column| self.0.map(|row| row[column])))
    }

    /// `first`, and then this one.
    pub(crate) fn after(self, first: Self) -> Self {
        let backward = first.inverse();
        Self(self.0.map(|row| backward.turn(row)))
    }

    #[inline]
    pub(crate) fn turn(self, vector: Vector) -> Vector {
        self.0.map(|row| dot(row, vector))
    }

    /// The largest difference between the two matrices.
    pub(crate) fn distance(self, other: Self) -> f64 {
        let pairs = self.0.as_flattened().iter().zip(other.0.as_flattened());
        pairs.map(|(first, second)| (first - second).abs()).fold(0.0, f64::max)
    }
}
