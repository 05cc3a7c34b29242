//! The controller for `Addon`: it renders a Helm chart once, stores the result, and keeps that applied.
//!
//! | Step | Module |
//! |---|---|
//! | choose the rendering for the spec: the current one, an earlier one or a new one | `planner`, `record` |
//! | make a new one | `values`, `renderer`, `rendering`, `take_over` |
//! | apply it, between its hooks | `installer`, `hooks`, `neighbours` |
//! | run the delete hooks | `uninstall` |

mod api;
mod hooks;
mod installer;
mod metrics;
mod neighbours;
mod planner;
mod progress;
mod reconciler;
mod record;
mod renderer;
mod rendering;
mod take_over;
mod uninstall;
mod values;

use fitout_helm::HelmFlags;
use fitout_sdk::Program;

pub fn program() -> Program {
    Program::new("addon").reconciler(reconciler::Addons::default()).flags::<HelmFlags>()
}
