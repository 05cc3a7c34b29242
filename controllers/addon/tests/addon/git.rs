//! An Addon that follows a real Git server.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::*;

use crate::lab::*;

#[derive(Clone, Copy)]
pub enum Transport {
    Https,
    Ssh,
}

impl Lab {
    /// Stores the server's Secret, and returns a `spec.git` that follows a folder of `main`.
    pub async fn git(&self, server: &GitServer, transport: Transport, path: &str) -> Value {
        let (url, secret) = match transport {
            Transport::Https => (server.url(), server.secret("git")),
            Transport::Ssh => server.over_ssh("git").await,
        };
        self.hub.apply(self.ns, secret).await;
        json!({"url": url, "branch": "main", "path": path, "interval": "1s", "secretRef": {"name": "git"}})
    }

    pub async fn follow(&self, name: &str, git: &Value) {
        self.want(name, "", json!({"chart": null, "git": git})).await;
    }

    pub async fn runs(&self, name: &str, commit: &str) {
        let is_applied = |addon: &Value| {
            addon["status"]["appliedVersion"].as_str().is_some_and(|version| version.ends_with(&commit[..7]))
                && condition(addon, "Ready")["status"] == "True"
        };
        self.hub.wait_for(KIND, self.ns, name, is_applied).await;
    }
}

pub fn settings(name: &str, value: &str) -> String {
    config_map(name, &[&format!("is: {value}")])
}

fn with(git: &Value, fields: Value) -> Value {
    let mut git = git.as_object().unwrap().clone();
    git.extend(fields.as_object().unwrap().clone());
    git.retain(|_, value| !value.is_null());
    json!({"git": git})
}

#[tokio::test]
async fn manifests_follow_a_branch_and_a_commit_that_changes_no_output_writes_nothing() {
    let (mut lab, server) = tokio::join!(Lab::start("branch"), GitServer::start());
    let saved_on_windows = format!("\u{feff}{}", settings("b", "one").replace('\n', "\r\n"));
    let files = [
        ("app/a.yaml", &*settings("a", "one")),
        ("app/sub/b.YML", &saved_on_windows),
        ("app/README.md", "{"),
        ("app/.ci/x.yaml", "{"),
    ];
    let first = server.commit(&files).await;
    let git = lab.git(&server, Transport::Https, "./app/").await;
    lab.follow("app", &git).await;
    lab.runs("app", &first).await;
    assert_eq!([lab.data("a").await, lab.data("b").await], [json!({"is": "one"}), json!({"is": "one"})]);

    let mark = lab.to_east.mark();
    server.git(&["mv", "app/a.yaml", "app/z.yaml"]).await;
    let idle = server
        .commit(&[
            ("other/c.yaml", &settings("c", "one")),
            ("app/sub/b.YML", &format!("# Why\n{}", settings("b", "one"))),
        ])
        .await;
    lab.runs("app", &idle).await;
    lab.restart().await;
    lab.to_east.assert_no_writes_since(mark);
    assert_eq!(server.fetches(), 2);

    fs::remove_file(server.files().join("app/sub/b.YML")).unwrap();
    let second = server.commit(&[("app/z.yaml", &settings("a", "two"))]).await;
    lab.runs("app", &second).await;
    assert_eq!(lab.data("a").await["is"], "two");
    assert_eq!(lab.east.get("ConfigMap", lab.ns, "b").await, None);

    server.git(&["tag", "--annotate", "--message=Release", "v1", &first]).await;
    for (field, name, commit, value) in [("tag", "v1", &first, "one"), ("commit", &second, &second, "two")] {
        lab.follow("app", &with(&git, json!({"branch": null, field: name}))["git"]).await;
        lab.runs("app", commit).await;
        assert_eq!(lab.data("a").await["is"], value);
    }
}

