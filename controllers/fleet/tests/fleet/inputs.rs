//! A revision holds the content that its template refers to.

use fitout_testkit::{Proxy, Value, condition, eventually, hub, json};

use crate::{
    estate::{Estate, SET},
    scene::{APP, ROLLOUT, Scene, State, WIDGET, assert_has, outcomes, text},
};

/// No cluster takes a key with a space.
fn manifests(key: &str, value: &str) -> [(&'static str, String); 1] {
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "add-on"}, "data": {key: value}});
    [("all.json", map.to_string())]
}

async fn copies(hub: &fitout_testkit::Cluster, kind: &str, ns: &str) -> Vec<String> {
    hub.names(kind, ns).await.into_iter().filter(|name| name.contains(".input-")).collect()
}

#[tokio::test]
async fn a_bad_edit_or_replacement_of_a_secret_stops_at_the_canary_and_is_undone() {
    let estate @ Estate { hub, ns, east, .. } = &Estate::start(hub().await, "inputs", 6).await;
    let refer_to = async |name: &str| estate.stage(json!({"objects": null, "secretRefs": [{"name": name}]})).await;
    let add_on = async |cluster: usize| east.wait_exists("ConfigMap", &estate.namespaces[cluster], "add-on").await;
    let others = async || {
        let mut seen = Vec::new();
        for cluster in 1..6 {
            let child = hub.wait_exists(SET, ns, &format!("app-c{cluster}")).await;
            seen.push([child["metadata"]["resourceVersion"].clone(), add_on(cluster).await]);
        }
        seen
    };
    hub.apply_secret(ns, "manifests", &manifests("level", "first-value")).await;
    refer_to("manifests").await;
    estate.outcome(0, "Passed").await;
    assert_eq!(copies(hub, "Secret", ns).await.len(), 1);
    let before = others().await;

    hub.apply_secret(ns, "manifests", &manifests("log level", "second-value")).await;
    let status = estate.outcome(1, "RolledBack").await;
    assert_has(text(&status["conditions"][0]["message"]), &["c0 stalled", "Secret manifests, key all.json"]);
    assert_eq!(status["history"][0]["change"], "Secret manifests");
    assert!(!status.to_string().contains("second-value"), "{status}");

    // As a GitOps tool does that puts a hash in the name.
    hub.apply_secret(ns, "manifests-2", &manifests("log format", "third-value")).await;
    refer_to("manifests-2").await;
    hub.delete("Secret", ns, "manifests").await;
    estate.outcome(2, "RolledBack").await;
    assert_eq!(condition(&hub.wait_exists(SET, ns, "app-c0").await, "Ready")["status"], "True");
    assert_eq!(add_on(0).await["data"], json!({"level": "first-value"}));
    assert_eq!(others().await, before);

    hub.apply_secret(ns, "manifests-2", &manifests("level", "fourth-value")).await;
    estate.outcome(3, "Passed").await;
    assert_eq!(add_on(5).await["data"], json!({"level": "fourth-value"}));
    estate.fitout("rollout undo app").await.success();
    assert_eq!(add_on(5).await["data"], json!({"level": "first-value"}));

    hub.delete(ROLLOUT, ns, APP).await;
    hub.wait_gone(ROLLOUT, ns, APP).await;
    assert_eq!(copies(hub, "Secret", ns).await, [""; 0]);
}

