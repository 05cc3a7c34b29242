//! A lapse in readiness reaches status, and so a roll-out's soak, even if it is over before the reconcile runs.

use fitout_testkit::*;

use crate::{health_checks::gadget, lab::*};

fn ready(status: &str) -> Value {
    json!({"conditions": [{"type": "Ready", "status": status, "reason": "Probed"}]})
}

fn says(request: &Request, text: &str) -> bool {
    String::from_utf8_lossy(&request.body).contains(text)
}

/// Has a Gadget of a large set go to `unhealthy` and back while the set waits for memory. Returns what status says.
async fn lapse_while_waiting(name: &str, current: Option<&str>, [unhealthy, healthy]: [Value; 2]) -> String {
    let lab = Lab::with(name, target().await, |builder| builder.flag("--work-memory", 1)).await;
    let (kind, gadget) = gadget(&lab).await;
    let large = |name| config_map(name, &"x".repeat(100_000));
    let check = |current| json!({"apiVersion": gadget["apiVersion"], "kind": "Gadget", "current": current});
    let checks = Vec::from_iter(current.map(check));
    lab.spec("app", json!({"objects": [gadget, large("app")], "healthChecks": checks})).await;
    lab.east.wait_exists(&kind, lab.ns, "it").await;
    lab.east.patch_status(&kind, lab.ns, "it", healthy.clone()).await;
    let before = lab.ready("app").await;
    let mut witness = gadget.clone();
    witness["metadata"]["name"] = json!("witness");
    lab.settle("small", [witness]).await;

    let held = lab.to_east.when(|request| request.is_write() && request.path.ends_with("/held")).hang();
    lab.want("hog", [large("held")]).await;
    held.wait_hits(1).await;
    for status in [unhealthy, healthy] {
        lab.east.patch_status(&kind, lab.ns, "it", status).await;
    }
    // One watch serves both sets, so it has delivered the lapse and its end before this.
    lab.east.patch_status(&kind, lab.ns, "witness", ready("False")).await;
    lab.not_ready("small", "Progressing").await;
    assert_eq!(lab.ready("app").await["status"], before["status"], "it has had no turn");

    let is_status = |request: &Request| request.is_write() && request.path.ends_with("/app/status");
    let refused = lab.to_hub.when(is_status).fail(500);
    let is_recovery = move |request: &Request| is_status(request) && says(request, "applied and healthy");
    let recovery = lab.to_hub.when(is_recovery).hang();
    held.remove();
    refused.wait_hits(1).await;
    refused.remove();
    let message = lab.not_ready("app", "Progressing").await;
    recovery.wait_hits(1).await;
    recovery.remove();
    lab.ready("app").await;

    let mark = lab.to_hub.mark();
    lab.writes_of_another_pass("app").await;
    let is_repeat = |request: &Request| is_status(request) && says(request, "has recovered");
    assert!(!lab.to_hub.writes_since(mark).iter().any(is_repeat), "a lapse is told once");
    message
}

#[tokio::test]
async fn a_lapse_shorter_than_the_wait_for_memory_still_shows() {
    let message = lapse_while_waiting("lapse", None, [ready("False"), ready("True")]).await;
    assert_mentions(&message, &["Gadget", "has recovered", "it is not Ready (Probed)"]);
}

#[tokio::test]
async fn a_lapse_that_only_a_health_check_can_see_still_shows() {
    let phases = ["Down", "Up"].map(|phase| json!({"phase": phase}));
    let message = lapse_while_waiting("lapse-cel", Some("status.phase == 'Up'"), phases).await;
    assert_mentions(&message, &["Gadget", "has recovered", "current is false"]);
}
