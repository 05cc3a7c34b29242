//! Real Helm, against real API servers. These are private, because CRDs and cluster roles come and go.

use std::fs;
use std::path::Path;
use std::process::Command;

use fitout_testkit::{
    Cluster, ControlPlane, Manifests, Process, Value, json, optional_crd, programs, run, scratch_dir,
};

use crate::workspace::{self, chart, container, controllers, items, text, variables};

pub const NS: &str = "fitout-system";
const CRD: &str = "CustomResourceDefinition";
/// In the descriptions of the older release's CRDs. Helm would fail on it if it took them for templates.
const OLDER: &str = "As it was {{ before }}";

pub async fn restricted_hub() -> ControlPlane {
    let hub = ControlPlane::start().await;
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    hub.apply("", json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NS, "labels": labels}})).await;
    hub
}

pub async fn helm(hub: &Cluster, args: &[&str]) -> String {
    run(hub.command(programs::find("helm")).args(args).args(["--namespace", NS])).await.success()
}

fn crds_of(controller: &str) -> Vec<Value> {
    workspace::read(format!("charts/fitout-{controller}/files/crds.yaml")).objects()
}

fn description(crd: &Value) -> &Value {
    &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"]
}

/// Copies a chart as an older release, whose CRDs differ.
fn copy_as_older(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
            copy_as_older(&from.join(&name), &to.join(&name));
        }
    } else if from.ends_with("files/crds.yaml") {
        let older = workspace::read(from).objects().into_iter().map(|mut crd| {
            crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] = OLDER.into();
            format!("---\n{}", serde_saphyr::to_string(&crd).unwrap())
        });
        fs::write(to, older.collect::<String>()).unwrap();
    } else {
        fs::copy(from, to).unwrap();
    }
}

/// Installs an older copy of a chart, upgrades to the checkout's, and sees its CRDs follow. Returns the notes.
async fn install_and_upgrade(hub: &Cluster, name: &str, crds: &[Value]) -> String {
    let older = scratch_dir();
    copy_as_older(Path::new(&chart(name)), older.path());
    let live = async |crd: &Value| hub.wait_exists(CRD, "", text(&crd["metadata"]["name"])).await;

    helm(hub, &["install", name, older.path().to_str().unwrap()]).await;
    for crd in crds {
        assert_eq!(description(&live(crd).await), OLDER);
    }
    let notes = helm(hub, &["upgrade", name, &chart(name)]).await;
    for crd in crds {
        assert_eq!(description(&live(crd).await), description(crd));
    }
    notes
}

