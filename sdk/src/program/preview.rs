//! Runs a program's own reconciles as a preview, for `diff` and for other programs to call.

use std::{collections::HashMap, sync::Arc};

use clap::{ArgMatches, Command};
use futures::{StreamExt, stream};
use kube::api::PostParams;
use serde_json::Value;

use super::{
    commands::{Program, failure, parsed},
    flags::TrustFlags,
    former_secrets::FormerSecrets,
};
use crate::{
    api::inventory::{InventoryKey, Side},
    apply::{
        change_set::{Action, ChangeSet, ChangeSetEntry},
        engine::Changed,
    },
    client::{
        gate::LeaderGate,
        request::{optional, post_params},
        resource::{Detail, Resource},
        server::{ApiServer, ServerRole},
    },
    cluster::{handle::Cluster, read_log::ReadLog, write::Attempts},
    model::{
        diff::Differ,
        error::Result,
        json::Json,
        names,
        object::{Object, ObjectId},
        secret::Scrubber,
    },
    reconcile::{
        claims::Claims,
        context::{Assumed, Context},
        environment::Environment,
        owners::OwnerKey,
        pass::guarded,
        registered::Registered,
    },
};

const OWNERS_AT_ONCE: usize = 8;

/// Objects that stand in for the hub's own.
type Overlay = Arc<HashMap<ObjectId, Value>>;

/// Works out what applying objects would change. Its clients refuse every write that is no dry run.
pub struct Preview {
    env: Arc<Environment>,
    overlay: Overlay,
    traces_deletions: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Apply,
    Delete,
}

/// One owner's change set, and what it would then want and not hold.
#[derive(Default)]
struct Previewed {
    set: ChangeSet,
    claims: Option<Claims>,
    scrubber: Scrubber,
    /// Whether what it hands over is to be masked whole.
    is_sensitive: bool,
}

impl Program {
    /// The CRDs of its kinds.
    pub fn crds(&self) -> Vec<Value> {
        self.kinds.iter().map(|kind| (kind.crd)()).collect()
    }

    /// Whether one of its kinds is that of `id`.
    pub fn has_kind(&self, id: &ObjectId) -> bool {
        self.kinds.iter().any(|kind| is_of(kind, id))
    }

    /// Connects for previews. `flags` are those of `diff` that are not about its file, such as `--hub-name`.
    /// Each of `inputs` stands in for the object of its name on the hub.
    pub async fn preview(self, hub: kube::Config, flags: &[String], inputs: Vec<Object>) -> Result<Preview> {
        let command = self.with_shared_flags(Command::new("diff")).no_binary_name(true);
        let matches = command.try_get_matches_from(flags).map_err(|error| failure(error.to_string()))?;
        Preview::connect(self.name, self.kinds.into(), hub, matches, inputs).await
    }
}

impl Preview {
    pub(super) async fn connect(
        name: &str,
        kinds: Arc<[Registered]>,
        hub: kube::Config,
        matches: ArgMatches,
        inputs: Vec<Object>,
    ) -> Result<Self> {
        let mut settings = parsed::<TrustFlags>(&matches)?.into_settings(name, matches);
        let hub = ApiServer::open(hub, ServerRole::Hub, LeaderGate::shut()).await?;
        // Owners that exist bring their own, so a caller who may not read this loses little.
        let _ = settings.identify_hub(&hub).await;
        let env = Environment::new(kinds, Arc::new(settings), hub, LeaderGate::shut(), Box::new(|_, _, _, _| {}));
        // A list gives a TargetCluster's stand-in too, and its status says whether it answers.
        let by_id = |mut input: Object| {
            let status = input.body.get("status").cloned();
            input.normalize()?;
            input.body.map_mut().extend(status.map(|status| ("status".to_owned(), status)));
            Ok((input.id(), input.body))
        };
        let overlay = Arc::new(inputs.into_iter().map(by_id).collect::<Result<_>>()?);
        Ok(Self { env, overlay, traces_deletions: false })
    }

    /// Shows the values of a deleted object where they provably came from no Secret.
    ///
    /// To find out, an owner with such a deletion is previewed once more as the hub has it, with no stand-ins.
    #[must_use]
    pub fn tracing_deletions(self) -> Self {
        Self { traces_deletions: true, ..self }
    }

