//! Sums up a region's services, and removes the charts that none of them uses.

use std::{sync::Arc, time::Duration};

use fitout_sdk::{Context, DeletionPolicy, Error, ObjectId, Phase, Rbac, Reason, Reconciler, Result, Summary, names};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{cache::ServiceCache, charts};
use crate::api::{REGION_LABEL, Region, RegionFacts, ServiceManifest};

/// The value of `fitout.dev/keep-applied` that a Region writes, and so may take back.
const BY_REGION: &str = "region";

/// Makes a Region's `deletionPolicy: Orphan` hold for a ServiceManifest, by whichever route that is deleted.
fn pass_on_deletion_policy(policy: DeletionPolicy, service: &mut Value) {
    let meta = &mut service["metadata"];
    let is_deleting = !meta["deletionTimestamp"].is_null();
    // A user's own value stays.
    match (policy, meta["annotations"][names::KEEP_APPLIED].clone()) {
        (DeletionPolicy::Orphan, Value::Null) => meta["annotations"][names::KEEP_APPLIED] = json!(BY_REGION),
        (DeletionPolicy::Delete, value) if value == BY_REGION && !is_deleting => {
            meta["annotations"].as_object_mut().map(|annotations| annotations.remove(names::KEEP_APPLIED));
        }
        _ => {}
    }
}

/// Holds a service's deletion until it has its Region's `Orphan`, which a suspended or just edited one has not passed on.
pub(super) async fn inherit_deletion_policy(service: &ServiceManifest, ctx: &Context) -> Result<()> {
    if service.annotations().contains_key(names::KEEP_APPLIED) {
        return Ok(());
    }
    let region = match ctx.hub().get::<Region>(ctx.id().namespace(), &service.spec.region).await {
        Err(error) if error.reason() == Reason::UNKNOWN_KIND => None,
        found => found?,
    };
    if region.is_none_or(|region| region.spec.lifecycle.deletion_policy != DeletionPolicy::Orphan) {
        return Ok(());
    }
    if !ctx.is_preview() {
        set_keep_applied(ctx, ctx.id(), DeletionPolicy::Orphan).await?;
    }
    Err(Error::retry(Reason::DELETING, "its Region has deletionPolicy Orphan, so what it runs is kept"))
}

pub struct Regions {
    pub cache: Arc<ServiceCache>,
}

impl Reconciler for Regions {
    type Kind = Region;

    const DEBOUNCE: Duration = Duration::from_secs(1);

    fn rbac(&self) -> Rbac {
        Rbac::default()
            .read(names::GROUP, &["servicemanifests"])
            .allow(names::GROUP, &["servicemanifests"], &["patch"])
            .manage("", &["configmaps"])
    }

    async fn reconcile(&self, region: &Region, ctx: &Context) -> Result<()> {
        ctx.set_status(&RegionFacts { hub_name: Some(ctx.hub_name().into()) });
        region.spec.revision.iter().for_each(|revision| ctx.set_version(format!("{:.7}", revision.commit)));
        let services = self.services(ctx).await?;
        protect(ctx, region.spec.lifecycle.deletion_policy, &services).await?;
        charts::remove_unused(ctx, &services, || self.services(ctx)).await?;
        if !region.spec.failed_services.is_empty() {
            let message = "the services in spec.failedServices did not render, and were not applied";
            return Err(Error::stalled(Reason::UNHEALTHY, message).remedy("See why with `fitout verify`"));
        }

        // No names or counts: every service watches its Region, and would wake at each new message.
        let has = |phase| services.iter().any(|service| Summary::of(service).phase == phase);
        let remedy = format!("See which: fitout status -n {}", ctx.id().namespace());
        if has(Phase::Stalled) {
            Err(Error::stalled(Reason::UNHEALTHY, "some of its services are stalled").remedy(remedy))
        } else if has(Phase::Reconciling) {
            Err(Error::waiting(Reason::PROGRESSING, "some of its services are not ready").remedy(remedy))
        } else {
            Ok(())
        }
    }

    async fn clean_up(&self, _: &Region, ctx: &Context) -> Result<()> {
        if self.services(ctx).await?.is_empty() {
            return charts::remove_all(ctx).await;
        }
        let message = format!(
            "it still has services. To keep what they run, set spec.deletionPolicy to Orphan. \
             To delete them and all that they run: \
             kubectl delete servicemanifests -n {} -l {}={}",
            ctx.id().namespace(),
            REGION_LABEL,
            ctx.id().name(),
        );
        Err(Error::waiting(Reason::DELETING, message))
    }

    async fn orphan(&self, _: &Region, ctx: &Context) -> Result<()> {
        protect(ctx, DeletionPolicy::Orphan, &self.services(ctx).await?).await
    }
}

async fn protect(ctx: &Context, policy: DeletionPolicy, services: &[Value]) -> Result<()> {
    for service in services {
        let before = json!({"metadata": service["metadata"]});
        let mut after = before.clone();
        pass_on_deletion_policy(policy, &mut after);
        if after != before {
            set_keep_applied(ctx, &ObjectId::in_json(service), policy).await?;
        }
    }
    Ok(())
}

async fn set_keep_applied(ctx: &Context, id: &ObjectId, policy: DeletionPolicy) -> Result<()> {
    let edit = |service: &mut Option<Value>| {
        service.iter_mut().for_each(|service| pass_on_deletion_policy(policy, service));
        Ok(())
    };
    ctx.hub().modify(id, edit).await.map(drop)
}

impl Regions {
    async fn services(&self, ctx: &Context) -> Result<Vec<Value>> {
        let all = ObjectId::of::<ServiceManifest>(ctx.id().namespace(), "");
        let mut services = ctx.hub().list_json(all.api_version(), all.kind(), all.namespace(), "").await?;
        self.cache.keep_only(all.namespace(), &Vec::from_iter(services.iter().map(ObjectId::in_json)));
        services.retain(|service| service["spec"]["region"] == ctx.id().name());
        Ok(services)
    }
}
