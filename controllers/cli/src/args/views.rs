//! The command lines of `status`, `why`, `tree`, `check` and `ui`.

use clap::{Args, ValueEnum};
use kube::core::Selector;

use super::{Format, Scope, Subject};
use crate::fleet::parse_selector;

#[derive(Args)]
#[command(after_help = "\
Examples:
  fitout status                             Every kind, in every namespace
  fitout status --by cluster -l tier=prod   What runs on each production cluster
  fitout status fleetrollout --watch        Follow roll-outs, wave by wave")]
pub struct Status {
    /// One kind [default: all]
    pub kind: Option<String>,
    /// Show a matrix of clusters and components
    #[arg(long, value_enum, value_name = "cluster", conflicts_with = "watch")]
    pub by: Option<Grouping>,
    #[command(flatten)]
    pub narrowing: Narrowing,
    #[command(flatten)]
    pub scope: Scope,
    /// Keep watching, and print a line for each change
    #[arg(short, long)]
    pub watch: bool,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
}

impl Scope {
    /// What a suggested command needs at its end, so that it goes to the same hub.
    pub fn context_flag(&self) -> String {
        let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@".contains(c));
        match self.context.as_deref() {
            None => String::new(),
            Some(context) if is_plain(context) => format!(" --context={context}"),
            Some(context) => format!(" --context='{}'", context.replace('\'', r"'\''")),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Grouping {
    Cluster,
}

#[derive(Args)]
pub struct Narrowing {
    /// Only the objects that match this label selector, or whose cluster does
    #[arg(short = 'l', long, value_parser = parse_selector)]
    pub selector: Option<Selector>,
    /// Only the objects on these clusters
    #[arg(long = "cluster", value_delimiter = ',', value_name = "NAME")]
    pub clusters: Vec<String>,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  fitout why east           Every component of a cluster
  fitout why hub -o json    Those that have no clusterRef")]
pub struct Why {
    /// The name of a TargetCluster, or hub
    pub cluster: String,
    #[command(flatten)]
    pub scope: Scope,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  fitout tree fleetrollout/ingress                  On every cluster
  fitout tree fleetrollout/ingress --cluster east   On one")]
pub struct Tree {
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    pub narrowing: Narrowing,
    #[command(flatten)]
    pub plugins: Plugins,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
}

#[derive(Args)]
pub struct Plugins {
    /// Programs that the kubeconfig of a TargetCluster may run here
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub allow_kubeconfig_exec: Vec<String>,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  fitout check   After an installation, an upgrade or a change of shards

Exits with 0 if it finds no error, and 1 if it does.")]
pub struct Check {
    /// The kube context of the hub [default: the current one]
    #[arg(long)]
    pub context: Option<String>,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  fitout ui                       On a free port, which it prints
  fitout ui --port 8001 -n team   One namespace, at a fixed address")]
pub struct Ui {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    pub port: u16,
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub plugins: Plugins,
}
