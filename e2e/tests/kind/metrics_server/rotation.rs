//! Replacing the CA under a running metrics API.

use std::time::Duration;

use fitout_e2e::assert_has;
use tokio::time::sleep;

use super::{API, KIND, KUBE_SYSTEM, NAME, claim, install_on_target, top, wait_bundle};
use crate::lab::{EAST, Lab};
use crate::site::{is_ready, name};

#[tokio::test]
async fn kubectl_top_answers_throughout_a_rotation_of_the_ca() {
    let lab = Lab::shared("rotation").await;
    let _turn = claim(&lab, EAST).await;
    let Lab { hub, target, ns, .. } = lab;
    let (old_pod, old_ca) = (install_on_target(&lab).await, wait_bundle(target, 1).await);

    let rotation = async {
        hub.delete("Secret", ns, "east.metricsserver.ca").await;
        assert_has(&wait_bundle(target, 2).await, &old_ca);
        assert_ne!(wait_bundle(target, 1).await, old_ca);
        target.wait_pod("Deployment", KUBE_SYSTEM, NAME, |pod| name(pod) != name(&old_pod) && is_ready(pod)).await;
        hub.wait_ready(KIND, ns, EAST).await;
    };
    let kubectl = async {
        loop {
            top(target).await.expect("kubectl top answers");
            sleep(Duration::from_secs(3)).await;
        }
    };
    // kubectl starts too slowly to meet a short gap.
    let requests = async {
        loop {
            let answer = target.get_path("/apis/metrics.k8s.io/v1beta1/nodes").await;
            assert_has(&answer.unwrap_or_else(|error| panic!("the metrics API failed: {error}")), &target.node);
            sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        () = rotation => {}
        never = kubectl => never,
        never = requests => never,
    }
    top(target).await.unwrap();
    lab.finish().await;
    assert_eq!(target.get("APIService", "", API).await, None);
}
