//! The record, in status, of every object that was or is about to be applied.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{digest::Digest, object::ObjectId};

/// For an owner with no `clusterRef`, everything is on the `Hub`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Side {
    Hub,
    Target,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InventoryKey {
    pub(crate) side: Side,
    pub(crate) id: ObjectId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Record {
    /// It may or may not exist.
    #[default]
    Wanted,
    /// The digest of our managed fields, as the last apply returned them.
    Applied(Digest),
    /// A Job outlives its object: `rendering` is not run again once it has ended.
    Job { fields: Digest, rendering: Digest, run: JobRun },
    /// A Namespace that another owner holds.
    Shared,
    /// A Secret with the controller's own state.
    State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JobRun {
    Started,
    Complete,
    Failed,
}

impl Record {
    pub(crate) fn fields(self) -> Option<Digest> {
        match self {
            Self::Applied(fields) | Self::Job { fields, .. } => Some(fields),
            Self::Wanted | Self::Shared | Self::State => None,
        }
    }
}

/// How far the change that added an object has come. The deletion guard judges against what has settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Age {
    /// It was applied and pruned in full, and was healthy or has stood for an hour.
    #[default]
    Settled,
    /// It was applied and pruned in full, and is not healthy yet.
    Unproven,
    /// It is still being applied, or its deletions are held.
    Unsettled,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Inventory {
    /// The identity of the target that the records are about.
    pub(crate) cluster: Option<String>,
    /// How many records had settled, where the first release held a prune without noting which.
    pub(crate) before: Option<u32>,
    pub(crate) records: BTreeMap<InventoryKey, Record>,
    /// The step of each object that is not in the first. Deletion goes through them in reverse.
    pub(crate) steps: BTreeMap<InventoryKey, u16>,
    /// The age of each object that has not settled, and since when the oldest has been unproven.
    pub(crate) ages: BTreeMap<InventoryKey, Age>,
    pub(crate) unproven_since: Option<Timestamp>,
    /// Objects that left the set and stay on their cluster.
    pub(crate) kept: BTreeSet<InventoryKey>,
    /// The kinds of objects that were pruned, as keys with no name. A restore of their cluster may bring one back.
    pub(crate) pruned_kinds: BTreeSet<InventoryKey>,
    /// The inputs that were already empty at the last prune.
    pub(crate) empty_inputs: Vec<String>,
    /// The objects whose deletion waits for confirmation, and the token that confirms it.
    pub(crate) held: BTreeSet<InventoryKey>,
    pub(crate) held_token: Option<String>,
    /// The objects that a roll-out's child did not create, but adopted or was handed. A rollback does not delete them.
    pub(crate) found: BTreeSet<InventoryKey>,
    /// The renderings of Jobs that completed and have left the set since, oldest first. A rollback does not run them.
    pub(crate) finished_jobs: Vec<Digest>,
    /// The owner is being deleted, and the work that comes before that has finished.
    pub(crate) is_ready_to_delete: bool,
}

impl Inventory {
    /// Takes up the key's API version too, which a plain insert would not.
    pub(crate) fn set(&mut self, key: &InventoryKey, record: Record) {
        self.records.remove(key);
        self.records.insert(key.clone(), record);
    }

    /// Whether the deletion guard counts this object. A controller's own state is nothing that the user asked for.
    pub(crate) fn is_guarded(&self, key: &InventoryKey) -> bool {
        self.records.get(key) != Some(&Record::State)
    }

    pub(crate) fn remove(&mut self, key: &InventoryKey) {
        self.records.remove(key);
        self.steps.remove(key);
        self.ages.remove(key);
        self.held.remove(key);
        self.found.remove(key);
    }

    pub(crate) fn age(&self, key: &InventoryKey) -> Age {
        self.ages.get(key).copied().unwrap_or_default()
    }

    pub(crate) fn set_age(&mut self, key: &InventoryKey, age: Age) {
        match age {
            Age::Settled => self.ages.remove(key),
            _ => self.ages.insert(key.clone(), age),
        };
    }

    /// The record of its Jobs alone, which is all that the marks on a cluster cannot bring back.
    pub(crate) fn jobs(&self) -> Self {
        let jobs = self.records.iter().filter(|(_, record)| matches!(record, Record::Job { .. }));
        let records = jobs.map(|(key, record)| (key.clone(), *record)).collect();
        Self { cluster: self.cluster.clone(), records, finished_jobs: self.finished_jobs.clone(), ..Self::default() }
    }

    pub(crate) fn record(&self, key: &InventoryKey) -> Record {
        self.records.get(key).copied().unwrap_or_default()
    }

    pub(crate) fn step(&self, key: &InventoryKey) -> u16 {
        self.steps.get(key).copied().unwrap_or_default()
    }

    pub(crate) fn set_step(&mut self, key: &InventoryKey, step: u16) {
        match step {
            0 => self.steps.remove(key),
            _ => self.steps.insert(key.clone(), step),
        };
    }

    /// What this owner wants and does not hold. Another owner that removes it from its set hands it over.
    pub(crate) fn awaited(self) -> Vec<InventoryKey> {
        let awaited = self.records.into_iter().filter(|(_, record)| matches!(record, Record::Wanted | Record::Shared));
        awaited.map(|(key, _)| key).collect()
    }
}
