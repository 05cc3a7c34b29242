//! `status`, `why` and `tree`, asked of a fleet in trouble.

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{Cluster, Controller, Proxy, Value, eventually, hub, items, json, text};

use crate::fixture::Run;
use crate::troubled_fleet::{TroubledFleet, object};

#[tokio::test]
async fn the_command_and_the_page_explain_a_frozen_an_unreachable_and_a_rolled_back_cluster() {
    let fleet = &TroubledFleet::start().await;
    the_matrix_has_each_version_and_state(fleet).await;
    status_is_narrowed_and_prints_notes(fleet).await;
    why_names_the_obstacle_and_the_command(fleet).await;
    the_tree_goes_down_to_each_applied_object(fleet).await;
    crate::web_page::visit(fleet).await;
    a_version_that_is_refused_is_not_said_to_run(fleet).await;
    each_command_that_why_gives_moves_its_component_on(fleet).await;
}

#[tokio::test]
async fn the_tree_marks_each_object_whose_deletion_is_held() {
    let hub = hub().await;
    let ns = hub.namespace("held-tree").await;
    let _controller = Controller::start(workspace_binary("fitout-managed-resource"), hub, ns).await;
    let set = |name: &str| {
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}});
        object("ManagedResource", "app", json!({"targetNamespace": ns, "objects": [map]}))
    };
    hub.apply(ns, set("old")).await;
    hub.wait_ready("ManagedResource", ns, "app").await;
    hub.apply(ns, set("new")).await;
    hub.wait_stalled("ManagedResource", ns, "app", "PruneHeld").await;

    let mut tree = hub.command(env!("CARGO_BIN_EXE_fitout"));
    tree.args(["tree", "managedresource/app", "-n", ns, "-o", "json"]);
    let tree = Run::of_async(&mut tree).await.exits(0).json();
    assert_eq!(
        ["old", "new"].map(|name| named(&tree["children"], "name", name)["state"].clone()),
        ["Leaving", "Ready"]
    );
}

#[tokio::test]
async fn a_version_costs_no_status_write_of_its_own() {
    let hub = hub().await;
    let (ns, proxy) = (hub.namespace("version").await, Proxy::start(hub).await);
    let controller =
        Controller::builder(workspace_binary("fitout-managed-resource"), hub, ns).via(&proxy).start().await;
    let map = |name: &str, data: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
    let start = proxy.mark();
    for value in ["1", "2"] {
        hub.apply(ns, map("manifests", json!({"app.json": map("app", json!({"value": value})).to_string()}))).await;
        let spec = json!({"targetNamespace": ns, "configMapRefs": [{"name": "manifests"}]});
        hub.apply(ns, object("ManagedResource", "app", spec)).await;
        hub.wait_for("ConfigMap", ns, "app", |app| app["data"]["value"] == value).await;
        assert!(hub.wait_ready("ManagedResource", ns, "app").await["status"]["appliedVersion"].is_string());
    }
    controller.wait_metric("fitout_reconciles_running", &[], |running| running == 0.0).await;
    let writes = Vec::from_iter(proxy.writes_since(start).into_iter().filter(|write| write.path.ends_with("/status")));
    assert_eq!(writes.len(), 1, "only the one for Ready: {writes:#?}");
}

