//! Folds the status writes of an owner whose workloads keep changing.
//!
//! Only good news and changes of wording wait. The loss of readiness is written at once, and lasts in status for over a
//! second, so a roll-out's soak sees each one.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::model::{json::Json, reason::Reason};

const FREE_WRITES: u32 = 3;
const BETWEEN_WRITES: Duration = Duration::from_millis(1_250);
const CALM: Duration = Duration::from_secs(5);

/// An owner's latest writes that told only of health.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pacing {
    in_a_row: u32,
    last: Option<Instant>,
}

impl Pacing {
    /// How long the write of `new` over `stored` is to wait. With `None` it counts as made.
    pub(super) fn postpone(&mut self, stored: &Value, new: &Value, now: Instant) -> Option<Duration> {
        if stored == new {
            return None;
        }
        if !tells_only_of_health(stored, new) {
            *self = Self::default();
            return None;
        }
        let since = self.last.map_or(CALM, |last| now - last);
        if since >= CALM {
            self.in_a_row = 0;
        }
        if self.in_a_row >= FREE_WRITES && since < BETWEEN_WRITES && ready(stored)["status"] != "True" {
            return Some(BETWEEN_WRITES - since);
        }
        *self = Self { in_a_row: self.in_a_row.saturating_add(1), last: Some(now) };
        None
    }
}

fn ready(status: &Value) -> &Value {
    status["conditions"].items().iter().find(|condition| condition["type"] == "Ready").unwrap_or(&Value::Null)
}

fn tells_only_of_health(stored: &Value, new: &Value) -> bool {
    let is_routine =
        |status| [Reason::READY, Reason::PROGRESSING].iter().any(|reason| ready(status)["reason"] == reason.as_str());
    let mut fields = stored.entries().chain(new.entries()).map(|(field, _)| field);
    is_routine(stored) && is_routine(new) && fields.all(|field| field == "conditions" || stored[field] == new[field])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn status(is_ready: bool, generation: u32) -> Value {
        let (status, reason) = if is_ready { ("True", "Ready") } else { ("False", "Progressing") };
        json!({"observedGeneration": generation, "conditions": [{"type": "Ready", "status": status, "reason": reason}]})
    }

    #[test]
    fn two_hundred_changes_in_twenty_seconds_take_under_fifty_writes_and_no_lapse_shows_as_ready() {
        let (mut pacing, began, mut stored, mut writes) = (Pacing::default(), Instant::now(), status(true, 1), 0);
        for tick in 0..200 {
            let (new, now) = (status(tick % 2 == 1, 1), began + Duration::from_millis(100) * tick);
            if pacing.postpone(&stored, &new, now).is_none() && stored != new {
                (stored, writes) = (new, writes + 1);
            }
            assert!(tick % 2 == 1 || stored == status(false, 1));
        }
        assert!((20..50).contains(&writes), "{writes}");
        assert_eq!(pacing.postpone(&status(false, 1), &status(true, 2), began + Duration::from_secs(20)), None);
    }
}
