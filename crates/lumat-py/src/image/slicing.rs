//! `image[top:bottom, left:right]`.

use lumat::{Rect, Size};
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyTuple};

use crate::error::raise;

pub(super) fn rect(index: &Bound<'_, PyAny>, size: Size, channels: usize) -> PyResult<Rect> {
    let mut parts: Vec<_> =
        index.cast::<PyTuple>().map_or(vec![index.clone()], |parts| parts.iter().collect());
    parts.pop_if(|last| last.is(index.py().Ellipsis()));
    let sides = [size.height, size.width, channels];
    let mut spans = sides.map(|side| (0, side));
    for (axis, part) in parts.iter().enumerate() {
        let slice = part.cast::<PySlice>().ok().filter(|_| axis < sides.len());
        match slice.map(|slice| slice.indices(sides[axis] as isize)).transpose()? {
            Some(it) if it.step == 1 && (axis < 2 || it.slicelength == channels) => {
                spans[axis] = (it.start as usize, it.slicelength)
            }
            _ => raise!(
                PyTypeError,
                "an image is sliced as [top:bottom, left:right], without steps, not by {}; `split` and \
                 `swap_channels` choose channels, and `numpy()` gives an array to index freely",
                index.repr()?
            ),
        }
    }
    let [(y, height), (x, width), _] = spans;
    Ok(Rect::new(x, y, width, height))
}
