//! What stops a release before anything is packed.

use std::env::consts::ARCH;
use std::fs;

use fitout_testkit::{programs, run};

use super::{Desk, QUICK, VERSION, assert_refused};
use crate::workspace::read;

#[tokio::test]
async fn a_tag_of_another_version_is_refused() {
    let output = Desk::new().release(&[&QUICK[..], &["--git-tag=v99.0.0", "--output=out"]].concat()).await;
    assert_refused(&output, &format!("the tag is v99.0.0, but Cargo.toml has the version {VERSION}"));
}

#[tokio::test]
async fn no_file_of_the_user_is_replaced() {
    let folders = [
        "echo mine > notes",
        "echo mine > notes; sha256sum notes > SHA256SUMS",
        "echo old > fitout-0.1.0.tgz; sha256sum fitout-* > SHA256SUMS; echo mine > notes",
        "echo old > fitout-0.1.0.tgz; sha256sum fitout-* > SHA256SUMS; echo edited > fitout-0.1.0.tgz",
    ];
    for fill in folders {
        let desk = Desk::new();
        let list = async || desk.run("sh", &["-ec", "ls -A out; cat out/*"]).await.success();
        desk.run("sh", &["-ec", &format!("mkdir out; cd out; {fill}")]).await.success();
        let before = list().await;

        let output = desk.release(&[&QUICK[..], &["--only=cluster", "--output=out"]].concat()).await;

        assert_refused(&output, "was not written by an earlier release");
        assert_eq!(list().await, before);
    }
}

#[tokio::test]
async fn a_binary_that_needs_this_machines_c_library_is_refused() {
    let desk = Desk::new();
    // xtask looks for binaries in the target folder that it lies in.
    let target = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (debug, release) =
        (target.path().join("debug"), target.path().join(format!("{ARCH}-unknown-linux-gnu/release")));
    for (folder, name) in [(&debug, "xtask"), (&release, "fitout"), (&release, "fitout-cluster")] {
        fs::create_dir_all(folder).unwrap();
        fs::hard_link(programs::workspace_binary(name), folder.join(name)).unwrap();
    }

    let output = run(desk.command(debug.join("xtask")).args(["release", "--no-build", "--only=cluster"])).await;

    assert_refused(&output, "fitout-cluster is not static");
}

#[test]
fn the_workflow_bundles_the_versions_that_the_tests_run() {
    let (workflow, pins) = (read(".github/workflows/release.yaml"), read("xtask/src/programs/pins.rs"));
    for (variable, package) in [("HELM: v", "kubernetes-helm"), ("KUSTOMIZE: v", "kustomize")] {
        let version = workflow.lines().find_map(|line| line.trim().strip_prefix(variable)).unwrap();
        assert!(pins.contains(&format!("\"{package}-{version}-")), "{package} {version} is not the pinned version");
    }
}
