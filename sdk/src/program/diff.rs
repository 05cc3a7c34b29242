//! The command `diff`, and the same for other programs to call.

use std::{collections::HashMap, io::Read, path::PathBuf, process::ExitCode, sync::Arc};

use clap::{ArgMatches, Command};
use serde_json::{Value, json};

use super::{Program, failure, output, parsed, settings::Settings};
use crate::{
    Change, Context, Difference, Error, Manifests, Object, ObjectId, Result,
    cluster::{
        call::{Call, optional},
        link::Link,
        reads::Reads,
        wire::Gate,
        write::Attempts,
    },
    json::Json,
    runtime::{Env, pass::guarded, store::Key},
};

#[derive(clap::Args)]
pub(super) struct DiffFlags {
    /// The file, or - for standard input. Other objects in it, such as Secrets, stand in for those on the hub.
    #[arg(short, long, value_name = "FILE")]
    filename: PathBuf,
    /// The namespace of objects that name none [default: that of the kubeconfig].
    #[arg(short, long, env = "FITOUT_NAMESPACE")]
    namespace: Option<String>,
}

/// Works out what applying objects would change. Its clients refuse every write that is no dry run.
pub struct Preview {
    env: Arc<Env>,
    overlay: Arc<HashMap<ObjectId, Value>>,
}

impl Program {
    /// Connects for previews. `flags` are those of `diff` that are not about its file, such as `--hub-name`.
    /// Each of `inputs` stands in for the object of its name on the hub.
    pub async fn preview(self, hub: kube::Config, flags: &[String], inputs: Vec<Object>) -> Result<Preview> {
        let command = self.with_shared_flags(Command::new("diff")).no_binary_name(true);
        let matches = command.try_get_matches_from(flags).map_err(|error| failure(error.to_string()))?;
        Preview::connect(self.name, self.kinds.into(), hub, matches, inputs).await
    }
}

impl Preview {
    async fn connect(
        name: &str,
        kinds: Arc<[super::Registered]>,
        hub: kube::Config,
        matches: ArgMatches,
        inputs: Vec<Object>,
    ) -> Result<Self> {
        let settings = Arc::new(Settings::for_diff(name, parsed(&matches)?, matches));
        let env = Env::new(kinds, settings, Link::open(hub, Gate::shut()).await?, Gate::shut());
        let by_id = |mut input: Object| input.normalize().map(|()| (input.id(), input.body));
        Ok(Self { env, overlay: Arc::new(inputs.into_iter().map(by_id).collect::<Result<_>>()?) })
    }

    /// What would change if this object, of one of the program's [`Component`](crate::Component) kinds, were applied.
    pub async fn of(&self, object: &Object) -> Result<Vec<Difference>> {
        let id = object.id();
        let kind = self.kind_of(&id).ok_or_else(|| failure("this program cannot preview its kind").about(&id))?;
        let ctx = self.context(kind, self.as_stored(kind, object).await.map_err(|error| error.about(&id))?);
        let mut whole = ctx.object.clone();
        whole["status"] = ctx.status();
        let outcome = guarded(&ctx, async {
            ctx.check_account()?;
            if ctx.lifecycle().suspend { Ok(()) } else { ctx.kind().handler.reconcile(&whole, &ctx).await }
        });
        outcome.await.map_err(|error| error.map_message(|message| ctx.scrub(message)).about(&id))?;
        Ok(std::mem::take(&mut ctx.draft.lock().differences))
    }

    /// What would be deleted with this object, as it is on the hub now.
    pub async fn of_deleting(&self, object: Value) -> Result<Vec<Difference>> {
        let id = ObjectId::in_json(&object);
        let kind = self.kind_of(&id).ok_or_else(|| failure("this program cannot preview its kind").about(&id))?;
        let ctx = self.context(kind, object);
        if ctx.lifecycle().deletion_policy == crate::DeletionPolicy::Delete {
            ctx.apply(crate::Desired::default())
                .await
                .and_then(crate::Applied::ready)
                .map_err(|error| error.about(&id))?;
        }
        Ok(std::mem::take(&mut ctx.draft.lock().differences))
    }

