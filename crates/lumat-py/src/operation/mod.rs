//! Any operation of the catalogue, called with Python's arguments.

mod call;
mod perform;

use std::sync::{LazyLock, Mutex};

use call::Call;
pub(crate) use call::{borrowed, settings_of};
use lumat::Result;
use lumat::catalogue::{self, Entry, OptionKind, Port};
use lumat_core::invalid;
use lumat_core::operation::{Setting, Step};
use lumat_cuda::lock;
use perform::perform;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::error::{OrRaise, raise};
use crate::exit::Inside;
use crate::values::object_of;
use crate::{Object, ordering};

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(catalogue::entries);

pub(crate) fn entry(name: &str) -> PyResult<Entry> {
    match ENTRIES.binary_search_by_key(&name, |entry| entry.name()) {
        Ok(index) => Ok(ENTRIES[index]),
        Err(_) => catalogue::find(name).or_raise(),
    }
}

fn build(entry: Entry, settings: &[Setting<'_>]) -> Result<Step> {
    (entry.declaration().build)(settings).map_err(|error| error.context(entry.name()))
}

/// An entry of the catalogue, from which the package makes a function or a class.
#[pyclass(frozen, module = "lumat._native", name = "Operation")]
pub(crate) struct PyOperation(Entry);

type OptionRow = (&'static str, String, Vec<&'static str>, Option<String>, String);

fn port_rows(ports: &[Port]) -> Vec<(&'static str, String, bool)> {
    ports.iter().map(|port| (port.name, format!("{:?}", port.kind), port.optional)).collect()
}

#[pymethods]
impl PyOperation {
    #[getter]
    fn name(&self) -> &'static str {
        self.0.name()
    }

    #[getter]
    fn description(&self) -> String {
        self.0.description()
    }

    #[getter]
    fn reads_image(&self) -> bool {
        self.0.reads_image()
    }

    #[getter]
    fn remembers_frames(&self) -> bool {
        self.0.remembers_frames()
    }

    #[getter]
    fn keeps_buffers(&self) -> bool {
        self.0.declaration().keeps_buffers
    }

    #[getter]
    fn runs_user_code(&self) -> bool {
        self.0.runs_user_code()
    }

    /// The name, kind and optionality of each.
    #[getter]
    fn operands(&self) -> Vec<(&'static str, String, bool)> {
        port_rows(self.0.operands())
    }

    #[getter]
    fn outputs(&self) -> Vec<(&'static str, String, bool)> {
        port_rows(self.0.outputs())
    }

    /// The name, kind, choices, default and description of each.
    #[getter]
    fn options(&self) -> Vec<OptionRow> {
        let row = |option: &catalogue::OptionInfo| {
            let (kind, words) = match option.kind {
                OptionKind::Choice(words) => ("Choice".into(), words.to_vec()),
                kind => (format!("{kind:?}"), Vec::new()),
            };
            (option.name, kind, words, option.default_text(), option.description())
        };
        self.0.options().iter().map(row).collect()
    }

    /// Builds the step, runs it once, and gives its outputs.
    fn call<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(positional.py());
        let call = Call::new(self.0, positional, Some(keywords))?;
        if self.0.remembers_frames() && call.inputs.get(1).is_none_or(Option::is_none) {
            raise!(
                PyTypeError,
                "{}() needs two frames; its class takes them one by one",
                self.0.name()
            );
        }
        let settings = borrowed(&call.settings);
        perform(positional.py(), self.0, &call, |run| run(&mut build(self.0, &settings)?))
    }
}

#[pyfunction]
pub(crate) fn operations() -> Vec<PyOperation> {
    ENTRIES.iter().copied().map(PyOperation).collect()
}

/// An operation with its options set, which keeps its state from call to call.
#[pyclass(frozen, module = "lumat._native", name = "Step")]
pub(crate) struct PyStep(Entry, Mutex<Step>);

#[pymethods]
impl PyStep {
    #[new]
    fn new(operation: &PyOperation, options: &Bound<'_, PyDict>) -> PyResult<Self> {
        let settings = settings_of(operation.0, options)?;
        Ok(Self(operation.0, Mutex::new(build(operation.0, &borrowed(&settings)).or_raise()?)))
    }

    fn call<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(positional.py());
        let call = Call::new(self.0, positional, Some(keywords))?;
        if let Some((option, _)) = call.settings.first() {
            raise!(
                PyTypeError,
                "`{option}` is given when the object is made, not when it is called"
            );
        }
        // Without the GIL, so that a second thread can wait for the lock.
        perform(positional.py(), self.0, &call, |run| run(&mut lock(&self.1)))
    }

    /// An optional output, from the frames so far.
    fn recall<'py>(&self, py: Python<'py>, output: &str) -> PyResult<Object<'py>> {
        let recall = || match &*lock(&self.1) {
            Step::Plain(operation) => operation.recall(output),
            Step::Chained(_) => Err(invalid!("{} remembers no frames", self.0.name())),
        };
        object_of(py, ordering::run(py, &[], recall)?)
    }
}
