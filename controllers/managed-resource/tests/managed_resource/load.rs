//! Cost follows change: busy and hanging servers, large sets, many kinds and restless workloads.

use std::time::Instant;

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn a_cluster_that_answers_429_gets_one_request_at_a_time_and_keeps_its_watches() {
    let lab = Lab::start("busy").await;
    lab.settle("app", [config_map("a", "ours")]).await;
    let watches =
        || lab.to_east.requests().iter().filter(|it| it.is_watch() && it.path.ends_with("/configmaps")).count();
    assert_eq!(watches(), 1);

    // A 401 has the cluster probed.
    let probes = lab.to_east.when(|request| request.path.ends_with("/kube-system")).fail(429);
    lab.to_east.when(Request::is_write).times(1).fail(401);
    lab.settle("app", [config_map("a", "changed")]).await;
    probes.wait_hits(2).await;
    assert_eq!(lab.controller.metric("fitout_cluster_reachable", &[("cluster", "east")]).await, Some(1.0));
    probes.remove();
    assert_eq!(watches(), 1);

    // Asked for no delay, a client without a limit would send each write eleven times in a moment.
    let (refusals, mark) = (lab.to_east.when(Request::is_write).throttle(0), lab.to_east.mark());
    lab.want("many", config_maps(0..16)).await;
    refusals.wait_hits(24).await;
    refusals.remove();
    lab.ready("many").await;
    let refused = lab.to_east.requests_since(mark).iter().filter(|request| request.status == Some(429)).count();
    assert!(refused < 48, "{refused}");
}

#[tokio::test]
async fn drift_is_undone_while_a_webhook_holds_every_worker_and_stream() {
    let lab = Lab::with("webhook", target().await, |builder| builder.flag("--concurrency", 7)).await;
    lab.settle("app", [config_map("a", "ours")]).await;
    let webhook = lab.to_east.when(|request| request.is_write() && request.path.contains("/map-")).hang();
    for set in 0..10 {
        lab.want(&format!("stuck-{set}"), config_maps(16 * set..16 * (set + 1))).await;
    }
    webhook.wait_hits(7 * 16).await;

    lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "theirs"}})).await;
    lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["key"] == "ours").await;
    assert_eq!(webhook.hits(), 7 * 16, "none of them has ended, and no more were started");
}

#[tokio::test]
async fn a_restless_deployment_costs_few_writes_and_its_next_lapse_still_shows() {
    let lab = Lab::start("restless").await;
    lab.want("app", [deployment("web", "web")]).await;
    lab.east.roll_out("Deployment", lab.ns, "web").await;
    lab.ready("app").await;
    let set_available = async |count: u32| {
        lab.east.patch_status("Deployment", lab.ns, "web", json!({"availableReplicas": count})).await
    };

    let (mark, began) = (lab.to_hub.mark(), Instant::now());
    for change in 0..60 {
        let before = lab.reconciles().await;
        set_available(change % 2).await;
        lab.controller.wait_metric("fitout_reconciles_total", &[], |done| done > before).await;
    }
    let since = |object: Value| condition(&object, "Ready")["lastTransitionTime"].clone();
    let ready_since = since(lab.ready("app").await);
    // A slower machine takes longer over the changes, and is allowed the same rate.
    let (writes, allowed) = (lab.to_hub.writes_since(mark).len() as u64, 6 + 2 * began.elapsed().as_secs());
    assert!(writes <= allowed, "{writes} writes, and {allowed} are allowed");

    let before = lab.reconciles().await;
    set_available(0).await;
    lab.controller.wait_metric("fitout_reconciles_total", &[], |done| done > before).await;
    set_available(1).await;
    lab.hub.wait_for(KIND, lab.ns, "app", |object| since(object.clone()) != ready_since).await;
    lab.ready("app").await;
}

