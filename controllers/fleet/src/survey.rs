//! Looks at the clusters and their children.

use std::collections::BTreeMap;

use fitout_sdk::{Context, Freeze, Reason, Result, Summary, names};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    blueprint::{Blueprint, Labels},
    child_kind::ChildKind,
    copies::is_copy,
    plan::Selection,
    preflight::Preflight,
    references::Input,
    target::Target,
};

/// The reasons with which a cluster, or a child on it, says that nothing can be applied there.
const DOWN: [Reason; 2] = [Reason::CLUSTER_UNREACHABLE, Reason::CLUSTER_CHANGED];

pub struct Survey {
    pub targets: Vec<Target>,
    /// The children whose cluster has left the fleet.
    pub departed: Vec<Departed>,
    /// The copies of inputs that children name, those that were orphaned included.
    pub named_copies: Vec<Input>,
    /// By name, the objects that may be in the way of a new child.
    others: BTreeMap<String, Value>,
}

pub struct Departed {
    pub cluster: String,
    pub child: Value,
    pub cause: Departure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Departure {
    Unmatched,
    /// Its `TargetCluster` is being deleted, or is gone.
    Deregistered,
    /// It was deleted with `Orphan`, which asks that the cluster be left as it is.
    GivenUp,
}

pub struct Surveyor<'a> {
    pub ctx: &'a Context,
    pub kind: &'a ChildKind<'a>,
    pub selection: &'a Selection,
    pub blueprint: &'a Blueprint,
    pub may_adopt: bool,
}

impl Surveyor<'_> {
    /// The targets' specs are not pinned yet, and they have none for the good revision.
    pub async fn survey(&self) -> Result<Survey> {
        let labelled = self.kind.labelled().await?;
        let named = self.kind.references.needs(labelled.iter().map(|child| &child["spec"])).inputs;
        let named_copies = named.into_iter().filter(|input| is_copy(self.ctx, input)).collect();
        let (mut children, _) = self.by_cluster(labelled);
        let mut clusters = self.clusters().await?;
        if clusters.is_empty() && !children.is_empty() {
            // The deletion guard would hold, but no watch event would follow a list that was wrongly empty.
            clusters = self.clusters().await?;
        }
        let staying = clusters.iter().filter(|cluster| !is_deleting(cluster));
        let mut targets: Vec<Target> = staying.filter_map(|cluster| self.target(cluster)).collect();

        let mut others = BTreeMap::new();
        if targets.iter().any(|target| !children.contains_key(&target.cluster)) {
            (children, others) = self.by_cluster(self.kind.all().await?);
        }
        for target in &mut targets {
            target.child = children.remove(&target.cluster);
            target.name = target.child.as_ref().map_or(&*target.name, name).to_owned();
        }

        let clusters: BTreeMap<&str, &Value> = clusters.iter().map(|cluster| (name(cluster), cluster)).collect();
        let departed = children.into_iter().map(|(cluster, child)| {
            let cause = match clusters.get(&*cluster) {
                Some(registered) if !is_deleting(registered) => Departure::Unmatched,
                Some(deleted) if deleted["spec"]["deletionPolicy"] == "Orphan" => Departure::GivenUp,
                _ if annotation(&child, names::CLUSTER_ORPHANED).is_some() => Departure::GivenUp,
                _ => Departure::Deregistered,
            };
            Departed { cluster, child, cause }
        });
        Ok(Survey { targets, departed: departed.collect(), named_copies, others })
    }

    /// Finds a name for each child that is yet to be created.
    pub async fn name_children(&self, survey: &mut Survey, preflight: &mut Preflight) -> Result<()> {
        let Survey { targets, others, .. } = survey;
        let sample = targets.iter().find(|target| target.child.is_none() && target.can_be_rendered());
        let Some(sample) = sample else { return Ok(()) };
        let naming = preflight.naming(self.kind, sample).await?;
        for target in targets.iter_mut().filter(|target| target.child.is_none()) {
            target.name = naming.fit(&target.name);
            if let Some(other) = others.remove(&target.name) {
                self.take_or_refuse(target, other);
            }
        }
        Ok(())
    }

    async fn clusters(&self) -> Result<Vec<Value>> {
        self.ctx.hub().list_json("fitout.dev/v1alpha1", "TargetCluster", self.ctx.id().namespace(), "").await
    }

    /// Our own objects by cluster, and the others by name.
    fn by_cluster(&self, objects: Vec<Value>) -> (BTreeMap<String, Value>, BTreeMap<String, Value>) {
        let (own, others): (Vec<_>, Vec<_>) = objects.into_iter().partition(|object| self.ctx.owns(object));
        let own = own.into_iter().filter_map(|child| Some((Summary::of(&child).cluster?, child)));
        (own.collect(), others.into_iter().map(|other| (name(&other).to_owned(), other)).collect())
    }

    fn target(&self, cluster: &Value) -> Option<Target> {
        let labels = Labels::deserialize(&cluster["metadata"]["labels"]).unwrap_or_default();
        let freeze = Freeze::deserialize(&cluster["spec"]["freeze"]).ok().filter(Freeze::is_active);
        freeze.iter().filter_map(Freeze::remaining).for_each(|remaining| self.ctx.wake_after(remaining));
        let is_suspended = cluster["spec"]["suspend"] == true;
        Some(Target {
            is_suspended,
            is_frozen: freeze.is_some(),
            wave: self.selection.wave(&labels)?,
            cluster: name(cluster).into(),
            is_reachable: !is_suspended && cluster["status"]["reachable"] != false && !is_down(&Summary::of(cluster)),
            name: format!("{}-{}", self.ctx.id().name(), name(cluster)),
            child: None,
            spec: self.blueprint.render(name(cluster), &labels),
            good_spec: None,
            labels,
        })
    }

    /// An object that is not ours has the name of this target's child.
    fn take_or_refuse(&self, target: &mut Target, other: Value) {
        let obstacle = match annotation(&other, names::OWNER) {
            Some(_) => "has another owner. Give the FleetRollout another name",
            None if Summary::of(&other).cluster.as_ref() != Some(&target.cluster) => {
                "is for another cluster. Give the FleetRollout another name"
            }
            None if !self.may_adopt && annotation(&other, names::KEPT_BY) != Some(self.ctx.owner_mark()) => {
                "has no owner mark. Set spec.adopt to take it over"
            }
            None => {
                target.child = Some(other);
                return;
            }
        };
        target.spec = Err(format!("{} exists and {obstacle}", self.kind.id(&target.name)));
        target.good_spec = None;
    }
}

pub fn is_in_conflict(summary: &Summary) -> bool {
    summary.reason == Reason::CONFLICT.as_str()
}

pub fn is_down(summary: &Summary) -> bool {
    DOWN.iter().any(|reason| reason.as_str() == summary.reason)
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

pub fn is_deleting(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}
