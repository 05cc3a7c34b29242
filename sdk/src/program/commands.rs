//! A controller's binary: its commands and flags.

use std::{io::Write, process::ExitCode};

use clap::{ArgMatches, Args, Command};
use futures::future::LocalBoxFuture;
use serde_json::Value;

use super::{
    diff,
    flags::{TrustFlags, WorkFlags},
    roles, run,
};
use crate::{
    api::crd::deletion_policy,
    client::server::install_tls_provider,
    model::{
        error::{Error, Result},
        reason::Reason,
    },
    reconcile::{
        registered::Registered,
        traits::{Component, Reconciler},
    },
    runtime::daemon::DaemonFlags,
};

type Action = Box<dyn FnOnce(ArgMatches) -> LocalBoxFuture<'static, Result<()>>>;

/// The binary `fitout-NAME`, with the commands `run`, `crds`, `policies`, `rbac` and `diff`.
///
/// ```no_run
/// # fn with(hello: impl fitout_sdk::Component) -> std::process::ExitCode {
/// fitout_sdk::Program::new("hello").component(hello).main()
/// # }
/// ```
pub struct Program {
    pub(super) name: &'static str,
    pub(super) kinds: Vec<Registered>,
    flags: Vec<fn(Command) -> Command>,
    commands: Vec<(Command, Action)>,
}

impl Program {
    /// A program with no kinds yet.
    pub fn new(name: &'static str) -> Self {
        Self { name, kinds: Vec::new(), flags: Vec::new(), commands: Vec::new() }
    }

    /// Adds a kind that keeps a set of objects applied.
    #[must_use]
    pub fn component(mut self, component: impl Component) -> Self {
        self.kinds.push(Registered::component(component));
        self
    }

    /// Adds a kind with a reconcile of its own.
    #[must_use]
    pub fn reconciler(mut self, reconciler: impl Reconciler) -> Self {
        self.kinds.push(Registered::reconciler(reconciler));
        self
    }

    /// Adds flags to `run` and `diff`, to be read with [`Context::flags`](crate::Context::flags).
    #[must_use]
    pub fn flags<F: Args>(mut self) -> Self {
        self.flags.push(F::augment_args);
        self
    }

    /// Adds a command. If it fails, its error is printed and the exit code is 1.
    #[must_use]
    pub fn command<A, W>(mut self, name: &'static str, action: impl FnOnce(A) -> W + 'static) -> Self
    where
        A: Args + 'static,
        W: Future<Output = Result<()>> + 'static,
    {
        let action: Action = Box::new(|matches| Box::pin(async move { action(parsed(&matches)?).await }));
        self.commands.push((A::augment_args(Command::new(name)), action));
        self
    }

    /// Runs the command line.
    pub fn main(mut self) -> ExitCode {
        install_tls_provider();
        let Some((command, matches)) = self.cli().get_matches().remove_subcommand() else { return ExitCode::from(2) };
        let outcome = match &*command {
            "crds" => print(self.crds()),
            "policies" => print(self.kinds.iter().flat_map(|kind| deletion_policy(&(kind.crd)()))),
            "rbac" => print(roles::roles(self.name, &self.kinds)),
            "run" => block_on(run::run(self, matches)).map(|()| ExitCode::SUCCESS),
            "diff" => block_on(diff::command(self, matches)),
            _ => {
                let (_, action) = self.commands.extract_if(.., |(added, _)| added.get_name() == command).next().unzip();
                action.map_or(Ok(()), |action| block_on(action(matches))).map(|()| ExitCode::SUCCESS)
            }
        };
        outcome.unwrap_or_else(|error| {
            eprintln!("error: {error}");
            // For `diff`, 1 means that something differs.
            ExitCode::from(if command == "diff" { 2 } else { 1 })
        })
    }

    fn cli(&self) -> Command {
        let kinds: Vec<&str> = self.kinds.iter().map(|kind| &*kind.resource.api.kind).collect();
        let run = WorkFlags::augment_args(DaemonFlags::augment_args(self.with_shared_flags(Command::new("run"))));
        let diff = diff::DiffFlags::augment_args(self.with_shared_flags(Command::new("diff")));
        let diff =
            diff.about("Show what applying a file would change on the live cluster. Exits 0 same, 1 differs, 2 error");
        Command::new(format!("fitout-{}", self.name))
            .about(format!("The fitout controller for {}", kinds.join(" and ")))
            .version(env!("CARGO_PKG_VERSION"))
            .subcommand_required(true)
            .arg_required_else_help(true)
            .subcommand(run.about("Run the controller"))
            .subcommand(
                Command::new("policies")
                    .about("Print the admission policies that protect its kinds from --cascade=orphan"),
            )
            .subcommand(Command::new("crds").about("Print its CustomResourceDefinitions"))
            .subcommand(
                Command::new("rbac").about("Print the ClusterRole that it needs, and the Role for its own namespace"),
            )
            .subcommands(self.kinds.iter().any(|kind| kind.has_preview).then_some(diff))
            .subcommands(self.commands.iter().map(|(command, _)| command.clone()))
    }

    pub(super) fn with_shared_flags(&self, command: Command) -> Command {
        self.flags.iter().fold(TrustFlags::augment_args(command), |command, add| add(command))
    }
}

pub(super) fn parsed<A: clap::FromArgMatches>(matches: &ArgMatches) -> Result<A> {
    A::from_arg_matches(matches).map_err(|error| failure(error.to_string()))
}

pub(super) fn failure(message: impl Into<String>) -> Error {
    Error::stalled(Reason::INTERNAL_ERROR, message)
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    // The work is mostly waiting, and every thread costs memory.  Rendering has threads of its own.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(|error| failure(format!("cannot start threads: {error}")))?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}

fn yaml(document: &Value) -> String {
    serde_saphyr::to_string(document).unwrap_or_else(|_| format!("{document:#}\n"))
}

fn print(documents: impl IntoIterator<Item = Value>) -> Result<ExitCode> {
    output(&documents.into_iter().map(|document| format!("---\n{}", yaml(&document))).collect::<String>())?;
    Ok(ExitCode::SUCCESS)
}

/// A reader that has had enough, such as `head`, is no error.
pub(super) fn output(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(failure(format!("cannot print: {error}"))),
        _ => Ok(()),
    }
}