#[tokio::test]
async fn a_chart_with_its_dependencies_and_a_kustomization_are_built() {
    let (lab, server) = tokio::join!(Lab::start("built"), GitServer::start_plain());
    lab.publish("1.2.0", &[("templates/a.yaml", &settings("published", "{{ .Chart.Version }}"))]).await;
    let dependencies = |version: &str| {
        json!([
            {"name": "sample", "version": version, "repository": lab.repository.url()},
            {"name": "common", "version": "0.1.0", "repository": "file://../common"},
        ])
    };
    let metadata = json!({"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": dependencies("1.x")});
    let overlay = "resources: [../base]\nnamePrefix: prod-\ntransformers: [labels.yaml]\n\
                   configMapGenerator: [{name: files, files: [is=value.txt], options: {disableNameSuffixHash: true}}]\n\
                   patches: [{patch: '- {op: replace, path: /data/is, value: \"https://example.com\"}', target: {name: base}}]\n";
    let labels = "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: x}, labels: {tier: prod}, \
                  fieldSpecs: [{path: metadata/labels, create: true}]}";
    fs::create_dir(server.files().join("base")).unwrap();
    symlink("../shared.yaml", server.files().join("linked.yaml")).unwrap();
    symlink("real.yaml", server.files().join("base/a.yaml")).unwrap();
    let files = [
        ("chart/Chart.yaml", &*metadata.to_string()),
        ("chart/Chart.lock", &json!({"dependencies": dependencies("1.2.0")}).to_string()),
        ("chart/templates/a.yaml", &settings("own", "n{{ randAlphaNum 9 }}")),
        ("chart/.helmignore", "ci/\r\ntemplates/*.bak\r\n"),
        ("chart/templates/a.bak", "{{ fail }}"),
        ("common/Chart.yaml", "{apiVersion: v2, name: common, version: 0.1.0}"),
        ("common/templates/a.yaml", &settings("common", "local")),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/real.yaml", &settings("base", "plain")),
        ("prod/kustomization.yaml", overlay),
        ("prod/labels.yaml", labels),
        ("prod/value.txt", "generated"),
    ];
    let first = server.commit(&files).await;
    let git = lab.git(&server, Transport::Https, "").await;
    lab.refuses("plain", json!({"git": git}), "InvalidSpec", &["git.insecure"]).await;
    for path in ["chart", "prod"] {
        lab.follow(path, &with(&git, json!({"path": path, "insecure": true}))["git"]).await;
        lab.runs(path, &first).await;
    }
    for (name, value) in
        [("published", "1.2.0"), ("common", "local"), ("prod-base", "https://example.com"), ("prod-files", "generated")]
    {
        assert_eq!(lab.data(name).await["is"], value);
    }
    assert_eq!(lab.live("ConfigMap", "prod-base").await["metadata"]["labels"]["tier"], "prod");

    let mark = lab.to_east.mark();
    let docs = server.commit(&[("chart/README.md", "How to use it"), ("chart/ci/values.yaml", "a: b")]).await;
    tokio::join!(lab.runs("chart", &docs), lab.runs("prod", &docs));
    lab.to_east.assert_no_writes_since(mark);
    assert_eq!(server.fetches(), 2);
}

