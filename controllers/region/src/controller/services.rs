//! Gathers a service's secrets and chart, and renders it when they have changed.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use fitout_helm::Capabilities;
use fitout_sdk::{Component, Context, Desired, Error, Rbac, Reason, Result, SecretValue};
use fitout_vault::{Logins, VaultSpec};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::SignedDuration;
use serde_json::json;
use tokio::sync::Semaphore;

use super::{
    Flags,
    cache::ServiceCache,
    render::{Job, Rendered},
};
use crate::{
    api::{Region, ServiceManifest},
    content_digest, stored_chart,
    values::{Secrets, ServiceSpec},
};

/// From this revision of the defaults on, a chart sees its cluster's capabilities.
const TRUE_CAPABILITIES: u32 = 1;
const VAULT_READS: usize = 8;

pub struct Services {
    cache: Arc<ServiceCache>,
    logins: Logins,
    helms: OnceLock<Arc<Semaphore>>,
}

impl Component for Services {
    type Kind = ServiceManifest;
    type Inputs = Arc<Rendered>;

    const CARRIES_MANIFESTS: bool = true;
    const DEFAULTS: u32 = TRUE_CAPABILITIES;

    fn rbac(&self) -> Rbac {
        Rbac::cluster_admin()
    }

    async fn gather(&self, service: &ServiceManifest, ctx: &Context) -> Result<Arc<Rendered>> {
        let version = service.spec.source.values.get("version").and_then(|version| version.as_str());
        version.into_iter().for_each(|version| ctx.set_version(version));
        let vault = region(&service.spec.region, ctx).await?.spec.vault;
        let secrets = self.secrets(&service.spec.source, &vault, ctx).await?;
        let rendered = self.rendering(service, secrets, ctx).await?;
        rendered.concealed.iter().for_each(|value| ctx.conceal(value));
        if ctx.is_preview() {
            self.conceal_running(&vault, ctx).await?;
        }
        Ok(rendered)
    }

    fn render(&self, service: &ServiceManifest, rendered: Arc<Rendered>) -> Result<Desired> {
        let mut desired = Desired::default();
        desired.target_namespace(&service.spec.target_namespace).guard_deletions();
        for object in rendered.objects() {
            desired.on_target(object);
        }
        Ok(desired)
    }

    async fn before_deletion(&self, service: &ServiceManifest, ctx: &Context) -> Result<Desired> {
        super::regions::inherit_deletion_policy(service, ctx).await?;
        Ok(Desired::default())
    }
}

async fn region(name: &str, ctx: &Context) -> Result<Region> {
    let namespace = ctx.id().namespace();
    match ctx.hub().get::<Region>(namespace, name).await? {
        Some(region) if !region.spec.lifecycle.suspend => Ok(region),
        Some(_) => {
            let message = format!("Region {name} is suspended. Run: fitout resume -n {namespace} region/{name}");
            Err(Error::waiting(Reason::SUSPENDED, message))
        }
        None => {
            let message = format!("Region {namespace}/{name} does not exist. Run `fitout apply` for it");
            Err(Error::waiting(Reason::DEPENDENCY_NOT_READY, message))
        }
    }
}

impl Services {
    pub fn new(cache: Arc<ServiceCache>) -> Self {
        Self { cache, logins: Logins::default(), helms: OnceLock::new() }
    }

    /// What Vault holds, as of the last poll or change of spec.
    async fn secrets(
        &self,
        source: &ServiceSpec,
        vault: &VaultSpec,
        ctx: &Context,
    ) -> Result<BTreeMap<String, SecretValue>> {
        if source.vault_keys().is_empty() {
            return Ok(BTreeMap::new());
        }
        let asked = content_digest([json!([source, vault]).to_string().as_bytes()]);
        // Taken out, so that after a failed read nothing is applied with the values from before.
        let cached = self.cache.of(ctx.id(), |entry| entry.secrets.take());
        let (secrets, due) = match cached {
            Some((key, (secrets, due))) if key == asked && ctx.now() < due && !ctx.is_forced() => (secrets, due),
            _ => {
                let due = ctx.now() + SignedDuration::from_secs(ctx.flags::<Flags>()?.vault_poll_interval.get().into());
                // Backoff alone would notice only after minutes that Vault is back.
                ctx.wake_at(due);
                (self.read_vault(source, vault, ctx).await?, due)
            }
        };
        ctx.wake_at(due);
        secrets.values().for_each(|value| ctx.conceal(value));
        self.cache.of(ctx.id(), |entry| entry.secrets = Some((asked, (secrets.clone(), due))));
        Ok(secrets)
    }

