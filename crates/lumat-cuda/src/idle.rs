//! A library's plans and handles, kept between calls.

use std::sync::Mutex;

use crate::lock;

/// Objects that no call is using, oldest first. A call takes one out, so it has it to itself.
pub(crate) struct Idle<T> {
    objects: Mutex<Vec<T>>,
    limit: usize,
}

impl<T> Idle<T> {
    pub(crate) const fn new(limit: usize) -> Self {
        Self { objects: Mutex::new(Vec::new()), limit }
    }

    pub(crate) fn take(&self, suits: impl Fn(&T) -> bool) -> Option<T> {
        let mut objects = lock(&self.objects);
        let index = objects.iter().rposition(suits)?;
        Some(objects.remove(index))
    }

    /// Keeps `object`, and past the limit drops the one that was used longest ago.
    pub(crate) fn put(&self, object: T) {
        let mut objects = lock(&self.objects);
        objects.push(object);
        let oldest = (objects.len() > self.limit).then(|| objects.remove(0));
        // Destroying it waits for the GPU, which other threads need not do.
        drop((objects, oldest));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_lent_once_and_the_stalest_goes() {
        let idle = Idle::new(2);
        let take = |wanted| idle.take(|&object| object == wanted);
        idle.put(1);
        idle.put(2);
        assert_eq!([take(1), take(1)], [Some(1), None]);
        idle.put(1);
        idle.put(3);
        assert_eq!([1, 2, 3].map(take), [Some(1), None, Some(3)]);
    }
}