async fn no_failure_prunes_and_drift_is_still_undone(transport: Transport) {
    let (lab, server) = tokio::join!(Lab::start("failures"), GitServer::start());
    let good = server.commit(&[("app/a.yaml", &settings("a", "good")), ("app/b.yaml", &settings("b", "good"))]).await;
    lab.follow("app", &lab.git(&server, transport, "app").await).await;
    lab.runs("app", &good).await;
    let (mark, app) = (lab.to_east.mark(), server.files().join("app"));
    let holds_up = async |reason: &str, part: &str| {
        lab.says("app", part).await;
        lab.not_ready("app", reason).await;
        lab.east.patch("ConfigMap", lab.ns, "a", json!({"data": {"is": "drifted"}})).await;
        lab.east.wait_for("ConfigMap", lab.ns, "a", |map| map["data"]["is"] == "good").await;
        let addon = lab.hub.get(KIND, lab.ns, "app").await.unwrap();
        assert_eq!(addon["status"]["appliedVersion"], format!("main@{good:.7}"));
    };
    let after = async |files: &[(&str, &str)], reason: &str, part: &str| {
        server.commit(files).await;
        holds_up(reason, part).await;
    };

    server.set_down(true);
    holds_up("SourceUnreachable", "that the server is up").await;
    server.set_down(false);
    server.git(&["branch", "--move", "main", "trunk"]).await;
    holds_up("SourceNotFound", "has no branch main (it has: trunk)").await;
    server.git(&["branch", "--move", "trunk", "main"]).await;
    fs::remove_dir_all(&app).unwrap();
    after(&[], "SourceNotFound", "app does not exist").await;
    after(&[("app/a.yaml", "# Nothing\n")], "InvalidSource", "app holds no objects").await;
    after(&[("app/a.yaml", "a: b\n c: [")], "InvalidManifest", "app/a.yaml, line").await;
    let twice = [("app/a.yaml", &*settings("a", "bad")), ("app/kustomization.yaml", "resources: [a.yaml, a.yaml]")];
    after(&twice, "InvalidSource", "kustomize build app fails").await;
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64));
    let generator = "configMapGenerator: [{name: a, files: [is=large.txt], options: {disableNameSuffixHash: true}}]";
    let generated = [("app/kustomization.yaml", generator), ("app/large.txt", &*pointer)];
    after(&generated, "InvalidSource", "kustomization.yaml: app/large.txt is kept in Git LFS").await;
    fs::remove_file(app.join("kustomization.yaml")).unwrap();
    after(&[("app/renovate.json", "{\"extends\": []}")], "InvalidManifest", "If it is no manifest, move it").await;
    let chart = [("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")];
    after(&chart, "InvalidSource", "app/large.txt is kept in Git LFS").await;
    for file in ["Chart.yaml", "renovate.json"] {
        fs::remove_file(app.join(file)).unwrap();
    }
    let outside = server.files().with_file_name("outside.yaml");
    fs::write(&outside, settings("b", "outside")).unwrap();
    symlink(outside, app.join("b.yaml")).unwrap();
    after(&[], "InvalidSource", "app/b.yaml is a link that leaves the repository").await;
    fs::remove_dir_all(&app).unwrap();
    assert!(lab.to_east.writes_since(mark).iter().all(|write| write.method == "PATCH" && write.path.ends_with("/a")));

    let mended =
        server.commit(&[("app/a.yaml", &settings("a", "mended")), ("app/b.yaml", &settings("b", "good"))]).await;
    lab.runs("app", &mended).await;
    assert_eq!(lab.data("a").await["is"], "mended");
    let logs = lab.controller.logs();
    assert!(!logs.contains(GitServer::TOKEN) && !logs.contains("PRIVATE KEY"), "{logs}");
}

#[tokio::test]
async fn over_https_no_failure_prunes_and_drift_is_still_undone() {
    no_failure_prunes_and_drift_is_still_undone(Transport::Https).await;
}

#[tokio::test]
async fn over_ssh_no_failure_prunes_and_drift_is_still_undone() {
    no_failure_prunes_and_drift_is_still_undone(Transport::Ssh).await;
}

#[tokio::test]
async fn an_oversized_repository_prunes_nothing_and_is_not_fetched_again() {
    let (lab, server) = tokio::join!(Lab::start("oversized"), GitServer::start());
    let good = server.commit(&[("app/a.yaml", &settings("a", "good")), ("app/b.yaml", &settings("b", "good"))]).await;
    lab.follow("app", &lab.git(&server, Transport::Https, "app").await).await;
    lab.runs("app", &good).await;

    // One file under many names is small to download, and large to check out.
    fs::write(server.files().join("large"), "x".repeat(1 << 20)).unwrap();
    let blob = server.git(&["hash-object", "-w", "large"]).await;
    let entries = Vec::from_iter((0..65).map(|at| format!("100644,{blob},copies/{at}")));
    let entries = entries.iter().flat_map(|entry| ["--cacheinfo", entry]);
    server.git(&Vec::from_iter(["update-index", "--add"].into_iter().chain(entries))).await;
    server.git(&["rm", "--quiet", "app/b.yaml"]).await;
    server.git(&["commit", "--quiet", "--message=Grow"]).await;
    assert_mentions(&lab.not_ready("app", "LimitExceeded").await, &["larger than 64 MiB"]);
    let fetches = server.fetches();
    lab.east.delete("ConfigMap", lab.ns, "b").await;
    lab.east.wait_exists("ConfigMap", lab.ns, "b").await;
    assert_eq!(server.fetches(), fetches);
}

