//! A small table of numbers, as an option.

use std::fmt;
use std::str::FromStr;

use super::parse_number;
use crate::{Error, Result, ensure, invalid};

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Rows of numbers, such as a transform or a filter's weights. Written `1,0,5;0,1,0`, or as Python
/// and NumPy print it. A list is a matrix of one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    columns: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// Takes `values` row after row.
    pub fn new(columns: usize, values: Vec<f64>) -> Result<Self> {
        ensure!(!values.is_empty(), "a matrix has at least one number");
        ensure!(
            values.len().is_multiple_of(columns),
            "{} number(s) do not make rows of {columns}",
            values.len()
        );
        Ok(Self { columns, values })
    }

    /// The numbers in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// All numbers, row after row.
    pub fn as_slice(&self) -> &[f64] {
        &self.values
    }
}

impl<const COLUMNS: usize, const ROWS: usize> From<[[f64; COLUMNS]; ROWS]> for Matrix {
    fn from(rows: [[f64; COLUMNS]; ROWS]) -> Self {
        const { assert!(COLUMNS > 0 && ROWS > 0, "a matrix has at least one number") };
        Self { columns: COLUMNS, values: rows.as_flattened().to_vec() }
    }
}

impl<const COLUMNS: usize> From<[f64; COLUMNS]> for Matrix {
    fn from(row: [f64; COLUMNS]) -> Self {
        [row].into()
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, value) in self.values.iter().enumerate() {
            let separator = if index % self.columns == 0 { ";" } else { "," };
            write!(formatter, "{}{value}", if index == 0 { "" } else { separator })?;
        }
        Ok(())
    }
}

impl FromStr for Matrix {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == ';');
        let (opening, row_ends): (&[char], &[char]) = if text.starts_with(['[', '(']) {
            // NumPy breaks long rows, so between brackets a line's end is only a space.
            (&['[', '('], &[';', ']', ')'])
        } else {
            // A spreadsheet's `1;2` on each line would otherwise become one column.
            ensure!(
                !text.contains(';') || !text.split(';').any(|row| row.trim().contains(LINE_ENDS)),
                "both `;` and line breaks part these rows; use one, and commas between numbers"
            );
            (&[], if text.contains(';') { &[';'] } else { &LINE_ENDS })
        };
        let is_spare = |it: char| it.is_whitespace() || it == ',' || opening.contains(&it);
        let rows = text.split(row_ends).map(|row| row.trim_matches(is_spare));
        let (mut columns, mut values) = (0, Vec::new());
        for (index, row) in rows.filter(|row| !row.is_empty()).enumerate() {
            let words: Vec<_> = match row.contains(',') {
                true => row.split(',').collect(),
                false => row.split_whitespace().collect(),
            };
            ensure!(
                index == 0 || words.len() == columns,
                "row {} has {} number(s), and the first has {columns}",
                index + 1,
                words.len()
            );
            columns = words.len();
            for word in words {
                values.push(parse_number(word).ok_or_else(|| {
                    invalid!("`{word}` is not a number; write rows of numbers as 1,0,5;0,1,0")
                })?);
            }
        }
        ensure!(columns > 0, "there are no numbers; write rows of numbers as 1,0,5;0,1,0");
        Ok(Self { columns, values })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matrices_read_as_people_write_them() {
        let expected = Matrix::from([[1.0, 0.0, -5.0], [0.25, 1.0, 0.0]]);
        for text in [
            "1,0,-5;0.25,1,0",
            " 1, 0, -5 ; 1/4, 1, 0;",
            "1 0 -5\r\n\r\n.25\t1 0\r\n",
            "[[1, 0, -5], [0.25, 1, 0]]",
            "[[ 1.  0.\n -5. ]\n [ 2.5e-01  1.  0. ]]",
            "[1 0 -5; 0.25 1 0]",
            "1 0 -5\r.25 1 0",
            "1,0,-5;\n0.25,1,0;\n",
            "((1, 0, -5), (0.25, 1, 0))",
            "[(1, 0, -5), (0.25, 1, 0)]",
        ] {
            assert_eq!(text.parse::<Matrix>().unwrap(), expected, "{text}");
        }
        assert_eq!(expected.to_string(), "1,0,-5;0.25,1,0");
        for text in ["", "[]", "1,2;3", "1,,2", "1,two", "1;2\n3;4", "1,(2)"] {
            assert!(text.parse::<Matrix>().is_err(), "{text}");
        }
    }
}
