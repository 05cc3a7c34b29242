//! Removes a region's unused charts, and never one that is wanted again meanwhile.
//!
//! A chart is marked first, and deleted a while later with a `resourceVersion` precondition. `fitout apply` takes the
//! mark off before it names a chart, so that deletion fails. For a writer that does not, the chart is put back.

use fitout_sdk::{Context, Error, Result};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ListParams, ObjectMeta, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use crate::stored_chart::{self, UNUSED_SINCE};

/// Longer than an apply takes from writing its charts to writing its services.
const GRACE: SignedDuration = SignedDuration::from_mins(30);

pub async fn remove_unused<F>(ctx: &Context, services: &[Value], list_again: impl Fn() -> F) -> Result<()>
where
    F: Future<Output = Result<Vec<Value>>>,
{
    let (api, charts) = list(ctx).await?;
    for (name, meta) in charts.iter().filter_map(|meta| Some((meta.name.as_deref()?, meta))) {
        let mark = meta.annotations.as_ref().and_then(|annotations| annotations.get(UNUSED_SINCE));
        let due = mark.and_then(|since| since.parse::<Timestamp>().ok()?.checked_add(GRACE).ok());
        match (is_used(ctx, name, services), due) {
            (true, None) => {}
            (true, Some(_)) => set_mark(&api, name, None).await?,
            (false, None) => {
                set_mark(&api, name, Some(ctx.now())).await?;
                ctx.wake_at(ctx.now() + GRACE);
            }
            (false, Some(due)) if ctx.now() < due => ctx.wake_at(due),
            (false, Some(_)) => {
                let Some(copy) = api.get_opt(name).await? else { continue };
                let deleted = delete(ctx, meta).await;
                if !list_again().await.is_ok_and(|services| !is_used(ctx, name, &services)) {
                    restore(&api, copy).await?;
                }
                deleted?;
            }
        }
    }
    Ok(())
}

pub async fn remove_all(ctx: &Context) -> Result<()> {
    let (_, charts) = list(ctx).await?;
    for chart in &charts {
        delete(ctx, chart).await?;
    }
    Ok(())
}

/// Metadata only: a chart can be a megabyte.
async fn list(ctx: &Context) -> Result<(Api<ConfigMap>, Vec<ObjectMeta>)> {
    let api = Api::<ConfigMap>::namespaced(ctx.hub().client(), ctx.id().namespace());
    let charts = api.list_metadata(&ListParams::default().labels(&stored_chart::selector(ctx.id().name()))).await?;
    Ok((api, charts.into_iter().map(|chart| chart.metadata).collect()))
}

fn is_used(ctx: &Context, name: &str, services: &[Value]) -> bool {
    let mut digests = services.iter().filter_map(|service| service["spec"]["chart"].as_str());
    digests.any(|digest| stored_chart::id("", ctx.id().name(), digest).name() == name)
}

async fn set_mark(api: &Api<ConfigMap>, name: &str, since: Option<Timestamp>) -> Result<()> {
    let patch = Patch::Merge(json!({"metadata": {"annotations": {UNUSED_SINCE: since}}}));
    unless(|error| error.code() == Some(404), api.patch(name, &PatchParams::default(), &patch).await)
}

async fn delete(ctx: &Context, seen: &ObjectMeta) -> Result<()> {
    ctx.hub().delete(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": seen})).await
}

async fn restore(api: &Api<ConfigMap>, ConfigMap { metadata, binary_data, .. }: ConfigMap) -> Result<()> {
    let metadata = ObjectMeta { name: metadata.name, labels: metadata.labels, ..ObjectMeta::default() };
    let chart = ConfigMap { metadata, binary_data, ..ConfigMap::default() };
    unless(Error::is_already_exists, api.create(&PostParams::default(), &chart).await)
}

/// For the one refusal that means there is nothing left to do.
fn unless<T>(is_done: fn(&Error) -> bool, result: kube::Result<T>) -> Result<()> {
    match result.map_err(Error::from) {
        Err(error) if !is_done(&error) => Err(error),
        _ => Ok(()),
    }
}
