//! What a return to an earlier revision of a roll-out does not repeat, and what it cannot take back.

use super::{
    change_set::Action,
    engine::{Owner, Versions},
    execute::{Execution, Knowledge, Outcome},
    validate::ValidSet,
};
use crate::{
    api::inventory::{Inventory, JobRun, Record},
    model::{
        error::{Error, Result},
        reason::Reason,
    },
};

const MOST_FINISHED_JOBS: usize = 200;

/// Notes the completed Jobs that this set replaces or drops, before their records go.
pub(super) fn remember_finished_jobs(owner: &Owner, inventory: &mut Inventory, set: &ValidSet) {
    if !owner.directions.is_child {
        return;
    }
    let wanted = Vec::from_iter(set.objects.iter().filter(|item| item.key.id.is_job()).map(|item| item.rendering));
    let Inventory { records, finished_jobs, .. } = inventory;
    if !owner.directions.is_rollback {
        finished_jobs.retain(|rendering| !wanted.contains(rendering));
    }
    for record in records.values() {
        if let Record::Job { rendering, run: JobRun::Complete, .. } = record
            && !wanted.contains(rendering)
            && !finished_jobs.contains(rendering)
        {
            finished_jobs.push(*rendering);
        }
    }
    finished_jobs.drain(..finished_jobs.len().saturating_sub(MOST_FINISHED_JOBS));
}

impl Execution<'_> {
    /// Notes whether an object that is new to the set was there before. One that was handed over has no rendering yet.
    pub(super) fn remember_if_found(&self, known: &Knowledge) {
        if !self.engine.owner.directions.is_child || self.record() != Record::Wanted {
            return;
        }
        let key = &self.item.key;
        self.engine.with_inventory(|inventory| match &known.live {
            None => _ = inventory.found.remove(key),
            Some(live) if live.is_owned_by(&self.client.mark) && live.state.rendering.is_some() => {}
            Some(_) => _ = inventory.found.insert(key.clone()),
        });
    }

    /// Takes a Job that had finished as complete, and deletes a later one of its name. `None` for any other object.
    pub(super) async fn skip_finished_job(&self, known: &mut Knowledge) -> Result<Option<Outcome>> {
        let rendering = self.item.rendering;
        let is_there = |known: &Knowledge| known.live.as_ref().is_some_and(|it| it.state.rendering == Some(rendering));
        let had_finished = self.engine.with_inventory(|inventory| inventory.finished_jobs.contains(&rendering));
        if !had_finished || is_there(known) {
            return Ok(None);
        }
        self.engine.note(format!("{} had finished, so the rollback did not run it again", self.id()));
        let is_recorded = matches!(self.record(), Record::Job { rendering: recorded, .. } if recorded == rendering);
        if is_recorded && known.live.is_none() {
            return Ok(None);
        }
        if self.is_blocked {
            return Ok(Some(Outcome::Withheld));
        }
        self.read(known).await?;
        match &known.live {
            Some(live) if is_there(known) || !live.is_owned_by(&self.client.mark) => return Ok(None),
            Some(live) if !live.state.is_deleting && live.state.keep != Some(true) => {
                self.client.delete(self.id(), live).await?;
                self.engine.report(self.engine.entry(Action::Delete, &self.item.key, None), Versions::default);
            }
            _ => {}
        }
        self.set_record(Record::Job { fields: rendering, rendering, run: JobRun::Complete });
        Ok(Some(Outcome::Applied(None)))
    }

    /// A CRD cannot lose a version in which objects may be stored. That must not keep the rest from going back.
    pub(super) fn unless_crd_cannot_return(&self, error: Error) -> Result<Outcome> {
        let is_refused = self.id().is_crd() && error.reason() == Reason::REJECTED && self.record().fields().is_some();
        if !(self.engine.owner.directions.is_rollback && is_refused) {
            return Err(error);
        }
        self.engine.note(format!("{} cannot be rolled back, and stays as it is: {error}", self.id()));
        Ok(Outcome::Applied(None))
    }
}
