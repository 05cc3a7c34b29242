//! Joining architectures, and pushing more than once.

use std::fs::{self, File};

use fitout_testkit::{Manifests, Registry, Value, json};

use super::{ARCHITECTURE, Desk, OpenRegistry, QUICK, VERSION, assert_refused};
use crate::workspace::{container, items, of_kind, read, text};

const OTHER: &str = "riscv64";

/// One test, because its steps share a build, which is the slow part.
#[tokio::test]
async fn architectures_are_joined_and_a_published_version_never_changes() {
    let desk = Desk::new();
    let build = [&QUICK[..], &["--only=cluster", "--output=own"]].concat();
    desk.release(&build).await.success();
    let checksums = read(desk.path("own/SHA256SUMS"));
    desk.release(&build).await.success();
    assert_eq!(read(desk.path("own/SHA256SUMS")), checksums, "the same binaries give the same release");
    relabel(&desk).await;

    let registry = OpenRegistry::start(Value::Null).await;
    let address = registry.address();
    let digest = join(&desk, &address).await;
    values_override_what_the_chart_pins(&desk, &address, &digest).await;
    a_second_push_changes_nothing(&desk, &address).await;
    a_login_is_used_and_its_refusal_explained(&desk).await;
    parts_that_do_not_fit_are_refused(&desk).await;
}

fn image(architecture: &str) -> String {
    format!("fitout-cluster-{VERSION}-linux-{architecture}.oci.tar")
}