#[tokio::test]
async fn a_push_that_was_fetched_between_two_polls_can_be_taken_back() {
    let (lab, server) = tokio::join!(Lab::start("taken-back"), GitServer::start());
    let good = server.commit(&[("app/a.yaml", &settings("a", "good")), ("side/b.yaml", &settings("b", "good"))]).await;
    server.git(&["branch", "next"]).await;
    let side = lab.git(&server, Transport::Https, "side").await;
    let source = |fields| with(&side, fields)["git"].take();
    lab.follow("side", &source(json!({"interval": "1h"}))).await;
    lab.runs("side", &good).await;

    let bad = server.commit(&[("app/a.yaml", &settings("a", "bad"))]).await;
    server.git(&["branch", "--force", "next"]).await;
    lab.follow("app", &source(json!({"interval": "1h", "branch": "next", "path": "app"}))).await;
    lab.runs("app", &bad).await;

    server.git(&["branch", "--force", "next", &good]).await;
    // The shortest interval holds for the whole repository.
    lab.follow("side", &side).await;
    lab.runs("app", &good).await;
    assert_eq!(lab.data("a").await["is"], "good");
}

#[tokio::test]
async fn a_folder_reaches_nothing_outside_its_checkout() {
    let (lab, server) = tokio::join!(Lab::start("confined"), GitServer::start());
    let outside = scratch_dir();
    fs::write(outside.path().join("kustomization.yaml"), "resources: [a.yaml]").unwrap();
    fs::write(outside.path().join("a.yaml"), settings("a", "outside")).unwrap();
    let (far, bait) = (outside.path().display(), format!("{}/a.yaml", lab.repository.url()));
    let patcher = format!("{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: x}}, path: '{bait}'}}");
    let cases = [
        (format!("resources: ['{bait}']"), "outside the repository"),
        (format!("Reſources: ['{bait}']"), "outside the repository"),
        (format!("resources: [../../../../../../../..{far}]"), "outside the repository"),
        (format!("components: [{far}]"), "outside the repository"),
        ("resources: [../case-0]".into(), "case-0/kustomization.yaml"),
        ("resources: [../link]".into(), "link is a link that leaves"),
        ("resources: [../module]".into(), "module is a submodule"),
        (format!("patches: [{{path: '{bait}'}}]"), "outside the repository"),
        (format!("patchesStrategicMerge: [\"{bait}#\\n\"]"), "outside the repository"),
        (format!("openapi: {{path: '{bait}'}}"), "outside the repository"),
        (format!("configMapGenerator: [{{name: x, files: ['key={bait}']}}]"), "outside the repository"),
        (format!("secretGenerator: [{{name: x, envs: [{far}/a.yaml]}}]"), "outside the repository"),
        (json!({"transformers": [patcher]}).to_string(), "outside the repository"),
        (
            json!({"generators": ["{apiVersion: example.com/v1, kind: Exec, metadata: {name: x}}"]}).to_string(),
            "Exec is a plugin",
        ),
        (format!("helmCharts: [{{name: sample, repo: '{}'}}]", lab.repository.url()), "may not run Helm"),
    ];
    let names = Vec::from_iter((0..cases.len()).map(|at| format!("case-{at}/kustomization.yaml")));
    symlink(outside.path(), server.files().join("link")).unwrap();
    let first =
        server.commit(&Vec::from_iter(names.iter().zip(&cases).map(|(name, (text, _))| (&**name, &**text)))).await;
    server.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{first},module")]).await;
    server.git(&["commit", "--quiet", "--message=Submodule"]).await;

    let git = lab.git(&server, Transport::Https, "").await;
    // This one stays to the end. A branch that nobody follows is not polled, so its next follower fetches again.
    lab.resolver("link", with(&git, json!({"path": "link"}))).await;
    assert_mentions(&lab.not_ready("link", "InvalidSource").await, &["is a link that leaves"]);
    for (at, (_, part)) in cases.iter().enumerate() {
        let name = format!("case-{at}");
        lab.refuses(&name, with(&git, json!({"path": name})), "InvalidSource", &[part]).await;
    }
    lab.refuses("up", with(&git, json!({"path": "../x"})), "InvalidSpec", &["git.path"]).await;
    assert_eq!((lab.repository.requests().len(), server.fetches()), (0, 1));
}

