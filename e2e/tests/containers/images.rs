//! What holds for every image.

use fitout_e2e::{Place, Prometheus, checkout};
use fitout_testkit::json;
use futures::future::join_all;
use futures::{StreamExt, stream};
use testcontainers::core::client::docker_client_instance;

use crate::hub;
use crate::pod::Pod;

#[tokio::test]
async fn each_leads_as_no_root_is_scraped_and_stops_cleanly() {
    let (hub, controllers) = (hub().await, checkout::controllers());
    let ns = hub.namespace("images").await;
    let pods: Vec<_> = stream::iter(&controllers).map(|name| Pod::of_chart(hub, ns, name)).buffered(3).collect().await;

    let targets = Vec::from_iter(pods.iter().map(|pod| pod.address().to_string()));
    let job = json!({"job_name": "fitout", "static_configs": [{"targets": targets}]});
    let prometheus = Prometheus::start(&Place::Loopback, job, &[]).await;
    prometheus.wait_series("fitout_build_info and on (instance) fitout_leader == 1", "controller", &controllers).await;

    let engine = docker_client_instance().await.unwrap();
    for (pod, name) in pods.iter().zip(&controllers) {
        let config = engine.inspect_container(pod.container.id(), None).await.unwrap().config.unwrap();
        // The kubelet grants `runAsNonRoot` only to a number.
        assert_eq!(config.user.as_deref(), Some("65532:65532"), "{name}");
    }
    assert_eq!(join_all(pods.iter().map(Pod::terminate)).await, vec![0; pods.len()], "{controllers:?}");
}
