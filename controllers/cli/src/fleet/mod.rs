//! The one model of the fleet, on which `status`, `why`, `tree` and the web page all draw.
//!
//! A [`Fleet`] holds a small [`Entry`] for each fitout object. All else here is worked out from those, with no request,
//! except that a [`tree`] reads what was applied.

mod entry;
mod feed;
mod filter;
mod matrix;
mod peers;
mod placement;
mod rollout;
pub mod tree;
mod waiting;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use fitout_sdk::{ObjectId, names};
use futures::future;
use kube::api::ApiResource;

pub use self::entry::{Entry, Name, State};
pub use self::feed::Feed;
pub use self::filter::{Filter, parse_selector};
pub use self::matrix::{ClusterRow, HUB, Matrix};
pub use self::placement::Placement;
pub use self::rollout::Wave;
use crate::diagnostic::Diagnostic;
use crate::hub::Hub;

const CLUSTER: &str = "TargetCluster";
const ROLLOUT: &str = "FleetRollout";

#[derive(Default)]
pub struct Fleet {
    entries: BTreeMap<ObjectId, Arc<Entry>>,
    /// For each roll-out. Worked out when first needed.
    peers: OnceLock<BTreeMap<ObjectId, peers::Peers>>,
    /// Why the entries of a kind are missing or out of date.
    pub faults: BTreeMap<String, Diagnostic>,
}

impl Fleet {
    /// Lists these kinds once. One that cannot be listed is among the faults.
    pub async fn load(hub: &Hub, kinds: &[ApiResource], namespace: Option<&str>) -> Self {
        let list = async |kind| {
            let (_, objects) = hub.list_widely(kind, namespace).await?;
            Ok(Vec::from_iter(objects.into_iter().map(Entry::of)))
        };
        let mut fleet = Self::default();
        for (kind, list) in kinds.iter().zip(future::join_all(kinds.iter().map(list)).await) {
            match list {
                Ok(entries) => fleet.entries.extend(entries.into_iter().map(|entry| (entry.id.clone(), entry))),
                Err(fault) => _ = fleet.faults.insert(kind.kind.clone(), fault),
            }
        }
        fleet
    }

    /// Whether the objects of other kinds are judged by this one's.
    pub fn is_context(kind: &ApiResource) -> bool {
        kind.group == names::GROUP && [CLUSTER, ROLLOUT].contains(&kind.kind.as_str())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(AsRef::as_ref)
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Entry> {
        self.entries.get(id).map(AsRef::as_ref)
    }

    pub fn rollouts(&self) -> impl Iterator<Item = &Entry> {
        self.entries().filter(|entry| entry.rollout.is_some())
    }

    /// The `TargetCluster` that an object is on, or is.
    pub fn cluster_of(&self, entry: &Entry) -> Option<&Entry> {
        self.get(&own_id(CLUSTER, entry.id.namespace(), entry.cluster.as_deref()?))
    }

    fn rollout_of(&self, entry: &Entry) -> Option<&Entry> {
        self.get(entry.parent.as_ref()?).filter(|parent| parent.rollout.is_some())
    }
}

/// The id of an object of one of fitout's own kinds.
fn own_id(kind: &str, namespace: &str, name: &str) -> ObjectId {
    ObjectId::new(&format!("{}/v1alpha1", names::GROUP), kind, namespace, name)
}
