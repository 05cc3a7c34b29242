//! One chart to try: its versions, in order, and its values.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fitout_testkit::{Value, json, programs, run};

use crate::stage::text;

pub struct Case {
    /// Also the name of the release and of its namespace.
    pub name: String,
    pub versions: Vec<Version>,
    pub values: Value,
}

pub struct Version {
    pub path: PathBuf,
    pub chart: String,
    pub version: String,
}

impl Case {
    pub async fn all_in(folder: &Path, only: &[String]) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for path in entries(&std::path::absolute(folder)?)?.into_iter().filter(|path| path.is_dir() || is_chart(path)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let name = name.trim_end_matches(".tgz").replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
            if only.is_empty() || only.contains(&name) {
                cases.push(Self::read(name, &path).await.with_context(|| format!("cannot read {}", path.display()))?);
            }
        }
        let absent = only.iter().find(|name| cases.iter().all(|case| case.name != **name));
        ensure!(absent.is_none(), "{} has no entry {}", folder.display(), absent.cloned().unwrap_or_default());
        ensure!(!cases.is_empty(), "{} holds no chart", folder.display());
        Ok(cases)
    }

    async fn read(name: String, path: &Path) -> Result<Self> {
        let (charts, values) = match is_chart(path) {
            true => (vec![path.to_owned()], None),
            false => (entries(path)?, Some(path.join("values.yaml")).filter(|file| file.is_file())),
        };
        let mut versions = Vec::new();
        for path in charts.into_iter().filter(|path| is_chart(path)) {
            let shown = run(Command::new(programs::find("helm")).args(["show", "chart"]).arg(&path)).await;
            ensure!(shown.status.success(), "{}", shown.stderr);
            let metadata: Value = serde_saphyr::from_str(&shown.stdout)?;
            versions.push(Version { path, chart: text(&metadata, "/name"), version: text(&metadata, "/version") });
        }
        ensure!(!versions.is_empty(), "it holds no Chart.yaml, no chart's folder and no .tgz");
        let numbers =
            |version: &str| Vec::from_iter(version.split(|it: char| !it.is_ascii_digit()).flat_map(str::parse::<u64>));
        versions.sort_by_key(|it| numbers(&it.version));
        let values = match values {
            Some(file) => serde_saphyr::from_str(&fs::read_to_string(file)?)?,
            None => json!({}),
        };
        Ok(Self { name, versions, values })
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn is_chart(path: &Path) -> bool {
    path.join("Chart.yaml").is_file() || path.extension().is_some_and(|extension| extension == "tgz")
}
