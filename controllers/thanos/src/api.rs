//! The kinds `ThanosFederation` and `ThanosEndpoint`.

use std::{collections::BTreeSet, num::NonZeroU16};

use fitout_sdk::{Lifecycle, SecretKeyRef, Shared, Status};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const NAME: &str = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$";
const NAMESPACE: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
const KEY: &str = r"^[-._a-zA-Z0-9]+$";

/// Which Query to connect, how, and to which endpoints.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "ThanosFederation", namespaced)]
#[kube(status = "Status<FederationFacts>", doc = "Connects a Thanos Query on the hub to ThanosEndpoints.")]
#[kube(printcolumn = r#"{"name": "Mode", "type": "string", "jsonPath": ".spec.mode"}"#)]
#[kube(printcolumn = r#"{"name": "Published", "type": "integer", "jsonPath": ".status.published"}"#)]
#[serde(rename_all = "camelCase")]
pub struct ThanosFederationSpec {
    /// Query's Deployment, in this namespace. It is waited for, and never created.
    #[serde(default = "default_deployment")]
    #[schemars(length(max = 253), regex(pattern = NAME))]
    pub query_deployment: String,
    /// The discovery file that Query reads. Entries that others put in it are kept.
    #[serde(default)]
    pub config_map: FileRef,
    /// The labels of the endpoints to publish. Absent means all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint_selector: Option<LabelSelector>,
    /// What adds TLS: Istio, for Query's sidecar, or Native, for Query itself (Thanos 0.42 and later).
    #[serde(default)]
    pub mode: Mode,
    /// The namespaces to take endpoints from. Absent means this one. Only an admin namespace may name others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(max = 63), regex(pattern = NAMESPACE)))]
    pub endpoint_namespaces: Vec<String>,
    #[serde(flatten)]
    pub lifecycle: Lifecycle,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Mode {
    #[default]
    Istio,
    Native,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileRef {
    /// A ConfigMap in this namespace. It is created if it is missing.
    #[schemars(length(max = 253), regex(pattern = NAME))]
    pub name: String,
    /// The key that holds the file.
    #[schemars(length(max = 253), regex(pattern = KEY))]
    pub key: String,
}

impl Default for FileRef {
    fn default() -> Self {
        Self { name: "thanos-endpoints".into(), key: "servicediscovery.yml".into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FederationFacts {
    /// How many endpoints are in the discovery file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i64>")]
    pub published: Option<usize>,
    /// Where it has written, so that it can clean up after the spec names other places.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Footprint>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Footprint {
    /// Discovery files.
    #[schemars(with = "Vec<FileRef>")]
    pub files: BTreeSet<FileRef>,
    /// Deployments.
    #[schemars(with = "Vec<String>")]
    pub deployments: BTreeSet<String>,
    /// Namespaces of endpoints.
    #[schemars(with = "Vec<String>")]
    pub namespaces: BTreeSet<String>,
}

/// The address of one cluster's Store API, and its CA. With no CA, system roots are trusted.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "ThanosEndpoint", namespaced)]
#[kube(annotation("fitout.dev/credentials", "Secret caSecretRef.name"))]
#[kube(status = "Status<EndpointFacts>", doc = "One cluster's Thanos Store API, for a ThanosFederation to publish.")]
#[kube(printcolumn = r#"{"name": "Address", "type": "string", "jsonPath": ".status.address"}"#)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.host) != has(self.ingress)", "message": "set either host or ingress"},
    {
        "rule": "!(has(self.caSecretRef) && has(self.targetCASecretRef))",
        "message": "set caSecretRef or targetCASecretRef, not both",
    },
]))]
pub struct ThanosEndpointSpec {
    /// The DNS name or IP address in the server's certificate, with no scheme and no port.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 254), extend("x-kubernetes-validations" = [
        {"rule": "!self.contains('://')", "message": "it has a scheme: give the bare host name"},
        {
            "rule": "!self.matches('^[^:]*:[0-9]+$') && !self.contains(']:')",
            "message": "it has a port: move that to spec.port",
        },
    ]))]
    pub host: Option<String>,
    /// The port that serves gRPC over TLS.
    #[serde(default = "default_port")]
    #[schemars(with = "i32", range(min = 1, max = 65535))]
    pub port: NonZeroU16,
    /// An Ingress on the target, to take the host from. Changes are followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ingress: Option<TargetRef>,
    /// The CA, as PEM, in a Secret in this namespace. The usual key is ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_secret_ref: Option<SecretKeyRef>,
    /// The CA, as PEM, in a Secret on the target. Changes are followed.
    #[serde(rename = "targetCASecretRef", skip_serializing_if = "Option::is_none")]
    pub target_ca_secret_ref: Option<TargetKeyRef>,
    #[serde(flatten)]
    pub shared: Shared,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TargetRef {
    /// Its namespace.
    #[schemars(length(max = 63), regex(pattern = NAMESPACE))]
    pub namespace: String,
    /// Its name.
    #[schemars(length(max = 253), regex(pattern = NAME))]
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TargetKeyRef {
    #[serde(flatten)]
    pub secret: TargetRef,
    /// The key, if it is not ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = KEY))]
    pub key: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EndpointFacts {
    /// The last known host and port. They stay published while the endpoint has a fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// A checksum of the CA that goes with the address. Absent means system roots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_checksum: Option<String>,
}

fn default_deployment() -> String {
    "thanos-query".into()
}

const fn default_port() -> NonZeroU16 {
    const { NonZeroU16::new(443).unwrap() }
}
