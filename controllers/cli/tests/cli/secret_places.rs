//! What the hub stores of a service: no secret, no file that Helm ignores, and all that a restore needs.

use fitout_cli::repo::Repository;
use fitout_testkit::{json, programs, run};

use crate::fixture::{Repo, config_map};
use crate::site::{SERVICE, Site};

#[tokio::test]
async fn a_chart_holds_the_files_that_helm_packs() {
    let repo = Repo::empty();
    repo.service("web", "chart: own\n");
    repo.chart("own", &config_map("a", "", "x"));
    repo.write("charts/own/.helmignore", "# a comment\n.env\n*.ke[x-y]\nlocal/\n/top\n files/*.tmp \n\\#*\n[^a-z]x\n");
    let files =
        ".env files/.env a.key local/a files/local top files/top files/a.tmp files/b/a.tmp #a 1x ax templates/.a";
    files.split(' ').for_each(|file| repo.write(&format!("charts/own/{file}"), ""));

    let mut helm = std::process::Command::new(programs::find("helm"));
    let packed = run(helm.arg("package").arg(repo.path("charts/own")).arg("-d").arg(repo.outside(""))).await;
    assert!(packed.status.success(), "{}", packed.stderr);
    let listing = run(std::process::Command::new("tar").arg("-tf").arg(repo.outside("own-1.0.0.tgz"))).await.stdout;
    let mut helms: Vec<_> = listing.lines().map(|line| line.trim_start_matches("own/")).collect();
    helms.sort_unstable();

    let model = Repository::open(&repo.path("")).unwrap();
    let service = model.load(model.config.region(None).unwrap(), &[], None).unwrap().services.remove(0);
    assert_eq!(Vec::from_iter(model.chart(&service).unwrap().chart.files().keys()), helms);
    assert!(helms.contains(&"files/top") && !helms.contains(&".env"));

    repo.write("charts/own/.helmignore", "a\n**/.env\n");
    repo.run("verify").exits(1).says(&["charts/own/.helmignore:2:"]);
}

#[tokio::test]
async fn a_secret_that_is_written_in_the_repository_is_not_stored() {
    let site = Site::start().await;
    site.service("file", "secretFiles: {a: pl4nted0}\n");
    site.service("marked", "env: {A: \"{{ 'pl4nted' | as_secret }}\"}\n");
    site.service("mixed", "env: {K: IN_VAULT, A: \"{{ env.K }}:{{ 'pl4nted' | as_secret }}\"}\n");
    site.service("plain", "env: {B: pl4nted}\nworkers: [{name: w, env: {A: '{{ env.B | as_secret }}'}}]\n");
    for command in ["verify", "apply"] {
        let places =
            ["file/manifest.yml:6:", "marked/manifest.yml:6:", "mixed/manifest.yml:6:", "plain/manifest.yml:7:"];
        let run = site.run(command).await.exits(1).says(&places).says(&["is marked secret"]);
        assert!(!(run.out + &run.err).contains("pl4nted"));
    }
    assert!(site.hub.names(SERVICE, site.ns).await.is_empty());
}

#[test]
fn a_chart_may_put_a_secret_only_in_a_secret() {
    let repo = Repo::empty();
    let env = "env: {KEY: IN_VAULT, URL: '{{ env.KEY | as_secret }}/a'}\n";
    repo.service("web", env);
    repo.run("verify").exits(0);
    repo.service("web", &format!("chart: own\n{env}"));
    repo.chart("own", &config_map("a", "", "{{ quote .Values.secrets.URL }}"));
    repo.run("verify").exits(1).says(&["ConfigMap/a would hold the secret `KEY`"]);
}

#[tokio::test]
async fn a_chart_sees_one_uid_through_an_upgrade_and_a_restore() {
    let mut site = Site::start().await;
    let (hub, ns) = (site.hub, site.ns);
    site.repo.chart("map", &config_map("web", "", "{{ quote .Values.uid }}"));
    site.service("web", "");
    site.run("apply").await.exits(0);

    // As the first release wrote it.
    let old = hub.patch(SERVICE, ns, "dev-web", json!({"spec": {"uid": null}})).await;
    let rendered = hub.wait_for("ConfigMap", ns, "web", |map| map["data"]["key"] == old["metadata"]["uid"]).await;
    site.run("apply").await.exits(0);
    site.controller.terminate().await;
    hub.restore_from_backup(SERVICE, ns, "dev-web").await;
    site.controller.restart().await;
    assert_ne!(hub.wait_ready(SERVICE, ns, "dev-web").await["metadata"]["uid"], old["metadata"]["uid"]);
    site.run("apply").await.exits(0);
    assert_eq!(hub.get("ConfigMap", ns, "web").await.unwrap(), rendered);
}
