//! Upgrading the previous release, with the commands of the manual and the changelog.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::{env, fs};

use fitout_e2e::checkout::{self, helm};
use fitout_e2e::{Release, assert_has, settings};
use fitout_testkit::{Registry, Value, condition, eventually, items, json, programs, run, sample, scratch_dir, text};

use super::workloads::Workloads;
use crate::lab::{EAST, Lab, OTHER_CONTEXT, SYSTEM};
use crate::objects::deployment;
use crate::site::{Site, image, is_ready, name, restarts};

const RELEASE: &str = "fitout";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const PAGE: &str = "docs/tasks/upgrade.md";
const CHANGELOG: &str = "CHANGELOG.md";
/// The hub, as a target of its own.
const WEST: &str = "west";
/// The name of the roll-out, of the Secret that its template names, and of the Deployment in that.
const SHOP: &str = "shop";

#[tokio::test]
async fn it_is_upgraded_by_the_changelogs_steps_and_no_workloads_pod_restarts() {
    let lab = Lab::swapped("previous").await;
    let Lab { hub, target, ns, .. } = lab;
    let clusters = [(EAST, target), (WEST, hub)];
    remove_fitout(hub).await;
    install_previous(hub).await;
    for (name, site) in clusters {
        lab.register_by(Release::Previous, name, site).await;
        site.wait_exists("ServiceAccount", SYSTEM, "fitout-hub").await;
    }
    let (mut workloads, ()) = tokio::join!(Workloads::start(&lab, Release::Previous), start_rollout(&lab));
    let before = pods(&lab).await;
    assert_eq!(before.len(), 6, "{before:#?}");

    upgrade(hub).await;
    wait_leaders(hub).await;
    run(&mut shell(hub, &block(PAGE, "fitout check"))).await.success();

    // The step for a Vault that is reached over plain HTTP.
    let is_stalled = |service: &Value| condition(service, "Stalled")["status"] == "True";
    let service = hub.wait_for("ServiceManifest", ns, "dev-hello", is_stalled).await;
    assert_has(text(condition(&service, "Stalled"), "/message"), "insecure");
    workloads.repository.upgrade();
    workloads.repository.fitout(&["verify"]).await;
    workloads.repository.fitout(&["apply"]).await;

    for (name, site) in clusters {
        rotate(&lab, name, site).await;
        assert_eq!(site.get("ServiceAccount", SYSTEM, "fitout-hub").await, None);
        let names_a_copy = |child: &Value| text(child, "/spec/secretRefs/0/name").contains(".fleetrollout.input-");
        hub.wait_for("ManagedResource", ns, &format!("{SHOP}-{name}"), names_a_copy).await;
    }
    let objects = objects(&lab).await;
    wait_at_rest(hub, objects.len()).await;
    workloads.assert_undisturbed().await;
    assert_eq!(pods(&lab).await, before);

    // A reconcile that is asked for applies everything again, so the workloads may gain this release's annotations.
    for object in &objects {
        lab.reconcile(text(object, "/kind"), name(object)).await;
        hub.wait_ready(text(object, "/kind"), ns, name(object)).await;
    }
    assert_eq!(pods(&lab).await, before);

    assert_edits_roll_out(&lab).await;
    drop(workloads);
    lab.remove().await;
    remove_fitout(hub).await;
}

async fn install_previous(hub: &Site) {
    let registry = format!("--set-string=global.image.registry={}", settings::get("PREVIOUS_IMAGE_REGISTRY"));
    let tag = format!("--set-string=global.image.tag={}", settings::get("PREVIOUS_IMAGE_TAG"));
    let chart = settings::get("PREVIOUS_CHART");
    helm(hub, SYSTEM, &["install", RELEASE, &chart, "--create-namespace", "--wait", &registry, &tag]).await;
}

