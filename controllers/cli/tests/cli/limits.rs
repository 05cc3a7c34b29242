//! Each limit on a repository, under a memory cap.

use fitout_testkit::{extremes, programs};

use crate::fixture::{Repo, Run};

const CAP_MIB: usize = 512;

fn verify(repo: &Repo) -> Run {
    let mut command = extremes::capped(env!("CARGO_BIN_EXE_fitout"), CAP_MIB);
    command.env("HOME", repo.outside("")).env("PATH", programs::search_path()).env_remove("XDG_CACHE_HOME");
    Run::of(command.arg("-C").arg(repo.path("")).arg("verify"))
}

#[test]
fn a_repository_past_each_limit_is_refused_under_a_memory_cap() {
    for extreme in extremes::REPOSITORY {
        println!("{}", extreme.title);
        let repo = Repo::starter();
        repo.write(extreme.file, (extreme.content)());
        verify(&repo).exits(1).says(&[extreme.refusal.unwrap()]);
    }
}
