//! Tables that are worth keeping between calls.

use std::sync::{Arc, Mutex};

use lumat_cuda::{PerProcess, lock};

type Entries<Key, Value> = Vec<(Key, Arc<Value>)>;

/// The values of the keys that were used last.
pub(crate) struct Recent<Key, Value> {
    /// The last used is last.
    entries: PerProcess<Mutex<Entries<Key, Value>>>,
    capacity: usize,
}

impl<Key: PartialEq + Send + 'static, Value: Send + Sync + 'static> Recent<Key, Value> {
    pub(crate) const fn new(capacity: usize) -> Self {
        Self { entries: PerProcess::new(Mutex::default), capacity }
    }

    pub(crate) fn get_or_make(&'static self, key: Key, make: impl FnOnce() -> Value) -> Arc<Value> {
        self.get(&key).unwrap_or_else(|| self.keep(key, make()))
    }

    pub(crate) fn get(&'static self, key: &Key) -> Option<Arc<Value>> {
        let mut entries = lock(&self.entries);
        let index = entries.iter().rposition(|entry| entry.0 == *key)?;
        let value = entries[index].1.clone();
        entries[index..].rotate_left(1);
        Some(value)
    }

    pub(crate) fn keep(&'static self, key: Key, value: Value) -> Arc<Value> {
        let (value, mut entries) = (Arc::new(value), lock(&self.entries));
        entries.push((key, value.clone()));
        let oldest = (entries.len() > self.capacity).then(|| entries.remove(0));
        // Freeing GPU memory may run the drop of a user's owner, which must not find the lock held.
        drop((entries, oldest));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_unused_goes_first() {
        static SQUARES: Recent<u32, u32> = Recent::new(2);
        for key in [2, 3, 2, 4] {
            assert_eq!(*SQUARES.get_or_make(key, || key * key), key * key);
        }
        assert_eq!([2, 3, 4].map(|key| SQUARES.get(&key).map(|it| *it)), [Some(4), None, Some(16)]);
    }
}
