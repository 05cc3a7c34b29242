//! The Secrets and ConfigMaps that a spec names, whatever its kind.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{json::Json, object::ObjectId};

/// The Secrets and ConfigMaps that an object's spec refers to, in fields such as `secretRef` and `configMapRefs`.
///
/// It goes by the fields' names, so it also finds those in a roll-out's template. Inline Kubernetes objects are passed
/// over: their references lead to another cluster.
pub fn mentioned_inputs(object: &Value) -> BTreeSet<ObjectId> {
    let mut found = BTreeSet::new();
    collect(&object["spec"], object["metadata"]["namespace"].text(), &mut found);
    found
}

fn collect(value: &Value, namespace: &str, found: &mut BTreeSet<ObjectId>) {
    for item in value.items().iter().filter(|item| item.get("apiVersion").is_none()) {
        collect(item, namespace, found);
    }
    for (key, member) in value.entries() {
        let Some(kind) = kind_named_by(key) else {
            collect(member, namespace, found);
            continue;
        };
        let names = member.items().iter().chain([member]).filter_map(|reference| reference["name"].as_str());
        found.extend(names.map(|name| ObjectId::new("v1", kind, namespace, name)));
    }
}

fn kind_named_by(field: &str) -> Option<&'static str> {
    let subject = field.strip_suffix("Ref").or_else(|| field.strip_suffix("Refs"))?.to_lowercase();
    ["Secret", "ConfigMap"].into_iter().find(|kind| subject.contains(&kind.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn references_are_found_at_any_depth_but_not_in_inline_objects() {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"envFrom": [{"secretRef": {"name": "far"}}]}});
        let spec = json!({
            "clusterRef": {"name": "east"},
            "secretRefs": [{"name": "a"}],
            "template": {"spec": {"valuesFrom": [{"configMapRef": {"name": "b"}}], "objects": [pod]}},
            "vault": {"caSecretRef": {"name": "c"}},
        });
        let found = mentioned_inputs(&json!({"metadata": {"namespace": "n"}, "spec": spec}));
        let found = Vec::from_iter(found.iter().map(ToString::to_string));
        assert_eq!(found, ["ConfigMap n/b", "Secret n/a", "Secret n/c"]);
    }
}
