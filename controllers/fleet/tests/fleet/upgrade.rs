//! Roll-outs as release 0.1.0 left them, with children that name their Secret itself, carry on.

use fitout_sdk::checksum;
use fitout_testkit::{Value, eventually, hub, json};

use crate::{
    estate::{Estate, SET, config_map, fitout_object},
    scene::{ROLLOUT, canary, outcomes, text},
};

/// A roll-out, and how far it had come from its `old` template to its `new` one.
struct Left {
    name: &'static str,
    good: &'static str,
    /// The template of each cluster's child.
    children: [&'static str; 2],
    /// Merged into the progress.
    progress: Value,
    is_approved: bool,
    reason: &'static str,
    history: &'static [&'static str],
}

fn cases() -> [Left; 5] {
    let waiting = |name, progress, reason| Left {
        name,
        good: "old",
        children: ["new", "old"],
        progress,
        is_approved: false,
        reason,
        history: &["InProgress", "Passed"],
    };
    let halt = json!({"wave": "canary", "cause": "c0 stalled (Rejected)", "rollsBack": true});
    let failed = json!({"begun": "canary", "failures": {"c0": "stalled (Rejected)"}, "halt": halt});
    [
        Left { good: "new", children: ["new"; 2], history: &["Passed"], ..waiting("done", json!({}), "Ready") },
        waiting("soaking", json!({"begun": "canary"}), "Soaking"),
        waiting("waiting", json!({"passed": ["canary"]}), "AwaitingApproval"),
        Left {
            children: ["new"; 2],
            is_approved: true,
            ..waiting("approved", json!({"passed": ["canary"], "begun": "prod"}), "Soaking")
        },
        Left { children: ["old"; 2], history: &["RolledBack", "Passed"], ..waiting("bad", failed, "RolledBack") },
    ]
}

impl Left {
    fn template(&self, ns: &str, version: &str, cluster: &str) -> Value {
        let secret = json!({"name": self.name});
        json!({"targetNamespace": format!("{ns}-{cluster}"), "secretRefs": [secret], "injectLabels": {"v": version}})
    }

    fn source(&self, ns: &str, version: &str) -> Value {
        json!({"spec": self.template(ns, version, "${cluster.name}"), "overrides": []})
    }

    fn revision(&self, ns: &str, version: &str) -> String {
        checksum(&self.source(ns, version))[..10].into()
    }

    async fn load(&self, Estate { hub, ns, .. }: &Estate) {
        let (name, revision) = (self.name, self.revision(ns, "new"));
        let marked = |mut object: Value| {
            let labels = json!({"fitout.dev/hub": ns, "fitout.dev/owner-kind": ROLLOUT, "fitout.dev/via": "hub"});
            let owner = json!({"fitout.dev/owner": format!("v1:{ns}/{ROLLOUT}/{ns}/{name}")});
            json_patch::merge(&mut object["metadata"], &json!({"labels": labels, "annotations": owner}));
            object
        };
        let controller = hub.as_manager("fitout");
        hub.apply_secret(ns, name, &[("all.json", config_map(name).to_string())]).await;
        for (cluster, version) in ["c0", "c1"].into_iter().zip(self.children) {
            let spec = self.template(ns, version, cluster);
            let mut child = fitout_object(SET, &format!("{name}-{cluster}"), spec.clone());
            child["spec"]["clusterRef"] = json!({"name": cluster});
            child["metadata"]["labels"] = json!({"fitout.dev/rollout": name});
            child["metadata"]["annotations"] =
                json!({"fitout.dev/revision": self.revision(ns, version), "fitout.dev/rendering": checksum(&spec)});
            controller.apply(ns, marked(child)).await;
        }

        let spec = json!({
            "clusterSelector": {},
            "template": {"kind": SET, "spec": self.source(ns, "new")["spec"]},
            "waves": [canary("1h"), {"name": "prod", "soak": "1h", "approval": true}],
        });
        let mut rollout = fitout_object(ROLLOUT, name, spec);
        if self.is_approved {
            rollout["metadata"]["annotations"] = json!({"fitout.dev/approve": format!("prod@{revision}")});
        }
        let spec = hub.apply(ns, rollout).await["spec"].take();
        let order = json!([spec["clusterSelector"], spec["waves"], spec["progressDeadline"], spec["maxFailures"]]);
        let mut progress = json!({"revision": revision, "fingerprint": checksum(&order), "retry": null, "passed": [],
            "begun": null, "soak": null, "failures": {}, "halt": null, "superseded": [], "watches": {}, "seenAt": null});
        json_patch::merge(&mut progress, &self.progress);
        let attempt = json!({"progress": progress, "traceparent": null});
        for (part, state) in [("progress", attempt), ("good", self.source(ns, self.good))] {
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "fitout.dev/state.v1",
                "metadata": {"name": format!("{name}.fleetrollout.{part}")},
                "stringData": {"state": json!({"version": "1", "state": state}).to_string()}});
            controller.apply(ns, marked(secret)).await;
        }
    }
}

#[tokio::test]
async fn roll_outs_of_the_release_carry_on_with_no_write_to_a_target_and_hold_their_inputs_from_then_on() {
    let mut estate = Estate::start(hub().await, "upgrade", 2).await;
    let (hub, ns) = (estate.hub.clone(), estate.ns);
    estate.controllers[2].terminate().await;
    hub.patch("TargetCluster", ns, "c0", json!({"metadata": {"labels": {"ring": "canary"}}})).await;
    for left in cases() {
        left.load(&estate).await;
    }
    let children = hub.names(SET, ns).await;
    for child in &children {
        hub.wait_ready(SET, ns, child).await;
    }
    let applied =
        async |estate: &Estate, cluster: usize| estate.east.list("ConfigMap", &estate.namespaces[cluster]).await;
    let before = [applied(&estate, 0).await, applied(&estate, 1).await];

    estate.controllers[2].restart().await;
    for child in &children {
        let is_pinned = |child: &Value| text(&child["spec"]["secretRefs"][0]["name"]).contains(".input-");
        let pinned = hub.wait_for(SET, ns, child, is_pinned).await["metadata"]["annotations"].take();
        assert_eq!(pinned["fitout.dev/keep-defaults"], pinned["fitout.dev/revision"]);
        hub.wait_ready(SET, ns, child).await;
    }
    for left in cases() {
        let has_reason = |rollout: &Value| rollout["status"]["conditions"][0]["reason"] == left.reason;
        let status = hub.wait_for(ROLLOUT, ns, left.name, has_reason).await["status"].take();
        assert_eq!(status["revision"], left.revision(ns, "new"), "{}", left.name);
        assert_eq!(status["goodRevision"], left.revision(ns, left.good), "{}", left.name);
        assert_eq!(outcomes(&status), left.history, "{}", left.name);
    }
    assert_eq!([applied(&estate, 0).await, applied(&estate, 1).await], before);
    eventually("the state of version 1 to go", async || {
        hub.names("Secret", ns).await.iter().all(|name| !name.ends_with(".good"))
    })
    .await;

    let mut edited = config_map("done");
    edited["data"] = json!({"edited": "yes"});
    hub.apply_secret(ns, "done", &[("all.json", edited.to_string())]).await;
    hub.wait_not_ready(ROLLOUT, ns, "done", "Soaking").await;
    assert_eq!(applied(&estate, 1).await, before[1]);
    estate.fitout("rollout undo done").await.success();
    assert!(estate.east.wait_exists("ConfigMap", &estate.namespaces[0], "done").await["data"].is_null());
}