#[tokio::test]
async fn only_a_change_of_content_is_a_revision_and_a_copy_lasts_as_long_as_one_needs_it() {
    let proxy = Proxy::start(hub().await).await;
    let scene = Scene::with("copies", |builder| builder.via(&proxy)).await;
    let (hub, ns) = (scene.hub, scene.ns);
    let settings = async |value: usize| {
        let data = json!({"value": value.to_string()});
        hub.apply(ns, json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data}))
            .await
    };
    scene.join("east", json!({"ring": "canary"})).await;
    scene.join("west", json!({})).await;
    hub.apply_secret(ns, "files-east", &[("file", "same content")]).await;
    settings(0).await;
    let spec = json!({"files": [{"name": "files-${cluster.name}"}], "settings": "settings", "login": "login"});
    scene.create(json!({"template": {"spec": spec}})).await;
    assert_has(&scene.not_ready("InvalidTemplate").await, &["for west, Secret files-west does not exist"]);
    hub.apply_secret(ns, "files-west", &[("file", "same content")]).await;
    scene.finish(&["east", "west"], 1).await;
    let (first, west) = (scene.revision().await, scene.sized("west", 1).await);
    assert_eq!(copies(hub, "Secret", ns).await, [text(&west["spec"]["files"][0]["name"])]);
    assert_eq!(west["spec"]["login"], "login");

    // A credential, an input's labels, a new cluster's own input, and the loss of an input or of its copy.
    hub.apply_secret(ns, "login", &[("password", "renewed")]).await;
    hub.patch("ConfigMap", ns, "settings", json!({"metadata": {"labels": {"team": "a"}}})).await;
    hub.apply_secret(ns, "files-north", &[("file", "other content")]).await;
    scene.join("north", json!({})).await;
    scene.report("north", 1, State::Ready).await;
    hub.delete("Secret", ns, "files-west").await;
    scene.noted("only the revision's copy is left: Secret files-west").await;
    hub.delete("ConfigMap", ns, text(&west["spec"]["settings"])).await;
    assert_eq!(hub.wait_exists("ConfigMap", ns, text(&west["spec"]["settings"])).await["immutable"], true);
    assert_eq!((scene.ready().await["revision"].as_str(), scene.sized("west", 1).await), (Some(&*first), west.clone()));

    // Eleven edits that get no further than the canary, while a cluster that is left behind keeps the fleet unsettled.
    hub.apply_secret(ns, "files-west", &[("file", "same content")]).await;
    scene.suspend_child("north", true).await;
    let mut revision = first.clone();
    for value in 1..=11 {
        settings(value).await;
        revision = scene.revision_after(&revision).await;
    }
    let status = scene.status().await;
    assert_eq!(outcomes(&status), [&["InProgress"][..], &["Superseded"; 8], &["Passed"]].concat());
    assert_eq!(status["history"][9]["revision"], first);
    eventually("two copies to be collected", async || copies(hub, "ConfigMap", ns).await.len() == 10).await;
    assert_eq!(scene.sized("west", 1).await, west);

    scene.settle().await;
    let mark = proxy.mark();
    scene.settle().await;
    assert_eq!(proxy.writes_since(mark).len(), 0);
}

#[tokio::test]
async fn a_source_is_resolved_once_for_the_fleet_and_can_be_undone_while_it_is_down() {
    let scene = Scene::new("feed").await;
    let (hub, ns) = (scene.hub, scene.ns);
    scene.join("east", json!({"ring": "canary"})).await;
    scene.join("west", json!({})).await;
    scene.create(json!({"template": {"spec": {"feed": {"branch": "main"}}}})).await;
    let name = eventually("a resolver", async || scene.children().await.pop()).await;
    let resolver = hub.wait_exists(WIDGET, ns, &name).await;
    assert_eq!(resolver["spec"], json!({"feed": {"branch": "main"}}));
    assert_eq!(resolver["metadata"]["annotations"]["fitout.dev/resolve-only"], "true");

    let at = async |cluster: &str, commit: &str| {
        let is_there = |child: &Value| child["spec"]["feed"] == json!({"commit": commit});
        scene.set_state(&hub.wait_for(WIDGET, ns, &format!("{APP}-{cluster}"), is_there).await, State::Ready).await;
    };
    for commit in ["aaa", "bbb"] {
        let patch = json!({"feed": {"branch": null, "commit": commit}});
        let resolved = json!({"patch": patch, "version": format!("main@{commit}")});
        // A merge patch would drop the null.
        let status = json!([{"op": "add", "path": "/status", "value": {"resolved": resolved}}]).to_string();
        hub.kubectl(&["patch", "widget", &name, "-n", ns, "--subresource=status", "--type=json", "-p", &status]).await;
        at("east", commit).await;
        at("west", commit).await;
        scene.ready().await;
    }
    assert_eq!(scene.status().await["history"][0]["change"], "main@bbb");
    assert_eq!(scene.children().await.len(), 3);

    scene.set_state(&resolver, State::Stalled).await;
    assert_has(&scene.not_ready("SourceUnavailable").await, &["it crashes"]);
    let (undone, (), ()) = tokio::join!(scene.fitout("rollout undo app"), at("east", "aaa"), at("west", "aaa"));
    undone.success();

    scene.edit(json!({"template": {"spec": {"feed": null}}})).await;
    hub.wait_gone(WIDGET, ns, &name).await;
}

#[tokio::test]
async fn a_source_that_is_being_read_after_a_failure_does_not_stall_the_roll_out() {
    let scene = Scene::new("mended-feed").await;
    scene.join("east", json!({"ring": "canary"})).await;
    scene.create(json!({"template": {"spec": {"feed": {"branch": "main"}}}})).await;
    let name = eventually("a resolver", async || scene.children().await.pop()).await;
    let resolver = scene.hub.wait_exists(WIDGET, scene.ns, &name).await;
    scene.set_state(&resolver, State::Stalled).await;
    assert_has(&scene.not_ready("InvalidTemplate").await, &["its source cannot be read"]);

    scene.set_state(&resolver, State::Unready).await;
    let is_past_it = |rollout: &Value| !text(&condition(rollout, "Ready")["message"]).contains("cannot be read");
    let rollout = scene.hub.wait_for(ROLLOUT, scene.ns, APP, is_past_it).await;
    assert_eq!(condition(&rollout, "Ready")["reason"], "Progressing");
    assert_eq!(condition(&rollout, "Stalled")["status"], "False");
}
