//! Targets that hang, die, change credentials, or turn out to be another cluster.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn a_hanging_target_gets_capped_work_and_delays_no_other() {
    let lab = Lab::with("hanging", target().await, |builder| builder.flag("--concurrency", 2)).await;
    lab.controller.register_target("west", &lab.east).await;
    let hanging = lab.to_east.when(Request::is_write).hang();
    for n in 0..12 {
        lab.want(&format!("app-{n}"), config_maps(n..n + 1)).await;
    }
    hanging.wait_hits(2).await;

    lab.spec("healthy", json!({"clusterRef": {"name": "west"}, "objects": [config_map("healthy", "v")]})).await;
    lab.ready("healthy").await;
    assert_eq!(hanging.hits(), 2, "those two are still in flight, and no more were started");
    lab.controller.wait_metric("fitout_queue_depth", &[], |depth| depth == 10.0).await;

    hanging.remove();
    lab.ready("app-11").await;
}

#[tokio::test]
async fn a_connection_that_goes_silent_is_found_out_and_objects_fail_fast_until_it_returns() {
    let lab = Lab::start("silent").await;
    lab.settle("app", [config_map("a", "ours")]).await;

    lab.to_east.hang();
    assert_mentions(&lab.not_ready("app", "ClusterUnreachable").await, &["TargetCluster", "/east", "no answer"]);
    assert_eq!(lab.controller.metric("fitout_cluster_reachable", &[("cluster", "east")]).await, Some(0.0));
    lab.want("new", [config_map("b", "v")]).await;
    lab.not_ready("new", "ClusterUnreachable").await;
    lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "theirs"}})).await;

    lab.to_east.resume();
    lab.ready("new").await;
    lab.ready("app").await;
    assert_eq!(lab.live("ConfigMap", "a").await["data"]["key"], "ours");
}

#[tokio::test]
async fn an_overloaded_server_is_not_asked_again_within_the_request() {
    let lab = Lab::start("overloaded").await;
    let overloaded = lab.to_east.when(Request::is_write).fail(429);
    lab.want("app", [config_map("a", "v")]).await;
    assert_mentions(&lab.not_ready("app", "ApiError").await, &["429"]);
    overloaded.remove();
    lab.ready("app").await;
}

#[tokio::test]
async fn rotated_credentials_take_effect_without_a_restart() {
    let lab = Lab::start("rotated").await;
    lab.settle("app", [config_map("a", "one")]).await;
    let revoked = Kubeconfig { token: "revoked".into(), ..lab.east.kubeconfig() };
    lab.hub.register_target(lab.ns, "east", revoked).await;
    assert_mentions(&lab.not_ready("app", "ClusterUnreachable").await, &["rejected the credentials"]);

    lab.controller.register_target("east", &lab.east).await;
    lab.settle("app", [config_map("a", "two")]).await;
    assert_eq!(lab.live("ConfigMap", "a").await["data"]["key"], "two");
}

#[tokio::test]
async fn another_cluster_is_not_touched_until_it_is_accepted() {
    let lab = Lab::start("identity").await;
    lab.settle("app", [config_map("a", "v")]).await;
    let other = Proxy::start(lab.hub).await;
    let mark = other.mark();
    lab.controller.register_target_via("east", &other).await;

    let message = lab.stalled("app", "ClusterChanged").await;
    other.assert_no_writes_since(mark);
    let (_, command) = message.split_once("kubectl ").unwrap();
    lab.hub.kubectl(&command.split(' ').collect::<Vec<_>>()).await;
    lab.ready("app").await;
    assert!(lab.hub.get("ConfigMap", lab.ns, "a").await.is_some());
}

#[tokio::test]
async fn two_registrations_of_one_cluster_each_watch_only_their_own_objects() {
    let lab = Lab::start("two-names").await;
    lab.controller.register_target("west", &lab.east).await;
    lab.settle("app", [config_map("through-east", "v")]).await;
    let through_west = |name| json!({"clusterRef": {"name": "west"}, "objects": [config_map(name, "v")]});
    lab.spec("other", through_west("through-west")).await;
    lab.ready("other").await;

    let requests = lab.to_east.requests();
    let watch = requests.iter().find(|it| it.is_watch() && it.path.ends_with("/configmaps")).unwrap();
    let watched = lab.east.list_labelled("ConfigMap", lab.ns, &watch.parameter("labelSelector").unwrap()).await;
    assert_eq!(Vec::from_iter(watched.iter().map(|it| &it["metadata"]["name"])), ["through-east"]);

    lab.spec("rival", through_west("through-east")).await;
    assert_mentions(&lab.stalled("rival", "Conflict").await, &["belongs to", "/app"]);
    lab.remove("app").await;
    lab.ready("rival").await;
}

/// An overloaded hub may carry out a write after the controller has given up on it, and found nothing to write since.
#[tokio::test]
async fn a_status_that_lands_after_the_outage_it_tells_of_is_corrected() {
    let lab = Lab::start("late-status").await;
    let settled = lab.settle("app", [config_map("a", "ours")]).await;
    let is_status = |request: &Request| request.is_write() && request.path.ends_with("/app/status");
    let (timed_out, mark) = (lab.to_hub.when(is_status).fail(504), lab.to_hub.mark());
    lab.to_east.refuse().await;
    let tells_of_it = |it: &Request| is_status(it) && it.json().to_string().contains("ClusterUnreachable");
    let given_up = lab.to_hub.wait_request(mark, tells_of_it).await;

    let ready = [("result", "ready")];
    let before = lab.controller.metric("fitout_reconciles_total", &ready).await.unwrap();
    lab.to_east.resume();
    lab.controller.wait_metric("fitout_reconciles_total", &ready, |done| done > before).await;
    // Once this is undone, the reconciles that the recovery caused are over.
    lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "theirs"}})).await;
    lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["key"] == "ours").await;
    lab.settle("witness", [config_map("b", "v")]).await;
    timed_out.remove();
    assert_eq!(lab.ready("app").await["status"], settled["status"]);

    let landed = lab.hub.patch_status(KIND, lab.ns, "app", given_up.json()[0]["value"].take()).await;
    assert_eq!(condition(&landed, "Ready")["reason"], "ClusterUnreachable");
    lab.ready("app").await;
}
