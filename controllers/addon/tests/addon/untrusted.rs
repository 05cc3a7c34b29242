//! A chart that is broken, greedy or curious.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn a_fault_is_named_with_its_place_and_changes_nothing() {
    let lab = Lab::start("faults").await;
    let good = config_map("settings", &["key: value"]);
    let schema = r#"{"properties": {"size": {"type": "integer"}}}"#;
    lab.publish("1.0.0", &[("templates/a.yaml", &good), ("values.schema.json", schema)]).await;
    lab.publish("2.0.0", &[("templates/b.yaml", "\n{{ fail (print \"bad: \" .Values.password) }}")]).await;
    lab.publish("3.0.0", &[("templates/c.yaml", "{apiVersion: v1, kind: ConfigMap}")]).await;
    lab.publish("4.0.0", &[("templates/d.yaml", "")]).await;
    lab.hub.apply_secret(lab.ns, "private", &[("values.yaml", "password: hunter2hunter2"), ("list", "- a")]).await;
    let from = |key: &str| json!({"valuesFrom": [{"secretRef": {"name": "private"}, "key": key}]});
    lab.settle("app", "1.0.0", json!({})).await;

    let mark = lab.to_east.mark();
    let cases: [(_, _, _, &[&str]); 7] = [
        ("9.9.9", json!({}), "SourceNotFound", &["9.9.9"]),
        ("1.0.0", json!({"values": {"size": "big"}}), "RenderFailed", &["/size", "want integer"]),
        ("2.0.0", from("values.yaml"), "RenderFailed", &["templates/b.yaml:2", "bad: ***"]),
        ("3.0.0", json!({}), "InvalidManifest", &["templates/c.yaml", "metadata.name"]),
        ("1.0.0", from("list"), "InvalidSpec", &["Secret private, key list, line 1", "not a map"]),
        ("1.0.0", from("absent"), "SecretNotFound", &["no key absent"]),
        ("4.0.0", json!({}), "PruneHeld", &["/settings"]),
    ];
    for (version, spec, reason, parts) in cases {
        lab.want("app", version, spec).await;
        assert_mentions(&lab.not_ready("app", reason).await, parts);
    }
    lab.settle("app", "1.0.0", json!({})).await;
    lab.to_east.assert_no_writes_since(mark);
    assert!(!lab.controller.logs().contains("hunter2"));
}

#[tokio::test]
async fn a_schema_reaches_nothing_outside_its_chart_even_from_a_packaged_subchart() {
    let (lab, elsewhere) = tokio::join!(Lab::start("schemas"), ChartRepository::start_plain());
    let schema = json!({"$ref": format!("{}/schema.json", elsewhere.url())}).to_string();
    let folder = scratch_dir();
    let metadata = ("Chart.yaml", "{apiVersion: v2, name: inner, version: 1.0.0}");
    let inner =
        [metadata, ("templates/a.yaml", &config_map("inner", &["key: value"])), ("values.schema.json", &schema)];
    let inner = write_chart(&folder.path().join("inner"), "1.0.0", &inner);
    let outer = write_chart(folder.path(), "1.0.0", &[("values.schema.json", &schema)]);
    let charts = outer.join("charts");
    lab.helm(&["package", inner.to_str().unwrap(), "--destination", charts.to_str().unwrap()]).await.success();
    // `helm package` would unpack the subchart.
    let package = folder.path().join("sample-1.0.0.tgz");
    run(std::process::Command::new("tar").arg("-czf").arg(&package).arg("-C").arg(folder.path()).arg("sample"))
        .await
        .success();
    lab.repository.publish(&package).await;

    let notes = lab.settle("app", "1.0.0", json!({})).await["status"]["notes"].to_string();
    assert_mentions(&notes, &["\"values.schema.json is not checked", "charts/inner-1.0.0/values.schema.json"]);
    lab.live("ConfigMap", "inner").await;
    assert_eq!(elsewhere.requests().len(), 0);
}