#[track_caller]
fn assert_lines(output: &str, expected: &[&str]) {
    let lines = Vec::from_iter(output.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    for start in expected {
        assert!(lines.iter().any(|line| line.starts_with(start)), "no line begins with {start:?}:\n{output}");
    }
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    items(list, "").iter().find(|item| item[key] == name).unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

async fn the_matrix_has_each_version_and_state(fleet: &TroubledFleet) {
    let good = fleet.revision("settings", "goodRevision").await;
    let keys = fleet.hub.get("ManagedResource", fleet.ns, "keys-ohio").await.unwrap();
    let keys = text(&keys, "/status/appliedVersion");
    assert!(keys.starts_with("spec-"), "{keys}");
    let matrix = fleet.run("status --by cluster").await.exits(0).out;
    println!("{matrix}");
    assert_lines(
        &matrix,
        &[
            "CLUSTER STATE ingress keys logs settings",
            &format!("dublin Ready 4.15.1 Ready - 2.4.0 Ready {good} RolledBack"),
            &format!("lagos Unreachable 4.13.9 Unreachable,Behind - 2.4.0 Unreachable {good} Unreachable"),
            &format!("ohio Ready 4.15.1 Ready {keys} Ready 2.4.0 Ready {good} Ready"),
            &format!("tokyo Frozen 4.13.9 Frozen,Behind - 2.4.0 Frozen {good} Frozen"),
        ],
    );
    let matrix = fleet.run("status --by cluster -l ring=canary -o json").await.exits(0).json();
    assert_eq!(matrix["components"], json!(["ingress", "logs", "settings"]));
    assert_eq!(matrix["clusters"], json!([fleet.run("why dublin -o json").await.exits(0).json()]));
}

async fn status_is_narrowed_and_prints_notes(fleet: &TroubledFleet) {
    let (ns, wanted) = (fleet.ns, fleet.revision("ingress", "revision").await);
    let status = fleet.run("status --cluster tokyo").await.exits(0).out;
    assert!(!status.contains("ohio"), "{status}");
    assert_lines(
        &status,
        &[
            "NAMESPACE NAME CLUSTER VERSION STATE REASON MESSAGE",
            &format!("{ns} ManagedResource/ingress-tokyo tokyo 4.13.9 Ready"),
            &format!("behind: should run revision {wanted}, which is 4.15.1 elsewhere; tokyo is frozen: Year-end sale"),
            &format!("{ns} TargetCluster/tokyo tokyo v1."),
            "note: frozen: Year-end sale",
        ],
    );
    let selections = [
        ("ring=canary,fitout.dev/rollout=logs", vec!["logs-dublin"]),
        ("ring!=prod, fitout.dev/rollout in (logs, ingress)", vec!["ingress-dublin", "logs-dublin"]),
        ("!fitout.dev/rollout,ring", vec!["keys-ohio"]),
        ("ring notin (prod,canary)", vec![]),
    ];
    for (selector, expected) in selections {
        let mut command = fleet.command(fleet.hub, "status managedresources -o json");
        let rows = Run::of_async(command.args(["-l", selector])).await.exits(0).json();
        assert_eq!(Vec::from_iter(items(&rows, "").iter().map(|row| text(row, "/name"))), expected, "{selector}");
    }
    fleet.run("status -l ring:prod").await.exits(2).says(&["cannot read `ring:prod`"]);
    fleet.run("status --cluster tokio").await.exits(1).says(&["did you mean `tokyo`?"]);
}

async fn why_names_the_obstacle_and_the_command(fleet: &TroubledFleet) {
    let ns = fleet.ns;
    let wanted = fleet.revision("ingress", "revision").await;
    let why = fleet.run("why tokyo").await.exits(0).out;
    println!("{why}");
    assert_lines(
        &why,
        &[
            "tokyo: Frozen",
            "ingress: Frozen (ManagedResource/ingress-tokyo, wave prod)",
            "runs 4.13.9 (revision ",
            &format!("should run revision {wanted}"),
            "waits for tokyo is frozen: Year-end sale",
            &format!("command fitout unfreeze tokyo -n {ns}"),
        ],
    );
    let cases = [
        (
            "lagos",
            "ingress",
            "Unreachable",
            true,
            "Check that https://",
            format!("reconcile targetcluster/lagos -n {ns}"),
        ),
        ("dublin", "settings", "RolledBack", false, "no spaces allowed", format!("rollout retry settings -n {ns}")),
    ];
    for (cluster, component, state, is_behind, cause, command) in cases {
        let why = fleet.run(&format!("why {cluster} -o json")).await.exits(0).json();
        let answer = named(&why["components"], "component", component);
        assert_eq!(
            json!([answer["state"], answer["behind"], answer["command"]]),
            json!([state, is_behind, format!("fitout {command}")])
        );
        assert!(text(answer, "/waitsFor").contains(cause), "{answer:#}");
        assert_eq!(answer["runs"]["revision"] != answer["shouldRun"]["revision"], is_behind, "{answer:#}");
    }
    let well = fleet.run("why ohio -o json").await.exits(0).json();
    for answer in items(&well, "/components") {
        assert_eq!(
            json!([answer["state"], answer["waitsFor"], answer["runs"]]),
            json!(["Ready", null, answer["shouldRun"]])
        );
    }
    fleet.run("why ohoi").await.exits(1).says(&["did you mean `ohio`?"]);
}

async fn the_tree_goes_down_to_each_applied_object(fleet: &TroubledFleet) {
    let TroubledFleet { hub, target, ns, .. } = fleet;
    let applied =
        |tree: &Value, child: &str| named(&named(&tree["children"], "name", child)["children"], "name", child).clone();
    let tree = fleet.run("tree fleetrollout/ingress -o json").await.exits(0).json();
    for (cluster, state, health) in
        [("dublin", "Ready", "Ready"), ("lagos", "Unreachable", "Unknown"), ("tokyo", "Frozen", "Ready")]
    {
        let name = &format!("ingress-{cluster}");
        assert_eq!(named(&tree["children"], "name", name)["state"], state);
        let workload = applied(&tree, name);
        assert_eq!(
            json!([workload["kind"], workload["cluster"], workload["state"]]),
            json!(["Deployment", cluster, health])
        );
    }

    target.patch_status("Deployment", ns, "logs-ohio", json!({"availableReplicas": 0, "readyReplicas": 0})).await;
    hub.wait_not_ready("ManagedResource", ns, "logs-ohio", "Progressing").await;
    let tree = fleet.run("tree fleetrollout/logs --cluster ohio").await.exits(0).out;
    println!("{tree}");
    assert!(!tree.contains("logs-dublin"), "{tree}");
    assert!(tree.contains("└─ ManagedResource/logs-ohio (on ohio, wave prod, 2.4.0)  Reconciling"), "{tree}");
    assert!(tree.contains(&format!("  └─ Deployment {ns}/logs-ohio  Reconciling: ")), "{tree}");
    fleet.run_pods("logs", "ohio", "2.4.0").await;
    assert_lines(
        &fleet.run("tree managedresource/keys-ohio").await.exits(0).out,
        &[&format!("└─ Secret {ns}/keys Unread")],
    );

    let rules = json!([{"apiGroups": ["fitout.dev"], "resources": ["*"], "verbs": ["get", "list"]}]);
    let viewer = Cluster::connect(hub.namespaced_service_account(ns, "viewer", rules).await);
    let tree = Run::of_async(&mut fleet.command(&viewer, "tree fleetrollout/logs -o json")).await.exits(0).json();
    let workload = applied(&tree, "logs-ohio");
    assert!(workload["state"] == "Unknown" && text(&workload, "/message").contains("ohio-kubeconfig"), "{workload:#}");
}

async fn a_version_that_is_refused_is_not_said_to_run(fleet: &TroubledFleet) {
    let TroubledFleet { hub, ns, .. } = fleet;
    let mut spec = hub.get("ManagedResource", ns, "logs-ohio").await.unwrap()["spec"].take();
    spec["objects"][0]["metadata"]["name"] = json!("dns");
    hub.apply(ns, object("ManagedResource", "dns-ohio", spec.clone())).await;
    hub.wait_for("ManagedResource", ns, "dns-ohio", |it| it["status"]["appliedVersion"] == "2.4.0").await;
    spec["objects"][0]["spec"]["template"]["spec"]["containers"][0] =
        json!({"name": "Not Valid", "image": "dns:3.0.0"});
    hub.apply(ns, object("ManagedResource", "dns-ohio", spec)).await;
    hub.wait_stalled("ManagedResource", ns, "dns-ohio", "Rejected").await;
    let why = fleet.run("why ohio").await.exits(0).out;
    assert_lines(&why, &["dns: Stalled (ManagedResource/dns-ohio)", "runs 2.4.0", "should run 3.0.0"]);
}

async fn each_command_that_why_gives_moves_its_component_on(fleet: &TroubledFleet) {
    let TroubledFleet { hub, ns, .. } = fleet;
    let label = async |cluster: &str, value: Value| {
        hub.patch("TargetCluster", ns, cluster, json!({"metadata": {"labels": {"mesh": value}}})).await;
    };
    let roll_out = async |version: &str| {
        let metadata = json!({"name": "mesh-${cluster.name}"});
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"version": version}});
        let spec = json!({
            "clusterSelector": {"matchExpressions": [{"key": "mesh", "operator": "Exists"}]},
            "template": {"kind": "ManagedResource", "spec": {"targetNamespace": ns, "objects": [map]}},
            "waves": [{"name": "first", "clusterSelector": {"matchLabels": {"mesh": "first"}}}, {"name": "last", "approval": true}],
        });
        hub.apply(ns, object("FleetRollout", "mesh", spec)).await;
    };
    let on_ohio = async |state: &str, action: &str| {
        let answer = async || {
            let why = fleet.run("why ohio --context test -o json").await.exits(0).json();
            let answer =
                items(&why, "/components").iter().find(|it| it["component"] == "mesh").cloned().unwrap_or_default();
            let command = text(&answer, "/command").trim_start_matches("fitout ").to_owned();
            if answer["state"] == state && command.starts_with(action) { Ok(command) } else { Err(answer) }
        };
        eventually(&format!("mesh to be {state}, and to need `{action}`"), answer).await
    };
    let obey = async |state: &str, action: &str, more: &str| {
        let command = on_ohio(state, action).await;
        assert!(command.ends_with(" --context=test"), "{command}");
        fleet.run(&format!("{command} {more}")).await.exits(0);
    };
    label("tokyo", json!("first")).await;
    label("ohio", json!("last")).await;
    roll_out("1").await;
    obey("Missing", "unfreeze tokyo", "").await;
    obey("Missing", "rollout approve mesh last", "").await;
    hub.wait_ready("FleetRollout", ns, "mesh").await;
    roll_out("2").await;
    obey("Behind", "rollout approve mesh last", "").await;
    hub.wait_ready("FleetRollout", ns, "mesh").await;
    fleet.run("suspend managedresource/mesh-ohio").await.exits(0);
    obey("Suspended", "resume managedresource/mesh-ohio", "").await;
    on_ohio("Ready", "").await;
    label("ohio", Value::Null).await;
    obey("Leaving", "confirm fleetrollout/mesh", "--yes").await;
    hub.wait_gone("ManagedResource", ns, "mesh-ohio").await;
}
