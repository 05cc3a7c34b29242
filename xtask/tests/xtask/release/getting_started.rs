//! docs/getting-started.md, run as it is written, with nothing but a published release.

use std::fs::{self, File};

use fitout_testkit::{Cluster, ControlPlane, Process, Value, json};

use super::{ARCHITECTURE, Desk, OpenRegistry, QUICK, VERSION};
use crate::releases::{NS, pod_command};
use crate::workspace::{container, items, read, text, variables};

#[tokio::test]
async fn a_published_release_takes_a_new_user_to_an_addon_that_is_ready() {
    let desk = Desk::new();
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(desk.path("ca.crt"), identity.cert.pem()).unwrap();
    fs::write(desk.path("tls.key"), identity.signing_key.serialize_pem()).unwrap();
    let registry = OpenRegistry::start(json!({"certificate": desk.path("ca.crt"), "key": desk.path("tls.key")})).await;
    let address = registry.address();
    let publish = ["--only=addon,event-logger", "--output=Downloads/fitout", "--push", &address];
    desk.release(&[&QUICK[..], &publish].concat()).await.success();

    let hub = ControlPlane::start().await;
    let page = read("docs/getting-started.md");
    let blocks = page.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let script: String = blocks.filter(|block| !block.starts_with("cargo xtask release")).collect();
    let script = script.replace("registry.example/platform", &address);
    let script = script.replace("fitout diff -f hello.yaml", "fitout diff -f hello.yaml || test $? = 1");
    let mut shell = hub.command("sh");
    shell.args(["-exc", &script]).current_dir(desk.path(""));
    let shell = Process::spawn(shell.env("HOME", desk.path("")).env("SSL_CERT_FILE", desk.path("ca.crt")));
    let pods = async {
        let addon = pull_and_run(&desk, &hub, &address, "fitout-addon").await;
        (addon, pull_and_run(&desk, &hub, &address, "fitout-event-logger").await)
    };
    let (_pods, ()) = tokio::join!(pods, async { assert!(shell.wait_exit().await.success(), "{}", shell.logs()) });

    assert_eq!(hub.names("Deployment", NS).await, ["fitout-addon", "fitout-event-logger"]);
    hub.wait_ready("Addon", NS, "hello").await;
    assert_eq!(hub.wait_exists("ConfigMap", "hello", "greeting").await["data"]["greeting"], "Hello from fitout");
    let printed = shell.logs();
    assert!(printed.contains(&format!("fitout-{VERSION}-linux-{ARCHITECTURE}.tar.gz: OK")), "{printed}");
    assert!(printed.contains("create ConfigMap hello/greeting"), "{printed}");
    assert!(!printed.contains("\ntar: ") && !printed.contains("registry is not set"), "{printed}");
    check_sbom(&desk);
}

/// Does what a node would: the controller and the programs that it runs all come from the image that the pod names.
async fn pull_and_run(desk: &Desk, hub: &Cluster, registry: &str, name: &str) -> Process {
    let deployment = hub.wait_exists("Deployment", NS, name).await;
    let (image, tagged) = (text(&container(&deployment)["image"]), format!("{registry}/{name}:{VERSION}"));
    assert_eq!(image, format!("{tagged}@{}", desk.run("crane", &["digest", &tagged]).await.success().trim()));
    // The event logger gives this one to its agents.
    assert!(variables(&deployment).contains(&("FITOUT_IMAGE", image)));

    let (export, root) = (format!("{name}.tar"), desk.path(name));
    desk.run("crane", &["export", image, &export]).await.success();
    tar::Archive::new(File::open(desk.path(&export)).unwrap()).unpack(&root).unwrap();
    let config = desk.json("crane", &["config", image]).await;
    let binary = root.join(&text(&config["config"]["Entrypoint"][0])[1..]);
    let mut command = pod_command(hub, &deployment, &binary).await;
    let pod = Process::spawn(command.env("PATH", binary.parent().unwrap()).env("SSL_CERT_FILE", desk.path("ca.crt")));
    hub.roll_out("Deployment", NS, name).await;
    pod
}

fn check_sbom(desk: &Desk) {
    let file = desk.path(&format!("Downloads/fitout/fitout-{VERSION}-linux-{ARCHITECTURE}.cdx.json"));
    let sbom: Value = serde_json::from_str(&read(file)).unwrap();
    let component = |id: &Value| items(&sbom["components"]).iter().find(|it| it["bom-ref"] == *id).unwrap();
    let names_within = |image: &str| {
        let is_image = |it: &&Value| it["type"] == "container" && it["name"] == image;
        let mut found = vec![&items(&sbom["components"]).iter().find(is_image).unwrap()["bom-ref"]];
        let mut next = 0;
        while let Some(id) = found.get(next).copied() {
            let entry = items(&sbom["dependencies"]).iter().filter(|it| it["ref"] == *id);
            for dependency in entry.flat_map(|it| items(&it["dependsOn"])) {
                if !found.contains(&dependency) {
                    found.push(dependency);
                }
            }
            next += 1;
        }
        Vec::from_iter(found.into_iter().map(|id| text(&component(id)["name"])))
    };

    let (addon, logger) = (names_within("fitout-addon"), names_within("fitout-event-logger"));
    for name in ["helm", "kustomize", "git", "oci-client"] {
        assert!(addon.contains(&name) && !logger.contains(&name), "{name}");
    }
    assert!(addon.iter().any(|name| name.contains("ssh")), "{addon:?}");
    assert!(["kube", "rustls", "rust-std", "webpki-root-certs"].iter().all(|name| logger.contains(name)), "{logger:?}");
    for only_in_a_build in ["fitout-testkit", "serde_derive", "cc"] {
        assert!(!addon.contains(&only_in_a_build), "{only_in_a_build}");
    }
}
