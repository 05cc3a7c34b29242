//! What a preview found, with clusters that get the same change taken together. It is also the JSON result.

use std::collections::{BTreeMap, HashMap};

use fitout_sdk::{Action, ChangeSetEntry, ObjectId};
use serde::{Serialize, Serializer};

use super::jobs::{Fault, Job, Plan, Stage, StageKind};
use crate::diagnostic::Diagnostic;

#[derive(Serialize)]
pub struct Report {
    /// False if anything could not be previewed. Then more may change than is shown.
    pub complete: bool,
    pub differs: bool,
    pub objects: Vec<ObjectReport>,
    /// Each cluster that could not be reached, with the cause.
    pub unreachable: BTreeMap<String, String>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct ObjectReport {
    #[serde(flatten, serialize_with = "as_fields")]
    pub id: ObjectId,
    /// What happens to the object itself.
    pub hub: Option<Change>,
    pub uses: Vec<String>,
    pub revision: Option<String>,
    pub stopped: Option<String>,
    pub notes: Vec<String>,
    pub error: Option<String>,
    pub waves: Vec<WaveReport>,
}

#[derive(Serialize)]
pub struct WaveReport {
    /// `None` outside a roll-out, and for the clusters that leave one.
    pub name: Option<String>,
    pub leaving: bool,
    pub approval: bool,
    pub soak: Option<String>,
    pub clusters: Vec<ClusterReport>,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct ClusterReport {
    /// `None` for the hub.
    pub name: Option<String>,
    pub result: Outcome,
    pub error: Option<String>,
    pub waits: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Changed,
    Unchanged,
    Unreachable,
    Failed,
}

#[derive(Serialize)]
pub struct Change {
    #[serde(serialize_with = "by_name")]
    pub action: Action,
    #[serde(flatten, serialize_with = "as_fields")]
    pub id: ObjectId,
    /// Empty for the hub.
    pub clusters: Vec<String>,
    pub reason: Option<String>,
    /// The unchanged lines are those of the first cluster.
    pub diff: String,
}

impl Report {
    pub fn of(plans: Vec<Plan>, diagnostics: Vec<Diagnostic>) -> Self {
        let objects = Vec::from_iter(plans.into_iter().map(ObjectReport::of));
        let clusters = || objects.iter().flat_map(|object| &object.waves).flat_map(|wave| &wave.clusters);
        let unreachable = clusters().filter(|cluster| cluster.result == Outcome::Unreachable);
        let unreachable = unreachable.filter_map(|it| Some((it.shown_name().to_owned(), it.error.clone()?))).collect();
        let has_failed = clusters().any(|cluster| cluster.error.is_some())
            || objects.iter().any(|object| object.error.is_some())
            || diagnostics.iter().any(Diagnostic::is_error);
        let differs = objects.iter().any(|object| object.hub.is_some() || object.changes().next().is_some());
        Self { complete: !has_failed, differs, objects, unreachable, diagnostics }
    }
}

impl ObjectReport {
    fn of(Plan { subject, revision, stopped, notes, fault, stages, .. }: Plan) -> Self {
        let change =
            |(action, diff)| Change { action, id: subject.id.clone(), clusters: Vec::new(), reason: None, diff };
        Self {
            hub: subject.change.map(change),
            uses: subject.uses.iter().map(ToString::to_string).collect(),
            waves: stages.into_iter().map(WaveReport::of).collect(),
            id: subject.id,
            revision,
            stopped,
            notes,
            error: fault,
        }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.waves.iter().flat_map(|wave| &wave.changes)
    }
}

impl WaveReport {
    fn of(Stage { kind, jobs }: Stage) -> Self {
        let leaving = matches!(kind, StageKind::Leaving);
        let (name, approval, soak) = match kind {
            StageKind::Wave { name, needs_approval, soak } => (Some(name), needs_approval, soak),
            StageKind::Only | StageKind::Leaving => (None, false, None),
        };
        let (mut clusters, mut changes, mut positions) = (Vec::new(), Vec::<Change>::new(), HashMap::new());
        for Job { cluster, waits, entries, fault, .. } in jobs {
            let (result, error) = match fault {
                Some(Fault::NotReached(cause)) => (Outcome::Unreachable, Some(cause)),
                Some(Fault::Failed(cause)) => (Outcome::Failed, Some(cause)),
                None if entries.is_empty() => (Outcome::Unchanged, None),
                None => (Outcome::Changed, None),
            };
            clusters.push(ClusterReport { name: cluster, result, error, waits });
            for ChangeSetEntry { action, cluster, id, reason, diff, .. } in entries {
                let change = Change { action, id, clusters: Vec::from_iter(cluster), reason, diff };
                let position = *positions.entry(change.essence()).or_insert(changes.len());
                match changes.get_mut(position) {
                    Some(same) => same.clusters.extend(change.clusters),
                    None => changes.push(change),
                }
            }
        }
        changes.sort_by_key(|change| !change.is_deletion());
        Self { name, leaving, approval, soak, clusters, changes }
    }
}

impl ClusterReport {
    pub fn shown_name(&self) -> &str {
        self.name.as_deref().unwrap_or("the hub")
    }
}

impl Change {
    pub fn is_deletion(&self) -> bool {
        matches!(self.action, Action::Delete | Action::Hold | Action::Recreate)
    }

    /// Equal for the same change on two clusters, though the lines around it may differ, as an address does.
    pub fn essence(&self) -> String {
        let mut essence = format!("{:?}\n", (self.action, self.id.group(), self.id.to_string(), &self.reason));
        essence += if self.clusters.is_empty() { "hub\n" } else { "target\n" };
        essence.extend(self.diff.split_inclusive('\n').filter(|line| line.starts_with(['+', '-'])));
        essence
    }
}

fn by_name<S: Serializer>(action: &Action, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(action.name())
}

fn as_fields<S: Serializer>(id: &ObjectId, serializer: S) -> Result<S::Ok, S::Error> {
    let fields =
        [("apiVersion", id.api_version()), ("kind", id.kind()), ("namespace", id.namespace()), ("name", id.name())];
    serializer.collect_map(fields)
}
