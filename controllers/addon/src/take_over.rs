//! A release that is on the cluster already: Helm's, or one that another tool has applied.

use std::{collections::BTreeSet, io::Read};

use base64::{Engine, engine::general_purpose::STANDARD};
use fitout_helm::Release;
use fitout_sdk::{Cluster, Context, Error, Manifests, ObjectId, Reason, Result, SecretValue, names};
use fitout_source::{Package, Sources};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{api::Addon, record::Record, renderer::Inputs, rendering::Rendering, values::differences};

const HELM_RETIRED: Reason = Reason::new("HelmRecordRetired");
const MOST_UNPACKED: u64 = 64 << 20;
/// Each is held in memory, and Helm keeps no more unless it is told to.
const MOST_OLDER: usize = 9;
/// How many objects are looked at, to tell whether a release is running.
const SAMPLE: usize = 9;

/// The revisions of a Helm release whose objects may be running.
pub struct HelmRecord {
    /// Where its Secrets are.
    pub namespace: String,
    newest: Revision,
    /// If that one failed: those before it, back to the last that succeeded.
    older: Vec<Revision>,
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
    values: Option<Map<String, Value>>,
    templates: Option<BTreeSet<Template>>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Template {
    name: String,
    /// In base64.
    #[serde(default)]
    data: Option<String>,
}

/// The chart that an Addon asks for, in the terms of Helm's record.
pub struct WantedChart(Chart);

impl WantedChart {
    /// A chart in Git may change and keep its version, so its templates and defaults count too.
    pub async fn of(inputs: &Inputs<'_>, sources: &Sources) -> Result<Self> {
        let source = &inputs.addon.spec.source;
        if let Some(chart) = &source.chart {
            let metadata = Metadata { name: chart.name.clone(), version: chart.version.clone() };
            return Ok(Self(Chart { metadata, ..Chart::default() }));
        }
        let Package::Chart(chart) = sources.open(inputs.ctx, source, inputs.fetched).await? else {
            return Ok(Self(Chart::default()));
        };
        let (own, files) = (chart.metadata()?, chart.files());
        let template =
            |(name, text): (&String, &Vec<u8>)| Template { name: name.clone(), data: Some(STANDARD.encode(text)) };
        let templates = files.iter().filter(|(name, _)| name.starts_with("templates/")).map(template).collect();
        let values =
            Manifests::documents_as_helm_reads("values.yaml", files.get("values.yaml").map_or(&[], Vec::as_slice))?;
        let values = values.into_iter().find_map(|(_, values)| values.as_object().cloned());
        Ok(Self(Chart {
            metadata: Metadata { name: own.name, version: own.version },
            values,
            templates: Some(templates),
        }))
    }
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

impl Revision {
    fn has_failed(&self) -> bool {
        !["deployed", "superseded", "uninstalled"].contains(&self.info.status.as_str())
    }

    fn rendering(&self, name: &str) -> Result<Rendering> {
        let hooks = self.hooks.iter().flatten().map(|it| format!("---\n# Source: {}\n{}\n", it.path, it.manifest));
        let output = format!("{}\n{}", self.manifest, String::from_iter(hooks));
        Rendering::parse(&output, Release { name, namespace: &self.namespace })
    }

    /// How it differs from what the Addon asks for. `None` if it does not.
    fn difference(&self, WantedChart(wanted): &WantedChart, inputs: &Inputs<'_>) -> Option<String> {
        const SHOWN: usize = 5;
        let Metadata { name, version } = &self.chart.metadata;
        // Flux adds the digest of an OCI chart to its version.
        let plain = |version: &str| version.trim_start_matches('v').split('+').next().map(str::to_owned);
        if wanted.metadata.name != *name || plain(&wanted.metadata.version) != plain(version) {
            return Some(format!("is of the chart {name} {version}"));
        }
        let none = Map::new();
        let (defaults, theirs) = (self.chart.values.as_ref().unwrap_or(&none), self.config.as_ref().unwrap_or(&none));
        let has_other_defaults =
            wanted.values.as_ref().is_some_and(|ours| !differences(defaults, [&none, ours]).is_empty());
        if has_other_defaults || (wanted.templates.is_some() && wanted.templates != self.chart.templates) {
            return Some(format!("has other templates or defaults than this {name} {version}"));
        }
        let mut places = differences(defaults, [theirs, &inputs.values.merged]);
        if places.len() > SHOWN {
            places.truncate(SHOWN);
            places.push("and more".into());
        }
        (!places.is_empty()).then(|| format!("has other values for {}", places.join(", ")))
    }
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
        let mut found: Option<Self> = None;
        for secret in secrets.iter().rev() {
            let revision = decode(secret)?;
            if revision.namespace != *namespace {
                continue;
            }
            if revision.info.status == "uninstalled" {
                break;
            }
            let has_failed = revision.has_failed();
            match &mut found {
                Some(found) => found.older.push(revision),
                None => {
                    let namespace = ObjectId::in_json(secret).namespace().to_owned();
                    found = Some(Self { namespace, newest: revision, older: Vec::new() });
                }
            }
            if !has_failed || found.as_ref().is_some_and(|found| found.older.len() == MOST_OLDER) {
                break;
            }
        }
        Ok(found)
    }

