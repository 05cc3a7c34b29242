//! The delete hooks. Their progress is in status, because the Addon's state is deleted between the two events.

use fitout_sdk::{Context, Departure, Error, Reason, Result, checksum};
use serde_json::json;

use crate::{
    api::{Addon, Facts},
    hooks::{Event, Hooks},
    progress::{Progress, Uninstall, UninstallStage as Stage},
    record::{Record, identity},
    rendering::Rendering,
};

const WAY_OUT: &str = "To delete without hooks, set spec.skipHooks";

pub async fn before_removal(addon: &Addon, ctx: &Context, departure: Departure) -> Result<()> {
    let Some(mut uninstall) = begin(addon, ctx).await? else { return Ok(()) };
    if uninstall.stage != Stage::PreDelete {
        return Ok(());
    }
    // Recorded, because at the next try the objects are the heir's, and the rest would look like an uninstall.
    if departure == Departure::Handover {
        return Uninstall { stage: Stage::Handover, ..uninstall }.save(ctx).await;
    }
    uninstall.run(Event::PreDelete, addon, ctx).await?;
    let progress = Progress::new(uninstall.progress.run.clone());
    Uninstall { stage: Stage::PostDelete, progress, ..uninstall }.save(ctx).await
}

pub async fn after_removal(addon: &Addon, ctx: &Context) -> Result<()> {
    match ctx.status::<Facts>().uninstall.filter(|uninstall| uninstall.stage == Stage::PostDelete) {
        Some(mut uninstall) => {
            uninstall.run(Event::PostDelete, addon, ctx).await?;
            // The rendering is collected next, so a further try must not need it.
            Uninstall { stage: Stage::Done, ..uninstall }.save(ctx).await
        }
        None => Ok(()),
    }
}

/// `None` if there are no hooks to run. A release that was never applied in full may name objects of someone else.
async fn begin(addon: &Addon, ctx: &Context) -> Result<Option<Uninstall>> {
    if let Some(begun) = ctx.status::<Facts>().uninstall {
        return Ok(Some(begun));
    }
    if addon.spec.skip_hooks {
        return Ok(None);
    }
    let record = Record::load(ctx).await.map_err(|error| error.remedy(WAY_OUT))?;
    let Some(record) = record else { return Ok(None) };
    let release = record.last_applied().filter(|release| release.has_delete_hooks);
    if release.is_some() && record.has_moved(identity(addon, &ctx.target().await?).await?.as_deref()) {
        return Ok(None);
    }
    Ok(release.map(|release| Uninstall {
        rendering: release.rendering.clone(),
        namespace: release.namespace.clone(),
        stage: Stage::PreDelete,
        progress: Progress::new(checksum(&json!([addon.metadata.uid, release.rendering]))),
    }))
}

impl Uninstall {
    async fn run(&mut self, event: Event, addon: &Addon, ctx: &Context) -> Result<()> {
        if addon.spec.skip_hooks {
            return Ok(());
        }
        let lost = || Error::stalled(Reason::UNREADABLE_STATE, "the rendering with its delete hooks is missing");
        let rendering = Rendering::load(&self.rendering, ctx).await?.ok_or_else(|| lost().remedy(WAY_OUT))?;
        let target = ctx.target().await?;
        let hooks = Hooks::of(Some(event), &rendering.hooks, &self.namespace, &target, ctx);
        if ctx.is_preview() {
            hooks.foresee();
            return Ok(());
        }
        while let Some(progress) = hooks.advance(&self.progress).await.map_err(|error| error.remedy(WAY_OUT))? {
            self.progress = progress;
            self.save(ctx).await?;
        }
        Ok(())
    }

    async fn save(&self, ctx: &Context) -> Result<()> {
        ctx.set_status(&Facts { uninstall: Some(self.clone()), resolved: None });
        ctx.save_status().await
    }
}
