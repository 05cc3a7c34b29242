//! A release that is on the cluster already: Helm's, or one that another tool has applied.

use std::io::Read;

use base64::{Engine, engine::general_purpose::STANDARD};
use fitout_helm::Release;
use fitout_sdk::{Cluster, Context, Error, ObjectId, Reason, Result, SecretValue, names};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{api::Addon, record::Record, renderer::Inputs, rendering::Rendering};

const HELM_RETIRED: Reason = Reason::new("HelmRecordRetired");
const MOST_UNPACKED: u64 = 64 << 20;
/// How many objects are looked at, to tell whether a release is running.
const SAMPLE: usize = 9;

/// The newest revision in Helm's record of a release.
pub struct HelmRecord {
    /// Where its Secrets are.
    pub namespace: String,
    revision: Revision,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Revision {
    namespace: String,
    info: Info,
    chart: Chart,
    config: Option<Map<String, Value>>,
    manifest: String,
    hooks: Option<Vec<Hook>>,
}

#[derive(Default, Deserialize)]
struct Info {
    status: String,
}

#[derive(Default, Deserialize)]
struct Chart {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    name: String,
    version: String,
}

#[derive(Deserialize)]
struct Hook {
    path: String,
    manifest: String,
}

impl HelmRecord {
    pub async fn find(addon: &Addon, target: &Cluster) -> Result<Option<Self>> {
        let (name, namespace) = (addon.release_name(), &addon.spec.target_namespace);
        let mut secrets = secrets_of(&name, namespace, target).await?;
        // Flux keeps the record beside its HelmRelease.
        if secrets.is_empty() && addon.spec.shared.lifecycle.adopt {
            secrets = secrets_of(&name, "", target).await?;
        }
        let number = |secret: &Value| secret["metadata"]["labels"]["version"].as_str()?.parse::<u32>().ok();
        secrets.sort_by_key(number);
        for secret in secrets.iter().rev() {
            let revision = decode(secret)?;
            if revision.namespace == *namespace {
                let namespace = ObjectId::in_json(secret).namespace().to_owned();
                return Ok((revision.info.status != "uninstalled").then_some(Self { namespace, revision }));
            }
        }
        Ok(None)
    }

    pub fn check_may_take_over(&self, addon: &Addon) -> Result<()> {
        let release = format!("the Helm release {}/{}", addon.spec.target_namespace, addon.release_name());
        let status = &self.revision.info.status;
        if !addon.spec.shared.lifecycle.adopt {
            let field = adopt_field(addon);
            return Err(Error::stalled(Reason::CONFLICT, format!("{release} exists. To take it over, set {field}")));
        }
        if status.starts_with("pending") || status == "uninstalling" {
            let message = format!("{release} is {status}. Let Helm finish, or if it is stuck, run helm rollback");
            return Err(Error::retry(Reason::CONFLICT, message));
        }
        Ok(())
    }

