//! The kind `FleetRollout`.

#![expect(clippy::duplicated_attributes, reason = "it takes two columns of one type for a repeat")]

use fitout_sdk::{Lifecycle, Status};
use jiff::SignedDuration;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::units::{Parallelism, Period};

/// On a `FleetRollout`: `WAVE@REVISION`, or several with commas between. Each is removed once it has been taken.
pub const APPROVE: &str = "fitout.dev/approve";
/// On a `FleetRollout`: a new value has a bad revision tried again.
pub const RETRY: &str = "fitout.dev/retry";
/// On a `FleetRollout`: `FROM..TO` or `TO`, to return to a revision that passed. It is removed once it has been taken.
pub const UNDO: &str = "fitout.dev/undo";
/// A label on each child: the name of its `FleetRollout`.
pub const ROLLOUT: &str = "fitout.dev/rollout";
/// On each child: the checksum of its spec, which a cluster's labels can change within one revision.
pub const RENDERING: &str = "fitout.dev/rendering";
/// The wave of the clusters that no other selects.
pub const LAST_WAVE: &str = "rest";

/// What to put on which clusters, and in what order.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "FleetRollout", namespaced, status = "Status<Overview>")]
#[kube(doc = "Puts a component on every matching cluster, and changes it in waves.")]
#[kube(printcolumn(name = "Wave", type_ = "string", json_path = ".status.wave"))]
#[kube(printcolumn(name = "Updated", type_ = "integer", json_path = ".status.updated"))]
#[kube(printcolumn(name = "Ready-Clusters", type_ = "integer", json_path = ".status.ready"))]
#[kube(printcolumn(name = "Total", type_ = "integer", json_path = ".status.total"))]
#[kube(printcolumn(name = "Revision", type_ = "string", json_path = ".status.revision"))]
#[serde(rename_all = "camelCase")]
pub struct FleetRolloutSpec {
    /// The TargetClusters of this namespace that get a child, which is an object made from the template. An empty
    /// selector means all.
    pub cluster_selector: LabelSelector,
    /// The child that each cluster gets.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self.kind == oldSelf.kind && has(self.apiVersion) == has(oldSelf.apiVersion) && \
                 (!has(self.apiVersion) || self.apiVersion == oldSelf.apiVersion)",
        "message": "the template's kind and apiVersion cannot be changed: create another FleetRollout instead",
    }]))]
    pub template: Template,
    /// Changes to the template's spec for some clusters, applied in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub overrides: Vec<Override>,
    /// The order of a change. A cluster is in the first wave that selects it; the others go last, in the wave rest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 30), extend("x-kubernetes-validations" = [{
        "rule": "self.all(one, self.exists_one(other, one.name == other.name))",
        "message": "two waves have the same name: rename one",
    }]))]
    pub waves: Vec<Wave>,
    /// How long a child may take to become Ready before it has failed.
    #[serde(default = "ten_minutes")]
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "duration(self) > duration('0s')",
        "message": "must be longer than 0s",
    }]))]
    pub progress_deadline: Period,
    /// How many clusters, over all waves, may fail without stopping the roll-out.
    #[serde(default)]
    #[schemars(range(max = 65535))]
    pub max_failures: u32,
    /// What happens when more than maxFailures clusters fail: Rollback (the default) or Pause.
    #[serde(default)]
    pub on_failure: OnFailure,
    /// What becomes of the component on a cluster that stops matching or is deregistered: Hold (the default) keeps it
    /// until its deletion is confirmed, Delete removes it, and Orphan leaves it for good.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_unmatch: Option<OnUnmatch>,
    #[serde(flatten)]
    pub lifecycle: Lifecycle,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    /// Any fitout kind that has clusterRef. It cannot be changed.
    #[schemars(length(min = 1, max = 63))]
    pub kind: String,
    /// Needed only where two API groups have a kind of this name. It cannot be changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 317), regex(pattern = r"^[a-z0-9][-a-z0-9.]*/[a-z0-9]+$"))]
    pub api_version: Option<String>,
    /// The child's spec. In its strings, ${cluster.name} and ${cluster.labels.KEY} are expanded.
    #[schemars(schema_with = "child_spec")]
    pub spec: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Override {
    /// The clusters that it is for.
    pub cluster_selector: LabelSelector,
    /// A JSON merge patch: maps merge, a list replaces the whole list, and null removes a field.
    #[schemars(schema_with = "child_spec")]
    pub spec: Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.name != 'rest' || !has(self.clusterSelector)",
    "message": "rest is the wave of all remaining clusters: remove its clusterSelector, or rename it",
}]))]
#[serde(rename_all = "camelCase")]
pub struct Wave {
    /// Its name in status and in approvals.
    #[schemars(length(max = 63), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// Its clusters. Absent means all that no earlier wave has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_selector: Option<LabelSelector>,
    /// How long all its clusters must stay Ready before the next wave begins, such as 10m or 1h30m.
    #[serde(default)]
    pub soak: Period,
    /// How many of its clusters may be changing at once: a number, or a percentage that is rounded up.
    #[serde(default)]
    pub max_parallel: Parallelism,
    /// Whether it waits for fitout rollout approve, or the annotation fitout.dev/approve: WAVE@REVISION.
    #[serde(default)]
    pub approval: bool,
}

