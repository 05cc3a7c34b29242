//! Looks at the clusters and their children.

use std::collections::{BTreeMap, BTreeSet};

use fitout_sdk::{Context, ObjectId, Phase, Reason, Result, Summary, checksum, names};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::{RENDERING, REVISION},
    blueprint::{Blueprint, Labels},
    child_kind::ChildKind,
    decision::{Child, ChildState, Member, Revision},
    plan::Selection,
    preflight::Preflight,
    report::excerpt,
};

/// The reasons with which a cluster, or a child on it, says that nothing can be applied there.
const DOWN: [Reason; 2] = [Reason::CLUSTER_UNREACHABLE, Reason::CLUSTER_CHANGED];

/// A selected cluster's place in the roll-out.
pub struct Seat {
    pub cluster: String,
    pub labels: Labels,
    pub wave: usize,
    is_reachable: bool,
    /// The name that its child has, or will have.
    pub name: String,
    pub child: Option<Value>,
    /// What the spec's revision renders for it, or why that is no valid child.
    pub spec: Result<Value, String>,
    /// What the last good revision renders for it.
    pub good_spec: Option<Value>,
}

pub struct Survey {
    pub seats: Vec<Seat>,
    /// Children whose cluster is being deleted.
    pub doomed: Vec<Value>,
    /// Suspended children whose cluster has left the fleet.
    pub stranded: Vec<ObjectId>,
}

pub struct Surveyor<'a> {
    pub ctx: &'a Context,
    pub kind: &'a ChildKind<'a>,
    pub selection: &'a Selection,
    pub blueprint: &'a Blueprint,
    pub good: Option<&'a Blueprint>,
    pub may_adopt: bool,
}

impl Surveyor<'_> {
    pub async fn survey(&self, preflight: &mut Preflight) -> Result<Survey> {
        let mut children = self.by_cluster(self.kind.labelled().await?).0;
        let mut clusters = self.clusters().await?;
        if clusters.is_empty() && !children.is_empty() {
            // The deletion guard would hold, but no event would tell that a wrong answer is past.
            clusters = self.clusters().await?;
        }
        let (leaving, staying): (Vec<_>, Vec<_>) = clusters.iter().partition(|cluster| is_deleting(cluster));
        let mut seats: Vec<Seat> = staying.iter().filter_map(|cluster| self.seat(cluster)).collect();

        let mut others = BTreeMap::new();
        if seats.iter().any(|seat| !children.contains_key(&seat.cluster)) {
            (children, others) = self.by_cluster(self.kind.all().await?);
        }
        for seat in &mut seats {
            seat.child = children.remove(&seat.cluster);
            seat.name = seat.child.as_ref().map_or(&*seat.name, name).to_owned();
        }
        if let Some(sample) = seats.iter().find(|seat| seat.child.is_none() && seat.can_be_rendered()) {
            let naming = preflight.naming(self.kind, sample).await?;
            for seat in seats.iter_mut().filter(|seat| seat.child.is_none()) {
                seat.name = naming.fit(&seat.name);
                if let Some(other) = others.remove(&seat.name) {
                    self.take_or_refuse(seat, other);
                }
            }
        }

        let leaving: BTreeSet<&str> = leaving.into_iter().map(name).collect();
        let staying: BTreeSet<&str> = staying.into_iter().map(name).collect();
        let mut survey = Survey { seats, doomed: Vec::new(), stranded: Vec::new() };
        for (cluster, child) in children {
            let was_given_up = annotation(&child, names::CLUSTER_ORPHANED).is_some() && !staying.contains(&*cluster);
            if Summary::of(&child).phase == Phase::Suspended {
                survey.stranded.push(ObjectId::in_json(&child));
            } else if (leaving.contains(&*cluster) || was_given_up) && !is_deleting(&child) {
                survey.doomed.push(child);
            }
        }
        Ok(survey)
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

    fn seat(&self, cluster: &Value) -> Option<Seat> {
        let labels = Labels::deserialize(&cluster["metadata"]["labels"]).unwrap_or_default();
        Some(Seat {
            wave: self.selection.wave(&labels)?,
            cluster: name(cluster).into(),
            is_reachable: cluster["status"]["reachable"] != false && !is_down(&Summary::of(cluster)),
            name: format!("{}-{}", self.ctx.id().name(), name(cluster)),
            child: None,
            spec: self.blueprint.render(name(cluster), &labels),
            good_spec: self.good.and_then(|good| good.render(name(cluster), &labels).ok()),
            labels,
        })
    }

    /// An object that is not ours has the name of this seat's child.
    fn take_or_refuse(&self, seat: &mut Seat, other: Value) {
        let obstacle = match annotation(&other, names::OWNER) {
            Some(_) => "has another owner. Remove it there, or give the FleetRollout another name",
            None if Summary::of(&other).cluster.as_ref() != Some(&seat.cluster) => {
                "is for another cluster. Delete it, or give the FleetRollout another name"
            }
            None if !self.may_adopt => "has no owner mark. Set spec.adopt to take it over, or delete it",
            None => return seat.child = Some(other),
        };
        (seat.spec, seat.good_spec) = (Err(format!("{} exists and {obstacle}", self.kind.id(&seat.name))), None);
    }

    /// All that the decision needs to know of a seat.
    pub fn member(&self, seat: &Seat) -> Member {
        let summary = seat.child.as_ref().map(Summary::of);
        let child = seat.child.as_ref().zip(summary.as_ref()).map(|(child, summary)| {
            let revision = Revision(annotation(child, REVISION).unwrap_or_default().into());
            let is_outdated = self.spec_at(seat, &revision).is_some_and(|spec| !seat.is_rendered(spec));
            Child { revision, is_outdated, state: state(child, summary) }
        });
        Member {
            name: seat.cluster.clone(),
            wave: seat.wave,
            is_reachable: seat.is_reachable && !summary.as_ref().is_some_and(is_down),
            fault: seat.spec.as_ref().err().cloned(),
            fits_good: seat.good_spec.is_some(),
            child,
        }
    }

    /// What one of the two revisions that can be rendered gives a seat.
    pub fn spec_at<'s>(&self, seat: &'s Seat, revision: &Revision) -> Option<&'s Value> {
        let good = || seat.good_spec.as_ref().filter(|_| self.good.is_some_and(|good| good.revision == *revision));
        seat.spec.as_ref().ok().filter(|_| self.blueprint.revision == *revision).or_else(good)
    }
}

impl Seat {
    /// Whether its child was last written with this spec.
    pub fn is_rendered(&self, spec: &Value) -> bool {
        self.child.as_ref().and_then(|child| annotation(child, RENDERING)) == Some(&checksum(spec))
    }

    fn can_be_rendered(&self) -> bool {
        self.spec.is_ok() || self.good_spec.is_some()
    }
}

fn state(child: &Value, summary: &Summary) -> ChildState {
    let message = || excerpt(&format!("{}: {}", summary.reason, summary.message));
    match summary.phase {
        Phase::Suspended => ChildState::Suspended,
        _ if is_deleting(child) => ChildState::Terminating,
        Phase::Stalled => ChildState::Stalled(message()),
        Phase::Reconciling => ChildState::Unready(message()),
        Phase::Ready => {
            let mut conditions = child["status"]["conditions"].as_array().into_iter().flatten();
            let since =
                conditions.find(|one| one["type"] == "Ready").and_then(|one| one["lastTransitionTime"].as_str());
            ChildState::Ready(since.unwrap_or_default().into())
        }
    }
}

fn is_down(summary: &Summary) -> bool {
    DOWN.iter().any(|reason| reason.as_str() == summary.reason)
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

fn is_deleting(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}
