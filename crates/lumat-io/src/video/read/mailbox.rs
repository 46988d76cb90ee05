//! A bounded queue from a thread that produces, which for live sources keeps only the newest.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use lumat_core::{Error, ErrorKind, Result};
use lumat_cuda::lock;

pub(super) enum Poll<T> {
    Ready(T),
    /// Nothing came in time.
    Pending,
    End,
}

impl<T> Poll<T> {
    pub(super) fn and_then<R>(self, change: impl FnOnce(T) -> Result<R>) -> Result<Poll<R>> {
        match self {
            Self::Ready(item) => change(item).map(Poll::Ready),
            Self::Pending => Ok(Poll::Pending),
            Self::End => Ok(Poll::End),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Room {
    /// The producer waits while so many are queued.
    For(usize),
    NewestOnly,
}

struct State<T> {
    items: VecDeque<T>,
    room: Room,
    /// The items that were dropped unread.
    dropped: u64,
    ending: Option<Result<()>>,
    is_abandoned: bool,
}

pub(super) struct Slot<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

impl<T> Slot<T> {
    /// Gives whether anybody still reads.
    pub(super) fn send(&self, item: T) -> bool {
        let is_full = |it: &mut State<T>| {
            !it.is_abandoned && matches!(it.room, Room::For(count) if it.items.len() >= count)
        };
        let state = self.changed.wait_while(lock(&self.state), is_full);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        if state.room == Room::NewestOnly && state.items.pop_front().is_some() {
            state.dropped += 1;
        }
        state.items.push_back(item);
        self.changed.notify_all();
        !state.is_abandoned
    }

    pub(super) fn make_room_for(&self, count: usize) {
        if let Room::For(room) = &mut lock(&self.state).room {
            *room = count;
        }
    }
}

pub(super) struct Mailbox<T> {
    slot: Arc<Slot<T>>,
    producer: Option<JoinHandle<()>>,
    /// Gets the producer out of a wait of its own.
    interrupt: Box<dyn Fn() + Send>,
    /// Those that were dropped before the latest item.
    pub(super) dropped: u64,
}

impl<T: Send + 'static> Mailbox<T> {
    /// What `produce` returns comes after its last item.
    pub(super) fn new(
        room: Room,
        produce: impl FnOnce(&Slot<T>) -> Result<()> + Send + 'static,
        interrupt: impl Fn() + Send + 'static,
    ) -> Self {
        let state =
            State { items: VecDeque::new(), room, dropped: 0, ending: None, is_abandoned: false };
        let slot = Arc::new(Slot { state: state.into(), changed: Condvar::new() });
        let own = slot.clone();
        let producer = thread::spawn(move || {
            // The reader must hear of any end.
            let ending = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| produce(&own)));
            let panicked = |_| Err(Error::new(ErrorKind::Decode, "the decoding thread panicked"));
            lock(&own.state).ending = Some(ending.unwrap_or_else(panicked));
            own.changed.notify_all();
        });
        Self { slot, producer: Some(producer), interrupt: Box::new(interrupt), dropped: 0 }
    }

    pub(super) fn poll(&mut self, patience: Duration) -> Result<Poll<T>> {
        let is_empty = |it: &mut State<T>| it.items.is_empty() && it.ending.is_none();
        let state =
            self.slot.changed.wait_timeout_while(lock(&self.slot.state), patience, is_empty);
        let (mut state, _) = state.unwrap_or_else(PoisonError::into_inner);
        self.slot.changed.notify_all();
        self.dropped = state.dropped;
        match (state.items.pop_front(), &state.ending) {
            (Some(item), _) => Ok(Poll::Ready(item)),
            (None, Some(ending)) => ending.clone().map(|()| Poll::End),
            (None, None) => Ok(Poll::Pending),
        }
    }
}

impl<T> Drop for Mailbox<T> {
    fn drop(&mut self) {
        lock(&self.slot.state).is_abandoned = true;
        self.slot.changed.notify_all();
        (self.interrupt)();
        self.producer.take().map(JoinHandle::join);
    }
}
