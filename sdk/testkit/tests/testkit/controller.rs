use std::os::unix::process::ExitStatusExt;

use axum::routing::get;
use fitout_testkit::{Cluster, Controller, ControllerBuilder, Proxy, hub, target};

const BINARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/testkit/stand-in-controller");
const METRICS: &str = "# TYPE hits counter\nhits{a=\"1\",ba=\"2\"} 3\nhits{a=\"2\"} 4\nhits_total 100\n";

async fn builder(hub: &Cluster, ns: &str) -> ControllerBuilder {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let routes = axum::Router::new().route("/readyz", get("ok")).route("/metrics", get(METRICS));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Controller::builder(BINARY, hub, ns).env("ADDRESS", address)
}

async fn may_list(cluster: &Cluster, path: &str) -> bool {
    cluster.get_path(path).await.inspect_err(|error| assert_eq!(error.code, 403, "{error}")).is_ok()
}

#[tokio::test]
async fn a_controller_has_its_declared_rights_on_the_hub_and_on_a_target() {
    let (hub, east) = tokio::join!(hub(), target());
    let ns = hub.namespace("rights").await;
    let (to_hub, to_east) = (Proxy::start(hub).await, Proxy::start(east).await);
    let controller = builder(hub, ns).await.via(&to_hub).start().await;
    assert!(controller.wait_log("user:").await.ends_with(&format!(":fitout-stand-in.{ns}")));
    assert!(!to_hub.requests().is_empty());

    let leases = |ns: &str| format!("/apis/coordination.k8s.io/v1/namespaces/{ns}/leases");
    assert!(may_list(controller.account(), "/api/v1/configmaps").await);
    assert!(may_list(controller.account(), &leases(ns)).await);
    assert!(!may_list(controller.account(), &leases("default")).await);

    let on_east = Cluster::connect(controller.kubeconfig_for(east).await);
    assert!(may_list(&on_east, "/api/v1/configmaps").await);
    assert!(!may_list(&on_east, "/api/v1/secrets").await);

    controller.register_target_via("east", &to_east).await;
    let registered = hub.get("TargetCluster", ns, "east").await.unwrap();
    let secret = registered["spec"]["kubeconfigSecretRef"]["name"].as_str().unwrap();
    assert!(hub.secret_value(ns, secret, "value").await.contains(&to_east.kubeconfig().server));
}

#[tokio::test]
async fn a_controller_takes_flags_is_measured_and_restarts() {
    let hub = hub().await;
    let ns = hub.namespace("restart").await;
    let builder = builder(hub, ns).await.flag("--leader-elect", true).without_flag("--watch-namespace");
    let mut controller = builder.start().await;
    assert_eq!(
        controller.wait_log("arguments:").await,
        format!("arguments: run --leader-elect=true --listen=127.0.0.1:0 --log-format=json --namespace={ns}")
    );
    assert_eq!(controller.metric("hits", &[]).await, Some(7.0));
    assert_eq!(controller.metric("hits", &[("a", "2")]).await, Some(4.0));
    assert_eq!(controller.metric("hits", &[("a", "3")]).await, None);

    let first = controller.pid();
    controller.kill();
    controller.restart().await;
    assert_ne!(controller.pid(), first);
    assert_eq!(controller.logs().matches("arguments:").count(), 2);
    assert_eq!(controller.terminate().await.signal(), Some(15));
}
