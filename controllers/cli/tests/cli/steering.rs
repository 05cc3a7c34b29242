//! The commands that need no repository.

use std::process::Command;

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{Cluster, Controller, Manifests, Process, Value, eventually, hub, json, target};

use crate::fixture::Run;

fn command(cluster: &Cluster, args: &str) -> Command {
    let mut command = cluster.command(env!("CARGO_BIN_EXE_fitout"));
    command.args(args.split_whitespace());
    command
}

async fn fitout(cluster: &Cluster, args: &str) -> Run {
    Run::of_async(&mut command(cluster, args)).await
}

fn managed(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ManagedResource", "metadata": {"name": name}, "spec": spec})
}

fn words(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[tokio::test]
async fn status_shows_a_kind_that_a_user_built_wave_by_wave() {
    let hub = hub().await;
    let ns = hub.namespace("status").await;
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "tides.fitout.dev"},
        "spec": {
            "group": "fitout.dev", "scope": "Namespaced",
            "names": {"kind": "Tide", "plural": "tides", "categories": ["fitout"]},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": schema}}],
        },
    });
    hub.install_crds(crd).await;
    let tide = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Tide", "metadata": {"name": "spring"},
        "spec": {"clusterRef": {"name": "east"}}});
    hub.apply(ns, tide).await;
    let status = |ready, reason, failed| {
        json!({
            "conditions": [{"type": "Ready", "status": ready, "reason": reason, "message": "a\n\u{1b}[2Jb", "observedGeneration": 1}],
            "waves": [{"name": "canary", "state": "Rolling", "total": 3, "updated": 2, "ready": 1, "failed": failed}],
        })
    };
    hub.patch_status("Tide", ns, "spring", status("False", "Halted", 1)).await;

    let expected = [
        "NAMESPACE NAME CLUSTER STATE REASON MESSAGE".to_owned(),
        format!("{ns} Tide/spring east Reconciling Halted a \u{fffd}[2Jb"),
        "wave canary: Rolling, 2/3 updated, 1/3 ready, 1 failed".to_owned(),
    ];
    assert_eq!(words(&fitout(hub, &format!("status -n {ns}")).await.exits(0).out), expected);
    let rows = fitout(hub, "status tides -o json").await.exits(0).json();
    assert_eq!((&rows[0]["ready"], &rows[0]["waves"][0]["failed"]), (&json!(false), &json!(1)));
    fitout(hub, "status tidw").await.exits(1).says(&["did you mean `Tide`?"]);

    let watch = Process::spawn(&mut command(hub, &format!("status --watch -n {ns}")));
    let shows = async |line: String| eventually(&line, async || words(&watch.logs()).contains(&line)).await;
    shows(expected[1].clone()).await;
    hub.patch_status("Tide", ns, "spring", status("True", "Ready", 0)).await;
    shows(format!("{ns} Tide/spring east Ready Ready")).await;
    hub.delete("Tide", ns, "spring").await;
    shows(format!("{ns} Tide/spring east Deleted")).await;
    assert_eq!(watch.logs().matches("Tide/spring").count(), 3, "{}", watch.logs());
}

#[tokio::test]
async fn suspend_holds_an_object_and_resume_and_reconcile_wait_for_its_answer() {
    let hub = hub().await;
    let ns = hub.namespace("steer").await;
    let controller = Controller::start(workspace_binary("fitout-managed-resource"), hub, ns).await;
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}, "data": {"a": "1"}});
    hub.apply(ns, managed("steered", json!({"targetNamespace": ns, "objects": [map]}))).await;
    hub.wait_ready("ManagedResource", ns, "steered").await;

    fitout(hub, "suspend managedresource/steerd").await.exits(1).says(&["did you mean `steered`?"]);
    fitout(hub, "suspend managedresource/steered").await.exits(0);
    hub.wait_not_ready("ManagedResource", ns, "steered", "Suspended").await;
    hub.delete("ConfigMap", ns, "app").await;
    fitout(hub, "reconcile ManagedResource/steered").await.exits(1).says(&["is suspended", "fitout resume"]);
    assert!(hub.get("ConfigMap", ns, "app").await.is_none());
    fitout(hub, "resume managedresources.fitout.dev/steered").await.exits(0);
    assert!(hub.get("ConfigMap", ns, "app").await.is_some());
    fitout(hub, "reconcile managedresource/steered").await.exits(0);

    hub.apply(ns, managed("lacking", json!({"secretRefs": [{"name": "missing"}]}))).await;
    fitout(hub, "reconcile managedresource/lacking").await.exits(1).says(&["is stalled (SecretNotFound)"]);
    fitout(hub, "suspend managedresource/lacking").await.exits(0);
    let resumed = fitout(hub, "resume managedresource/lacking").await.exits(1).says(&["is stalled (SecretNotFound)"]);
    assert!(resumed.out.starts_with("Resumed ManagedResource"), "{}", resumed.out);
    controller.terminate().await;
    fitout(hub, "reconcile managedresource/steered --timeout 3s").await.exits(1).says(&["is not ready after 3 s"]);
}

#[tokio::test]
async fn crds_installs_what_it_prints() {
    let cluster = target().await;
    let printed = fitout(cluster, "crds").await.exits(0).out.objects();
    fitout(cluster, "crds --install").await.exits(0);
    assert_eq!(printed.len(), 4);
    for crd in printed {
        assert!(cluster.serves(crd["spec"]["names"]["kind"].as_str().unwrap()).await);
    }
}
