//! The program `fitout-region`. The `fitout` command runs the same code to preview a change.

mod cache;
mod charts;
mod regions;
mod render;
mod services;

use std::{num::NonZeroU32, sync::Arc};

use fitout_helm::HelmFlags;
use fitout_sdk::{Program, positive_number};

#[derive(clap::Args)]
#[group(skip)]
struct Flags {
    #[command(flatten)]
    helm: HelmFlags,
    /// How often each service's secrets are read again, to take up a rotation.
    #[arg(long, env = "FITOUT_VAULT_POLL_INTERVAL", default_value = "60", value_name = "SECONDS")]
    #[arg(value_parser = positive_number::<NonZeroU32>)]
    vault_poll_interval: NonZeroU32,
}

pub fn program() -> Program {
    let cache = Arc::new(cache::ServiceCache::default());
    let services = services::Services::new(cache.clone());
    Program::new("region").reconciler(regions::Regions { cache }).component(services).flags::<Flags>()
}
