//! The command lines of `rollout` and `confirm`.

use clap::{Args, Subcommand};

use super::{Format, Patience, Scope, Subject};

#[derive(Subcommand)]
pub enum RolloutCommand {
    /// List the last ten revisions of a roll-out, with the outcome of each
    #[command(after_help = "\
Examples:
  fitout rollout history metrics")]
    History(RolloutHistory),
    /// Approve one wave of the current attempt
    #[command(after_help = "\
Examples:
  fitout rollout approve metrics europe
  fitout rollout approve metrics europe --revision 5d41402abc   Only if that is still the revision")]
    Approve(ApproveWave),
    /// Try a revision that failed or was undone again, from the first wave
    #[command(after_help = "\
Examples:
  fitout rollout retry metrics")]
    Retry(AwaitedRollout),
    /// Return to a revision that passed, with no soak or approval, on frozen clusters too
    #[command(after_help = "\
Examples:
  fitout rollout undo metrics                   Take off the revision that the spec is at
  fitout rollout undo metrics --to 5d41402abc   Return to one from `fitout rollout history`

The undo stays in force until the spec changes, or until `fitout rollout retry`.")]
    Undo(UndoRollout),
}

#[derive(Args)]
pub struct Rollout {
    /// The FleetRollout
    pub name: String,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct AwaitedRollout {
    #[command(flatten)]
    pub rollout: Rollout,
    #[command(flatten)]
    pub patience: Patience,
}

#[derive(Args)]
pub struct RolloutHistory {
    #[command(flatten)]
    pub rollout: Rollout,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
}

#[derive(Args)]
pub struct ApproveWave {
    #[command(flatten)]
    pub awaited: AwaitedRollout,
    /// The wave
    pub wave: String,
    /// Approve only if this is the current revision [default: any]
    #[arg(long)]
    pub revision: Option<String>,
}

#[derive(Args)]
pub struct UndoRollout {
    #[command(flatten)]
    pub awaited: AwaitedRollout,
    /// The revision to return to [default: the last that passed before the spec's]
    #[arg(long, value_name = "REVISION")]
    pub to: Option<String>,
}

#[derive(Args)]
pub struct Confirm {
    #[command(flatten)]
    pub subject: Subject,
    /// Do not ask for confirmation
    #[arg(short, long)]
    pub yes: bool,
    #[command(flatten)]
    pub patience: Patience,
}
