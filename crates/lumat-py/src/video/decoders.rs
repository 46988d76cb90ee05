//! `lumat.PacketDecoder` and `lumat.JpegDecoder`.

use std::path::PathBuf;
use std::sync::Mutex;

use lumat::{Device, Image, JpegDecoder, PacketDecoder, Result, VideoFrame};
use lumat_core::invalid;
use lumat_cuda::lock;
use pyo3::prelude::*;

use super::{Object, frame_object};
use crate::error::OrRaise;
use crate::exit::{Inside, detached};
use crate::files::{bytes_of, read_options};
use crate::image::PyImage;
use crate::{arguments, ordering};

fn gpu(device: Option<&Object<'_>>) -> PyResult<Device> {
    device.map_or(Ok(Device::CUDA), arguments::device)
}

/// Decodes your own packets of "h264", "hevc", "vp9" or "av1" with NVDEC, on the current stream.
///
/// H.264 and HEVC have start codes. With `color="none"`, 8-bit 4:2:0 stays NV12.
#[pyclass(frozen, module = "lumat", name = "PacketDecoder")]
pub(crate) struct PyPacketDecoder(Mutex<Option<PacketDecoder>>);

impl PyPacketDecoder {
    fn run<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&mut Option<PacketDecoder>) -> Option<Result<Vec<VideoFrame>>> + Send,
    ) -> PyResult<Vec<Object<'py>>> {
        let _inside = Inside::enter(py);
        let ended = || Err(invalid!("the stream has been finished"));
        let frames = ordering::run(py, &[], || work(&mut lock(&self.0)).unwrap_or_else(ended))?;
        frames.into_iter().map(|frame| frame_object(py, frame)).collect()
    }
}

#[pymethods]
impl PyPacketDecoder {
    #[new]
    #[pyo3(signature = (codec, device = None, *, color = "rgb"))]
    fn new(
        py: Python<'_>,
        codec: &str,
        device: Option<&Object<'_>>,
        color: &str,
    ) -> PyResult<Self> {
        let device = gpu(device)?;
        let decoder = detached(py, || PacketDecoder::new(codec.parse()?, device, color.parse()?));
        Ok(Self(Some(decoder.or_raise()?).into()))
    }

    /// The frames that are due after `packet`. With a timestamp in seconds, it is one whole picture.
    #[pyo3(signature = (packet, timestamp = None))]
    fn decode<'py>(
        &self,
        packet: &Object<'py>,
        timestamp: Option<f64>,
    ) -> PyResult<Vec<Object<'py>>> {
        let (bytes, timestamp) = (bytes_of(packet)?, super::timestamp(timestamp)?);
        let bytes = bytes.as_bytes();
        self.run(packet.py(), |decoder| Some(decoder.as_mut()?.decode(bytes, timestamp)))
    }

    /// Ends the stream, and gives its last frames.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        self.run(py, |decoder| decoder.take().map(PacketDecoder::finish))
    }
}

/// Decodes JPEG files with nvJPEG, straight into device images. Batches are quickest.
///
/// What nvJPEG cannot read, such as CMYK, is decoded on the CPU and counted in `decoded_on_cpu`.
#[pyclass(frozen, module = "lumat", name = "JpegDecoder")]
pub(crate) struct PyJpegDecoder(Mutex<JpegDecoder>);

impl PyJpegDecoder {
    fn run(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut JpegDecoder) -> Vec<Result<Image>> + Send,
    ) -> PyResult<Vec<PyImage>> {
        let images: Vec<_> =
            ordering::run(py, &[], || work(&mut lock(&self.0)).into_iter().collect())?;
        Ok(images.into_iter().map(PyImage::from).collect())
    }
}

#[pymethods]
impl PyJpegDecoder {
    #[new]
    #[pyo3(signature = (device = None, *, max_pixels = None))]
    fn new(py: Python<'_>, device: Option<&Object<'_>>, max_pixels: Option<u64>) -> PyResult<Self> {
        let device = gpu(device)?;
        Ok(Self(
            detached(py, || JpegDecoder::new(device, &read_options(max_pixels))).or_raise()?.into(),
        ))
    }

    /// A gray or RGB image, upright, for each path.
    fn read(&self, py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Vec<PyImage>> {
        self.run(py, |decoder| decoder.read(&paths))
    }

    /// Like `read`, from the bytes of files.
    fn decode(&self, py: Python<'_>, files: Vec<Object<'_>>) -> PyResult<Vec<PyImage>> {
        let files = files.iter().map(bytes_of).collect::<PyResult<Vec<_>>>()?;
        let files: Vec<_> = files.iter().map(|file| file.as_bytes()).collect();
        self.run(py, |decoder| decoder.decode(&files))
    }

    /// How many pictures so far were not for nvJPEG.
    #[getter]
    fn decoded_on_cpu(&self, py: Python<'_>) -> u64 {
        detached(py, || lock(&self.0).decoded_on_cpu())
    }
}
