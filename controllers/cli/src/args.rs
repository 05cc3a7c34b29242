//! The command line.

mod clusters;
mod files;
mod rollouts;
mod views;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::Styles;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use fitout_sdk::positive_number;

pub use self::clusters::*;
pub use self::files::*;
pub use self::rollouts::*;
pub use self::views::*;
use crate::hub::DEFAULT_NAMESPACE;
use crate::repo::names::{DNS_LABEL, LABEL_VALUE_RULE, is_label_value};
use crate::terminal::{CYAN, GREEN};

const STYLES: Styles = Styles::styled().header(GREEN.bold()).usage(GREEN.bold()).literal(CYAN.bold()).placeholder(CYAN);

/// Verify, preview and apply a repository of services, one region at a time.
#[derive(Parser)]
#[command(name = "fitout", version, styles = STYLES, after_help = "\
Examples:
  fitout init                      Start a repository in this folder
  fitout verify -r dev             Check every service of the region dev
  fitout diff -r dev --base main   Show what this branch changes
  fitout apply -r dev              Make the cluster match, and wait for it
  fitout status                    See how everything stands")]
pub struct Cli {
    /// The repository's folder [default: the nearest one, from here upwards]
    #[arg(short = 'C', long = "directory", global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub directory: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a small working repository, with a default chart
    #[command(after_help = "\
Examples:
  fitout init               In this folder
  fitout -C services init   In a new folder")]
    Init,
    /// Print the values that each service's chart is given, with secrets stubbed
    #[command(after_help = "\
Examples:
  fitout values -r dev web                     One service
  fitout values -r dev -o json | jq .web.env   All of them, by name")]
    Values(Selection),
    /// Print the rendered objects, with secrets stubbed
    #[command(after_help = "\
Examples:
  fitout template -r dev                   The whole region
  fitout template -r dev web --tag 1.4.0   A rolling service at one version")]
    Template(Selection),
    /// Check services, or with -f any fitout objects, without a cluster or Vault
    #[command(after_help = "\
Examples:
  fitout verify -f fleet/                              The fitout objects in a folder
  fitout verify -r dev                                 The whole region
  fitout verify -r dev --skip-kinds Role,RoleBinding   Leave these kinds unchecked

Exits with 0 if all is well, and 1 if not.")]
    Verify(Verify),
    /// Show what a change adds, changes and deletes
    #[command(after_help = "\
Examples:
  fitout diff -f fleet/                What applying a folder would do, on every cluster
  fitout diff -f - -o markdown         The same for a pull request, from standard input
  fitout diff -r dev                   What apply would do; reads VAULT_TOKEN
  fitout diff -r dev --base main       This branch against main
  fitout diff -r dev --base HEAD web   Uncommitted edits to one service

Exits with 0 if nothing differs, 1 if something does, and 2 on an error.")]
    Diff(Diff),
    /// Apply a region to its hub, wait for each service, and delete the services that were removed
    #[command(after_help = "\
Examples:
  fitout apply -r dev                   The whole region
  fitout apply -r dev web --tag 1.4.0   Release one rolling service
  fitout apply -r dev --adopt           Take over a region that is running")]
    Apply(Apply),
    /// Write a Vault policy for each admin team, and remove stale ones
    #[command(after_help = "\
Examples:
  fitout vault -r dev --dry-run        Show the difference
  fitout vault -r dev --kv-version 2   Without VAULT_TOKEN")]
    Vault(Vault),
    /// Print the CRDs that this command writes to
    #[command(after_help = "\
Examples:
  fitout crds --install   Apply them to the current context")]
    Crds(Crds),
    /// List every fitout object with its version and state, or show what runs on each cluster
    Status(Status),
    /// Say what each component of a cluster runs, what it should run, and what it waits for
    Why(Why),
    /// Show an object's children and applied objects, with their health
    Tree(Tree),
    /// Find kinds with no controller, objects in no shard or two, and outdated CRDs
    Check(Check),
    /// Serve a live, read-only web page of the fleet on this machine
    Ui(Ui),
    /// Register clusters with the hub
    #[command(subcommand)]
    Cluster(ClusterCommand),
    /// Manage a FleetRollout: see its history, approve a wave, retry or undo
    #[command(subcommand)]
    Rollout(RolloutCommand),
    /// Show what a held deletion would remove, and ask whether to go ahead
    #[command(after_help = "\
Examples:
  fitout confirm managedresource/baseline
  fitout confirm fleetrollout/metrics --yes   In a script")]
    Confirm(Confirm),
    /// Hold back every change and deletion on clusters, while credentials are still renewed
    #[command(after_help = "\
Examples:
  fitout freeze -l tier=prod --reason \"Year-end sale\"
  fitout freeze east --reason \"Incident\" --until 4h")]
    Freeze(FreezeClusters),
    /// End a freeze, and apply the changes that waited
    #[command(after_help = "\