    /// What would change if these objects, of the program's [`Component`](crate::Component) kinds, were applied and
    /// those deleted, all at once. It gives a change set for each, in that order.
    pub async fn of_all(&self, applied: &[Object], deleted: &[Object]) -> Vec<ChangeSet> {
        let applied = applied.iter().map(|object| (object, Operation::Apply));
        let owners: Vec<_> = applied.chain(deleted.iter().map(|object| (object, Operation::Delete))).collect();
        let ids: Vec<ObjectId> = owners.iter().map(|(object, _)| object.id()).collect();
        let first = owners.iter().map(|(object, operation)| self.of(object, *operation, Assumed::default()));
        let mut previews: Vec<_> = stream::iter(Vec::from_iter(first)).buffered(OWNERS_AT_ONCE).collect().await;

        // An object that moves takes three reconciles: the new owner claims it, the old one hands it over, and the new
        // one applies it.
        let removes = |entry: &ChangeSetEntry| {
            matches!(entry.action, Action::Delete | Action::Hold | Action::Keep | Action::HandOver)
        };
        for (index, (object, operation)) in owners.iter().enumerate() {
            let assumed = assume(index, &ids, &previews);
            if ids.len() > 1 && previews[index].set.entries.iter().any(removes) {
                previews[index] = self.of(object, *operation, assumed).await;
            }
        }
        for (index, (object, operation)) in owners.iter().enumerate() {
            let assumed = assume(index, &ids, &previews);
            if !assumed.inherited.is_empty() {
                previews[index].set = self.of(object, *operation, assumed).await.set;
            }
        }
        previews.into_iter().map(|previewed| previewed.set).collect()
    }

    /// Whether [`of_all`](Self::of_all) takes objects of this kind.
    pub fn supports(&self, id: &ObjectId) -> bool {
        self.kind_of(id).is_some_and(|kind| self.env.kinds[kind].has_preview)
    }

    /// An object of any kind that the hub serves, as it would be stored: validated, and with its defaults.
    pub async fn stored(&self, object: &Object) -> Result<Value> {
        let resource = Cluster::new(self.env.hub.clone(), Arc::default()).require_resource(&object.id()).await?;
        Ok(self.as_stored(&resource, object).await?.0)
    }

    /// Runs `look` in place of a reconcile, for a [`Reconciler`](crate::Reconciler) that can say what it would do.
    ///
    /// It gets the object as the hub would store it. Also returns what its calls of [`Context::apply`] would change.
    pub async fn inspect<T>(
        &self,
        object: &Object,
        look: impl AsyncFnOnce(&Value, &Context) -> Result<T>,
    ) -> Result<(T, Vec<ChangeSetEntry>)> {
        let kind = self.require_kind(&object.id())?;
        let (stored, _) = self.as_stored(&self.env.kinds[kind].resource, object).await?;
        let ctx = self.context(kind, object, &stored, Assumed::default(), self.overlay.clone());
        let found = look(&stored, &ctx).await.map_err(|error| error.map_message(|message| ctx.scrub(message)))?;
        let (changes, scrubber) = (std::mem::take(&mut ctx.draft.lock().changes), ctx.reads.scrubber.lock().clone());
        Ok((found, changes.into_iter().map(|changed| with_diff(changed, &scrubber, &ctx.assumed)).collect()))
    }

    fn kind_of(&self, id: &ObjectId) -> Option<usize> {
        self.env.kinds.iter().position(|kind| is_of(kind, id))
    }

    fn require_kind(&self, id: &ObjectId) -> Result<usize> {
        self.kind_of(id).ok_or_else(|| failure("this program does not have its kind"))
    }

    fn context(&self, kind: usize, given: &Object, stored: &Value, assumed: Assumed, overlay: Overlay) -> Context {
        let (id, mut reads) = (given.id(), ReadLog::default());
        reads.overlay = overlay;
        reads.scrubber.get_mut().extend(&assumed.scrubber);
        let key = OwnerKey { kind, namespace: id.namespace.into(), name: id.name.into() };
        let mut ctx = Context::new(self.env.clone(), key, stored.clone(), reads);
        ctx.assumed = assumed;
        // The preview runs with the caller's rights, unless the object that is given names an account.
        if given.body["spec"]["serviceAccountName"].is_null() {
            ctx.object["spec"].map_mut().remove("serviceAccountName");
        }
        ctx
    }

