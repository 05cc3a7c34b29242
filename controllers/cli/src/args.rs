//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::Styles;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::terminal::{CYAN, GREEN};

const STYLES: Styles = Styles::styled().header(GREEN.bold()).usage(GREEN.bold()).literal(CYAN.bold()).placeholder(CYAN);

/// Verify and preview a repository of services, one region at a time.
#[derive(Parser)]
#[command(name = "fitout", version, styles = STYLES, after_help = "\
Examples:
  fitout init                      Start a repository in this folder
  fitout verify -r dev             Check every service of the region dev
  fitout diff -r dev --base main   Show what this branch changes")]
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
    /// Render services and check their objects, without a cluster or Vault
    #[command(after_help = "\
Examples:
  fitout verify -r dev                                 The whole region
  fitout verify -r dev --skip-kinds Role,RoleBinding   Let these kinds go without labels

Exits with 0 if all is well, and 1 if not.")]
    Verify(Verify),
    /// Show what a change adds, changes and deletes
    #[command(after_help = "\
Examples:
  fitout diff -r dev --base main       This branch against main
  fitout diff -r dev --base HEAD web   Uncommitted edits to one service

Exits with 0 if nothing differs, 1 if something does, and 2 on an error.")]
    Diff(Diff),
    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  source <(fitout completions bash)
  fitout completions fish > ~/.config/fish/completions/fitout.fish")]
    Completions { shell: clap_complete::Shell },
}

/// Which services to work on, and how.
#[derive(Args)]
pub struct Selection {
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
    #[arg(short, long, env = "FITOUT_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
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
    pub selection: Selection,
    /// Kinds whose labels are not checked
    #[arg(long, value_delimiter = ',', value_name = "KIND,...")]
    pub skip_kinds: Vec<String>,
    /// Render everything again, and store nothing
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub selection: Selection,
    /// The branch, tag or commit to compare the files on disk with
    #[arg(long, value_name = "GITREF")]
    pub base: String,
}
