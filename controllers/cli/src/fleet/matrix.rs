//! Every component on every cluster.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::entry::Labels;
use super::placement::Sources;
use super::{Entry, Filter, Fleet, Placement, State};

/// The row of the objects that have no `clusterRef`. Its namespace is empty.
pub const HUB: &str = "hub";

#[derive(Serialize)]
pub struct Matrix {
    pub components: Vec<String>,
    pub clusters: Vec<ClusterRow>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterRow {
    pub namespace: String,
    pub name: String,
    /// That of the cluster itself.
    pub state: State,
    pub message: Option<String>,
    pub command: Option<String>,
    pub kubernetes_version: Option<String>,
    pub labels: Labels,
    pub notes: Vec<String>,
    pub components: Vec<Placement>,
}

impl Fleet {
    pub fn matrix(&self, filter: &Filter) -> Matrix {
        let mut places = BTreeMap::<(&str, &str), Vec<&Entry>>::new();
        for entry in self.entries().filter(|entry| entry.is_cluster() || entry.component.is_some()) {
            let place = entry.cluster.as_deref().map_or(("", HUB), |cluster| (entry.id.namespace(), cluster));
            places.entry(place).or_default().push(entry);
        }
        let rollouts = Vec::from_iter(self.rollouts());
        let rows = places.into_iter().filter_map(|(place, entries)| self.row(place, &entries, &rollouts, filter));
        let clusters = Vec::from_iter(rows);
        let components = BTreeSet::from_iter(clusters.iter().flat_map(|row| &row.components).map(|it| &it.component));
        Matrix { components: components.into_iter().cloned().collect(), clusters }
    }

    fn row(&self, place: (&str, &str), entries: &[&Entry], rollouts: &[&Entry], filter: &Filter) -> Option<ClusterRow> {
        let (namespace, name) = place;
        let cluster = entries.iter().copied().find(|entry| entry.is_cluster());
        let admitted = entries.iter().filter(|entry| filter.admits(entry, cluster));
        let mut components = Vec::from_iter(admitted.filter_map(|entry| self.placement(entry)));
        let is_admitted = cluster.is_some_and(|cluster| filter.admits_cluster(cluster));
        for rollout in rollouts.iter().filter(|rollout| is_admitted && rollout.id.namespace() == namespace) {
            let sources = Sources { object: None, cluster, rollout: Some(rollout) };
            let has_child = entries.iter().any(|it| it.component.is_some() && it.parent.as_ref() == Some(&rollout.id));
            let kind = rollout.rollout.as_ref().map_or("", |rollout| &rollout.kind);
            let would_be_seen =
                !self.faults.contains_key(kind) && filter.kind.as_ref().is_none_or(|it| it.kind == kind);
            if !has_child && would_be_seen && sources.wave().is_some() {
                components.push(sources.placement(rollout.id.name(), self));
            }
        }
        if components.is_empty() && !is_admitted {
            return None;
        }
        components.sort_by(|a, b| a.component.cmp(&b.component));
        let (state, wait) = match cluster {
            Some(cluster) => (cluster.state(), cluster.wait()),
            None if namespace.is_empty() => (State::Ready, None),
            None => (State::Unknown, Some(("it is not registered, or you may not list TargetClusters".into(), None))),
        };
        let (message, command) = wait.unzip();
        // The message says so already.
        let is_freeze =
            |note: &String| cluster.and_then(Entry::active_freeze).is_some_and(|it| it.to_string() == *note);
        Some(ClusterRow {
            namespace: namespace.into(),
            name: name.into(),
            state,
            message,
            command: command.flatten(),
            kubernetes_version: cluster.and_then(|cluster| cluster.summary.applied_version.clone()),
            labels: cluster.map(|cluster| cluster.labels.clone()).unwrap_or_default(),
            notes: cluster.iter().flat_map(|it| &it.notes).filter(|note| !is_freeze(note)).cloned().collect(),
            components,
        })
    }
}

impl ClusterRow {
    /// The most pressing state of the cluster and all that is on it.
    pub fn worst(&self) -> State {
        self.components.iter().map(|placement| placement.state).fold(self.state, State::min)
    }
}
