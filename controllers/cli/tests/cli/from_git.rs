//! "Run the fleet from Git", as it is written.

use std::fs;
use std::process::Command;

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{Controller, GitServer, hub, items, json, scratch_dir, second_target, target, text, yaml};

use crate::fixture::Run;
use crate::walkthrough::{blocks, path_with_fitout, play};

#[tokio::test]
async fn running_the_fleet_from_git_does_what_the_page_shows() {
    let (hub, east, west, server) = tokio::join!(hub(), target(), second_target(), GitServer::start());
    let (ns, home) = (hub.namespace("from-git").await, scratch_dir());
    let page = include_str!("../../../../docs/tasks/run-the-fleet-from-git.md")
        .replace("fitout-system", ns)
        .replace("https://git.example/platform.git", &server.url())
        .replace("interval: 1m", "interval: 1s");
    let [settings, rollout, root, pin] = blocks(&page, "yaml")[..] else { panic!("three files and a workflow step") };
    let (clone, roots) = (home.path().join("clone"), home.path().join("roots.pem"));
    let files = [
        ("clone/addons/logging/settings.yaml", settings),
        ("clone/fleet/logging.yaml", rollout),
        ("fleet.yaml", root),
        ("token", &format!("{}\n", GitServer::TOKEN)),
        ("roots.pem", &server.ca()),
        (".gitconfig", "[user]\nname = Test\nemail = test@example.com\n"),
    ];
    for (name, content) in files {
        fs::create_dir_all(home.path().join(name).parent().unwrap()).unwrap();
        fs::write(home.path().join(name), content).unwrap();
    }

    let start =
        |name| Controller::builder(workspace_binary(name), hub, ns).env("SSL_CERT_FILE", roots.display()).start();
    let (addons, _fleet) = (start("fitout-addon").await, start("fitout-fleet").await);
    for (name, cluster, ring) in [("east", east, "canary"), ("west", west, "main")] {
        addons.register_target(name, cluster).await;
        hub.patch("TargetCluster", ns, name, json!({"metadata": {"labels": {"tier": "prod", "ring": ring}}})).await;
    }
    let run = async |shell: &mut Command| {
        Run::of_async(shell.current_dir(&clone).env("HOME", home.path()).env("SSL_CERT_FILE", &roots)).await
    };
    let shell = |script: &str| {
        let mut shell = hub.command("sh");
        shell.args(["-ec", script]).env("PATH", path_with_fitout());
        shell
    };
    run(&mut shell(&format!("git init -q; git remote add origin '{}'", server.folder().display()))).await.exits(0);

    play(&page, hub, &run).await;
    for cluster in [east, west] {
        cluster.wait_for("ConfigMap", "logging", "logging", |map| map["data"]["level"] == "info").await;
    }

    let propose = "sed -i s/debug/trace/ addons/logging/settings.yaml; git commit -qam Trace; \
                   git push -q origin HEAD:refs/pull/1/merge; git rev-parse HEAD";
    let commit = run(&mut shell(propose)).await.exits(0).out;
    let preview = include_str!("../../../../docs/tasks/preview.md").replace("fitout-system", ns);
    let (workflow, summary) = (yaml(blocks(&preview, "yaml")[1]), home.path().join("summary"));
    let pin = yaml(&format!("steps:\n{pin}"));
    let steps =
        [items(&workflow, "/jobs/verify/steps"), items(&pin, "/steps"), items(&workflow, "/jobs/preview/steps")];
    for step in steps.into_iter().flatten().filter(|step| step["run"].is_string()) {
        let mut step = shell(text(step, "/run"));
        step.env_remove("KUBECONFIG").env("CONTENT", hub.kubeconfig().to_json().to_string());
        step.env("GITHUB_SHA", commit.trim()).env("GITHUB_STEP_SUMMARY", &summary).env("RUNNER_TEMP", home.path());
        run(&mut step).await.exits(0);
    }
    let summary = fs::read_to_string(summary).unwrap();
    assert!(summary.contains("+  level: trace") && !summary.contains(GitServer::TOKEN), "{summary}");
}
