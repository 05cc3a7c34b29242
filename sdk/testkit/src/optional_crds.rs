//! CRDs of the optional APIs that controllers write to.

use std::path::Path;

use serde_json::{Value, json};

use crate::Manifests;

/// File name, group and kind. The plural is the end of the file name.
const KNOWN: [(&str, &str, &str); 6] = [
    ("istio-destinationrules", "networking.istio.io", "DestinationRule"),
    ("istio-serviceentries", "networking.istio.io", "ServiceEntry"),
    ("istio-virtualservices", "networking.istio.io", "VirtualService"),
    ("prometheus-prometheusrules", "monitoring.coreos.com", "PrometheusRule"),
    ("prometheus-servicemonitors", "monitoring.coreos.com", "ServiceMonitor"),
    ("verticalpodautoscalers", "autoscaling.k8s.io", "VerticalPodAutoscaler"),
];

/// The CRDs of an optional API, for [`Cluster::install_crds`](crate::Cluster::install_crds).
///
/// `name` is one of `istio-destinationrules`, `istio-serviceentries`, `istio-virtualservices`,
/// `prometheus-prometheusrules`, `prometheus-servicemonitors` and `verticalpodautoscalers`, or the kind.
///
/// If `FITOUT_TEST_CRDS` names a folder, they are upstream's, read from `NAME.yaml` there. Otherwise the result is a
/// stand-in that serves `v1` and accepts any fields.
#[track_caller]
pub fn optional_crd(name: &str) -> Vec<Value> {
    let Some((file, group, kind)) = KNOWN.into_iter().find(|(file, _, kind)| name == *file || name == *kind) else {
        panic!("there is no optional CRD {name:?}: choose from {:?}", KNOWN.map(|(file, ..)| file))
    };
    let Some(folder) = std::env::var_os("FITOUT_TEST_CRDS").filter(|folder| !folder.is_empty()) else {
        return vec![stand_in_crd(group, kind, file.rsplit('-').next().unwrap_or(file))];
    };
    let path = Path::new(&folder).join(format!("{file}.yaml"));
    match std::fs::read_to_string(&path) {
        Ok(text) => text.objects(),
        Err(error) => panic!("cannot read {}: {error}. Add it, or unset FITOUT_TEST_CRDS.", path.display()),
    }
}

/// A namespaced CRD that serves `v1`, has a status subresource and accepts any fields.
pub fn stand_in_crd(group: &str, kind: &str, plural: &str) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{plural}.{group}"),
            // Groups under k8s.io are refused without it.
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            }],
        },
    })
}
