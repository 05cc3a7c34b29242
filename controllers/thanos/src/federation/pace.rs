//! Slows a federation down while changes come in bulk, so that a long burst makes few writes too.

use std::{collections::HashMap, time::Duration};

use fitout_sdk::ObjectId;
use parking_lot::Mutex;
use tokio::time::Instant;

/// A write of up to this many changes is no sign of a burst.
const FEW: usize = 4;
/// Above two changes a second, each batch is larger than the last.
const PER_CHANGE: Duration = Duration::from_millis(500);
const LONGEST: Duration = Duration::from_secs(15);

/// When each federation may write again.
#[derive(Default)]
pub struct Pace(Mutex<HashMap<ObjectId, Instant>>);

impl Pace {
    pub async fn wait(&self, federation: &ObjectId) {
        let next = self.0.lock().remove(federation);
        if let Some(next) = next {
            tokio::time::sleep_until(next).await;
        }
    }

    pub fn wrote(&self, federation: &ObjectId, changes: usize) {
        if changes > FEW {
            let rest = PER_CHANGE.saturating_mul(changes.try_into().unwrap_or(u32::MAX)).min(LONGEST);
            self.0.lock().insert(federation.clone(), Instant::now() + rest);
        }
    }
}
