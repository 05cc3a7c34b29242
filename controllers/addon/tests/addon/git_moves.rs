//! A file that moves to another folder in one commit.

use fitout_testkit::*;

use crate::{
    git::{Transport, settings},
    git_fleet::{ROLLOUT, rollout, with_fleet},
    lab::*,
};

/// The folders `a` and `b`, each with a ConfigMap that stays and one that may move. Returns their `spec.git`.
async fn two_folders(lab: &Lab, server: &GitServer) -> [Value; 2] {
    for (folder, name) in [("a", "a"), ("a", "from-a"), ("b", "b"), ("b", "from-b")] {
        server.commit(&[(&format!("{folder}/{name}.yaml"), &settings(name, "one"))]).await;
    }
    let a = lab.git(server, Transport::Https, "a").await;
    let mut b = a.clone();
    b["path"] = json!("b");
    [a, b]
}

async fn uid(cluster: &Cluster, ns: &str, name: &str) -> Value {
    cluster.wait_exists("ConfigMap", ns, name).await["metadata"]["uid"].take()
}

/// Waits until a ConfigMap belongs to an Addon, and returns its UID.
async fn uid_under(cluster: &Cluster, ns: &str, name: &str, addon: &str) -> Value {
    let is_its = |map: &Value| text(map, "/metadata/annotations/fitout.dev~1owner").ends_with(&format!("/{addon}"));
    cluster.wait_for("ConfigMap", ns, name, is_its).await["metadata"]["uid"].take()
}

#[tokio::test]
async fn a_file_moved_to_a_broken_folder_or_swapped_for_another_keeps_its_object() {
    let (lab, server) = tokio::join!(Lab::start("moves"), GitServer::start());
    let (east, ns, [a, b]) = (lab.east, lab.ns, two_folders(&lab, &server).await);
    for (name, git) in [("a", &a), ("b", &b)] {
        lab.follow(name, git).await;
        lab.hub.wait_ready(KIND, ns, name).await;
    }
    let (from_a, from_b) = (uid(east, ns, "from-a").await, uid(east, ns, "from-b").await);

    server.git(&["mv", "a/from-a.yaml", "b"]).await;
    server.commit(&[("b/slip.yaml", "{")]).await;
    assert_mentions(&lab.not_ready("a", "PruneHeld").await, &[&format!("Addon {ns}/b cannot be read")]);
    server.git(&["rm", "--quiet", "b/slip.yaml"]).await;
    lab.runs("a", &server.commit(&[]).await).await;
    assert_eq!(uid_under(east, ns, "from-a", "b").await, from_a);

    server.git(&["mv", "b/from-b.yaml", "a"]).await;
    lab.runs("a", &server.commit(&[]).await).await;
    server.git(&["mv", "a/from-b.yaml", "b"]).await;
    server.git(&["mv", "b/from-a.yaml", "a"]).await;
    let swapped = server.commit(&[]).await;
    tokio::join!(lab.runs("a", &swapped), lab.runs("b", &swapped));
    assert_eq!(uid_under(east, ns, "from-a", "a").await, from_a);
    assert_eq!(uid_under(east, ns, "from-b", "b").await, from_b);
}

#[tokio::test]
async fn a_file_moved_between_roll_outs_keeps_its_objects_whichever_comes_first() {
    let (lab, server) = tokio::join!(Lab::start("moves-fleet"), GitServer::start());
    let (hub, ns, (_fleet, to_west)) = (lab.hub, lab.ns, with_fleet(&lab).await);
    let [a, b] = two_folders(&lab, &server).await;
    for (name, git) in [("a", a), ("b", b)] {
        hub.apply(ns, rollout(name, ns, json!({"git": git}))).await;
        hub.wait_ready(ROLLOUT, ns, name).await;
    }
    let clusters = [("east", lab.east), ("west", to_west.upstream())];
    let before = [uid(clusters[0].1, ns, "from-a").await, uid(clusters[1].1, ns, "from-a").await];
    let suspend = async |name: &str, suspend: bool| {
        hub.patch(ROLLOUT, ns, name, json!({"spec": {"suspend": suspend}})).await;
    };
    let is_kept_by = async |name: &str| {
        for ((cluster, server), before) in clusters.iter().zip(&before) {
            assert_eq!(uid_under(server, ns, "from-a", &format!("{name}-{cluster}")).await, *before);
        }
        tokio::join!(hub.wait_ready(ROLLOUT, ns, "a"), hub.wait_ready(ROLLOUT, ns, "b"));
    };

    // The giver is first. What it really deletes goes once the move is done.
    suspend("b", true).await;
    hub.wait_not_ready(ROLLOUT, ns, "b", "Suspended").await;
    server.git(&["mv", "a/from-a.yaml", "b"]).await;
    server.git(&["mv", "b/from-b.yaml", "unused.yaml"]).await;
    server.commit(&[]).await;
    assert_mentions(
        &lab.not_ready("a-east", "PruneHeld").await,
        &["FleetRollout b", &format!("ConfigMap {ns}/from-a")],
    );
    suspend("b", false).await;
    is_kept_by("b").await;
    lab.east.wait_gone("ConfigMap", ns, "from-b").await;

    // The receiver is first, and its conflict is no failure.
    server.git(&["mv", "b/from-a.yaml", "a"]).await;
    suspend("b", true).await;
    hub.wait_not_ready(ROLLOUT, ns, "b", "Suspended").await;
    server.commit(&[]).await;
    lab.not_ready("a-east", "Conflict").await;
    let waits = |rollout: &Value| text(condition(rollout, "Ready"), "/message").contains("Conflict");
    assert_eq!(condition(&hub.wait_for(ROLLOUT, ns, "a", waits).await, "Ready")["reason"], "Progressing");
    suspend("b", false).await;
    is_kept_by("a").await;
}
