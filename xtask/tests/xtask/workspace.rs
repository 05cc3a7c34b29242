//! The checkout under test, and the programs that are run on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use fitout_testkit::{Manifests, Output, Value, programs, run, scratch_dir};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

/// The files under a folder whose names end so, sorted.
pub fn files(folder: impl AsRef<Path>, ending: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files(&path, ending));
        } else if path.to_string_lossy().ends_with(ending) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// The controllers that have a chart.
pub fn controllers() -> Vec<String> {
    let charts = fs::read_dir(root().join("charts")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = charts.filter_map(|chart| Some(chart.to_str()?.strip_prefix("fitout-")?.to_owned()));
    let mut names = Vec::from_iter(names.filter(|name| name != "library"));
    names.sort();
    assert!(names.len() > 1, "too few charts: {names:?}");
    names
}

pub fn chart(name: &str) -> String {
    root().join("charts").join(name).display().to_string()
}

pub async fn xtask(args: &[&str]) -> Output {
    let cache = scratch_dir();
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.args(args).env("PATH", programs::search_path()).env("FITOUT_CACHE", cache.path());
    run(xtask.env("HOME", cache.path()).env_remove("DOCKER_CONFIG")).await
}

/// Runs a program with none of the developer's settings, and no cluster.
pub async fn offline(program: &str, args: &[&str]) -> Output {
    let home = scratch_dir();
    run(Command::new(programs::find(program)).env_clear().env("HOME", home.path()).args(args)).await
}

pub async fn try_render(release: &str, name: &str, values: Value) -> Output {
    let folder = scratch_dir();
    let file = folder.path().join("values.json");
    fs::write(&file, values.to_string()).unwrap();
    offline("helm", &["template", release, &chart(name), "--namespace=platform", "-f", file.to_str().unwrap()]).await
}

/// What a chart would install in the namespace `platform`.
pub async fn render(release: &str, name: &str, values: Value) -> Vec<Value> {
    try_render(release, name, values).await.success().objects()
}

pub fn of_kind<'a>(objects: &'a [Value], kind: &str) -> Vec<&'a Value> {
    objects.iter().filter(|object| object["kind"] == kind).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn container(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]
}

/// The variables of a Deployment's container.
pub fn variables(deployment: &Value) -> Vec<(&str, &str)> {
    items(&container(deployment)["env"]).iter().map(|it| (text(&it["name"]), text(&it["value"]))).collect()
}

/// Every rule in a rule file, or in the spec of a PrometheusRule.
pub fn rules(file: &Value) -> impl Iterator<Item = &Value> {
    items(&file["groups"]).iter().flat_map(|group| items(&group["rules"]))
}
