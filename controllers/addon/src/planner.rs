//! Chooses the rendering for an Addon's spec: the current one, an earlier one, or a new one.

use fitout_sdk::{Cluster, Context, Error, Reason, Result, checksum};
use fitout_source::Form;
use kube::ResourceExt;
use serde_json::json;

use crate::{
    api::Addon,
    hooks::{Event, has_hooks},
    record::{Operation, Record, Release, Stage, identity},
    renderer::{Inputs, Renderer},
    rendering::Rendering,
    take_over::{HelmRecord, Presence, WantedChart, is_running},
    values::Values,
};

#[derive(Default)]
pub struct Planner {
    pub renderer: Renderer,
}

/// A record that is stored, and its current rendering.
pub struct Plan {
    pub record: Record,
    pub rendering: Rendering,
    /// Why the rendering is not that of the spec.
    pub problem: Option<Error>,
    pub empty_inputs: Vec<String>,
}

impl Planner {
    /// When the spec cannot be followed, the last rendering is still kept applied.
    pub async fn plan(&self, addon: &Addon, target: &Cluster, ctx: &Context) -> Result<Plan> {
        addon.spec.source.chart.iter().for_each(|chart| ctx.set_version(&chart.version));
        let stored = own_record(addon, target, ctx).await?;
        let problem = match self.follow_spec(addon, stored.as_ref(), target, ctx).await {
            Ok(plan) => return Ok(plan),
            Err(problem) => problem,
        };
        if let Some(record) = stored.filter(|_| !ctx.is_preview())
            && let Some(rendering) = Rendering::load(&record.current.rendering, ctx).await?
        {
            let empty_inputs = rendering.empty_files.clone();
            return Ok(Plan { record, rendering, problem: Some(problem), empty_inputs });
        }
        Err(problem)
    }

    async fn follow_spec(
        &self,
        addon: &Addon,
        stored: Option<&Record>,
        target: &Cluster,
        ctx: &Context,
    ) -> Result<Plan> {
        // A chart that is rendered before its dependencies would not see their kinds.
        ctx.require_dependencies().await?;
        let values = Values::gather(&addon.spec, ctx).await?;
        let source = checksum(&json!(addon.spec.source));
        let known = stored.map(|record| record.releases().rfind(|it| it.source == source).unwrap_or(&record.current));
        let fetched = self.renderer.sources.fetch(ctx, &addon.spec.source, known.map(|it| &it.fetched)).await?;
        ctx.set_version(&fetched.version);

        let inputs = Inputs { addon, fetched: &fetched, values: &values, target, ctx };
        let (mut record, rendering) = match stored.filter(|record| record.current.inputs == inputs.checksum()) {
            Some(record) => self.resume(record.clone(), &inputs).await?,
            None => self.change(stored, &inputs).await?,
        };
        (record.current.source, record.current.fetched) = (source, fetched);
        record.cluster = identity(addon, target).await?;
        if stored != Some(&record) {
            record.store(ctx).await?;
        }
        ctx.hold_only(&record.content()).await?;
        let empty_inputs = [values.empty, rendering.empty_files.clone()].concat();
        Ok(Plan { record, rendering, problem: None, empty_inputs })
    }

    async fn resume(&self, mut record: Record, inputs: &Inputs<'_>) -> Result<(Record, Rendering)> {
        let ctx = inputs.ctx;
        if let Some(rendering) = Rendering::load(&record.current.rendering, ctx).await? {
            return Ok((record, rendering));
        }
        if !ctx.is_forced() {
            let (id, name, namespace) = (&record.current.rendering, ctx.id().name(), ctx.id().namespace());
            let message = format!(
                "its rendering {id} is missing from the hub. Restore this namespace's Secrets. To render again, which \
                 changes the chart's random values, run: fitout reconcile addon/{name} -n {namespace}"
            );
            return Err(Error::stalled(Reason::UNREADABLE_STATE, message));
        }
        let operation = if record.last_applied().is_some() { Operation::Upgrade } else { record.change.operation };
        let mut rendering = self.renderer.render(inputs, operation).await?;
        record.current.rendering = rendering.store(ctx).await?;
        Ok((record, rendering))
    }