#[tokio::test]
async fn a_login_that_fails_is_named_and_never_shown_or_passed_on() {
    let spy = scratch_dir();
    let calls = spy.path().join("calls");
    for program in ["git", "ssh"] {
        let (log, real) = (calls.display(), programs::find(program));
        let script = format!("#!/bin/sh\n{{ echo {program} \"$@\"; env; }} >> {log}\nexec {} \"$@\"\n", real.display());
        fs::write(spy.path().join(program), script).unwrap();
        fs::set_permissions(spy.path().join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", spy.path().display(), programs::search_path().display());
    let lab = Lab::with("git-logins", |builder| builder.env("PATH", path));
    let (lab, server, other) = tokio::join!(lab, GitServer::start(), GitServer::start());
    server.commit(&[("a.yaml", &settings("a", "one"))]).await;
    let git = lab.git(&server, Transport::Https, "").await;
    let ca = server.secret("")["stringData"]["ca.crt"].as_str().unwrap().to_owned();
    let ((ssh, own), (_, foreign)) = tokio::join!(server.over_ssh(""), other.over_ssh(""));
    let [key, hosts, other_key, other_hosts] =
        [(&own, "identity"), (&own, "known_hosts"), (&foreign, "identity"), (&foreign, "known_hosts")]
            .map(|(secret, name)| secret["stringData"][name].as_str().unwrap());
    let changed_host = format!("{} {}", hosts.split(' ').next().unwrap(), other_hosts.split_once(' ').unwrap().1);
    let secrets: [(&str, &[(&str, &str)]); 7] = [
        ("token", &[("token", &format!("{}\n", GitServer::TOKEN)), ("ca.crt", &ca)]),
        ("pasted", &[("ssh-privatekey", &key.trim_end().replace('\n', "\r\n")), ("known_hosts", hosts)]),
        ("wrong", &[("username", "git"), ("password", "an-expired-token"), ("ca.crt", &ca)]),
        ("no-ca", &[("token", GitServer::TOKEN)]),
        ("other-key", &[("identity", other_key), ("known_hosts", hosts)]),
        ("other-host", &[("identity", key), ("known_hosts", &changed_host)]),
        ("no-hosts", &[("identity", key)]),
    ];
    for (name, data) in secrets {
        lab.hub.apply_secret(lab.ns, name, data).await;
    }
    let source = |url: &str, secret: &str| with(&git, json!({"url": url, "secretRef": {"name": secret}}));
    let https = server.url();
    assert_eq!(
        lab.resolves("token", source(&https, "token")).await,
        lab.resolves("pasted", source(&ssh, "pasted")).await
    );

    server
        .reply("/moved.git/info/refs", Reply::redirect(&format!("{}/info/refs?service=git-upload-pack", other.url())));
    let with_token = https.replace("https://", &format!("https://{}@", GitServer::TOKEN));
    let slips: [(Value, &str, &[&str]); 11] = [
        (source(&https, "wrong"), "SourceDenied", &[&https, "refuses the login", "Secret wrong"]),
        (source(&https, "no-ca"), "SourceUnreachable", &["ca.crt"]),
        (source(&https.replace("platform", "moved"), "token"), "SourceDenied", &["redirects"]),
        (source(&https.replace("platform", "typo"), "token"), "SourceNotFound", &["git.url"]),
        (source(&with_token, "token"), "InvalidSpec", &["git.secretRef"]),
        (source(&format!("file://{}", server.files().display()), "token"), "InvalidSpec", &["git.url must be"]),
        (with(&git, json!({"branch": null, "commit": "1".repeat(40)})), "SourceNotFound", &["the ref"]),
        (source(&ssh, "other-key"), "SourceDenied", &["refuses the SSH key"]),
        (source(&ssh, "other-host"), "SourceDenied", &["host key is not in known_hosts"]),
        (source(&ssh, "no-hosts"), "InvalidSpec", &["ssh-keyscan"]),
        (source(&ssh.replace("platform", "typo"), "pasted"), "SourceNotFound", &["git.url"]),
    ];
    let mut said = String::new();
    for (at, (spec, reason, parts)) in slips.into_iter().enumerate() {
        said += &lab.refuses(&format!("slip-{at}"), spec, reason, parts).await;
    }
    said += &lab.controller.logs();
    let calls = fs::read_to_string(calls).unwrap();
    assert_mentions(&calls, &["ls-remote", "git fetch", "ssh -F"]);
    said += &calls;
    let header = BASE64_STANDARD.encode(format!("git:{}", GitServer::TOKEN));
    for secret in [GitServer::TOKEN, &header, "an-expired-token", key.lines().nth(3).unwrap()] {
        assert!(!said.contains(secret), "{said}");
    }
    assert_eq!(other.requests().len(), 0);
}

#[tokio::test]
async fn a_hundred_addons_on_one_repository_cost_one_request_an_interval() {
    let (to_hub, server) = (Proxy::start(hub().await).await, GitServer::start().await);
    let lab = Lab::with("hundred", |builder| builder.via(&to_hub)).await;
    let files = Vec::from_iter((0..100).map(|at| (format!("app-{at}/a.yaml"), settings(&format!("app-{at}"), "one"))));
    let commit = server.commit(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text)))).await;
    server.git(&["branch", "other"]).await;
    let git = lab.git(&server, Transport::Https, "").await;
    for at in 0..100 {
        let name = format!("app-{at}");
        lab.follow(&name, &with(&git, json!({"path": name, "branch": if at == 0 { "other" } else { "main" }}))["git"])
            .await;
    }
    for at in 0..100 {
        lab.runs(&format!("app-{at}"), &commit).await;
    }
    assert_eq!(server.fetches(), 2, "one for each branch");

    let polls = async |count: usize| {
        let before = server.requests().len();
        eventually("the next polls", async || server.requests().len() >= before + count).await;
    };
    let is_quiet = async || {
        let marks = (to_hub.mark(), lab.to_east.mark());
        polls(3).await;
        !to_hub.requests_since(marks.0).iter().chain(&lab.to_east.requests_since(marks.1)).any(Request::is_work)
    };
    eventually("polls that cost the hub and the target nothing", is_quiet).await;
    let (began, before) = (std::time::Instant::now(), server.requests().len());
    polls(3).await;
    assert!(server.requests().len() - before <= began.elapsed().as_secs() as usize + 2);
    assert_eq!(server.fetches(), 2);
}

#[tokio::test]
async fn the_example_from_git_conforms() {
    let server = GitServer::start().await;
    let kept = settings("kept", "one");
    server
        .commit(&[("addons/logging/a.yaml", &(settings("changed", "one") + &kept + &settings("dropped", "one")))])
        .await;
    server.git(&["tag", "v1"]).await;
    server
        .commit(&[("addons/logging/a.yaml", &(settings("changed", "two") + &kept + &settings("added", "two")))])
        .await;
    server.git(&["tag", "v2"]).await;

    let mut addon = yaml(include_str!("../../examples/git.yaml"));
    addon["spec"]["git"] =
        with(&addon["spec"]["git"], json!({"url": server.url(), "branch": null, "tag": "v1"}))["git"].take();
    // The suite takes every value of a Secret for secret, and the user name `git` is not.
    let mut secret = server.secret("git");
    secret["stringData"] = json!({"token": GitServer::TOKEN, "ca.crt": server.ca()});
    Conformance::of(BINARY)
        .example(vec![secret, addon])
        .secret(GitServer::TOKEN)
        .change(KIND, "logging", json!({"spec": {"git": {"tag": "v2"}}}))
        .run()
        .await;
}
