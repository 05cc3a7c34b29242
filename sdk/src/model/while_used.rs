//! Values that are shared by key for as long as anyone holds them.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

pub(crate) struct WhileUsed<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K, V> Default for WhileUsed<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> WhileUsed<K, V> {
    pub(crate) fn get_or_start(&self, key: K, start: impl FnOnce() -> V) -> Arc<V> {
        let mut values = self.0.lock();
        if let Some(value) = values.get(&key).and_then(Weak::upgrade) {
            return value;
        }
        values.retain(|_, value| value.strong_count() > 0);
        let value = Arc::new(start());
        values.insert(key, Arc::downgrade(&value));
        value
    }

    /// Whoever asks next gets a new value.
    pub(crate) fn close(&self, key: &K) {
        self.0.lock().remove(key);
    }
}
