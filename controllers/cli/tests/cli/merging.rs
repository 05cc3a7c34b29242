use serde_json::json;

use crate::fixture::Repo;

#[test]
fn later_layers_win_by_key_in_maps_and_whole_elsewhere() {
    let repo = Repo::empty();
    repo.replace("fitout.yaml", "  chart: base\n", "  env: {A: global, B: global, C: global, D: global, E: global}\n");
    repo.replace(
        "fitout.yaml",
        "  environment: dev\n",
        "  environment: test\n  defaults: {env: {B: region, C: region}}\n",
    );
    repo.service(
        "web",
        "env: {C: manifest, D: manifest}\nlabels: {a: b}\ncommand: [x]\nhttpPort: 1\nhealth: {wait: 1}\n",
    );
    repo.write(
        "services/web/test.yml",
        "env: {D: environment, E: environment, A: ~}\nhealth: {uri: /x}\nhttpPort: ~\n",
    );
    repo.write("services/web/dev.yml", "env: {E: file}\nlabels: []\ncommand: []\n");
    let values = repo.values("web");
    let env = json!({ "A": "global", "B": "region", "C": "manifest", "D": "environment", "E": "file" });
    assert_eq!(values["env"], json!({ "plain": env, "secrets": [] }));
    assert_eq!(values["health"], json!({ "uri": "/x", "wait": 30 }));
    assert_eq!((&values["httpPort"], &values["command"], values.get("labels")), (&json!(1), &json!([]), None));
    assert_eq!(values["image"], "registry.example.com/apps/web");
}

#[test]
fn scalars_keep_their_spelling() {
    let repo = Repo::empty();
    repo.replace("fitout.yaml", "  versioningScheme: GitShaOrSemver\n", "");
    repo.service(
        "web",
        "version: 1.10\nenv: {A: 1.10, B: off, C: 007, D: 1e3}\nother: {n: 3, tag: 1.10, flag: off, mode: 0644}\n",
    );
    let values = repo.values("web");
    assert_eq!(values["version"], "1.10");
    assert_eq!(values["env"]["plain"], json!({ "A": "1.10", "B": "off", "C": "007", "D": "1e3" }));
    assert_eq!(values["other"], json!({ "n": 3, "tag": "1.10", "flag": false, "mode": 420 }));
}

#[test]
fn only_enabled_services_that_list_the_region_are_in_it() {
    let repo = Repo::starter();
    repo.service("off", "disabled: true\n");
    repo.service("ext", "external: true\n");
    repo.service("away", "");
    repo.replace("services/away/manifest.yml", "[dev]", "[]");
    repo.write("services/away/dev.yml", "\tnever: read");
    assert_eq!(Vec::from_iter(repo.values("").as_object().unwrap().keys()), ["hello"]);
    repo.run("values off").exits(1).says(&["the service is disabled", "manifest.yml:4"]);
}

#[test]
fn a_tag_is_for_rolling_services_only() {
    let repo = Repo::starter();
    repo.service("web", "");
    assert_eq!(repo.values("web")["version"], "latest");
    let tagged = repo.values("--tag 2.0.0");
    assert_eq!((&tagged["web"]["version"], &tagged["hello"]["version"]), (&json!("2.0.0"), &json!("1.28.0")));
    repo.run(&format!("values --tag {}", "a1".repeat(20))).exits(0);
    repo.run("values --tag main").exits(1).says(&["--tag", "GitShaOrSemver"]);
}

#[test]
fn config_files_come_from_the_service_before_the_shared_folder() {
    let repo = Repo::empty();
    repo.service(
        "web",
        "env: {A: \"1\\n2\"}\nconfigs: {mount: /c, files: [{name: a.j2, dest: a}, {name: b.j2, dest: b}]}\n",
    );
    repo.write("services/web/a.j2", "{{ env.A | indent(spaces=4) }} {{ 1 < 2 }} {{ nothing | default(value='x') }}\n");
    repo.write("templates/a.j2", "shared");
    repo.write("templates/b.j2", "{{ [service, region, environment, cluster, namespace] | join(' ') }}");
    let files = &repo.values("web")["configs"]["files"];
    assert_eq!(files[0]["value"], "    1\n    2 true x\n");
    assert_eq!(files[1]["value"], "web dev dev dev default");
}
