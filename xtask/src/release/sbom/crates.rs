//! The crates that each of the workspace's packages links.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{component, escaped};
use crate::cargo;

/// By package URL.
pub struct Crates(BTreeMap<String, Crate>);

struct Crate {
    name: String,
    component: Value,
    dependencies: BTreeSet<String>,
}

impl Crates {
    /// Unlike `cargo metadata`, `cargo tree` resolves features as a build does, and can leave out what only runs in one.
    pub async fn read() -> Result<Self> {
        let args = ["--edges=normal,no-proc-macro", "--prefix=depth", "--format= {p}|{l}|", "--color=never"];
        Self::parse(&cargo::print(cargo::command("tree"), &args).await?)
    }

    fn parse(tree: &str) -> Result<Self> {
        let (mut crates, mut ancestors) = (BTreeMap::<String, Crate>::new(), Vec::<String>::new());
        for line in tree.lines().filter(|line| !line.is_empty()) {
            let (depth, name, version, licence) =
                fields(line).with_context(|| format!("cannot read this line of `cargo tree`: {line}"))?;
            let purl = format!("pkg:cargo/{name}@{}", escaped(version));
            let mut component = component("library", name, version, &purl);
            if !licence.is_empty() {
                // Old crates write a slash for OR.
                let choices = Vec::from_iter(licence.split('/').map(str::trim));
                component["licenses"] = json!([{"expression": choices.join(" OR ")}]);
            }
            crates.entry(purl.clone()).or_insert(Crate { name: name.into(), component, dependencies: BTreeSet::new() });

            ancestors.truncate(depth);
            if let Some(parent) = ancestors.last().and_then(|parent| crates.get_mut(parent)) {
                parent.dependencies.insert(purl.clone());
            }
            ancestors.push(purl);
        }
        Ok(Self(crates))
    }

    pub fn id(&self, name: &str) -> Result<String> {
        let found = self.0.iter().find(|(_, it)| it.name == name);
        Ok(found.with_context(|| format!("`cargo tree` does not list {name}"))?.0.clone())
    }

    /// A crate's component, and the ids of those that it uses itself.
    pub fn get(&self, id: &str) -> (Value, BTreeSet<String>) {
        (self.0[id].component.clone(), self.0[id].dependencies.clone())
    }
}

/// Reads `DEPTH NAME vVERSION [(FOLDER)]|LICENCE|`.
fn fields(line: &str) -> Option<(usize, &str, &str, &str)> {
    let mut words = line.split([' ', '|']);
    let licence = line.rsplit('|').nth(1)?;
    Some((words.next()?.parse().ok()?, words.next()?, words.next()?.strip_prefix('v')?, licence))
}
