//! Named windows.

use pyo3::prelude::*;

use super::{Object, PATIENCE};
use crate::error::OrRaise;
use crate::exchange::{self, Purpose};
use crate::exit::detached;
use crate::ordering;

/// Shows an image from any device in the window `name`. Call `wait_key` between frames.
#[pyfunction]
pub(crate) fn imshow(name: &str, image: &Object<'_>) -> PyResult<()> {
    let pixels = exchange::import(image, Purpose::Read)?;
    ordering::run_on(image.py(), [&pixels], || lumat::imshow(name, pixels.view()))
}

/// Waits for a key in any window, and gives its `ord`, or -1 after so many milliseconds. With 0 it
/// waits until the last window is closed. Escape is 27.
#[pyfunction]
#[pyo3(signature = (milliseconds = 0))]
pub(crate) fn wait_key(py: Python<'_>, milliseconds: i64) -> PyResult<i64> {
    let mut left = (milliseconds > 0).then_some(milliseconds as u64);
    while left.map_or_else(|| is_window_open(py, None), |left| left > 0) {
        let step = left.unwrap_or(u64::MAX).min(PATIENCE.as_millis() as u64);
        if let Some(key) = detached(py, || lumat::wait_key(step)).or_raise()? {
            return Ok(u32::from(key).into());
        }
        py.check_signals()?;
        left = left.map(|left| left - step);
    }
    Ok(-1)
}

/// Whether a window is open, or with no name any. It is not once the user has closed it.
#[pyfunction]
#[pyo3(signature = (name = None))]
pub(crate) fn is_window_open(py: Python<'_>, name: Option<&str>) -> bool {
    detached(py, || lumat::is_window_open(name))
}

/// Whether the window's latest image reached it through OpenGL, with no copy on the host.
#[pyfunction]
pub(crate) fn window_uses_opengl(py: Python<'_>, name: &str) -> bool {
    detached(py, || lumat::window_uses_opengl(name))
}

/// Gives a window another title than its name.
#[pyfunction]
pub(crate) fn set_window_title(py: Python<'_>, name: &str, title: &str) -> PyResult<()> {
    detached(py, || lumat::set_window_title(name, title)).or_raise()
}

/// Closes a window, if it is open.
#[pyfunction]
pub(crate) fn destroy_window(py: Python<'_>, name: &str) {
    detached(py, || lumat::destroy_window(name));
}

/// Closes every window.
#[pyfunction]
pub(crate) fn destroy_all_windows(py: Python<'_>) {
    detached(py, lumat::destroy_all_windows);
}
