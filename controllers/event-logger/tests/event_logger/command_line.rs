//! The agent, run by hand.

use fitout_testkit::{Process, eventually, hub, run, scratch_dir};

use crate::fixture::{BINARY, event};

#[tokio::test]
async fn with_no_checkpoint_it_prints_events_and_writes_nothing_to_the_hub() {
    let hub = hub().await;
    let ns = hub.namespace("by-hand").await;
    hub.create(ns, event(ns, "by-hand")).await;
    let args = ["agent", "--listen=127.0.0.1:0", "--namespace", ns, "--hub-namespaces", ns];
    let agent = Process::spawn(hub.command(BINARY).args(args));
    eventually("a line", async || agent.logs().contains(r#""reason":"by-hand""#)).await;
    assert!(agent.terminate().await.success());
    for kind in ["Lease", "ConfigMap"] {
        assert!(hub.names(kind, ns).await.is_empty());
    }
}

#[tokio::test]
async fn bad_arguments_are_named() {
    let (hub, folder) = (hub().await, scratch_dir());
    let broken = folder.path().join("broken");
    std::fs::write(&broken, "users: [token: s3cret").unwrap();
    let cases: [(&[&str], &str); 6] = [
        (&[], "--hub-namespaces"),
        (&["--hub-namespaces=a/b"], "the name of a namespace"),
        (&["--hub-namespaces=a", "--target-namespaces=a"], "--target-kubeconfig"),
        (&["--hub-namespaces=a", "--checkpoint=A"], "the name of a ConfigMap"),
        (&["--target-kubeconfig=/no/such/file"], "/no/such/file: cannot be read"),
        (&["--target-kubeconfig", broken.to_str().unwrap()], "does not parse"),
    ];
    for (args, expected) in cases {
        let output = run(hub.command(BINARY).args(["agent", "--listen=127.0.0.1:0"]).args(args)).await;
        assert!(!output.status.success() && output.stdout.is_empty(), "{args:?}");
        assert!(output.stderr.contains(expected) && !output.stderr.contains("s3cret"), "{}", output.stderr);
    }
}