    async fn read_vault(
        &self,
        source: &ServiceSpec,
        vault: &VaultSpec,
        ctx: &Context,
    ) -> Result<BTreeMap<String, SecretValue>> {
        let kv = &self.logins.client(ctx, vault).await?.kv("secret").await?;
        let read = |key: &str| {
            let key = key.to_owned();
            async move { Ok::<_, Error>(kv.read(&source.vault_path, &key, "value").await?.map(|value| (key, value))) }
        };
        let reads: Vec<_> = source.vault_keys().into_iter().map(read).collect();
        let found: Vec<_> = stream::iter(reads).buffered(VAULT_READS).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// A diff also shows what is running, which may hold secrets that the new spec no longer names.
    async fn conceal_running(&self, vault: &VaultSpec, ctx: &Context) -> Result<()> {
        let running = ctx.hub().get::<ServiceManifest>(ctx.id().namespace(), ctx.id().name()).await?;
        if let Some(running) = running.filter(|running| !running.spec.source.vault_keys().is_empty()) {
            let secrets = self.secrets(&running.spec.source, vault, ctx).await?;
            // One that does not render must not keep the change that fixes it from being previewed.
            if let Ok(rendered) = self.rendering(&running, secrets, ctx).await {
                rendered.concealed.iter().for_each(|value| ctx.conceal(value));
            }
        }
        Ok(())
    }

    async fn rendering(
        &self,
        ServiceManifest { metadata, spec, .. }: &ServiceManifest,
        secrets: BTreeMap<String, SecretValue>,
        ctx: &Context,
    ) -> Result<Arc<Rendered>> {
        let uid = spec.uid.as_ref().or(metadata.uid.as_ref());
        let sees_cluster = ctx.defaults() >= TRUE_CAPABILITIES;
        let input = json!([uid, spec.chart, spec.service, spec.target_namespace, spec.source, secrets, sees_cluster]);
        let asked = content_digest([input.to_string().as_bytes()]);
        let cached = self.cache.of(ctx.id(), |entry| entry.rendering.clone());
        if let Some((_, result)) = cached.filter(|(key, _)| *key == asked && !ctx.is_forced()) {
            return result;
        }
        let id = stored_chart::id(ctx.id().namespace(), &spec.region, &spec.chart);
        let absent = || Error::waiting(Reason::DEPENDENCY_NOT_READY, "its chart is missing. Run `fitout apply`");
        let stored = ctx.hub().get_json(&id).await?.ok_or_else(|| absent().about(&id))?;
        let chart = stored_chart::read(&stored, &spec.chart).map_err(|error| {
            Error::stalled(Reason::UNREADABLE_STATE, error.to_string()).about(&id).remedy("Run `fitout apply`")
        })?;
        let flags = ctx.flags::<Flags>()?.helm;
        let capabilities = if sees_cluster { Some(Capabilities::of(&ctx.target().await?).await?) } else { None };
        let job = Job {
            helm: flags.helm().without_schemas(),
            capabilities,
            uid: uid.cloned().unwrap_or_default(),
            spec: spec.clone(),
            secrets: Secrets::Resolved(secrets),
            chart,
        };
        let helms = self.helms.get_or_init(|| Arc::new(Semaphore::new(flags.processes())));
        let permit = helms.clone().acquire_owned().await;
        let render = move || {
            // Held by the thread, which runs on if the reconcile is cancelled.
            let _permit = permit;
            job.run().map(Arc::new)
        };
        let result = tokio::task::spawn_blocking(render).await;
        let result = result.map_err(|_| Error::retry(Reason::INTERNAL_ERROR, "rendering panicked. See the log"))?;
        if result.as_ref().err().is_none_or(Error::is_stalled) {
            self.cache.of(ctx.id(), |entry| entry.rendering = Some((asked, result.clone())));
        }
        result
    }
}
