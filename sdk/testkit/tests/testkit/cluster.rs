use fitout_testkit::{Cluster, ControlPlane, Webhook, hub, json, optional_crd, stand_in_crd};

use crate::config_map;

#[tokio::test]
async fn objects_are_applied_read_patched_and_deleted() {
    let hub = hub().await;
    let ns = hub.namespace("objects").await;
    let manifests = "
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: b}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, labels: {pick: me}}
    ";
    let applied = hub.as_manager("someone else").apply(ns, manifests).await;
    assert_eq!(applied["metadata"]["managedFields"][0]["manager"], "someone else");
    assert_eq!(hub.names("ConfigMap", ns).await, ["a", "b"]);
    assert_eq!(hub.list_labelled("ConfigMap", ns, "pick in (me)").await.len(), 1);

    hub.patch("ConfigMap", ns, "a", json!({"data": {"x": "1"}})).await;
    assert_eq!(hub.kubectl(&["get", "configmap/a", "-n", ns, "-o", "jsonpath={.data.x}"]).await, "1");
    assert_eq!(hub.try_apply(ns, config_map("Bad_Name")).await.unwrap_err().code, 422);

    hub.delete("ConfigMap", ns, "a").await;
    assert_eq!(hub.get("ConfigMap", ns, "a").await, None);
}

#[tokio::test]
async fn the_hub_collects_garbage_fills_token_secrets_and_deletes_namespaces() {
    let hub = hub().await;
    let ns = hub.namespace("managed").await;
    let account = hub.wait_exists("ServiceAccount", ns, "default").await;
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/service-account-token",
        "metadata": {"name": "token", "annotations": {"kubernetes.io/service-account.name": "default"}},
    });
    hub.apply(ns, secret).await;
    assert_eq!(hub.secret_value(ns, "token", "ca.crt").await, hub.kubeconfig().ca);

    let mut owned = config_map("owned");
    owned["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "v1", "kind": "ServiceAccount", "name": "default", "uid": account["metadata"]["uid"]}]);
    hub.apply(ns, owned).await;
    hub.delete("ServiceAccount", ns, "default").await;
    hub.wait_gone("ConfigMap", ns, "owned").await;

    hub.delete("Namespace", "", ns).await;
    hub.wait_gone("Namespace", "", ns).await;
}

#[tokio::test]
async fn kubectl_accepts_a_rollout_as_finished() {
    let hub = hub().await;
    let ns = hub.namespace("rollout").await;
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": "i"}]}});
        let spec = json!({"selector": {"matchLabels": {"a": "b"}}, "template": pod});
        hub.apply(ns, json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "w"}, "spec": spec})).await;
        hub.roll_out(kind, ns, "w").await;
        hub.kubectl(&["rollout", "status", "-n", ns, kind, "w"]).await;
    }
}

#[tokio::test]
async fn a_condition_counts_only_at_the_current_generation() {
    let hub = hub().await;
    let ns = hub.namespace("conditions").await;
    hub.install_crds(stand_in_crd("example.com", "Widget", "widgets")).await;
    hub.apply(ns, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 1}}").await;
    let report = async |generation: u32, message: &str| {
        let ready = json!({"type": "Ready", "status": "False", "reason": "R", "message": message, "observedGeneration": generation});
        hub.patch_status("Widget", ns, "w", json!({"conditions": [ready]})).await;
    };
    report(1, "stale").await;
    hub.patch("Widget", ns, "w", json!({"spec": {"size": 2}})).await;

    let (message, ()) = tokio::join!(hub.wait_not_ready("Widget", ns, "w", "R"), async {
        let about = json!({"kind": "Widget", "namespace": ns, "name": "w"});
        let event = json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": "w-"},
            "involvedObject": about,
            "reason": "Grown",
            "message": "it grew",
        });
        hub.create(ns, event).await;
        assert_eq!(hub.wait_event("Widget", ns, "w", "Grown").await, "it grew");
        report(2, "fresh").await;
    });
    assert_eq!(message, "fresh");
}

#[tokio::test]
async fn a_service_account_has_only_its_rules() {
    let hub = hub().await;
    let ns = hub.namespace("rules").await;
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create", "patch"]}]);
    let user = Cluster::connect(hub.namespaced_service_account(ns, "writer", rules).await);
    user.apply(ns, config_map("a")).await;
    assert_eq!(user.try_apply("default", config_map("a")).await.unwrap_err().code, 403);
    assert_eq!(user.try_delete("ConfigMap", ns, "a").await.unwrap_err().code, 403);
}

#[tokio::test]
async fn a_webhook_mutates_in_its_namespace_until_it_is_dropped() {
    let hub = hub().await;
    let (ns, other) = (hub.namespace("webhook").await, hub.namespace("other").await);
    let webhook = Webhook::mutate(hub, ns, &["configmaps"], |map| map["data"]["a"] = "2".into()).await;
    assert_eq!(hub.apply(ns, config_map("a")).await["data"]["a"], "2");
    assert_eq!(hub.apply(other, config_map("a")).await["data"]["a"], "1");
    assert_eq!(webhook.reviewed().len(), 1);
    drop(webhook);
    assert_eq!(hub.apply(ns, config_map("b")).await["data"]["a"], "1");
}

#[tokio::test]
async fn a_private_control_plane_takes_the_optional_crds_and_stops_on_drop() {
    let plane = ControlPlane::start().await;
    for kind in [
        "DestinationRule",
        "ServiceEntry",
        "VirtualService",
        "PrometheusRule",
        "ServiceMonitor",
        "VerticalPodAutoscaler",
    ] {
        assert!(!plane.serves(kind).await);
        plane.install_crds(optional_crd(kind)).await;
        assert!(plane.list(kind, "default").await.is_empty());
    }
    let handle = Cluster::clone(&plane);
    drop(plane);
    assert_eq!(handle.get_path("/version").await.unwrap_err().code, 0);
}
