//! A template with its overrides, and the spec that it gives each cluster's child.

use std::collections::{BTreeMap, BTreeSet};

use fitout_sdk::{Error, Reason, Result, checksum};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::{FleetRolloutSpec, Override},
    message::excerpt,
};

const OPENING: &str = "${cluster.";

pub type Labels = BTreeMap<String, String>;

/// A revision without its inputs. The kind is not in it, so stored state can never choose what is created.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    spec: Value,
    overrides: Vec<Override>,
}

impl Source {
    pub fn of(rollout: &FleetRolloutSpec) -> Self {
        Self { spec: rollout.template.spec.clone(), overrides: rollout.overrides.clone() }
    }
}

/// A spec that a child may get, rendered with no cluster at hand.
pub struct Variant {
    /// Where its last layer is in the `FleetRollout`.
    pub place: String,
    /// The spec, in which a cluster's name and labels are all `example`; or what is wrong with it.
    pub spec: Result<Value, String>,
}

/// What `${cluster.…}` stands for.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Cluster(&'a str, &'a Labels),
    Example,
}

pub struct Blueprint {
    /// The checksum of `source`.
    pub digest: String,
    pub source: Source,
    selectors: Vec<Selector>,
    /// What follows each `${cluster.` in it, such as `name`.
    fields: BTreeSet<String>,
}

impl Blueprint {
    pub fn new(source: Source) -> Result<Self> {
        let selectors = source.overrides.iter().enumerate();
        let selectors = selectors.map(|(at, one)| selector(&format!("spec.overrides[{at}]"), &one.cluster_selector));
        let selectors = selectors.collect::<Result<_>>()?;
        let text = serde_json::to_string(&source).unwrap_or_default();
        let fields = text.split(OPENING).skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())).collect();
        Ok(Self { digest: checksum(&json!(source)), selectors, fields, source })
    }

    /// All of a cluster that its spec depends on. Clusters with the same key get the same spec.
    pub fn key(&self, cluster: &str, labels: &Labels) -> String {
        let overrides = Vec::from_iter(self.selectors.iter().map(|selector| selector.matches(labels)));
        let values = self.fields.iter().map(|field| match field.strip_prefix("labels.") {
            Some(key) => labels.get(key).map(String::as_str),
            None => Some(cluster),
        });
        json!([overrides, Vec::from_iter(values)]).to_string()
    }

    /// The spec for one cluster, without its `clusterRef`.
    pub fn render(&self, cluster: &str, labels: &Labels) -> Result<Value, String> {
        let selected = self.source.overrides.iter().zip(&self.selectors).filter(|(_, is)| is.matches(labels));
        self.merge(selected.map(|(patch, _)| patch), Subject::Cluster(cluster, labels))
    }

    /// The template alone, and with each override.
    pub fn variants(&self) -> Vec<Variant> {
        let alone = Variant { place: "spec.template.spec".into(), spec: self.merge([], Subject::Example) };
        let overridden = self.source.overrides.iter().enumerate().map(|(at, patch)| Variant {
            place: format!("spec.overrides[{at}].spec"),
            spec: self.merge([patch], Subject::Example),
        });
        [alone].into_iter().chain(overridden).collect()
    }

    fn merge<'a>(&self, patches: impl IntoIterator<Item = &'a Override>, subject: Subject) -> Result<Value, String> {
        let mut spec = self.source.spec.clone();
        for patch in patches {
            json_patch::merge(&mut spec, &patch.spec);
        }
        let fields = spec.as_object_mut().ok_or("the template's spec is not a map. Make it one")?;
        // Admission refuses both, but a stored revision has not been through admission.
        fields.retain(|key, _| key != "clusterRef" && key != "suspend");
        expand_all(&mut spec, subject).map_err(|(path, fault)| format!("spec{} {fault}", excerpt(&path)))?;
        Ok(spec)
    }

    /// The places of the overrides that none of these clusters gets.
    pub fn idle_overrides(&self, clusters: &[&Labels]) -> Vec<String> {
        let idle =
            self.selectors.iter().enumerate().filter(|(_, is)| !clusters.iter().any(|labels| is.matches(labels)));
        idle.map(|(at, _)| format!("spec.overrides[{at}]")).collect()
    }
}

/// The `clusterSelector` at this place in the spec.
pub fn selector(place: &str, written: &LabelSelector) -> Result<Selector> {
    written.clone().try_into().map_err(|error| {
        let remedy = "Use the operator In or NotIn with values, or Exists or DoesNotExist";
        Error::stalled(Reason::INVALID_SPEC, format!("{place}.clusterSelector: {error}. {remedy}"))
    })
}

/// An error is the path to the string, and what is wrong with it.
fn expand_all(value: &mut Value, subject: Subject) -> Result<(), (String, String)> {
    match value {
        Value::String(text) => *text = expand(text, subject).map_err(|fault| (String::new(), fault))?,
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                expand_all(item, subject).map_err(|(path, fault)| (format!("[{index}]{path}"), fault))?;
            }
        }
        Value::Object(map) => {
            for (key, item) in map {
                expand_all(item, subject).map_err(|(path, fault)| (format!(".{key}{path}"), fault))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Any other `${…}` is left as it is: manifests are full of shell scripts.
fn expand(mut text: &str, subject: Subject) -> Result<String, String> {
    const USAGE: &str = "Write ${cluster.name} or ${cluster.labels.KEY}, or $${cluster. for the text itself";
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once(OPENING) {
        if let Some(before) = before.strip_suffix('$') {
            expanded.extend([before, OPENING]);
            text = rest;
            continue;
        }
        let (field, after) =
            rest.split_once('}').ok_or_else(|| format!("has a {OPENING} that is not closed. {USAGE}"))?;
        let value = match (field.strip_prefix("labels."), subject) {
            (None, _) if field != "name" => {
                return Err(format!("has the unknown {OPENING}{}}}. {USAGE}", excerpt(field)));
            }
            (_, Subject::Example) => "example",
            (None, Subject::Cluster(name, _)) => name,
            (Some(key), Subject::Cluster(_, labels)) => labels.get(key).map(String::as_str).ok_or_else(|| {
                let key = excerpt(key);
                format!("needs the label {key}, which is missing. Label the TargetCluster, or override that field")
            })?,
        };
        expanded.extend([before, value]);
        text = after;
    }
    Ok(expanded + text)
}
