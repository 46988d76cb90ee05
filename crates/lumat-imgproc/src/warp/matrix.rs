//! The matrices of warps, checked and turned to go from the output to the source.

use lumat_core::{Matrix, Result, ensure, invalid};

use crate::warper::Places;

pub(super) type Rows = [[f64; 3]; 3];

const AFFINE_ROW: [f64; 3] = [0.0, 0.0, 1.0];

/// From 2x3 numbers, or 3x3 whose last row is that of an affine matrix.
pub(super) fn affine(matrix: Option<&Matrix>, is_inverse: bool) -> Result<Places> {
    let rows = rows_of(matrix, "2 rows of 3, as matrix=1,0,5;0,1,0")?;
    ensure!(
        rows[2] == AFFINE_ROW,
        "the matrix's last row is not 0,0,1, so it is a perspective; use `warp_perspective` or \
         `perspective_map`"
    );
    Ok(Places::Affine(narrowed(if is_inverse { rows } else { inverted(rows)? })))
}

/// From 3x3 numbers, or an affine 2x3.
pub(super) fn perspective(matrix: Option<&Matrix>, is_inverse: bool) -> Result<Places> {
    let rows = levelled(rows_of(matrix, "3 rows of 3, as matrix=1,0,5;0,1,0;0.001,0,1")?);
    Ok(Places::Perspective(narrowed(if is_inverse { rows } else { levelled(inverted(rows)?) })))
}

fn rows_of(matrix: Option<&Matrix>, wanted: &str) -> Result<Rows> {
    let matrix = matrix.ok_or_else(|| invalid!("give a matrix of {wanted}"))?;
    let numbers = matrix.as_slice();
    ensure!(
        matches!((matrix.rows(), matrix.columns()), (2 | 3, 3) | (1, 6 | 9)),
        "the matrix has {} row(s) of {}; give {wanted}",
        matrix.rows(),
        matrix.columns()
    );
    ensure!(numbers.iter().all(|it| it.is_finite()), "the matrix {matrix} must be finite");
    let mut rows = [AFFINE_ROW; 3];
    rows.as_flattened_mut()[..numbers.len()].copy_from_slice(numbers);
    Ok(rows)
}

/// The same perspective with numbers that f32 can hold. A power of two changes no rounding.
fn levelled(rows: Rows) -> Rows {
    const EXPONENT: u64 = 0x7ff << 52;
    let largest = rows.as_flattened().iter().fold(f64::MIN_POSITIVE, |most, it| it.abs().max(most));
    rows.map(|row| row.map(|number| number / f64::from_bits(largest.to_bits() & EXPONENT)))
}

pub(super) fn narrowed(rows: Rows) -> [[f32; 3]; 3] {
    rows.map(|row| row.map(|number| number as f32))
}

fn inverted(rows: Rows) -> Result<Rows> {
    let products = |row: usize, column: usize| {
        let at = |down: usize, across: usize| rows[(row + down) % 3][(column + across) % 3];
        [at(1, 1) * at(2, 2), -at(1, 2) * at(2, 1)]
    };
    let terms = || (0..3).flat_map(|column| products(2, column).map(|it| it * rows[2][column]));
    let determinant: f64 = terms().sum();
    let inverse: Rows = std::array::from_fn(|row| {
        std::array::from_fn(|column| products(column, row).iter().sum::<f64>() / determinant)
    });
    // A determinant within the rounding of its terms may as well be 0.
    let rounding = 8.0 * f64::EPSILON * terms().map(f64::abs).sum::<f64>();
    ensure!(
        determinant.abs() > rounding && inverse.as_flattened().iter().all(|it| it.is_finite()),
        "the matrix is singular, or too extreme to invert; if it goes from the output to the \
         image, set inverse=true"
    );
    Ok(inverse)
}
