//! `lumat.Image`.

mod create;
mod preview;
mod slicing;

use std::sync::Mutex;

pub(crate) use create::{asimage, empty, full, mapped, pinned, zeros};
use lumat::{Device, Image};
use lumat_cuda::lock;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::error::{OrRaise, raise};
use crate::exchange::dlpack::{self, Request};
use crate::exchange::{self, Array, Purpose, as_requested, interface};
use crate::exit::Inside;
use crate::pickling::{Reduced, reduce};
use crate::pixels::Pixels;
use crate::target::Destination;
use crate::{Object, arguments, ordering};

/// Pixels on a device. Slices are views, and operators saturate as the operations do.
#[pyclass(frozen, weakref, module = "lumat", name = "Image")]
pub(crate) struct PyImage(Mutex<Pixels>);

impl PyImage {
    pub(crate) fn pixels(&self) -> Pixels {
        lock(&self.0).clone()
    }

    /// `pixels` are the same memory, with the colour of what was written to it.
    pub(crate) fn replace(&self, pixels: Pixels) {
        let old = std::mem::replace(&mut *lock(&self.0), pixels);
        drop(old);
    }

    fn layout(&self) -> lumat::Layout {
        ***lock(&self.0)
    }
}

impl From<Pixels> for PyImage {
    fn from(pixels: Pixels) -> Self {
        Self(Mutex::new(pixels))
    }
}

impl From<Image> for PyImage {
    fn from(image: Image) -> Self {
        Pixels::new(image).into()
    }
}

pub(crate) fn copied_to(py: Python<'_>, pixels: &Pixels, device: Device) -> PyResult<Pixels> {
    ordering::run_on(py, [pixels], || pixels.to(device)).map(Pixels::new)
}

#[pymethods]
impl PyImage {
    /// Makes `array + image` an operation of the image.
    #[classattr]
    #[pyo3(name = "__array_priority__")]
    const ARRAY_PRIORITY: f64 = 1000.0;

    /// (width, height).
    #[getter]
    fn size(&self) -> (usize, usize) {
        (self.width(), self.height())
    }

    /// Pixels in a row.
    #[getter]
    fn width(&self) -> usize {
        self.layout().width()
    }

    /// Rows.
    #[getter]
    fn height(&self) -> usize {
        self.layout().height()
    }

    /// Interleaved channels, in the first plane.
    #[getter]
    fn channels(&self) -> usize {
        self.layout().channels()
    }

