//! How buffers order the streams that use them.
//!
//! A buffer that stays on one stream records no events. When a second stream first needs it, an
//! event is recorded at the end of the first stream's queue. From then on, and always for host
//! memory, each use records its own event, so that waits cover no more work than they must.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::event::Event;
use crate::{Buffer, CurrentContext, Gpu, Result, Stream, callback, lock};

/// What work does to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Waits for the last writer.
    Read,
    /// Waits for the last writer and for every reader since.
    Write,
}

struct Use {
    stream: Stream,
    /// The end of the use; without one, the end of the stream's queue stands in.
    event: Option<Arc<Event>>,
    /// Callbacks on the stream from this number on come after the use.
    next_callback: Option<u64>,
}

impl Use {
    fn on(stream: &Stream) -> Self {
        Self { stream: stream.clone(), event: None, next_callback: None }
    }

    fn end(&mut self) -> Result<&Arc<Event>> {
        match &mut self.event {
            Some(event) => Ok(event),
            missing => Ok(missing.insert(Arc::new(Event::record(&self.stream)?))),
        }
    }

    /// Without an event, only a stream that nobody can queue on is known to be done.
    fn is_done(&self) -> bool {
        match &self.event {
            Some(event) => event.is_done().unwrap_or(false),
            None => self.stream.is_last_handle() && self.stream.is_done().unwrap_or(false),
        }
    }

    fn ends_at_one_of(&self, events: &[Arc<Event>]) -> bool {
        self.event.as_ref().is_some_and(|end| events.iter().any(|event| Arc::ptr_eq(event, end)))
    }
}

/// Above this many readers, finished ones are forgotten.
const READERS_BEFORE_PRUNING: usize = 16;

/// The last writer of a buffer, and one reader for each stream since.
#[derive(Default)]
pub(crate) struct Uses {
    writer: Option<Use>,
    readers: SmallVec<[Use; 2]>,
    records_events: bool,
    pub(crate) exported_on: Option<&'static Gpu>,
}

impl Uses {
    pub(crate) fn written_on(stream: &Stream) -> Self {
        Self { writer: Some(Use::on(stream)), ..Self::default() }
    }

    pub(crate) fn shared_with_host() -> Self {
        Self { records_events: true, ..Self::default() }
    }

    pub(crate) fn stream_on(&self, gpu: &Gpu) -> Option<&Stream> {
        let mut streams = self.writer.iter().chain(&self.readers).map(|used| &used.stream);
        streams.find(|stream| stream.gpu() == gpu)
    }

    fn conflicts(&mut self, access: Access) -> impl Iterator<Item = &mut Use> {
        let readers = self.readers.iter_mut().filter(move |_| access == Access::Write);
        self.writer.iter_mut().chain(readers)
    }

    /// What the host must wait for before `access`.
    pub(crate) fn events_before(&mut self, access: Access) -> Result<Vec<Arc<Event>>> {
        self.conflicts(access).map(|used| used.end().cloned()).collect()
    }

    /// Whether this thread is in a callback that runs after every use that conflicts with `access`.
    pub(crate) fn end_before_this_callback(&mut self, access: Access) -> bool {
        self.conflicts(access).all(|used| {
            used.next_callback.is_some_and(|number| callback::is_running_from(&used.stream, number))
        })
    }

    /// For an exported buffer, makes the last use follow all work queued so far on any stream.
    pub(crate) fn include_other_libraries(&mut self) -> Result<()> {
        let Some(gpu) = self.exported_on else { return Ok(()) };
        let Some(end) = Event::after_all_streams(gpu)? else { return Ok(()) };
        let stream = self.stream_on(gpu).unwrap_or(gpu.default_stream()?).clone();
        stream.wait_for(&end)?;
        self.begin(&stream, Access::Write)
    }

    /// Notes that `events` are done.
    pub(crate) fn forget(&mut self, events: &[Arc<Event>]) {
        self.writer.take_if(|writer| writer.ends_at_one_of(events));
        self.readers.retain(|reader| !reader.ends_at_one_of(events));
    }

    /// Makes `stream` wait for the uses on other streams that conflict with `access`.
    pub(crate) fn hold_back(&mut self, stream: &Stream, access: Access) -> Result<()> {
        let mut crossed = false;
        for earlier in self.conflicts(access).filter(|earlier| earlier.stream != *stream) {
            stream.wait_for(earlier.end()?)?;
            crossed = true;
        }
        self.records_events |= crossed;
        Ok(())
    }

    fn begin(&mut self, stream: &Stream, access: Access) -> Result<()> {
        if access == Access::Write {
            self.hold_back(stream, access)?;
            self.readers.clear();
            self.writer = Some(Use::on(stream));
        } else if let Some(reader) = self.reader_on(stream) {
            // This stream has already waited for the writer.
            (reader.event, reader.next_callback) = (None, None);
        } else {
            self.hold_back(stream, access)?;
            if self.readers.len() >= READERS_BEFORE_PRUNING {
                self.readers.retain(|reader| !reader.is_done());
            }
            self.readers.push(Use::on(stream));
        }
        Ok(())
    }

    fn reader_on(&mut self, stream: &Stream) -> Option<&mut Use> {
        self.readers.iter_mut().find(|reader| reader.stream == *stream)
    }

    /// Records the event under the buffer's lock: two threads may read on one stream, and the
    /// event kept must be the later one.
    fn end(&mut self, stream: &Stream, access: Access) {
        let event = Event::record(stream).ok().map(Arc::new);
        let used = Use { event, next_callback: Some(callback::next_number()), ..Use::on(stream) };
        match (access, self.reader_on(stream)) {
            (Access::Read, Some(reader)) => *reader = used,
            (Access::Read, None) => self.readers.push(used),
            (Access::Write, _) => self.writer = Some(used),
        }
    }
}

/// Work being queued on one stream. Declare each buffer, queue the work, then drop this.
pub struct Submission<'a> {
    stream: Stream,
    declared: SmallVec<[(&'a Buffer, Access); 6]>,
    pub(crate) context: CurrentContext,
}

impl<'a> Submission<'a> {
    /// Starts work on `stream`, with its context current until the drop.
    pub fn new(stream: Stream) -> Result<Self> {
        Ok(Self { context: stream.gpu().enter()?, stream, declared: SmallVec::new() })
    }

    /// The stream that the work goes on.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Orders the work after the conflicting uses of `buffer`, and later uses after the work.
    pub fn declare(&mut self, buffer: &'a Buffer, access: Access) -> Result<()> {
        // Batches name one buffer many times in a row.
        let repeats = |&(last, how): &(&Buffer, _)| std::ptr::eq(last, buffer) && how == access;
        if !self.declared.last().is_some_and(repeats) {
            lock(&buffer.uses).begin(&self.stream, access)?;
            self.declared.push((buffer, access));
        }
        Ok(())
    }
}

impl Drop for Submission<'_> {
    fn drop(&mut self) {
        for (buffer, access) in &self.declared {
            let mut uses = lock(&buffer.uses);
            if uses.records_events {
                uses.end(&self.stream, *access);
            }
        }
    }
}
