//! Sequences of states, and the messages that they make.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    api::{Message, NotifierSpec, Pending, Reported},
    news,
    record::Record,
    survey::{Subject, blame_clusters},
};

struct Timeline {
    spec: NotifierSpec,
    reported: Option<Reported>,
    pending: Vec<Pending>,
}

impl Timeline {
    fn new(spec: Value) -> Self {
        Self { spec: serde_json::from_value(spec).unwrap(), reported: None, pending: Vec::new() }
    }

    /// The titles of the messages that are due.
    fn at(&mut self, second: i64, objects: &[Value]) -> Vec<String> {
        let now = Timestamp::UNIX_EPOCH + SignedDuration::from_secs(second);
        let mut subjects = Vec::from_iter(objects.iter().map(Subject::of));
        blame_clusters(&mut subjects);
        let mut record = Record::read(self.reported.as_ref()).unwrap();
        let groups = news::find(&self.spec, &subjects, &mut record, &self.pending, now);
        let (due, later): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.due(&self.spec) <= now);
        due.iter().for_each(|group| group.enter_in(&mut record));
        self.pending = later.into_iter().map(|group| group.pending).collect();
        self.reported = record.write();
        due.iter().map(|group| Message::of(group, "", now).title).collect()
    }
}

fn at_once() -> Timeline {
    Timeline::new(json!({"groupWaitSeconds": 0}))
}

fn object(kind: &str, name: &str, reason: &str) -> Value {
    let is_stalled = !["Ready", "Progressing", "ClusterUnreachable", "AwaitingApproval"].contains(&reason);
    let status = |is: bool| if is { "True" } else { "False" };
    json!({
        "apiVersion": "fitout.dev/v1alpha1",
        "kind": kind,
        "metadata": {"namespace": "ns", "name": name, "generation": 1},
        "status": {"conditions": [
            {"type": "Ready", "status": status(reason == "Ready"), "reason": reason, "message": reason, "observedGeneration": 1},
            {"type": "Stalled", "status": status(is_stalled)},
        ]},
    })
}

fn child(cluster: &str, reason: &str) -> Value {
    let mut child = object("Addon", &format!("app-{cluster}"), reason);
    child["spec"]["clusterRef"]["name"] = cluster.into();
    child["metadata"]["annotations"]["fitout.dev/owner"] = "v1:hub/FleetRollout/ns/app".into();
    child
}

fn lost(count: i64) -> Vec<Value> {
    (0..count).map(|n| object("TargetCluster", &format!("c{n}"), "ClusterUnreachable")).collect()
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_fault_is_reported_once_it_has_stopped_spreading_and_a_later_one_by_itself() {
    let mut timeline = Timeline::new(json!({}));
    for (second, count) in [(0, 3), (20, 200), (45, 500), (74, 500)] {
        assert_eq!(timeline.at(second, &lost(count)), NOTHING);
    }
    assert_eq!(timeline.at(75, &lost(500)), ["500 TargetCluster objects are out of reach"]);
    assert_eq!(timeline.at(900, &lost(501)), NOTHING);
    assert_eq!(timeline.at(930, &lost(501)), ["TargetCluster c500 is out of reach"]);
}

#[test]
fn a_fault_that_never_stops_spreading_is_still_reported() {
    let mut timeline = Timeline::new(json!({}));
    let first = (0..20).find(|step| !timeline.at(step * 20, &lost(step + 1)).is_empty());
    assert_eq!(first, Some(15));
}

#[test]
fn a_fault_that_passes_within_the_wait_leaves_nothing() {
    let mut timeline = Timeline::new(json!({}));
    for (second, reason) in [(0, "Rejected"), (10, "Ready"), (100, "Rejected"), (110, "Ready"), (500, "Ready")] {
        assert_eq!(timeline.at(second, &[child("east", reason)]), NOTHING);
    }
    assert!(timeline.pending.is_empty() && timeline.reported.is_none());
}

#[test]
fn only_another_fault_or_a_recovery_is_news() {
    let mut timeline = at_once();
    let steps: [(&str, &[&str]); 6] = [
        ("Rejected", &["Addon app-east on east is stalled"]),
        ("Progressing", &[]),
        ("Rejected", &[]),
        ("PruneHeld", &["Addon app-east on east holds a deletion"]),
        ("Ready", &["Addon app-east on east has recovered"]),
        ("Ready", &[]),
    ];
    for (reason, expected) in steps {
        assert_eq!(timeline.at(0, &[child("east", reason)]), expected, "{reason}");
    }
    timeline.at(0, &[child("east", "Rejected")]);
    assert_eq!(timeline.at(0, &[]), NOTHING);
    assert!(timeline.reported.is_none(), "a deleted object stays in the record");
}

#[test]
fn a_cluster_answers_for_its_objects_whichever_meets_the_fault_first() {
    let mut timeline = at_once();
    let mut step = |cluster, on_it| timeline.at(0, &[child("east", on_it), object("TargetCluster", "east", cluster)]);
    assert_eq!(step("Ready", "ClusterUnreachable"), ["TargetCluster east is out of reach"]);
    assert_eq!(step("ClusterUnreachable", "ClusterUnreachable"), NOTHING);
    assert_eq!(step("SecretNotFound", "SecretNotFound"), ["TargetCluster east is stalled"]);
    assert_eq!(step("Ready", "Ready"), ["TargetCluster east has recovered"]);
}

#[test]
fn a_roll_out_shares_one_message_with_its_children_and_a_later_child_gets_its_own() {
    let mut timeline = at_once();
    let mut step = |rollout, east, west| {
        timeline.at(0, &[child("east", east), child("west", west), object("FleetRollout", "app", rollout)])
    };
    assert_eq!(step("Degraded", "Rejected", "Ready"), ["FleetRollout app is stalled"]);
    assert_eq!(step("Degraded", "Ready", "Forbidden"), ["Addon app-west on west is stalled"]);
    assert_eq!(step("Ready", "Ready", "Ready"), ["2 objects have recovered"]);
}

#[test]
fn each_wave_and_each_rollback_is_news_and_an_approval_needs_no_recovery() {
    let mut timeline = at_once();
    let mut step = |reason, wave: &str, since: &str| {
        let mut rollout = object("FleetRollout", "app", reason);
        rollout["status"]["wave"] = wave.into();
        rollout["status"]["conditions"][1]["lastTransitionTime"] = since.into();
        timeline.at(0, &[rollout]).len()
    };
    assert_eq!(
        [step("AwaitingApproval", "a", ""), step("AwaitingApproval", "b", ""), step("Ready", "", "")],
        [1, 1, 0]
    );
    assert_eq!([step("RolledBack", "a", "1"), step("RolledBack", "a", "1"), step("RolledBack", "a", "2")], [1, 0, 1]);
    assert_eq!([step("AwaitingApproval", "b", ""), step("Ready", "", "")], [1, 1]);
}

#[test]
fn only_the_chosen_events_are_reported() {
    let mut timeline = Timeline::new(json!({"groupWaitSeconds": 0, "events": ["DeletionHeld"]}));
    let counts = ["Rejected", "PruneHeld", "Ready", "PruneHeld"].map(|it| timeline.at(0, &[child("east", it)]).len());
    assert_eq!(counts, [0, 1, 0, 1]);
}

#[test]
fn a_newer_or_damaged_record_is_refused() {
    for (version, line) in [(2, "a/b"), (1, "a")] {
        assert!(Record::read(Some(&Reported { version, faults: vec![line.into()] })).unwrap_err().is_stalled());
    }
}
