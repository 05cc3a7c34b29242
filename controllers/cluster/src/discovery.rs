//! Keeps a `TargetCluster`, and a copy of the kubeconfig, for each `Cluster` of Cluster API.

use std::collections::{BTreeMap, BTreeSet};

use fitout_sdk::{
    Context, Desired, Error, ObjectId, Projection, Rbac, Reason, Reconciler, Result, TargetCluster, names,
};
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{ClusterDiscovery, ClusterDiscoverySpec, Discovered};

const GROUP: &str = "cluster.x-k8s.io";
const CRD: &str = "clusters.cluster.x-k8s.io";
const KEY: &str = "value";

/// What is kept of each `Cluster`. Its status, which changes all the time, concerns no discovery.
#[derive(Clone, PartialEq)]
struct Found {
    id: ObjectId,
    labels: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Labelled;

impl Projection for Labelled {
    type Kept = Found;

    const ONLY_METADATA: bool = true;

    fn project(&self, cluster: &Value) -> Found {
        let labels = BTreeMap::deserialize(&cluster["metadata"]["labels"]).unwrap_or_default();
        Found { id: ObjectId::in_json(cluster), labels }
    }
}

pub struct Discoveries;

impl Reconciler for Discoveries {
    type Kind = ClusterDiscovery;

    const GUARDS_DELETION: bool = true;

    fn rbac(&self) -> Rbac {
        Rbac::default().read(GROUP, &["clusters"]).manage("", &["secrets"]).manage(names::GROUP, &["targetclusters"])
    }

    async fn reconcile(&self, ClusterDiscovery { spec, .. }: &ClusterDiscovery, ctx: &Context) -> Result<()> {
        if !ctx.is_admin() {
            let message = format!(
                "it copies credentials from other namespaces, and {} is not an admin namespace. Move it to one",
                ctx.id().namespace()
            );
            return Err(Error::stalled(Reason::FORBIDDEN, message));
        }
        let mut desired = Desired::default();
        desired.guard_deletions();
        let by_name = select(spec, ctx, &mut desired).await?;
        ctx.set_status(&Discovered { clusters: by_name.values().map(Vec::len).sum::<usize>().try_into().ok() });

        let mut faults = Vec::new();
        for (name, mut namesakes) in by_name {
            let id = ObjectId::of::<TargetCluster>(ctx.id().namespace(), &name);
            if namesakes.len() > 1 {
                let all = Vec::from_iter(namesakes.iter().map(source)).join(" and ");
                let message = format!(
                    "the Clusters {all} would both be {id}. Select one of them in another namespace's ClusterDiscovery"
                );
                faults.push(Error::stalled(Reason::CONFLICT, message));
                // A newcomer must not take the name from the one that has it, or stop its kubeconfig from being renewed.
                let registered = ctx.hub().get_json(&id).await?.unwrap_or_default();
                namesakes.retain(|it| registered["metadata"]["annotations"][names::DISCOVERED_FROM] == source(it));
            }
            match namesakes.first() {
                Some(cluster) => register(cluster, id, ctx, &mut desired).await?,
                None => postpone(id, "its name is ambiguous", ctx, &mut desired),
            }
        }
        // Whether a cluster answers is for its TargetCluster to say.
        faults.extend(ctx.apply(desired).await?.written().err());
        Error::gravest(faults).map_or(Ok(()), Err)
    }
}

/// The selected Clusters, by name.
async fn select(
    spec: &ClusterDiscoverySpec,
    ctx: &Context,
    desired: &mut Desired,
) -> Result<BTreeMap<String, Vec<Found>>> {
    let selector = Selector::try_from(spec.cluster_selector.clone()).map_err(|error| {
        let remedy = "Use the operator In or NotIn with values, or Exists or DoesNotExist";
        Error::stalled(Reason::INVALID_SPEC, format!("spec.clusterSelector: {error}. {remedy}"))
    })?;
    let hub = ctx.hub();
    let missing = || {
        let message = format!("the CRD {CRD} is missing or being deleted. Install Cluster API on the hub");
        Error::waiting(Reason::DEPENDENCY_NOT_READY, message)
    };
    let version = hub.served_version(GROUP, "Cluster").await?.ok_or_else(missing)?;
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for namespace in BTreeSet::from_iter(&spec.namespaces) {
        let (cache, wanted) = (hub.cache(Labelled, &version, "Cluster", namespace).await?, selector.clone());
        cache.wake_on(move |cluster| wanted.matches(&cluster.labels).then(|| cluster.labels.clone()));
        let clusters = cache.confirmed(&selector.to_string()).await?;
        if clusters.is_empty() {
            desired.empty_input(format!("the list of Clusters in {namespace}"));
        }
        for cluster in clusters {
            by_name.entry(cluster.id.name().to_owned()).or_default().push(Found::clone(&cluster));
        }
    }
    // Asked after the lists, which get shorter while the CRD takes its objects along.
    if hub.is_crd_deleted(CRD).await? {
        return Err(missing());
    }
    if by_name.is_empty() {
        desired.confirm_deletions("no Cluster is selected");
    }
    Ok(by_name)
}

async fn register(cluster: &Found, id: ObjectId, ctx: &Context, desired: &mut Desired) -> Result<()> {
    let found = &cluster.id;
    let secret = ctx.hub().secret(found.namespace(), &format!("{}-kubeconfig", found.name())).await;
    let kubeconfig = match secret.and_then(|secret| secret.require(KEY).cloned()) {
        Err(error) if error.reason() == Reason::SECRET_NOT_FOUND => {
            ctx.note(format!("{found} has no kubeconfig yet"));
            postpone(id, "it has no kubeconfig", ctx, desired);
            return Ok(());
        }
        kubeconfig => kubeconfig?,
    };
    let mut labels = cluster.labels.clone();
    labels.retain(|key, _| !key.starts_with("fitout.dev/"));
    let copy = copy_of(&id, ctx);
    desired.on_hub(
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": copy.name()}, "data": {KEY: kubeconfig}}),
    );
    desired.on_hub(json!({
        "apiVersion": id.api_version(),
        "kind": id.kind(),
        "metadata": {"name": id.name(), "labels": labels, "annotations": {names::DISCOVERED_FROM: source(cluster)}},
        "spec": {"kubeconfigSecretRef": {"name": copy.name()}},
    }));
    Ok(())
}

/// Leaves a registration as it is, or absent.
fn postpone(id: ObjectId, because: &str, ctx: &Context, desired: &mut Desired) {
    desired.pending_on_hub(copy_of(&id, ctx), because).pending_on_hub(id, because);
}

/// Not `NAME-kubeconfig`, which Cluster API has taken if it shares the namespace.
fn copy_of(cluster: &ObjectId, ctx: &Context) -> ObjectId {
    ObjectId::new("v1", "Secret", cluster.namespace(), &format!("{}.{}.kubeconfig", cluster.name(), ctx.id().name()))
}

fn source(Found { id, .. }: &Found) -> String {
    format!("{}/{}", id.namespace(), id.name())
}
