//! Applies a set to a frozen cluster: drift is undone and credentials are renewed, and every other change waits.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    change_set::Action,
    desired::Applied,
    engine::{Engine, Versions},
    execute::Outcome,
    kind_client::KindClient,
    validate::{ValidObject, ValidSet},
};
use crate::{
    api::inventory::{InventoryKey, Record, Side},
    model::{
        digest::Digest,
        error::{Error, Result},
        object::ObjectId,
    },
};

/// The rendering that each object on a cluster was seen with during the freeze. The inventory records none, so only
/// this can tell whether creating a deleted object again would undo drift or bring a change.
#[derive(Default)]
struct LastApplied(Mutex<HashMap<ObjectId, Digest>>);

impl Engine<'_> {
    /// The freeze, if there is one and the owner has or wants anything on the cluster.
    pub(super) async fn freeze_over(&self, set: &ValidSet) -> Result<Option<&Error>> {
        if !self.with_inventory(|inventory| inventory.records.keys().any(|key| key.side == Side::Target)) {
            return Ok(None);
        }
        if self.owner.freeze.is_none() {
            let last_applied = self.cluster(Side::Target).await?.server.attachment::<LastApplied>();
            let mut last_applied = last_applied.0.lock();
            set.objects.iter().for_each(|item| _ = last_applied.remove(&item.key.id));
        }
        Ok(self.owner.freeze.as_ref())
    }

    pub(super) async fn maintain(&self, set: ValidSet, freeze: &Error) -> Result<Applied> {
        const NAMED: usize = 5;
        let (mut applied, mut waiting) = (Applied::default(), Vec::new());
        for item in &set.objects {
            let result = match self.maintain_one(item).await {
                Ok(Outcome::Applied(problem)) => {
                    applied.problems.extend(problem);
                    Ok(())
                }
                Ok(Outcome::Withheld) => {
                    waiting.push(item.key.id.to_string());
                    Err(freeze.clone())
                }
                Err(error) => {
                    applied.faults.push(error.clone());
                    Err(error)
                }
            };
            applied.results.insert(item.key.id.clone(), result);
        }
        let stale = self.with_inventory(|inventory| set.stale(&self.owner, inventory));
        waiting.extend(stale.iter().map(|key| format!("the removal of {}", key.id)));
        if !waiting.is_empty() {
            let more = waiting.len().saturating_sub(NAMED);
            waiting.splice(NAMED.min(waiting.len()).., (more > 0).then(|| format!("and {more} more")));
            let message = format!("{freeze}. These wait for its end: {}", waiting.join(", "));
            applied.faults.push(Error::waiting(freeze.reason(), message));
        }
        applied.lapses = std::mem::take(&mut self.lapses.lock());
        applied.problems.extend(set.problems);
        applied.problems.extend(self.report_pending(set.pending).await?);
        Ok(applied)
    }

    async fn maintain_one(&self, item: &ValidObject) -> Result<Outcome> {
        let (id, record) = (&item.key.id, self.with_inventory(|inventory| inventory.record(&item.key)));
        if item.key.side == Side::Hub {
            return self.apply_one(item, HashSet::new()).await;
        }
        if record == Record::Shared {
            return Ok(Outcome::Applied(None));
        }
        let Some(resource) = &item.resource else { return Ok(Outcome::Withheld) };
        let client = self.client(Side::Target, resource).await?;
        let live = match client.cached(id) {
            None if record != Record::Wanted => client.fetch(id).await?.map(|found| found.live),
            cached => cached,
        };
        let last_applied = client.cluster.server.attachment::<LastApplied>();
        let is_at_hand = match (&live, record) {
            (Some(live), _) if live.is_owned_by(&client.mark) => {
                last_applied.0.lock().extend(live.state.rendering.map(|rendering| (id.clone(), rendering)));
                true
            }
            (Some(_), _) => false,
            (None, Record::Job { rendering, .. }) => rendering == item.rendering,
            (None, _) if id.is_secret() && !item.object.renewable.is_empty() => true,
            (None, _) => last_applied.0.lock().get(id) == Some(&item.rendering),
        };
        if !is_at_hand {
            return Ok(Outcome::Withheld);
        }
        let unsettled = live.as_ref().filter(|live| live.state.is_unsettled).map(|_| &item.key);
        let outcome = self.apply_one(item, unsettled.into_iter().collect()).await?;
        if matches!(outcome, Outcome::Withheld) && !item.object.renewable.is_empty() {
            self.renew(item, &client).await.map_err(|error| client.cluster.explain(error, true).about(id))?;
        }
        Ok(outcome)
    }

    /// On the target, no new rendering goes out.
    async fn apply_one(&self, item: &ValidObject, unsettled: HashSet<&InventoryKey>) -> Result<Outcome> {
        let mut outcomes = self.apply_batch(&[item], &HashSet::new(), &unsettled, item.key.side == Side::Target).await;
        outcomes.pop().unwrap_or(Ok(Outcome::Withheld))
    }

    /// Writes the renewable fields alone, so that no other change goes out with them.
    async fn renew(&self, item: &ValidObject, client: &KindClient) -> Result<()> {
        let id = &item.key.id;
        let Some(found) = client.fetch(id).await?.filter(|found| found.live.is_owned_by(&client.mark)) else {
            return Ok(());
        };
        let mut patch = Value::Null;
        for pointer in &item.object.renewable {
            if let Some(wanted) = item.object.body.pointer(pointer)
                && found.object.pointer(pointer) != Some(wanted)
            {
                let keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
                *keys.fold(&mut patch, |field, key| &mut field[key]) = json!(wanted);
            }
        }
        if !patch.is_null() {
            let renewed = client.merge(id, &found.live, patch).await?;
            self.with_inventory(|inventory| inventory.set(&item.key, renewed.live.record(id)));
            self.report(
                self.entry(Action::Update, &item.key, Some("a credential was renewed".into())),
                Versions::default,
            );
        }
        Ok(())
    }
}