/// Copies the release in `own` to `other`, as if it had been built on another architecture.
async fn relabel(desk: &Desk) {
    let layout = desk.path("layout");
    tar::Archive::new(File::open(desk.path("own").join(image(ARCHITECTURE))).unwrap()).unpack(&layout).unwrap();
    let blob = |descriptor: &Value| layout.join("blobs").join(text(&descriptor["digest"]).replace(':', "/"));
    let load = |path| serde_json::from_str::<Value>(&read(path)).unwrap();
    let store = |descriptor: &mut Value, document: &Value| {
        let bytes = document.to_string();
        let hash = hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes.as_bytes()));
        (descriptor["digest"], descriptor["size"]) = (format!("sha256:{hash}").into(), bytes.len().into());
        fs::write(blob(descriptor), bytes).unwrap();
    };
    let mut index = load(layout.join("index.json"));
    let mut manifest = load(blob(&index["manifests"][0]));
    let mut config = load(blob(&manifest["config"]));
    config["architecture"] = OTHER.into();
    store(&mut manifest["config"], &config);
    store(&mut index["manifests"][0], &manifest);
    fs::write(layout.join("index.json"), index.to_string()).unwrap();

    let script = format!(
        "mkdir other; tar -cf other/{} -C layout .
        for ending in tar.gz cdx.json; do cp own/*.$ending other/fitout-{VERSION}-linux-{OTHER}.$ending; done
        cd other; sha256sum fitout-* > SHA256SUMS",
        image(OTHER)
    );
    desk.run("sh", &["-ec", &script]).await.success();
}

/// Returns the digest of the image's index.
async fn join(desk: &Desk, registry: &str) -> String {
    let printed = desk.release(&["--from=own,other", "--output=both", "--push", registry]).await.success();

    let pushed = printed.lines().filter_map(|line| line.strip_prefix(registry)?.split_once('@'));
    let (order, digests): (Vec<_>, Vec<_>) = pushed.unzip();
    assert_eq!(order, ["/fitout-cluster", "/charts/fitout-example", "/charts/fitout-cluster", "/charts/fitout"]);
    let index = format!("{registry}/fitout-cluster@{}", digests[0]);
    assert_eq!(items(&desk.json("crane", &["manifest", &index]).await["manifests"]).len(), 2);
    for architecture in [ARCHITECTURE, OTHER] {
        let platform = format!("--platform=linux/{architecture}");
        assert_eq!(desk.json("crane", &["config", &platform, &index]).await["architecture"], architecture);
        let layers = desk.json("crane", &["manifest", &platform, &index]).await["layers"].take();
        assert!(items(&layers).iter().all(|layer| text(&layer["mediaType"]).ends_with("+gzip")), "{layers}");
    }
    let checked = desk.run("sh", &["-ec", "cd both; sha256sum --check SHA256SUMS"]).await.success();
    assert_eq!(checked.lines().count(), fs::read_dir(desk.path("both")).unwrap().count() - 1);
    assert!(checked.contains(&image(OTHER)), "{checked}");
    digests[0].into()
}

async fn values_override_what_the_chart_pins(desk: &Desk, registry: &str, digest: &str) {
    let own = format!("sha256:{}", "0".repeat(64));
    let cases = [
        ("fitout", json!({}), format!("{registry}/fitout-cluster:{VERSION}@{digest}")),
        ("fitout-cluster", json!({}), format!("{registry}/fitout-cluster:{VERSION}@{digest}")),
        (
            "fitout",
            json!({"global": {"image": {"registry": "mirror.example"}}}),
            format!("mirror.example/fitout-cluster:{VERSION}@{digest}"),
        ),
        ("fitout", json!({"global": {"image": {"tag": "fix"}}}), format!("{registry}/fitout-cluster:fix")),
        ("fitout-cluster", json!({"image": {"digest": own}}), format!("{registry}/fitout-cluster:{VERSION}@{own}")),
    ];
    for (chart, values, expected) in cases {
        fs::write(desk.path("values.json"), values.to_string()).unwrap();
        let chart = format!("oci://{registry}/charts/{chart}");
        let printed = desk.run("helm", &["template", "fitout", &chart, "--plain-http", "-f", "values.json"]).await;
        // Helm first says what it pulled.
        let printed = printed.success();
        let objects = printed[printed.find("---").unwrap()..].to_owned().objects();
        assert_eq!(container(of_kind(&objects, "Deployment")[0])["image"], expected, "{values}");
    }
}

async fn a_second_push_changes_nothing(desk: &Desk, registry: &str) {
    let again = desk.release(&["--from=other,own", "--output=both", "--push", registry]).await;
    assert_eq!(again.stderr.matches("is published already").count(), 4, "{}", again.stderr);
    assert!(!again.success().contains(registry));

    // Only the part that is pushed last differs here.
    let (taken, checksums) = (format!("{registry}/taken"), read(desk.path("both/SHA256SUMS")));
    let umbrella = |registry: &str| format!("{registry}/charts/fitout:{VERSION}");
    desk.run("crane", &["copy", &umbrella(registry), &umbrella(&taken)]).await.success();
    let refused = desk.release(&["--from=own", "--output=both", "--push", &taken]).await;
    assert_refused(&refused, "is published with other content");
    assert_refused(&desk.run("crane", &["ls", &format!("{taken}/fitout-cluster")]).await, "NAME_UNKNOWN");
    assert_eq!(read(desk.path("both/SHA256SUMS")), checksums);
}

async fn a_login_is_used_and_its_refusal_explained(desk: &Desk) {
    let registry = Registry::start().await;
    fs::write(desk.path("ca.crt"), registry.ca()).unwrap();
    let url = registry.url();
    let host = url.trim_start_matches("oci://").trim_end_matches("/charts");
    let push = ["--from=own", "--output=both", "--push", host];
    assert_refused(&desk.release(&push).await, "log in with `docker login`");

    desk.run("crane", &["auth", "login", host, "-u", Registry::USER, "-p", Registry::PASSWORD]).await.success();
    assert!(desk.release(&push).await.success().contains(&format!("{host}/charts/fitout@sha256:")));
    assert!(!desk.path("both").join(image(OTHER)).exists(), "a file of the earlier release is left");
}

async fn parts_that_do_not_fit_are_refused(desk: &Desk) {
    let join = async |folders: &str| desk.release(&["--from", folders, "--output=refused"]).await;
    assert_refused(&join("own,both").await, "one folder for each architecture");
    assert_refused(&join("own,layout").await, "layout has no SHA256SUMS");

    fs::write(desk.path("other").join(image(OTHER)), "cut short").unwrap();
    assert_refused(&join("own,other").await, "does not match SHA256SUMS");

    desk.run("sed", &["-i", "/oci.tar/d", "other/SHA256SUMS"]).await.success();
    assert_refused(&join("own,other").await, &format!("{} is missing", image(OTHER)));
    assert_eq!(fs::read_dir(desk.path("refused")).unwrap().count(), 0);
}