/// Leaves no release, CRD, policy or Lease, in whatever state a failed run left them.
async fn remove_fitout(hub: &Site) {
    helm(hub, SYSTEM, &["uninstall", RELEASE, "--ignore-not-found"]).await;
    eventually("the controllers' pods to go", async || hub.names("Pod", SYSTEM).await.is_empty()).await;
    hub.kubectl(&["delete", "leases", "--all", "-n", SYSTEM]).await;
    for kind in ["ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"] {
        for name in hub.names(kind, "").await.iter().filter(|name| name.ends_with(".fitout.dev")) {
            hub.delete(kind, "", name).await;
        }
    }
    for crd in hub.list("CustomResourceDefinition", "").await.iter().filter(|it| it["spec"]["group"] == "fitout.dev") {
        let kind = text(crd, "/spec/names/kind");
        for object in hub.list(kind, "").await {
            let release = json!({"metadata": {"finalizers": null}});
            if let Err(error) = hub.try_patch(kind, text(&object, "/metadata/namespace"), name(&object), release).await
            {
                assert_eq!(error.code, 404, "cannot remove the finalizers of {kind} {}: {error}", name(&object));
            }
        }
        hub.delete("CustomResourceDefinition", "", name(crd)).await;
        hub.wait_gone("CustomResourceDefinition", "", name(crd)).await;
    }
}

async fn store_shop(Lab { hub, ns, .. }: &Lab, edition: &str) {
    let mut shop = deployment(SHOP, &settings::stand_in_image());
    shop["spec"]["template"]["metadata"]["labels"]["edition"] = json!(edition);
    hub.apply_secret(ns, SHOP, &[("shop.json", shop.to_string())]).await;
}

async fn wait_shop(Lab { hub, target, ns, .. }: &Lab, edition: &str) {
    let is_current = |pod: &Value| pod["metadata"]["labels"]["edition"] == edition && is_ready(pod);
    for site in [target, hub] {
        site.wait_pod("Deployment", ns, SHOP, is_current).await;
    }
    hub.wait_ready("FleetRollout", ns, SHOP).await;
}

async fn start_rollout(lab: &Lab) {
    store_shop(lab, "first").await;
    let spec = json!({
        "clusterSelector": {},
        "template": {"kind": "ManagedResource", "spec": {"targetNamespace": lab.ns, "secretRefs": [{"name": SHOP}]}},
        "waves": [{"name": "canary", "clusterSelector": {"matchLabels": {"site": EAST}}}],
    });
    lab.apply("FleetRollout", SHOP, spec).await;
    wait_shop(lab, "first").await;
}

/// The UID and the restart count of each pod in the test's namespace, by its node and name.
async fn pods(Lab { hub, target, ns, .. }: &Lab) -> BTreeMap<String, (String, u64)> {
    let mut pods = BTreeMap::new();
    for site in [hub, target] {
        for pod in site.list("Pod", ns).await {
            pods.insert(format!("{}/{}", site.node, name(&pod)), (text(&pod, "/metadata/uid").into(), restarts(&pod)));
        }
    }
    pods
}

/// The first block of shell commands in `page` that holds `part`.
fn block(page: &str, part: &str) -> String {
    let contents = checkout::read(page);
    let found = contents.split("```").filter_map(|it| it.strip_prefix("sh\n")).find(|block| block.contains(part));
    found.unwrap_or_else(|| panic!("no commands in {page} hold {part:?}")).into()
}

/// Runs `script` with this release's command on `PATH`, and the hub as the current context.
fn shell(hub: &Site, script: &str) -> Command {
    let (fitout, rest) = (Release::Current.command(), programs::search_path());
    let path = env::join_paths([fitout.parent().unwrap().to_owned()].into_iter().chain(env::split_paths(&rest)));
    let mut shell = hub.command("sh");
    shell.args(["-ec", script]).env("PATH", path.unwrap());
    shell
}

