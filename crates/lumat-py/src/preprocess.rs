//! `lumat.preprocess`, the one operation that takes a batch.

use lumat::{Placement, Preprocess, Rect, Region, Size, TensorShape};
use lumat_core::operation::parse_options;
use lumat_core::{ensure, sharing};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PyTuple};

use crate::arguments::in_keyword;
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Foreign, Purpose};
use crate::exit::Inside;
use crate::operation::{borrowed, entry, settings_of};
use crate::pixels::Pixels;
use crate::placement::PyPlacement;
use crate::values::PyTensor;
use crate::{Object, ordering};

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

/// The whole pixels of `image` that a box covers, to the nearest.
fn region_of<'a>(image: &'a Pixels, given: &Object<'_>) -> PyResult<Region<'a>> {
    let Ok([x, y, width, height]) = given.extract::<[f64; 4]>() else {
        raise!(PyValueError, "a box is (x, y, width, height), not {}", given.repr()?)
    };
    let span = |start: f64, length: f64, side: usize| {
        let [first, end] = [start, start + length].map(|it| it.round().clamp(0.0, side as f64));
        (length > 0.0 && start < side as f64 && start + length > 0.0).then(|| {
            let first = (first as usize).min(side - 1);
            (first, (end as usize - first).max(1))
        })
    };
    let Some(((x, width), (y, height))) =
        span(x, width, image.width()).zip(span(y, height, image.height()))
    else {
        raise!(PyValueError, "the box {} covers nothing of {}", given.repr()?, image.size())
    };
    Ok(Region::new(image.view(), Rect::new(x, y, width, height)))
}

/// `boxes` has the boxes of one image, or for each image a box or a list of them.
fn regions_of<'a>(images: &'a [Pixels], boxes: &Object<'_>) -> PyResult<Vec<Region<'a>>> {
    fn items<'py>(list: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
        if list.hasattr("tolist")? { list.call_method0("tolist")? } else { list.clone() }
            .try_iter()?
            .collect()
    }
    let (boxes, mut regions) = (items(boxes)?, Vec::new());
    if images.len() != 1 && images.len() != boxes.len() {
        raise!(
            PyValueError,
            "{} boxes need one image or as many, not {}",
            boxes.len(),
            images.len()
        );
    }
    for (image, given) in images.iter().cycle().zip(boxes) {
        let is_list = |inner: &Vec<Object>| inner.iter().all(|it| it.len().is_ok());
        for one in items(&given).ok().filter(is_list).unwrap_or_else(|| vec![given]) {
            regions.push(region_of(image, &one)?);
        }
    }
    Ok(regions)
}

/// The planes and the shape of a tensor, if it is packed.
pub(crate) fn tensor_of(out: &Object<'_>) -> PyResult<Option<(Pixels, TensorShape)>> {
    if let Ok(tensor) = out.cast::<PyTensor>() {
        return Ok(Some((tensor.get().shown_planes()?, tensor.get().dimensions)));
    }
    let foreign = exchange::describe(out)?;
    foreign.check_shared(out)?;
    let shape = match foreign.array.shape[..] {
        [batch, channels, height, width] => [batch, channels, height, width],
        [channels, height, width] => [1, channels, height, width],
        ref shape => raise!(PyValueError, "a tensor has the shape (N, C, H, W), not {shape:?}"),
    };
    let Some(plane) = foreign.array.stacked()? else { return Ok(None) };
    Ok(Some((foreign.wrap(plane)?, shape.map(|side| side as usize).into())))
}

fn has_no_items(out: &Object<'_>) -> PyResult<bool> {
    Ok(matches!(exchange::describe(out)?.array.shape[..], [0, _, _, _]))
}

/// The tensor of `out=`. One that is padded or permuted is filled through a packed copy.
struct Out<'a, 'py> {
    given: &'a Object<'py>,
    copy: Option<Object<'py>>,
    planes: Pixels,
    shape: TensorShape,
}

impl<'a, 'py> Out<'a, 'py> {
    fn new(given: &'a Object<'py>) -> PyResult<Self> {
        let (mut packed, mut copy) = (tensor_of(given)?, None);
        if packed.is_none() {
            let Foreign { array, stream, .. } = exchange::describe(given)?;
            let repeats = array.shape.iter().zip(&array.strides).any(|it| *it.0 > 1 && *it.1 == 0);
            if array.is_read_only || repeats {
                raise!(PyValueError, "the tensor is read-only or broadcast; give a copy of it");
            }
            copy = exchange::packed_copy(given)?;
            packed = copy.as_ref().map_or(Ok(None), tensor_of)?;
            // CuPy copies to its current GPU, which may be another.
            packed.take_if(|(planes, _)| planes.device() != stream.device());
        }
        let Some((planes, shape)) = packed else {
            raise!(PyValueError, "the tensor must be contiguous, and in the machine's byte order");
        };
        Ok(Self { given, copy, planes, shape })
    }

    fn fill(
        self,
        images: &[Pixels],
        regions: Vec<Region<'_>>,
        options: &Preprocess,
    ) -> PyResult<Vec<Placement>> {
        let (py, planes, shape) = (self.given.py(), &self.planes, self.shape);
        let placements = ordering::run_on(py, [planes].into_iter().chain(images), || {
            planes.check_writable()?;
            ensure!(
                !images.iter().any(|image| sharing::overlap(planes, image)),
                "preprocess: out= overlaps an input"
            );
            let mut tensor = sharing::tensor_of(planes.clone().into_image(), shape)?;
            lumat::preprocess_into(regions, &mut tensor, options)
        })?;
        if let Some(copy) = self.copy {
            self.given.set_item(py.Ellipsis(), copy)?;
        }
        Ok(placements)
    }
}

fn new_tensor(
    py: Python<'_>,
    images: &[Pixels],
    regions: Vec<Region<'_>>,
    options: &Preprocess,
) -> PyResult<(PyTensor, Vec<Placement>)> {
    let (count, corner) = (regions.len(), Rect::new(0, 0, 1, 1));
    let hidden = images.first().filter(|_| count == 0).map(|it| Region::new(it.view(), corner));
    let (tensor, mut placements) = ordering::run_on(py, images, || {
        lumat::preprocess(regions.into_iter().chain(hidden), options)
    })?;
    placements.truncate(count);
    Ok((PyTensor::from(tensor).showing(count), placements))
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
    let regions = match boxes {
        None => images.iter().map(|image| image.view().into()).collect(),
        Some(boxes) => regions_of(&images, boxes).map_err(within("boxes"))?,
    };
    let (tensor, placements) = match out {
        Some(out) if regions.is_empty() && has_no_items(out).map_err(within("out"))? => {
            (out.clone(), new_tensor(py, &images, regions, &options)?.1)
        }
        Some(out) => {
            let target = Out::new(out).map_err(within("out"))?;
            if settings.iter().all(|(name, _)| *name != "size") {
                options.size = Size::new(target.shape.width, target.shape.height);
            }
            (out.clone(), target.fill(&images, regions, &options)?)
        }
        None => {
            let (tensor, placements) = new_tensor(py, &images, regions, &options)?;
            (tensor.into_bound_py_any(py)?, placements)
        }
    };
    Ok((tensor, placements.into_iter().map(PyPlacement::from).collect()))
}
