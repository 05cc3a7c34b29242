//! Taking over an install from upstream. The chart in `upstream-shape/` stands in for upstream's: it has the same
//! names, selector and TLS modes.

use fitout_testkit::{Value, json, programs::find, run};

use crate::{
    fixture::{EAST, Install, KIND, container},
    rotation::assert_completes_without_a_gap,
    target::{API, NAME, OBJECTS, SYSTEM},
    trust::{Bundle, Presented},
};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/metrics_server/upstream-shape");
const MANUAL: &str = include_str!("../../../../docs/tasks/metrics-server.md");

async fn helm(install: &Install, args: &[&str]) -> String {
    run(install.target.command(find("helm")).args(args).args(["--namespace", SYSTEM])).await.success()
}

async fn install_release(install: &Install, values: &str) -> Value {
    helm(install, &["install", NAME, CHART, "--set", values]).await;
    install.target.roll_out("Deployment", SYSTEM, NAME).await
}

async fn wait_our_deployment(install: &Install) -> Value {
    install.target.wait_for("Deployment", SYSTEM, NAME, |it| container(it)["args"][0] == "--secure-port=8443").await
}

async fn wait_verified_api_service(install: &Install, presented: &Presented) {
    let api_service = install.target.wait_for("APIService", "", API, |it| it["spec"]["caBundle"].is_string()).await;
    assert!(api_service["spec"]["insecureSkipTLSVerify"].is_null(), "{api_service:#}");
    install.assert_verifies(&Bundle::of(&api_service), presented);
}

async fn uids(install: &Install) -> Vec<Value> {
    let mut uids = Vec::new();
    for (kind, name) in OBJECTS {
        uids.push(install.target.get(kind, SYSTEM, name).await.expect(name)["metadata"]["uid"].clone());
    }
    uids
}

#[tokio::test]
async fn a_helm_release_is_refused_then_adopted_then_retired_as_the_manual_says() {
    let mut install = Install::prepare().await;
    let old = install_release(&install, "verified=false").await;
    let (hub, ns) = (install.hub, install.ns);
    install.apply(json!({})).await;
    let refusal = hub.wait_stalled(KIND, ns, EAST, "Conflict").await;
    assert!(refusal.contains("spec.adopt"), "{refusal}");
    assert_eq!(install.deployment().await, old);

    install.apply(json!({"adopt": true})).await;
    let new = wait_our_deployment(&install).await;
    assert_ne!(new["metadata"]["uid"], old["metadata"]["uid"]);
    let selector = json!({"k8s-app": NAME});
    assert_eq!(new["spec"]["selector"]["matchLabels"], selector);
    wait_verified_api_service(&install, &install.roll_out().await).await;
    install.target.make_api_available().await;
    hub.wait_ready(KIND, ns, EAST).await;
    assert_eq!(install.target.wait_exists("Service", SYSTEM, NAME).await["spec"]["selector"], selector);
    for (kind, name) in OBJECTS {
        let metadata = &install.target.wait_exists(kind, SYSTEM, name).await["metadata"];
        assert!(!metadata.to_string().to_lowercase().contains("helm"), "{metadata:#}");
    }

    let before = uids(&install).await;
    let section = MANUAL.split("\n#").find(|section| section.contains("# Retire the old release")).unwrap();
    let commands: Vec<&str> = section.lines().filter_map(|line| line.strip_prefix("kubectl ")).collect();
    assert_eq!(commands.len(), 2);
    for command in commands {
        let deleted = install.target.kubectl(&command.split(' ').collect::<Vec<_>>()).await;
        assert!(deleted.contains("deleted"), "{command}: {deleted}");
    }
    assert_eq!(helm(&install, &["list", "--short"]).await, "");
    assert_eq!(uids(&install).await, before);
    install.assert_restart_changes_nothing().await;
}

#[tokio::test]
async fn the_certificate_of_an_adopted_release_serves_until_it_is_rotated_out() {
    let mut install = Install::prepare().await;
    install_release(&install, "verified=true").await;
    let theirs = install.presented().await;
    install.apply(json!({"adopt": true})).await;
    wait_our_deployment(&install).await;
    assert_eq!(install.roll_out().await, theirs);
    assert_completes_without_a_gap(&mut install, &theirs).await;
}

#[tokio::test]
async fn with_the_same_selector_the_old_pods_serve_unverified_until_the_new_have_replaced_them() {
    let mut install = Install::prepare().await;
    let old = install_release(&install, "plainSelector=true").await;
    install.apply(json!({"adopt": true})).await;
    let new = wait_our_deployment(&install).await;
    assert_eq!(new["metadata"]["uid"], old["metadata"]["uid"]);
    assert_eq!(container(&new)["ports"], json!([{"name": "https", "protocol": "TCP", "containerPort": 8443}]));
    install.wait_message("left alone until the pods have rolled out").await;
    install.assert_restart_changes_nothing().await;
    assert_eq!(install.target.wait_exists("APIService", "", API).await["spec"]["insecureSkipTLSVerify"], true);
    wait_verified_api_service(&install, &install.roll_out().await).await;
}

#[tokio::test]
async fn a_binding_to_another_role_is_recreated() {
    const BINDING: &str = "system:metrics-server";
    let install = Install::prepare().await;
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": BINDING},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "system:heapster"},
    });
    install.target.apply("", binding).await;
    install.apply(json!({"adopt": true})).await;
    install.target.wait_for("ClusterRoleBinding", "", BINDING, |it| it["roleRef"]["name"] == BINDING).await;
}
