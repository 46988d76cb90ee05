//! Any operation of the catalogue, called with Python's arguments.

use std::sync::{LazyLock, Mutex};

use lumat::catalogue::{self, Entry, OptionKind, Port, PortKind};
use lumat::{Operand, PerChannel, Result, Value};
use lumat_core::engine::Chain;
use lumat_core::invalid;
use lumat_core::operation::{Setting, Step};
use lumat_cuda::lock;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use smallvec::SmallVec;

use crate::arguments::{self, in_keyword};
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Purpose};
use crate::exit::Inside;
use crate::image::PyImage;
use crate::ordering;
use crate::pixels::Pixels;
use crate::target::Destination;
use crate::values::object_of;

type Object<'py> = Bound<'py, PyAny>;
pub(crate) type Settings = SmallVec<[(&'static str, String); 4]>;

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(catalogue::entries);

pub(crate) fn entry(name: &str) -> PyResult<Entry> {
    match ENTRIES.binary_search_by_key(&name, |entry| entry.name()) {
        Ok(index) => Ok(ENTRIES[index]),
        Err(_) => catalogue::find(name).or_raise(),
    }
}

/// The arguments of one call, sorted by what they are for.
#[derive(Default)]
struct Call<'py> {
    /// The image, and then the operands.
    inputs: SmallVec<[Option<Object<'py>>; 4]>,
    settings: Settings,
    out: Option<Object<'py>>,
    mask: Option<Object<'py>>,
}

impl<'py> Call<'py> {
    fn new(
        entry: Entry,
        positional: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let (name, ports) = (entry.name(), entry.operands());
        if positional.len() > 1 + ports.len() {
            raise!(
                PyTypeError,
                "{name}() takes {} input(s) by position; give options by keyword",
                1 + ports.len()
            );
        }
        let mut call = Self { inputs: positional.iter().map(Some).collect(), ..Self::default() };
        call.inputs.resize(1 + ports.len(), None);
        for (key, value) in keywords.into_iter().flatten() {
            let keyword = key.cast::<PyString>()?.to_cow()?;
            let mut inputs = ["image"].into_iter().chain(ports.iter().map(|port| port.name));
            let place = match (inputs.position(|input| input == keyword), keyword.as_ref()) {
                (Some(index), _) => &mut call.inputs[index],
                (_, "out") => &mut call.out,
                (_, "mask") => &mut call.mask,
                _ => {
                    call.settings.extend(setting(entry, &keyword, &value)?);
                    continue;
                }
            };
            if place.replace(value).is_some() {
                raise!(PyTypeError, "{name}() got two values for `{keyword}`");
            }
        }
        for given in call.inputs.iter_mut().chain([&mut call.out, &mut call.mask]) {
            given.take_if(|value| value.is_none());
        }
        Ok(call)
    }
}

/// An option as text. `None` leaves its default.
pub(crate) fn setting(
    entry: Entry,
    keyword: &str,
    value: &Object<'_>,
) -> PyResult<Option<(&'static str, String)>> {
    let Some(option) = entry.options().iter().find(|option| option.name == keyword) else {
        let names: Vec<_> = entry.options().iter().map(|option| option.name).collect();
        raise!(
            PyTypeError,
            "{}() has no keyword `{keyword}`; its options are {names:?}",
            entry.name()
        );
    };
    let text = (!value.is_none()).then(|| arguments::option_text(option.kind, value)).transpose();
    Ok(text
        .map_err(|error| in_keyword(value.py(), entry.name(), keyword, error))?
        .map(|text| (option.name, text)))
}

pub(crate) fn borrowed(settings: &Settings) -> SmallVec<[Setting<'_>; 4]> {
    settings.iter().map(|(name, text)| (*name, text.as_str())).collect()
}

fn build(entry: Entry, settings: &[Setting<'_>]) -> Result<Step> {
    (entry.declaration().build)(settings).map_err(|error| error.context(entry.name()))
}

#[expect(clippy::large_enum_variant, reason = "it lives for one call, which a box would slow")]
enum Input {
    Image(Pixels),
    Constant(PerChannel),
}

impl Input {
    fn operand(&self) -> Operand<'_> {
        match self {
            Self::Image(pixels) => Operand::Image(pixels.view()),
            Self::Constant(value) => Operand::Constant(*value),
        }
    }
}

/// The inputs of a call, imported.
struct Inputs {
    image: Pixels,
    operands: SmallVec<[Input; 1]>,
}

impl Inputs {
    fn new(entry: Entry, given: &[Option<Object<'_>>]) -> PyResult<Self> {
        let name = entry.name();
        let Some(image) = &given[0] else { raise!(PyTypeError, "{name}() needs an image") };
        let py = image.py();
        let image = exchange::import(image, Purpose::Read)
            .map_err(|error| in_keyword(py, name, "image", error))?;
        let mut operands = SmallVec::new();
        for (index, (port, value)) in entry.operands().iter().zip(&given[1..]).enumerate() {
            match value {
                Some(value) => operands.push(
                    Self::operand(port, value)
                        .map_err(|error| in_keyword(py, name, port.name, error))?,
                ),
                None if port.optional && given[1 + index..].iter().all(Option::is_none) => break,
                None => raise!(PyTypeError, "{name}() needs `{}`", port.name),
            }
        }
        Ok(Self { image, operands })
    }

    fn operand(port: &Port, value: &Object<'_>) -> PyResult<Input> {
        if port.kind == PortKind::Operand
            && !value.is_instance_of::<PyImage>()
            && let Some(constant) = arguments::constant(value)?
        {
            return Ok(Input::Constant(constant));
        }
        exchange::import(value, Purpose::Read).map(Input::Image)
    }

    fn images(&self) -> impl Iterator<Item = &Pixels> {
        let operands = self
            .operands
            .iter()
            .filter_map(|input| if let Input::Image(pixels) = input { Some(pixels) } else { None });
        [&self.image].into_iter().chain(operands)
    }

    /// Whether writing `to` would spoil something that has yet to be read.
    fn collide_with(&self, entry: Entry, to: &Destination) -> bool {
        // A port that takes only images may be a table, which is not read pixel by pixel.
        let mut operands = entry.operands().iter().zip(&self.operands);
        self.images().any(|image| to.overlaps(image) && !to.is(image))
            || operands.any(|(port, input)| {
                port.kind == PortKind::Image && matches!(input, Input::Image(it) if to.overlaps(it))
            })
    }

    /// Gives the outputs, or writes them to `targets` if there are any.
    fn run(
        &self,
        entry: Entry,
        step: &mut Step,
        targets: &mut [Destination],
    ) -> Result<Vec<Value>> {
        let operands: SmallVec<[_; 4]> = self.operands.iter().map(Input::operand).collect();
        let named = |error: lumat::Error| error.context(entry.name());
        let values = match step {
            Step::Plain(operation) => operation.run(self.image.view(), &operands)?,
            Step::Chained(operation) => {
                let mut chain = Chain::new(self.image.view());
                operation.extend(&mut chain, &operands).map_err(named)?;
                if let [to] = targets {
                    let collides = self.collide_with(entry, to);
                    return to.write(chain, collides).map(|()| Vec::new()).map_err(named);
                }
                vec![Value::Image(chain.finish().map_err(named)?)]
            }
        };
        if !targets.is_empty() && targets.len() != values.len() {
            return Err(named(invalid!(
                "it has {} output(s), and out= has {}",
                values.len(),
                targets.len()
            )));
        }
        for (to, value) in targets.iter_mut().zip(&values) {
            let Value::Image(image) = value else {
                return Err(named(invalid!("it gives no image for out=")));
            };
            to.write(Chain::new(image.view()), false).map_err(named)?;
        }
        Ok(values)
    }
}

/// Runs `call` with the step that `with_step` provides.
fn perform<'py>(
    py: Python<'py>,
    entry: Entry,
    call: &Call<'py>,
    with_step: impl FnOnce(&mut dyn FnMut(&mut Step) -> Result<Vec<Value>>) -> Result<Vec<Value>> + Send,
) -> PyResult<Object<'py>> {
    let (inputs, is_single) = (Inputs::new(entry, &call.inputs)?, entry.outputs().len() == 1);
    let outs: SmallVec<[Object<'py>; 1]> = match &call.out {
        Some(outs) if !is_single => {
            outs.try_iter()?.take(entry.outputs().len() + 1).collect::<PyResult<_>>()?
        }
        out => out.iter().cloned().collect(),
    };
    let destination = |out| {
        Destination::new(out, call.mask.as_ref())
            .map_err(|error| in_keyword(py, entry.name(), "out", error))
    };
    let mut targets = outs.iter().map(destination).collect::<PyResult<SmallVec<[_; 1]>>>()?;
    if targets.is_empty() {
        Destination::optional(None, call.mask.as_ref())?;
    }
    let peers = ordering::peer_streams(
        py,
        targets.iter().flat_map(Destination::images).chain(inputs.images()),
    )?;
    let values =
        ordering::run(py, &peers, || with_step(&mut |step| inputs.run(entry, step, &mut targets)))?;
    let mut objects: SmallVec<[_; 1]> = match outs.is_empty() {
        true => values.into_iter().map(|value| object_of(py, value)).collect::<PyResult<_>>()?,
        false => targets.into_iter().zip(&outs).map(|(to, out)| to.finish(out)).collect(),
    };
    if is_single { Ok(objects.remove(0)) } else { PyTuple::new(py, objects).map(Bound::into_any) }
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
    fn remembers_frames(&self) -> bool {
        self.0.remembers_frames()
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
            (option.name, kind, words, option.default(), option.description())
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
}

pub(crate) fn settings_of(entry: Entry, options: &Bound<'_, PyDict>) -> PyResult<Settings> {
    let settings = options
        .iter()
        .map(|(key, value)| setting(entry, &key.cast::<PyString>()?.to_cow()?, &value));
    settings.filter_map(Result::transpose).collect()
}
