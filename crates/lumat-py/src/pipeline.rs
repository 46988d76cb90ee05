//! `lumat.Pipeline`.

use std::sync::Mutex;

use lumat::{Image, Pipeline, Result, Value};
use lumat_cuda::lock;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::Inside;
use crate::image::PyImage;
use crate::pixels::Pixels;
use crate::target::Destination;
use crate::values::object_of;
use crate::{Object, ordering};

type Results = Vec<(String, Value)>;
type Inputs = Vec<(String, Pixels)>;

/// Operations in a row, such as `"resize size=640x360 | gray | threshold value=200"`, fused into as
/// few kernels as they can be. Keywords give the images that the text calls `@name`.
///
/// It pickles as its text and those images; what a step remembers of earlier frames is not kept.
/// The steps `kernel` and `expression` run CUDA as it is given, so take text only from those whom
/// you would let run code.
#[pyclass(frozen, module = "lumat", name = "Pipeline")]
pub(crate) struct PyPipeline {
    text: String,
    inputs: Inputs,
    /// Locked only without the GIL.
    pipeline: Mutex<Pipeline>,
    results: Mutex<Option<Py<PyDict>>>,
}

fn inputs_of(named: Option<&Bound<'_, PyDict>>) -> PyResult<Inputs> {
    let input = |(name, image): (Object, Object)| {
        Ok((name.extract()?, exchange::import(&image, Purpose::Read)?))
    };
    named.into_iter().flatten().map(input).collect()
}

fn bind(pipeline: &mut Pipeline, inputs: &Inputs) -> Result<()> {
    inputs
        .iter()
        .try_for_each(|(name, pixels)| pipeline.bind(name, pixels.clone().into_image()).map(drop))
}

impl PyPipeline {
    fn run(
        &self,
        image: &Pixels,
        to: Option<&mut Destination>,
    ) -> Result<(Option<Image>, Results)> {
        let mut pipeline = lock(&self.pipeline);
        let mut read = [image].into_iter().chain(self.inputs.iter().map(|(_, pixels)| pixels));
        let result = match to {
            None => Some(pipeline.run(image.view())?),
            Some(to) => {
                let collides = read.any(|image| to.overlaps(image));
                let written = to.write(pipeline.chain(image.view())?, collides);
                written.map(|()| None).map_err(|error| error.context("pipeline"))?
            }
        };
        Ok((result, pipeline.take_results()))
    }
}

#[pymethods]
impl PyPipeline {
    #[new]
    #[pyo3(signature = (text, /, **inputs))]
    fn new(text: &str, inputs: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        // SAFETY: Python has no safe subset to protect, and the documentation says what is run.
        let mut pipeline = unsafe { Pipeline::parse_with_user_code(text) }.or_raise()?;
        let inputs = inputs_of(inputs)?;
        bind(&mut pipeline, &inputs).or_raise()?;
        Ok(Self {
            text: pipeline.to_string(),
            inputs,
            pipeline: Mutex::new(pipeline),
            results: Mutex::new(None),
        })
    }

    /// Runs the steps where `image` lives, and gives the image that they carry.
    #[pyo3(signature = (image, *, out = None, mask = None))]
    fn __call__<'py>(
        &self,
        image: &Object<'py>,
        out: Option<&Object<'py>>,
        mask: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(image.py());
        let (py, image) = (image.py(), exchange::import(image, Purpose::Read)?);
        let mut to = Destination::optional("pipeline", out, mask)?;
        let read = [&image].into_iter().chain(self.inputs.iter().map(|(_, pixels)| pixels));
        let peers =
            ordering::peer_streams(py, to.iter().flat_map(Destination::images).chain(read))?;
        let (result, values) = ordering::run(py, &peers, || self.run(&image, to.as_mut()))?;
        let results = PyDict::new(py);
        for (name, value) in values {
            results.set_item(name, object_of(py, value)?)?;
        }
        let earlier = lock(&self.results).replace(results.unbind());
        drop(earlier);
        match to.zip(out) {
            Some((to, out)) => Ok(to.finish(out)),
            None => result.map(PyImage::from).into_bound_py_any(py),
        }
    }

    /// The other outputs of the latest call by name, such as "mean" or "tensor".
    #[getter]
    fn results(&self, py: Python<'_>) -> Py<PyDict> {
        let latest = lock(&self.results).as_ref().map(|results| results.clone_ref(py));
        latest.unwrap_or_else(|| PyDict::new(py).unbind())
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyDict>)> {
        let inputs = PyDict::new(py);
        for (name, pixels) in &self.inputs {
            inputs.set_item(name, PyImage::from(pixels.clone()))?;
        }
        Ok((PyTuple::new(py, [&self.text])?, inputs))
    }

    fn __str__(&self) -> &str {
        &self.text
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("lumat.Pipeline({})", self.text.as_str().into_pyobject(py)?.repr()?))
    }
}
