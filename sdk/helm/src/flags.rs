//! The flags of a controller that runs Helm.

use std::{num::NonZeroU32, path::PathBuf, time::Duration};

use fitout_sdk::positive_number;

use crate::process::Helm;

/// Each takes up to 150 MiB for a large chart.
const MOST_PROCESSES: usize = 4;

#[derive(clap::Args)]
#[group(skip)]
pub struct HelmFlags {
    /// The helm program.
    #[arg(long, env = "FITOUT_HELM", default_value = "helm", value_name = "PATH")]
    helm: PathBuf,
    /// The deadline of one call of helm.
    #[arg(long, env = "FITOUT_HELM_TIMEOUT", default_value = "60", value_name = "SECONDS")]
    #[arg(value_parser = positive_number::<NonZeroU32>)]
    helm_timeout: NonZeroU32,
    /// The memory that one call of helm may take.
    #[arg(long, env = "FITOUT_HELM_MEMORY", default_value = "512", value_name = "MIB")]
    #[arg(value_parser = positive_number::<NonZeroU32>)]
    helm_memory: NonZeroU32,
    /// How many calls of helm run at a time [default: one for each core, up to 4]
    #[arg(long, env = "FITOUT_HELM_PROCESSES", value_name = "COUNT", value_parser = positive_number::<NonZeroU32>)]
    helm_processes: Option<NonZeroU32>,
}

impl HelmFlags {
    pub fn helm(&self) -> Helm {
        let deadline = Duration::from_secs(self.helm_timeout.get().into());
        Helm::at(&self.helm).deadline(deadline).memory(self.helm_memory.get().into())
    }

    pub fn processes(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_PROCESSES));
        self.helm_processes.map_or_else(cores, |count| count.get() as usize)
    }
}