    fn kind_of(&self, id: &ObjectId) -> Option<usize> {
        self.env
            .kinds
            .iter()
            .position(|kind| kind.is_component && id.is(&kind.resource.api.group, &kind.resource.api.kind))
    }

    fn context(&self, kind: usize, object: Value) -> Context {
        let id = ObjectId::in_json(&object);
        let mut reads = Reads::default();
        reads.overlay = self.overlay.clone();
        Context::new(
            self.env.clone(),
            Key { kind, namespace: id.namespace.into(), name: id.name.into() },
            object,
            reads,
        )
    }

    /// The object as the hub would store it: validated, with its defaults, and with the status that it has now.
    async fn as_stored(&self, kind: usize, object: &Object) -> Result<Value> {
        let (resource, wire, id) = (&self.env.kinds[kind].resource, &self.env.hub.wire, object.id());
        // Its controller may write the status between the read and the dry run.
        let attempt = || async {
            // Replacing, unlike applying, also drops the fields that the file no longer has, whoever set them.
            let mut body = object.body.clone();
            let trial = match optional(wire.call(Call::get(resource.path(&id)), None).await)? {
                Some(live) => {
                    body["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
                    Call::replace(resource.path(&id), &body)
                }
                None => Call::create(resource.collection(&id.namespace), &body),
            };
            // With no CRD or namespace yet, the file is all there is to go by.
            let stored = optional(wire.call(trial.dry_run().query("fieldValidation", "Strict"), None).await);
            stored.map(|stored| stored.unwrap_or(body))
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

pub(super) async fn command(program: Program, matches: ArgMatches) -> Result<ExitCode> {
    let DiffFlags { filename, namespace } = parsed(&matches)?;
    let place = filename.display().to_string();
    // One byte more than is allowed, for the reader to refuse.
    let (mut content, most) = (Vec::new(), crate::manifest::MAX_BYTES as u64 + 1);
    let read = match &*place {
        "-" => std::io::stdin().take(most).read_to_end(&mut content),
        _ => std::fs::File::open(&filename).and_then(|file| file.take(most).read_to_end(&mut content)),
    };
    read.map_err(|error| failure(format!("cannot read {place}: {error}")))?;
    let mut manifests = Manifests::default();
    manifests.read(&place, &content)?;

    let hub = crate::daemon::hub_config().await?;
    let namespace = namespace.unwrap_or_else(|| hub.default_namespace.clone());
    let mut objects = manifests.into_objects();
    for object in objects.iter_mut().filter(|object| object.body["metadata"]["namespace"].text().is_empty()) {
        object.body["metadata"]["namespace"] = json!(namespace);
    }
    let preview = Preview::connect(program.name, program.kinds.into(), hub, matches, objects.clone()).await?;
    objects.retain(|object| preview.kind_of(&object.id()).is_some());
    if objects.is_empty() {
        return Err(failure(format!("{place} holds no object of a kind that fitout-{} can preview", program.name)));
    }

    let (mut differs, mut faults) = (false, Vec::new());
    for object in &objects {
        for difference in preview.of(object).await.map_err(|error| faults.push(error)).unwrap_or_default() {
            differs = true;
            output(&difference.to_string())?;
        }
    }
    Error::gravest(faults).map_or(Ok(ExitCode::from(u8::from(differs))), Err)
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verb = match self.change {
            Some(Change::Created) => "create",
            Some(Change::Updated | Change::Unchanged) => "change",
            None => "delete",
        };
        writeln!(f, "# {verb} {} on {}", self.id, self.cluster.as_deref().unwrap_or("the hub"))?;
        f.write_str(&self.text)
    }
}
