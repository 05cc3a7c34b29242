//! Input that cannot be used is named, and costs nothing that was applied.

use std::io::Write;

use fitout_testkit::*;

use crate::lab::*;

const PLANTED: &str = "planted-7f3a9c";

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(content).unwrap();
    packer.finish().unwrap()
}

#[tokio::test]
async fn bad_manifests_name_the_place_and_cause_and_change_nothing() {
    let lab = Lab::start("bad").await;
    lab.hub
        .apply_secret(
            lab.ns,
            "source",
            &[("good.json", json!({"kind": "List", "items": config_maps(0..2)}).to_string())],
        )
        .await;
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    lab.ready("app").await;

    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\n";
    let levels: String = (1..10).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let wide = format!("{head}a: &a {}\nb: [{}]\n", "x".repeat(100_000), "*a,".repeat(1_000));
    let many: String = (0..5_001).map(|n| config_map(&format!("m{n}"), "").to_string()).collect();
    let cases: [(&str, Vec<u8>, &str, &[&str]); 13] = [
        (
            "quote.yaml",
            format!("{head}data:\n  k: \"{PLANTED}\n").into(),
            "InvalidManifest",
            &["line ", "column", "invalid YAML"],
        ),
        ("tab.yaml", format!("{head}data:\n\tk: {PLANTED}\n").into(), "InvalidManifest", &["line 5", "tab"]),
        (
            "twice.yaml",
            format!("{head}data: {{}}\ndata: {{k: {PLANTED}}}\n").into(),
            "InvalidManifest",
            &["line 5", "twice"],
        ),
        ("star.yaml", format!("{head}data: {{k: *{PLANTED}}}\n").into(), "InvalidManifest", &["line 4"]),
        (
            "text.yaml",
            format!("{head}---\n{PLANTED}\n").into(),
            "InvalidManifest",
            &["line 5", "not a Kubernetes object"],
        ),
        ("nameless.yaml", "apiVersion: v1\nkind: ConfigMap\n".into(), "InvalidManifest", &["line 1", "metadata.name"]),
        (
            "kind.yaml",
            head.replace("ConfigMap", "ConfigMop").into(),
            "UnknownKind",
            &["ConfigMop x", "line 1", "spelling"],
        ),
        (
            "double.yaml",
            format!("{head}---\n{head}").into(),
            "InvalidManifest",
            &["/x", "line 1", "line 5", "also given"],
        ),
        ("plain.gz", head.into(), "InvalidManifest", &["not valid gzip"]),
        ("bomb.gz", gzip(&[b' '; 1 << 20]).repeat(100), "LimitExceeded", &["32 MiB"]),
        ("aliases.yaml", format!("a0: &a0 x\n{levels}").into(), "LimitExceeded", &["line ", "limit"]),
        ("wide.yaml", wide.into(), "LimitExceeded", &["32 MiB"]),
        ("many.json.gz", gzip(many.as_bytes()), "LimitExceeded", &["5,000 objects"]),
    ];
    let mark = lab.to_east.mark();
    for (key, content, reason, parts) in cases {
        lab.hub
            .apply_secret(lab.ns, "source", &[("new.json", config_map("new", "v").to_string().into()), (key, content)])
            .await;
        let message = lab.says("app", &format!("Secret source, key {key}")).await;
        assert_mentions(&message, parts);
        assert_eq!(lab.stalled("app", reason).await, message);
    }
    lab.hub.delete("Secret", lab.ns, "source").await;
    lab.stalled("app", "SecretNotFound").await;

    lab.to_east.assert_no_writes_since(mark);
    lab.settle("other", [config_map("other", "v")]).await;
    assert_eq!(lab.config_maps().await, ["map-00", "map-01", "other"]);
    assert!(!lab.everything_said().await.contains(PLANTED));
}

