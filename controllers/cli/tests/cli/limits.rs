//! Each limit on a repository, under a memory cap.

use fitout_testkit::{extremes, programs};

use crate::fixture::{Repo, Run};

const CAP_MIB: usize = 512;

fn verify(repo: &Repo, cap_mib: usize) -> Run {
    let mut command = extremes::capped(env!("CARGO_BIN_EXE_fitout"), cap_mib);
    command.env("HOME", repo.outside("")).env("PATH", programs::search_path()).env_remove("XDG_CACHE_HOME");
    Run::of(command.arg("-C").arg(repo.path("")).arg("verify"))
}

#[test]
fn a_repository_past_each_limit_is_refused_under_a_memory_cap() {
    for extreme in extremes::REPOSITORY {
        println!("{}", extreme.title);
        let repo = Repo::starter();
        repo.write(extreme.file, (extreme.content)());
        verify(&repo, CAP_MIB).exits(1).says(&[extreme.refusal.unwrap()]);
    }
}

#[test]
fn a_chart_past_each_limit_is_refused_under_a_memory_cap() {
    for (files, bytes, limit) in [(6, 3 << 20, "larger than 16 MiB"), (5_001, 0, "more than 5000 files")] {
        let repo = Repo::starter();
        (0..files).for_each(|number| repo.write(&format!("charts/base/files/{number}"), vec![b'x'; bytes]));
        verify(&repo, CAP_MIB).exits(1).says(&["charts/base: the chart", limit]);
    }
    let repo = Repo::starter();
    repo.write("charts/base/templates/big.yaml", "{{ range until 340 }}# {{ repeat 100000 \"x\" }}\n{{ end }}");
    // Helm holds several copies of its output.
    verify(&repo, 2 * CAP_MIB).exits(1).says(&["the output is larger than 32 MiB"]);
}

#[test]
fn the_costliest_file_within_the_limits_is_verified_under_a_memory_cap() {
    let (repo, tower) = (Repo::empty(), format!("{}0{},", "{a: ".repeat(50), "}".repeat(50)));
    repo.service("web", &format!("x: [{}0]\n", tower.repeat(985)));
    verify(&repo, CAP_MIB).exits(0);
}
