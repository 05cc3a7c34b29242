//! The fields in the spec of every kind that runs pods.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{Affinity, Toleration},
    apimachinery::pkg::util::intstr::IntOrString,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::shared::LocalRef;
use crate::model::json::Json;

/// The settings of a kind's pods. Flatten it into the spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PodSettings {
    /// The container image, instead of the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(regex(pattern = r"^\S+$"))]
    pub image: Option<String>,
    /// Secrets for pulling the image, in the namespace of the pods.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalRef>,
    /// How many pods to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub replicas: Option<i32>,
    /// Requests and limits of the main container. They replace the defaults whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Resources>,
    /// Labels that a node must have, in addition to the default ones.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// Tolerations, in addition to the default ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// Affinity, instead of the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Affinity>,
    /// The priority class, instead of the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
    /// Further labels on the pods. They do not replace the controller's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pod_labels: BTreeMap<String, String>,
    /// Further annotations on the pods. They do not replace the controller's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pod_annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Resources {
    /// What the container is guaranteed, by resource name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    requests: BTreeMap<String, Quantity>,
    /// The most that the container may use, by resource name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    limits: BTreeMap<String, Quantity>,
}

/// Unlike the stock type, it takes `cpu: 1` without quotes and refuses `memory: 1GB` at admission.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Quantity(IntOrString);

impl JsonSchema for Quantity {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "x-kubernetes-int-or-string": true,
            "pattern": r"^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$",
        })
    }
}

impl PodSettings {
    /// Lays the user's settings over a Deployment or StatefulSet that holds the controller's defaults.
    ///
    /// `image` goes to every container that has the first one's image, and `resources` to the first.
    pub fn apply_to(&self, workload: &mut Value) {
        if let Some(replicas) = self.replicas {
            workload["spec"]["replicas"] = replicas.into();
        }
        let template = &mut workload["spec"]["template"];
        for (map, extra) in [("labels", &self.pod_labels), ("annotations", &self.pod_annotations)] {
            for (key, value) in extra {
                template["metadata"][map].map_mut().entry(key).or_insert(json!(value));
            }
        }
        let pod = &mut template["spec"];
        for (key, value) in &self.node_selector {
            pod["nodeSelector"][key] = json!(value);
        }
        for (list, extra) in
            [("imagePullSecrets", json!(self.image_pull_secrets)), ("tolerations", json!(self.tolerations))]
        {
            for item in extra.items() {
                super::crd::append(&mut pod[list], item.clone());
            }
        }
        for (field, value) in
            [("affinity", json!(self.affinity)), ("priorityClassName", json!(self.priority_class_name))]
        {
            if !value.is_null() {
                pod[field] = value;
            }
        }
        if let (Some(resources), Some(main)) = (&self.resources, pod.pointer_mut("/containers/0")) {
            main["resources"] = json!(resources);
        }
        let Some(image) = &self.image else { return };
        let default = pod["containers"][0]["image"].clone();
        for list in ["containers", "initContainers"] {
            let containers = pod.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
            containers.filter(|container| container["image"] == default).for_each(|same| same["image"] = json!(image));
        }
    }
}
