//! `lumat.Kernel`.

use std::path::PathBuf;

use lumat::{Argument, Kernel, Launch};
use lumat_core::kernel::signature_of;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyTuple};
use smallvec::SmallVec;

use crate::arguments::{in_keyword, whole_numbers};
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Purpose};
use crate::exit::{Inside, detached};
use crate::image::PyImage;
use crate::pixels::Pixels;
use crate::{Object, ordering};

#[expect(clippy::large_enum_variant, reason = "it lives for one call, which a box would slow")]
enum Given {
    Image(Pixels),
    Null,
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Bytes(Vec<u8>),
}

impl Given {
    fn new(value: &Object<'_>) -> PyResult<Self> {
        if value.is_instance_of::<PyImage>() {
            return exchange::import(value, Purpose::Kernel).map(Self::Image);
        }
        Ok(if value.is_none() {
            Self::Null
        } else if value.is_instance_of::<PyInt>() {
            value.extract().map(Self::Signed).or_else(|_| value.extract().map(Self::Unsigned))?
        } else if value.is_instance_of::<PyFloat>() {
            Self::Float(value.extract()?)
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            Self::Bytes(bytes.as_bytes().into())
        } else if value.is_instance(&exchange::numpy(value.py())?.getattr("generic")?)? {
            match value.getattr("dtype")?.getattr("kind")?.extract()? {
                // The `item` of a long double is another long double.
                'f' => Self::Float(value.extract()?),
                'b' | 'i' | 'u' => Self::new(&value.call_method0("item")?)?,
                _ => Self::Bytes(value.call_method0("tobytes")?.extract()?),
            }
        } else {
            Self::Image(exchange::import(value, Purpose::Kernel)?)
        })
    }

    fn image(&self) -> Option<&Pixels> {
        if let Self::Image(pixels) = self { Some(pixels) } else { None }
    }

    fn argument(&mut self, is_const: bool) -> Argument<'_> {
        match self {
            Self::Image(pixels) => match is_const || pixels.is_read_only {
                true => Argument::from(&**pixels),
                false => Argument::from(&mut **pixels),
            },
            Self::Null => None.into(),
            Self::Signed(value) => (*value).into(),
            Self::Unsigned(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::Bytes(bytes) => Argument::bytes(bytes),
        }
    }
}

/// One, two or three sides; the others are 1.
fn sides(name: &str, value: &Object<'_>) -> PyResult<[usize; 3]> {
    match value.extract().map(|side| vec![side]).ok().or_else(|| whole_numbers(value)) {
        Some(given) if (1..=3).contains(&given.len()) => {
            Ok([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(1)))
        }
        _ => raise!(PyValueError, "a {name} is one to three whole numbers, not {}", value.repr()?),
    }
}

/// A `__global__` function in CUDA C++, compiled on its first call and cached on disk.
///
/// `name` may give a template's arguments, as in `"invert<float>"`. `options` are NVRTC's, and
/// `defines` are macros. `source` is the text, or a `pathlib.Path`.
///
/// `kernel(*arguments, grid=None, block=None, shared_bytes=0)` queues it. Images and GPU arrays go to
/// pointers or accessors, and numbers convert to their parameter's type. Without `grid` there is a
/// thread for each pixel of the last image written. CuPy's `kernel(grid, block, arguments)` works too.
#[pyclass(frozen, module = "lumat", name = "Kernel")]
pub(crate) struct PyKernel {
    kernel: Kernel,
    name: String,
    /// What it was made from, for pickling.
    arguments: Py<PyTuple>,
}

