//! The health of kinds that fitout does not know, of what waits on purpose, and `healthChecks`.

use fitout_testkit::*;

use crate::lab::*;

/// Returns the kind, and an object of it.
pub async fn gadget(lab: &Lab) -> (String, Value) {
    let group = format!("{}.example.com", lab.ns);
    lab.east.install_crds(stand_in_crd(&group, "Gadget", "gadgets")).await;
    (format!("Gadget.{group}"), object(&format!("{group}/v1"), "Gadget", "it", json!({"spec": {"size": 2}})))
}

#[tokio::test]
async fn conditions_count_without_a_ready_one_unless_the_manifest_suspends() {
    let lab = Lab::start("conditions").await;
    let (kind, mut gadget) = gadget(&lab).await;
    lab.settle("app", [gadget.clone()]).await;
    for (condition, status, reason) in [
        ("Available", "False", "Progressing"),
        ("Programmed", "False", "Progressing"),
        ("Stalled", "True", "Unhealthy"),
    ] {
        let conditions = json!([{"type": condition, "status": status, "reason": format!("Why{condition}")}]);
        lab.east.patch_status(&kind, lab.ns, "it", json!({"conditions": conditions})).await;
        lab.says("app", &format!("Why{condition}")).await;
        lab.not_ready("app", reason).await;
    }
    let mut job = crate::health::job("migrate:1");
    (gadget["spec"]["suspend"], job["spec"]["suspend"]) = (json!(true), json!(true));
    lab.settle("app", [gadget, job]).await;
}

#[tokio::test]
async fn a_claim_that_waits_for_its_first_consumer_is_ready_until_it_has_one() {
    let lab = Lab::start("consumer").await;
    let mut claim = claim("data");
    claim["spec"]["storageClassName"] = json!(lab.ns);
    lab.want("app", [claim]).await;
    lab.says("app", "not bound").await;
    let class = json!({"provisioner": "example.com/disk", "volumeBindingMode": "WaitForFirstConsumer"});
    lab.east.apply("", object("storage.k8s.io/v1", "StorageClass", lab.ns, class)).await;
    lab.ready("app").await;
    let placed = json!({"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "node"}}});
    lab.east.patch("PersistentVolumeClaim", lab.ns, "data", placed).await;
    lab.says("app", "not bound").await;
}

#[tokio::test]
async fn expressions_judge_a_kind_and_a_bad_or_costly_one_is_named() {
    let lab = Lab::start("cel").await;
    let (kind, gadget) = gadget(&lab).await;
    let want = async |current: &str| {
        let check = json!({"apiVersion": gadget["apiVersion"], "kind": "Gadget", "current": current,
            "inProgress": "status.?phase.orValue('') == 'Busy'", "failed": "status.phase.matches('^Broken')"});
        lab.spec("app", json!({"objects": [gadget], "healthChecks": [check]})).await;
    };
    want("status.parts.all(part, part.ok) && size(status.parts) + 1 > spec.size").await;
    assert_mentions(&lab.says("app", "reads the field phase").await, &["Gadget", "spec.healthChecks[0].failed"]);
    let report = async |phase: &str, parts: usize| {
        lab.east
            .patch_status(&kind, lab.ns, "it", json!({"phase": phase, "parts": vec![json!({"ok": true}); parts]}))
            .await
    };
    report("Busy", 2).await;
    lab.says("app", "inProgress is true").await;
    report("Up", 1).await;
    lab.says("app", "current is false").await;
    report("Broken", 2).await;
    lab.stalled("app", "Unhealthy").await;
    report("Up", 30).await;
    lab.ready("app").await;

    let nested = format!("{}true{}", "(".repeat(400), ")".repeat(400));
    for (current, fault) in [
        ("status.phase ==", "not valid CEL"),
        ("status.phase", "not true or false"),
        (&nested, "not valid CEL"),
        ("stauts.phase == 'Up'", "stauts"),
        (&format!("{}1 > 0", "1+".repeat(500)), "not valid CEL"),
        ("['a'].map(a, a + a).map(a, a + a) == []", "only once"),
        ("status.parts.all(a, status.parts.all(b, status.parts.all(c, true)))", "Simplify it"),
    ] {
        want(current).await;
        assert_mentions(&lab.says("app", fault).await, &["spec.healthChecks[0].current"]);
    }
}
