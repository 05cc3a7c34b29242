//! The deletion guard.

use fitout_testkit::*;

use crate::lab::*;

async fn confirm(lab: &Lab, message: &str) {
    lab.hub.obey(message, "If that is meant").await;
}

#[tokio::test]
async fn most_of_a_set_goes_only_once_exactly_that_is_confirmed() {
    let lab = Lab::start("guard").await;
    lab.settle("app", config_maps(0..20)).await;

    lab.want("app", [config_maps(0..9), config_maps(30..50)].concat()).await;
    let first = lab.stalled("app", "PruneHeld").await;
    assert_mentions(&first, &["map-09", "map-19"]);
    assert!(!first.contains("map-08"));
    assert_eq!(lab.config_maps().await.len(), 40, "the rest is applied");

    lab.want("app", [config_maps(0..8), config_maps(30..50)].concat()).await;
    let second = lab.stalled("app", "PruneHeld").await;
    let done = lab.reconciles().await;
    confirm(&lab, &first).await;
    lab.controller.wait_metric("fitout_reconciles_total", &[], |now| now > done).await;
    assert_eq!(lab.config_maps().await.len(), 40, "that confirmed another set");

    confirm(&lab, &second).await;
    lab.ready("app").await;
    assert_eq!(lab.config_maps().await.len(), 28);
}

#[tokio::test]
async fn ten_objects_or_half_go_unasked() {
    let lab = Lab::start("unasked").await;
    for count in [22, 11, 1] {
        lab.settle("app", config_maps(0..count)).await;
        assert_eq!(lab.config_maps().await.len(), count as usize);
    }
}

#[tokio::test]
async fn pruning_everything_is_held_each_time() {
    let mut lab = Lab::start("everything").await;
    for _ in 0..2 {
        lab.settle("app", config_maps(0..2)).await;
        lab.want("app", json!([])).await;
        let message = lab.stalled("app", "PruneHeld").await;
        lab.restart(1).await;
        assert_eq!(lab.config_maps().await.len(), 2);
        confirm(&lab, &message).await;
        lab.ready("app").await;
        assert!(lab.config_maps().await.is_empty());
    }
}

#[tokio::test]
async fn a_key_that_becomes_empty_is_named_and_its_objects_stay() {
    let lab = Lab::start("empty-key").await;
    let store = async |objects: &[Value]| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        objects.iter().for_each(|object| serde_json::to_writer(&mut packer, object).unwrap());
        let keys = [("app.json.gz", packer.finish().unwrap()), ("always-empty.yaml", Vec::new())];
        lab.hub.apply_secret(lab.ns, "source", &keys).await
    };
    store(&config_maps(0..3)).await;
    lab.spec("app", json!({"objects": [config_map("inline", "v")], "secretRefs": [{"name": "source"}]})).await;
    lab.ready("app").await;
    store(&config_maps(0..2)).await;
    lab.east.wait_gone("ConfigMap", lab.ns, "map-02").await;

    store(&[]).await;
    let message = lab.stalled("app", "PruneHeld").await;
    assert_mentions(&message, &["key app.json.gz holds no objects", "map-00"]);
    assert_eq!(lab.config_maps().await, ["inline", "map-00", "map-01"]);
    confirm(&lab, &message).await;
    lab.ready("app").await;
    assert_eq!(lab.config_maps().await, ["inline"]);
}

#[tokio::test]
async fn a_held_change_stays_held_through_a_restore_and_is_undone_unasked() {
    let mut lab = Lab::start("undo").await;
    let (typo, objects) = (lab.east.namespace("typo").await, config_maps(0..12));
    lab.settle("app", objects.clone()).await;
    let before = lab.east.list("ConfigMap", lab.ns).await;
    for is_restored in [false, true] {
        lab.spec("app", json!({"objects": objects, "targetNamespace": typo})).await;
        lab.stalled("app", "PruneHeld").await;
        if is_restored {
            lab.restore("app").await;
            assert_mentions(&lab.stalled("app", "PruneHeld").await, &[&format!("{}/map-00", lab.ns)]);
        }
        lab.hub.patch(KIND, lab.ns, "app", json!({"spec": {"targetNamespace": lab.ns}})).await;
        lab.ready("app").await;
        assert!(lab.east.names("ConfigMap", typo).await.is_empty());
        assert_eq!(lab.east.list("ConfigMap", lab.ns).await, before);
    }
}

