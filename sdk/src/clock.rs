//! The time of day, which tests can move.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use jiff::{SignedDuration, Timestamp};

/// The system's clock plus an offset, which is zero outside tests.
#[derive(Clone, Default)]
pub(crate) struct Clock(Arc<AtomicI64>);

impl Clock {
    pub(crate) fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        now.checked_add(SignedDuration::from_secs(self.0.load(Ordering::Relaxed))).unwrap_or(now)
    }

    /// Returns whether that moved the clock.
    pub(crate) fn set_offset(&self, seconds: i64) -> bool {
        self.0.swap(seconds, Ordering::Relaxed) != seconds
    }
}
