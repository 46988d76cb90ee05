//! The picture that a notebook shows.

use lumat::{Color, FileFormat, Pipeline, Size, WriteOptions};
use pyo3::prelude::*;

use crate::ordering;
use crate::pixels::Pixels;

/// A notebook shows no more than this, so larger pictures are shrunk for it.
const PREVIEW_SIDE: usize = 1600;

pub(super) fn png(py: Python<'_>, pixels: &Pixels) -> PyResult<Option<Vec<u8>>> {
    let (color, Size { width, height }) = (pixels.color(), pixels.size());
    let shown = match (color, pixels.channels()) {
        (Color::None, 1) => "tag color=gray",
        (Color::None, _) => return Ok(None),
        _ if color.has_alpha() => "color to=rgba",
        _ => "color to=rgb",
    };
    let scale = 255.0 / pixels.sample().full_scale();
    let factor = (PREVIEW_SIDE as f64 / width.max(height) as f64).min(1.0);
    let text =
        format!("{shown} | convert type=u8 scale={scale} | resize factor={factor} method=area");
    ordering::run_on(py, [pixels], || {
        let preview = Pipeline::parse(&text)?.run(pixels.view())?;
        lumat::imencode(&preview, FileFormat::Png, &WriteOptions::default()).map(Some)
    })
}
