//! Objects that several tests apply.

use fitout_testkit::{Value, json};

/// One pod of the stand-in's `app`, if that is what `image` is. No registry is asked for it.
pub fn deployment(name: &str, image: &str) -> Value {
    let labels = json!({"app": name});
    let pod = json!({
        "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [{
            "name": "app",
            "image": image,
            "imagePullPolicy": "Never",
            "readinessProbe": {"httpGet": {"port": 8080}, "periodSeconds": 3, "timeoutSeconds": 10},
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        }],
    });
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

pub fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"name": name}})
}

pub fn event(ns: &str, reason: &str) -> Value {
    let (metadata, about) = (json!({"generateName": "web-"}), json!({"kind": "Pod", "namespace": ns, "name": "web"}));
    json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": about, "reason": reason})
}

/// The fields of an ActiveGate whose pods run `image` as the stand-in's `gateway`, and fit on a small node.
pub fn gateway(image: &str) -> Value {
    json!({
        "image": image,
        "env": [{"name": "STAND_IN", "value": "gateway"}],
        "resources": {"requests": {"cpu": "1m", "memory": "8Mi"}},
    })
}