/// Publishes the chart in a registry, gives the node the images that it names, and runs the manual's command.
async fn upgrade(hub: &Site) {
    for controller in checkout::controllers() {
        hub.tag_image(&settings::controller_image(&controller), VERSION).await;
    }
    let (registry, folder) = (Registry::start().await, scratch_dir());
    registry.publish(&checkout::path("charts/fitout")).await;
    let ca = folder.path().join("ca.crt");
    fs::write(&ca, registry.ca()).unwrap();
    let url = registry.url();
    let host = url.trim_start_matches("oci://").trim_end_matches("/charts");

    let login = format!("helm registry login {host} --username {} --password {}", Registry::USER, Registry::PASSWORD);
    for script in [login, block(PAGE, "helm upgrade")] {
        let variables = [("REGISTRY", host), ("VERSION", VERSION)];
        run(shell(hub, &script).envs(variables).env("SSL_CERT_FILE", &ca)).await.success();
    }
}

/// Waits until each controller has only one pod, which is of this release and holds the Lease.
async fn wait_leaders(hub: &Site) {
    for controller in checkout::controllers() {
        let program = format!("fitout-{controller}");
        let is_new = |pod: &Value| image(pod) == format!("localhost/{program}:{VERSION}") && is_ready(pod);
        let pod = hub.wait_pod("Deployment", SYSTEM, &program, is_new).await;
        hub.wait_for("Lease", SYSTEM, &program, |it| text(it, "/spec/holderIdentity").starts_with(name(&pod))).await;
    }
}

/// Runs the changelog's command, with the test's names in place of the example's.
async fn rotate(lab: &Lab, name: &str, site: &Site) {
    let example = block(CHANGELOG, "fitout cluster rotate");
    let script = example.replace("east-admin", OTHER_CONTEXT).replace("east", name).replace(SYSTEM, lab.ns);
    let folder = scratch_dir();
    run(shell(lab.hub, &script).env("KUBECONFIG", lab.kubeconfigs(site, folder.path()))).await.success();
}

/// Every fitout object in the namespace.
async fn objects(Lab { hub, ns, .. }: &Lab) -> Vec<Value> {
    let all = serde_json::from_str(&hub.kubectl(&["get", "fitout", "-n", ns, "-o", "json"]).await).unwrap();
    let objects = items(&all, "/items");
    let kinds = Vec::from_iter(BTreeSet::from_iter(objects.iter().map(|object| text(object, "/kind"))));
    assert_eq!(
        kinds.join(" "),
        "ActiveGate EventLogger FleetRollout ManagedResource Region ServiceManifest TargetCluster"
    );
    objects.into()
}

/// Waits until the controllers have found this many objects ready by themselves, and have no work left.
async fn wait_at_rest(hub: &Site, objects: usize) {
    eventually("the controllers to have reconciled every object", async || {
        let mut all_ready = 0.0;
        for pod in hub.list("Pod", SYSTEM).await {
            let metrics = hub.ask(&pod, "8080", "/metrics").await?;
            let value = |name, labels: &[_]| sample(&metrics, name, labels).unwrap_or(0.0);
            let ready = value("fitout_object_ready", &[]);
            let work = value("fitout_queue_depth", &[]) + value("fitout_reconciles_running", &[]);
            if work > 0.0 || value("fitout_reconciles_total", &[("result", "ready")]) < ready {
                return Err(format!("{} is still at work", name(&pod)));
            }
            all_ready += ready;
        }
        if all_ready == objects as f64 { Ok(()) } else { Err(format!("{all_ready} of {objects} are ready")) }
    })
    .await;
}

/// An edit of the roll-out's Secret reaches both clusters, and an edit of the EventLogger moves it to the new image.
async fn assert_edits_roll_out(lab: &Lab) {
    let Lab { hub, ns, .. } = lab;
    store_shop(lab, "second").await;
    hub.patch("EventLogger", ns, "events", json!({"spec": {"hubEvents": true}})).await;
    wait_shop(lab, "second").await;
    let is_new = |pod: &Value| settings::name_and_tag(image(pod)).1 == VERSION && is_ready(pod);
    hub.wait_pod("Deployment", ns, "events", is_new).await;
    hub.wait_ready("EventLogger", ns, "events").await;
}
