//! What a chart sees, and that it is rendered once.

use fitout_testkit::*;

use crate::lab::*;

#[tokio::test]
async fn a_chart_sees_its_cluster_and_its_values_as_under_helm() {
    let lab = Lab::start("sees").await;
    let (group, made) = (format!("{}.example.com", lab.ns), format!("{}-made", lab.ns));
    let has_own_kind = format!(r#"ownKind: "{{{{ .Capabilities.APIVersions.Has "{group}/v1/Gadget" }}}}""#);
    let looked_up = format!(r#"lookedUp: "{{{{ (lookup "v1" "ConfigMap" "{}" "given").data.key }}}}""#, lab.ns);
    let facts = config_map(
        "facts",
        &[
            "version: {{ .Capabilities.KubeVersion.Version }}",
            r#"removedApi: "{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}""#,
            &has_own_kind,
            &looked_up,
            r#"absent: "{{ len (lookup "v1" "Secret" "default" "absent") }}""#,
            r#"release: "{{ .Release.Name }} {{ .Release.IsUpgrade }}""#,
            "values: {{ toJson .Values | quote }}",
            "twice: first",
            "twice: last",
        ],
    );
    let gadget = format!("{{apiVersion: {group}/v1, kind: Gadget, metadata: {{name: it}} }}");
    let mut crd = stand_in_crd(&group, "Gadget", "gadgets");
    for version in ["1.0.0", "2.0.0"] {
        crd["metadata"]["labels"] = json!({"version": version});
        let files = [
            ("crds/gadget.yaml", &*crd.to_string()),
            ("templates/facts.yaml", &facts),
            ("templates/gadget.yaml", &gadget),
            ("values.yaml", "{a: {chart: 1}, dropped: 1}"),
        ];
        lab.publish(version, &files).await;
    }
    let given =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "given"}, "data": {"key": "found"}});
    lab.east.apply(lab.ns, given).await;
    let data = json!({"values.yaml": "\u{feff}a: {map: 1, secret: 1, spec: 1}\r\ndropped: null\r\n"});
    lab.hub
        .apply(lab.ns, json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "shared"}, "data": data}))
        .await;
    let spec = json!({
        "targetNamespace": made,
        "createNamespace": true,
        "valuesFrom": [{"configMapRef": {"name": "shared"}}, {"secretRef": {"name": "private", "key": "mine.yaml"}}],
        "values": {"a": {"spec": 3}},
    });
    lab.want("app", "1.0.0", spec.clone()).await;
    assert_mentions(&lab.not_ready("app", "SecretNotFound").await, &["spec.valuesFrom[1]", "private"]);
    let utf16 = Vec::from_iter("\u{feff}a: {secret: 2, spec: 2}\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    lab.hub.apply_secret(lab.ns, "private", &[("mine.yaml", utf16)]).await;
    assert_eq!(lab.ready("app").await["status"]["appliedVersion"], "1.0.0");

    let version: Value = serde_json::from_str(&lab.east.get_path("/version").await.unwrap()).unwrap();
    let mut expected = json!({
        "version": version["gitVersion"],
        "removedApi": "false",
        "ownKind": "true",
        "lookedUp": "found",
        "absent": "0",
        "release": "app false",
        "values": r#"{"a":{"chart":1,"map":1,"secret":2,"spec":3}}"#,
        "twice": "last",
    });
    assert_eq!(lab.east.wait_exists("ConfigMap", &made, "facts").await["data"], expected);
    lab.east.wait_exists(&format!("Gadget.{group}"), &made, "it").await;

    lab.settle("app", "2.0.0", spec).await;
    expected["release"] = json!("app true");
    assert_eq!(lab.east.wait_exists("ConfigMap", &made, "facts").await["data"], expected);
    let name = format!("gadgets.{group}");
    assert_eq!(
        lab.east.wait_exists("CustomResourceDefinition", "", &name).await["metadata"]["labels"]["version"],
        "2.0.0"
    );

    // As under Helm, a namespace or a CRD that exists is no conflict.
    let second = lab.settle("second", "1.0.0", json!({"createNamespace": true})).await;
    assert_mentions(&second["status"]["notes"].to_string(), &[&name, "left as it is"]);
}

