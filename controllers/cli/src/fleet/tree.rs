//! From a fitout object down to each object that it applied, as its cluster has that now.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fitout_sdk::{Cluster, Health, ObjectId, Summary};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use serde::Serialize;

use super::{Entry, Filter, Fleet, Name, State};
use crate::diagnostic::Result;

const OWNERS_AT_ONCE: usize = 8;
const READS_AT_ONCE: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub name: Name,
    /// Whether it is a fitout object, and so has a tree of its own.
    pub fitout: bool,
    /// The cluster that a fitout object applies to, or that an applied object is on. `None` is the hub.
    pub cluster: Option<String>,
    pub wave: Option<String>,
    pub state: State,
    pub version: Option<String>,
    pub message: Option<String>,
    pub children: Vec<Node>,
}

/// The fitout objects of a tree. It owns all that it needs, so the fleet may change while the clusters are read.
pub struct Outline {
    node: Node,
    below: Vec<Outline>,
    /// Why its cluster is not asked.
    outage: Option<String>,
    /// Whether what it applied is read. Besides its children, a roll-out has only its own records.
    is_open: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The fitout objects below the first are listed, and not what they applied.
    One,
    All,
}

/// Reads applied objects with the caller's rights.
pub struct Reader<'a> {
    pub hub: &'a Cluster,
    /// The credential plugins that a target's kubeconfig may run.
    pub programs: &'a [String],
}

impl Fleet {
    pub fn outline(&self, root: &Entry, depth: Depth, filter: &Filter) -> Outline {
        let mut families = BTreeMap::<&ObjectId, Vec<&Entry>>::new();
        for entry in self.entries().filter(|entry| entry.id != root.id) {
            entry.parent.iter().for_each(|parent| families.entry(parent).or_default().push(entry));
        }
        // Each object has one parent, so with the root left out no object can be met twice.
        let below = |entry: &Entry| families.get(&entry.id).cloned().unwrap_or_default();
        self.branch(root, Some(depth), &below, filter)
    }

    fn branch<'a>(
        &self,
        entry: &Entry,
        depth: Option<Depth>,
        below: &impl Fn(&Entry) -> Vec<&'a Entry>,
        filter: &Filter,
    ) -> Outline {
        let mut members = if depth.is_some() { below(entry) } else { Vec::new() };
        members.retain(|member| member.cluster.is_none() || filter.admits(member, self.cluster_of(member)));
        let deeper = depth.filter(|depth| *depth == Depth::All);
        let mut below = Vec::from_iter(members.into_iter().map(|member| self.branch(member, deeper, below, filter)));
        below.sort_by_key(|it| entry.waves.iter().position(|wave| Some(&wave.name) == it.node.wave.as_ref()));
        let (state, version, message, wave) = match self.placement(entry) {
            Some(it) => (it.state, it.runs.short, it.waits_for, it.wave),
            None => (entry.state(), entry.summary.applied_version.clone(), entry.wait().map(|(text, _)| text), None),
        };
        let (name, cluster) = ((&entry.id).into(), entry.summary.cluster.clone());
        Outline {
            node: Node { name, fitout: true, cluster, wave, state, version, message, children: Vec::new() },
            outage: (state == State::Unreachable).then(|| "its cluster is out of reach".into()),
            is_open: depth.is_some() && entry.rollout.is_none(),
            below,
        }
    }
}

impl Reader<'_> {
    pub fn fill(&self, Outline { mut node, below, outage, is_open }: Outline) -> BoxFuture<'_, Result<Node>> {
        let filling = async move {
            let branches = Vec::from_iter(below.into_iter().map(|branch| self.fill(branch)));
            for branch in stream::iter(branches).buffered(OWNERS_AT_ONCE).collect::<Vec<_>>().await {
                node.children.push(branch?);
            }
            if !is_open {
                return Ok(node);
            }
            let owner = self.hub.get_json(&node.name.id()).await?.unwrap_or_default();
            let mut applied = Summary::inventory_by_cluster(&owner).unwrap_or_else(|error| {
                node.message = Some(error.to_string());
                Vec::new()
            });
            // A fitout object on the hub is in the outline, unless it was filtered out or may not be listed.
            applied.retain(|(cluster, id)| cluster.is_some() || id.group() != fitout_sdk::names::GROUP);
            let target = match (applied.iter().find_map(|(cluster, _)| cluster.as_deref()), outage) {
                (None, _) => Ok(self.hub.clone()),
                (_, Some(outage)) => Err(outage),
                (Some(name), None) => in_time(self.hub.visit(&node.name.namespace, name, self.programs)).await,
            };
            let hub = Ok(self.hub.clone());
            let read = |(cluster, id): (Option<String>, ObjectId)| {
                leaf(if cluster.is_some() { &target } else { &hub }, cluster, id)
            };
            let leaves = Vec::from_iter(applied.into_iter().map(read));
            let mut leaves = stream::iter(leaves).buffered(READS_AT_ONCE).collect::<Vec<_>>().await;
            let held = BTreeSet::from_iter(Summary::held_deletion(&owner).into_iter().flat_map(|held| held.objects));
            for leaf in leaves.iter_mut().filter(|leaf| held.contains(&leaf.name.id())) {
                (leaf.state, leaf.message) = (State::Leaving, Some("its deletion waits for `fitout confirm`".into()));
            }
            node.children.extend(leaves);
            Ok(node)
        };
        filling.boxed()
    }
}

async fn leaf(place: &Result<Cluster, String>, cluster: Option<String>, id: ObjectId) -> Node {
    let (state, message) = match place {
        _ if (id.group(), id.kind()) == ("", "Secret") => (State::Unread, None),
        Err(fault) => (State::Unknown, Some(fault.clone())),
        Ok(place) => match in_time(place.get_json(&id)).await.map(|live| live.as_ref().map(Health::of)) {
            Ok(Some(Health::Healthy)) => (State::Ready, None),
            Ok(Some(Health::Progressing(why))) => (State::Reconciling, Some(why)),
            Ok(Some(Health::Failed(why))) => (State::Stalled, Some(why)),
            Ok(None) => (State::Missing, Some("it is not on the cluster".into())),
            Err(fault) => (State::Unknown, Some(fault)),
        },
    };
    Node { name: (&id).into(), fitout: false, cluster, wave: None, state, version: None, message, children: Vec::new() }
}

async fn in_time<T>(request: impl Future<Output = fitout_sdk::Result<T>>) -> Result<T, String> {
    match tokio::time::timeout(PATIENCE, request).await {
        Ok(answer) => answer.map_err(|error| error.to_string()),
        Err(_) => Err(format!("its cluster gave no answer in {} s", PATIENCE.as_secs())),
    }
}
