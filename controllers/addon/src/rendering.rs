//! What Helm made of a chart, sorted into CRDs, objects and hooks. It is stored by content, and never made again.

use std::collections::HashSet;

use fitout_helm::{Release, documents};
use fitout_sdk::{ContentId, Context, Error, Manifests, Object, ObjectId, Reason, Result, SecretValue, checksum};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const HOOK: &str = "helm.sh/hook";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rendering {
    version: u32,
    /// So that no two Addons ever share one.
    owner: String,
    /// From `crds/`.
    pub crds: Vec<Rendered>,
    pub objects: Vec<Rendered>,
    pub hooks: Vec<Rendered>,
    /// The values in it that came from Secrets.
    pub secret: Vec<SecretValue>,
    pub notes: Vec<String>,
    /// The files of manifests that held no object.
    pub empty_files: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rendered {
    /// The file that it came from.
    pub origin: String,
    pub object: Value,
}

impl Rendered {
    /// Its id if it is namespaced. A cluster-scoped kind ignores the namespace.
    pub fn id_in(&self, namespace: &str) -> ObjectId {
        let id = ObjectId::in_json(&self.object);
        let namespace = if id.namespace().is_empty() { namespace } else { id.namespace() };
        ObjectId::new(id.api_version(), id.kind(), namespace, id.name())
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.object["metadata"]["annotations"][key].as_str()
    }
}

impl Rendering {
    /// Reads Helm's output.
    pub fn parse(output: &str, release: Release<'_>) -> Result<Self> {
        let (mut manifests, mut places) = (Manifests::default(), Vec::new());
        for document in documents(output) {
            let origin = document.template.unwrap_or("the chart's output");
            for (_, mut object) in Manifests::documents_as_helm_reads(origin, document.text.as_bytes())? {
                name_hook(&mut object);
                manifests.add(origin, object)?;
                places.resize(manifests.count(), (origin, document.is_from_crds()));
            }
        }
        let mut rendering = Self::default();
        for (mut object, (origin, is_from_crds)) in manifests.into_objects().into_iter().zip(places) {
            let mut rendered = Rendered { origin: origin.into(), object: object.json_mut().take() };
            if is_from_crds {
                rendering.crds.push(rendered);
            } else if rendered.annotation(HOOK).is_some() {
                rendering.hooks.push(rendered);
            } else {
                mark_as_helm_does(&mut rendered.object, release);
                rendering.objects.push(rendered);
            }
        }
        // Helm applies both of two objects with one name, so the last wins.
        let mut seen = HashSet::new();
        for list in [&mut rendering.objects, &mut rendering.crds] {
            list.reverse();
            list.retain(|rendered| seen.insert(rendered.id_in(release.namespace)));
            list.reverse();
        }
        Ok(rendering)
    }

    /// Takes plain manifests, which have no hooks.
    pub fn of_manifests(manifests: Manifests, origin: &str) -> Self {
        let empty_files = manifests.empty_files().to_vec();
        let rendered = |mut object: Object| Rendered { origin: origin.into(), object: object.json_mut().take() };
        Self { objects: manifests.into_objects().into_iter().map(rendered).collect(), empty_files, ..Self::default() }
    }

    pub async fn store(&mut self, ctx: &Context) -> Result<ContentId> {
        (self.version, self.owner) = (VERSION, ctx.owner_mark().into());
        let unfit = |_| Error::stalled(Reason::INTERNAL_ERROR, "the rendering is not JSON");
        ctx.store_content(&serde_json::to_vec(self).map_err(unfit)?).await
    }

    /// `None` if the store has lost it. Its secret values are masked from now on.
    pub async fn load(id: &ContentId, ctx: &Context) -> Result<Option<Self>> {
        let Some(bytes) = ctx.load_content(id).await? else { return Ok(None) };
        let rendering = off_the_runtime(move || Ok(serde_json::from_slice::<Self>(&bytes).ok())).await?;
        let Some(rendering) = rendering.filter(|it| it.version == VERSION && it.owner == ctx.owner_mark()) else {
            let message =
                format!("its rendering {id} is another Addon's, or from a newer release. Upgrade this controller");
            return Err(Error::stalled(Reason::UNREADABLE_STATE, message));
        };
        rendering.secret.iter().for_each(|value| ctx.conceal(value));
        // A hook's log may quote a Secret that is another hook, or belongs to a release that is being deleted.
        ctx.conceal_secrets_among(rendering.objects.iter().chain(&rendering.hooks).map(|rendered| &rendered.object));
        Ok(Some(rendering))
    }
}

/// As objects for the engine, under the trust rule for what users write.
pub fn into_objects(rendered: impl IntoIterator<Item = Rendered>) -> Result<Vec<Object>> {
    let mut manifests = Manifests::default();
    rendered.into_iter().try_for_each(|Rendered { origin, object }| manifests.add(&origin, object))?;
    Ok(manifests.into_objects())
}

/// Megabytes of YAML must not hold up the threads that renew the lease.
pub async fn off_the_runtime<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let panicked = |_| Error::retry(Reason::INTERNAL_ERROR, "rendering panicked. See the log");
    tokio::task::spawn_blocking(work).await.map_err(panicked)?
}

/// A hook needs a fixed name to be found again after a crash.
fn name_hook(object: &mut Value) {
    let meta = &object["metadata"];
    if let (Value::Null, Some(prefix)) = (&meta["name"], meta["generateName"].as_str())
        && meta["annotations"][HOOK].is_string()
    {
        object["metadata"]["name"] = format!("{prefix}{:.5}", checksum(object)).into();
    }
}

/// Charts look for these marks, and Helm needs them to take the objects back.
fn mark_as_helm_does(object: &mut Value, release: Release<'_>) {
    let meta = &mut object["metadata"];
    meta["labels"]["app.kubernetes.io/managed-by"] = json!("Helm");
    meta["annotations"]["meta.helm.sh/release-name"] = json!(release.name);
    meta["annotations"]["meta.helm.sh/release-namespace"] = json!(release.namespace);
}
