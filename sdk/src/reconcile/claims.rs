//! What the other owners on the hub want, so that nothing which one of them needs is deleted.

use std::{sync::Arc, time::Instant};

use futures::future::try_join_all;
use kube::api::ListParams;
use serde_json::Value;

use super::context::Context;
use crate::{
    api::{
        inventory::{Inventory, InventoryKey, Side},
        mark::Mark,
        shared::Dependency,
    },
    apply::engine::OtherClaims,
    client::{
        discovery::all_kinds,
        request::optional,
        resource::{Detail, Resource},
        server::ApiServer,
    },
    cluster::handle::Cluster,
    model::{
        error::{Error, Result},
        json::Json,
        names,
        object::ObjectId,
        reason::Reason,
    },
};

/// What an owner wants and does not hold.
#[derive(Clone, Default)]
pub(crate) struct Claims {
    /// The name in its `clusterRef`, and the identity of that cluster.
    pub(crate) cluster: Option<Box<str>>,
    pub(crate) identity: Option<Box<str>>,
    pub(crate) awaited: Vec<InventoryKey>,
    /// It is new, and waits for an input without which it cannot say what it wants.
    pub(crate) is_undecided: bool,
    /// The kind and name of each owner that has to outlast what this one has applied.
    pub(crate) depends_on: Vec<(String, String)>,
}

impl Claims {
    pub(crate) fn of(object: &Value) -> Self {
        Self::from_parts(object, &object["status"])
    }

    pub(crate) fn from_parts(object: &Value, status: &Value) -> Self {
        let cluster = object["spec"]["clusterRef"]["name"].as_str().map(Into::into);
        let inventory = Inventory::read(status).ok().flatten().unwrap_or_default();
        let is_new = inventory.records.values().all(|record| record.fields().is_none());
        let depends_on = if is_new && !object.is_deleting() { Vec::new() } else { Dependency::all_of(object) };
        if object.is_deleting() {
            return Self { cluster, depends_on, ..Self::default() };
        }
        let reason = status["conditions"].items().iter().find(|it| it["type"] == "Ready").map(|it| it["reason"].text());
        let waits_for = |wanted: Reason| reason == Some(wanted.as_str());
        let has_said_nothing = inventory.records.is_empty();
        Self {
            cluster,
            identity: inventory.cluster.as_deref().map(Into::into),
            is_undecided: (is_new && (waits_for(Reason::SECRET_NOT_FOUND) || waits_for(Reason::CONFIG_MAP_NOT_FOUND)))
                || (has_said_nothing && (waits_for(Reason::DEPENDENCY_NOT_READY) || waits_for(Reason::SUSPENDED))),
            awaited: inventory.awaited(),
            depends_on,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.awaited.is_empty() && !self.is_undecided && self.depends_on.is_empty()
    }
}

pub(crate) type Claimants = Vec<(ObjectId, Claims)>;

/// The last search of the hub, and when it began. Reconciles that ask at the same time share one.
#[derive(Default)]
struct LastSearch(tokio::sync::Mutex<Option<(Instant, Claimants)>>);

impl Context {
    /// This owner's, as its inventory stands.
    pub(crate) fn claims(&self) -> Claims {
        Claims { is_undecided: false, ..Claims::from_parts(&self.object, &self.draft.lock().status) }
    }

