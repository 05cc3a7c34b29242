//! A gateway's pods. The stand-in plays both the tenant and the gateway.

use fitout_e2e::{Place, StandIn, assert_has, settings};
use fitout_stand_in::tenant::{ENDPOINTS, TENANT_TOKEN};
use fitout_testkit::{Value, eventually, json};

use crate::lab::Lab;
use crate::objects::gateway;
use crate::site::{image, is_ready, restarts};

#[tokio::test]
async fn pods_stuck_on_a_bad_image_are_replaced_by_ones_that_can_read_their_tokens() {
    let (lab, tenant) = tokio::join!(Lab::shared("gate"), StandIn::tenant(&Place::Network));
    let Lab { hub, ns, .. } = lab;
    let apply = async |image: &str| {
        let mut fields = gateway(image);
        fields["replicas"] = json!(2);
        hub.apply(ns, tenant.active_gate(hub, ns, fields).await).await;
    };
    let wait_pods = async |what: &str, check: &dyn Fn(&Value) -> bool| {
        eventually(what, async || {
            let pods = hub.pods("StatefulSet", ns, "main-activegate").await;
            let states = Vec::from_iter(pods.iter().map(|pod| pod["status"].to_string()));
            if pods.len() == 2 && pods.iter().all(check) { Ok(pods) } else { Err(states) }
        })
        .await
    };

    // With no arguments, this one exits at once.
    apply(&settings::controller_image("cluster")).await;
    wait_pods("both pods to crash", &|pod| restarts(pod) > 0).await;

    let good = settings::stand_in_image();
    apply(&good).await;
    assert_has(&hub.wait_event("ActiveGate", ns, "main", "PodReplaced").await, "Pod main-activegate-");
    hub.wait_ready("ActiveGate", ns, "main").await;
    let auth_token = hub.secret_value(ns, "main-activegate-authtoken-secret", "auth-token").await;
    assert!(auth_token.starts_with("dt0g02.AUTH0."), "a second token was minted");
    let expected =
        json!({"tenant": "abc12345", "server": ENDPOINTS, "tenantToken": TENANT_TOKEN, "authToken": auth_token});
    for pod in wait_pods("both pods to be ready", &|pod| image(pod) == good && is_ready(pod)).await {
        let given = hub.ask(&pod, "https:9999", "/rest/state").await.unwrap();
        assert_eq!(serde_json::from_str::<Value>(&given).unwrap(), expected);
    }
    lab.finish().await;
}
