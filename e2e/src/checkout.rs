//! The charts under test, and the programs that install them.

use std::fs;
use std::path::{Path, PathBuf};

use fitout_testkit::{Cluster, Value, programs, run, scratch_dir};

pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
}

pub fn read(relative: &str) -> String {
    fs::read_to_string(path(relative)).unwrap_or_else(|error| panic!("cannot read {relative}: {error}"))
}

/// The controllers that have a chart, sorted.
pub fn controllers() -> Vec<String> {
    let charts = fs::read_dir(path("charts")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = charts.filter_map(|chart| Some(chart.to_str()?.strip_prefix("fitout-")?.to_owned()));
    let mut names = Vec::from_iter(names.filter(|name| name != "library"));
    names.sort();
    assert!(names.len() > 1, "too few charts: {names:?}");
    names
}

/// Runs the real Helm, and returns what it printed.
pub async fn helm(cluster: &Cluster, ns: &str, args: &[&str]) -> String {
    run(cluster.command(programs::find("helm")).args(["--namespace", ns]).args(args)).await.success()
}

/// Installs or upgrades the release that is named as its chart is. It does not wait for pods.
pub async fn install(cluster: &Cluster, ns: &str, chart: &str, values: &Value) {
    let folder = scratch_dir();
    let (file, source) = (folder.path().join("values.json"), path(&format!("charts/{chart}")));
    fs::write(&file, values.to_string()).unwrap();
    helm(cluster, ns, &["upgrade", "--install", chart, source.to_str().unwrap(), "-f", file.to_str().unwrap()]).await;
}
