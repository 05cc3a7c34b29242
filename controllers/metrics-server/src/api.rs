//! The kind `MetricsServer`.

use fitout_sdk::{PodSettings, SecretKeyRef, Shared, Status};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How metrics-server runs. An empty spec is a good production install, with one replica.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "fitout.dev", version = "v1alpha1", kind = "MetricsServer", namespaced, status = "Status")]
#[kube(doc = "Installs metrics-server on a cluster, so that kubectl top and autoscalers work.")]
#[kube(annotation("fitout.dev/credentials", "Secret kubelet.caSecretRef.name"))]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.replicas) || self.replicas > 0",
    "fieldPath": ".replicas",
    "message": "must be at least 1: an APIService with no pod blocks the deletion of every namespace",
}]))]
pub struct MetricsServerSpec {
    /// How the kubelets are reached and trusted.
    #[serde(default, skip_serializing_if = "Kubelet::is_default")]
    pub kubelet: Kubelet,
    /// Listen on port 8443 of the node, for an API server that has no route to pods.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub host_network: bool,
    /// Further arguments. They come last, so they override the defaults.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(max = 1024)), extend("x-kubernetes-validations" = [
        {
            "rule": "self.all(a, !a.matches('^--(secure-port|tls-cert-file|tls-private-key-file)(=|$)'))",
            "message": "the port and the serving certificate are set by the controller: remove that argument",
        },
        {
            "rule": "self.all(a, !a.matches('^--kubelet-(insecure-tls|certificate-authority|preferred-address-types)(=|$)'))",
            "message": "that argument has a field in spec.kubelet: set it there",
        },
    ]))]
    pub extra_args: Vec<String>,
    /// Add a VerticalPodAutoscaler, once the cluster serves that kind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub vertical_autoscaling: bool,
    /// The host name or IP address at which the pods reach the API server, instead of the Service `kubernetes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), extend("x-kubernetes-validations" = [{
        "rule": "isIP(self) || self.matches('^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9.])?$')",
        "message": "give a bare host name or IP address, with no scheme or port",
    }]))]
    pub api_server_host: Option<String>,
    #[serde(flatten)]
    pub pod: PodSettings,
    #[serde(flatten)]
    pub shared: Shared,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!(has(self.insecureTLS) && self.insecureTLS && has(self.caSecretRef))",
    "message": "insecureTLS and caSecretRef exclude each other: remove one",
}]))]
pub struct Kubelet {
    /// Do not verify the kubelets' certificates. For test clusters, whose kubelets sign their own.
    #[serde(rename = "insecureTLS", default, skip_serializing_if = "std::ops::Not::not")]
    pub insecure_tls: bool,
    /// A Secret in this namespace with the CAs of the kubelets' certificates, as PEM, to trust instead of the
    /// cluster's CA. The key defaults to ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_secret_ref: Option<SecretKeyRef>,
    /// Which of a node's addresses to try, in order. The default is InternalIP, ExternalIP, Hostname.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 5))]
    pub preferred_address_types: Vec<AddressType>,
}

impl Kubelet {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum AddressType {
    InternalIP,
    ExternalIP,
    Hostname,
    InternalDNS,
    ExternalDNS,
}
