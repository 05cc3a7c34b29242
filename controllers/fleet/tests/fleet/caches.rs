//! What wakes a roll-out, what it then reads, and what it does while its watches say nothing.

use fitout_testkit::{Mark, Proxy, Request, eventually, hub, json};

use crate::scene::{APP, ROLLOUT, Scene, State, WIDGET, canary, rollout};

const WITNESS: &str = "witness";

/// The requests since a mark that have this text in their path or query.
fn naming(proxy: &Proxy, mark: Mark, text: &str) -> Vec<Request> {
    let names = |request: &Request| request.is_work() && format!("{}?{}", request.path, request.query).contains(text);
    proxy.requests_since(mark).into_iter().filter(names).collect()
}

/// Has the other roll-out take in a change of a cluster and of a child. So it has seen all that came before.
async fn pass_witness(scene: &Scene) {
    let Scene { hub, ns, .. } = scene;
    let child = hub.wait_exists(WIDGET, ns, "witness-lab").await;
    for (state, ready) in [(State::Unready, 0), (State::Ready, 1)] {
        scene.set_reachable("lab", state == State::Ready).await;
        scene.set_state(&child, state).await;
        hub.wait_for(ROLLOUT, ns, WITNESS, |it| it["status"]["ready"] == ready).await;
    }
}

#[tokio::test]
async fn a_roll_out_sends_nothing_for_what_does_not_concern_it_and_reads_no_input_again() {
    let proxy = Proxy::start(hub().await).await;
    let scene = Scene::with("unrelated", |builder| builder.via(&proxy)).await;
    let (hub, ns) = (scene.hub, scene.ns);
    scene.join("east", json!({"ring": "canary", "zone": "a"})).await;
    scene.join("lab", json!({"ring": "canary"})).await;
    scene.label("lab", json!({"tier": "lab"})).await;
    hub.apply_secret(ns, "content", &[("file", "text")]).await;
    let spec = json!({"files": [{"name": "content"}], "words": ["${cluster.labels.zone}"]});
    scene.create(json!({"template": {"spec": spec}})).await;
    scene.finish(&["east"], 1).await;
    hub.apply(ns, rollout(WITNESS, json!({"clusterSelector": {"matchLabels": {"tier": "lab"}}}))).await;
    let busy = hub.wait_exists(WIDGET, ns, "witness-lab").await;
    scene.set_state(&busy, State::Ready).await;
    hub.wait_ready(ROLLOUT, ns, WITNESS).await;

    // A CRD that another test installs wakes every roll-out, so one undisturbed round is waited for.
    let mut round = 0;
    eventually("a round without a request for the roll-out", async || {
        let mark = proxy.mark();
        round += 1;
        scene.label("east", json!({"round": round.to_string()})).await;
        hub.patch_status("TargetCluster", ns, "east", json!({"kubernetesVersion": format!("v1.34.{round}")})).await;
        hub.apply_secret(ns, "unrelated", &[("round", round.to_string())]).await;
        for state in [State::Unready, State::Ready].repeat(100) {
            scene.set_state(&busy, state).await;
        }
        pass_witness(&scene).await;
        assert!(!naming(&proxy, mark, "witness.fleetrollout.").is_empty(), "a reconcile reads its state");
        let sent = naming(&proxy, mark, &format!("{APP}.fleetrollout."));
        if sent.is_empty() { Ok(()) } else { Err(sent) }
    })
    .await;

    // A label that the template uses does concern it.
    let mark = proxy.mark();
    scene.label("east", json!({"zone": "b"})).await;
    let child = hub.wait_for(WIDGET, ns, "app-east", |it| it["spec"]["words"] == json!(["b"])).await;
    scene.set_state(&child, State::Ready).await;
    scene.settle().await;
    for input in ["/secrets/content", ".input-"] {
        let reads = naming(&proxy, mark, input);
        assert!(reads.is_empty(), "{reads:#?}");
    }
    let is_whole = |list: &Request| {
        let is_metadata = list.header("accept").is_some_and(|accept| accept.contains("PartialObjectMetadata"));
        !is_metadata && list.parameter("fieldSelector").is_none()
    };
    let lists = [naming(&proxy, mark, "/widgets?"), naming(&proxy, mark, "/targetclusters?")].concat();
    assert!(!lists.is_empty() && !lists.iter().any(is_whole), "{lists:#?}");
}

#[tokio::test]
async fn silent_watches_let_no_wave_pass_exceed_max_parallel_or_delete_a_child() {
    let proxy = Proxy::start(hub().await).await;
    let mut scene = Scene::with("silent", |builder| builder.via(&proxy)).await;
    let (hub, ns) = (scene.hub, scene.ns);
    scene.join("east", json!({"ring": "canary"})).await;
    for cluster in ["north", "west"] {
        scene.join(cluster, json!({})).await;
    }
    hub.apply_secret(ns, "content", &[("file", "first")]).await;
    let waves = json!([canary("10m"), {"name": "rest", "maxParallel": 1}]);
    let template = json!({"spec": {"files": [{"name": "content"}]}});
    scene.create(json!({"template": template, "waves": waves, "onUnmatch": "Delete"})).await;
    scene.report("east", 1, State::Ready).await;
    scene.not_ready("Soaking").await;
    let first = scene.revision().await;

    // The caches stay as they were listed: with the first content, the canary ready at it, and no other child.
    proxy.when(|request| request.is_watch() && !request.path.ends_with("/fleetrollouts")).hang();
    scene.fleet.restart().await;
    scene.fleet.wait_ready().await;
    scene.settle().await;
    hub.apply_secret(ns, "content", &[("file", "second")]).await;
    scene.set_clock(11);
    scene.revision_after(&first).await;
    scene.settle().await;
    assert_eq!(scene.children().await, ["app-east"]);

    scene.report("east", 1, State::Ready).await;
    scene.settle().await;
    scene.not_ready("Soaking").await;
    scene.set_clock(24);
    scene.sized("north", 1).await;
    scene.settle().await;
    assert_eq!(scene.children().await, ["app-east", "app-north"]);

    // Now the cache of clusters lacks one whose child exists.
    scene.join("south", json!({"ring": "canary"})).await;
    scene.settle().await;
    let child = scene.sized("south", 1).await;
    scene.settle().await;
    assert_eq!(scene.sized("south", 1).await, child);
}
