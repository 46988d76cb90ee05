//! The native module of the Python package. It holds no image logic.

mod arguments;
mod assess;
mod cameras;
mod descriptors;
mod error;
mod exchange;
mod exit;
mod files;
mod image;
mod kernel;
mod operation;
mod ordering;
mod pickling;
mod pipeline;
mod pixels;
mod placement;
mod preprocess;
mod records;
mod runtime;
mod samples;
mod target;
mod values;
mod video;

type Object<'py> = pyo3::Bound<'py, pyo3::PyAny>;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::assess::{check_stereo_pair, disparity_errors};
    #[pymodule_export]
    use crate::cameras::{
        PyAligner, PyCamera, PyRectifier, PyRgbdCalibration, PyRgbdProcessor, PyStereoCalibration,
        read_camera, read_rgbd_calibration, read_stereo_calibration, split_side_by_side, write_ply,
    };
    #[pymodule_export]
    use crate::descriptors::PyDescriptors;
    #[pymodule_export]
    use crate::error::{CompileError, CudaError, FatalCudaError, UnavailableError};
    #[pymodule_export]
    use crate::exit::stop_other_threads;
    #[pymodule_export]
    use crate::files::{
        imdecode, imencode, imread, imwrite, read_disparity, read_flow, write_disparity, write_flow,
    };
    #[pymodule_export]
    use crate::image::{PyImage, asimage, empty, full, mapped, pinned, zeros};
    #[pymodule_export]
    use crate::kernel::{PyKernel, set_kernel_debug};
    #[pymodule_export]
    use crate::operation::{PyOperation, PyStep, operations};
    #[pymodule_export]
    use crate::pickling::{restore_placement, restore_records, restore_scalars, restore_tensor};
    #[pymodule_export]
    use crate::pipeline::PyPipeline;
    #[pymodule_export]
    use crate::placement::PyPlacement;
    #[pymodule_export]
    use crate::preprocess::preprocess;
    #[pymodule_export]
    use crate::records::PyRecords;
    #[pymodule_export]
    use crate::runtime::{
        PyEvent, PyPool, PyStream, asstream, default_device, device_info, devices, synchronize,
    };
    #[pymodule_export]
    use crate::samples::{
        sample_picture, sample_rgbd_calibration, sample_rgbd_frames, sample_stereo_calibration,
        sample_stereo_pair,
    };
    #[pymodule_export]
    use crate::values::{PyScalars, PyTensor};
    #[pymodule_export]
    use crate::video::{
        PyJpegDecoder, PyPacketDecoder, PyVideoReader, PyVideoWriter, destroy_all_windows,
        destroy_window, imshow, is_window_open, set_window_title, wait_key, window_uses_opengl,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn prefer_library_folders(folders: Vec<PathBuf>) {
        lumat_cuda::prefer_library_folders(folders);
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        crate::exit::detached(py, || lumat_cli::main(arguments))
    }
}
