//! Notices when undoing drift has become a fight with another writer, and backs off.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use super::inventory::Place;
use crate::{Error, Reason, digest::Digest, runtime::backoff};

/// This many corrections in a row are made at once.
const FREE_ROUNDS: u32 = 5;
/// A correction that lasts this long ends the fight.
const CALM: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// The recent updates of one owner's objects.
#[derive(Default)]
pub(crate) struct Fights(HashMap<Place, Fight>);

struct Fight {
    rendering: Digest,
    rounds: u32,
    last: Instant,
    next: Instant,
    culprit: String,
}

impl Fights {
    pub(super) fn forget_old(&mut self) {
        self.0.retain(|_, fight| Instant::now() < fight.next + CALM);
    }

    /// Whether this very rendering was applied a moment ago.
    pub(super) fn is_repeat(&self, place: &Place, rendering: Digest) -> bool {
        self.0.get(place).is_some_and(|fight| fight.rendering == rendering)
    }

    /// Records an update, which undid `drift` if there is any.
    pub(super) fn record(&mut self, place: &Place, rendering: Digest, drift: Option<String>) {
        let earlier = self.0.get(place).filter(|fight| fight.rendering == rendering).map_or(0, |fight| fight.rounds);
        let rounds = if drift.is_some() { earlier + 1 } else { 0 };
        let pause = match rounds.checked_sub(FREE_ROUNDS) {
            Some(over) => backoff::delay(over + 1, Duration::from_secs(2), LONGEST_PAUSE),
            None => Duration::ZERO,
        };
        let (last, culprit) = (Instant::now(), drift.unwrap_or_default());
        self.0.insert(place.clone(), Fight { rendering, rounds, last, next: last + pause, culprit });
    }

    /// For a drifted object: if the next correction has to wait, why and for how long.
    pub(super) fn pause(&self, place: &Place, rendering: Digest) -> Option<(Error, Duration)> {
        let fight = self.0.get(place).filter(|fight| fight.rendering == rendering)?;
        fight.until(fight.next, place)
    }

    /// For an object that is as we left it: if it is too early to call the fight over, why and for how long.
    pub(super) fn aftermath(&self, place: &Place) -> Option<(Error, Duration)> {
        let fight = self.0.get(place)?;
        fight.until(fight.last + CALM, place)
    }
}

impl Fight {
    fn until(&self, end: Instant, place: &Place) -> Option<(Error, Duration)> {
        let left = end.checked_duration_since(Instant::now()).filter(|_| self.rounds >= FREE_ROUNDS)?;
        let message = format!(
            "{} keeps drifting, so corrections are slowed: {}. Stop that writer, or leave the field to it",
            place.id, self.culprit
        );
        Some((Error::waiting(Reason::CONTESTED, message), left))
    }
}
