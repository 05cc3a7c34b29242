//! What the connection to an API server rides out.

use fitout_sdk::Change;
use fitout_testkit::*;
use futures::{StreamExt, stream};

/// With `--goaway-chance`, API servers spread their clients by retiring connections at random.
#[tokio::test]
async fn no_request_fails_when_the_server_retires_connections() {
    let plane = ControlPlane::start_with_flags(&["--goaway-chance=0.02"]).await;
    let file = serde_json::from_value(plane.kubeconfig().to_json()).unwrap();
    let config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
    let cluster = fitout_sdk::Cluster::connect(config).await.unwrap();

    let create = |number: u32| {
        let metadata = json!({"namespace": "default", "name": format!("map-{number}")});
        cluster.create_or_update(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))
    };
    let mut outcomes: Vec<_> = stream::iter(0..500).map(create).buffer_unordered(16).collect().await;
    outcomes.dedup();
    assert_eq!(outcomes, [Ok(Change::Created)]);
}