Examples:
  fitout unfreeze -l tier=prod")]
    Unfreeze(Clusters),
    /// Stop reconciling an object
    #[command(after_help = "\
Examples:
  fitout suspend servicemanifest/dev-web   One service
  fitout suspend region/dev                Every service of a region")]
    Suspend(Subject),
    /// Undo suspend, and wait until the object is ready
    #[command(after_help = "\
Examples:
  fitout resume servicemanifest/dev-web")]
    Resume(AwaitedSubject),
    /// Reconcile an object now, and wait until it is ready
    #[command(after_help = "\
Examples:
  fitout reconcile servicemanifest/dev-web   Take up a new secret at once")]
    Reconcile(AwaitedSubject),
    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  source <(fitout completions bash)
  fitout completions fish > ~/.config/fish/completions/fitout.fish")]
    Completions { shell: clap_complete::Shell },
}

/// Which services to work on, and how.
#[derive(Args, Clone)]
pub struct Selection<F: ValueEnum + Send + Sync + 'static = Format> {
    /// The region, or one of its context aliases [default: the only region]
    #[arg(short, long, env = "FITOUT_REGION")]
    pub region: Option<String>,
    /// The services [default: all of the region]
    #[arg(value_name = "SERVICE")]
    pub services: Vec<String>,
    /// The version of rolling services, which are those without a `version`
    #[arg(short, long, value_name = "VERSION")]
    pub tag: Option<String>,
    /// How many services to work on at once [default: the number of cores]
    #[arg(short, long, env = "FITOUT_JOBS", value_name = "N", value_parser = positive_number::<NonZeroUsize>)]
    jobs: Option<NonZeroUsize>,
    /// The format of the result
    #[arg(short, long, value_enum, default_value = "text", value_name = "FORMAT")]
    pub output: F,
}

impl Selection {
    pub fn jobs(&self) -> NonZeroUsize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "yaml")]
    Text,
    Json,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub selection: Selection,
    /// Kinds whose objects are not checked
    #[arg(long, value_delimiter = ',', value_name = "KIND,...")]
    pub skip_kinds: Vec<String>,
    /// Render everything again, and store nothing
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub fleet: FleetScope,
    #[command(flatten)]
    selection: Selection<DiffFormat>,
    /// The branch, tag or commit to compare the files on disk with [default: the cluster]
    #[arg(long, value_name = "GITREF", conflicts_with = "filename")]
    pub base: Option<String>,
    /// The kube context of the hub [default: the current one]
    #[arg(long, conflicts_with = "base")]
    pub context: Option<String>,
    /// Preview `apply --adopt`
    #[arg(long, conflicts_with_all = ["base", "filename"])]
    pub adopt: bool,
    /// Programs that the kubeconfig of a TargetCluster may run here
    #[arg(long, value_delimiter = ',', value_name = "A,B", conflicts_with = "base")]
    pub allow_kubeconfig_exec: Vec<String>,
}

impl Diff {
    pub fn format(&self) -> DiffFormat {
        self.selection.output
    }

    /// `None` for a format that a diff of services does not have.
    pub fn selection(&self) -> Option<Selection> {
        let Selection { region, services, tag, jobs, output } = self.selection.clone();
        let output = match output {
            DiffFormat::Text => Format::Text,
            DiffFormat::Json => Format::Json,
            DiffFormat::Markdown => return None,
        };
        Some(Selection { region, services, tag, jobs, output })
    }
}

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    pub selection: Selection,
    /// The kube context of the hub [default: the current one]
    #[arg(long)]
    pub context: Option<String>,
    /// Apply unchanged services again, and accept a checkout that lacks the last applied commit. That reverts the
    /// missing commits
    #[arg(long)]
    pub force: bool,
    /// Take the region from another repository, and delete the services that this one lacks
    #[arg(long)]
    pub take_ownership: bool,
    /// How many services roll out at once. One that fails keeps its slot
    #[arg(long, default_value = "10", conflicts_with = "no_wait", value_name = "N")]
    #[arg(value_parser = positive_number::<NonZeroUsize>)]
    pub max_parallel: NonZeroUsize,
    /// Take over objects that exist and have no owner
    #[arg(long)]
    pub adopt: bool,
    /// Lift the deletion guard for up to this many services
    #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "N")]
    pub allow_delete: usize,
    #[command(flatten)]
    pub patience: Patience,
    #[command(flatten)]
    pub audit: AuditContext,
}

