//! The manual's pages, run as they are written.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use fitout_testkit::programs::{search_path, workspace_binary};
use fitout_testkit::{Cluster, Controller, Manifests, Vault, hub, json, scratch_dir};

use crate::fixture::Run;
use crate::site::{Site, with_pods};

pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

/// A line `…` stands for any lines.
fn matches(expected: &[&str], found: &[&str]) -> bool {
    match expected.split_first() {
        None => found.is_empty(),
        Some((&"…", rest)) => (0..=found.len()).any(|skipped| matches(rest, &found[skipped..])),
        Some((line, rest)) => found.first() == Some(line) && matches(rest, &found[1..]),
    }
}

/// The test programs, after the command under test.
pub fn path_with_fitout() -> OsString {
    let fitout = Path::new(env!("CARGO_BIN_EXE_fitout")).parent().unwrap().to_owned();
    std::env::join_paths([fitout].into_iter().chain(std::env::split_paths(&search_path()))).unwrap()
}

/// Has `run` run each command in a page's `console` blocks, and expects what the page shows.
pub async fn play(page: &str, hub: &Cluster, run: impl AsyncFn(&mut Command) -> Run) {
    let session = blocks(page, "console").concat();
    let steps: Vec<_> = session.strip_prefix("$ ").unwrap().split("\n$ ").collect();
    assert!(steps.len() >= 8);
    for step in steps {
        let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
        let code = line.split_once("# exits with ").map_or(0, |(_, code)| code.parse().unwrap());
        let mut shell = hub.command("sh");
        shell.args(["-c", &format!("exec 2>&1; {line}")]).env("PATH", path_with_fitout());
        let output = run(&mut shell).await.exits(code).out;
        let [expected, found] = [expected, &output].map(|text| Vec::from_iter(text.lines().map(str::trim_end)));
        assert!(matches(&expected, &found), "$ {line}\n{output}");
    }
}

#[tokio::test]
async fn the_walk_through_does_what_it_shows() {
    let (hub, folder) = (hub().await, scratch_dir());
    hub.create_namespace("fitout-system").await;
    let builder = Controller::builder(workspace_binary("fitout-region"), hub, "fitout-system");
    let _controller = builder.flag("--leader-elect", true).start().await;
    let (kubeconfig, repo) = (folder.path().join("kubeconfig"), folder.path().join("repo"));
    std::fs::write(&kubeconfig, hub.kubeconfig().to_json().to_string().replace("\"test\"", "\"dev\"")).unwrap();
    std::fs::create_dir(&repo).unwrap();

    let run = async |shell: &mut Command| {
        with_pods(hub, "default", Run::of_async(shell.current_dir(&repo).env("KUBECONFIG", &kubeconfig))).await
    };
    play(include_str!("../../../../docs/tasks/regions.md"), hub, run).await;
}

#[tokio::test]
async fn the_pipelines_role_is_enough_to_apply_and_gives_no_secret() {
    let (site, vault) = tokio::join!(Site::start(), Vault::start());
    let Site { hub, ns, repo, .. } = &site;
    let _policies = Controller::start(workspace_binary("fitout-vault-policy"), hub, ns).await;
    site.use_vault(&vault).await;
    let objects = blocks(include_str!("../../../../docs/tasks/pipeline.md"), "yaml")[0].objects();
    let role = objects.iter().find(|object| object["kind"] == "Role").unwrap();
    let pipeline = Cluster::connect(hub.namespaced_service_account(ns, "pipeline", role["rules"].clone()).await);
    let run = async |args: &str| Run::of_async(repo.command(args).env("KUBECONFIG", pipeline.kubeconfig_path())).await;

    ["a", "b"].iter().for_each(|name| site.service(name, ""));
    run("apply").await.exits(0);
    site.remove("b");
    repo.replace("services/a/manifest.yml", "1.0.0", "1.1.0");
    run("apply").await.exits(0);
    assert_eq!((site.version_of("a").await.as_deref(), site.version_of("b").await), (Some("1.1.0"), None));
    run("vault --kv-version 2").await.exits(0);
    assert!(vault.policy("dev-platform-admins").await.is_some());
    let status = run(&format!("status -n {ns} -o json")).await.exits(0).json();
    assert!(status.as_array().unwrap().iter().any(|row| row["name"] == "dev-a" && row["ready"] == json!(true)));
    let secret = pipeline.get_path(&format!("/api/v1/namespaces/{ns}/secrets/vault-token")).await;
    assert_eq!(secret.unwrap_err().code, 403);
}
