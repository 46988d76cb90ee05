//! Filters with weights that the user gives.

use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Border, Matrix, Operand, PerChannel, Point, Result, SampleType, chain_operation, ensure,
    invalid,
};

use super::engine::{Correlation, Outside, Weights};

/// Past this a photograph would take minutes.
const MAX_WEIGHTS: usize = 1 << 16;

chain_operation! {
    /// Gives the sum of each pixel's window times a kernel, which is not mirrored.
    ///
    /// As OpenCV's `filter2D`: integers within 1 level, and floats within 1e-5 of the largest sum
    /// that the kernel could give. Both devices give the same bits. NaN spreads to every window
    /// that holds it, even under a weight of 0. A kernel has at most 65536 weights, and 4095 in a
    /// side. Time grows with their number, so prefer [`separable()`], or `convolve` for hundreds.
    pub fn filter(image), filter_into;
    samples [
        "rgb u8: kernel=0,-1,0;-1,5,-1;0,-1,0",
        "gray f32: kernel=0.5,1;2,-3;0.1,7 anchor=1,0 offset=2 type=i16 border=replicate",
        "gray u8: kernel=1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7,8,9,0,1,2,3 type=f32",
    ];
    pub struct Filter {
        /// The weights, as `0,-1,0;-1,5,-1;0,-1,0`.
        kernel: Option<Matrix> = None,
        /// The result's sample type. Unset, it is the input's.
        r#type: Option<SampleType> = None,
        /// What is added to each sum.
        offset: f64 = 0.0,
        /// The pixel's place in the kernel, as `x,y`. Unset, it is the middle.
        anchor: Option<Point> = None,
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The value of a `constant` border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for Filter {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let kernel = self.kernel.as_ref();
        let kernel =
            kernel.ok_or_else(|| invalid!("give a kernel, as kernel=0,-1,0;-1,5,-1;0,-1,0"))?;
        let count = kernel.as_slice().len();
        ensure!(
            count <= MAX_WEIGHTS,
            "a kernel has at most {MAX_WEIGHTS} weights, not {count}; use `convolve`"
        );
        let weights = Weights::Full { columns: kernel.columns(), values: kernel.as_slice().into() };
        let filter = Correlation::new(weights, Outside(self.border, self.border_value));
        Correlation { anchor: self.anchor, offset: self.offset, output: self.r#type, ..filter }
            .extend(chain)
    }
}

chain_operation! {
    /// Filters each row with one list of weights, and then each column with another.
    ///
    /// As OpenCV's `sepFilter2D`, with the tolerances of [`filter()`]. Nothing is rounded between the
    /// two passes. A list has at most 4095 weights.
    pub fn separable(image), separable_into;
    samples ["rgb u8: row=1,-2,0.5,3 column=2,1 anchor=3,0 offset=9 type=i16"];
    pub struct Separable {
        /// The weights across, as `1,2,1`. Unset, rows are left alone.
        row: Option<Matrix> = None,
        /// The weights down. Unset, columns are left alone.
        column: Option<Matrix> = None,
        /// The result's sample type. Unset, it is the input's.
        r#type: Option<SampleType> = None,
        /// What is added to each sum.
        offset: f64 = 0.0,
        /// The pixel's place in the two lists, as `x,y`. Unset, it is the middle.
        anchor: Option<Point> = None,
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The value of a `constant` border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for Separable {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        ensure!(
            self.row.is_some() || self.column.is_some(),
            "give weights, as row=1,2,1 column=-1,0,1"
        );
        let list = |name: &str, given: &Option<Matrix>| {
            let Some(given) = given else { return Ok(vec![1.0]) };
            let (rows, columns) = (given.rows(), given.columns());
            ensure!(
                rows == 1 || columns == 1,
                "{name} has {rows} rows of {columns}; give one list, or use `filter`"
            );
            Ok(given.as_slice().to_vec())
        };
        let weights = Weights::Separable {
            row: list("row", &self.row)?,
            column: list("column", &self.column)?,
        };
        let filter = Correlation::new(weights, Outside(self.border, self.border_value));
        Correlation { anchor: self.anchor, offset: self.offset, output: self.r#type, ..filter }
            .extend(chain)
    }
}
