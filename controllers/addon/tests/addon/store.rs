//! The store by content: shared, whole at any size, and collected when nothing needs it.

use fitout_testkit::*;

use crate::lab::*;

impl Lab {
    /// The Secrets with content.
    pub async fn parts(&self) -> Vec<Value> {
        self.hub.list_labelled("Secret", self.ns, "fitout.dev/content").await
    }

    async fn wait_parts(&self, count: usize) {
        eventually(&format!("{count} parts in the store"), async || self.parts().await.len() == count).await;
    }
}

#[tokio::test]
async fn a_chart_is_downloaded_and_stored_once_for_all_and_goes_with_its_last_holder() {
    let lab = Lab::start("shared").await;
    let (hub, ns) = (lab.hub, lab.ns);
    lab.publish("1.0.0", &[]).await;
    let names = Vec::from_iter((0..100).map(|at| format!("holder-{at}")));
    for name in &names {
        lab.resolver(name, json!({"chart": lab.chart("1.0.0")})).await;
    }
    for name in &names {
        lab.ready(name).await;
    }
    assert_eq!((lab.repository.requests().len(), lab.parts().await.len()), (2, 1));

    for name in &names[2..] {
        hub.delete(KIND, ns, name).await;
    }
    eventually("all but two to go", async || hub.names(KIND, ns).await.len() == 2).await;
    assert_eq!(lab.parts().await.len(), 1);
    tokio::join!(lab.remove(&names[0]), lab.remove(&names[1]));
    assert!(hub.list("Secret", ns).await.iter().all(|secret| !text(secret, "/type").starts_with("fitout.dev/")));

    // The controller still remembers the download.
    lab.resolves("late", json!({"chart": lab.chart("1.0.0")})).await;
    assert_eq!((lab.repository.downloads(), lab.parts().await.len()), (2, 1));
}

#[tokio::test]
async fn another_namespace_shares_neither_a_download_nor_its_copy() {
    let (plane, repository, folder) =
        (ControlPlane::start().await, ChartRepository::start_plain().await, scratch_dir());
    let spaces = [plane.namespace("one").await, plane.namespace("two").await];
    let builder = Controller::builder(BINARY, &plane, spaces[0]);
    let _controller = builder.without_flag("--watch-namespace").start().await;
    repository.publish(&write_chart(folder.path(), "1.0.0", &[])).await;
    let addon = json!({
        "apiVersion": "fitout.dev/v1alpha1",
        "kind": KIND,
        "metadata": {"name": "app", "annotations": {"fitout.dev/resolve-only": "true"}},
        "spec": {"chart": {"repository": repository.url(), "name": "sample", "version": "1.0.0", "insecure": true}},
    });
    for ns in spaces {
        plane.apply(ns, &addon).await;
        plane.wait_ready(KIND, ns, "app").await;
        assert_eq!(plane.list_labelled("Secret", ns, "fitout.dev/content").await.len(), 1);
    }
    assert_eq!(repository.downloads(), 2);
}

#[tokio::test]
async fn a_large_chart_survives_a_restore_and_a_lost_part_is_fetched_again() {
    let mut lab = Lab::start("large").await;
    let (hub, ns) = (lab.hub, lab.ns);
    let template = config_map("settings", &["is: {{ .Values.is }} {{ .Files.Get \"large\" | len }}"]);
    lab.publish("1.0.0", &[("templates/a.yaml", &template), ("large", &"x".repeat(2_500_000))]).await;
    lab.settle("app", "1.0.0", json!({"values": {"is": "first"}})).await;
    let parts = lab.parts().await;
    assert_eq!(parts.len(), 3 + 1, "the chart and its rendering");

    lab.controller.kill();
    lab.repository.set_down(true);
    let is_ours = |secret: &Value| text(secret, "/type").starts_with("fitout.dev/");
    for secret in hub.list("Secret", ns).await.into_iter().filter(is_ours) {
        hub.restore_from_backup("Secret", ns, text(&secret, "/metadata/name")).await;
    }
    hub.restore_from_backup(KIND, ns, "app").await;
    lab.restart().await;
    lab.settle("app", "1.0.0", json!({"values": {"is": "restored"}})).await;
    assert_eq!(lab.data("settings").await["is"], "restored 2500000");

    lab.repository.set_down(false);
    let middle = parts.iter().map(|part| text(part, "/metadata/name")).find(|name| name.ends_with("-1")).unwrap();
    hub.delete("Secret", ns, middle).await;
    lab.settle("app", "1.0.0", json!({"values": {"is": "mended"}})).await;
    assert_eq!((lab.data("settings").await["is"].clone(), lab.repository.downloads()), (json!("mended 2500000"), 2));
    lab.remove("app").await;
    lab.wait_parts(0).await;
}