    async fn change(&self, stored: Option<&Record>, inputs: &Inputs<'_>) -> Result<(Record, Rendering)> {
        let Inputs { addon, target, ctx, .. } = inputs;
        if target.is_frozen() && !ctx.is_preview() {
            return Err(Error::waiting(
                Reason::FROZEN,
                "its cluster is frozen, and the change waits for the end of that",
            ));
        }
        if let Some(record) = stored.filter(|_| ctx.is_preview()) {
            // A diff also shows what is running, which may hold secrets that the new values do not.
            Rendering::load(&record.current.rendering, ctx).await?;
        }
        let (name, namespace) = (addon.release_name(), &addon.spec.target_namespace);
        let releases = stored.into_iter().flat_map(Record::releases);
        let applied =
            Vec::from_iter(releases.filter(|it| it.was_applied && it.name == name && it.namespace == *namespace));
        let uid = addon.uid().unwrap_or_default();

        let checksum = inputs.checksum();
        if let Some(&earlier) = applied.iter().find(|release| release.inputs == checksum)
            && let Some(rendering) = Rendering::load(&earlier.rendering, ctx).await?
        {
            let record = Record::begin(stored, &uid, earlier.clone(), Operation::Rollback);
            return Ok((skip_idle_stage(record, &rendering), rendering));
        }
        let (operation, mut rendering, helm_record) = if applied.is_empty() {
            self.first_rendering(stored, inputs).await?
        } else {
            let operation = if ctx.is_rollback() { Operation::Rollback } else { Operation::Upgrade };
            (operation, self.renderer.render(inputs, operation).await?, None)
        };
        let release = Release {
            name,
            namespace: namespace.clone(),
            source: String::new(),
            fetched: inputs.fetched.clone(),
            inputs: checksum,
            rendering: rendering.store(ctx).await?,
            has_delete_hooks: has_hooks(&rendering, &[Event::PreDelete, Event::PostDelete]),
            was_applied: false,
        };
        let mut record = Record::begin(stored, &uid, release, operation);
        record.helm_record = helm_record.or(record.helm_record);
        Ok((skip_idle_stage(record, &rendering), rendering))
    }

    /// Also returns the namespace of Helm's record, if the release is Helm's so far.
    async fn first_rendering(
        &self,
        stored: Option<&Record>,
        inputs: &Inputs<'_>,
    ) -> Result<(Operation, Rendering, Option<String>)> {
        let Inputs { addon, target, .. } = inputs;
        if inputs.fetched.form == Form::Chart
            && let Some(helm) = HelmRecord::find(addon, target).await?
        {
            helm.check_may_take_over(addon)?;
            if !helm.has_installed(addon, target).await? {
                let rendering = self.renderer.render(inputs, Operation::Install).await?;
                return Ok((Operation::Install, rendering, Some(helm.namespace)));
            }
            let rendering = self.renderer.render(inputs, Operation::TakeOver).await?;
            let wanted = WantedChart::of(inputs, &self.renderer.sources).await?;
            return Ok((Operation::TakeOver, helm.reuse(rendering, &wanted, inputs)?, Some(helm.namespace)));
        }
        let rendering = self.renderer.render(inputs, Operation::Install).await?;
        let matters =
            addon.spec.shared.lifecycle.adopt || has_hooks(&rendering, &[Event::PreInstall, Event::PostInstall]);
        // What an unfinished install has written is no running release: its hooks are still to come.
        let is_installing =
            stored.is_some_and(|it| it.change.operation == Operation::Install && it.last_applied().is_none());
        if matters && !is_installing && is_running(&rendering, addon, target).await? {
            return Ok((Operation::TakeOver, self.renderer.render(inputs, Operation::TakeOver).await?, None));
        }
        Ok((Operation::Install, rendering, None))
    }
}

impl Inputs<'_> {
    /// The cluster's capabilities are left out: a change of those would run hooks outside any roll-out.
    fn checksum(&self) -> String {
        let (name, namespace) = (self.addon.release_name(), &self.addon.spec.target_namespace);
        checksum(&json!([self.fetched.content, name, namespace, self.values.merged]))
    }
}

/// The stored record. One from a predecessor or of another cluster is first squared with what is running.
async fn own_record(addon: &Addon, target: &Cluster, ctx: &Context) -> Result<Option<Record>> {
    let Some(mut record) = Record::load(ctx).await? else { return Ok(None) };
    let (uid, cluster) = (addon.uid().unwrap_or_default(), identity(addon, target).await?);
    let has_moved = record.has_moved(cluster.as_deref());
    if record.uid == uid && !has_moved {
        return Ok(Some(record));
    }
    // The release has gone back to Helm since.
    if (has_moved || record.helm_record.is_none()) && HelmRecord::find(addon, target).await?.is_some() {
        return Ok(None);
    }
    let mut presence = Presence::default();
    if let Some(applied) = record.last_applied()
        && let Some(rendering) = Rendering::load(&applied.rendering, ctx).await?
    {
        presence = Presence::of(&rendering, &applied.namespace, target).await?;
    }
    if presence.found.is_empty() && (has_moved || presence.sought > 0) {
        record.install_again();
    }
    (record.uid, record.cluster) = (uid, cluster);
    record.store(ctx).await?;
    Ok(Some(record))
}

/// It saves a write.
fn skip_idle_stage(mut record: Record, rendering: &Rendering) -> Record {
    if !record.change.operation.events().is_some_and(|(before, _)| has_hooks(rendering, &[before])) {
        record.change.enter(Stage::Objects);
    }
    record
}
