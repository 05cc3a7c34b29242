use base64::{Engine, prelude::BASE64_STANDARD};
use fitout_testkit::{Value, Vault, eventually, json, programs, scratch_dir};

use crate::fixture::{Run, config_map};
use crate::site::{Receiver, SERVICE, Site, with_pods};

const SPY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/spy/helm");
/// As YAML it is an alias, which a parser's error would quote without its first character.
const PLANTED: [&str; 2] = ["*pl4nted-one", "*pl4nted-two"];

#[track_caller]
fn assert_clean(what: &str, text: &str) {
    let encoded = ["*pl4nted-", "pl4nted-", "l4nted-"].map(|tail| BASE64_STANDARD.encode(tail)[..8].to_owned());
    assert!(!text.to_lowercase().contains("pl4n") && !encoded.iter().any(|form| text.contains(form)), "{what}: {text}");
}

#[tokio::test]
async fn a_secret_reaches_its_service_and_shows_nowhere_else_whatever_fails() {
    let (folder, temporary) = (scratch_dir(), scratch_dir());
    let log = folder.path().join("log");
    let links = [("helm", SPY.into()), ("real", programs::find("helm")), ("temporary", temporary.path().into())];
    links.iter().for_each(|(name, to)| std::os::unix::fs::symlink(to, folder.path().join(name)).unwrap());
    let spy = folder.path().display();
    let spied = Site::with("fitout-region", |builder| {
        let builder =
            builder.flag("--helm", format!("{spy}/helm")).flag("--vault-poll-interval", 2).env("RUST_LOG", "debug");
        builder.env("TMPDIR", temporary.path().display())
    });
    let (site, vault, receiver) = tokio::join!(spied, Vault::start(), Receiver::start());
    let Site { hub, ns, repo, controller } = &site;
    site.use_vault(&vault).await;
    vault.put_secret("dev/web/KEY", PLANTED[0]).await;
    vault.put_secret("dev/shipcat/WEBHOOK_AUDIT_TOKEN", "audit-token").await;
    let url = &receiver.url;
    site.configure(&format!(
        "webhooks: [{{name: audit, url: '{url}', token: IN_VAULT}}, {{name: slack, url: '{url}'}}]"
    ));
    let fitout = async |args: &str| {
        let mut command = site.command(args);
        let path = format!("{spy}:{}", programs::search_path().display());
        let run = Run::of_async(
            command.env("TMPDIR", temporary.path()).env("PATH", path).env("VAULT_TOKEN", vault.root_token()),
        )
        .await;
        assert_clean(args, &format!("{}{}", run.out, run.err));
        run
    };
    let hostile = |name: &str, template: &str| {
        repo.chart(name, template);
        repo.service(name, &format!("chart: {name}\nversion: 1.0.0\nvault: {{name: web}}\nenv: {{KEY: IN_VAULT}}\n"));
    };

    repo.service("web", "version: 1.0.0\nenv: {KEY: IN_VAULT, URL: 'db://{{ env.KEY }}'}\n");
    hostile("loud", &config_map("loud", "", "{{ .Values.secrets.KEY | upper | quote }}"));
    site.run("diff").await.exits(2).says(&["VAULT_TOKEN is not set"]);
    fitout("diff").await.exits(1);
    with_pods(hub, ns, fitout("apply")).await.exits(0);
    assert_eq!(hub.secret_value(ns, "web-secrets", "URL").await, format!("db://{}", PLANTED[0]));
    assert_eq!(receiver.deliveries.lock()[0].1, "Bearer audit-token");
    fitout("diff").await.exits(0);

    // A rotation shows in the diff by its key, and then rolls the pods.
    let pods = async || hub.get("Deployment", ns, "web").await.unwrap()["spec"]["template"].take();
    let before = pods().await;
    hub.patch("Region", ns, "dev", json!({"spec": {"suspend": true}})).await;
    for name in ["dev-web", "dev-loud"] {
        hub.wait_not_ready(SERVICE, ns, name, "Suspended").await;
    }
    vault.put_secret("dev/web/KEY", PLANTED[1]).await;
    let diff = fitout("diff").await.exits(1).out.replace(['"', '\''], "");
    assert!(diff.contains("-  KEY: *** (before)") && diff.contains("+  key: *** (after)"), "{diff}");
    hub.patch("Region", ns, "dev", json!({"spec": {"suspend": null}})).await;
    eventually("the pods to be replaced", async || pods().await != before).await;
    assert_eq!(hub.secret_value(ns, "web-secrets", "KEY").await, PLANTED[1]);
    hub.wait_for("ConfigMap", ns, "loud", |map| map["data"]["key"] == PLANTED[1].to_uppercase()).await;

    // What is running holds a secret that the repository no longer names.
    repo.service("loud", "chart: map\nversion: 1.0.0\n");
    fitout("diff loud").await.exits(1);

    let unless_stub = "{{ if not (hasPrefix \"stub\" .Values.secrets.KEY) }}";
    hostile("alias", &config_map("alias", "", "{{ .Values.secrets.KEY }}"));
    hostile("fails", &format!("{unless_stub}{{{{ fail (trunc 7 .Values.secrets.KEY) }}}}{{{{ end }}}}"));
    hostile(
        "label",
        &config_map("label", "namespace: {{ .Values.namespace }}", "a")
            .replace("{{ .Values.name }}", "{{ .Values.secrets.KEY | upper | quote }}"),
    );
    hostile("name", &config_map("{{ .Values.secrets.KEY | replace \"/\" \"-\" | upper | quote }}", "", "a"));
    repo.service("file", "chart: map\nversion: 1.0.0\nvault: {name: web}\nsecretFiles: {KEY: IN_VAULT}\n");
    let failing = ["error: alias: ", "error: fails: ", "error: file: ", "error: label: ", "error: name: "];
    fitout("diff").await.exits(2).says(&failing);
    with_pods(hub, ns, fitout("apply")).await.exits(1).says(&failing).says(&["(Rejected)", "(RenderFailed)"]);
    fitout(&format!("status -n {ns}")).await.exits(0);

    // With Vault stopped, not even a new version goes out.
    let running = hub.get("Deployment", ns, "web").await;
    vault.take_down().await;
    repo.replace("services/web/manifest.yml", "1.0.0", "2.0.0");
    fitout("diff web").await.exits(2).says(&["no answer from Vault"]);
    fitout("apply web --no-wait").await.exits(1).says(&["could not be audited"]);
    repo.replace("fitout.yaml", "token: IN_VAULT", "token: audit-token");
    fitout("apply web --no-wait").await.exits(0);
    hub.wait_not_ready(SERVICE, ns, "dev-web", "VaultUnreachable").await;
    assert_eq!(hub.get("Deployment", ns, "web").await, running);

    for kind in ["Region", SERVICE, "Event"] {
        assert_clean(kind, &Value::from(hub.list(kind, ns).await).to_string());
    }
    assert_clean("the log", &(controller.logs() + &controller.metrics().await));
    assert_clean("the webhooks", &format!("{:?}", receiver.deliveries.lock()));
    let spied = std::fs::read_to_string(log).unwrap();
    assert!(spied.contains("--values=-") && spied.contains("kind: Deployment") && !spied.contains(vault.root_token()));
    assert_clean("helm's arguments, environment and files", &spied);
}
