//! `lumat.preprocess`, the one operation that takes a batch.

use lumat::{Preprocess, Rect, Region, Size, TensorShape};
use lumat_core::operation::parse_options;
use lumat_core::{ensure, sharing};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PyTuple};

use crate::arguments::in_keyword;
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Purpose};
use crate::exit::Inside;
use crate::operation::{borrowed, entry, settings_of};
use crate::ordering;
use crate::pixels::Pixels;
use crate::placement::PyPlacement;
use crate::values::PyTensor;

type Object<'py> = Bound<'py, PyAny>;

/// A list, a tuple, an iterator or an array with four axes is a batch.
fn batch_of(images: &Object<'_>) -> PyResult<Vec<Pixels>> {
    let has_four_axes = images.getattr_opt("ndim")?.is_some_and(|ndim| ndim.eq(4).unwrap_or(false));
    if images.is_instance_of::<PyList>()
        || images.is_instance_of::<PyTuple>()
        || images.is_instance_of::<PyIterator>()
        || has_four_axes
    {
        return images.try_iter()?.map(|image| exchange::import(&image?, Purpose::Read)).collect();
    }
    Ok(vec![exchange::import(images, Purpose::Read)?])
}

fn boxes_of(boxes: &Object<'_>) -> PyResult<Vec<Rect>> {
    let boxes =
        if boxes.hasattr("tolist")? { boxes.call_method0("tolist")? } else { boxes.clone() };
    let rect = |item: Object| match crate::arguments::whole_numbers(&item).as_deref() {
        Some(&[x, y, width, height]) => Ok(Rect::new(x, y, width, height)),
        _ => raise!(
            PyValueError,
            "a box is (x, y, width, height) in whole pixels, not {}",
            item.repr()?
        ),
    };
    boxes.try_iter()?.map(|item| rect(item?)).collect()
}

pub(crate) fn tensor_of(out: &Object<'_>) -> PyResult<(Pixels, TensorShape)> {
    if let Ok(tensor) = out.cast::<PyTensor>() {
        return Ok((tensor.get().planes.clone(), tensor.get().dimensions));
    }
    let foreign = exchange::describe(out)?;
    foreign.check_shared(out)?;
    let shape = match foreign.array.shape[..] {
        [batch, channels, height, width] => [batch, channels, height, width],
        [channels, height, width] => [1, channels, height, width],
        ref shape => raise!(PyValueError, "a tensor has the shape (N, C, H, W), not {shape:?}"),
    };
    let Some(plane) = foreign.array.stacked()? else {
        raise!(PyValueError, "the tensor must be contiguous, with its channels as planes");
    };
    Ok((foreign.wrap(plane)?, shape.map(|side| side as usize).into()))
}

#[pyfunction]
pub(crate) fn preprocess<'py>(
    images: &Object<'py>,
    boxes: Option<&Object<'py>>,
    out: Option<&Object<'py>>,
    options: &Bound<'py, PyDict>,
) -> PyResult<(Object<'py>, Vec<PyPlacement>)> {
    let _inside = Inside::enter(images.py());
    let (py, settings) = (images.py(), settings_of(entry("preprocess")?, options)?);
    let within = |keyword| move |error| in_keyword(py, "preprocess", keyword, error);
    let mut options: Preprocess = parse_options(&borrowed(&settings))
        .map_err(|error| error.context("preprocess"))
        .or_raise()?;
    let images = batch_of(images).map_err(within("images"))?;
    let regions: Vec<Region> = match boxes.map(boxes_of).transpose().map_err(within("boxes"))? {
        None => images.iter().map(|image| image.view().into()).collect(),
        Some(boxes) if images.len() == 1 || images.len() == boxes.len() => images
            .iter()
            .cycle()
            .zip(boxes)
            .map(|(image, rect)| Region::new(image.view(), rect))
            .collect(),
        Some(boxes) => raise!(
            PyValueError,
            "preprocess: {} boxes need one image or as many, not {}",
            boxes.len(),
            images.len()
        ),
    };
    let (tensor, placements) = if let Some(out) = out {
        let (planes, shape) = tensor_of(out).map_err(within("out"))?;
        if settings.iter().all(|(name, _)| *name != "size") {
            options.size = Size::new(shape.width, shape.height);
        }
        let placements = ordering::run_on(py, [&planes].into_iter().chain(&images), || {
            planes.check_writable()?;
            ensure!(
                !images.iter().any(|image| sharing::overlap(&planes, image)),
                "preprocess: out= overlaps an input"
            );
            lumat::preprocess_into(
                regions,
                &mut sharing::tensor_of(planes.clone().into_image(), shape)?,
                &options,
            )
        })?;
        (out.clone(), placements)
    } else {
        let (tensor, placements) =
            ordering::run_on(py, &images, || lumat::preprocess(regions, &options))?;
        (PyTensor::from(tensor).into_bound_py_any(py)?, placements)
    };
    Ok((tensor, placements.into_iter().map(PyPlacement::from).collect()))
}
