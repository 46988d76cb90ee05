//! `lumat.Placement`.

use lumat::{Placement, Rect};
use pyo3::prelude::*;

use crate::Object;
use crate::exit::Inside;
use crate::pickling::{Reduced, reduce};

/// How `preprocess` scaled and moved one input.
#[pyclass(frozen, eq, get_all, module = "lumat", name = "Placement")]
#[derive(PartialEq)]
pub(crate) struct PyPlacement {
    /// Output pixels for each input pixel, across and down.
    pub(crate) scale: (f64, f64),
    /// Whole pixels of padding on the left and on top; negative if they were cropped away.
    pub(crate) padding: (i64, i64),
    /// The (width, height) that the input was resized to.
    pub(crate) resized: (usize, usize),
    /// The (x, y, width, height) that was read of the input's image.
    pub(crate) source: (usize, usize, usize, usize),
}

impl From<Placement> for PyPlacement {
    fn from(placement: Placement) -> Self {
        let Rect { x, y, width, height } = placement.source;
        Self {
            scale: (placement.scale_x, placement.scale_y),
            padding: (placement.left, placement.top),
            resized: (placement.resized.width, placement.resized.height),
            source: (x, y, width, height),
        }
    }
}

#[pymethods]
impl PyPlacement {
    /// Takes a point of the output, such as a corner of a detected box, back to the input image.
    /// `x` and `y` may be arrays or tensors.
    fn to_source<'py>(
        &self,
        x: &Object<'py>,
        y: &Object<'py>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        let _inside = Inside::enter(x.py());
        Ok((
            x.sub(self.padding.0 as f64)?.div(self.scale.0)?.add(self.source.0)?,
            y.sub(self.padding.1 as f64)?.div(self.scale.1)?.add(self.source.1)?,
        ))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduce(py, "restore_placement", (self.scale, self.padding, self.resized, self.source))
    }

    fn __repr__(&self) -> String {
        format!("<lumat.Placement scale={:?} padding={:?}>", self.scale, self.padding)
    }
}