#[pymethods]
impl PyKernel {
    #[new]
    #[pyo3(signature = (source, name, options = Vec::new(), defines = None))]
    fn new(
        source: &Object<'_>,
        name: &str,
        options: Vec<String>,
        defines: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let mut kernel = match source.extract::<String>() {
            Ok(text) if text.ends_with(".cu") && !text.contains('\n') => {
                raise!(PyValueError, "`{text}` is a file's name; give it as a pathlib.Path")
            }
            Ok(text) => Kernel::new(&text, name),
            Err(_) => Kernel::from_file(source.extract::<PathBuf>()?, name).or_raise()?,
        };
        kernel = options.iter().fold(kernel, |kernel, option| kernel.option(option));
        for (macro_name, value) in defines.into_iter().flatten() {
            let value = if value.is_instance_of::<PyInt>() {
                value.extract::<i64>()?.to_string()
            } else {
                value.to_string()
            };
            kernel = kernel.define(&macro_name.to_string(), value);
        }
        let defines = defines.map(|defines| defines.copy()).transpose()?;
        let arguments = (source, name, options, defines).into_pyobject(source.py())?.unbind();
        Ok(Self { kernel, name: name.into(), arguments })
    }

    #[pyo3(signature = (*arguments, grid = None, block = None, shared_bytes = 0, shared_mem = 0, args = None))]
    fn __call__<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        mut grid: Option<Object<'py>>,
        mut block: Option<Object<'py>>,
        shared_bytes: usize,
        shared_mem: usize,
        args: Option<Object<'py>>,
    ) -> PyResult<()> {
        let _inside = Inside::enter(arguments.py());
        let py = arguments.py();
        let mut values: Vec<_> = arguments.iter().chain(args).collect();
        if let Some(list) = values
            .pop_if(|last| last.is_instance_of::<PyTuple>() || last.is_instance_of::<PyList>())
        {
            let mut leading = values.into_iter();
            (grid, block) = (leading.next().or(grid), leading.next().or(block));
            if leading.next().is_some() || grid.is_none() || block.is_none() {
                raise!(
                    PyTypeError,
                    "call a kernel as kernel(a, b, ...), or as kernel(grid, block, (a, b, ...))"
                );
            }
            values = list.try_iter()?.collect::<PyResult<_>>()?;
        }
        let mut launch = Launch::default().shared_bytes(shared_bytes.max(shared_mem));
        if let Some(grid) = grid {
            launch = launch.grid(sides("grid", &grid)?);
        }
        if let Some(block) = block {
            launch = launch.block(sides("block", &block)?);
        }
        let convert = |(index, value)| {
            Given::new(value).map_err(|error| {
                in_keyword(py, &self.name, &format!("argument {}", index + 1usize), error)
            })
        };
        let mut given = values.iter().enumerate().map(convert).collect::<PyResult<Vec<_>>>()?;
        let Some(device) = given.iter().find_map(Given::image).map(|image| image.device()) else {
            raise!(
                PyValueError,
                "{}: give at least one image or GPU array, which chooses the GPU",
                self.name
            );
        };
        let peers = ordering::peer_streams(py, given.iter().filter_map(Given::image))?;
        ordering::run(py, &peers, || {
            let signature = signature_of(&self.kernel, device)?;
            let is_const =
                |index: usize| signature.parameters.get(index).is_some_and(|it| it.is_const);
            let arguments: SmallVec<[_; 8]> = given
                .iter_mut()
                .enumerate()
                .map(|(index, it)| it.argument(is_const(index)))
                .collect();
            // SAFETY: as with any foreign code called from Python, its bounds are its author's care.
            unsafe { self.kernel.launch_with(&launch, &arguments) }
        })
    }

    /// Compiles for an architecture, such as 87 for sm_87, and gives the cubin. This needs no GPU.
    #[pyo3(signature = (architecture = 90))]
    fn compile(&self, py: Python<'_>, architecture: u32) -> PyResult<Vec<u8>> {
        detached(py, || self.kernel.compile(architecture)).or_raise()
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Py<PyTuple> {
        self.arguments.clone_ref(py)
    }

    fn __repr__(&self) -> String {
        format!("<lumat.Kernel {}>", self.name)
    }
}

/// Sets the debugging information of all kernels from now on: "off", "lines" or "device".
#[pyfunction]
pub(crate) fn set_kernel_debug(level: &str) -> PyResult<()> {
    level.parse().map(lumat::set_kernel_debug).or_raise()
}