#[tokio::test]
async fn helm_is_bounded_in_memory_and_dies_with_its_reconcile() {
    let lab = Lab::with("bounds", |it| it.flag("--helm-memory", 256).flag("--reconcile-timeout", 8)).await;
    lab.publish("1.0.0", &[("templates/a.yaml", r#"{{ repeat 400000000 "x" | len }}"#)]).await;
    let endless = "{{ $all := until 100000 }}{{ range $all }}{{ range $all }}{{ end }}{{ end }}";
    lab.publish("2.0.0", &[("templates/a.yaml", endless)]).await;
    lab.want("app", "1.0.0", json!({})).await;
    assert_mentions(&lab.not_ready("app", "RenderFailed").await, &["--helm-memory (256 MiB)"]);

    lab.want("app", "2.0.0", json!({})).await;
    let argument = format!("--namespace={}\0", lab.ns);
    let is_its_helm = |process: &std::path::PathBuf| {
        std::fs::read_to_string(process.join("cmdline"))
            .is_ok_and(|line| line.contains("\0template\0") && line.contains(&argument))
    };
    let processes = || std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let helm = eventually("Helm to start", async || processes().find(is_its_helm)).await;
    let variables = std::fs::read_to_string(helm.join("environ")).unwrap();
    assert_mentions(&variables, &["KUBECONFIG=/dev/null", "HELM_KUBEAPISERVER=http://127.0.0.1:"]);
    lab.not_ready("app", "TimedOut").await;
    lab.remove("app").await;
    eventually("Helm to end", async || !processes().any(|process| is_its_helm(&process))).await;
}

#[tokio::test]
async fn a_chart_that_reads_secrets_without_end_is_stopped() {
    let lab = Lab::start("greedy").await;
    lab.east.apply_secret(lab.ns, "large", &[("key", &"x".repeat(900_000))]).await;
    let reads = r#"{{ range until 100 }}{{ $_ := lookup "v1" "Secret" $.Release.Namespace "large" }}{{ end }}"#;
    lab.publish("1.0.0", &[("templates/a.yaml", reads)]).await;
    lab.want("app", "1.0.0", json!({})).await;
    assert_mentions(&lab.not_ready("app", "LimitExceeded").await, &["a lookup of the chart", "over 32 MiB"]);
}

#[tokio::test]
async fn on_the_hub_a_chart_reads_only_what_its_account_may() {
    let lab = Lab::with("tenant", |it| it.flag("--admin-namespaces", "elsewhere")).await;
    let look = r#"found: '{{ len (lookup "v1" .Values.kind .Values.from "absent") }}'"#;
    lab.publish("1.0.0", &[("templates/a.yaml", &config_map("app", &[look]))]).await;
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps", "secrets"], "verbs": ["*"]}]);
    lab.hub.namespaced_service_account(lab.ns, "deployer", rules).await;
    let spec = |kind: &str, from: &str| json!({"clusterRef": null, "serviceAccountName": "deployer", "values": {"kind": kind, "from": from}});

    lab.want("app", "1.0.0", json!({"clusterRef": null})).await;
    assert_mentions(&lab.not_ready("app", "Forbidden").await, &["spec.serviceAccountName"]);
    lab.want("app", "1.0.0", spec("Secret", "default")).await;
    assert_mentions(
        &lab.not_ready("app", "Forbidden").await,
        &["a lookup of the chart", "reaches only that namespace"],
    );
    lab.want("app", "1.0.0", spec("Pod", lab.ns)).await;
    assert_mentions(&lab.not_ready("app", "Forbidden").await, &["a lookup of the chart", ":deployer"]);
    lab.settle("app", "1.0.0", spec("Secret", lab.ns)).await;
    assert_eq!(lab.hub.wait_exists("ConfigMap", lab.ns, "app").await["data"]["found"], "0");
    lab.remove("app").await;
}
