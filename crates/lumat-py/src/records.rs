//! `lumat.Records`, and rows of numbers from Python.

use std::sync::Arc;

use lumat::{Matrix, Records};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use crate::error::{OrRaise, raise};
use crate::exchange::{self, as_requested};
use crate::exit::Inside;
use crate::ordering;
use crate::pickling::{Reduced, reduce};

type Object<'py> = Bound<'py, PyAny>;

/// The shape and the numbers of anything that NumPy can make an array of.
fn numbers(value: &Object<'_>) -> PyResult<(Vec<usize>, Vec<f64>)> {
    let _inside = Inside::enter(value.py());
    let array = exchange::numpy(value.py())?.call_method1("asarray", (value, "float64"))?;
    let flat = array.call_method0("ravel")?.call_method0("tolist")?;
    Ok((array.getattr("shape")?.extract()?, flat.extract()?))
}

pub(crate) fn matrix(value: &Object<'_>) -> PyResult<Matrix> {
    let (shape, values) = numbers(value)?;
    if shape.len() > 2 {
        raise!(PyValueError, "expected a list or rows of numbers, not the shape {shape:?}");
    }
    Matrix::new(shape.last().copied().unwrap_or(1), values).or_raise()
}

/// Our own records, or rows of numbers. The last axis is a row, so OpenCV's (N, 1, 2) will do.
pub(crate) fn records(value: &Object<'_>) -> PyResult<Arc<Records>> {
    if let Ok(ours) = value.cast::<PyRecords>() {
        return Ok(ours.get().records.clone());
    }
    let (shape, values) = numbers(value)?;
    let columns = shape.last().copied().unwrap_or(1).max(1);
    Records::new(columns, &values).map(Arc::new).or_raise()
}

/// Rows of numbers with named columns, which stay on their device until they are read.
///
/// `records["x"]` is a column as an array. `records[0]`, and iterating, give rows as dictionaries.
#[pyclass(frozen, sequence, module = "lumat", name = "Records")]
pub(crate) struct PyRecords {
    records: Arc<Records>,
}

impl From<Records> for PyRecords {
    fn from(records: Records) -> Self {
        Self { records: Arc::new(records) }
    }
}

impl PyRecords {
    fn read(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        ordering::run(py, &[], || self.records.read_flat())
    }
}

#[pymethods]
impl PyRecords {
    /// The name of each column.
    #[getter]
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.records.names())
    }

    /// "cpu" or "cuda:N".
    #[getter]
    fn device(&self) -> String {
        self.records.device().to_string()
    }

    /// How many more were found than the operation's limit had room for.
    #[getter]
    fn omitted(&self, py: Python<'_>) -> PyResult<usize> {
        ordering::run(py, &[], || self.records.omitted())
    }

    /// Waits for the rows, and gives a dictionary for each.
    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let (names, list) = (self.names(py)?, PyList::empty(py));
        for row in self.read(py)?.chunks(self.records.columns()) {
            let named = PyDict::new(py);
            names.iter().zip(row).try_for_each(|(name, value)| named.set_item(name, value))?;
            list.append(named)?;
        }
        Ok(list)
    }

    /// The rows as a NumPy array of float64, with a column for each name.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(py);
        let flat = exchange::numpy(py)?.call_method1("array", (self.read(py)?,))?;
        flat.call_method1("reshape", (-1, self.records.columns()))
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Object<'py>>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        as_requested(self.numpy(py)?, true, dtype, copy)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        reduce(py, "restore_records", (self.names(py)?, self.read(py)?, self.omitted(py)?))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        ordering::run(py, &[], || self.records.count())
    }

    fn __getitem__<'py>(&self, index: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, names) = (index.py(), self.records.names());
        let Ok(name) = index.cast::<PyString>() else {
            return self.tolist(py)?.as_any().get_item(index);
        };
        let Some(column) = names.iter().position(|known| name == known.as_str()) else {
            raise!(PyKeyError, "there is no column `{name}`; there are: {}", names.join(", "));
        };
        self.numpy(py)?.getattr("T")?.get_item(column)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.tolist(py)?.try_iter().map(Bound::into_any)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (count, names) = (self.__len__(py)?, self.records.names().join(", "));
        Ok(format!("<lumat.Records {count} of ({names}) on {}>", self.records.device()))
    }
}
