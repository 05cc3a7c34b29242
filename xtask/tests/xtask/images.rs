//! `cargo xtask images`, checked with crane and a real registry. No container engine is needed.

use std::fs::{self, File};
use std::process::Command;

use fitout_testkit::{Port, Process, Value, eventually, json, programs, run, scratch_dir};

use crate::workspace::{files, offline, text, xtask};

const BUILD: [&str; 4] = ["images", "--debug", "--no-build", "--only=cluster"];

#[tokio::test]
async fn a_pushed_image_is_valid_is_not_root_and_runs_on_its_own_libraries() {
    let (folder, port) = (scratch_dir(), Port::reserve());
    let (out, address) = (folder.path().to_str().unwrap(), port.address().to_string());
    let _registry =
        Process::spawn(Command::new(programs::find("crane")).args(["registry", "serve", "--address", &address]));
    eventually("the registry to listen", async || tokio::net::TcpStream::connect(&address).await).await;

    let push = ["--output", out, "--tag=v1", "--push", &format!("{address}/platform")];
    let printed = xtask(&[&BUILD[..], &push].concat()).await.success();

    let image = format!("{address}/platform/fitout-cluster");
    assert!(printed.contains(&format!("{image}@sha256:")), "{printed}");
    let image = format!("{image}:v1");
    let config: Value = serde_json::from_str(&offline("crane", &["config", &image]).await.success()).unwrap();
    assert_eq!(config["config"]["User"], "65532:65532");
    assert_eq!(config["config"]["Entrypoint"], json!(["/usr/local/bin/fitout-cluster"]));

    // The same archive as an OCI layout, which is how containerd reads it.
    let layout = folder.path().join("layout");
    tar::Archive::new(File::open(folder.path().join("fitout-cluster.tar")).unwrap()).unpack(&layout).unwrap();
    let from_layout = format!("{address}/layout");
    offline("crane", &["push", layout.to_str().unwrap(), &from_layout]).await.success();
    let same: Value = serde_json::from_str(&offline("crane", &["config", &from_layout]).await.success()).unwrap();
    assert_eq!(same, config);

    let (export, rootfs) = (format!("{out}/export.tar"), folder.path().join("rootfs"));
    offline("crane", &["export", &image, &export]).await.success();
    tar::Archive::new(File::open(export).unwrap()).unpack(&rootfs).unwrap();
    let roots = fs::read(rootfs.join("etc/ssl/certs/ca-certificates.crt")).unwrap();
    assert!(reqwest::Certificate::from_pem_bundle(&roots).unwrap().len() > 50);

    let all = files(&rootfs, "");
    let named = |start: &str| all.iter().find(|it| it.file_name().unwrap().to_string_lossy().starts_with(start));
    let binary = rootfs.join(&text(&config["config"]["Entrypoint"][0])[1..]);
    let load = async |before: &[&str], after: &[&str]| {
        let mut loader = Command::new(named("ld-linux").expect("the image has a loader"));
        loader.env_clear().arg("--library-path").arg(named("libc.so").unwrap().parent().unwrap());
        run(loader.args(before).arg(&binary).args(after)).await.success()
    };
    for library in load(&["--list"], &[]).await.lines().filter(|line| line.contains("=>")) {
        assert!(library.contains(out), "not in the image: {library}");
    }
    assert!(load(&[], &["crds"]).await.contains("targetclusters.fitout.dev"));
}

#[tokio::test]
async fn the_same_binary_gives_the_same_archive() {
    let mut archives = Vec::new();
    for folder in [scratch_dir(), scratch_dir()] {
        let printed = xtask(&[&BUILD[..], &["--output", folder.path().to_str().unwrap()]].concat()).await.success();
        archives.push(fs::read(printed.trim()).unwrap());
    }
    assert!(archives[0] == archives[1]);
}

#[tokio::test]
async fn a_bad_tag_or_registry_is_refused_before_anything_is_built() {
    // The controller does not exist, so that even without the check nothing would be pushed.
    for (flag, remedy) in [("--tag=a/b", "use up to 128"), ("--push=platform", "write HOST")] {
        let output = xtask(&["images", "--only=none", flag]).await;
        assert!(!output.status.success() && output.stderr.contains(remedy), "{}", output.stderr);
    }
}
