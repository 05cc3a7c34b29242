//! `check`, on a hub of its own, because it looks at all of one.

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{Cluster, ControlPlane, Controller, Value, items, json};

use crate::fixture::Run;
use crate::troubled_fleet::object;

const CRD: &str = "managedresources.fitout.dev";

async fn check(hub: &Cluster, args: &[&str]) -> Run {
    Run::of_async(hub.command(env!("CARGO_BIN_EXE_fitout")).arg("check").args(args)).await
}

/// The severity, problem and objects of each finding.
async fn findings(hub: &Cluster, code: i32) -> Value {
    let result = check(hub, &["-o", "json"]).await.exits(code).json();
    assert_eq!(result["ok"], code == 0);
    items(&result, "/findings").iter().map(|it| json!([it["severity"], it["problem"], it["objects"]])).collect()
}

async fn shard(hub: &Cluster, ns: &str, selector: &str) -> Controller {
    let builder = Controller::builder(workspace_binary("fitout-managed-resource"), hub, ns).without_target_crd();
    builder.flag("--leader-elect", true).flag("--selector", selector).start().await
}

#[tokio::test]
async fn check_finds_missing_controllers_gaps_and_overlaps_of_shards_and_old_crds() {
    let hub = &ControlPlane::start().await;
    check(hub, &[]).await.exits(1).says(&["serves no fitout kind"]);
    let ns = hub.namespace("check").await;
    let first = shard(hub, ns, "shard=a").await;
    let add = async |name: &str| {
        let mut resource = object("ManagedResource", name, json!({"targetNamespace": ns, "suspend": true}));
        resource["metadata"]["labels"] = json!({"shard": name});
        hub.apply(ns, resource).await;
        format!("{ns}/{name}")
    };
    let a = add("a").await;
    let well = check(hub, &[]).await.exits(0);
    assert!(well.out.contains("--selector=shard=a") && well.err.is_empty(), "{}{}", well.out, well.err);

    let b = add("b").await;
    assert_eq!(findings(hub, 1).await, json!([["error", "NoShard", [b]]]));
    let second = shard(hub, ns, "shard in (a,b)").await;
    assert_eq!(findings(hub, 1).await, json!([["error", "SeveralShards", [a]]]));
    first.terminate().await;
    assert_eq!(findings(hub, 0).await, json!([]));

    let mut versions = hub.get("CustomResourceDefinition", "", CRD).await.unwrap()["spec"]["versions"].take();
    let mut edit = async |field: &str, schema: Option<Value>| {
        let fields = &mut versions[0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"];
        match schema {
            Some(schema) => fields[field] = schema,
            None => _ = fields.as_object_mut().unwrap().remove(field).unwrap(),
        }
        hub.patch("CustomResourceDefinition", "", CRD, json!({"spec": {"versions": versions}})).await;
    };
    edit("appliedVersion", None).await;
    check(hub, &[])
        .await
        .exits(1)
        .says(&["is older than its controller", "fitout-managed-resource crds | kubectl apply"]);
    edit("appliedVersion", Some(json!({"type": "string"}))).await;
    edit("newer", Some(json!({"type": "string"}))).await;
    assert_eq!(findings(hub, 0).await, json!([["warning", "OldController", []]]));
    edit("newer", None).await;

    // A controller that is killed goes on holding its Lease.
    second.kill();
    for lease in hub.names("Lease", ns).await {
        hub.patch("Lease", ns, &lease, json!({"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}})).await;
    }
    assert_eq!(findings(hub, 1).await, json!([["error", "NoController", [a, b]]]));
}
