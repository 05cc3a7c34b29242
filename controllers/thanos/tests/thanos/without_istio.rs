//! A hub that gets Istio later.

use fitout_testkit::{ControlPlane, Value, json, optional_crd};

use crate::fixture::*;

#[tokio::test]
async fn the_file_is_kept_without_istio_and_each_kind_follows_its_crd() {
    let hub = ControlPlane::start().await;
    let site = Site::on(&hub, "bare", |builder| builder).await;
    site.federate(json!({})).await;
    site.publish("east", json!({"host": "east.example.com"})).await;
    assert_eq!(addresses(&site.file().await), ["east.example.com:443"]);
    assert_says(&notes(&site.settled().await), &["no ServiceEntry", "no DestinationRule", "no TLS"]);

    // Nothing is polled sooner than these waits would time out, so it is the CRD that wakes the federation.
    hub.install_crds(optional_crd("ServiceEntry")).await;
    // The server brings in a new CRD's versions one by one, so the first write may be at an older one.
    let is_newest = |entry: &Value| entry["metadata"]["managedFields"][0]["apiVersion"] == "networking.istio.io/v1";
    hub.wait_for("ServiceEntry", site.ns, "east", is_newest).await;
    let federation = hub.wait_for(FEDERATION, site.ns, "fleet", |it| !notes(it).contains("no ServiceEntry")).await;
    assert_says(&notes(&federation), &["no DestinationRule"]);

    hub.install_crds(optional_crd("DestinationRule")).await;
    hub.wait_exists("DestinationRule", site.ns, "east").await;
    hub.wait_for(FEDERATION, site.ns, "fleet", |it| notes(it) == "null").await;
}
