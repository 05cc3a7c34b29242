//! The flags of `run` and `diff`, and the settings that they come to.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use clap::{ArgMatches, Args};

/// Who may do what.
#[derive(Args, Clone, Debug)]
#[group(skip)]
pub(super) struct TrustFlags {
    /// The name of this hub in owner marks. Hubs that share a target need different names; a restored hub, the same.
    #[arg(long, env = "FITOUT_HUB_NAME", default_value = "hub", value_parser = label, value_name = "NAME")]
    hub_name: String,
    /// Namespaces whose objects may reach the whole hub [default: the controller's own].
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
    /// Reconcile only the objects that match this label selector: a shard, with its own lease.
    #[arg(long, env = "FITOUT_SELECTOR")]
    selector: Option<String>,
    /// How many objects of one cluster are reconciled at once.
    #[arg(long, env = "FITOUT_CONCURRENCY", default_value = "16", value_name = "N")]
    concurrency: NonZeroUsize,
    /// The deadline of one reconcile.
    #[arg(long, env = "FITOUT_RECONCILE_TIMEOUT", default_value = "300", value_name = "SECONDS")]
    reconcile_timeout: std::num::NonZeroU64,
    /// For tests: a file that holds a number of seconds to add to the clock.
    #[arg(long, hide = true)]
    clock_file: Option<PathBuf>,
}

fn label(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let has_plain_ends = text.trim_matches(['-', '_', '.']) == text;
    if (1..=63).contains(&text.len()) && text.chars().all(is_allowed) && has_plain_ends {
        return Ok(text.into());
    }
    Err("it goes into a label: use up to 63 letters and digits, with - _ . only between them")
}

pub(crate) struct Settings {
    pub(crate) name: String,
    pub(crate) hub_name: String,
    /// `None` is all.
    admin_namespaces: Option<Vec<String>>,
    programs: Vec<String>,
    pub(crate) watch_namespace: String,
    pub(crate) selector: String,
    pub(crate) concurrency: usize,
    pub(crate) reconcile_timeout: Duration,
    pub(crate) clock_file: Option<PathBuf>,
    /// False under `diff`, which looks once and writes nothing.
    pub(crate) watches: bool,
    pub(crate) matches: ArgMatches,
}

impl Settings {
    /// `diff` runs with its caller's rights, so by default it treats every namespace as an admin namespace.
    pub(super) fn for_diff(name: &str, trust: TrustFlags, matches: ArgMatches) -> Self {
        Self {
            name: name.into(),
            hub_name: trust.hub_name,
            admin_namespaces: trust.admin_namespaces,
            programs: trust.allow_kubeconfig_exec,
            watch_namespace: String::new(),
            selector: String::new(),
            concurrency: 1,
            reconcile_timeout: Duration::from_secs(300),
            clock_file: None,
            watches: false,
            matches,
        }
    }

    pub(super) fn for_run(
        name: &str,
        own_namespace: &str,
        trust: TrustFlags,
        work: WorkFlags,
        matches: ArgMatches,
    ) -> Self {
        let base = Self::for_diff(name, trust, matches);
        Self {
            admin_namespaces: base.admin_namespaces.or_else(|| Some(vec![own_namespace.into()])),
            watch_namespace: work.watch_namespace.unwrap_or_default(),
            selector: work.selector.unwrap_or_default(),
            concurrency: work.concurrency.get(),
            reconcile_timeout: Duration::from_secs(work.reconcile_timeout.get()),
            clock_file: work.clock_file,
            watches: true,
            ..base
        }
    }

    pub(crate) fn is_admin(&self, namespace: &str) -> bool {
        self.admin_namespaces.as_ref().is_none_or(|admins| admins.iter().any(|admin| admin.trim() == namespace))
    }

    /// The credential plugins that a kubeconfig in this namespace may run.
    pub(crate) fn programs_for(&self, namespace: &str) -> &[String] {
        if self.is_admin(namespace) { &self.programs } else { &[] }
    }

    /// Each shard has its own.
    pub(super) fn lease_name(&self) -> String {
        match (&*self.watch_namespace, &*self.selector) {
            ("", "") => format!("fitout-{}", self.name),
            shard => format!("fitout-{}-{}", self.name, crate::checksum(&serde_json::json!(shard))),
        }
    }
}
