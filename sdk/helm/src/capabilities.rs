//! What a chart sees as `.Capabilities`: a cluster's version and all that it serves, as it told them.

use fitout_sdk::{Cluster, Error, Reason, Result};
use serde_json::{Value, json};

pub(crate) const JSON: &str = "application/json";
pub(crate) const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/// The answers to `/version`, `/api` and `/apis`.
#[derive(Clone)]
pub struct Capabilities {
    pub(crate) version: Vec<u8>,
    pub(crate) core: Vec<u8>,
    pub(crate) groups: Vec<u8>,
}

impl Capabilities {
    pub async fn of(cluster: &Cluster) -> Result<Self> {
        let ask = async |path: &'static str, accept: &'static str| {
            let missing = || Error::retry(Reason::API_ERROR, format!("the API server does not serve {path}"));
            cluster.get_raw(path, accept).await?.map(Vec::from).ok_or_else(missing)
        };
        let version = ask("/version", JSON).await?;
        let core = ask("/api", AGGREGATED).await?;
        Ok(Self { version, core, groups: ask("/apis", AGGREGATED).await? })
    }

    /// Adds the kinds of these CRDs, as Helm installs `crds/` before it renders. Returns whether any is new.
    pub fn add_crds<'a>(&mut self, crds: impl IntoIterator<Item = &'a Value>) -> bool {
        let mut crds = crds.into_iter().filter(|crd| crd["kind"] == "CustomResourceDefinition").peekable();
        let Some(mut groups) = crds.peek().and_then(|_| serde_json::from_slice::<Value>(&self.groups).ok()) else {
            return false;
        };
        let mut is_new = false;
        for spec in crds.map(|crd| &crd["spec"]) {
            let (group, names) = (&spec["group"], &spec["names"]);
            let served = spec["versions"].as_array().into_iter().flatten().filter(|version| version["served"] == true);
            for version in served.map(|version| &version["name"]) {
                let resource = json!({
                    "resource": names["plural"],
                    "responseKind": {"group": group, "version": version, "kind": names["kind"]},
                    "scope": spec["scope"],
                    "verbs": ["get", "list"],
                });
                let entry = find_or_add(&mut groups["items"], "/metadata/name", json!({"metadata": {"name": group}}));
                let entry = find_or_add(&mut entry["versions"], "/version", json!({"version": version}));
                is_new |= *find_or_add(&mut entry["resources"], "/resource", resource.clone()) == resource;
            }
        }
        self.groups = groups.to_string().into();
        is_new
    }

    /// The `APIResourceList` of a group and version, in which `lookup` finds a kind.
    pub(crate) fn resources(&self, group: &str, version: &str) -> Option<Value> {
        let all: Value = serde_json::from_slice(if group.is_empty() { &self.core } else { &self.groups }).ok()?;
        let is_group = |entry: &&Value| entry["metadata"]["name"].as_str().unwrap_or_default() == group;
        let versions = all["items"].as_array()?.iter().find(is_group)?["versions"].as_array()?;
        let entry = versions.iter().find(|entry| entry["version"] == version)?;
        let resources = entry["resources"].as_array().into_iter().flatten().map(|it| {
            json!({"name": it["resource"], "kind": it["responseKind"]["kind"], "namespaced": it["scope"] == "Namespaced"})
        });
        Some(resource_list(resources.collect()))
    }
}

pub(crate) fn resource_list(resources: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "APIResourceList", "resources": resources})
}

/// The item of a list that has the same value as `new` at a JSON pointer.
fn find_or_add<'a>(list: &'a mut Value, key: &str, new: Value) -> &'a mut Value {
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    let position = items.iter().position(|item| item.pointer(key) == new.pointer(key)).unwrap_or(items.len());
    if position == items.len() {
        items.push(new);
    }
    *list = items.into();
    &mut list[position]
}