#[tokio::test]
async fn a_confirmed_change_has_settled_and_the_way_back_is_held_too() {
    let lab = Lab::start("moved").await;
    let (new, objects) = (lab.east.namespace("new").await, config_maps(0..2));
    lab.settle("app", objects.clone()).await;
    lab.spec("app", json!({"objects": objects, "targetNamespace": new})).await;
    confirm(&lab, &lab.stalled("app", "PruneHeld").await).await;
    lab.ready("app").await;
    assert!(!json!(lab.east.list("ConfigMap", new).await).to_string().contains("unsettled"));

    lab.want("app", objects).await;
    assert_mentions(&lab.stalled("app", "PruneHeld").await, &[new]);
}

#[tokio::test]
async fn a_large_addition_that_never_became_healthy_is_undone_unasked() {
    let lab = Lab::start("unproven").await;
    lab.settle("app", config_maps(0..3)).await;
    lab.want("app", [config_maps(0..14), vec![deployment("web", "web")]].concat()).await;
    lab.says("app", "waiting for pods").await;
    lab.settle("app", config_maps(0..3)).await;
    assert_eq!(lab.config_maps().await.len(), 3);
}

#[tokio::test]
async fn losing_the_inline_objects_is_held_although_another_input_remains() {
    let lab = Lab::start("no-inline").await;
    lab.hub.apply_secret(lab.ns, "source", &[("a.json", config_map("a", "v").to_string())]).await;
    lab.spec("app", json!({"objects": [config_map("inline", "v")], "secretRefs": [{"name": "source"}]})).await;
    lab.ready("app").await;
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    assert_mentions(&lab.stalled("app", "PruneHeld").await, &["spec.objects holds no objects", "/inline"]);
    assert_eq!(lab.config_maps().await, ["a", "inline"]);
}

#[tokio::test]
async fn a_set_that_keeps_only_its_namespace_is_held() {
    let lab = Lab::start("shell").await;
    let (own, typo) = (format!("{}-own", lab.ns), lab.east.namespace("shell-typo").await);
    let objects = [namespace(&own), config_map("a", "v")];
    lab.spec("app", json!({"objects": objects, "targetNamespace": own})).await;
    lab.ready("app").await;
    lab.spec("app", json!({"objects": objects, "targetNamespace": typo})).await;
    assert_mentions(&lab.stalled("app", "PruneHeld").await, &[&format!("{own}/a")]);
    assert!(lab.east.get("ConfigMap", &own, "a").await.is_some());
}

#[tokio::test]
async fn a_set_that_keeps_only_a_cluster_role_is_held() {
    let lab = Lab::start("role").await;
    let typo = lab.east.namespace("role-typo").await;
    let role =
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": lab.ns}});
    let objects = [role.clone(), config_map("a", "v")];
    lab.settle("app", json!(objects)).await;
    lab.spec("app", json!({"objects": objects, "targetNamespace": typo})).await;
    assert_mentions(&lab.stalled("app", "PruneHeld").await, &[&format!("{}/a", lab.ns)]);
    lab.hub.patch(KIND, lab.ns, "app", json!({"spec": {"targetNamespace": lab.ns}})).await;
    lab.ready("app").await;

    lab.want("app", json!([role])).await;
    let message = lab.stalled("app", "PruneHeld").await;
    assert_eq!(lab.config_maps().await, ["a"]);
    confirm(&lab, &message).await;
    lab.ready("app").await;
    assert!(lab.config_maps().await.is_empty());
}
