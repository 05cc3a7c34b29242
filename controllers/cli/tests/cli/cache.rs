use std::fs;

use crate::fixture::{Repo, Run, config_map};

/// The services that `verify` had to render.
fn rendered(repo: &Repo, args: &str) -> Vec<String> {
    let report = repo.run(&format!("verify -o json {args}")).exits(0).json();
    let services = report["services"].as_object().unwrap().iter();
    services.filter(|(_, verdict)| verdict["cached"] == false).map(|(name, _)| name.clone()).collect()
}

#[test]
fn only_what_an_edit_reaches_is_rendered_again() {
    let repo = Repo::starter();
    repo.service("web", "");
    assert_eq!(rendered(&repo, ""), ["hello", "web"]);
    assert!(rendered(&repo, "").is_empty());
    repo.write("services/hello/index.html.j2", "new");
    assert_eq!(rendered(&repo, ""), ["hello"]);
    assert_eq!(rendered(&repo, "--tag 1.0.0"), ["web"]);
    assert_eq!(rendered(&repo, "--no-cache"), ["hello", "web"]);
    repo.replace("charts/base/templates/_metadata.tpl", "app.kubernetes.io/version", "version");
    repo.run("verify").exits(1).says(&["has no label"]);
}

#[test]
fn a_pass_with_skipped_kinds_is_not_remembered() {
    let repo = Repo::empty();
    repo.service("web", "chart: own\n");
    repo.chart("own", &config_map("a", "", "x").replace("ConfigMap", "Role"));
    repo.run("verify --skip-kinds Role").exits(0);
    repo.run("verify").exits(1);
}

#[test]
fn renderings_that_may_agree_by_luck_are_not_remembered() {
    let repo = Repo::empty();
    repo.chart("dice", &config_map("a", "", "x{{ randInt 0 1 }}"));
    repo.chart("tpl", &config_map("b", "", "x{{ tpl .Values.text . }}"));
    repo.service("a", "chart: dice\n");
    repo.service("b", "chart: tpl\ntext: '{{randInt 0 1}}'\n");
    assert_eq!([rendered(&repo, ""), rendered(&repo, "")], [["a", "b"]; 2]);
}

#[test]
fn a_damaged_or_unusable_cache_is_only_slower() {
    let repo = Repo::starter();
    rendered(&repo, "");
    for entry in fs::read_dir(repo.outside(".cache/fitout/renderings-v1")).unwrap() {
        let path = entry.unwrap().path();
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("Hello", "Jello")).unwrap();
    }
    assert_eq!(rendered(&repo, ""), ["hello"]);
    Run::of(repo.command("verify").env("FITOUT_CACHE_DIR", repo.path("teams.yml"))).exits(0);
}
