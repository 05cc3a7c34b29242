//! `fitout diff -f`, against a real fleet.

use std::collections::{BTreeMap, BTreeSet};

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{ChartRepository, Controller, Manifests, Value, eventually, items, json, text, yaml};

use crate::estate::Estate;
use crate::fixture::Run;
use crate::walkthrough::{blocks, path_with_fitout, play};

const ROLLOUT: &str = "FleetRollout";

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

fn secret(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})
}

/// A ConfigMap as people write it, for the lines of one file of manifests are in any other too.
fn manifest(name: &str, value: &str) -> Value {
    json!({"all.yaml": format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  key: {value}\n")})
}

fn roll_out(mut set: Value) -> Value {
    set["targetNamespace"] = json!("${cluster.labels.home}");
    let spec = json!({
        "clusterSelector": {"matchLabels": {"tier": "prod"}},
        "template": {"kind": "ManagedResource", "spec": set},
        "waves": [{"name": "canary", "clusterSelector": {"matchLabels": {"ring": "canary"}}}, {"name": "rest", "maxParallel": 6}],
    });
    object(ROLLOUT, "base", spec)
}

fn changes(report: &Value) -> impl Iterator<Item = &Value> {
    items(report, "/objects").iter().flat_map(|it| items(it, "/waves")).flat_map(|wave| items(wave, "/changes"))
}

/// Each change as `ACTION NAME CLUSTER,...`.
fn outline(report: &Value) -> Vec<String> {
    let line = |change: &Value| {
        let clusters = Vec::from_iter(items(change, "/clusters").iter().filter_map(Value::as_str));
        format!("{} {} {}", text(change, "/action"), text(change, "/name"), clusters.join(","))
    };
    changes(report).map(line).collect()
}

#[track_caller]
fn assert_in_order(output: &str, parts: &[&str]) {
    parts.iter().fold(output, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part:?} in:\n{output}")).1);
}

async fn settle(estate: &Estate) {
    eventually("the fleet to match the files", async || estate.diff("-f fleet").await.code == 0).await;
    estate.hub.wait_ready(ROLLOUT, estate.ns, "base").await;
}

#[tokio::test]
async fn just_what_was_previewed_on_six_clusters_happens() {
    let estate = Estate::start(&["c0", "c1", "c2", "c3", "c4", "c5"]).await;
    let write = |level: &str, passing: &str, password: &str| {
        let settings = config_map("settings", json!({"cluster": "${cluster.name}", "level": level}));
        let objects =
            [settings, config_map("steady", json!({"key": "same"})), config_map(passing, json!({"key": "1"}))];
        let set =
            json!({"objects": objects, "configMapRefs": [{"name": "shared"}], "secretRefs": [{"name": "private"}]});
        let mut rollout = roll_out(set);
        let own = json!({"configMapRefs": null});
        rollout["spec"]["overrides"] = json!([{"clusterSelector": {"matchLabels": {"ring": "canary"}}, "spec": own}]);
        estate.write("fleet/rollout.yaml", rollout);
        estate.write("fleet/a-shared.yaml", config_map("shared", manifest("public", level)));
        estate.write("fleet/a-private.yaml", secret("private", manifest("hidden", password)));
    };
    write("info", "old", "first-password");
    let first = estate.diff("-f fleet -o json").await.exits(1).json();
    assert!(changes(&first).all(|change| change["action"] == "create") && changes(&first).count() > 6, "{first:#}");
    estate.apply("fleet").await;
    estate.hub.wait_ready(ROLLOUT, estate.ns, "base").await;
    let same = estate.diff("-f fleet").await.exits(0).says(&["No differences"]);
    assert_eq!(same.out, "");

    let before = estate.contents().await;
    write("debug", "new", "second-password");
    let proxies = Vec::from_iter(estate.members.iter().map(|member| &member.proxy).chain([&estate.route]));
    let marks = Vec::from_iter(proxies.iter().map(|proxy| proxy.mark()));
    let report = estate.diff("-f fleet -o json").await.exits(1).json();
    let shown = estate.diff("-f fleet").await.exits(1).says(&["on 6 clusters"]).out;
    for (proxy, mark) in proxies.iter().zip(marks) {
        proxy.assert_no_writes_since(mark);
        assert!(proxy.requests_since(mark).iter().any(|request| request.parameter("dryRun").is_some()));
    }

    let home = &estate.members[0].namespace;
    let settings = format!("change ConfigMap {home}/settings on");
    let parts = [
        "Deletions and held prunes",
        &format!("delete ConfigMap {home}/old on c0, c1, c2, by FleetRollout"),
        "Wave canary: 1 cluster",
        "delete ConfigMap",
        "-  key: \"1\"\n",
        "+apiVersion: v1\n",
        "Wave rest: 5 clusters",
        &format!("{settings} c1, c2, as in wave canary"),
    ];
    assert_in_order(&shown, &parts);
    assert_eq!(shown.matches("+  level: debug").count(), 2, "once for each namespace:\n{shown}");
    assert!(shown.contains("+  key: debug") && shown.contains("*** (after)"), "{shown}");
    assert!(!format!("{shown}{report}").contains("password"), "{shown}");

    estate.apply("fleet").await;
    settle(&estate).await;
    let after = estate.contents().await;
    let mut happened = BTreeMap::new();
    for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let action = match (before.get(key), after.get(key)) {
            (None, _) => "create",
            (_, None) => "delete",
            (Some(before), Some(after)) if before.0 != after.0 => "recreate",
            (before, after) if before != after => "update",
            _ => continue,
        };
        happened.insert(key.clone(), action);
    }
    let mut foreseen = BTreeMap::new();
    for change in changes(&report) {
        for cluster in items(change, "/clusters").iter().filter_map(Value::as_str) {
            let key = [cluster, text(change, "/kind"), text(change, "/name")].map(str::to_owned);
            if change["action"] == "update" && change["name"] != "hidden" {
                let added = text(change, "/diff").lines().filter_map(|line| line.strip_prefix('+'));
                let mut expected = before[&key].1.clone();
                expected
                    .as_object_mut()
                    .unwrap()
                    .extend(yaml(&Vec::from_iter(added).join("\n")).as_object().unwrap().clone());
                assert_eq!(after[&key].1, expected, "{key:?}");
            }
            foreseen.insert(key, text(change, "/action"));
        }
    }
    assert_eq!(foreseen, happened);
    assert_eq!(happened.len(), 6 * 4 + 5);
}

#[tokio::test]
async fn inputs_holds_departures_and_lost_clusters_are_previewed() {
    let estate = Estate::start(&["east", "north", "west"]).await;
    let (hub, ns, home) = (estate.hub, estate.ns, &estate.members[0].namespace);
    let single = |mut spec: Value| {
        (spec["clusterRef"], spec["targetNamespace"]) = (json!({"name": "west"}), json!(home));
        object("ManagedResource", "single", spec)
    };
    let inline = [config_map("inline", json!({"key": "plain"}))];
    estate.write("fleet/a-shared.yaml", config_map("shared", manifest("public", "one")));
    estate.write("fleet/a-private.yaml", secret("private", manifest("hidden", "first-password")));
    estate.write("fleet/rollout.yaml", roll_out(json!({"configMapRefs": [{"name": "shared"}]})));
    estate.write("fleet/single.yaml", single(json!({"objects": inline, "secretRefs": [{"name": "private"}]})));
    estate.apply("fleet").await;
    settle(&estate).await;
    hub.wait_ready("ManagedResource", ns, "single").await;
    let preview = async |edit: Value, args: &str| {
        estate.write("edit.yaml", edit);
        estate.diff(&format!("-f edit.yaml {args}")).await
    };

    let edit = || config_map("shared", manifest("public", "two"));
    let report = preview(edit(), "-o json").await.exits(1).json();
    assert_eq!(outline(&report), ["update public east", "update public north,west"], "{report:#}");
    assert_eq!(report["objects"][1]["uses"], json!([format!("ConfigMap {ns}/shared")]));
    assert_eq!(outline(&preview(edit(), "-o json --cluster west").await.exits(1).json()), ["update public west"]);
    preview(edit(), "--cluster wets").await.exits(2).says(&["no TargetCluster `wets`", "did you mean `west`?"]);
    preview(config_map("unused", json!({"a": "b"})), "").await.exits(0);
    let mut encrypted = secret("private", json!({"all.yaml": "ENC[AES256_GCM,data:AAAA]"}));
    encrypted["sops"] = json!({"version": "3.9.0"});
    preview(encrypted, "").await.exits(0).says(&["is encrypted"]);

    let rotated = preview(secret("private", manifest("hidden", "second-password")), "-o json").await.exits(1);
    assert_eq!(outline(&rotated.json()), ["update hidden west"]);
    let dropped = preview(single(json!({"objects": inline})), "-o json").await.exits(1);
    assert_eq!(outline(&dropped.json()), ["delete hidden west"]);
    assert!(!rotated.out.contains("password") && !dropped.out.contains("password"), "{}{}", rotated.out, dropped.out);

    let emptied = preview(config_map("shared", json!({"all.yaml": "# none\n"})), "-o json").await.exits(1).json();
    assert_eq!(outline(&emptied), ["hold public east", "hold public north,west"], "{emptied:#}");
    assert!(changes(&emptied).all(|hold| text(hold, "/reason").contains("key all.yaml holds no objects")));

    let mut cluster = hub.wait_exists("TargetCluster", ns, "north").await;
    cluster["metadata"]["labels"]["tier"] = json!("test");
    let left = preview(cluster, "-o json").await.exits(1).json();
    assert_eq!(outline(&left), ["hold base-north ", "hold public north"], "{left:#}");
    assert!(changes(&left).all(|hold| text(hold, "/reason").contains("north no longer matches")));

    let markup = "@team <img src=x> [a](b) ``` `";
    let block = format!("|\n    ```\n    # {markup}\n    ````");
    hub.patch("TargetCluster", ns, "north", json!({"spec": {"freeze": {"reason": markup}}})).await;
    let frozen = object("ManagedResource", "cold", json!({"clusterRef": {"name": "north"}, "objects": inline}));
    estate.write("frozen.yaml", frozen);
    let page =
        preview(config_map("shared", manifest("public", &block)), "-f frozen.yaml -o markdown").await.exits(1).out;
    assert_in_order(&page, &["**3 to change, 1 to create, on 3 clusters**", "- waits on `north`: ````"]);
    assert_in_order(&page, &["#### Wave `canary`", "\n`````diff\n", "\n`````\n"]);
    assert!(
        page.lines().filter(|line| line.contains("@team")).all(|line| line.starts_with('+') || line.ends_with(" ````")),
        "{page}"
    );
    hub.patch("TargetCluster", ns, "north", json!({"spec": {"freeze": null}})).await;

    let refused = preview(config_map("shared", manifest("Not_A_Name", "one")), "").await.exits(2);
    assert_in_order(&refused.says(&["incomplete"]).out, &["fails on east", "Not_A_Name", "fails on north, west"]);
    let misspelt = roll_out(json!({"configMapRef": [{"name": "shared"}]}));
    assert!(preview(misspelt, "").await.exits(2).out.contains("configMapRef"));
    let more = [config_map("more", json!({"key": "plain"}))];
    let mut no_canary = roll_out(json!({"objects": more}));
    no_canary["spec"]["waves"][0]["clusterSelector"]["matchLabels"]["ring"] = json!("canry");
    assert_in_order(&preview(no_canary, "").await.exits(1).out, &["stopped: wave canary selects no cluster"]);
    let mut child = hub.wait_exists("ManagedResource", ns, "base-east").await;
    child["spec"]["objects"] = json!(more);
    assert_in_order(&preview(child, "").await.exits(1).out, &["FleetRollout base writes it"]);
    let mut slip = single(json!({}));
    slip["apiVersion"] = json!("fitout.io/v1alpha1");
    preview(slip, "").await.exits(2).says(&["edit.yaml:1:", "write `apiVersion: fitout.dev/v1alpha1`"]);
    preview(json!({"replicas": 2}), "").await.exits(2).says(&["there is no fitout object"]);

    // What kustomize makes of a folder is what gets applied.
    estate.write("overlay/kustomization.yaml", "resources: [shared.yaml]\nnameSuffix: d\n");
    estate.write("overlay/shared.yaml", config_map("share", manifest("public", "built")));
    assert!(estate.diff("-f overlay").await.exits(1).out.contains("+  key: built"));
    estate.write("other/shared.yaml", edit());
    estate.diff("-f fleet -f other").await.exits(2).says(&["is also in fleet/a-shared.yaml, line 1"]);

    estate.members[1].proxy.refuse().await;
    let lost = estate.diff("-f fleet").await.exits(2).says(&["incomplete: it did not reach north"]);
    assert_in_order(&lost.out, &["Not reached", "north: ", "no change on west", "not previewed on north"]);
    assert!(!lost.err.contains("No differences"));
    let lost = estate.diff("-f fleet -o json").await.exits(2).json();
    assert!(lost["complete"] == false && lost["unreachable"]["north"].is_string(), "{lost:#}");
    estate.diff("-f fleet --cluster east,west").await.exits(0);
}

#[tokio::test]
async fn a_chart_upgrade_is_previewed_with_its_hooks_and_without_its_secrets() {
    let (estate, repository) = tokio::join!(Estate::start(&["east", "west"]), ChartRepository::start_plain());
    let _addons = Controller::start(workspace_binary("fitout-addon"), estate.hub, estate.ns).await;
    let map = |name: &str, annotations: &str, data: &str| {
        format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, annotations: {{{annotations}}}}}\ndata: {data}\n"
        )
    };
    let settings = map("settings", "", "{version: {{ .Chart.Version }}, login: {{ .Values.login }} }");
    let hook = map("migration", "helm.sh/hook: pre-upgrade", "{}");
    for (version, more) in [("1.0.0", map("old", "", "{key: plain}")), ("2.0.0", hook)] {
        estate.write(&format!("{version}/Chart.yaml"), format!("apiVersion: v2\nname: sample\nversion: {version}\n"));
        estate.write(&format!("{version}/templates/all.yaml"), format!("{settings}{more}"));
        repository.publish(&estate.folder.path().join(version)).await;
    }
    let write = |version: &str, password: &str| {
        let chart = json!({"repository": repository.url(), "name": "sample", "version": version, "insecure": true});
        let mut rollout = roll_out(json!({"chart": chart, "valuesFrom": [{"secretRef": {"name": "private"}}]}));
        rollout["spec"]["template"]["kind"] = json!("Addon");
        estate.write("fleet/rollout.yaml", rollout);
        estate.write("fleet/a-private.yaml", secret("private", json!({"values.yaml": format!("login: {password}")})));
    };
    write("1.0.0", "first-password");
    let first = estate.diff("-f fleet -o json").await.exits(1).json();
    assert_eq!(outline(&first), ["create settings east", "create old east", "create settings west", "create old west"]);
    estate.apply("fleet").await;
    estate.hub.wait_ready(ROLLOUT, estate.ns, "base").await;
    estate.diff("-f fleet").await.exits(0);

    write("2.0.0", "second-password");
    let shown = estate.diff("-f fleet").await.exits(1).out;
    let parts = [
        "Wave canary",
        "-  key: plain",
        "migration on east (a pre-upgrade hook)",
        "(after)",
        "+  version: ",
        "Wave rest",
    ];
    assert_in_order(&shown, &parts);
    assert!(shown.contains("2.0.0") && !shown.contains("password"), "{shown}");
    write("3.0.0", "first-password");
    assert_in_order(&estate.diff("-f fleet").await.exits(2).out, &["fails on east", "3.0.0"]);
}

