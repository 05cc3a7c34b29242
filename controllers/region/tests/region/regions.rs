use fitout_region::stored_chart;
use fitout_testkit::json;

use crate::fixture::{MAP, SERVICE, Site};

#[tokio::test]
async fn a_region_sums_up_suspends_and_outlasts_its_services() {
    let site @ Site { hub, ns, .. } = &Site::start(|it| it).await;
    site.service("web", "{{ fail \"no\" }}", json!({})).await;
    hub.wait_stalled("Region", ns, "dev", "Unhealthy").await;
    let chart = site.service("web", MAP, json!({})).await;
    site.ready("web").await;
    hub.wait_ready("Region", ns, "dev").await;

    hub.patch("Region", ns, "dev", json!({"spec": {"suspend": true}})).await;
    hub.wait_not_ready(SERVICE, ns, "web", "Suspended").await;
    hub.patch("Region", ns, "dev", json!({"spec": {"suspend": null}})).await;
    site.ready("web").await;

    hub.delete("Region", ns, "dev").await;
    assert!(hub.wait_not_ready("Region", ns, "dev", "Deleting").await.contains("it still has services"));
    assert!(hub.get("ConfigMap", ns, "web").await.is_some());
    hub.delete(SERVICE, ns, "web").await;
    hub.wait_gone("Region", ns, "dev").await;
    assert!(hub.get("ConfigMap", ns, stored_chart::id(ns, "dev", chart.digest()).name()).await.is_none());
}
