//! The choices of `cargo xtask e2e` that a real engine seldom puts to it, against a script in docker's place.

use std::process::Command;
use std::{env, fs};

use fitout_testkit::{Process, eventually, programs, run, scratch_dir};
use tempfile::TempDir;

use crate::workspace::root;

const GET_IMAGES: [&str; 2] = ["--images-only", "--containers-only"];

struct Engine(TempDir);

impl Engine {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = scratch_dir();
        for name in ["networks", "containers"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        for (name, contents) in files {
            fs::write(folder.path().join(name), contents).unwrap();
        }
        Self(folder)
    }

    fn e2e(&self, args: &[&str]) -> Command {
        let search_path = programs::search_path();
        let path = [root().join("xtask/tests/engine")].into_iter().chain(env::split_paths(&search_path));
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        xtask.arg("e2e").args(args).env_clear().env("PATH", env::join_paths(path).unwrap());
        xtask.env("ENGINE", self.0.path()).env("FITOUT_CACHE", self.0.path());
        xtask
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap_or_default()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(folder)).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[tokio::test]
async fn without_an_engine_it_says_what_to_install() {
    let output = run(&mut Engine::with(&[("down", "")]).e2e(&[])).await;
    assert!(!output.status.success() && output.stderr.contains("Install and start Docker"), "{}", output.stderr);
}

#[tokio::test]
async fn kept_clusters_stay_until_they_are_deleted_and_others_containers_stay_even_then() {
    let engine = Engine::with(&[
        ("networks/fitout-e2e", ""),
        ("networks/kind", ""),
        ("containers/node", "network=fitout-e2e"),
        ("containers/helper", "label=fitout.dev/e2e=fitout-e2e"),
        ("containers/theirs", "network=kind"),
    ]);

    let output = run(&mut engine.e2e(&[])).await;
    assert!(!output.status.success() && output.stderr.contains("Use them with --reuse"), "{}", output.stderr);
    assert_eq!(engine.list("containers").len(), 3);

    run(&mut engine.e2e(&["--delete"])).await.success();
    assert_eq!(engine.list("containers"), ["theirs"]);
    assert_eq!(engine.list("networks"), ["kind"]);
}

#[tokio::test]
async fn packages_stand_in_for_images_that_cannot_be_pulled() {
    let engine = Engine::with(&[]);
    let output = run(&mut engine.e2e(&GET_IMAGES)).await;
    assert!(output.stderr.contains("no route to the registry\nBuilding them from packages"), "{}", output.stderr);
    output.success();
    assert!(engine.read("calls").contains("localhost/fitout-e2e-vault:"));
}

#[tokio::test]
async fn from_packages_asks_no_registry() {
    let engine = Engine::with(&[]);
    run(engine.e2e(&GET_IMAGES).arg("--from-packages")).await.success();
    let calls = engine.read("calls");
    assert!(calls.contains("localhost/fitout-e2e-vault:") && !calls.contains("pull"), "{calls}");
}

#[tokio::test]
async fn a_signal_also_ends_what_its_children_started() {
    let engine = Engine::with(&[("slow", "")]);
    let xtask = Process::spawn(&mut engine.e2e(&GET_IMAGES));
    let id: u32 = eventually("the pull to begin", async || engine.read("grandchild").trim().parse()).await;

    assert_eq!(xtask.terminate().await.code(), Some(143));

    // One that has ended and is not yet reaped has no command line.
    let has_ended = async || fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default().is_empty();
    eventually("the pull's own child to end", has_ended).await;
}
