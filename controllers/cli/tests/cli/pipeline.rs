//! The workflow in `docs/tasks/pipeline.md`, run step by step under the Role on that page.

use std::path::Path;

use fitout_testkit::programs::search_path;
use fitout_testkit::{Manifests, Value, Vault, items, scratch_dir, yaml};

use crate::fixture::Run;
use crate::site::{Receiver, Site};
use crate::walkthrough::blocks;

struct Runner<'a> {
    site: &'a Site,
    workflow: Value,
    secrets: [(&'static str, String); 2],
}

impl Runner<'_> {
    /// The result of the last step, or of the one that failed.
    async fn run(&self, job: &str, commit: &str) -> Run {
        let (folder, Site { hub, repo, .. }) = (scratch_dir(), self.site);
        let (job, checkout) = (&self.workflow["jobs"][job], folder.path().join("checkout"));
        let fitout = Path::new(env!("CARGO_BIN_EXE_fitout")).parent().unwrap().to_owned();
        let path = std::env::join_paths([fitout].into_iter().chain(std::env::split_paths(&search_path()))).unwrap();
        let mut last = None;
        for step in items(job, "/steps") {
            let Some(script) = step["run"].as_str() else {
                assert_eq!(step["with"]["fetch-depth"], 0);
                repo.git(&repo.path(""), &format!("clone -q . {}", checkout.display()));
                repo.git(&checkout, &format!("checkout -q {commit}"));
                continue;
            };
            let mut shell = hub.command("bash");
            shell.env_clear().env("PATH", &path).env("HOME", repo.outside("")).env("RUNNER_TEMP", folder.path());
            for (name, value) in [&self.workflow, job, step].iter().filter_map(|it| it["env"].as_object()).flatten() {
                let fill = |text: String, (key, secret): &(_, String)| {
                    text.replace(&format!("${{{{ secrets.{key} }}}}"), secret)
                };
                shell.env(name, self.secrets.iter().fold(value.as_str().unwrap().to_owned(), fill));
            }
            if last.insert(Run::of_async(shell.args(["-e", "-c", script]).current_dir(&checkout)).await).code != 0 {
                break;
            }
        }
        last.unwrap()
    }
}

#[tokio::test]
async fn the_documented_pipeline_is_audited_and_is_safe_twice_over_and_out_of_order() {
    let (site, vault, receiver) = tokio::join!(Site::start(), Vault::start(), Receiver::start());
    let (_policies, Site { hub, ns, repo, .. }) = (site.with_policies(&vault).await, &site);
    let [account, workflow] = blocks(include_str!("../../../../docs/tasks/pipeline.md"), "yaml")[..] else {
        panic!("two")
    };
    let role = account.objects().into_iter().find(|object| object["kind"] == "Role").unwrap();
    let kubeconfig = hub.namespaced_service_account(ns, "pipeline", role["rules"].clone()).await;
    vault.put_secret("dev/shipcat/WEBHOOK_AUDIT_TOKEN", "t0k").await;
    vault.put_policy("audit", r#"path "secret/data/dev/shipcat/*" { capabilities = ["read"] }"#).await;
    let secrets = [("KUBECONFIG", kubeconfig.to_string()), ("VAULT_TOKEN", String::new())];
    let mut runner = Runner { site: &site, workflow: yaml(workflow), secrets };
    let commit = |teams: &str| {
        repo.write("teams.yml", format!("squads:\n  platform: {{github: {{team: p, admins: staff}}}}\n  {teams}\n"));
        repo.commit(&repo.path(""));
        repo.git(&repo.path(""), "rev-parse HEAD")
    };
    site.configure(&format!("webhooks: [{{name: audit, url: '{}', token: IN_VAULT}}]", receiver.url));
    ["web", "old"].iter().for_each(|name| site.service(name, ""));
    let first = commit("guests: {github: {team: g, admins: revoked}}");
    site.remove("old");
    site.service("new", "");
    repo.replace("services/web/manifest.yml", "1.0.0", "2.0.0");
    let second = commit("guests: {github: {team: g, admins: granted}}");

    runner.run("check", &first).await.exits(0);
    runner.run("apply", &first).await.exits(1).says(&["could not be audited", "VAULT_TOKEN is not set"]);
    assert!(hub.names("Region", ns).await.is_empty());

    runner.secrets[1].1 = vault.token(&["audit"]).await;
    runner.run("apply", &first).await.exits(0);
    assert!(vault.team("revoked").await.is_some());
    assert_eq!(receiver.deliveries.lock()[0].1, "Bearer t0k");
    assert_eq!(receiver.audit().last().unwrap(), "reconciliation COMPLETED");
    for (commit, code) in [(&second, 0), (&first, 1), (&first, 1), (&second, 0)] {
        runner.run("apply", commit).await.exits(code);
        let versions = [site.version_of("web").await, site.version_of("new").await, site.version_of("old").await];
        assert_eq!(versions, [Some("2.0.0".into()), Some("1.0.0".into()), None]);
        assert_eq!((vault.team("revoked").await, vault.team("granted").await), (None, Some("dev-granted".into())));
    }
}
