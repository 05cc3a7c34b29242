use serde_json::json;

use crate::fixture::Repo;

fn committed() -> Repo {
    let repo = Repo::starter();
    repo.service("web", "env: {KEY: IN_VAULT, SAME: '{{ \"pl4nted\" | as_secret }}'}\n");
    repo.write(".gitattributes", "services/web export-ignore\n");
    repo.commit(&repo.path(""));
    repo
}

fn changes(repo: &Repo, args: &str, code: i32) -> Vec<String> {
    let report = repo.run(&format!("diff --base main -o json {args}")).exits(code).json();
    let describe =
        |change: &serde_json::Value| ["action", "kind", "name"].map(|key| change[key].as_str().unwrap()).join(" ");
    report["changes"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_comment_is_no_difference() {
    let repo = committed();
    repo.replace("charts/base/values.yaml", "# As in", "# Just as in");
    assert_eq!(repo.run("diff --base main").exits(0).says(&["No differences from main in dev"]).out, "");
}

#[test]
fn additions_changes_and_deletions_are_shown() {
    let repo = committed();
    repo.service("new", "");
    repo.write("services/hello/dev.yml", "replicaCount: 3\n");
    std::fs::remove_dir_all(repo.path("services/web")).unwrap();
    let status = repo.git(&repo.path(""), "status --porcelain");
    let run = repo.run("diff --base main").exits(1).says(&["2 to add, 1 to change, 3 to delete, in 3 services"]);
    assert!(
        run.out.contains("hello: change Deployment/hello") && run.out.contains("\n-  replicas: 1\n+  replicas: 3\n")
    );
    assert_eq!(
        changes(&repo, "web", 1),
        ["delete Deployment web", "delete Secret web-secrets", "delete ServiceAccount web"]
    );
    assert_eq!(repo.git(&repo.path(""), "status --porcelain"), status);
}

#[test]
fn a_secret_shows_which_key_changed_and_no_value() {
    let repo = committed();
    repo.write("services/web/dev.yml", "vault: {name: other}\n");
    let out = repo.run("diff --base main").exits(1).out.replace('"', "");
    assert!(out.contains("-  KEY: *** (before)\n+  KEY: *** (after)\n   SAME: ***\n"), "{out}");
    assert!(!out.contains("cGw0bnRlZA"));
}

#[test]
fn a_broken_service_is_an_error_and_not_a_deletion() {
    let repo = committed();
    repo.service("web", "httpPort: none\n");
    repo.write("services/hello/dev.yml", "");
    assert_eq!(changes(&repo, "", 2), ["change Deployment hello"]);
}

#[test]
fn mending_a_broken_base_is_no_error() {
    let repo = Repo::empty();
    repo.service("web", "httpPort: none\n");
    repo.commit(&repo.path(""));
    repo.service("web", "");
    repo.run("diff --base main").exits(1).says(&["warning: web: at main:"]);
}

#[test]
fn the_repository_may_be_a_folder_of_the_git_repository_and_new_in_it() {
    let repo = Repo::starter();
    repo.git(&repo.outside(""), "init -q -b main");
    repo.git(&repo.outside(""), "commit -q --allow-empty -m start");
    assert_eq!(repo.run("diff --base main -o json").exits(1).json()["changes"][0]["action"], json!("add"));
    repo.commit(&repo.outside(""));
    repo.run("diff --base main").exits(0);
}

#[test]
fn an_unknown_revision_is_an_error() {
    let repo = committed();
    repo.run("diff --base nowhere").exits(2).says(&["there is no Git revision `nowhere`", "git fetch"]);
    repo.run("diff --base=--all").exits(2).says(&["there is no Git revision"]);
}
