//! What the runtime does for a `Reconciler`, and kube's would not.

use fitout_testkit::*;

const KIND: &str = "Script";

async fn start(name: &str) -> (&'static Cluster, &'static str, Proxy, Controller) {
    let hub: &Cluster = target().await;
    let (ns, proxy) = (hub.namespace(name).await, Proxy::start(hub).await);
    let builder =
        Controller::builder(programs::workspace_example("scripted"), hub, ns).via(&proxy).without_target_crd();
    let builder = if name == "deadline" { builder.flag("--reconcile-timeout", 5) } else { builder };
    (hub, ns, proxy, builder.start().await)
}

fn script(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "test.fitout.dev/v1", "kind": KIND, "metadata": {"name": name}, "spec": spec})
}

fn attempts(script: &Value) -> Vec<i64> {
    script["status"]["attempts"].as_array().into_iter().flatten().filter_map(Value::as_i64).collect()
}

#[tokio::test]
async fn a_panic_fails_one_reconcile_and_shows_no_secret() {
    let (hub, ns, _proxy, controller) = start("panic").await;
    hub.apply_secret(ns, "input", &[("key", "planted-value")]).await;
    hub.apply(ns, script("it", json!({"action": "panic"}))).await;
    hub.wait_not_ready(KIND, ns, "it", "InternalError").await;
    assert!(controller.wait_log("panicked").await.contains("scripted.rs"));

    hub.apply(ns, script("it", json!({"action": "blurt"}))).await;
    assert_eq!(hub.wait_stalled(KIND, ns, "it", "InvalidSpec").await, "bad ***");
    assert_eq!(hub.wait_event(KIND, ns, "it", "Progressing").await, "saw ***");
    assert_eq!(hub.get(KIND, ns, "it").await.unwrap()["status"]["notes"], json!(["noted ***"]));
    assert!(!controller.logs().contains("planted"));
}

#[tokio::test]
async fn a_reconcile_that_hangs_is_ended_at_its_deadline() {
    let (hub, ns, _proxy, _controller) = start("deadline").await;
    hub.apply(ns, script("it", json!({"action": "hang"}))).await;
    assert!(hub.wait_not_ready(KIND, ns, "it", "TimedOut").await.contains("--reconcile-timeout"));
    hub.apply(ns, script("it", json!({"action": "succeed"}))).await;
    hub.wait_ready(KIND, ns, "it").await;
}

#[tokio::test]
async fn a_failing_object_backs_off_and_its_own_status_does_not_wake_it() {
    let (hub, ns, _proxy, _controller) = start("backoff").await;
    hub.apply(ns, script("it", json!({"action": "fail"}))).await;
    let times = attempts(&hub.wait_for(KIND, ns, "it", |it| attempts(it).len() >= 5).await);
    assert!(times[3] - times[2] >= 1_600 && times[4] - times[3] >= 3_200, "{times:?}");
    assert_eq!(hub.events(KIND, ns, "it").await.len(), 1, "one fault is one Event");
}

#[tokio::test]
async fn an_object_that_does_not_decode_stalls_alone() {
    let (hub, ns, _proxy, mut controller) = start("decode").await;
    hub.apply(ns, script("bad", json!({"action": "succeed", "small": 1000}))).await;
    controller.restart().await;
    hub.apply(ns, script("good", json!({"action": "succeed"}))).await;
    assert!(hub.wait_stalled(KIND, ns, "bad", "InvalidSpec").await.contains("spec.small"));
    hub.wait_ready(KIND, ns, "good").await;
}

#[tokio::test]
async fn a_clean_up_that_waits_keeps_the_finalizer() {
    let (hub, ns, _proxy, _controller) = start("finalizer").await;
    hub.apply(ns, "{apiVersion: v1, kind: ConfigMap, metadata: {name: hold}}").await;
    for (name, policy) in [("waits", "Delete"), ("orphans", "Orphan")] {
        hub.apply(ns, script(name, json!({"action": "succeed", "deletionPolicy": policy}))).await;
        hub.wait_ready(KIND, ns, name).await;
        hub.delete(KIND, ns, name).await;
    }
    hub.wait_gone(KIND, ns, "orphans").await;
    hub.wait_not_ready(KIND, ns, "waits", "Deleting").await;
    hub.delete("ConfigMap", ns, "hold").await;
    hub.wait_gone(KIND, ns, "waits").await;
}

#[tokio::test]
async fn a_finalizer_or_status_that_is_removed_comes_back_at_the_same_generation() {
    let (hub, ns, _proxy, _controller) = start("predicate").await;
    hub.apply(ns, script("it", json!({"action": "succeed"}))).await;
    hub.wait_ready(KIND, ns, "it").await;
    hub.patch(KIND, ns, "it", json!({"metadata": {"finalizers": null}})).await;
    hub.wait_for(KIND, ns, "it", |it| it["metadata"]["finalizers"] == json!(["fitout.dev/cleanup"])).await;
    hub.patch_status(KIND, ns, "it", json!({"conditions": null})).await;
    assert_eq!(hub.wait_ready(KIND, ns, "it").await["metadata"]["generation"], 1);
}

#[tokio::test]
async fn an_object_that_polls_fetches_its_inputs_only_when_they_change() {
    let (hub, ns, proxy, _controller) = start("poll").await;
    hub.apply_secret(ns, "input", &[("one", "x")]).await;
    hub.apply(ns, script("it", json!({"action": "poll"}))).await;
    hub.wait_for(KIND, ns, "it", |it| attempts(it).len() >= 5).await;
    hub.apply_secret(ns, "input", &[("one", "x"), ("two", "y")]).await;
    hub.wait_for(KIND, ns, "it", |it| it["status"]["notes"] == json!(["2 keys"])).await;
    assert_eq!(proxy.requests().iter().filter(|request| request.path.ends_with("/secrets/input")).count(), 2);
}
