//! Reads Helm's output into objects, and refuses what cannot be applied as plain objects.

use std::collections::BTreeSet;
use std::fmt;

use fitout_helm::{Document, documents};
use fitout_sdk::{Manifests, Scrubber};
use serde::Serialize;
use serde_json::Value;

const HOOK: &str = "helm.sh/hook";

/// Names a rendered object before any cluster has said whether its kind is namespaced. It sorts as users read it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RenderedId {
    pub kind: String,
    pub name: String,
    pub group: String,
    pub namespace: String,
}

impl RenderedId {
    /// Takes the object to be in `namespace` unless it names one.
    pub fn of(id: &fitout_sdk::ObjectId, namespace: &str) -> Self {
        Self {
            group: id.api_version().rsplit_once('/').map_or("", |(group, _)| group).to_owned(),
            kind: id.kind().to_owned(),
            name: id.name().to_owned(),
            namespace: if id.namespace().is_empty() { namespace } else { id.namespace() }.to_owned(),
        }
    }
}

impl fmt::Display for RenderedId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// One rendered object. `Debug` leaves out its content, which may be secret.
#[derive(Clone, PartialEq)]
pub struct RenderedObject {
    pub id: RenderedId,
    /// The chart's file that it came from, such as `templates/service.yaml`.
    pub template: Option<String>,
    pub content: Value,
}

impl RenderedObject {
    fn new(object: &fitout_sdk::Object, namespace: &str, template: Option<&str>) -> Self {
        let (id, content) = (RenderedId::of(&object.id(), namespace), object.json().clone());
        Self { id, template: template.map(str::to_owned), content }
    }

    fn annotation(&self, name: &str) -> Option<&str> {
        self.content["metadata"]["annotations"][name].as_str()
    }

    /// shipcat's charts name an owner that does not exist here, so Kubernetes would collect the object at once.
    fn drop_shipcat_owner(&mut self) {
        let Some(Value::Object(metadata)) = self.content.get_mut("metadata") else { return };
        if let Some(Value::Array(owners)) = metadata.get_mut("ownerReferences") {
            owners.retain(|owner| owner["kind"] != "ShipcatManifest");
            if owners.is_empty() {
                metadata.remove("ownerReferences");
            }
        }
    }
}

impl fmt::Debug for RenderedObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RenderedObject").field("id", &self.id).finish_non_exhaustive()
    }
}

/// Why a chart's output is refused. Secret values are already masked.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct RenderingError {
    pub message: String,
    pub remedy: &'static str,
    /// The chart's file at fault, where Helm named it.
    pub template: Option<String>,
    /// Text that the line at fault in that file is likely to hold.
    pub clue: String,
}

/// The objects of one service, in Helm's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rendering {
    pub objects: Vec<RenderedObject>,
}

impl Rendering {
    /// Reads the output of [`Values::render`](crate::Values::render) for a release in `namespace`.
    pub fn parse(output: &str, namespace: &str, scrubber: &Scrubber) -> Result<Self, RenderingError> {
        let (mut objects, mut seen) = (Vec::new(), BTreeSet::new());
        for Document { template, text: document } in documents(output) {
            let refuse = |message: String, remedy| RenderingError {
                message: scrubber.scrub(&message),
                remedy,
                template: template.map(str::to_owned),
                clue: "kind:".to_owned(),
            };
            let mut manifests = Manifests::default();
            let read = manifests.read("the chart's output", document.as_bytes());
            read.map_err(|error| refuse(error.to_string(), "mend the chart's template"))?;
            for object in manifests.into_objects() {
                let mut object = RenderedObject::new(&object, namespace, template);
                if let Some(hook) = object.annotation(HOOK) {
                    // Only `helm test` creates these, so an installation is whole without them.
                    if hook.split(',').all(|event| matches!(event.trim(), "test" | "test-success" | "test-failure")) {
                        continue;
                    }
                    let remedy =
                        "remove the `helm.sh/hook` annotation to apply it as a plain object, or remove the object";
                    let refusal =
                        refuse(format!("{} is a Helm hook ({hook}), and hooks are not run", object.id), remedy);
                    return Err(RenderingError { clue: HOOK.to_owned(), ..refusal });
                }
                if !seen.insert(object.id.clone()) {
                    return Err(refuse(format!("{} is rendered twice", object.id), "give each object its own name"));
                }
                object.drop_shipcat_owner();
                objects.push(object);
            }
        }
        Ok(Self { objects })
    }

    /// Refuses objects that differ in `again`, a second rendering of the same input, unless they are create-only.
    pub fn check_repeatable(&self, again: &Rendering, scrubber: &Scrubber) -> Result<(), RenderingError> {
        for (object, others) in self.objects.iter().map(|o| (o, again)).chain(again.objects.iter().map(|o| (o, self))) {
            let cause = match others.objects.iter().find(|other| other.id == object.id) {
                Some(_) if object.annotation("fitout.dev/create-only") == Some("true") => continue,
                Some(other) => match first_difference(&object.content, &other.content) {
                    Some(path) => format!("differs between two renderings, at `{}`", path.trim_start_matches('.')),
                    None => continue,
                },
                None => "is in only one of two renderings".to_owned(),
            };
            return Err(RenderingError {
                message: scrubber.scrub(&format!("{} {cause}", object.id)),
                remedy: "take random values from Vault, or annotate the object with `fitout.dev/create-only: \"true\"`",
                template: object.template.clone(),
                clue: format!("kind: {}", object.id.kind),
            });
        }
        Ok(())
    }
}

fn first_difference(a: &Value, b: &Value) -> Option<String> {
    let inner = match (a, b) {
        _ if a == b => return None,
        (Value::Object(a), Value::Object(_)) => {
            a.iter().find_map(|(key, value)| Some(format!(".{key}{}", first_difference(value, &b[key])?)))
        }
        (Value::Array(a), Value::Array(_)) => {
            a.iter().enumerate().find_map(|(i, value)| Some(format!("[{i}]{}", first_difference(value, &b[i])?)))
        }
        _ => None,
    };
    Some(inner.unwrap_or_default())
}
