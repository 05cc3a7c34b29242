//! Does a piece of work once for all who ask for it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use fitout_sdk::{Error, Reason, Result};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{DENIED, DIGEST_MISMATCH, INVALID_SOURCE, NOT_FOUND, UNREACHABLE};

/// Long enough for all who were waiting to get the same answer.
const BRIEFLY: Duration = Duration::from_secs(5);

type Slot<V> = Arc<tokio::sync::Mutex<Option<(Instant, Result<V>)>>>;
type Slots<V> = Mutex<HashMap<String, (Instant, Slot<V>)>>;

/// Outcomes by key. One is forgotten once nobody has asked for it for `idle`.
pub(crate) struct Shared<V> {
    slots: Arc<Slots<V>>,
    idle: Duration,
    /// How long to go on believing that the content itself is unusable.
    verdict_lasts: Duration,
}

impl<V: Clone + Send + 'static> Shared<V> {
    pub(crate) fn new(idle: Duration, verdict_lasts: Duration) -> Self {
        Self { slots: Arc::default(), idle, verdict_lasts }
    }

    /// The outcome for `key`, unless that is from before `not_before`. If the one who makes it gives up, the next does.
    pub(crate) async fn get(
        &self,
        key: &str,
        not_before: Option<Instant>,
        make: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        let slot = self.slot(key);
        let mut slot = slot.lock().await;
        if let Some((made, outcome)) = &*slot
            && not_before.is_none_or(|earliest| *made >= earliest)
            && outcome.as_ref().err().is_none_or(|error| made.elapsed() < self.lifetime(error))
        {
            return outcome.clone();
        }
        let outcome = make.await;
        *slot = Some((Instant::now(), outcome.clone()));
        outcome
    }

    /// Any other error is about the object that happened to do the work.
    fn lifetime(&self, error: &Error) -> Duration {
        match error.reason() {
            INVALID_SOURCE | Reason::LIMIT_EXCEEDED | Reason::INVALID_MANIFEST => self.verdict_lasts,
            UNREACHABLE | DENIED | NOT_FOUND | DIGEST_MISMATCH => BRIEFLY,
            _ => Duration::ZERO,
        }
    }

    fn slot(&self, key: &str) -> Slot<V> {
        let mut slots = self.slots.lock();
        let (asked, slot) = slots.entry(key.into()).or_insert_with(|| {
            tokio::spawn(expire(Arc::downgrade(&self.slots), key.into(), self.idle));
            (Instant::now(), Slot::default())
        });
        *asked = Instant::now();
        slot.clone()
    }
}

async fn expire<V>(slots: std::sync::Weak<Slots<V>>, key: String, idle: Duration) {
    loop {
        tokio::time::sleep(idle).await;
        let Some(slots) = slots.upgrade() else { return };
        let mut slots = slots.lock();
        if slots.get(&key).is_none_or(|(asked, slot)| asked.elapsed() >= idle && Arc::strong_count(slot) == 1) {
            let forgotten = slots.remove(&key);
            // A checkout takes a while to delete.
            drop(slots);
            return drop(forgotten);
        }
    }
}
