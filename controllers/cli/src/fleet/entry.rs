//! What the model keeps of one fitout object. It holds no manifests and no values.

use std::collections::BTreeMap;
use std::sync::Arc;

use fitout_region::REGION_LABEL;
use fitout_sdk::{Attention, Freeze, Need, ObjectId, Phase, Summary, names};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rollout::{REVISION, Rollout, Wave};
use super::{CLUSTER, ROLLOUT, own_id};
use crate::hub::text;

/// The kinds that arrange others, and run nowhere themselves.
const ARRANGING: [&str; 5] = [CLUSTER, ROLLOUT, "ClusterDiscovery", "Notifier", "Region"];
const RESOLVE_ONLY: &str = "fitout.dev/resolve-only";

pub type Labels = BTreeMap<String, String>;

/// Where something stands, with the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum State {
    Unreachable,
    Stalled,
    RolledBack,
    Missing,
    Leaving,
    Behind,
    Reconciling,
    Suspended,
    Frozen,
    Unknown,
    /// Of a Secret, which is never read.
    Unread,
    Ready,
}

/// An object's id, as results give it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Name {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

pub struct Entry {
    pub id: ObjectId,
    pub resource_version: String,
    pub labels: Labels,
    /// The `TargetCluster` that it is on, or is.
    pub cluster: Option<String>,
    pub summary: Summary,
    /// Whether its status is for its present spec.
    pub is_observed: bool,
    pub notes: Vec<String>,
    pub attention: Option<Attention>,
    /// The roll-out, region or other fitout object that made it.
    pub parent: Option<ObjectId>,
    /// Its column in the matrix, if it runs anywhere.
    pub component: Option<String>,
    /// The revision of its roll-out that it was made from.
    pub revision: Option<String>,
    pub freeze: Option<Freeze>,
    pub waves: Vec<Wave>,
    pub rollout: Option<Box<Rollout>>,
}

impl Entry {
    /// Of the spec, it reads only the fields of [`SpecFields`](super::feed::SpecFields).
    pub fn of(object: Value) -> Arc<Self> {
        let (id, summary) = (ObjectId::in_json(&object), Summary::of(&object));
        let (meta, status) = (&object["metadata"], &object["status"]);
        let is = |kind: &str| id.group() == names::GROUP && id.kind() == kind;
        let parent = parent(&id, meta);
        let is_placed = !ARRANGING.into_iter().any(is) && meta["annotations"][RESOLVE_ONLY].is_null();
        let component = match (&parent, object["spec"]["service"].as_str()) {
            (Some(parent), _) if parent.kind() == ROLLOUT => parent.name().to_owned(),
            (_, Some(service)) if is("ServiceManifest") => service.to_owned(),
            _ => component(&id, summary.cluster.as_deref()),
        };
        Arc::new(Self {
            resource_version: text(&meta["resourceVersion"]).into(),
            labels: Labels::deserialize(&meta["labels"]).unwrap_or_default(),
            cluster: if is(CLUSTER) { Some(id.name().into()) } else { summary.cluster.clone() },
            is_observed: status["observedGeneration"] == meta["generation"],
            notes: Vec::deserialize(&status["notes"]).unwrap_or_default(),
            attention: Attention::of(&object),
            component: is_placed.then_some(component),
            revision: meta["annotations"][REVISION].as_str().map(Into::into),
            freeze: Freeze::deserialize(&object["spec"]["freeze"]).ok().filter(|_| is(CLUSTER)),
            waves: Vec::deserialize(&status["waves"]).unwrap_or_default(),
            rollout: is(ROLLOUT).then(|| Rollout::of(&object, &summary).into()),
            parent,
            summary,
            id,
        })
    }

    pub fn is_cluster(&self) -> bool {
        self.id.group() == names::GROUP && self.id.kind() == CLUSTER
    }

    pub fn active_freeze(&self) -> Option<&Freeze> {
        self.freeze.as_ref().filter(|freeze| freeze.is_active())
    }

    /// By its own status alone.
    pub fn state(&self) -> State {
        match (self.attention.as_ref().map(|attention| attention.need), self.summary.phase) {
            (Some(Need::ClusterLost), _) => State::Unreachable,
            (Some(Need::RolledBack), _) => State::RolledBack,
            (_, Phase::Suspended) => State::Suspended,
            (_, Phase::Stalled) => State::Stalled,
            _ if self.active_freeze().is_some() => State::Frozen,
            (_, Phase::Reconciling) => State::Reconciling,
            (_, Phase::Ready) => State::Ready,
        }
    }

    /// The command that does `verb` to this object.
    pub fn command(&self, verb: &str) -> String {
        let (id, kind) = (&self.id, self.id.kind().to_lowercase());
        let kind = if id.group() == names::GROUP { kind } else { format!("{kind}.{}", id.group()) };
        format!("fitout {verb} {kind}/{} -n {}", id.name(), id.namespace())
    }
}

fn parent(id: &ObjectId, meta: &Value) -> Option<ObjectId> {
    let mark = Vec::from_iter(text(&meta["annotations"][names::OWNER]).split('/'));
    match (&mark[..], meta["labels"][REGION_LABEL].as_str()) {
        ([_, kind, namespace, name], _) => Some(own_id(kind, namespace, name)),
        (_, Some(region)) if id.kind() != "Region" => Some(own_id("Region", id.namespace(), region)),
        _ => None,
    }
}

/// An object's name without its cluster's, so that `logs-east` and `logs-west` share a column.
fn component(id: &ObjectId, cluster: Option<&str>) -> String {
    let (name, cluster) = (id.name(), cluster.unwrap_or(super::HUB));
    if name == cluster {
        return id.kind().to_lowercase();
    }
    let without_end = name.strip_suffix(cluster).and_then(|rest| rest.strip_suffix('-'));
    without_end.or_else(|| name.strip_prefix(cluster)?.strip_prefix('-')).unwrap_or(name).into()
}

impl From<&ObjectId> for Name {
    fn from(id: &ObjectId) -> Self {
        let [api_version, kind, namespace, name] =
            [id.api_version(), id.kind(), id.namespace(), id.name()].map(String::from);
        Self { api_version, kind, namespace, name }
    }
}

impl Name {
    pub fn id(&self) -> ObjectId {
        ObjectId::new(&self.api_version, &self.kind, &self.namespace, &self.name)
    }
}
