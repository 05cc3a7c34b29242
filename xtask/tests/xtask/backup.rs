//! The commands in the docs for backup, restore and removal, run as they are written.

use std::path::Path;

use fitout_testkit::{Cluster, ControlPlane, json, run, scratch_dir, target};

use crate::releases::{NS, helm, restricted_hub, run_as_pod};
use crate::workspace::{chart, read, root};

/// Runs the block of shell commands in `page` that holds `text`.
async fn follow(page: &str, text: &str, hub: &Cluster, folder: &Path) {
    let page = read(page);
    let mut blocks = page.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let script = blocks.find(|block| block.contains(text)).unwrap_or_else(|| panic!("no commands hold {text:?}"));
    run(hub.command("sh").args(["-ec", script]).current_dir(folder)).await.success();
}

#[tokio::test]
async fn a_restored_hub_resumes_without_a_write_and_can_then_remove_everything() {
    let (old, east, folder) = (restricted_hub().await, target().await, scratch_dir());
    std::os::unix::fs::symlink(root().join("charts"), folder.path().join("charts")).unwrap();
    let ns = east.namespace("backup").await;
    helm(&old, &["install", "fitout", &chart("fitout"), "--set=global.hubName=central"]).await;
    let pod = run_as_pod(&old, "fitout-managed-resource").await;
    old.register_target(NS, "east", east.kubeconfig()).await;
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "workload"}});
    old.apply_secret(NS, "manifests", &[("all.json", map.to_string())]).await;
    old.apply(NS, &map).await;
    let spec = json!({"clusterRef": {"name": "east"}, "targetNamespace": ns, "secretRefs": [{"name": "manifests"}]});
    let object = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ManagedResource", "metadata": {"name": "app"}, "spec": spec});
    old.apply(NS, object).await;
    old.wait_ready("ManagedResource", NS, "app").await;
    let workload = east.wait_exists("ConfigMap", ns, "workload").await;

    follow("docs/tasks/backup.md", "helm get values", &old, folder.path()).await;
    drop((pod, old));
    let new = ControlPlane::start().await;
    follow("docs/tasks/backup.md", "helm install", &new, folder.path()).await;

    let _pods = (run_as_pod(&new, "fitout-cluster").await, run_as_pod(&new, "fitout-managed-resource").await);
    new.wait_ready("TargetCluster", NS, "east").await;
    new.wait_ready("ManagedResource", NS, "app").await;
    assert_eq!(east.get("ConfigMap", ns, "workload").await, Some(workload));

    follow("docs/tasks/install.md", "kubectl delete fitout", &new, folder.path()).await;
    assert_eq!(east.get("ConfigMap", ns, "workload").await, None);
    assert_eq!(new.names("CustomResourceDefinition", "").await, Vec::<String>::new());
}