    async fn of(&self, object: &Object, operation: Operation, assumed: Assumed) -> Previewed {
        let previewed = self.try_of(object, operation, assumed).await;
        let mut previewed = previewed.unwrap_or_else(|error| Previewed {
            set: ChangeSet { entries: Vec::new(), error: Some(error) },
            ..Previewed::default()
        });
        previewed.set.error = previewed.set.error.map(|error| error.about(object.id()));
        previewed
    }

    async fn try_of(&self, object: &Object, operation: Operation, assumed: Assumed) -> Result<Previewed> {
        let id = object.id();
        let kind = self.kind_of(&id).filter(|_| self.supports(&id));
        let kind = kind.ok_or_else(|| failure("this program cannot preview its kind"))?;
        let resource = &self.env.kinds[kind].resource;
        let missing = || failure("it is not on the hub. Check its name and its namespace");
        let (stored, live) = match operation {
            Operation::Apply => self.as_stored(resource, object).await?,
            Operation::Delete => {
                self.read(resource, &id).await?.map(|it| (it.clone(), Some(it))).ok_or_else(missing)?
            }
        };
        let ctx = self.context(kind, object, &stored, assumed, self.overlay.clone());
        let hub = Cluster::new(self.env.hub.clone(), Arc::default());
        let former = FormerSecrets::find(&hub, live.as_ref().unwrap_or(&Value::Null), &stored, &self.overlay).await;
        ctx.reads.scrubber.lock().extend(&former.scrubber);

        let is_deleted = operation == Operation::Delete || stored.is_deleting();
        let work = async {
            if ctx.is_suspended(is_deleted) {
                Ok(())
            } else if is_deleted {
                ctx.delete_applied(&stored).await
            } else {
                ctx.check_account()?;
                ctx.kind().handler.reconcile(&stored, &ctx).await
            }
        };
        let error = guarded(&ctx, work).await.err().map(|error| error.map_message(|message| ctx.scrub(message)));
        let claims = if is_deleted { Claims::default() } else { ctx.claims() };
        let mut changes = std::mem::take(&mut ctx.draft.lock().changes);
        let mut scrubber = ctx.reads.scrubber.lock().clone();
        for changed in &mut changes {
            changed.versions.is_sensitive |= former.may_have_made(changed);
        }
        if let Some(live) = live.filter(|_| self.traces_deletions && changes.iter().any(is_masked_deletion)) {
            let running = self.context(kind, object, &live, Assumed::default(), Overlay::default());
            unmask_deletions(&running, &live, &mut changes).await;
            scrubber.extend(&running.reads.scrubber.lock());
        }
        let is_sensitive = changes.iter().any(|it| it.entry.action == Action::HandOver && it.versions.is_sensitive);
        let entries = changes.into_iter().map(|changed| with_diff(changed, &scrubber, &ctx.assumed)).collect();
        Ok(Previewed { set: ChangeSet { entries, error }, claims: Some(claims), scrubber, is_sensitive })
    }

    async fn read(&self, resource: &Resource, id: &ObjectId) -> Result<Option<Value>> {
        optional(self.env.hub.transport.call(resource.get(id, Detail::Whole)?, None).await)
    }

