//! The project's own tasks, run as `cargo xtask TASK`.

mod bench;
mod cargo;
mod charts;
mod controllers;
mod demo;
mod e2e;
mod generate;
mod images;
mod programs;
mod release;
mod stage;
mod test;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};

/// Tasks for working on fitout
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Test(test::Args),
    E2e(e2e::Args),
    Demo(demo::Args),
    Bench(bench::Args),
    Charts(charts::Args),
    Generate(generate::Args),
    Images(images::Args),
    Release(release::Args),
    Programs(programs::Args),
}

impl Task {
    async fn run(self) -> Result<()> {
        match self {
            Self::Test(args) => test::run(args).await,
            Self::E2e(args) => e2e::run(args).await,
            Self::Demo(args) => demo::run(args).await,
            Self::Bench(args) => bench::run(args).await,
            Self::Charts(args) => charts::run(args).await,
            Self::Generate(args) => generate::run(args).await,
            Self::Images(args) => images::run(args).await,
            Self::Release(args) => release::run(args).await,
            Self::Programs(args) => programs::run(args).await,
        }
    }
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let task = Task::parse();
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // A signal drops the task, so a task cleans up in its destructors.
    tokio::select! {
        biased;
        _ = interrupt.recv() => Ok(ExitCode::from(130)),
        _ = terminate.recv() => Ok(ExitCode::from(143)),
        result = task.run() => result.map(|()| ExitCode::SUCCESS),
    }
}
