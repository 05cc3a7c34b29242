//! Taking over a running install, from the chart with upstream's shape that the controller's own tests use.

use fitout_e2e::checkout::{self, helm};
use fitout_e2e::settings;
use fitout_testkit::{eventually, json};

use super::{HUB, KIND, KUBE_SYSTEM, NAME, claim, top, wait_bundle};
use crate::lab::Lab;
use crate::site::{is_ready, name};

async fn assert_adopts(values: &str) {
    let lab = Lab::shared("adoption").await;
    let (hub, ns, _turn) = (lab.hub, lab.ns, claim(&lab, HUB).await);
    let image = settings::get("METRICS_SERVER_IMAGE");
    let chart = checkout::path("controllers/metrics-server/tests/metrics_server/upstream-shape");
    let values = format!("--set=image={image},{values}");
    helm(hub, KUBE_SYSTEM, &["install", NAME, chart.to_str().unwrap(), &values]).await;
    eventually("the old install to answer", async || top(hub).await).await;
    let old = hub.wait_pod("Deployment", KUBE_SYSTEM, NAME, is_ready).await;

    lab.register(HUB, hub).await;
    let spec = json!({"clusterRef": {"name": HUB}, "image": image, "kubelet": {"insecureTLS": true}, "adopt": true});
    lab.apply(KIND, HUB, spec).await;
    hub.wait_gone("Pod", KUBE_SYSTEM, name(&old)).await;
    hub.wait_for(KIND, ns, HUB, |object| object["status"]["notes"].is_null()).await;
    hub.wait_ready(KIND, ns, HUB).await;
    wait_bundle(hub, 1).await;
    eventually("the new install to answer", async || top(hub).await).await;
    lab.finish().await;
    helm(hub, KUBE_SYSTEM, &["uninstall", NAME]).await;
}

#[tokio::test]
async fn an_unverified_release_with_another_selector_is_replaced() {
    assert_adopts("verified=false").await;
}

#[tokio::test]
async fn a_release_with_its_own_ca_and_our_selector_is_rolled_over() {
    assert_adopts("verified=true,plainSelector=true").await;
}