    /// The shape of `numpy()`: (height, width), and the channels if there are several.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        match Array::of_image(&self.pixels()) {
            Some(array) => PyTuple::new(py, array.shape),
            None => PyTuple::new(py, [self.height() + self.height().div_ceil(2), self.width()]),
        }
    }

    /// The sample type, as NumPy's.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        exchange::numpy(py)?.call_method1("dtype", (arguments::numpy_name(self.layout().sample()),))
    }

    /// What the channels mean, such as "rgb" or "nv12".
    #[getter]
    fn color(&self) -> &'static str {
        self.layout().color().name()
    }

    /// The matrix of video, such as "bt709"; otherwise None.
    #[getter]
    fn matrix(&self) -> Option<&'static str> {
        let format = self.layout().format();
        format.color().is_video().then(|| format.matrix().name())
    }

    /// The range of video, "limited" or "full"; otherwise None.
    #[getter]
    fn range(&self) -> Option<&'static str> {
        let format = self.layout().format();
        format.color().is_video().then(|| format.range().name())
    }

    /// "cpu" or "cuda:N".
    #[getter]
    fn device(&self) -> String {
        self.layout().device().to_string()
    }

    /// The address of the first pixel. Work that uses it is yours to keep in order.
    #[getter]
    fn ptr(&self) -> u64 {
        self.layout().address()
    }

    /// Bytes from one row to the next.
    #[getter]
    fn pitch(&self) -> usize {
        self.layout().pitch()
    }

    /// Whether rows follow one another without a gap.
    #[getter]
    fn is_continuous(&self) -> bool {
        self.layout().is_continuous()
    }

    /// Whether the pixels are in page-locked host memory.
    #[getter]
    fn is_pinned(&self) -> bool {
        self.pixels().view().is_pinned()
    }

    /// The image on `device`: itself if it is there, and else a copy. From pinned memory this
    /// returns at once.
    fn to<'py>(this: &Bound<'py, Self>, device: &Object<'py>) -> PyResult<Bound<'py, Self>> {
        let (pixels, device) = (this.get().pixels(), arguments::device(device)?);
        if device == pixels.device() {
            return Ok(this.clone());
        }
        Bound::new(this.py(), Self::from(copied_to(this.py(), &pixels, device)?))
    }

    /// A packed copy on the same device.
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let pixels = self.pixels();
        copied_to(py, &pixels, pixels.device()).map(Self::from)
    }

    /// Copies an image or array of the same size and type, from any device, where `mask` is not
    /// zero. Between a GPU and pinned memory this returns at once.
    #[pyo3(signature = (source, mask = None))]
    fn copy_from<'py>(
        this: &Bound<'py, Self>,
        source: &Object<'py>,
        mask: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let (mut pixels, mut to) =
            (exchange::import(source, Purpose::Read)?, Destination::of("copy_from", this, mask)?);
        // An array has no colour of its own.
        if !source.is_instance_of::<Self>() {
            drop(pixels.set_format(to.pixels.format()));
        }
        let peers = ordering::peer_streams(this.py(), to.images().chain([&pixels]))?;
        ordering::run(this.py(), &peers, || {
            to.copy(&pixels).map_err(|error| error.context("copy_from"))
        })?;
        Ok(to.finish(this))
    }

    /// Sets each pixel where `mask` is not zero to `value`, rounded and saturated.
    #[pyo3(signature = (value, mask = None))]
    fn fill<'py>(
        this: &Bound<'py, Self>,
        value: &Object<'py>,
        mask: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let (value, mut to) =
            (arguments::per_channel(value)?, Destination::of("fill", this, mask)?);
        let peers = ordering::peer_streams(this.py(), to.images())?;
        ordering::run(this.py(), &peers, || lumat::fill(to.target()?, value))?;
        Ok(to.finish(this))
    }

    /// The pixels as a NumPy array, after waiting for the work on them. A host image shares its
    /// memory with the array; one on a GPU is downloaded.
    fn numpy<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let _inside = Inside::enter(this.py());
        let (py, mut pixels) = (this.py(), this.get().pixels());
        if !pixels.is_on_host() || Array::of_image(&pixels).is_none() {
            pixels = copied_to(py, &pixels, Device::Cpu)?;
        }
        if Array::of_image(&pixels).is_none() {
            raise!(
                PyValueError,
                "{} has an odd side, so it is not one array; take each `plane`",
                **pixels
            );
        }
        exchange::numpy(py)?.call_method1("asarray", (Self::from(pixels),))
    }

    /// A view of one plane of video: for NV12, 0 is luma and 1 has two channels of chroma.
    fn plane(&self, index: usize) -> PyResult<Self> {
        self.pixels().viewed(|view| view.plane(index)).map(Self::from).or_raise()
    }

    /// A view of the same samples in another shape.
    #[pyo3(signature = (size, channels = None))]
    fn reshape(&self, size: &Object<'_>, channels: Option<usize>) -> PyResult<Self> {
        let (size, channels) = (arguments::size(size)?, channels.unwrap_or(self.channels()));
        self.pixels().viewed(|view| view.reshape(size, channels)).map(Self::from).or_raise()
    }

    fn __getitem__(&self, index: &Object<'_>) -> PyResult<Self> {
        let pixels = self.pixels();
        let rect = slicing::rect(index, pixels.size(), pixels.channels())?;
        pixels.viewed(|view| view.crop(rect)).map(Self::from).or_raise()
    }

    fn __setitem__(&self, index: &Object<'_>, value: &Object<'_>) -> PyResult<()> {
        let mut part = self.__getitem__(index)?.pixels();
        // Even `image[:]` cannot give the image another colour.
        part.is_part = true;
        let view = Bound::new(index.py(), Self::from(part))?;
        match arguments::constant(value)? {
            Some(_) => Self::fill(&view, value, None).map(drop),
            None => Self::copy_from(&view, value, None).map(drop),
        }
    }

    fn __repr__(&self) -> String {
        let (pixels, layout) = (self.pixels(), self.layout());
        let pitch = if layout.is_continuous() {
            String::new()
        } else {
            format!(", pitch {}", layout.pitch())
        };
        let flag = |is_set, word| if is_set { word } else { "" };
        let (pinned, read_only) =
            (flag(self.is_pinned(), ", pinned"), flag(pixels.is_read_only, ", read-only"));
        format!("<lumat.Image {layout}{pitch}{pinned}{read_only}>")
    }

    /// How notebooks show it: white is the type's full scale. Without a colour, nothing.
    fn _repr_png_(&self, py: Python<'_>) -> PyResult<Option<Vec<u8>>> {
        preview::png(py, &self.pixels())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        let (py, image) = (this.py(), this.get());
        let planes = (0..image.layout().color().planes())
            .map(|index| Self::numpy(&Bound::new(py, image.plane(index)?)?));
        let planes = PyTuple::new(py, planes.collect::<PyResult<Vec<_>>>()?)?;
        let state =
            (planes, image.width(), image.color(), image.matrix(), image.range(), image.device());
        reduce(py, "restore_image", state)
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        this: &Bound<'py, Self>,
        dtype: Option<Object<'py>>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        let pixels = this.get().pixels();
        let is_copy = !pixels.is_on_host() || Array::of_image(&pixels).is_none();
        as_requested(Self::numpy(this)?, is_copy, dtype, copy)
    }

    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let pixels = self.pixels();
        interface::export_host(py, &pixels, Array::of_image(&pixels))
    }

    #[getter]
    fn __cuda_array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let pixels = self.pixels();
        interface::export_cuda(py, &pixels, Array::of_image(&pixels))
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        dlpack::export(
            py,
            self.pixels(),
            &Array::of_image,
            Request { stream, max_version, dl_device, copy },
        )
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        dlpack::device_code(self.layout().device())
    }
}
