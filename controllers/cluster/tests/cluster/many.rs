//! Many clusters that are deleted at once.

use fitout_testkit::*;
use futures::{StreamExt, stream};

use crate::KIND;

const CLUSTERS: usize = 200;
const NS: &str = "default";

#[tokio::test]
async fn deleting_200_clusters_is_linear_and_a_silent_watch_lets_none_go_early() {
    // A CRD that another test installs would wake every cluster.
    let hub = &ControlPlane::start().await;
    let mut crd = stand_in_crd("fitout.dev", "Widget", "widgets");
    crd["spec"]["names"]["categories"] = json!(["fitout"]);
    hub.install_crds(crd).await;
    let proxy = Proxy::start(hub).await;
    let mut controller = Controller::builder(env!("CARGO_BIN_EXE_fitout-cluster"), hub, NS).via(&proxy).start().await;
    let object = |version: &str, kind: &str, name: &str, spec: Value| {
        let api_version = format!("fitout.dev/{version}");
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    let refer = async |name: &str| {
        hub.create(NS, object("v1", "Widget", name, json!({"clusterRef": {"name": name}}))).await;
    };
    let register = async |name: &str| {
        hub.create(NS, object("v1alpha1", KIND, name, json!({"kubeconfigSecretRef": {"name": name}}))).await;
        hub.wait_stalled(KIND, NS, name, "SecretNotFound").await;
    };
    let names = Vec::from_iter((0..CLUSTERS).map(|number| format!("c{number}")));
    let each = || stream::iter(&names);
    each().for_each_concurrent(16, |name| register(name)).await;
    each().for_each_concurrent(16, |name| refer(name)).await;

    let mark = proxy.mark();
    let is_list = |request: &Request| request.path.ends_with("/widgets") && !request.is_watch();
    let lists = || proxy.requests_since(mark).into_iter().filter(is_list).count();
    each().for_each_concurrent(16, |name| hub.delete(KIND, NS, name)).await;
    for name in &names {
        assert!(hub.wait_not_ready(KIND, NS, name, "Deleting").await.contains(&format!("Widget {NS}/{name}.")));
    }
    assert_eq!(lists(), 2, "the two pages that start the watch");

    let reconciles = async || controller.metric("fitout_reconciles_total", &[]).await.unwrap() as usize;
    let before = reconciles().await;
    stream::iter(&names[1..]).for_each_concurrent(16, |name| hub.delete("Widget", NS, name)).await;
    eventually("the clusters to go", async || hub.names(KIND, NS).await == ["c0"]).await;
    let (woken, listed) = (reconciles().await - before, lists());
    assert!(woken < 3 * CLUSTERS && listed < CLUSTERS / 2, "{woken} reconciles and {listed} lists");

    // `c0` keeps the cache open, which never learns of the new referrer.
    let silent = proxy.when(|request| request.is_watch() && request.path.ends_with("/widgets")).hang();
    controller.restart().await;
    silent.wait_hits(1).await;
    register("late").await;
    refer("late").await;
    hub.delete(KIND, NS, "late").await;
    assert!(hub.wait_not_ready(KIND, NS, "late", "Deleting").await.contains("Widget default/late"));
}
