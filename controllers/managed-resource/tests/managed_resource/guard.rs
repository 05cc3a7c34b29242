//! The deletion guard.

use fitout_testkit::*;

use crate::lab::*;

async fn confirm(lab: &Lab, message: &str) {
    let (_, command) = message.split_once("run: kubectl ").unwrap();
    lab.hub.kubectl(&command.split(' ').collect::<Vec<_>>()).await;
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