#[tokio::test]
async fn large_sets_take_turns_across_clusters_and_hold_up_no_small_one() {
    let lab = Lab::with("turns", target().await, |builder| builder.flag("--work-memory", 1)).await;
    lab.hub.apply_secret(lab.ns, "large", &[("a.json", config_map("large", &"x".repeat(100_000)).to_string())]).await;
    let held = lab.to_east.when(|request| request.is_write() && request.path.ends_with("/large")).hang();
    let names = ["one", "two", "three"];
    for name in names {
        let namespace = format!("{}-{name}", lab.ns);
        lab.east.create_namespace(&namespace).await;
        lab.controller.register_target_via(name, &lab.to_east).await;
        let spec =
            json!({"clusterRef": {"name": name}, "targetNamespace": namespace, "secretRefs": [{"name": "large"}]});
        lab.spec(name, spec).await;
        held.wait_hits(1).await;
    }
    lab.settle("small", [config_map("small", "v")]).await;
    lab.controller.wait_metric("fitout_queue_depth", &[], |depth| depth == 2.0).await;
    assert_eq!(held.hits(), 1);
    let is_whole =
        |it: &Request| it.path.ends_with("/secrets/large") && it.header("accept") == Some("application/json");
    assert_eq!(lab.to_hub.requests().into_iter().filter(is_whole).count(), 1, "the others share its copy");

    held.remove();
    for name in names {
        lab.ready(name).await;
    }
}

/// A server may read every object of a kind to answer a list by label. With a thousand such lists at once it answers
/// none in time, and they all come again.
#[tokio::test]
async fn registrations_of_one_cluster_take_turns_to_list_a_kind() {
    let lab = Lab::start("list-turns").await;
    let names = Vec::from_iter((0..12).map(|number| format!("tenant-{number}")));
    let is_list = |request: &Request| request.path == "/api/v1/configmaps" && !request.is_watch();
    for name in &names {
        lab.controller.register_target_via(name, &lab.to_east).await;
    }
    let (mut lists, mut mark) = (lab.to_east.when(is_list).hang(), lab.to_east.mark());
    for name in &names {
        lab.spec(name, json!({"clusterRef": {"name": name}, "objects": [config_map(name, "ours")]})).await;
    }

    for occasion in ["first", "again"] {
        // Each registration asks who the cluster is before it lists, and watches it afterwards.
        let probes = || lab.to_east.requests_since(mark).iter().filter(|it| it.path == "/api/v1/namespaces").count();
        eventually("every registration to connect", async || probes() >= names.len()).await;
        lists.wait_hits(4).await;
        lab.settle(occasion, [object("v1", "ServiceAccount", occasion, json!({}))]).await;
        assert_eq!(lists.hits(), 4, "{occasion}");

        lists.remove();
        for name in &names {
            lab.east.wait_exists("ConfigMap", lab.ns, name).await;
            lab.east.patch("ConfigMap", lab.ns, name, json!({"data": {"key": "theirs"}})).await;
            lab.east.wait_for("ConfigMap", lab.ns, name, |map| map["data"]["key"] == "ours").await;
        }
        (lists, mark) = (lab.to_east.when(is_list).hang(), lab.to_east.mark());
        lab.to_east.cut();
    }
}

#[tokio::test]
async fn an_owner_whose_watch_waits_long_for_its_turn_is_not_ready() {
    let lab = Lab::start("long-wait").await;
    let names = Vec::from_iter((0..5).map(|number| format!("tenant-{number}")));
    for name in &names {
        lab.controller.register_target_via(name, &lab.to_east).await;
        lab.spec(name, json!({"clusterRef": {"name": name}, "objects": [config_map(name, "ours")]})).await;
        lab.ready(name).await;
    }
    let lists = lab.to_east.when(|request| request.path == "/api/v1/configmaps" && !request.is_watch()).hang();
    lab.to_east.cut();
    let says_so = |set: &Value| condition(set, "Ready")["message"].to_string().contains("yet to answer earlier lists");
    eventually("the fifth to say so", async || lab.hub.list(KIND, lab.ns).await.iter().any(says_so)).await;

    lists.remove();
    for name in &names {
        lab.ready(name).await;
    }
}

/// A busy server ends the watches that it cannot keep up with, so resuming one must not add to its work.
#[tokio::test]
async fn a_watch_that_ends_early_resumes_without_a_search_by_label() {
    let lab = Lab::start("resumed").await;
    let is_watch = |request: &Request| request.path == "/api/v1/configmaps" && request.is_watch();
    let ended = lab.to_east.when(is_watch).times(3).answer(200, "");
    lab.settle("app", [config_map("a", "ours")]).await;
    ended.wait_hits(3).await;
    lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"key": "theirs"}})).await;
    lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["key"] == "ours").await;

    let lists = lab.to_east.requests().into_iter().filter(|it| it.path == "/api/v1/configmaps" && !it.is_watch());
    let by_label = Vec::from_iter(lists.map(|list| list.parameter("labelSelector").is_some()));
    assert_eq!(by_label, [true, false, false, false], "one list, and a check for a restore after each end");
}
