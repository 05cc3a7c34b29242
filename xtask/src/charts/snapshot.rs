//! All that is on a cluster, in a form that two clusters can be compared by.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fitout_testkit::{Cluster, Value, items};

use crate::stage::{NAMESPACE, text};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
/// What the server keeps for itself.
const BOOKKEEPING: [&str; 5] = ["Event", "Lease", "IPAddress", "ComponentStatus", "Endpoints"];
/// What the server draws anew on each cluster, and fitout's own marks.
const DRAWN: [&str; 5] = ["/clusterIP", "/nodePort", "/healthCheckNodePort", "controller-uid", "/fitout.dev/"];

/// Each object's leaves by their path, under its kind, name and namespace.
#[derive(Default)]
pub struct Snapshot(BTreeMap<Key, BTreeMap<String, Value>>);

type Key = (String, String, String);

/// The leaves that a chart draws at random, by the object's kind and name.
pub struct Random(BTreeSet<(String, String, String)>);

impl Snapshot {
    pub async fn of(cluster: &Cluster) -> Result<Self> {
        let (client, mut objects) = (cluster.client(), Vec::new());
        for root in ["/api", "/apis"] {
            let mut request = kube::core::Request::new(root).list(&Default::default())?;
            request.headers_mut().insert("accept", AGGREGATED.parse()?);
            let groups: Value = client.request(request).await?;
            for group in items(&groups, "/items") {
                let version = &group["versions"][0];
                let base = format!("{root}/{}/{}", text(group, "/metadata/name"), text(version, "/version"))
                    .replace("//", "/");
                for resource in items(version, "/resources") {
                    let kind = text(resource, "/responseKind/kind");
                    if items(resource, "/verbs").contains(&"list".into()) && !BOOKKEEPING.contains(&kind.as_str()) {
                        let list = match cluster.get_path(&format!("{base}/{}", text(resource, "/resource"))).await {
                            // Discovery trails the deletion of a CRD.
                            Err(error) if error.code == 404 => continue,
                            list => list?,
                        };
                        let mut list: Value = serde_json::from_str(&list)?;
                        for mut object in serde_json::from_value::<Vec<Value>>(list["items"].take())? {
                            object["kind"] = kind.as_str().into();
                            objects.push(object);
                        }
                    }
                }
            }
        }
        objects.retain(|it| it["metadata"]["namespace"] != NAMESPACE && it["type"] != "helm.sh/release.v1");
        Ok(Self::of_objects(&objects))
    }

    pub fn of_objects(objects: &[Value]) -> Self {
        let entry = |object: &Value| {
            let mut leaves = BTreeMap::new();
            for (field, value) in object.as_object().into_iter().flatten() {
                match field.as_str() {
                    "status" => {}
                    "metadata" => ["labels", "annotations", "finalizers"]
                        .iter()
                        .for_each(|part| flatten(format!("/metadata/{part}"), &value[part], &mut leaves)),
                    "stringData" => flatten("/data".into(), value, &mut leaves),
                    _ => flatten(format!("/{field}"), value, &mut leaves),
                }
            }
            leaves
                .retain(|path, _| !DRAWN.iter().any(|part| path.contains(part)) || path.starts_with("/spec/versions/"));
            ((text(object, "/kind"), text(object, "/metadata/name"), text(object, "/metadata/namespace")), leaves)
        };
        Self(objects.iter().map(entry).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Without the objects that `before` has too.
    pub fn since(mut self, before: &Self) -> Self {
        self.0.retain(|key, _| !before.0.contains_key(key));
        self
    }

    /// Without what fitout keeps on an uninstall and Helm does not, and the APIServices that follow from CRDs.
    pub fn without_kept(mut self) -> Self {
        const KEPT: [&str; 4] = ["Namespace", "CustomResourceDefinition", "PersistentVolumeClaim", "PersistentVolume"];
        let is_automatic = |leaves: &BTreeMap<String, Value>| leaves.keys().any(|path| path.ends_with("/automanaged"));
        self.0.retain(|(kind, ..), leaves| !KEPT.contains(&kind.as_str()) && !is_automatic(leaves));
        self
    }

    /// What differs from a second rendering of the same chart.
    pub fn random(&self, again: &Self) -> Random {
        let leaves = self.0.iter().flat_map(|(key, leaves)| leaves.iter().map(move |leaf| (key, leaf)));
        let differing =
            leaves.filter(|(key, (path, value))| again.0.get(key).and_then(|it| it.get(*path)) != Some(value));
        Random(differing.map(|((kind, name, _), (path, _))| (kind.clone(), name.clone(), path.clone())).collect())
    }

    /// A random leaf has only to be there.
    pub fn differences(&self, helms: &Self, random: &Random) -> Vec<String> {
        let mut found = Vec::new();
        for key @ (kind, name, namespace) in BTreeSet::from_iter(self.0.keys().chain(helms.0.keys())) {
            let (Some(ours), Some(theirs)) = (self.0.get(key), helms.0.get(key)) else {
                let whose = if self.0.contains_key(key) { "fitout" } else { "Helm" };
                found.push(format!("{kind} {namespace}/{name} is there with {whose} only"));
                continue;
            };
            for path in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
                let (ours, theirs) = (ours.get(path), theirs.get(path));
                let may_differ =
                    ours.and(theirs).is_some() && random.0.contains(&(kind.clone(), name.clone(), path.clone()));
                if ours != theirs && !may_differ {
                    let [ours, theirs] = [ours, theirs].map(|value| value.map_or("absent".into(), Value::to_string));
                    found.push(format!("{kind} {namespace}/{name}: {path} is {ours:.80}, and with Helm {theirs:.80}"));
                }
            }
        }
        found
    }
}

fn flatten(path: String, value: &Value, leaves: &mut BTreeMap<String, Value>) {
    match value {
        Value::Null => {}
        Value::Object(map) => map.iter().for_each(|(key, item)| flatten(format!("{path}/{key}"), item, leaves)),
        Value::Array(all) => {
            all.iter().enumerate().for_each(|(at, item)| flatten(format!("{path}/{at}"), item, leaves))
        }
        leaf => _ = leaves.insert(path, leaf.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_marks_and_random_leaves_may_differ() {
        let secret = |name: &str, labels: Value, data: Value| {
            Snapshot::of_objects(&[
                json!({"kind": "Secret", "metadata": {"name": name, "labels": labels}, "data": data}),
            ])
        };
        let helms = secret("a", json!({}), json!({"password": "1", "user": "u"}));
        let random = helms.random(&secret("a", json!({}), json!({"password": "2", "user": "u"})));
        let count = |ours: Snapshot| ours.differences(&helms, &random).len();
        assert_eq!(count(secret("a", json!({"fitout.dev/hub": "hub"}), json!({"password": "3", "user": "u"}))), 0);
        assert_eq!(count(secret("a", json!({"team": "x"}), json!({"user": "other"}))), 3);
        assert_eq!(count(secret("b", json!({}), json!({}))), 2);
    }
}