#[tokio::test]
async fn a_conflict_that_created_nothing_does_not_count_as_stored() {
    let to_hub = Proxy::start(hub().await).await;
    let lab = Lab::with("conflict", |builder| builder.via(&to_hub)).await;
    lab.publish("1.0.0", &[("templates/a.yaml", &config_map("settings", &["is: {{ .Values.is }}"]))]).await;
    lab.settle("app", "1.0.0", json!({"values": {"is": "first"}})).await;

    // As a ResourceQuota answers when too many writers contend for it.
    let conflict =
        to_hub.when(|request| request.method == "POST" && request.path.ends_with("/secrets")).times(1).fail(409);
    lab.settle("app", "1.0.0", json!({"values": {"is": "second"}})).await;
    assert_eq!((conflict.hits(), lab.parts().await.len()), (1, 1 + 2), "the chart and both renderings");
}

#[tokio::test]
async fn a_part_that_is_labelled_while_it_is_collected_still_goes() {
    let to_hub = Proxy::start(hub().await).await;
    let lab = Lab::with("labelled", |builder| builder.via(&to_hub)).await;
    lab.publish("1.0.0", &[]).await;
    lab.resolves("app", json!({"chart": lab.chart("1.0.0")})).await;
    let part = lab.parts().await.remove(0);

    let asks_for_holders =
        |request: &Request| request.parameter("labelSelector").is_some_and(|it| it.starts_with("hold."));
    let pause = to_hub.when(asks_for_holders).after(1).times(1).hold_answer();
    lab.hub.delete(KIND, lab.ns, "app").await;
    pause.wait_hits(1).await;
    let label = json!({"metadata": {"labels": {"backup": "daily"}}});
    lab.hub.patch("Secret", lab.ns, text(&part, "/metadata/name"), label).await;
    pause.remove();
    lab.hub.wait_gone(KIND, lab.ns, "app").await;
    assert_eq!(lab.parts().await.len(), 0);
}

#[tokio::test]
async fn a_new_holder_stops_a_collection_that_is_under_way_and_a_crash_leaks_nothing() {
    let to_hub = Proxy::start(hub().await).await;
    let mut lab = Lab::with("race", |builder| builder.via(&to_hub)).await;
    for version in ["1.0.0", "2.0.0"] {
        lab.publish(version, &[]).await;
    }
    let source = |version| json!({"chart": lab.chart(version)});
    let (first, second) = (source("1.0.0"), source("2.0.0"));
    lab.resolves("old", first.clone()).await;
    let before = lab.parts().await;

    // The collector has marked the part and found no holder, and does not know that yet.
    let asks_for_holders =
        |request: &Request| request.parameter("labelSelector").is_some_and(|it| it.starts_with("hold."));
    let pause = to_hub.when(asks_for_holders).after(1).times(1).hold_answer();
    lab.hub.delete(KIND, lab.ns, "old").await;
    pause.wait_hits(1).await;
    lab.resolves("new", first).await;
    pause.remove();
    lab.hub.wait_gone(KIND, lab.ns, "old").await;
    assert_eq!(Vec::from_iter(lab.parts().await.iter().map(uid)), [uid(&before[0])]);

    let stuck = to_hub.when(|request| request.method == "DELETE" && request.path.contains("fitout-content-")).fail(500);
    lab.resolver("new", second).await;
    stuck.wait_hits(1).await;
    lab.controller.kill();
    stuck.remove();
    assert_eq!(lab.parts().await.len(), 2);
    lab.restart().await;
    lab.wait_parts(1).await;
    assert_ne!(uid(&lab.parts().await[0]), uid(&before[0]));
}
