//! Applies a rendering in Helm's order: `crds/` and the namespace, the hooks before, the objects, the hooks after.

use fitout_health_checks::HealthChecks;
use fitout_sdk::{Applied, Cluster, Context, Desired, Error, Health, Object, ObjectId, Result, names};
use fitout_source::Sources;
use serde_json::json;

use crate::{
    api::Addon,
    hooks::{Event, Hooks},
    neighbours,
    record::{Record, Release, Stage},
    rendering::{Rendered, Rendering, into_objects},
    take_over,
};

pub struct Installer<'a> {
    pub addon: &'a Addon,
    pub ctx: &'a Context,
    pub sources: &'a Sources,
    pub target: Cluster,
    pub health_checks: HealthChecks,
    pub problem: Option<Error>,
    pub empty_inputs: Vec<String>,
}

/// A rendering's objects, in the two steps in which they are applied.
#[derive(Clone)]
struct Objects {
    definitions: Vec<Object>,
    rest: Vec<Object>,
}

impl Installer<'_> {
    pub async fn install(&self, mut record: Record, rendering: Rendering) -> Result<()> {
        let Rendering { crds, objects, hooks, notes, .. } = rendering;
        notes.into_iter().for_each(|note| self.ctx.note(note));
        let objects = self.objects(crds, objects, &record.current).await?;
        let hooks = if self.addon.spec.skip_hooks { Vec::new() } else { hooks };
        let (before, after) = record.change.operation.events().unzip();
        let namespace = record.current.namespace.clone();
        let hooks_of = |event: Option<Event>| Hooks::of(event, &hooks, &namespace, &self.target, self.ctx);
        let (before, after) = (hooks_of(before), hooks_of(after));

        if self.ctx.is_preview() {
            let stage = record.change.stage;
            (stage == Stage::HooksBefore).then(|| before.foresee());
            let applied = self.apply(objects, &record).await?;
            (stage != Stage::Done).then(|| after.foresee());
            return applied.ready();
        }
        if record.change.stage == Stage::HooksBefore {
            let applied = self.apply(objects.clone(), &record).await?;
            if applied.has_faults() {
                return applied.ready();
            }
            self.run(&before, &mut record).await.map_err(|error| self.with_problem(error))?;
            record.change.enter(Stage::Objects);
            record.store(self.ctx).await?;
        }
        let applied = self.apply(objects, &record).await?;
        // Like Helm without --wait: some workloads become ready only through a hook.
        if record.change.stage == Stage::Objects && applied.is_complete() && !applied.has_faults() {
            record.current.was_applied = true;
            record.change.enter(if after.is_empty() { Stage::Done } else { Stage::HooksAfter });
            record.store(self.ctx).await?;
        }
        if record.change.stage == Stage::HooksAfter {
            if let Err(unfinished) = self.run(&after, &mut record).await {
                return Error::gravest([unfinished].into_iter().chain(applied.ready().err())).map_or(Ok(()), Err);
            }
            record.change.enter(Stage::Done);
            record.store(self.ctx).await?;
        }
        applied.ready()?;
        take_over::retire_helm_record(&mut record, &self.target, self.ctx).await
    }

    async fn run(&self, hooks: &Hooks<'_>, record: &mut Record) -> Result<()> {
        while let Some(progress) = hooks.advance(&record.change.progress).await? {
            record.change.progress = progress;
            record.store(self.ctx).await?;
        }
        Ok(())
    }

    fn with_problem(&self, error: Error) -> Error {
        Error::gravest(self.problem.iter().cloned().chain([error.clone()])).unwrap_or(error)
    }

    async fn apply(&self, objects: Objects, record: &Record) -> Result<Applied> {
        let mut desired = Desired::default();
        desired.target_namespace(&record.current.namespace).guard_deletions();
        self.doubts(&objects, record).await?.into_iter().for_each(|doubt| _ = desired.confirm_deletions(doubt));
        objects.definitions.into_iter().for_each(|object| _ = desired.on_target(object));
        if record.change.stage == Stage::HooksBefore && !self.ctx.is_preview() {
            desired.held_step();
        } else if self.problem.is_none() {
            desired.version(&record.current.fetched.version);
        }
        objects.rest.into_iter().for_each(|object| _ = desired.on_target(object));
        self.problem.iter().for_each(|problem| _ = desired.problem(problem.clone()));
        self.empty_inputs.iter().for_each(|input| _ = desired.empty_input(input));
        self.ctx.apply(desired).await
    }

    /// Reasons to think that what leaves the set has moved to another folder of its repository.
    async fn doubts(&self, objects: &Objects, record: &Record) -> Result<Vec<String>> {
        let Self { addon, ctx, sources, .. } = self;
        // A rollback has to work with the server down, and a preview sees every Addon of the change.
        if addon.spec.source.git.is_none() || ctx.is_rollback() || ctx.is_preview() {
            return Ok(Vec::new());
        }
        let wanted = Vec::from_iter(objects.definitions.iter().chain(&objects.rest).map(Object::id));
        let leaving = neighbours::leaving(&wanted, &record.current.namespace, ctx).await?;
        if leaving.is_empty() {
            return Ok(Vec::new());
        }
        let doubts = neighbours::doubts(addon, &leaving, sources, ctx).await?;
        ctx.hold_only(&record.content()).await?;
        Ok(doubts)
    }

    async fn objects(&self, crds: Vec<Rendered>, objects: Vec<Rendered>, release: &Release) -> Result<Objects> {
        let namespace = ObjectId::new("v1", "Namespace", "", &release.namespace);
        let prepare = |object| self.healthy_if_itself(self.health_checks.attach_to(replaced_if_job(object)));
        let objects = into_objects(objects)?.into_iter().map(prepare);
        let (mut definitions, rest): (Vec<_>, Vec<_>) = objects.partition(|object| object.id() == namespace);
        if definitions.is_empty() && self.wants_namespace(&namespace).await? {
            let metadata = json!({"name": release.namespace, "labels": {"name": release.namespace}});
            definitions.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}).into());
        }
        for crd in into_objects(crds)? {
            let id = crd.id();
            if self.is_free(&id, self.addon.spec.shared.lifecycle.adopt).await? {
                definitions.push(prepare(crd));
            } else {
                self.ctx.note(format!("{id} is not this Addon's, so it is left as it is and not upgraded"));
            }
        }
        let ids = Vec::from_iter(definitions.iter().chain(&rest).map(Object::id));
        self.health_checks.unused(&ids).for_each(|note| self.ctx.note(note));
        Ok(Objects { definitions, rest })
    }

    /// A repository may hold the Addon that reads it, which must not wait for its own readiness.
    fn healthy_if_itself(&self, object: Object) -> Object {
        let (id, own, spec) = (object.id(), self.ctx.id(), &self.addon.spec);
        let namespace = if id.namespace().is_empty() { &spec.target_namespace } else { id.namespace() };
        let is_itself = ObjectId::new(id.api_version(), id.kind(), namespace, id.name()) == *own;
        if is_itself && spec.shared.cluster_ref.is_none() {
            object.health_check(|_| Ok(Health::Healthy))
        } else {
            object
        }
    }

    /// Whether the release's namespace is known to be missing, and is not to be created.
    pub async fn lacks_namespace(&self) -> bool {
        let id = ObjectId::new("v1", "Namespace", "", &self.addon.spec.target_namespace);
        !self.addon.spec.create_namespace && matches!(self.target.peek(&id).await, Ok(None))
    }

    async fn wants_namespace(&self, id: &ObjectId) -> Result<bool> {
        let is_its_own = self.addon.spec.shared.cluster_ref.is_none() && id.name() == self.ctx.id().namespace();
        Ok(self.addon.spec.create_namespace && !is_its_own && self.is_free(id, false).await?)
    }

    /// Helm leaves a namespace or an object of `crds/` alone if it exists, so that of another owner is no conflict.
    async fn is_free(&self, id: &ObjectId, may_adopt: bool) -> Result<bool> {
        let Some(live) = self.target.peek(id).await? else { return Ok(true) };
        let annotations = &live["metadata"]["annotations"];
        let may_take = may_adopt || annotations[names::KEPT_BY] == self.ctx.owner_mark();
        Ok(self.ctx.owns(&live) || (annotations[names::OWNER].is_null() && may_take))
    }
}

/// Charts put `.Release.Revision` in a Job's name to get a new one at each upgrade, and here that is always 1.
fn replaced_if_job(object: Object) -> Object {
    let meta = &object.json()["metadata"];
    let is_helms = meta["annotations"]["meta.helm.sh/release-name"].is_string();
    let is_numbered = meta["name"].as_str().is_some_and(|name| name.split('-').any(|part| part == "1"));
    if object.json()["kind"] == "Job" && is_helms && is_numbered { object.recreate() } else { object }
}
