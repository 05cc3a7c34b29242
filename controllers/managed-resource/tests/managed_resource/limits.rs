//! Each limit on manifests, with less memory than the chart gives. `diff` reads its file before it looks for a cluster.

use fitout_testkit::{extremes, scratch_dir};

use crate::lab::BINARY;

const CAP_MIB: usize = 768;

fn check(is_past_a_limit: bool) {
    for extreme in extremes::MANIFESTS.iter().filter(|it| it.refusal.is_some() == is_past_a_limit) {
        let folder = scratch_dir();
        let file = folder.path().join(extreme.file);
        std::fs::write(&file, (extreme.content)()).unwrap();
        let mut diff = extremes::capped(BINARY, CAP_MIB);
        let output =
            diff.args(["diff", "-f"]).arg(file).env("KUBECONFIG", folder.path().join("none")).output().unwrap();
        let (said, expected) = (String::from_utf8_lossy(&output.stderr), extreme.refusal.unwrap_or("no cluster found"));
        assert!(
            output.status.code() == Some(2) && said.contains(expected),
            "{}: {}: {said}",
            extreme.title,
            output.status
        );
    }
}

#[test]
fn manifests_past_each_limit_are_refused_under_a_memory_cap() {
    check(true);
}

#[test]
fn the_costliest_manifests_within_the_limits_are_read_under_a_memory_cap() {
    check(false);
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_cap_is_enforced() {
    let (folder, costly) = (scratch_dir(), extremes::MANIFESTS.iter().find(|it| it.refusal.is_none()).unwrap());
    let file = folder.path().join(costly.file);
    std::fs::write(&file, (costly.content)()).unwrap();
    let mut diff = extremes::capped(BINARY, 64);
    diff.args(["diff", "-f"]).arg(file).current_dir(folder.path()).env("KUBECONFIG", folder.path().join("none"));
    assert!(String::from_utf8_lossy(&diff.output().unwrap().stderr).contains("memory allocation of"));
}
