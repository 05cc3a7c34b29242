//! The command lines of `cluster`, `freeze` and `unfreeze`.

use std::time::Duration;

use clap::{ArgGroup, Args, Subcommand};
use jiff::Timestamp;

use super::{Format, Patience, Scope, dns_label, duration, label};
use crate::hub::DEFAULT_NAMESPACE;

#[derive(Subcommand)]
pub enum ClusterCommand {
    /// Create a ServiceAccount on a cluster, and its Secret and TargetCluster on the hub
    #[command(after_help = "\
Examples:
  fitout cluster add east --context east-admin --label tier=prod
  fitout cluster add west --context kind-west --server https://west-control-plane:6443")]
    Add(AddCluster),
    /// Give the hub a new token for a cluster, and revoke the old one once the new one is in use
    #[command(after_help = "\
Examples:
  fitout cluster rotate east --context east-admin")]
    Rotate(RotateCluster),
    /// Delete a TargetCluster, and take away the hub's access to its cluster
    #[command(after_help = "\
Examples:
  fitout cluster remove east --context east-admin            Once nothing refers to it
  fitout cluster remove east --context east-admin --orphan   Leave all that runs there")]
    Remove(RemoveCluster),
    /// List the registered clusters, with version, reachability and labels
    #[command(after_help = "\
Examples:
  fitout cluster list -l tier=prod")]
    List(ListClusters),
}

/// One TargetCluster, and the way to its cluster.
#[derive(Args)]
pub struct Registration {
    /// The name that objects give in clusterRef
    #[arg(value_parser = dns_label)]
    pub name: String,
    /// The kube context of that cluster, with an administrator's rights
    #[arg(long)]
    pub context: String,
    /// The kube context of the hub [default: the current one]
    #[arg(long, value_name = "CONTEXT")]
    pub hub_context: Option<String>,
    /// The namespace on the hub
    #[arg(short, long, default_value = DEFAULT_NAMESPACE, value_parser = dns_label)]
    pub namespace: String,
}

#[derive(Args)]
pub struct AddCluster {
    #[command(flatten)]
    pub registration: Registration,
    /// A label for the TargetCluster; may be repeated
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = label)]
    pub labels: Vec<(String, String)>,
    /// The cluster's address as the hub reaches it [default: as before, or else the context's]
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// The proxy through which the hub reaches it, or "" for none [default: as before, or else the context's]
    #[arg(long, value_name = "URL")]
    pub proxy_url: Option<String>,
    /// The role that the hub gets on the cluster [default: as before, or else cluster-admin]
    #[arg(long, value_name = "NAME")]
    pub cluster_role: Option<String>,
    /// Register it although the context does not verify its certificate
    #[arg(long)]
    pub insecure_skip_tls_verify: bool,
    #[command(flatten)]
    pub patience: Patience,
}

#[derive(Args)]
pub struct RotateCluster {
    #[command(flatten)]
    pub registration: Registration,
    /// The role that the hub gets on the cluster [default: as before]
    #[arg(long, value_name = "NAME")]
    pub cluster_role: Option<String>,
    #[command(flatten)]
    pub revocation: Revocation,
}

#[derive(Args)]
pub struct RemoveCluster {
    #[command(flatten)]
    pub registration: Registration,
    /// Leave what was applied to the cluster, and do not wait for the objects that refer to it
    #[arg(long)]
    pub orphan: bool,
    #[command(flatten)]
    pub revocation: Revocation,
}

#[derive(Args)]
pub struct Revocation {
    /// Leave the account fitout-hub of release 0.1.0, because another hub still uses it
    #[arg(long)]
    pub keep_shared_account: bool,
    /// How long to wait for the hub before anything is revoked, such as 90s or 10m
    #[arg(long, default_value = "10m", value_parser = duration, value_name = "DURATION")]
    pub timeout: Duration,
}

#[derive(Args)]
pub struct ListClusters {
    /// Only those with these labels
    #[arg(short = 'l', long, default_value = "", hide_default_value = true)]
    pub selector: String,
    #[command(flatten)]
    pub scope: Scope,
    /// The format of the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub output: Format,
}

/// Some TargetClusters of one namespace.
#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true).args(["names", "selector", "all"]))]
pub struct Clusters {
    /// The clusters
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// The clusters with these labels
    #[arg(short = 'l', long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub selector: Option<String>,
    /// Every cluster of the namespace
    #[arg(long)]
    pub all: bool,
    /// The namespace on the hub
    #[arg(short, long, default_value = DEFAULT_NAMESPACE, value_parser = dns_label)]
    pub namespace: String,
    /// The kube context of the hub [default: the current one]
    #[arg(long)]
    pub context: Option<String>,
}

#[derive(Args)]
pub struct FreezeClusters {
    #[command(flatten)]
    pub clusters: Clusters,
    /// The reason, which every object on those clusters shows
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub reason: String,
    /// When it ends by itself, such as 2031-01-02T08:00:00Z, or 4h from now [default: never]
    #[arg(long, value_name = "TIME", value_parser = future_time)]
    pub until: Option<Timestamp>,
}

fn future_time(text: &str) -> Result<Timestamp, &'static str> {
    let now = Timestamp::now();
    let time = text.parse().ok().or_else(|| now.checked_add(text.parse::<jiff::SignedDuration>().ok()?).ok());
    let time = time.ok_or("write a time with its zone, such as 2031-01-02T08:00:00Z, or a duration, such as 4h")?;
    if time > now { Ok(time) } else { Err("that time has passed") }
}