#[tokio::test]
async fn the_walk_through_and_the_pull_request_job_do_what_they_show() {
    let estate = Estate::start(&["east", "west"]).await;
    let (hub, ns, folder) = (estate.hub, estate.ns, estate.folder.path());
    let page = include_str!("../../../../docs/tasks/roll-out-in-waves.md").replace("fitout-system", ns);
    estate.write("fleet/logging.yaml", blocks(&page, "yaml")[0]);
    play(&page, hub, async |shell| Run::of_async(shell.current_dir(folder)).await).await;
    for member in &estate.members {
        member.proxy.upstream().wait_for("ConfigMap", "default", "logging", |it| it["data"]["level"] == "info").await;
    }

    let page = include_str!("../../../../docs/tasks/preview.md").split("## On a pull request").nth(1).unwrap();
    let page = page.replace("fitout-system", ns).replace("fitout-preview", ns);
    let [account, workflow] = blocks(&page, "yaml")[..] else { panic!("two blocks of YAML") };
    hub.apply(ns, account.objects()).await;
    let kubeconfig = hub.token_kubeconfig(ns, "preview").await.to_string();
    let file = std::fs::read_to_string(folder.join("fleet/logging.yaml")).unwrap();
    estate.write("fleet/logging.yaml", file.replace("level: debug", "level: warn"));
    let (workflow, summary) = (yaml(workflow), folder.join("summary.md"));
    let steps = ["verify", "preview"].iter().flat_map(|job| items(&workflow["jobs"][job], "/steps"));
    for script in steps.filter_map(|step| step["run"].as_str()) {
        let mut shell = hub.command("bash");
        shell.env_remove("KUBECONFIG").env("PATH", path_with_fitout()).env("CONTENT", &kubeconfig);
        shell.env("RUNNER_TEMP", folder).env("GITHUB_STEP_SUMMARY", &summary);
        let run = Run::of_async(shell.args(["-e", "-c", script]).current_dir(folder)).await;
        assert_eq!(run.code, 0, "{}{}", run.err, std::fs::read_to_string(&summary).unwrap_or_default());
    }
    assert_in_order(&std::fs::read_to_string(summary).unwrap(), &["**2 to change, on 2 clusters**", "+  level: warn"]);
}
