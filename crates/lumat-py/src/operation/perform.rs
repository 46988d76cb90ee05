//! Running one step on imported inputs, into new results or into `out=`.

use std::sync::Arc;

use lumat::catalogue::{Entry, Port, PortKind};
use lumat::{Descriptors, Device, Image, Operand, PerChannel, PixelFormat, Records, Result, Value};
use lumat_core::engine::Chain;
use lumat_core::invalid;
use lumat_core::operation::Step;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use smallvec::SmallVec;

use super::{Call, Object};
use crate::arguments::{self, in_keyword};
use crate::descriptors::descriptors;
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Purpose};
use crate::image::PyImage;
use crate::ordering;
use crate::pixels::Pixels;
use crate::records::records;
use crate::target::Destination;
use crate::values::object_of;

#[expect(clippy::large_enum_variant, reason = "it lives for one call, which a box would slow")]
enum Input {
    Image(Pixels),
    Constant(PerChannel),
    Records(Arc<Records>),
    Descriptors(Arc<Descriptors>),
}

impl Input {
    fn operand(&self) -> Operand<'_> {
        match self {
            Self::Image(pixels) => Operand::Image(pixels.view()),
            Self::Constant(value) => Operand::Constant(*value),
            Self::Records(records) => Operand::Records(records),
            Self::Descriptors(descriptors) => Operand::Descriptors(descriptors),
        }
    }
}

/// The inputs of a call, imported.
struct Inputs {
    image: Pixels,
    operands: SmallVec<[Input; 1]>,
}

impl Inputs {
    fn new(py: Python<'_>, entry: Entry, given: &[Option<Object<'_>>]) -> PyResult<Self> {
        let name = entry.name();
        let image = match &given[0] {
            Some(image) => exchange::import(image, Purpose::Read)
                .map_err(|error| in_keyword(py, name, "image", error))?,
            None if entry.reads_image() => raise!(PyTypeError, "{name}() needs an image"),
            None => Pixels::new(Image::empty((1, 1), PixelFormat::GRAY8, Device::Cpu).or_raise()?),
        };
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
        if port.kind == PortKind::Records {
            return records(value).map(Input::Records);
        }
        if port.kind == PortKind::Descriptors
            && let Some(descriptors) = descriptors(value)?
        {
            return Ok(Input::Descriptors(descriptors));
        }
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
pub(super) fn perform<'py>(
    py: Python<'py>,
    entry: Entry,
    call: &Call<'py>,
    with_step: impl FnOnce(&mut dyn FnMut(&mut Step) -> Result<Vec<Value>>) -> Result<Vec<Value>> + Send,
) -> PyResult<Object<'py>> {
    let inputs = Inputs::new(py, entry, &call.inputs)?;
    let options_add_outputs = entry.declaration().keeps_buffers || entry.remembers_frames();
    let is_list =
        |out: &Object<'_>| out.is_instance_of::<PyTuple>() || out.is_instance_of::<PyList>();
    let is_single = entry.outputs().len() == 1
        || options_add_outputs && !call.out.as_ref().is_some_and(is_list);
    let outs: SmallVec<[Object<'py>; 1]> = match &call.out {
        Some(outs) if !is_single => {
            let is_sequence = !outs.is_instance_of::<PyImage>() && outs.len().is_ok_and(|n| n > 0);
            if !is_sequence {
                raise!(PyTypeError, "{}: out: give a list, with one for each output", entry.name());
            }
            outs.try_iter()?.take(entry.outputs().len() + 1).collect::<PyResult<_>>()?
        }
        out => out.iter().cloned().collect(),
    };
    let destination = |out| Destination::of(entry.name(), out, call.mask.as_ref());
    let mut targets = outs.iter().map(destination).collect::<PyResult<SmallVec<[_; 1]>>>()?;
    if targets.is_empty() {
        Destination::optional(entry.name(), None, call.mask.as_ref())?;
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
    match is_single && objects.len() == 1 {
        true => Ok(objects.remove(0)),
        false => PyTuple::new(py, objects).map(Bound::into_any),
    }
}
