//! `lumat.Records`, and rows of numbers from Python.

use std::sync::{Arc, OnceLock};

use lumat::{Matrix, Records};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use crate::error::{OrRaise, raise};
use crate::exchange::{self, as_requested};
use crate::exit::Inside;
use crate::pickling::{Reduced, reduce};
use crate::{Object, ordering};

/// The shape and the numbers of anything that NumPy can make an array of.
pub(crate) fn numbers(value: &Object<'_>) -> PyResult<(Vec<usize>, Vec<f64>)> {
    let _inside = Inside::enter(value.py());
    let numpy = exchange::numpy(value.py())?;
    let array = numpy.call_method1("asarray", (value,))?;
    if numpy.call_method1("iscomplexobj", (&array,))?.is_truthy()? {
        raise!(PyTypeError, "expected real numbers, not complex ones");
    }
    let array = array.call_method1("astype", ("float64",))?;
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

/// The dictionaries that `value` is, if it is one or a list of them.
fn dictionaries<'py>(value: &Object<'py>) -> Option<Vec<Bound<'py, PyDict>>> {
    if let Ok(one) = value.cast::<PyDict>() {
        return Some(vec![one.clone()]);
    }
    let is_list = value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>();
    is_list.then(|| value.extract().ok())?
}

/// Records with the columns of `first`.
fn named_rows(first: &Bound<'_, PyDict>, rows: &[Bound<'_, PyDict>]) -> PyResult<Records> {
    let (names, mut values): (Vec<String>, _) = (first.keys().extract()?, Vec::new());
    for (index, row) in rows.iter().enumerate() {
        for name in &names {
            match row.get_item(name)?.and_then(|number| number.extract().ok()) {
                Some(number) => values.push(number),
                None => raise!(PyValueError, "row {index} has no number for `{name}`"),
            }
        }
    }
    Records::restored(names, &values, 0).or_raise()
}

/// Our own records, their rows as dictionaries, or rows of numbers. The last axis is a row, so
/// OpenCV's (N, 1, 2) will do.
pub(crate) fn records(value: &Object<'_>) -> PyResult<Arc<Records>> {
    if let Ok(ours) = value.cast::<PyRecords>() {
        return Ok(ours.get().records.clone());
    }
    let _inside = Inside::enter(value.py());
    if let Some(rows @ [first, ..]) = dictionaries(value).as_deref() {
        return named_rows(first, rows).map(Arc::new);
    }
    let (shape, values) = numbers(value)?;
    let columns = shape.last().copied().unwrap_or(1).max(1);
    Records::new(columns, &values).map(Arc::new).or_raise()
}

/// Rows of numbers with named columns, which stay on their device until they are read.
///
/// `records["x"]` is a column as an array. `records[0]`, and iterating, give rows as dictionaries,
/// in which whole numbers are `int`. A slice, an array of booleans or one of indices gives those
/// rows as `Records` on the host: `records[records["area"] > 100]`.
#[pyclass(frozen, sequence, module = "lumat", name = "Records")]
pub(crate) struct PyRecords {
    records: Arc<Records>,
    /// Kept, so that taking rows one by one does not read them all each time.
    values: OnceLock<Vec<f64>>,
}

impl From<Records> for PyRecords {
    fn from(records: Records) -> Self {
        Self { records: Arc::new(records), values: OnceLock::new() }
    }
}

impl PyRecords {
    fn read(&self, py: Python<'_>) -> PyResult<&[f64]> {
        if let Some(values) = self.values.get() {
            return Ok(values);
        }
        let values = ordering::run(py, &[], || self.records.read_flat())?;
        Ok(self.values.get_or_init(|| values))
    }

    fn dictionary<'py>(&self, py: Python<'py>, row: &[f64]) -> PyResult<Bound<'py, PyDict>> {
        let named = PyDict::new(py);
        for (name, &number) in self.records.names().iter().zip(row) {
            // Slices and sizes take no floats.
            match number as i64 as f64 == number {
                true => named.set_item(name, number as i64)?,
                false => named.set_item(name, number)?,
            }
        }
        Ok(named)
    }

    fn row<'py>(&self, py: Python<'py>, index: isize) -> PyResult<Bound<'py, PyDict>> {
        let mut rows = self.read(py)?.chunks_exact(self.records.columns());
        let count = rows.len();
        match if index < 0 { rows.nth_back(!index as usize) } else { rows.nth(index as usize) } {
            Some(row) => self.dictionary(py, row),
            None => raise!(PyIndexError, "there is no row {index} among {count}"),
        }
    }

    /// The rows that NumPy takes for `index`.
    fn select(&self, index: &Object<'_>) -> PyResult<Self> {
        let _inside = Inside::enter(index.py());
        if index.is_instance_of::<PyTuple>() {
            raise!(PyTypeError, "give rows or a column's name, or index `.numpy()` by both");
        }
        let (_, values) = numbers(&self.numpy(index.py())?.get_item(index)?)?;
        Records::restored(self.records.names().to_vec(), &values, 0).map(Self::from).or_raise()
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
        let rows = self.read(py)?.chunks(self.records.columns());
        PyList::new(py, rows.map(|row| self.dictionary(py, row)).collect::<PyResult<Vec<_>>>()?)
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
            return match index.extract() {
                Ok(index) => self.row(py, index).map(Bound::into_any),
                Err(_) => self.select(index)?.into_bound_py_any(py),
            };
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
