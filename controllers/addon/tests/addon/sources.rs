//! Where charts come from. Most of these use an Addon that only resolves its source, so that no Helm runs.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_sdk::ContentId;
use fitout_testkit::*;
use flate2::{Compression, write::GzEncoder};

use crate::lab::*;

impl Lab {
    /// Applies the Addon that a roll-out would make for this source.
    pub async fn resolver(&self, name: &str, spec: Value) {
        let metadata = json!({"name": name, "annotations": {"fitout.dev/resolve-only": "true"}});
        let addon = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": metadata, "spec": spec});
        self.hub.apply(self.ns, addon).await;
    }

    /// Returns the digest of what it stored.
    pub async fn resolves(&self, name: &str, spec: Value) -> String {
        self.resolver(name, spec).await;
        text(&self.ready(name).await, "/status/resolved/content/0").into()
    }

    pub async fn refuses(&self, name: &str, spec: Value, reason: &str, parts: &[&str]) -> String {
        self.resolver(name, spec).await;
        let message = self.not_ready(name, reason).await;
        assert_mentions(&message, parts);
        self.remove(name).await;
        message
    }
}

fn chart(repository: &str, version: &str, secret: &str) -> Value {
    let mut chart = json!({"repository": repository, "name": "sample", "version": version});
    if !secret.is_empty() {
        chart["secretRef"] = json!({"name": secret});
    }
    json!({"chart": chart})
}

fn with(mut spec: Value, field: &str, value: impl Into<Value>) -> Value {
    spec["chart"][field] = value.into();
    spec
}

fn sample(version: &str) -> (impl Sized, std::path::PathBuf) {
    let folder = scratch_dir();
    let chart = write_chart(folder.path(), version, &[("templates/a.yaml", &config_map("a", &["k: v"]))]);
    (folder, chart)
}

fn index(url: &str, digest: &str) -> Reply {
    Reply::ok(json!({"entries": {"sample": [{"version": "1.0.0", "urls": [url], "digest": digest}]}}).to_string())
}

fn has_login(server: &ChartRepository) -> bool {
    server.requests().iter().any(|request| request.headers.contains_key("authorization"))
}

#[tokio::test]
async fn a_repository_is_reached_with_the_secrets_that_people_have_and_each_slip_is_named() {
    const PASSWORD: &str = "pa55:wörd \"quoted\"";
    let (lab, repository) = tokio::join!(Lab::start("logins"), ChartRepository::start());
    let (url, ca, host) = (repository.url(), repository.ca(), repository.url().replace("https://", ""));
    let package = repository.publish(&sample("v1.0.0").1).await;
    repository.require_login("reader", PASSWORD);
    let docker = json!({"auths": {format!("https://{host}/v1/"): {"auth": BASE64_STANDARD.encode(format!("reader:{PASSWORD}"))}}});
    let saved_on_windows = format!("\u{feff}{PASSWORD}\r\n");
    let secrets: [(&str, &[(&str, &str)]); 6] = [
        ("basic", &[("username", "reader\n"), ("password", &saved_on_windows), ("ca.crt", &ca.replace('\n', "\r\n"))]),
        ("docker", &[(".dockerconfigjson", &docker.to_string()), ("ca.crt", &ca)]),
        ("wrong", &[("username", "reader"), ("password", "not-the-password"), ("ca.crt", &ca)]),
        ("no-login", &[("ca.crt", &ca)]),
        ("no-ca", &[("username", "reader"), ("password", PASSWORD)]),
        ("misspelt", &[("user", "reader"), ("pass", PASSWORD)]),
    ];
    for (name, data) in secrets {
        lab.hub.apply_secret(lab.ns, name, data).await;
    }

    let good = chart(&url, "1.0.0", "basic");
    let content = lab.resolves("basic", good.clone()).await;
    let pinned = with(chart(&format!("{url}/"), "v1.0.0", "docker"), "digest", ContentId::of(&package).to_string());
    assert_eq!(lab.resolves("docker", pinned).await, content);

    let other = ContentId::of(b"other").to_string();
    let slips: [(Value, &str, &[&str]); 12] = [
        // The chart is in the store by now, and that helps nobody without a login.
        (chart(&url, "1.0.0", "wrong"), "SourceDenied", &["401", "Secret wrong"]),
        (chart(&url, "1.0.0", "no-login"), "SourceDenied", &["Secret no-login has no login for"]),
        (chart(&url, "1.0.0", "no-ca"), "SourceUnreachable", &["certificate", "ca.crt"]),
        (chart(&url, "1.0.0", "misspelt"), "InvalidSpec", &["its keys: pass, user"]),
        (chart(&url, "1.0.0", "absent"), "SecretNotFound", &["absent"]),
        (chart(&url, "2.0.0", "basic"), "SourceNotFound", &["chart sample 2.0.0", "it has: v1.0.0"]),
        (with(good.clone(), "name", "smaple"), "SourceNotFound", &["no such chart (it has: sample)"]),
        (with(good.clone(), "digest", other), "DigestMismatch", &["chart.digest says"]),
        (chart(&format!("{url}/charts"), "1.0.0", "basic"), "SourceNotFound", &["/charts/index.yaml answered 404"]),
        (chart(&url, "^1.0", "basic"), "InvalidSpec", &["not one exact version"]),
        (chart(&format!("http://{host}"), "1.0.0", "basic"), "InvalidSpec", &["chart.insecure"]),
        (chart(&format!("https://me:in-the-url@{host}"), "1.0.0", ""), "InvalidSpec", &["chart.secretRef"]),
    ];
    let mut said = String::new();
    for (at, (spec, reason, parts)) in slips.into_iter().enumerate() {
        said += &lab.refuses(&format!("slip-{at}"), spec, reason, parts).await;
    }
    said += &lab.controller.logs();
    assert!(["pa55", "not-the-password", "in-the-url"].iter().all(|secret| !said.contains(secret)), "{said}");
}