    /// With the same chart and values, the release's own objects take the place of those that were just rendered.
    pub fn reuse(&self, mut rendering: Rendering, inputs: &Inputs<'_>) -> Result<Rendering> {
        let Revision { namespace, info, chart, config, manifest, hooks } = &self.revision;
        let hooks = hooks.iter().flatten().map(|hook| format!("---\n# Source: {}\n{}\n", hook.path, hook.manifest));
        let output = format!("{manifest}\n{}", String::from_iter(hooks));
        let theirs = Rendering::parse(&output, Release { name: &inputs.addon.release_name(), namespace })?;

        let wanted = inputs.addon.spec.source.chart.as_ref();
        // Flux adds the digest of an OCI chart to its version.
        let version = |version: &str| version.trim_start_matches('v').split('+').next().map(str::to_owned);
        let is_same_chart = wanted.is_some_and(|wanted| {
            wanted.name == chart.metadata.name && version(&wanted.version) == version(&chart.metadata.version)
        });
        if info.status == "deployed" && is_same_chart && config.clone().unwrap_or_default() == inputs.values.merged {
            (rendering.objects, rendering.hooks) = (theirs.objects, theirs.hooks);
            return Ok(rendering);
        }
        let Metadata { name, version } = &chart.metadata;
        rendering.notes.push(format!(
            "Helm's release was {}, at {name} {version} with its own values. These differ, so the chart was rendered \
             anew and no hook ran",
            info.status
        ));
        let ours = Vec::from_iter(rendering.objects.iter().map(|object| object.id_in(namespace)));
        let left = theirs.objects.iter().map(|object| object.id_in(namespace)).filter(|id| !ours.contains(id));
        rendering.notes.extend(left.map(|id| format!("{id} was in Helm's release, and is left with no owner")));
        Ok(rendering)
    }
}

/// Deletes Helm's record, so that `helm uninstall` no longer finds the release.
pub async fn retire_helm_record(record: &mut Record, target: &Cluster, ctx: &Context) -> Result<()> {
    let Some(namespace) = record.helm_record.take() else { return Ok(()) };
    let name = &record.current.name;
    let selector = selector(name);
    for secret in target.list_once("v1", "Secret", &namespace, &selector).await? {
        if decode(&secret).is_ok_and(|revision| revision.namespace == record.current.namespace) {
            target.delete(&secret).await?;
        }
    }
    ctx.event(HELM_RETIRED, format!("deleted Helm's record of the release {name}, in {namespace}"));
    record.store(ctx).await
}

/// Whether most of a rendering is on the cluster: another tool has applied it, or the hub was lost.
pub async fn is_running(rendering: &Rendering, addon: &Addon, target: &Cluster) -> Result<bool> {
    const KEPT: [&str; 4] = ["CustomResourceDefinition", "Namespace", "PersistentVolumeClaim", "PersistentVolume"];
    // What an uninstall keeps says nothing.
    let telling = rendering.objects.iter().filter(|it| it.annotation("helm.sh/resource-policy").is_none());
    let ids = telling.map(|it| it.id_in(&addon.spec.target_namespace)).filter(|id| !KEPT.contains(&id.kind()));
    let (sample, mut found) = (Vec::from_iter(ids.take(SAMPLE)), Vec::new());
    for id in &sample {
        found.extend(target.peek(id).await?);
    }
    if 2 * found.len() <= sample.len() {
        return Ok(false);
    }
    let is_unmarked =
        |live: &&Value| [names::OWNER, names::KEPT_BY].iter().all(|key| live["metadata"]["annotations"][key].is_null());
    match found.iter().find(is_unmarked).filter(|_| !addon.spec.shared.lifecycle.adopt) {
        None => Ok(true),
        Some(live) => {
            let id = ObjectId::in_json(live);
            // Only to learn when it goes.
            target.get_json(&id).await?;
            let message = format!("{id} exists and has no owner. To take it over, set {}", adopt_field(addon));
            Err(Error::stalled(Reason::CONFLICT, message))
        }
    }
}

/// An Addon that a roll-out owns is edited through that.
fn adopt_field(addon: &Addon) -> &'static str {
    let is_child = addon.metadata.labels.as_ref().is_some_and(|labels| labels.contains_key("fitout.dev/rollout"));
    if is_child { "spec.template.spec.adopt of its roll-out" } else { "spec.adopt" }
}

/// An account that may not read Secrets cannot have been Helm's, and its objects still conflict one by one.
async fn secrets_of(name: &str, namespace: &str, target: &Cluster) -> Result<Vec<Value>> {
    const LONGEST_LABEL: usize = 63;
    if name.len() > LONGEST_LABEL {
        return Ok(Vec::new());
    }
    match target.list_once("v1", "Secret", namespace, &selector(name)).await {
        Err(error) if error.reason() == Reason::FORBIDDEN => Ok(Vec::new()),
        listed => listed,
    }
}

fn selector(name: &str) -> String {
    format!("owner=helm,name={name}")
}

/// It is gzipped JSON, under a second base64.
fn decode(secret: &Value) -> Result<Revision> {
    let read = || {
        let packed = STANDARD.decode(SecretValue::deserialize(&secret["data"]["release"]).ok()?.expose()).ok()?;
        let mut json = Vec::new();
        flate2::read::GzDecoder::new(&packed[..]).take(MOST_UNPACKED).read_to_end(&mut json).ok()?;
        serde_json::from_slice(&json).ok()
    };
    read().ok_or_else(|| {
        let message = "this record of Helm's cannot be read. Delete it, or choose another spec.releaseName";
        Error::stalled(Reason::CONFLICT, message).about(ObjectId::in_json(secret))
    })
}
