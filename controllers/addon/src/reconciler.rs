//! One reconcile of an Addon.

use std::sync::LazyLock;

use fitout_health_checks::HealthChecks;
use fitout_sdk::{Context, Departure, Rbac, Reconciler, Result};

use crate::{
    api::Addon,
    installer::Installer,
    metrics::RENDERS,
    planner::{Plan, Planner},
    uninstall,
};

#[derive(Default)]
pub struct Addons {
    planner: Planner,
}

impl Reconciler for Addons {
    type Kind = Addon;

    const CARRIES_MANIFESTS: bool = true;
    const HAS_PREVIEW: bool = true;

    fn rbac(&self) -> Rbac {
        Rbac::cluster_admin().hold_content()
    }

    async fn reconcile(&self, addon: &Addon, ctx: &Context) -> Result<()> {
        LazyLock::force(&RENDERS);
        if ctx.is_resolve_only() {
            return self.planner.renderer.sources.resolve(ctx, &addon.spec.source).await;
        }
        let health_checks = HealthChecks::compile(&addon.spec.health_checks)?;
        let target = ctx.target().await?;
        let Plan { record, rendering, problem, empty_inputs } = self.planner.plan(addon, &target, ctx).await?;
        let is_new = !record.current.was_applied;
        let sources = &self.planner.renderer.sources;
        let installer = Installer { addon, ctx, sources, target, health_checks, problem, empty_inputs };
        match installer.install(record, rendering).await {
            Err(error) if is_new && installer.lacks_namespace().await => {
                Err(error.remedy(format!("To have {} created, set spec.createNamespace", addon.spec.target_namespace)))
            }
            installed => installed,
        }
    }

    async fn before_removal(&self, addon: &Addon, ctx: &Context, departure: Departure) -> Result<()> {
        uninstall::before_removal(addon, ctx, departure).await
    }

    async fn after_removal(&self, addon: &Addon, ctx: &Context) -> Result<()> {
        uninstall::after_removal(addon, ctx).await
    }
}