    /// The object as the hub would store it: validated, with its defaults, and with the status that it has now.
    /// Also returns the object as it is.
    async fn as_stored(&self, resource: &Resource, object: &Object) -> Result<(Value, Option<Value>)> {
        let (id, params) = (object.id(), PostParams { dry_run: true, ..post_params() });
        // Its controller may write the status between the read and the dry run.
        let attempt = || async {
            // Replacing, unlike applying, also drops the fields that the file no longer has, whoever set them.
            let mut body = object.body.clone();
            let live = self.read(resource, &id).await?;
            let mut trial = match &live {
                Some(live) => {
                    carry_over(&live["metadata"], &mut body["metadata"]);
                    resource.replace(&id, &params, &body)?
                }
                None => resource.create(&id.namespace, &params, &body)?,
            };
            // kube's parameters for these two verbs lack it.
            let strict = format!("{}&fieldValidation=Strict", trial.uri());
            *trial.uri_mut() = strict.parse().map_err(|_| failure("its name cannot be used in a URL"))?;
            // With no CRD or namespace yet, the file is all there is to go by.
            let stored = optional(self.env.hub.transport.call(trial, None).await);
            stored.map(|stored| (stored.unwrap_or(body), live))
        };
        let mut attempts = Attempts::default();
        loop {
            match attempt().await {
                Err(error) if error.code() == Some(409) => attempts.lost().await?,
                stored => return stored,
            }
        }
    }
}

fn is_masked_deletion(Changed { entry, versions }: &Changed) -> bool {
    versions.is_sensitive && matches!(entry.action, Action::Delete | Action::Hold)
}

/// Unmasks the objects that the owner, as it is on the hub, renders from no Secret and has applied just so.
async fn unmask_deletions(running: &Context, live: &Value, changes: &mut [Changed]) {
    if guarded(running, running.kind().handler.reconcile(live, running)).await.is_err() {
        return;
    }
    let draft = running.draft.lock();
    for Changed { entry, versions } in changes.iter_mut().filter(|changed| is_masked_deletion(changed)) {
        let is_public = draft.wanted.get(&(entry.id.kind.clone(), entry.id.name.clone())) == Some(&false);
        let is_as_rendered = !draft.changes.iter().any(|pending| pending.entry.id == entry.id);
        versions.is_sensitive = !(is_public && is_as_rendered);
    }
}

fn is_of(kind: &Registered, id: &ObjectId) -> bool {
    id.is(&kind.resource.api.group, &kind.resource.api.kind)
}

/// Adds what applying a file leaves alone, and what a reconcile goes by.
fn carry_over(live: &Value, meta: &mut Value) {
    meta["resourceVersion"] = live["resourceVersion"].clone();
    meta["finalizers"] = live["finalizers"].clone();
    for (key, value) in live["annotations"].entries().filter(|(key, _)| key.starts_with(names::GROUP)) {
        meta["annotations"].map_mut().entry(key).or_insert(value.clone());
    }
}

/// What the other previews mean for the one at `index`.
fn assume(index: usize, ids: &[ObjectId], previews: &[Previewed]) -> Assumed {
    let (own, mut assumed) = (&ids[index], Assumed::default());

    let awaited = previews[index]
        .claims
        .iter()
        .flat_map(|claims| claims.awaited.iter().map(|key| (key, claims.cluster.as_deref())));
    for (other, Previewed { set, claims, scrubber, is_sensitive }) in
        ids.iter().zip(previews).filter(|(other, _)| *other != own)
    {
        assumed.claims.extend(claims.clone().map(|claims| (other.clone(), claims)));
        for entry in set.entries.iter().filter(|entry| entry.action == Action::HandOver) {
            let is_it = |(key, cluster): &(&InventoryKey, Option<&str>)| {
                key.id == entry.id && cluster.filter(|_| key.side == Side::Target) == entry.cluster.as_deref()
            };
            if let Some((key, _)) = awaited.clone().find(is_it) {
                assumed.inherited.insert(key.clone());
                assumed.scrubber.extend(scrubber);
                assumed.is_sensitive |= is_sensitive;
            }
        }
    }
    assumed
}

/// Only at the end is every secret known, the old ones included.
fn with_diff(Changed { entry, versions }: Changed, scrubber: &Scrubber, assumed: &Assumed) -> ChangeSetEntry {
    let is_inherited = assumed.inherited.iter().any(|key| key.id == entry.id);
    let is_sensitive = versions.is_sensitive || (is_inherited && assumed.is_sensitive);
    let differ = if is_sensitive { Differ::new(scrubber).masking_all() } else { Differ::new(scrubber) };
    let reason = entry.reason.as_deref().map(|reason| scrubber.scrub(reason));
    ChangeSetEntry { diff: differ.diff(versions.before.as_ref(), versions.after.as_ref()), reason, ..entry }
}