    pub(super) async fn find_other_claims(&self) -> Result<OtherClaims> {
        let mut found = OtherClaims::default();
        let claimants = self.claimants().await?;
        self.await_dependents(&claimants)?;
        for (id, claims) in claimants.into_iter().filter(|(id, _)| id != self.id()) {
            let is_neighbour = id.namespace == self.id().namespace && claims.cluster.as_deref() == self.cluster_name();
            if claims.is_undecided && is_neighbour && id.kind == self.id().kind {
                Cluster::new(self.env.hub.clone(), self.reads.clone())
                    .follow(&self.kind().resource, &id.namespace, &id.name, "")
                    .await?;
                found.undecided.push(id.clone());
            }
            let on_hub = Mark::new(self.hub_name(), &id.kind, &id.namespace, &id.name);
            for theirs in [Side::Hub, Side::Target] {
                let mark = match (theirs, &claims.cluster) {
                    (Side::Target, Some(cluster)) => on_hub.through(&id.namespace, cluster),
                    _ => on_hub.clone(),
                };
                let awaited = Vec::from_iter(claims.awaited.iter().filter(|key| key.side == theirs));
                for side in [Side::Hub, Side::Target].into_iter().filter(|_| !awaited.is_empty()) {
                    let is_same_route = side == theirs && (side == Side::Hub || is_neighbour);
                    if is_same_route || self.is_same_cluster(side, theirs, &claims).await {
                        for key in &awaited {
                            found
                                .heirs
                                .entry(InventoryKey { side, id: key.id.clone() })
                                .or_insert_with(|| mark.clone());
                        }
                    }
                }
            }
        }
        Ok(found)
    }

    /// Several `TargetCluster`s may lead to one cluster, and one may lead to the hub.
    async fn is_same_cluster(&self, ours: Side, theirs: Side, claims: &Claims) -> bool {
        let identity = async |side| self.cluster_on(side).await.ok()?.identity().await.ok();
        let theirs = match theirs {
            Side::Hub => identity(Side::Hub).await,
            Side::Target => claims.identity.as_deref().map(Into::into),
        };
        theirs.is_some() && theirs == identity(ours).await
    }

    /// Of several accounts of one owner, the most recent comes last and counts.
    async fn claimants(&self) -> Result<Claimants> {
        let own_kind = if self.is_preview() {
            list(&self.env.hub, &self.kind().resource, &self.id().namespace, &ListParams::default()).await?
        } else {
            self.env.owners.has_planned(&self.key, self.began);
            self.env.owners.claimants(&self.key, &self.kind().resource).ok_or_else(Error::superseded)?
        };
        let mut labelled = self.search_hub().await?;
        if !self.is_preview() {
            labelled.retain(|(id, _)| id.kind != self.id().kind || !self.env.owners.has(self.key.kind, id));
        }
        let all = labelled.into_iter().chain(own_kind).chain(self.assumed.claims.iter().cloned());
        Ok(all.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect())
    }

    /// The owners that other processes reconcile say with a label that they have claims.
    async fn search_hub(&self) -> Result<Claimants> {
        let (hub, asked) = (&self.env.hub, Instant::now());
        let last = hub.attachment::<LastSearch>();
        let mut last = last.0.lock().await;
        if let Some((_, claimants)) = last.as_ref().filter(|(began, _)| *began >= asked) {
            return Ok(claimants.clone());
        }
        let (began, params) =
            (Instant::now(), ListParams::default().labels(&format!("{}={}", names::WAITS, self.hub_name())));
        let kinds = all_kinds(&hub.transport).await?;
        let lists =
            kinds.iter().filter(|kind| kind.is_fitout).map(async |kind| match list(hub, kind, "", &params).await {
                // The rights to a user's own kind are granted outside the code.
                Err(error) if error.code() == Some(403) => Ok(Vec::new()),
                listed => listed,
            });
        let claimants = try_join_all(Vec::from_iter(lists)).await?.concat();
        Ok(last.insert((began, claimants)).1.clone())
    }
}

async fn list(hub: &Arc<ApiServer>, kind: &Resource, namespace: &str, params: &ListParams) -> Result<Claimants> {
    let listed = optional(hub.transport.call(kind.list(namespace, params, Detail::Whole)?, None).await);
    let listed = listed.map_err(|error| error.about("cannot tell who else wants its objects"))?.unwrap_or_default();
    Ok(listed["items"].items().iter().map(|owner| (ObjectId::in_json(owner), Claims::of(owner))).collect())
}
