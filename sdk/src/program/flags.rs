//! The flags of `run` and `diff`, and the settings that they come to.

use std::{num::NonZeroUsize, time::Duration};

use clap::{ArgMatches, Args};

use crate::{
    apply::engine::Mode,
    model::{digest::checksum, error::Result, number::positive_number},
    reconcile::settings::{DEFAULT_HUB_NAME, Settings},
};

/// Who may do what.
#[derive(Args, Clone, Debug)]
#[group(skip)]
pub(super) struct TrustFlags {
    /// This hub's name in the owner annotation. Hubs that share a cluster need different names. A restored hub keeps
    /// its name.
    #[arg(long, env = "FITOUT_HUB_NAME", default_value = DEFAULT_HUB_NAME, value_parser = label, value_name = "NAME")]
    hub_name: String,
    /// Namespaces whose objects may write anywhere on the hub [default: the controller's own].
    #[arg(long, env = "FITOUT_ADMIN_NAMESPACES", value_delimiter = ',', value_name = "A,B")]
    admin_namespaces: Option<Vec<String>>,
    /// Programs that the kubeconfig of a TargetCluster in an admin namespace may run, exactly as it names them.
    #[arg(long, env = "FITOUT_ALLOW_KUBECONFIG_EXEC", value_delimiter = ',', value_name = "A,B")]
    allow_kubeconfig_exec: Vec<String>,
}

/// What to work on, and how hard.
#[derive(Args, Clone, Debug)]
#[group(skip)]
pub(super) struct WorkFlags {
    /// Reconcile the objects of this namespace only [default: all].
    #[arg(long, env = "FITOUT_WATCH_NAMESPACE", value_name = "NAMESPACE")]
    watch_namespace: Option<String>,
    /// Reconcile only the objects that match this label selector. Such a shard has its own Lease.
    #[arg(long, env = "FITOUT_SELECTOR")]
    selector: Option<String>,
    /// How many objects of one cluster are reconciled at once.
    #[arg(long, env = "FITOUT_CONCURRENCY", default_value = "16", value_name = "N")]
    #[arg(value_parser = positive_number::<NonZeroUsize>)]
    concurrency: NonZeroUsize,
    /// About how much memory all reconciles may take together. A set that needs more is reconciled alone.
    #[arg(long, env = "FITOUT_WORK_MEMORY", default_value = "128", value_name = "MIB")]
    #[arg(value_parser = positive_number::<NonZeroUsize>)]
    work_memory: NonZeroUsize,
    /// The deadline of one reconcile.
    #[arg(long, env = "FITOUT_RECONCILE_TIMEOUT", default_value = "300", value_name = "SECONDS")]
    #[arg(value_parser = positive_number::<std::num::NonZeroU64>)]
    reconcile_timeout: std::num::NonZeroU64,
    /// A name for this installation. Its replicas share one Lease, even while their selectors differ.
    #[arg(long, env = "FITOUT_INSTALLATION", value_name = "NAME")]
    installation: Option<String>,
    /// For tests: a file that holds a number of seconds to add to the clock.
    #[cfg(debug_assertions)]
    #[arg(long, hide = true)]
    pub(super) clock_file: Option<std::path::PathBuf>,
}

fn label(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let has_plain_ends = text.trim_matches(['-', '_', '.']) == text;
    if (1..=63).contains(&text.len()) && text.chars().all(is_allowed) && has_plain_ends {
        return Ok(text.into());
    }
    Err("it goes into a label: use up to 63 letters and digits, with - _ . only between them")
}

impl TrustFlags {
    /// `diff` runs with its caller's rights, so by default it treats every namespace as an admin namespace.
    pub(super) fn into_settings(self, name: &str, matches: ArgMatches) -> Settings {
        Settings {
            name: name.into(),
            mode: Mode::Preview,
            hub_name: self.hub_name,
            hub_id: None,
            admin_namespaces: self.admin_namespaces,
            credential_plugins: self.allow_kubeconfig_exec,
            watch_namespace: String::new(),
            selector: String::new(),
            concurrency: 1,
            work_memory: 0,
            reconcile_timeout: Duration::from_secs(300),
            matches,
        }
    }
}

impl WorkFlags {
    pub(super) fn settings(&self, own_namespace: &str, trust: Settings) -> Settings {
        Settings {
            mode: Mode::Apply,
            admin_namespaces: trust.admin_namespaces.or_else(|| Some(vec![own_namespace.into()])),
            watch_namespace: self.watch_namespace.clone().unwrap_or_default(),
            selector: self.selector.clone().unwrap_or_default(),
            concurrency: self.concurrency.get(),
            work_memory: self.work_memory.get().saturating_mul(1 << 20),
            reconcile_timeout: Duration::from_secs(self.reconcile_timeout.get()),
            ..trust
        }
    }

    /// The installation's, so that a change of selector has one leader, and the shard's, so that two installations
    /// with the same selector have one too. They are sorted, so that no two processes wait for each other.
    pub(super) fn lease_names(&self, settings: &Settings) -> Vec<String> {
        let shard = match (&*settings.watch_namespace, &*settings.selector) {
            ("", "") => format!("fitout-{}", settings.name),
            shard => format!("fitout-{}-{}", settings.name, checksum(&serde_json::json!(shard))),
        };
        let names: std::collections::BTreeSet<String> = self.installation.iter().cloned().chain([shard]).collect();
        names.into_iter().collect()
    }
}
