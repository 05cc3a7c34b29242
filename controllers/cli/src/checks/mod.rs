//! What `verify` demands of rendered objects, and of fitout objects in files.

mod kinds;
mod rules;
mod schedule;
mod schema;
mod types;

use std::collections::BTreeMap;

use fitout_region::{RenderedObject, Rendering};
use serde_json::Value;

pub use kinds::{Kinds, metadata_fault};
pub use types::types;

use crate::diagnostic::{Diagnostic, Location, abridge};
use crate::repo::{LoadedChart, Service, names};

const NAME: &str = "app.kubernetes.io/name";
const VERSION: &str = "app.kubernetes.io/version";

/// Where the chart renders `object`.
fn origin(object: &RenderedObject, service: &Service, chart: &LoadedChart) -> Location {
    let location = object.template.as_deref().and_then(|file| chart.find(file, &format!("kind: {}", object.id.kind)));
    location.unwrap_or_else(|| service.locate(&["name"]))
}

/// An error if `object` is a ConfigMap or a custom resource, and would hold a value from Vault.
pub fn misplaced_secret(object: &RenderedObject, service: &Service, chart: &LoadedChart) -> Option<Diagnostic> {
    let is_custom = object.id.group.contains('.') && !types::is_built_in(&object.id.group);
    if !is_custom && object.id.kind != "ConfigMap" {
        return None;
    }
    let content = object.content.to_string();
    let keys = service.spec.vault_keys();
    let key = keys.iter().rfind(|key| content.contains(&service.spec.stub(key)))?;
    let help = "have the chart put it in a Secret; a config file that reads a secret has `secret: true`";
    Some(
        Diagnostic::error(format!("{} would hold the secret `{key}`", object.id), help)
            .at(origin(object, service, chart)),
    )
}

/// The faults in the labels of `object`.
pub fn labels(object: &RenderedObject, service: &Service, chart: &LoadedChart) -> Vec<Diagnostic> {
    let labels = &object.content["metadata"]["labels"];
    let in_chart = || origin(object, service, chart);
    let version_is_optional = object.id.group.is_empty() && matches!(object.id.kind.as_str(), "ConfigMap" | "Secret");
    let mut faults = Vec::new();
    for (label, field, expected) in
        [(NAME, "name", service.name.as_str()), (VERSION, "version", service.version.or_stub())]
    {
        let fault = match &labels[label] {
            Value::Null if label == VERSION && version_is_optional => continue,
            Value::Null => format!("{} has no label `{label}`", object.id),
            Value::String(found) if found != expected => {
                format!("{} has `{label}: {found}`, not `{expected}`", object.id)
            }
            _ => continue,
        };
        let help =
            format!("add `{label}: {{{{ .Values.{field} | quote }}}}`, or pass `--skip-kinds {}`", object.id.kind);
        faults.push(Diagnostic::error(fault, help).at(in_chart()));
    }
    for (label, value) in labels.as_object().into_iter().flatten() {
        let (fault, help) = match value.as_str() {
            None => ("is not text", "pass it through `quote` in the chart"),
            Some(text) if !names::is_label_value(text) => ("is not a valid label value", names::LABEL_VALUE_RULE),
            Some(_) => continue,
        };
        faults.push(Diagnostic::error(format!("`{label}: {value}` on {} {fault}", object.id), help).at(in_chart()));
    }
    faults
}

/// An error for each service that renders an object which another renders too.
pub fn claims<'a>(rendered: impl IntoIterator<Item = (&'a Service, &'a Rendering)>) -> Vec<Diagnostic> {
    let mut claimants: BTreeMap<_, Vec<&Service>> = BTreeMap::new();
    for (service, rendering) in rendered {
        rendering.objects.iter().for_each(|object| claimants.entry(&object.id).or_default().push(service));
    }
    let mut faults = Vec::new();
    for (id, services) in claimants.into_iter().filter(|(_, services)| services.len() > 1) {
        let all: Vec<_> = services.iter().map(|service| service.name.as_str()).collect();
        let message = format!("{id} is claimed by more than one service: {}", abridge(&all, 5));
        for service in services {
            let fault = Diagnostic::error(&message, "an object has one owner: put the service's name in the object's");
            faults.push(fault.at(service.locate(&["name"])).of(&service.name));
        }
    }
    faults
}