    /// Newest first.
    fn revisions(&self) -> impl Iterator<Item = &Revision> {
        [&self.newest].into_iter().chain(&self.older)
    }

    /// False if Helm failed before it wrote any object, so that the install hooks are still to come.
    pub async fn has_installed(&self, addon: &Addon, target: &Cluster) -> Result<bool> {
        if !self.revisions().all(Revision::has_failed) {
            return Ok(true);
        }
        let rendering = self.newest.rendering(&addon.release_name())?;
        Ok(!Presence::of(&rendering, &self.newest.namespace, target).await?.found.is_empty())
    }

    pub fn check_may_take_over(&self, addon: &Addon) -> Result<()> {
        let release = format!("the Helm release {}/{}", addon.spec.target_namespace, addon.release_name());
        let status = &self.newest.info.status;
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
    pub fn reuse(&self, mut rendering: Rendering, wanted: &WantedChart, inputs: &Inputs<'_>) -> Result<Rendering> {
        let (name, namespace) = (inputs.addon.release_name(), &self.newest.namespace);
        let same = self.revisions().find(|revision| revision.difference(wanted, inputs).is_none());
        let mut theirs = Vec::new();
        for revision in self.revisions() {
            theirs.extend(revision.rendering(&name)?.objects.iter().map(|object| object.id_in(namespace)));
        }
        if let Some(same) = same {
            let Rendering { objects, hooks, .. } = same.rendering(&name)?;
            (rendering.objects, rendering.hooks) = (objects, hooks);
        } else if let Some(difference) = self.newest.difference(wanted, inputs) {
            let note = format!("Helm's release {difference}, so the chart was rendered anew and no hook ran");
            rendering.notes.push(note);
        }
        let ours = BTreeSet::from_iter(rendering.objects.iter().map(|object| object.id_in(namespace)));
        let (shared, left): (BTreeSet<_>, BTreeSet<_>) = theirs.into_iter().partition(|id| ours.contains(id));
        let chart = &self.newest.chart.metadata.name;
        let is_other_chart = wanted.0.metadata.name != *chart;
        if same.is_none() && is_other_chart && shared.is_empty() && !left.is_empty() {
            let message = format!(
                "the Helm release {namespace}/{name} is of the chart {chart}, and shares no object with this one. \
                 Correct spec.chart or spec.git, or choose another spec.releaseName"
            );
            return Err(Error::stalled(Reason::CONFLICT, message));
        }
        rendering.notes.extend(left.iter().map(|id| format!("{id} was in Helm's release, and is left with no owner")));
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

/// How much of a sample of a rendering is on the cluster.
#[derive(Default)]
pub struct Presence {
    pub sought: usize,
    pub found: Vec<Value>,
}

impl Presence {
    pub async fn of(rendering: &Rendering, namespace: &str, target: &Cluster) -> Result<Self> {
        const KEPT: [&str; 4] = ["CustomResourceDefinition", "Namespace", "PersistentVolumeClaim", "PersistentVolume"];
        // What an uninstall keeps says nothing.
        let telling = rendering.objects.iter().filter(|it| it.annotation("helm.sh/resource-policy").is_none());
        let ids = telling.map(|it| it.id_in(namespace)).filter(|id| !KEPT.contains(&id.kind()));
        let (sample, mut found) = (Vec::from_iter(ids.take(SAMPLE)), Vec::new());
        for id in &sample {
            found.extend(target.peek(id).await?);
        }
        Ok(Self { sought: sample.len(), found })
    }
}

/// Whether most of a rendering is on the cluster: another tool has applied it, or the hub was lost.
pub async fn is_running(rendering: &Rendering, addon: &Addon, target: &Cluster) -> Result<bool> {
    let Presence { sought, found } = Presence::of(rendering, &addon.spec.target_namespace, target).await?;
    if 2 * found.len() <= sought {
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
