//! The kind `ActiveGate`.

use fitout_sdk::{LocalRef, PodSettings, SecretKeyRef, Shared, Status};
use k8s_openapi::api::core::v1::EnvVar;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The revision of the defaults from which a gateway is set up as Dynatrace's operator does it in August 2026.
pub const AS_THE_OPERATOR: u32 = 1;

/// The tenant to connect to, and what the gateway does.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "ActiveGate", namespaced, status = "Status<GatewayStatus>")]
#[kube(doc = "Runs a Dynatrace ActiveGate, and keeps its tokens and version current.")]
#[kube(annotation("fitout.dev/content", "Secret customProperties.secretRef.name"))]
#[kube(annotation(
    "fitout.dev/credentials",
    "Secret tokenSecretRef.name, Secret proxy.secretRef.name, Secret tlsSecretName, ConfigMap trustedCAs"
))]
#[kube(printcolumn = r#"{"name": "Version", "type": "string", "jsonPath": ".status.version"}"#)]
#[kube(validation = Rule::new("self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')")
    .message("the name must be at most 40 lower-case letters, digits and hyphens, and begin with a letter"))]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.targetNamespace) || has(self.clusterRef)",
    "message": "targetNamespace needs clusterRef: on the hub, the gateway runs in this object's namespace",
}]))]
#[serde(rename_all = "camelCase")]
pub struct ActiveGateSpec {
    /// The tenant's API: https://ENV.live.dynatrace.com/api or https://HOST/e/ENV/api. Plain http is for loopback only.
    #[schemars(length(max = 512), extend("x-kubernetes-validations" = [
        {
            "rule": "self.matches('^https?://[^/@?# ]+(/[^?# ]*)?/api/?$')",
            "message": "write it as https://ENV.live.dynatrace.com/api or https://HOST/e/ENV/api",
        },
        {
            "rule": r"self.matches(r'^(https:|http://(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?/)')",
            "message": "use https: plain http is for loopback only",
        },
    ]))]
    pub api_url: String,
    /// A Secret in this namespace with the key apiToken, and optionally paasToken, which defaults to it.
    /// The API token never leaves the hub, so a gateway on a target needs a platform token, a separate paasToken or an image.
    pub token_secret_ref: LocalRef,
    /// What the gateway does. With none, everything is removed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "set"))]
    pub capabilities: Vec<Capability>,
    /// Follow the tenant's latest version. If false, the first version found stays.
    #[serde(default = "yes")]
    pub auto_update: bool,
    /// With kubernetes-monitoring, register the cluster with the tenant, and be ready only once it is. The default is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register_cluster: Option<bool>,
    /// The ActiveGate group.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 256))]
    pub group: Option<String>,
    /// The network zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 256))]
    pub network_zone: Option<String>,
    /// The contents of the gateway's custom.properties.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_properties: Option<PropertiesSpec>,
    /// An HTTP proxy, for the controller's calls to the tenant and for the gateway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<ProxySpec>,
    /// A ConfigMap in this namespace whose key certs holds further CAs as PEM, for the controller and the gateway.
    #[serde(rename = "trustedCAs", skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub trusted_cas: Option<String>,
    /// A Secret in this namespace with the gateway's certificate: tls.crt and tls.key, or server.p12 and password.
    /// Without it, one is issued for the Service's names and addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub tls_secret_name: Option<String>,
    /// Let the gateway reach the tenant's endpoints from within an Istio mesh, where the cluster serves Istio's kinds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub istio: bool,
    /// Further variables for the gateway. They replace the controller's of the same name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub env: Vec<EnvVar>,
    /// The gateway's namespace on a target, which must exist. The default is the name of this object's namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub target_namespace: Option<String>,
    #[serde(flatten)]
    pub pods: PodSettings,
    #[serde(flatten)]
    pub shared: Shared,
}

impl ActiveGateSpec {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }
}

fn yes() -> bool {
    true
}

/// Something that a gateway can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Capability {
    Routing,
    KubernetesMonitoring,
    MetricsIngest,
    DynatraceApi,
    Debugging,
}

impl Capability {
    /// The gateway's own name for it.
    pub fn module(self) -> &'static str {
        match self {
            Self::Routing => "MSGrouter",
            Self::KubernetesMonitoring => "kubernetes_monitoring",
            Self::MetricsIngest => "metrics_ingest",
            Self::DynatraceApi => "restInterface",
            Self::Debugging => "debugging",
        }
    }
}

/// Properties, inline or from a Secret.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.value) != has(self.secretRef)", "message": "give exactly one of value and secretRef"},
]))]
#[serde(rename_all = "camelCase")]
pub struct PropertiesSpec {
    /// The properties.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// A Secret in this namespace that holds them. The key defaults to customProperties.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<SecretKeyRef>,
}

/// A proxy's URL, inline or from a Secret.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.value) != has(self.secretRef)", "message": "give exactly one of value and secretRef"},
]))]
#[serde(rename_all = "camelCase")]
pub struct ProxySpec {
    /// The URL, such as http://proxy.example.com:3128. One with a password belongs in secretRef.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// A Secret in this namespace that holds the URL. The key defaults to proxy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<SecretKeyRef>,
    /// Hosts to reach directly, one an item. Each may begin or end with *, as in *.example.com.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(regex(pattern = r"^(\*[-.a-zA-Z0-9]*|[a-zA-Z0-9\[][-.:a-zA-Z0-9\]]*\*?)$")))]
    pub no_proxy: Vec<String>,
}

/// What the gateway runs, and what it is connected to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GatewayStatus {
    /// The gateway's image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The version that the tenant named for that image. Absent with spec.image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The tenant's UUID.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// The URLs at which the gateway reaches the tenant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<String>,
    /// When the auth token is replaced next.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    pub next_token_rotation: Option<String>,
}