/// What webhooks are told of the pipeline.
#[derive(Args)]
pub struct AuditContext {
    /// The pipeline's name for this run, for the audit webhook
    #[arg(long, env = "FITOUT_CONTEXT_ID", value_name = "ID")]
    pub context_id: Option<String>,
    /// A link to this run, for webhooks
    #[arg(long, env = "FITOUT_CONTEXT_LINK", value_name = "URL")]
    pub context_link: Option<String>,
}

#[derive(Args)]
pub struct Vault {
    /// The region, or one of its context aliases [default: the only region]
    #[arg(short, long, env = "FITOUT_REGION")]
    pub region: Option<String>,
    /// The kube context of the hub [default: the current one]
    #[arg(long)]
    pub context: Option<String>,
    /// Show the difference, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The version of the engine at secret/ [default: ask Vault, with VAULT_TOKEN]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=2), value_name = "1|2")]
    pub kv_version: Option<u8>,
    /// Accept a checkout that lacks the last applied commit. That restores access which was revoked since
    #[arg(long)]
    pub force: bool,
    /// Take the policies from another repository, and delete those that this one lacks
    #[arg(long)]
    pub take_ownership: bool,
    /// Take over policies that exist in Vault and have no owner
    #[arg(long)]
    pub adopt: bool,
    /// Lift the deletion guard for up to this many policies
    #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "N")]
    pub allow_delete: usize,
    #[command(flatten)]
    pub patience: Patience,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
}

#[derive(Args)]
pub struct Crds {
    /// Apply them to the cluster instead
    #[arg(long)]
    pub install: bool,
    /// The kube context of the hub [default: the current one]
    #[arg(long, requires = "install")]
    pub context: Option<String>,
    /// The Helm release that may take them over later
    #[arg(long, requires = "install", default_value = "fitout", value_name = "NAME")]
    pub release: String,
    /// The namespace of that release
    #[arg(short, long, requires = "install", default_value = DEFAULT_NAMESPACE, value_parser = dns_label)]
    pub namespace: String,
}

/// Where to look for objects.
#[derive(Args, Clone)]
pub struct Scope {
    /// The namespace [default: all, or the context's if you may not list all]
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// The kube context of the hub [default: the current one]
    #[arg(long)]
    pub context: Option<String>,
}

#[derive(Args)]
pub struct Patience {
    /// Do not wait for the result
    #[arg(long)]
    pub no_wait: bool,
    /// How long to wait, such as 90s or 10m
    #[arg(long, default_value = "10m", value_parser = duration, value_name = "DURATION")]
    pub timeout: Duration,
}

#[derive(Args)]
pub struct Subject {
    /// The object, as `fitout status` names it
    #[arg(value_name = "KIND/NAME", value_parser = kind_and_name)]
    pub object: (String, String),
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct AwaitedSubject {
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    pub patience: Patience,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    let duration = text.parse().ok().map(Duration::from_secs).or_else(with_unit);
    duration.filter(|duration| !duration.is_zero()).ok_or("write a time above zero, such as 90s, 10m or 1h30m")
}

fn kind_and_name(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('/').filter(|(kind, name)| !kind.is_empty() && !name.is_empty());
    parts.map(|(kind, name)| (kind.into(), name.into())).ok_or("write KIND/NAME, such as region/dev")
}

fn dns_label(text: &str) -> Result<String, &'static str> {
    (DNS_LABEL.allows)(text).then(|| text.to_owned()).ok_or(DNS_LABEL.help)
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE")?;
    let name = key.split_once('/').map_or(key, |(_, name)| name);
    let is_valid = !name.is_empty() && is_label_value(name) && is_label_value(value);
    is_valid.then(|| (key.into(), value.into())).ok_or(LABEL_VALUE_RULE)
}
