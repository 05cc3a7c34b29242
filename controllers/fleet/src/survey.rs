//! Looks at the clusters and their children.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use fitout_sdk::{Cache, Context, Reason, Result, Summary, names};

use crate::{
    blueprint::Blueprint,
    child::LiveChild,
    child_kind::ChildKind,
    copies::is_copy,
    plan::Selection,
    preflight::Preflight,
    references::Input,
    registration::{Access, Registration, Registrations, Tenure},
    rendering::Renderer,
    target::Target,
};

type Objects = BTreeMap<String, Arc<LiveChild>>;

pub struct Survey {
    pub targets: Vec<Target>,
    /// The children whose cluster has left the fleet.
    pub departed: Vec<Departed>,
    /// The copies of inputs that children name, those that were orphaned included.
    pub named_copies: Vec<Input>,
    /// By name, the objects that may be in the way of a new child.
    others: Objects,
    clusters: Cache<Registrations>,
}

pub struct Departed {
    pub cluster: String,
    pub child: Arc<LiveChild>,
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
    pub blueprint: &'a Arc<Blueprint>,
    pub may_adopt: bool,
}

impl Survey {
    /// Has the roll-out woken also by the labels that an earlier template goes by.
    pub fn follow_labels_of(&self, blueprint: Arc<Blueprint>, selection: Selection) {
        let key = move |Registration { name, labels, .. }: &Registration| {
            selection.wave(labels).map(|_| blueprint.key(name, labels))
        };
        self.clusters.wake_on(key);
    }
}

impl Surveyor<'_> {
    /// The targets' specs are not pinned yet, and they have none for the good revision.
    pub async fn survey(&self) -> Result<Survey> {
        let labelled = self.kind.labelled().await?;
        let named = labelled.iter().flat_map(|child| &child.inputs).filter(|input| is_copy(self.ctx, input));
        let named_copies = Vec::from_iter(BTreeSet::from_iter(named).into_iter().cloned());
        let (mut children, _) = self.by_cluster(labelled);
        let cache = self.watch_clusters().await?;
        let mut clusters = cache.confirmed("").await?;
        if clusters.is_empty() && !children.is_empty() {
            // The deletion guard would hold, but no watch event would follow a list that was wrongly empty.
            clusters = cache.confirmed("").await?;
        }
        let mut renderer = Renderer::new(self.blueprint, &self.kind.references);
        let staying = clusters.iter().filter(|cluster| cluster.tenure == Tenure::Registered);
        let mut targets: Vec<Target> = staying.filter_map(|cluster| self.target(cluster, &mut renderer)).collect();

        let mut others = BTreeMap::new();
        if targets.iter().any(|target| !children.contains_key(&target.cluster)) {
            (children, others) = self.by_cluster(self.all().await?);
        }
        for target in &mut targets {
            target.child = children.remove(&target.cluster);
            target.name = target.child.as_ref().map_or(&*target.name, |child| child.id.name()).to_owned();
        }

        let tenures = BTreeMap::from_iter(clusters.iter().map(|cluster| (&cluster.name, cluster.tenure)));
        let departed = children.into_iter().map(|(cluster, child)| {
            let cause = match tenures.get(&cluster) {
                Some(Tenure::Registered) => Departure::Unmatched,
                Some(Tenure::GivenUp) => Departure::GivenUp,
                _ if child.annotation(names::CLUSTER_ORPHANED).is_some() => Departure::GivenUp,
                _ => Departure::Deregistered,
            };
            Departed { cluster, child, cause }
        });
        Ok(Survey { targets, departed: departed.collect(), named_copies, others, clusters: cache })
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

    /// Any cluster's coming and going counts, for it may have a child left. All else counts only for those selected.
    async fn watch_clusters(&self) -> Result<Cache<Registrations>> {
        let cache = Registrations::open(self.ctx).await?;
        let (selection, blueprint) = (self.selection.clone(), self.blueprint.clone());
        cache.wake_on(move |Registration { name, labels, tenure, access }| {
            let selected = selection.wave(labels).map(|wave| (wave, access.clone(), blueprint.key(name, labels)));
            Some((*tenure, selected))
        });
        Ok(cache)
    }

    /// Of an object that cannot become a child, it matters only whether it is in the way.
    async fn all(&self) -> Result<Vec<Arc<LiveChild>>> {
        let (mark, may_adopt) = (self.ctx.owner_mark().to_owned(), self.may_adopt);
        let concern = move |other: &LiveChild| {
            let is_free = other.annotation(names::OWNER).is_none();
            let may_take = is_free && (may_adopt || other.annotation(names::KEPT_BY) == Some(&mark));
            Some((is_free, other.summary.cluster.clone(), may_take.then(|| other.clone())))
        };
        self.kind.all(concern).await
    }

    /// Our own objects by cluster, and the others by name.
    fn by_cluster(&self, objects: Vec<Arc<LiveChild>>) -> (Objects, Objects) {
        let is_own = |object: &Arc<LiveChild>| object.has_owner(self.ctx.owner_mark());
        let (own, others): (Vec<_>, Vec<_>) = objects.into_iter().partition(is_own);
        let own = own.into_iter().filter_map(|child| Some((child.summary.cluster.clone()?, child)));
        (own.collect(), others.into_iter().map(|other| (other.id.name().to_owned(), other)).collect())
    }

    fn target(&self, cluster: &Registration, renderer: &mut Renderer) -> Option<Target> {
        let Registration { name, labels, access: Access { is_reachable, is_suspended, freeze }, .. } = cluster;
        let wave = self.selection.wave(labels)?;
        let freeze = freeze.as_ref().filter(|freeze| freeze.is_active());
        freeze.iter().filter_map(|freeze| freeze.remaining()).for_each(|remaining| self.ctx.wake_after(remaining));
        Some(Target {
            is_suspended: *is_suspended,
            is_frozen: freeze.is_some(),
            wave,
            cluster: name.clone(),
            is_reachable: *is_reachable && !is_suspended,
            name: format!("{}-{name}", self.ctx.id().name()),
            child: None,
            spec: renderer.render(name, labels),
            good_spec: None,
            labels: labels.clone(),
        })
    }

    /// An object that is not ours has the name of this target's child.
    fn take_or_refuse(&self, target: &mut Target, other: Arc<LiveChild>) {
        let obstacle = match other.annotation(names::OWNER) {
            Some(_) => "has another owner. Give the FleetRollout another name",
            None if other.summary.cluster.as_ref() != Some(&target.cluster) => {
                "is for another cluster. Give the FleetRollout another name"
            }
            None if !self.may_adopt && other.annotation(names::KEPT_BY) != Some(self.ctx.owner_mark()) => {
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
