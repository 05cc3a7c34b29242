use std::path::Path;
use std::process::Command;

use fitout_testkit::{Process, eventually, programs, scratch_dir};

const VICTIM: &str = "FITOUT_TEST_VICTIM";

#[tokio::test]
async fn a_killed_test_process_leaves_no_child_and_no_file() {
    // The test runs itself as the process to kill.
    if std::env::var_os(VICTIM).is_some() {
        let (child, folder) = (Process::spawn(Command::new("sleep").arg("600")), scratch_dir());
        println!("\nleft {} {}", child.pid(), folder.path().display());
        child.wait_exit().await;
        return;
    }
    let mut this = Command::new(std::env::current_exe().unwrap());
    let victim = Process::spawn(this.args(["a_killed_test_process", "--nocapture"]).env(VICTIM, "1"));
    let line = eventually("the victim's report", async || {
        victim
            .logs()
            .split_inclusive('\n')
            .find_map(|line| Some(line.strip_prefix("left ")?.strip_suffix('\n')?.to_owned()))
    })
    .await;
    let (pid, folder) = line.split_once(' ').unwrap();
    // A zombie has no command line.
    let runs = || std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| !line.is_empty());
    eventually("the child to run", async || runs()).await;
    assert!(Path::new(folder).exists());

    victim.kill();

    eventually("the child and the folder to go", async || !runs() && !Path::new(folder).exists()).await;
}

#[test]
#[should_panic(expected = "cargo xtask test")]
fn a_missing_program_names_the_remedy() {
    programs::find("no-such-program");
}

#[test]
#[should_panic(expected = "cargo build --workspace --bin fitout-nothing")]
fn a_binary_that_is_not_built_names_the_remedy() {
    programs::workspace_binary("fitout-nothing");
}
