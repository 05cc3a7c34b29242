use crate::fixture::{Repo, config_map};

#[test]
fn three_broken_services_among_fifty_are_all_reported() {
    let repo = Repo::empty();
    (0..50).for_each(|n| repo.service(&format!("s{n:02}"), ""));
    repo.service("s03", "env:\n\tA: b\n");
    repo.service("s20", "env:\n  A: '{{ nothing }}'\n");
    repo.service("s41", "chart: broken\n");
    repo.chart("broken", "\n\n{{ .Values.no.such.field }}\n");
    let places =
        ["services/s03/manifest.yml:5:", "services/s20/manifest.yml:5:", "charts/broken/templates/all.yaml:3:"];
    assert_eq!(repo.run("verify").exits(1).says(&places).out, "Failed 3 of 50 services in dev: s03, s20, s41\n");
    let report = repo.run("verify -o json").exits(1).json();
    assert_eq!(report["services"].as_object().unwrap().values().filter(|service| service["ok"] == true).count(), 47);
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 3);
    assert_eq!(report["diagnostics"][0]["line"], 5);
    assert!(repo.run("template s03 s04 s41").exits(1).out.contains("# Service: s04"));
}

#[test]
fn labels_have_to_agree_with_the_service() {
    let repo = Repo::empty();
    repo.service("web", "chart: own\n");
    repo.chart("own", &config_map("a", "", "x"));
    repo.run("verify").exits(0);
    repo.replace("charts/own/templates/all.yaml", "ConfigMap", "Service");
    repo.run("verify").exits(1).says(&["Service/a has no label `app.kubernetes.io/version`", "all.yaml:2:"]);
    repo.run("verify --skip-kinds Role,service").exits(0);
    repo.chart("own", &config_map("a", "", "x").replace("{{ .Values.name }}", "other"));
    repo.run("verify").exits(1).says(&["`app.kubernetes.io/name: other`, not `web`"]);
}

#[test]
fn two_services_cannot_claim_one_object() {
    let repo = Repo::empty();
    repo.chart("own", &config_map("shared", "", "x"));
    repo.service("a", "chart: own\n");
    repo.run("verify").exits(0);
    repo.service("b", "chart: own\n");
    repo.run("verify").exits(1).says(&["ConfigMap/shared is claimed by more than one service: a, b"]);
}

#[test]
fn random_output_is_refused_unless_it_is_create_only() {
    let repo = Repo::empty();
    repo.service("web", "chart: own\n");
    let password = r#"{{ (lookup "v1" "Secret" "default" "a").data | default (randAlphaNum 24) | quote }}"#;
    repo.chart("own", &config_map("a", "", password));
    repo.run("verify").exits(1).says(&["ConfigMap/a differs between two renderings, at `data.key`"]);
    repo.chart("own", &config_map("a", "annotations: {fitout.dev/create-only: 'true'}", password));
    repo.run("verify").exits(0);
}

#[test]
fn hooks_are_refused_by_name() {
    let repo = Repo::empty();
    repo.service("web", "chart: own\n");
    repo.chart("own", &config_map("migrate", "annotations: {helm.sh/hook: pre-install}", "x"));
    let run = repo.run("template").exits(1).says(&["ConfigMap/migrate is a Helm hook (pre-install)", "all.yaml:6:"]);
    assert_eq!(run.out, "");
}

#[test]
fn shipcats_owner_reference_is_dropped_and_others_stay() {
    let repo = Repo::empty();
    repo.service("web", "chart: own\n");
    let owned = |name, others| config_map(name, &format!("ownerReferences: [{{kind: ShipcatManifest}}{others}]"), "x");
    repo.chart("own", &format!("{}---\n{}", owned("a", ""), owned("b", ", {kind: Other}")));
    assert_eq!(repo.object("ConfigMap", "a")["metadata"].get("ownerReferences"), None);
    assert_eq!(repo.object("ConfigMap", "b")["metadata"]["ownerReferences"], serde_json::json!([{ "kind": "Other" }]));
}
