//! Upgrading and uninstalling the release.

use fitout_e2e::checkout::{self, helm};
use fitout_e2e::{Release, settings};
use fitout_testkit::{Value, eventually};
use futures::FutureExt;

use super::workloads::Workloads;
use crate::lab::{Lab, SYSTEM};
use crate::site::{Site, image, is_ready};

const RELEASE: &str = "fitout";
const NEXT_TAG: &str = "next";

/// Waits until each controller has only one pod, which runs the image with this tag.
async fn wait_controllers(hub: &Site, tag: &str) {
    for controller in checkout::controllers() {
        let is_current = |pod: &Value| settings::name_and_tag(image(pod)).1 == tag && is_ready(pod);
        hub.wait_pod("Deployment", SYSTEM, &format!("fitout-{controller}"), is_current).await;
    }
}

/// Puts the release back as it was after `disturb`, also if that panics: other tests need it.
async fn restoring(hub: &Site, disturb: impl Future<Output = ()>) {
    let values = serde_json::from_str(&helm(hub, SYSTEM, &["get", "values", RELEASE, "-o", "json"]).await).unwrap();
    let outcome = std::panic::AssertUnwindSafe(disturb).catch_unwind().await;
    checkout::install(hub, SYSTEM, RELEASE, &values).await;
    wait_controllers(hub, &settings::get("IMAGE_TAG")).await;
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

async fn upgrade(hub: &Site) {
    for controller in checkout::controllers() {
        hub.tag_image(&settings::controller_image(&controller), NEXT_TAG).await;
    }
    let (chart, tag) = (checkout::path("charts/fitout"), format!("--set=global.image.tag={NEXT_TAG}"));
    helm(hub, SYSTEM, &["upgrade", RELEASE, chart.to_str().unwrap(), "--reset-then-reuse-values", &tag]).await;
    wait_controllers(hub, NEXT_TAG).await;
}

/// The event logger's default image is its controller's, so this upgrade also offers the agent a new one.
#[tokio::test]
async fn an_upgrade_to_new_images_restarts_no_workload() {
    let lab = Lab::alone("upgrade").await;
    let workloads = Workloads::start(&lab, Release::Current).await;
    restoring(lab.hub, async {
        upgrade(lab.hub).await;
        workloads.reconcile().await;
        workloads.assert_undisturbed().await;
    })
    .await;
    drop(workloads);
    lab.finish().await;
}

#[tokio::test]
async fn uninstalling_leaves_workloads_running_and_a_new_install_carries_on() {
    let lab = Lab::alone("uninstall").await;
    let workloads = Workloads::start(&lab, Release::Current).await;
    restoring(lab.hub, async {
        helm(lab.hub, SYSTEM, &["uninstall", RELEASE]).await;
        eventually("the controllers' pods to go", async || {
            let pods = lab.hub.names("Pod", SYSTEM).await;
            if pods.is_empty() { Ok(()) } else { Err(pods) }
        })
        .await;
        workloads.assert_undisturbed().await;
    })
    .await;
    workloads.reconcile().await;
    workloads.assert_undisturbed().await;
    drop(workloads);
    lab.finish().await;
}
