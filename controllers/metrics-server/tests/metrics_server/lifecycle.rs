//! Install, readiness, drift and removal.

use fitout_testkit::{Controller, Value, condition, json, programs::workspace_binary};

use crate::{
    fixture::{BINARY, EAST, Install, KIND, STATE, container, example},
    target::{API, NAME, OBJECTS, SYSTEM},
    trust::Bundle,
};

#[tokio::test]
async fn it_is_ready_once_rolled_out_and_available_and_not_before() {
    let mut install = Install::prepare().await;
    install.apply(json!({"replicas": 2})).await;
    install.wait_message("it is created once a pod is ready").await;
    assert_eq!(install.target.get("APIService", "", API).await, None);

    let one_of_two = json!({
        "observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 1, "availableReplicas": 1,
    });
    install.target.patch_status("Deployment", SYSTEM, NAME, one_of_two).await;
    install.target.make_api_available().await;
    install.wait_message("1 of 2 are available").await;

    install.roll_out().await;
    install.hub.wait_ready(KIND, install.ns, EAST).await;
    for (kind, name) in OBJECTS {
        assert!(install.target.get(kind, SYSTEM, name).await.is_some(), "{kind} {name} is missing");
    }
    install.assert_restart_changes_nothing().await;
    assert!(!install.proxy.requests().iter().any(|request| request.status == Some(403)));
}

#[tokio::test]
async fn pods_that_never_turn_ready_point_to_the_kubelet_options_and_stay_secure() {
    let install = Install::prepare().await;
    install.apply(json!({})).await;
    let before = install.deployment().await;
    let mut running = json!({"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "unavailableReplicas": 1});
    install.target.patch_status("Deployment", SYSTEM, NAME, running.clone()).await;
    let waiting = install.wait_message("0 of 1 are available").await;

    running["conditions"] = json!([{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]);
    install.target.patch_status("Deployment", SYSTEM, NAME, running).await;
    let stalled = install.hub.wait_stalled(KIND, install.ns, EAST, "Unhealthy").await;
    for option in ["spec.kubelet.caSecretRef", "spec.kubelet.preferredAddressTypes", "spec.kubelet.insecureTLS"] {
        assert!(waiting.contains(option) && stalled.contains(option), "{waiting}\n{stalled}");
    }
    assert_eq!(install.deployment().await["spec"], before["spec"]);
    assert!(!container(&before)["args"].to_string().contains("insecure"));
    assert_eq!(install.target.get("APIService", "", API).await, None);
}

#[tokio::test]
async fn a_lost_route_to_the_pods_shows_the_api_services_reason_and_stops_no_other_set() {
    let install = Install::running().await;
    let Install { hub, ns, target, .. } = &install;
    target.make_api_available().await;
    hub.wait_ready(KIND, ns, EAST).await;

    target.make_api_unavailable().await;
    let dead = target.wait_for("APIService", "", API, |it| condition(it, "Available")["status"] == "False").await;
    let message = install.wait_message(condition(&dead, "Available")["reason"].as_str().unwrap()).await;
    assert!(message.contains("spec.hostNetwork"), "{message}");
    assert_eq!(condition(&hub.wait_exists(KIND, ns, EAST).await, "Ready")["status"], "False");

    let other = Controller::start(workspace_binary("fitout-managed-resource"), hub, ns).await;
    other.register_target("same", target).await;
    target.create_namespace(ns).await;
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}});
    let spec = json!({"clusterRef": {"name": "same"}, "targetNamespace": ns, "objects": [map]});
    let set = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ManagedResource", "metadata": {"name": "other"}, "spec": spec});
    hub.apply(ns, set).await;
    hub.wait_ready("ManagedResource", ns, "other").await;
    assert!(target.get("ConfigMap", ns, "other").await.is_some());
}

#[tokio::test]
async fn the_api_service_outlasts_its_pods_but_is_not_created_again_without_one() {
    let mut install = Install::running().await;
    let no_pods = json!({"readyReplicas": 0, "availableReplicas": 0});
    install.target.patch_status("Deployment", SYSTEM, NAME, no_pods).await;
    install.wait_message("0 of 1 are available").await;
    install.assert_restart_changes_nothing().await;

    install.target.delete("APIService", "", API).await;
    install.wait_message("it is created once a pod is ready").await;
    assert_eq!(install.target.get("APIService", "", API).await, None);
    let presented = install.roll_out().await;
    install.assert_verifies(&install.wait_bundle(1).await, &presented);
}

