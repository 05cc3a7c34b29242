//! One module per command.

mod apply;
mod cluster;
mod confirm;
mod crds;
mod diff;
mod freeze;
mod init;
mod rollout;
mod steer;
mod template;
mod values;
mod vault;
mod verify;
mod verify_files;
mod views;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::args::{Cli, ClusterCommand, Command, Selection};
use crate::diagnostic::{Diagnostic, Result};
use crate::repo::{Loaded, Repository};
use crate::terminal;

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let Cli { directory, command } = Cli::parse();
    let directory = directory.as_deref();
    let result = match &command {
        Command::Init => init::run(directory.unwrap_or(Path::new("."))),
        Command::Values(args) => open(directory).and_then(|repo| values::run(&repo, args)),
        Command::Template(args) => open(directory).and_then(|repo| template::run(&repo, args)),
        Command::Verify(args) if args.files.are_named() => verify_files::run(&args.files.paths(directory), args),
        Command::Diff(args) if args.files.are_named() => online(diff::files::run(&args.files.paths(directory), args)),
        Command::Verify(args) => open(directory).and_then(|repo| verify::run(&repo, args)),
        Command::Diff(args) => open(directory).and_then(|repo| diff::run(&repo, args)),
        Command::Apply(args) => open(directory).and_then(|repo| online(apply::run(repo.into(), args))),
        Command::Vault(args) => open(directory).and_then(|repo| online(vault::run(&repo, args))),
        Command::Crds(args) => online(crds::run(args)),
        Command::Status(args) => online(views::status::run(args)),
        Command::Why(args) => online(views::why::run(args)),
        Command::Tree(args) => online(views::tree::run(args)),
        Command::Check(args) => online(views::check::run(args)),
        Command::Ui(args) => online(crate::ui::run(args)),
        Command::Cluster(ClusterCommand::Add(args)) => online(cluster::add(args)),
        Command::Cluster(ClusterCommand::Rotate(args)) => online(cluster::rotate(args)),
        Command::Cluster(ClusterCommand::Remove(args)) => online(cluster::remove(args)),
        Command::Cluster(ClusterCommand::List(args)) => online(cluster::list(args)),
        Command::Rollout(command) => online(rollout::run(command)),
        Command::Confirm(args) => online(confirm::run(args)),
        Command::Freeze(args) => online(freeze::freeze(args)),
        Command::Unfreeze(args) => online(freeze::unfreeze(args)),
        Command::Suspend(args) => online(steer::suspend(args)),
        Command::Resume(args) => online(steer::resume(args)),
        Command::Reconcile(args) => online(steer::reconcile(args)),
        Command::Completions { shell } => completions(*shell),
    };
    result.unwrap_or_else(|fault| {
        terminal::report(&[fault]);
        if matches!(command, Command::Diff(_)) { ExitCode::from(diff::FAILED) } else { ExitCode::FAILURE }
    })
}

/// Runs a command that talks to servers. Its own thread may block: what has to go on meanwhile is spawned.
fn online<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    fitout_sdk::install_tls_provider();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(|e| Diagnostic::error(format!("cannot start threads: {e}"), "raise `ulimit -u`"))?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    result
}

fn open(directory: Option<&Path>) -> Result<Repository> {
    match directory {
        Some(directory) => Repository::open(directory),
        None => Repository::discover(Path::new(".")),
    }
}

fn load(repo: &Repository, selection: &Selection) -> Result<Loaded> {
    let region = repo.config.region(selection.region.as_deref())?;
    repo.load(region, &selection.services, selection.tag.as_deref())
}

/// Reports `diagnostics`, and fails if one is an error.
fn conclude(diagnostics: &[Diagnostic]) -> ExitCode {
    terminal::report(diagnostics);
    if diagnostics.iter().any(Diagnostic::is_error) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "fitout", &mut script);
    terminal::print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
}