#[tokio::test]
async fn random_values_stay_and_all_but_a_new_chart_works_with_the_repository_down() {
    let mut lab = Lab::start("once").await;
    let lines = ["random: {{ randAlphaNum 20 | quote }}", "is: {{ .Chart.Version }}/{{ .Values.size }}"];
    let template = config_map("{{ .Release.Name }}", &lines);
    for version in ["1.0.0", "2.0.0"] {
        lab.publish(version, &[("templates/a.yaml", &template)]).await;
    }
    let sized = |size: u32| json!({"values": {"size": size}});
    let before = lab.hub.names("Secret", lab.ns).await;
    lab.settle("app", "1.0.0", sized(1)).await;
    lab.settle("other", "1.0.0", sized(1)).await;
    let first = lab.data("app").await;
    assert_ne!(first["random"], lab.data("other").await["random"]);
    assert_eq!(lab.repository.downloads(), 1);
    lab.remove("other").await;
    lab.settle("app", "2.0.0", sized(1)).await;
    let second = lab.data("app").await;

    lab.repository.set_down(true);
    let mark = lab.to_east.mark();
    lab.restart().await;
    lab.to_east.assert_no_writes_since(mark);
    lab.east.delete("ConfigMap", lab.ns, "app").await;
    assert_eq!(lab.east.wait_exists("ConfigMap", lab.ns, "app").await["data"], second);
    lab.settle("app", "1.0.0", sized(1)).await;
    assert_eq!((lab.data("app").await, lab.renders().await), (first, 0.0));
    lab.settle("app", "1.0.0", sized(2)).await;
    let resized = lab.data("app").await;
    assert_eq!(resized["is"], "1.0.0/2");

    lab.want("app", "3.0.0", sized(2)).await;
    let failing = lab.hub.wait_for(KIND, lab.ns, "app", |addon| addon["status"]["pendingVersion"] == "3.0.0").await;
    assert_eq!(failing["status"]["appliedVersion"], "1.0.0");
    lab.east.patch("ConfigMap", lab.ns, "app", json!({"data": {"random": "drifted"}})).await;
    lab.east.wait_for("ConfigMap", lab.ns, "app", |map| map["data"] == resized).await;

    lab.remove("app").await;
    assert_eq!(lab.hub.names("Secret", lab.ns).await, before);
}

#[tokio::test]
async fn a_lost_rendering_is_made_again_only_on_request() {
    let mut lab = Lab::start("lost").await;
    lab.publish("1.0.0", &[("templates/a.yaml", &config_map("app", &["random: {{ randAlphaNum 20 | quote }}"]))]).await;
    lab.settle("app", "1.0.0", json!({})).await;
    let first = lab.data("app").await;
    for name in lab.hub.names("Secret", lab.ns).await.iter().filter(|name| name.contains("content")) {
        lab.hub.delete("Secret", lab.ns, name).await;
    }
    lab.restart().await;
    assert_mentions(&lab.not_ready("app", "UnreadableState").await, &["is missing", "fitout reconcile addon/app"]);
    assert_eq!(lab.data("app").await, first);
    lab.force("app", "again").await;
    lab.ready("app").await;
    assert_ne!(lab.data("app").await, first);
}

#[tokio::test]
async fn a_chart_from_a_registry_with_a_login_follows_ignore_fields_and_health_checks() {
    let (lab, registry) = tokio::join!(Lab::start("oci"), Registry::start());
    let folder = scratch_dir();
    let template = config_map("app", &["state: starting"]);
    registry.publish(&write_chart(folder.path(), "1.0.0", &[("templates/a.yaml", &template)])).await;
    lab.hub.apply(lab.ns, registry.secret("login")).await;
    let spec = json!({
        "chart": {"repository": registry.url(), "name": "sample", "version": "1.0.0", "secretRef": {"name": "login"}},
        "ignoreFields": [{"paths": ["/data/state"]}],
        "healthChecks": [{"apiVersion": "v1", "kind": "ConfigMap", "current": "data.state == 'up'"}],
    });
    lab.want("app", "", spec).await;
    lab.says("app", "spec.healthChecks[0].current is false").await;
    lab.east.as_manager("operator").patch("ConfigMap", lab.ns, "app", json!({"data": {"state": "up"}})).await;
    lab.ready("app").await;
    assert_eq!(lab.data("app").await["state"], "up");
}
