use crate::fixture::{Repo, config_map};

#[test]
fn a_chart_comes_from_its_ref_even_when_that_moves() {
    let (repo, remote) = (Repo::empty(), Repo::empty());
    let root = remote.path("");
    remote.chart("own", &config_map("a", "", "first"));
    remote.commit(&root);
    remote.git(&root, "tag v1");
    let commit = remote.git(&root, "rev-parse HEAD");
    let url = format!("file://{}", remote.outside("repo").display());
    let use_ref = |reference: &str| repo.service("web", &format!("chart: {url}//charts/own?ref={reference}\n"));
    use_ref("main");
    repo.run("verify").exits(0);

    remote.chart("own", "{{ fail \"second\" }}");
    remote.commit(&root);
    repo.run("verify").exits(1).says(&["second"]);
    for reference in ["v1", commit.trim()] {
        use_ref(reference);
        assert_eq!(repo.object("ConfigMap", "a")["data"]["key"], "first");
    }
    use_ref("v9");
    repo.run("verify").exits(1).says(&["cannot fetch `v9`", "manifest.yml:4:"]);
}

#[test]
fn a_url_cannot_become_an_option_or_a_command() {
    let repo = Repo::empty();
    for chart in
        ["ext::true?ref=v1", "--upload-pack=true?ref=v1", "file:///x?ref=--all", "file:///x", "file:///x//../y?ref=v1"]
    {
        repo.service("web", &format!("chart: '{chart}'\n"));
        repo.run("values").exits(1).says(&["the chart's", "manifest.yml:4:"]);
    }
}
