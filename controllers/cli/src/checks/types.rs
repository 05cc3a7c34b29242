//! Checks a rendered object against the OpenAPI schema of its kind, where that is built into Kubernetes.

use std::sync::LazyLock;

use fitout_region::RenderedObject;
use fitout_region::template::closest;
use k8s_openapi::Resource;
use k8s_openapi::api::{apps, autoscaling, batch, core, networking, policy, rbac, scheduling, storage};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value};

use super::origin;
use super::schema::{Checker, Fault, FaultKind};
use crate::diagnostic::Diagnostic;
use crate::repo::{LoadedChart, Service};

const IN_KUBERNETES: &str = "in Kubernetes 1.33";

struct Kind {
    api_version: &'static str,
    name: &'static str,
    schema: Value,
}

impl Kind {
    fn of<K: Resource + JsonSchema>(generator: &mut SchemaGenerator) -> Self {
        Self { api_version: K::API_VERSION, name: K::KIND, schema: generator.subschema_for::<K>().to_value() }
    }

    fn faults(&self, object: &Value) -> Vec<Fault> {
        let unknown_help = &format!("remove it, or if your clusters are newer, pass `--skip-kinds {}`", self.name);
        Checker { definitions: definitions(), owner: IN_KUBERNETES, unknown_help }.check(object, &self.schema)
    }
}

struct Catalog {
    kinds: Vec<Kind>,
    definitions: Map<String, Value>,
}

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let mut generator = SchemaGenerator::default();
    let kinds = [
        Kind::of::<apps::v1::DaemonSet>,
        Kind::of::<apps::v1::Deployment>,
        Kind::of::<apps::v1::ReplicaSet>,
        Kind::of::<apps::v1::StatefulSet>,
        Kind::of::<autoscaling::v2::HorizontalPodAutoscaler>,
        Kind::of::<autoscaling::v1::HorizontalPodAutoscaler>,
        Kind::of::<batch::v1::CronJob>,
        Kind::of::<batch::v1::Job>,
        Kind::of::<core::v1::ConfigMap>,
        Kind::of::<core::v1::Endpoints>,
        Kind::of::<core::v1::LimitRange>,
        Kind::of::<core::v1::Namespace>,
        Kind::of::<core::v1::PersistentVolume>,
        Kind::of::<core::v1::PersistentVolumeClaim>,
        Kind::of::<core::v1::Pod>,
        Kind::of::<core::v1::ResourceQuota>,
        Kind::of::<core::v1::Secret>,
        Kind::of::<core::v1::Service>,
        Kind::of::<core::v1::ServiceAccount>,
        Kind::of::<networking::v1::Ingress>,
        Kind::of::<networking::v1::IngressClass>,
        Kind::of::<networking::v1::NetworkPolicy>,
        Kind::of::<policy::v1::PodDisruptionBudget>,
        Kind::of::<rbac::v1::ClusterRole>,
        Kind::of::<rbac::v1::ClusterRoleBinding>,
        Kind::of::<rbac::v1::Role>,
        Kind::of::<rbac::v1::RoleBinding>,
        Kind::of::<scheduling::v1::PriorityClass>,
        Kind::of::<storage::v1::StorageClass>,
    ];
    let kinds = kinds.map(|kind| kind(&mut generator)).into();
    Catalog { kinds, definitions: generator.take_definitions(false) }
});

/// The group of a custom resource always has a dot.
pub(super) fn is_built_in(group: &str) -> bool {
    let is_in_group = |kind: &Kind| kind.api_version.split_once('/').is_some_and(|(own, _)| own == group);
    !group.contains('.') || CATALOG.kinds.iter().any(is_in_group)
}

/// What an API server would refuse in `object`, as far as a schema tells.
pub fn types(object: &RenderedObject, service: &Service, chart: &LoadedChart) -> Vec<Diagnostic> {
    if !is_built_in(&object.id.group) {
        return Vec::new();
    }
    let api_version = object.content["apiVersion"].as_str().unwrap_or_default();
    let mut named = CATALOG.kinds.iter().filter(|kind| kind.name == object.id.kind);
    let Some(kind) = named.clone().find(|kind| kind.api_version == api_version) else {
        let other_version = named.next().map(|kind| format!("apiVersion: {}", kind.api_version));
        let other_kind =
            || Some(format!("kind: {}", closest(&object.id.kind, CATALOG.kinds.iter().map(|it| it.name))?));
        let message = format!("Kubernetes has no {} in {api_version}", object.id.kind);
        let fault =
            |meant| Diagnostic::error(message, format!("did you mean `{meant}`?")).at(origin(object, service, chart));
        return other_version.or_else(other_kind).map(fault).into_iter().collect();
    };
    let placed = |Fault { path, kind, cause, help }| {
        let (key, text) = match &kind {
            FaultKind::Missing(parent) => (parent, None),
            FaultKind::Invalid(text) => (&path.key, Some(text.as_str()).filter(|text| !text.is_empty())),
            FaultKind::Unknown | FaultKind::Rule => (&path.key, None),
        };
        // Where the key is written: in the service if it is there, or else in the chart.
        let in_chart = || chart.search(object.template.as_deref(), &format!("{key}:"));
        let location = service.search(key, text).or_else(in_chart).unwrap_or_else(|| origin(object, service, chart));
        Diagnostic::error(format!("{}: `{}` {cause}", object.id, path.shown), help).at(location)
    };
    // Labels have a check of their own.
    let faults = kind.faults(&object.content).into_iter();
    faults.filter(|fault| !fault.path.shown.starts_with("metadata.labels")).map(placed).collect()
}

/// The same for any object. One of a kind that is not in the catalog has none.
pub(super) fn faults(object: &Value) -> Vec<Fault> {
    let kind =
        CATALOG.kinds.iter().find(|kind| object["kind"] == kind.name && object["apiVersion"] == kind.api_version);
    kind.map(|kind| kind.faults(object)).unwrap_or_default()
}

pub(super) fn is_built_in_kind(name: &str) -> bool {
    CATALOG.kinds.iter().any(|kind| kind.name == name)
}

pub(super) fn definitions() -> &'static Map<String, Value> {
    &CATALOG.definitions
}

/// The schema of any object's `metadata`. It refers to the [`definitions`].
pub(super) fn metadata_schema() -> Value {
    SchemaGenerator::default().subschema_for::<ObjectMeta>().to_value()
}
