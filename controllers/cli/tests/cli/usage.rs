use std::process::Command;

use crate::fixture::{Repo, Run};

#[test]
fn init_overwrites_nothing() {
    let repo = Repo::starter();
    repo.run("init").exits(1).says(&["is a repository already"]);
    std::fs::remove_file(repo.path("fitout.yaml")).unwrap();
    repo.write("teams.yml", "mine");
    repo.run("init").exits(1).says(&["teams.yml exists already"]);
    assert_eq!(repo.read("teams.yml"), "mine");
    assert!(!repo.path("fitout.yaml").exists());
}

#[test]
fn misspelt_names_get_a_suggestion() {
    let repo = Repo::starter();
    repo.run("values -r dve").exits(1).says(&["there is no region `dve`", "did you mean `dev`?"]);
    repo.run("values -r dev helo").exits(1).says(&["there is no service `helo`", "did you mean `hello`?"]);
    repo.service("web", "replicacount: 3\n");
    repo.run("values web").exits(1).says(&["manifest.yml:4:1", "did you mean `replicaCount`?"]);
}

#[test]
fn the_repository_is_found_from_a_folder_inside_it() {
    let repo = Repo::starter();
    let mut command = Command::new(env!("CARGO_BIN_EXE_fitout"));
    command.env_clear().current_dir(repo.path("services/hello")).args(["values", "hello", "-o", "json"]);
    assert_eq!(Run::of(&mut command).exits(0).json()["name"], "hello");
}

#[test]
fn colour_can_be_forced_and_no_color_wins() {
    let repo = Repo::starter();
    let is_coloured =
        |env: &[&str]| Run::of(repo.command("values x").envs(env.iter().map(|name| (name, "1")))).err.contains('\x1b');
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn every_command_has_examples_and_completions() {
    let repo = Repo::starter();
    let script = repo.run("completions bash").exits(0).out;
    for command in
        "init,values,template,verify,diff,apply,vault,crds,status,why,tree,check,ui,cluster add,cluster rotate,cluster remove,cluster list,rollout history,rollout approve,rollout retry,rollout undo,confirm,freeze,unfreeze,suspend,resume,reconcile,completions"
            .split(',')
    {
        assert!(repo.run(&format!("{command} --help")).exits(0).out.contains("Examples:"));
        assert!(command.split(' ').all(|word| script.contains(word)));
    }
}

#[test]
fn output_is_in_the_same_order_whatever_the_jobs() {
    let repo = Repo::starter();
    ["d", "a", "c", "b"].iter().for_each(|name| repo.service(name, ""));
    let output = repo.run("template --jobs 5").exits(0).out;
    assert_eq!(output, repo.run("template --jobs 1 hello d c b a").out);
    assert!(output.lines().filter(|line| line.starts_with("# Service")).is_sorted());
}

#[test]
fn a_missing_helm_is_reported_once() {
    let repo = Repo::starter();
    repo.service("web", "");
    let run = Run::of(repo.command("verify").env("PATH", repo.outside("nothing"))).exits(1).says(&["install Helm"]);
    assert_eq!(run.err.matches("error:").count(), 1);
}
