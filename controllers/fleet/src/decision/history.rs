//! The last revisions, what came of each, and which of them is the good one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Revision;
use crate::{api::Outcome, message::shorten};

const MOST_RECORDS: usize = 10;
const LONGEST_CAUSE: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    /// The last revision that passed every wave, or was returned to.
    pub(crate) good: Option<Revision>,
    /// Newest first. A move to the good revision from one before it in this list is a rollback.
    pub(crate) records: Vec<Record>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub(crate) revision: Revision,
    pub(crate) outcome: Outcome,
    pub(crate) started_at: Option<Timestamp>,
    pub(crate) ended_at: Option<Timestamp>,
    pub(crate) cause: Option<String>,
    /// The revision that was the good one when its last attempt began.
    base: Option<Revision>,
    verdict: Verdict,
    /// An undo has asked that it be taken off every cluster, frozen or not.
    is_recalled: bool,
}

/// What all the attempts at a revision have shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Verdict {
    NeverPassed,
    Passed,
    /// It has failed or was undone since it passed.
    Revoked,
}

impl History {
    pub(crate) fn find(&self, revision: &Revision) -> Option<&Record> {
        self.records.iter().find(|record| record.revision == *revision)
    }

    pub(super) fn has_passed(&self, revision: &Revision) -> bool {
        self.find(revision).is_some_and(|record| record.verdict == Verdict::Passed)
    }

    /// The good revision that the present one replaced, unless that has been undone since.
    pub(crate) fn previous(&self) -> Option<&Revision> {
        let base = self.find(self.good.as_ref()?)?.base.as_ref();
        base.filter(|base| self.has_passed(base))
    }

    pub(super) fn is_after_good(&self, revision: &Revision) -> bool {
        let good = self.good.as_ref().and_then(|good| self.position(good));
        self.position(revision).zip(good).is_some_and(|(position, good)| position < good)
    }

    /// Whether a return from this revision takes back nothing but an unfinished roll-out.
    pub(super) fn is_unfinished_change_of_good(&self, revision: &Revision) -> bool {
        self.find(revision).is_some_and(|record| record.verdict == Verdict::NeverPassed && record.base == self.good)
    }

    pub(super) fn is_recalled(&self, revision: &Revision) -> bool {
        self.find(revision).is_some_and(|record| record.is_recalled)
    }

    /// The time is not known for what an earlier release began.
    pub(super) fn begin(&mut self, revision: &Revision, now: Option<Timestamp>) {
        let earlier = self.position(revision).map(|position| self.records.remove(position));
        let record = Record {
            revision: revision.clone(),
            outcome: Outcome::InProgress,
            started_at: now,
            ended_at: None,
            cause: None,
            base: self.good.clone(),
            verdict: earlier.map_or(Verdict::NeverPassed, |earlier| earlier.verdict),
            is_recalled: false,
        };
        self.records.insert(0, record);
        if self.records.len() > MOST_RECORDS {
            let needed = [self.good.as_ref(), self.previous()];
            let oldest = self.records.iter().rposition(|record| !needed.contains(&Some(&record.revision)));
            self.records.remove(oldest.unwrap_or(MOST_RECORDS));
        }
    }

    pub(super) fn supersede(&mut self, revision: &Revision, now: Timestamp) {
        if let Some(record) = self.find_mut(revision).filter(|record| record.outcome == Outcome::InProgress) {
            record.outcome = if record.verdict == Verdict::Passed { Outcome::Passed } else { Outcome::Superseded };
            record.ended_at = Some(now);
        }
    }

    pub(super) fn pass(&mut self, revision: &Revision, now: Option<Timestamp>) {
        self.good = Some(revision.clone());
        self.records.iter_mut().for_each(|record| record.is_recalled = false);
        if let Some(record) = self.find_mut(revision) {
            (record.outcome, record.verdict, record.ended_at) = (Outcome::Passed, Verdict::Passed, now);
        }
    }

    /// The first cause and its time stay, while the outcome follows the rollback.
    pub(super) fn condemn(&mut self, revision: &Revision, outcome: Outcome, cause: &str, now: Timestamp) {
        let Some(record) = self.find_mut(revision) else { return };
        record.outcome = outcome;
        if record.verdict == Verdict::Passed {
            record.verdict = Verdict::Revoked;
        }
        if record.cause.is_none() {
            (record.cause, record.ended_at) = (Some(shorten(cause, LONGEST_CAUSE)), Some(now));
        }
    }

    /// Makes a revision that passed the good one again. The one that was no longer counts as passed.
    pub(super) fn return_to(&mut self, revision: &Revision, cause: &str, now: Timestamp) {
        let Some(former) = self.good.replace(revision.clone()).filter(|former| former != revision) else { return };
        self.condemn(&former, Outcome::Undone, cause, now);
        if let (Some(left), Some(reached)) = (self.position(&former), self.position(revision))
            && left > reached
        {
            self.records.swap(left, reached);
        }
    }

    pub(super) fn recall_all_after_good(&mut self) {
        let good = self.good.as_ref().and_then(|good| self.position(good)).unwrap_or_default();
        for (position, record) in self.records.iter_mut().enumerate() {
            record.is_recalled = position < good;
        }
    }

    fn position(&self, revision: &Revision) -> Option<usize> {
        self.records.iter().position(|record| record.revision == *revision)
    }

    fn find_mut(&mut self, revision: &Revision) -> Option<&mut Record> {
        self.records.iter_mut().find(|record| record.revision == *revision)
    }
}
