//! Which stream a call uses, and how it keeps in order with other libraries.
//!
//! Memory that PyTorch or CuPy also has is treated as if each call were queued on their current
//! stream. Usually it is; inside `with stream:` the two streams wait for each other round the call.

use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use lumat::{Device, Result, Stream};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use smallvec::SmallVec;

use crate::error::OrRaise;
use crate::exit::{Inside, detached};
use crate::pixels::Pixels;

/// CUDA's legacy default stream, which the per-thread default streams keep in order with.
pub(crate) const LEGACY_STREAM: usize = 1;
/// The bits of `_LIBRARIES` in `lumat._streams`.
pub(crate) const ANY_LIBRARY: u8 = u8::MAX;

thread_local! {
    /// The streams of the enclosing `with` blocks, innermost last.
    pub(crate) static SCOPES: RefCell<Vec<Stream>> = const { RefCell::new(Vec::new()) };
}

/// Who else has the address of some GPU memory.
#[derive(Default)]
pub(crate) struct Peers {
    libraries: AtomicU8,
    /// The stream that an unknown library named, or that was named to one.
    pub(crate) stream: OnceLock<Stream>,
}

impl Peers {
    pub(crate) fn add(&self, libraries: u8) {
        self.libraries.fetch_or(libraries, Relaxed);
    }
}

pub(crate) type Streams = SmallVec<[Stream; 2]>;

/// Another library's stream, which `owner` keeps alive.
pub(crate) fn foreign_stream(
    device: Device,
    raw: usize,
    owner: Option<Py<PyAny>>,
) -> PyResult<Stream> {
    let raw = if raw <= 2 { LEGACY_STREAM } else { raw };
    // SAFETY: a library that names a stream promises that it lives as long as its object.
    unsafe { Stream::from_raw(device, raw, owner) }.or_raise()
}

/// The current streams on `device` of those `libraries` that are in use.
pub(crate) fn current_streams(py: Python<'_>, libraries: u8, device: Device) -> PyResult<Streams> {
    let _inside = Inside::enter(py);
    static CURRENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let Device::Cuda(ordinal) = device else { return Ok(Streams::new()) };
    let current = CURRENT.import(py, "lumat._streams", "current_streams")?;
    let found: Vec<(usize, Py<PyAny>)> = current.call1((libraries, ordinal))?.extract()?;
    found.into_iter().map(|(raw, owner)| foreign_stream(device, raw, Some(owner))).collect()
}

/// The streams on which other libraries may be using any of `images`.
pub(crate) fn peer_streams<'a>(
    py: Python<'_>,
    images: impl IntoIterator<Item = &'a Pixels>,
) -> PyResult<Streams> {
    let (mut streams, mut asked) = (Streams::new(), None);
    for image in images {
        let question = (image.peers.libraries.load(Relaxed), image.device());
        let is_new = question.0 != 0 && asked.replace(question) != Some(question);
        let current =
            if is_new { current_streams(py, question.0, question.1)? } else { Streams::new() };
        for stream in current.into_iter().chain(image.peers.stream.get().cloned()) {
            if !streams.contains(&stream) {
                streams.push(stream);
            }
        }
    }
    Ok(streams)
}

/// Runs `work` without the GIL, on the right streams and in order with `peers`.
pub(crate) fn run<R: Send>(
    py: Python<'_>,
    peers: &[Stream],
    work: impl FnOnce() -> Result<R> + Send,
) -> PyResult<R> {
    // The first on each device is used.
    let mut streams: Streams = SCOPES.with_borrow(|scopes| scopes.iter().rev().cloned().collect());
    streams.extend(peers.iter().cloned());
    let crossings = || {
        let used = |peer: &Stream| streams.iter().find(|stream| stream.device() == peer.device());
        peers.iter().filter_map(move |peer| Some((peer, used(peer).filter(|&used| used != peer)?)))
    };
    let ordered = || {
        crossings().try_for_each(|(peer, used)| used.wait(&peer.record()?))?;
        let result = within(&streams, work);
        crossings().try_for_each(|(peer, used)| peer.wait(&used.record()?))?;
        result
    };
    detached(py, ordered).or_raise()
}

/// [`run`] for work that uses `images`.
pub(crate) fn run_on<'a, R: Send>(
    py: Python<'_>,
    images: impl IntoIterator<Item = &'a Pixels>,
    work: impl FnOnce() -> Result<R> + Send,
) -> PyResult<R> {
    run(py, &peer_streams(py, images)?, work)
}

/// Runs `work` in the scopes of `streams`, the first of which is innermost.
fn within<R>(streams: &[Stream], work: impl FnOnce() -> R) -> R {
    match streams.split_last() {
        Some((outermost, rest)) => outermost.scope(|| within(rest, work)),
        None => work(),
    }
}