#[tokio::test]
async fn files_as_people_save_them_are_read() {
    let lab = Lab::start("saved").await;
    let plain =
        |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {{key: \"é\"}}\n");
    let anchors = "kind: List\nitems:\n- &first {apiVersion: v1, kind: ConfigMap, metadata: {name: anchor}, data: {key: é}}\n\
                   - {<<: *first, metadata: {name: merged}}\n";
    let utf16 = format!("\u{feff}{}", plain("wide")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&str, Vec<u8>); 7] = [
        ("windows.yaml", format!("\u{feff}{}", plain("windows").replace('\n', "\r\n")).into()),
        ("several.yaml", format!("# note\n---\n{}---\n# nothing\n---\n{}...\n", plain("one"), plain("two")).into()),
        ("anchors.yaml", anchors.into()),
        ("stream.json", format!("{:#}\n{}", config_map("json-a", "é"), config_map("json-b", "é")).into()),
        ("packed.yaml.gz", gzip(plain("packed").as_bytes())),
        ("powershell.yaml", utf16),
        ("empty.yaml", Vec::new()),
    ];
    lab.hub.apply_secret(lab.ns, "source", &files).await;
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    lab.ready("app").await;

    let names = ["anchor", "json-a", "json-b", "merged", "one", "packed", "two", "wide", "windows"];
    assert_eq!(lab.config_maps().await, names);
    assert!(lab.east.list("ConfigMap", lab.ns).await.iter().all(|map| map["data"]["key"] == "é"));
}

#[tokio::test]
async fn scalars_mean_what_they_mean_to_kubectl() {
    let lab = Lab::start("scalars").await;
    let values = "[0644, 0o17, 0x1F, 089, 1_000, 1e3, 1.10, yes, No, on, y, ~, 2001-01-01, 1:30, '007', +1, .5, null]";
    let (group, file) = (format!("{}.example.com", lab.ns), scratch_dir());
    let manifest = |name: &str| {
        format!("apiVersion: {group}/v1\nkind: Gadget\nmetadata: {{name: {name}}}\nspec: {{values: {values}}}\n")
    };
    lab.east.install_crds(stand_in_crd(&group, "Gadget", "gadgets")).await;
    let path = file.path().join("theirs.yaml");
    std::fs::write(&path, manifest("theirs")).unwrap();
    lab.east.kubectl(&["create", "-n", lab.ns, "-f", path.to_str().unwrap()]).await;

    lab.hub.apply_secret(lab.ns, "source", &[("ours.yaml", manifest("ours"))]).await;
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    lab.ready("app").await;
    let kind = format!("Gadget.{group}");
    assert_eq!(lab.live(&kind, "ours").await["spec"], lab.live(&kind, "theirs").await["spec"]);
}

#[tokio::test]
async fn what_the_api_server_echoes_of_a_secret_is_masked() {
    let lab = Lab::start("echo").await;
    let manifests = [
        object(
            "v1",
            "Secret",
            "typed",
            json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": PLANTED}}),
        ),
        object("v1", "ConfigMap", "label", json!({"metadata": {"labels": {"key": format!("{PLANTED}!")}}})),
        object("v1", "ConfigMap", "shape", json!({"data": {"key": [PLANTED]}})),
        object("v1", "Service", "port", json!({"spec": {"type": PLANTED, "ports": [{"port": 1}]}})),
        object("v1", "ResourceQuota", "amount", json!({"spec": {"hard": {"cpu": PLANTED}}})),
    ];
    lab.spec("app", json!({"secretRefs": [{"name": "source"}]})).await;
    for manifest in manifests {
        lab.hub.apply_secret(lab.ns, "source", &[("a.json", manifest.to_string())]).await;
        let message = lab.says("app", &format!("/{}", manifest["metadata"]["name"].as_str().unwrap())).await;
        assert_eq!(lab.stalled("app", "Rejected").await, message);
    }
    let said = lab.everything_said().await;
    assert!(!said.contains(PLANTED), "{said}");
}

#[tokio::test]
async fn an_object_nested_past_the_parser_is_named_and_stops_no_other() {
    let mut lab = Lab::start("nested").await;
    let nested = (0..200).fold(json!("core"), |inner, _| json!([inner]));
    let objects = [object("example.com/v1", "Onion", "it", json!({"spec": nested}))];
    let folder = scratch_dir();
    let file = folder.path().join("deep.json");
    std::fs::write(&file, resource("deep", json!({"objects": objects})).to_string()).unwrap();
    lab.hub.kubectl(&["create", "-n", lab.ns, "-f", file.to_str().unwrap()]).await;
    assert_mentions(&lab.controller.wait_log("nested too deeply").await, &[KIND, "/deep"]);
    lab.settle("watched", [config_map("a", "v")]).await;

    lab.restart(1).await;
    lab.settle("listed", [config_map("b", "v")]).await;
    lab.hub.kubectl(&["delete", "-n", lab.ns, "managedresources", "deep"]).await;
}