#[tokio::test]
async fn drift_is_undone_without_minting() {
    let install = Install::running().await;
    let (target, state, bundle) = (&install.target, install.state().await, install.wait_bundle(1).await);
    let editor = target.as_manager("kubectl-edit");

    let insecure = json!({"spec": {"insecureSkipTLSVerify": true, "caBundle": null}});
    editor.patch("APIService", "", API, insecure).await;
    let mended = target.wait_for("APIService", "", API, |it| it["spec"]["insecureSkipTLSVerify"] != true).await;
    assert_eq!(Bundle::of(&mended), bundle);
    let event = install.hub.wait_event(KIND, install.ns, EAST, "DriftUndone").await;
    assert!(event.contains("kubectl-edit"), "{event}");

    let before = target.wait_exists("Secret", SYSTEM, NAME).await;
    editor.patch("Secret", SYSTEM, NAME, json!({"data": {"tls.crt": "AAAA"}})).await;
    target.wait_for("Secret", SYSTEM, NAME, |now| now["data"] == before["data"]).await;

    editor.patch("Deployment", SYSTEM, NAME, json!({"spec": {"replicas": 0}})).await;
    target.wait_for("Deployment", SYSTEM, NAME, |it| it["spec"]["replicas"] == 1).await;

    for (kind, name) in OBJECTS.into_iter().filter(|(kind, _)| *kind != "APIService") {
        target.delete(kind, SYSTEM, name).await;
        target.wait_exists(kind, SYSTEM, name).await;
    }
    assert!(install.state().await == state, "something was minted");
    install.assert_verifies(&bundle, &install.presented().await);
}

#[tokio::test]
async fn deletion_removes_the_api_service_first_and_then_everything() {
    let install = Install::running().await;
    let Install { hub, ns, target, .. } = &install;
    let hold = |finalizers: Value| json!({"metadata": {"finalizers": finalizers}});
    target.patch("APIService", "", API, hold(json!(["example.com/hold"]))).await;
    let mark = install.proxy.mark();
    hub.delete(KIND, ns, EAST).await;
    install.wait_message("APIService v1beta1.metrics.k8s.io is still terminating").await;
    assert_eq!(install.written_since(mark), [format!("/apis/apiregistration.k8s.io/v1/apiservices/{API}")]);

    target.patch("APIService", "", API, hold(json!([]))).await;
    hub.wait_gone(KIND, ns, EAST).await;
    for (kind, name) in OBJECTS {
        assert_eq!(target.get(kind, SYSTEM, name).await, None);
    }
    assert_eq!(hub.get("Secret", ns, STATE).await, None);
    let order = install.written_since(mark);
    let position = |part| order.iter().position(|path| path.contains(part)).unwrap();
    assert!(position("/deployments/") < position("rbac").min(position("/secrets/")), "{order:#?}");
}

#[tokio::test]
async fn a_second_object_for_one_cluster_is_refused_even_with_adopt() {
    let install = Install::running().await;
    let Install { hub, ns, .. } = &install;
    let (mark, mut rival) = (install.proxy.mark(), example(json!({"adopt": true})));
    rival["metadata"]["name"] = json!("rival");
    hub.apply(ns, rival).await;
    let message = hub.wait_stalled(KIND, ns, "rival", "Conflict").await;
    assert!(message.contains(&format!("MetricsServer {ns}/east")), "{message}");
    assert_eq!(install.written_since(mark), [""; 0]);
}

#[tokio::test]
async fn outside_the_admin_namespaces_the_hub_is_out_of_reach() {
    let hub = fitout_testkit::hub().await;
    let ns = hub.namespace("metrics-tenant").await;
    let _controller = Controller::builder(BINARY, hub, ns).flag("--admin-namespaces", "elsewhere").start().await;
    let mut object = example(json!({}));
    object["spec"] = json!({});
    hub.apply(ns, object).await;
    let message = hub.wait_stalled(KIND, ns, EAST, "Forbidden").await;
    assert!(message.contains("--admin-namespaces"), "{message}");
    assert_eq!(hub.names("Secret", ns).await, [""; 0]);
}
