use std::os::unix::fs::symlink;

use crate::fixture::Repo;

#[test]
fn an_error_shows_the_line_and_the_remedy() {
    let repo = Repo::empty();
    repo.service("web", "resources:\n  requests: {cpu: 1500m}\n  limits: {cpu: 1}\n");
    let expected = "\
error: web: the cpu request 1500m is above its limit 1
 --> services/web/manifest.yml:5:19
  |
5 |   requests: {cpu: 1500m}
  |                   ^^^^^
  = help: lower the request or raise the limit

";
    assert_eq!(repo.run("values").exits(1).err, expected);
    repo.service("web", "resources: {requests: {cpu: 700m, memory: 1024Mi}, limits: {cpu: 0.7, memory: 1Gi}}\n");
    repo.run("values").exits(0);
}

#[test]
fn each_fault_in_a_manifest_names_its_line() {
    let repo = Repo::empty();
    for (text, line, message) in [
        ("env:\n\tA: b\n", 5, "indented with a tab"),
        ("env:\n  A: b\n\tB: c\n", 6, "indented with a tab"),
        ("env:\n\u{a0}\u{a0}A: b\n", 5, "no-break space"),
        ("httpPort:\u{a0}80\nenv: {}\n", 4, "no-break space"),
        ("env:\n  A: '{{\u{a0}region }}'\n", 5, "no-break space"),
        ("```\n", 4, "code fence"),
        ("<<<<<<< HEAD\nhttpPort: 1\n=======\n", 4, "merge conflict"),
        ("env:\n  A: b\n  A: c\n", 6, "duplicate key `A`, first set on line 5"),
        ("env:\n  A: {{ region }}\n", 5, "put quotes around"),
        ("env:\n  A: '{{ base_urls.servics }}'\n", 5, "did you mean `services`?"),
        ("env:\n  A: '{{ nothing | as_secret }}'\n", 5, "`nothing` is not defined"),
        ("env:\n  A: '{{ nothing | indent }}'\n", 5, "`nothing` is not defined"),
        ("env:\n  A: '{{ .Values.x }}'\n", 5, "{% raw %}"),
        ("env:\n  A: '{{ env.B }}'\n  B: '{{ env.A }}'\n", 5, "circle"),
        ("env:\n  ../other/KEY: IN_VAULT\n", 5, "not a valid name"),
        ("vault:\n  name: ../prod/web\n", 5, "`name` is not valid"),
        ("workers:\n- name: w\n  env:\n    A: '{{ regoin }}'\n", 7, "did you mean `region`?"),
        ("secretFiles:\n  key: not base64!\n", 5, "is not base64"),
        ("version: 1.10\n", 4, "`1.10` is not a version"),
        ("httpPort: 70000\n", 4, "from 1 to 65535"),
        ("image: nginx:1\n", 4, "move the tag"),
        ("namespace: other\n", 4, "is set by fitout"),
        ("---\nenv: {}\n", 5, "a second YAML document"),
        ("a: &a [*a]\n", 4, "its own anchor"),
    ] {
        repo.service("web", text);
        repo.run("values").exits(1).says(&[&format!("services/web/manifest.yml:{line}:"), message]);
    }
}

#[test]
fn a_misspelt_region_is_not_taken_for_leaving_it() {
    let repo = Repo::empty();
    repo.service("web", "");
    repo.replace("services/web/manifest.yml", "[dev]", "[dve]");
    repo.run("values").exits(1).says(&["manifest.yml:3:11", "did you mean `dev`?"]);
}

#[test]
fn a_fault_is_placed_in_the_file_that_it_comes_from() {
    let repo = Repo::starter();
    repo.write("services/hello/index.html.j2", "fine\n{{ env.GRETING }}\n");
    repo.run("values").exits(1).says(&["index.html.j2:2:", "did you mean `GREETING`?"]);
    repo.write("services/hello/dev.yml", "\nreplicaCount: many\n");
    repo.run("values").exits(1).says(&["dev.yml:2:15"]);
}

#[test]
fn an_error_does_not_show_a_credential_on_its_line() {
    let repo = Repo::starter();
    repo.service("web", "chart: https://me:pl4nted@git.example.com/c.git?ref=v1\n");
    assert!(!repo.run("values").exits(1).says(&["holds credentials"]).err.contains("pl4nted"));
    repo.write("fitout.yaml", repo.read("fitout.yaml") + "  webhooks: [{name: adit, token: pl4nted}]\n");
    assert!(!repo.run("values").exits(1).says(&["did you mean `audit`?"]).err.contains("pl4nted"));
}

#[test]
fn bombs_are_refused() {
    let repo = Repo::empty();
    let levels = (1..30).map(|n| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(",")));
    repo.service("web", &format!("l0: &l0 lol\n{}", levels.collect::<String>()));
    repo.run("values").exits(1).says(&["aliases make this file too large", "manifest.yml:"]);
    repo.service("web", &format!("deep: {}{}\n", "[".repeat(200), "]".repeat(200)));
    repo.run("values").exits(1).says(&["levels deep"]);
    repo.service("web", "env: {A: '{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}'}\n");
    repo.run("values").exits(1).says(&["runs too long"]);
    let doubling = (10..60).map(|n| format!("  V{}: '{{{{ env.V{n} * 2 }}}}'\n", n + 1));
    repo.service("web", &format!("env:\n  V10: lol\n{}", doubling.collect::<String>()));
    repo.run("values").exits(1).says(&["larger than 4 MiB"]);
}

#[test]
fn no_name_or_link_leaves_the_repository() {
    let repo = Repo::empty();
    let private = repo.outside("private");
    std::fs::write(&private, "pl4nted: 1").unwrap();
    repo.write(".git/config", "pl4nted");
    let refused = |message| {
        let run = repo.run("template").exits(1).says(&[message]);
        assert!(!(run.out + &run.err).contains("pl4nted"));
    };
    let config =
        |name: &str| repo.service("web", &format!("configs: {{mount: /c, files: [{{name: {name}, dest: x}}]}}\n"));
    for name in ["../../../private", private.to_str().unwrap()] {
        config(name);
        refused("cannot leave its folder");
    }
    repo.service("web", "chart: ../../private\n");
    refused("cannot leave its folder");

    config("link");
    for (link, target) in [
        ("services/web/link", &private),
        ("services/web/link", &repo.path(".git/config")),
        ("services/web/dev.yml", &private),
        ("services/other", &repo.outside("")),
    ] {
        symlink(target, repo.path(link)).unwrap();
        refused("leads outside the repository");
        std::fs::remove_file(repo.path(link)).unwrap();
    }
    symlink("../../teams.yml", repo.path("services/web/link")).unwrap();
    repo.run("template").exits(0);
    symlink(&private, repo.path("charts/base/templates/x.yaml")).unwrap();
    refused("leads outside the repository");
}
