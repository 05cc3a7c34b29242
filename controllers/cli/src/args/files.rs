//! What `verify -f` and `diff -f` add to their command lines.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};

use super::dns_label;

#[derive(Args)]
pub struct Files {
    /// Work on the fitout objects in a file, a folder or standard input (-), not on services; may be repeated
    #[arg(short, long, value_name = "FILE|DIR|-", value_hint = ValueHint::AnyPath)]
    #[arg(conflicts_with_all = ["services", "tag"])]
    filename: Vec<PathBuf>,
}

impl Files {
    pub fn are_named(&self) -> bool {
        !self.filename.is_empty()
    }

    /// `directory` is that of `-C`, where relative paths start.
    pub fn paths(&self, directory: Option<&Path>) -> Vec<PathBuf> {
        let resolve = |path: &PathBuf| match directory {
            Some(directory) if path != Path::new("-") => directory.join(path),
            _ => path.clone(),
        };
        self.filename.iter().map(resolve).collect()
    }
}

/// Which part of which fleet the files are compared with.
#[derive(Args)]
pub struct FleetScope {
    /// With -f: the namespace of objects that name none [default: the context's]
    #[arg(short, long, requires = "filename", value_parser = dns_label)]
    pub namespace: Option<String>,
    /// With -f: preview only these TargetClusters
    #[arg(long = "cluster", requires = "filename", value_delimiter = ',', value_name = "NAME,...")]
    pub clusters: Vec<String>,
    /// With -f: the --hub-name of the controllers, if they have one
    #[arg(long, requires = "filename", value_name = "NAME")]
    pub hub_name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DiffFormat {
    #[value(alias = "yaml")]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}