/// What becomes of the clusters that a failed roll-out has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnFailure {
    /// They return to the last good revision.
    #[default]
    Rollback,
    /// They stay as they are.
    Pause,
}

/// What happens to the component on a cluster that stops matching or is deregistered. Hold (the default) keeps it until
/// you confirm its deletion, Delete removes it, and Orphan leaves it running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnUnmatch {
    /// It stays until its deletion is confirmed.
    #[default]
    Hold,
    /// It is deleted, behind the deletion guard.
    Delete,
    /// It stays.
    Orphan,
}

/// The fields of status that are particular to a roll-out. None grows with the fleet.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// The current revision: a checksum of the template, the overrides and the content that they refer to.
    pub revision: Option<String>,
    /// The last revision that passed every wave, or that an undo has returned to.
    pub good_revision: Option<String>,
    /// The good revision before goodRevision, if an undo can still return to it.
    pub previous_revision: Option<String>,
    /// The revision that failed or was undone, for as long as it is not tried again.
    pub bad_revision: Option<String>,
    /// Whether an undo is in force.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    /// The last value of the annotation fitout.dev/retry that was acted on.
    pub last_handled_retry: Option<String>,
    /// The wave that the roll-out is at, or stopped at.
    pub wave: Option<String>,
    /// The clusters that are selected.
    pub total: Option<u32>,
    /// The clusters whose child is at the revision.
    pub updated: Option<u32>,
    /// The clusters whose child is Ready at the revision.
    pub ready: Option<u32>,
    /// The clusters on which the revision has failed, or for which it gives no valid child.
    pub failed: Option<u32>,
    /// The progress of each wave, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waves: Vec<WaveOverview>,
    /// The last ten revisions, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
}

/// One revision, and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    /// Its name.
    pub revision: String,
    /// The outcome of its last attempt. An undo can return to a revision that has Passed.
    pub outcome: Outcome,
    /// When that attempt began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    /// When it passed, failed, or was superseded or undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<String>,
    /// What changed since the revision before: the template, an input, or the version of a source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<String>,
    /// Why it failed or was undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Outcome {
    InProgress,
    Passed,
    Superseded,
    Failed,
    RolledBack,
    RollbackFailed,
    Undone,
}

/// Where one wave stands.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WaveOverview {
    /// Its name.
    pub name: String,
    /// Its state.
    pub state: WaveState,
    /// Whether it has been approved for this attempt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub approved: bool,
    /// Its clusters.
    pub total: u32,
    /// Those whose child is at the revision.
    pub updated: u32,
    /// Those whose child is Ready at the revision.
    pub ready: u32,
    /// Those on which the revision has failed, or for which it gives no valid child.
    pub failed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum WaveState {
    Pending,
    Empty,
    AwaitingApproval,
    Updating,
    Frozen,
    Unproven,
    Soaking,
    Done,
    Failed,
    RollingBack,
    RolledBack,
    RollbackFailed,
}

fn ten_minutes() -> Period {
    Period(SignedDuration::from_mins(10))
}

/// The two fields are declared only so that a rule can see them.
fn child_spec(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "properties": {
            "clusterRef": {
                "type": "object",
                "x-kubernetes-preserve-unknown-fields": true,
                "description": "Not allowed: each child gets its own.",
            },
            "suspend": {"type": "boolean", "description": "Not allowed: set it on a child, or on the FleetRollout."},
            "objects": {
                "type": "array",
                "description": "The inline objects of a ManagedResource. Secrets may not be among them.",
                "nullable": true,
                "maxItems": 5000,
                "items": {
                    "type": "object",
                    "x-kubernetes-preserve-unknown-fields": true,
                    "properties": {"apiVersion": {"type": "string"}, "kind": {"type": "string"}},
                    "x-kubernetes-validations": [{
                        "rule": "!has(self.kind) || self.kind != 'Secret' || has(self.apiVersion) && self.apiVersion != 'v1'",
                        "message": "a Secret may not be written inline: put its manifest in a Secret, and name that in secretRefs",
                    }],
                },
            },
        },
        "x-kubernetes-validations": [
            {"rule": "!has(self.clusterRef)", "message": "clusterRef is set for each child: remove it"},
            {"rule": "!has(self.suspend)", "message": "suspend is not rolled out: set it on a child, or on the FleetRollout"},
        ],
    })
}