fn pod_of(deployment: &Value) -> Value {
    let mut pod = deployment["spec"]["template"].clone();
    (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
    pod["metadata"]["name"] = deployment["metadata"]["name"].clone();
    pod
}

async fn assert_only_crds_are_left(hub: &Cluster, crds: &[Value]) {
    for kind in ["Deployment", "ServiceAccount", "Service", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]
    {
        assert_eq!(
            hub.list_labelled(kind, "", "app.kubernetes.io/part-of=fitout").await,
            Vec::<Value>::new(),
            "{kind}"
        );
    }
    for crd in crds {
        let live = hub.get(CRD, "", text(&crd["metadata"]["name"])).await.expect("the CRD is kept");
        assert!(live["metadata"]["deletionTimestamp"].is_null());
    }
}

#[tokio::test]
async fn each_chart_installs_upgrades_and_uninstalls_and_its_pod_is_restricted() {
    let hub = restricted_hub().await;
    for controller in controllers() {
        let (name, crds) = (format!("fitout-{controller}"), crds_of(&controller));
        let notes = install_and_upgrade(&hub, &name, &crds).await;
        assert!(notes.contains(&format!("rollout status deployment/{name}\n")), "{notes}");

        let mut pod = pod_of(&hub.wait_exists("Deployment", NS, &name).await);
        hub.apply(NS, &pod).await;
        (pod["metadata"]["name"], pod["spec"]["securityContext"]) = ("lax".into(), json!({}));
        assert!(hub.try_apply(NS, &pod).await.unwrap_err().message.contains("violates PodSecurity"));

        helm(&hub, &["uninstall", &name]).await;
        assert_only_crds_are_left(&hub, &crds).await;
    }
}

/// Runs a Deployment's container as a process, with its arguments, variables and ServiceAccount.
pub async fn run_as_pod(hub: &Cluster, name: &str) -> Process {
    let deployment = hub.wait_exists("Deployment", NS, name).await;
    let program = text(&deployment["metadata"]["labels"]["app.kubernetes.io/name"]);
    Process::spawn(&mut pod_command(hub, &deployment, &programs::workspace_binary(program)).await)
}

/// The command of [`run_as_pod`], for any `binary`.
pub async fn pod_command(hub: &Cluster, deployment: &Value, binary: &Path) -> Command {
    let account = text(&deployment["spec"]["template"]["spec"]["serviceAccountName"]);
    let (account, home) = (Cluster::connect(hub.token_kubeconfig(NS, account).await), scratch_dir().keep());
    // The handle's own file goes with the handle.
    fs::copy(account.kubeconfig_path(), home.join("kubeconfig")).unwrap();
    let mut command = account.command(binary);
    command.args(items(&container(deployment)["args"]).iter().map(text)).arg("--listen=127.0.0.1:0");
    command.envs(variables(deployment)).env("HOME", &home).env("TMPDIR", &home);
    command.env("KUBECONFIG", home.join("kubeconfig"));
    command
}

#[tokio::test]
async fn the_umbrella_runs_beside_a_shard_and_workloads_outlive_both() {
    let hub = restricted_hub().await;
    let crds = Vec::from_iter(controllers().iter().flat_map(|controller| crds_of(controller)));
    let notes = install_and_upgrade(&hub, "fitout", &crds).await;
    assert!(notes.contains("There is no ServiceMonitor"), "{notes}");
    let names = Vec::from_iter(controllers().iter().map(|controller| format!("fitout-{controller}")));
    assert_eq!(hub.names("Deployment", NS).await, names);
    let annotations = async || {
        hub.wait_exists("Deployment", NS, "fitout-cluster").await["spec"]["template"]["metadata"]["annotations"].take()
    };
    assert_eq!(annotations().await["prometheus.io/scrape"], "true");

    // The Prometheus operator arrives, and a shard takes a part of the work.
    hub.install_crds([optional_crd("ServiceMonitor"), optional_crd("PrometheusRule")].concat()).await;
    let rest = "--set=cluster.replicas=2,managed-resource.selector=shard!=eu";
    helm(&hub, &["upgrade", "fitout", &chart("fitout"), rest]).await;
    assert_eq!((hub.names("ServiceMonitor", NS).await, hub.names("PrometheusRule", NS).await), (names.clone(), names));
    assert_eq!(annotations().await, Value::Null);
    assert_eq!(hub.names("PodDisruptionBudget", NS).await, ["fitout-cluster"]);
    hub.apply(NS, pod_of(&hub.wait_exists("Deployment", NS, "fitout-cluster").await)).await;
    let stored = hub.secret_value(NS, "sh.helm.release.v1.fitout.v3", "release").await;
    assert!(stored.len() < 512 << 10, "the release is {} bytes, over half of what a Secret holds", stored.len());
    let shard = "--set=crds.install=false,selector=shard=eu,hubName=central";
    helm(&hub, &["install", "eu", &chart("fitout-managed-resource"), shard]).await;

    let pods = (run_as_pod(&hub, "fitout-cluster").await, run_as_pod(&hub, "fitout-managed-resource-eu").await);
    hub.register_target(NS, "east", hub.kubeconfig()).await;
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "workload"}});
    let object = json!({
        "apiVersion": "fitout.dev/v1alpha1",
        "kind": "ManagedResource",
        "metadata": {"name": "app", "labels": {"shard": "eu"}},
        "spec": {"objects": [map]},
    });
    hub.apply(NS, object).await;
    hub.wait_ready("TargetCluster", NS, "east").await;
    hub.wait_ready("ManagedResource", NS, "app").await;
    let workload = hub.wait_exists("ConfigMap", "default", "workload").await;
    assert_eq!(workload["metadata"]["labels"]["fitout.dev/hub"], "central");

    helm(&hub, &["uninstall", "eu", "fitout"]).await;
    tokio::join!(pods.0.terminate(), pods.1.terminate());
    assert_only_crds_are_left(&hub, &crds).await;
    assert_eq!(hub.get("ConfigMap", "default", "workload").await, Some(workload));
    assert!(hub.wait_ready("ManagedResource", NS, "app").await["metadata"]["deletionTimestamp"].is_null());

    // As docs/tasks/install.md says to move from the umbrella to a controller's own chart.
    helm(&hub, &["install", "fitout-cluster", &chart("fitout-cluster"), "--take-ownership"]).await;
    hub.wait_ready("TargetCluster", NS, "east").await;
}