#[tokio::test]
async fn a_login_follows_neither_a_redirect_nor_an_index_to_another_host() {
    let lab = Lab::start("redirects").await;
    let (store, secure) = (&lab.repository, ChartRepository::start().await);
    let package = store.publish(&sample("1.0.0").1).await;
    let (digest, file) = (ContentId::of(&package).to_string(), format!("{}/sample-1.0.0.tgz", store.url()));
    store.reply("/hop", Reply::redirect(&file));
    let hop = Reply::redirect(&format!("{}/hop", store.url()));

    let front = ChartRepository::start_plain().await;
    front.require_login("reader", "front-password");
    lab.hub.apply(lab.ns, front.secret("login")).await;
    front.reply("/listed/index.yaml", index(&file, &digest));
    front.reply("/redirected/index.yaml", index("sample.tgz", &digest["sha256:".len()..]));
    front.reply("/redirected/sample.tgz", hop.clone());
    // A registry that hands out tokens, and its files through a store, as the public ones do.
    let challenge = format!("Bearer realm=\"{}/token\",service=\"test\"", front.url());
    let descriptor = |kind: &str| json!({"mediaType": format!("application/vnd.cncf.helm.{kind}"), "digest": digest, "size": package.len()});
    let manifest = json!({"schemaVersion": 2, "config": descriptor("config.v1+json"), "layers": [descriptor("chart.content.v1.tar+gzip")]});
    front.reply("/v2/", Reply::status(401).header("www-authenticate", &challenge));
    front.reply("/token", Reply::ok(r#"{"token": "minted"}"#));
    front.reply("/v2/charts/sample/manifests/1.0.0", Reply::ok(manifest.to_string()));
    front.reply(&format!("/v2/charts/sample/blobs/{digest}"), hop);
    let registry = front.url().replace("http:", "oci:") + "/charts";
    front.reply("/moved/index.yaml", index(&format!("{registry}/sample:1.0.0"), &digest));

    let repositories = ["listed", "redirected", "moved"].map(|path| format!("{}/{path}", front.url()));
    for (at, repository) in repositories.iter().chain([&registry]).enumerate() {
        lab.resolves(&format!("way-{at}"), with(chart(repository, "1.0.0", "login"), "insecure", true)).await;
    }
    assert_eq!(store.downloads(), 4);
    assert!(!has_login(store), "{:#?}", store.requests());
    let sent_to = |path: &str| {
        front.requests().into_iter().rfind(|it| it.path.contains(path)).unwrap().headers["authorization"].clone()
    };
    assert_eq!(sent_to("/token"), sent_to("/listed/index.yaml"));
    assert_eq!(sent_to("/blobs/"), "Bearer minted");

    lab.hub.apply(lab.ns, secure.secret("secure")).await;
    secure.reply("/index.yaml", index(&file, &digest));
    lab.refuses("downgrade", chart(&secure.url(), "1.0.0", "secure"), "SourceDenied", &["not HTTPS"]).await;
    assert_eq!(store.downloads(), 4);
}

#[tokio::test]
async fn what_a_repository_serves_is_checked() {
    let lab = Lab::start("served").await;
    let repository = &lab.repository;
    let package = repository.publish(&sample("1.0.0").1).await;
    let at = |path: &str| with(chart(&format!("{}/{path}", repository.url()), "1.0.0", ""), "insecure", true);
    let gzip = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };

    let entry = |version: &str, url: &str| {
        format!(
            "  - dependencies:\n    - {{name: x, version: 1.0.0}}\n    description: é\n    urls:\n    - {url}\n    version: {version}\n"
        )
    };
    let others = String::from_iter((0..2_000).map(|minor| entry(&format!("0.{minor}.0"), "no.tgz")));
    let large = format!(
        "\u{feff}entries:\n  other:\n{}  sample:\n{others}{}",
        entry("1.0.0", "no.tgz"),
        entry("1.0.0", "../sample-1.0.0.tgz")
    );
    repository.reply("/large/index.yaml", Reply::ok(gzip(large.replace('\n', "\r\n").as_bytes())));
    lab.resolves("large", at("large")).await;

    repository.reply("/replaced/index.yaml", index("../sample-1.0.0.tgz", &ContentId::of(b"earlier").to_string()));
    repository.reply("/page/index.yaml", Reply::ok("<!DOCTYPE html>\n<html>Sign in</html>"));
    repository.reply("/endless/index.yaml", Reply::ok(gzip(format!("entries: {}", "a".repeat(2 << 20)).as_bytes())));
    repository.reply("/busy/index.yaml", Reply::status(503));
    for (path, served) in [("cut", package[..package.len() - 4].to_vec()), ("huge", vec![0; 17 << 20])] {
        repository.reply(&format!("/{path}/index.yaml"), index("sample.tgz", ""));
        repository.reply(&format!("/{path}/sample.tgz"), Reply::ok(served));
    }
    let faults = [
        ("replaced", "DigestMismatch", "index.yaml says"),
        ("page", "InvalidSource", "helm repo add"),
        ("endless", "LimitExceeded", "a value past 1 MiB"),
        ("busy", "SourceUnreachable", "503"),
        ("cut", "InvalidSource", "cut short"),
        ("huge", "LimitExceeded", "larger than 16 MiB"),
    ];
    for (path, reason, part) in faults {
        lab.refuses(path, at(path), reason, &[part]).await;
    }
}

#[tokio::test]
async fn a_chart_is_installed_from_a_real_registry_and_outlasts_it() {
    let (mut lab, registry) = tokio::join!(Lab::start("registry"), Registry::start());
    let folder = scratch_dir();
    let template = config_map("settings", &["is: {{ .Values.is }}"]);
    let digest =
        registry.publish(&write_chart(folder.path(), "1.0.0+build.7", &[("templates/a.yaml", &template)])).await;
    lab.hub.apply(lab.ns, registry.secret("login")).await;
    let wrong = [("username", Registry::USER), ("password", "wrong-password"), ("ca.crt", &registry.ca())];
    lab.hub.apply_secret(lab.ns, "wrong", &wrong).await;

    let url = registry.url();
    let good = with(chart(&url, "1.0.0+build.7", "login"), "digest", digest)["chart"].take();
    lab.settle("app", "", json!({"chart": good, "values": {"is": "first"}})).await;
    assert_eq!(lab.data("settings").await["is"], "first");
    lab.refuses("wrong", chart(&url, "1.0.0+build.7", "wrong"), "SourceDenied", &["401", "Secret wrong"]).await;
    lab.refuses("missing", chart(&url, "2.0.0", "login"), "SourceNotFound", &["manifests/2.0.0"]).await;
    assert_eq!(registry.downloads(), 1);

    registry.set_down(true);
    lab.restart().await;
    lab.settle("app", "", json!({"chart": good, "values": {"is": "second"}})).await;
    assert_eq!(lab.data("settings").await["is"], "second");
    lab.refuses("down", chart(&url, "3.0.0", "login"), "SourceUnreachable", &["no answer from"]).await;
}
