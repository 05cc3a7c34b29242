//! Real Kubernetes control planes for tests of fitout controllers.
//!
//! Tests share a [`hub`] and a [`target`], a namespace each, and drive the controller as the binary that users run,
//! under the RBAC that it declares. Objects are YAML text or [`serde_json::Value`]. Helpers panic with what they last
//! saw, so a test needs no error handling. Every process and file goes away when the test process ends, however it ends.
//!
//! ```no_run
//! use fitout_testkit::{Controller, Proxy, hub, json, target};
//!
//! # const BINARY: &str = "";
//! # async fn example() {
//! let (hub, east) = tokio::join!(hub(), target());
//! let ns = hub.namespace("drift").await;
//! east.create_namespace(ns).await;
//!
//! // BINARY is env!("CARGO_BIN_EXE_fitout-managed-resource").
//! let mut controller = Controller::builder(BINARY, hub, ns).start().await;
//! let proxy = Proxy::start(east).await;
//! controller.register_target_via("east", &proxy).await;
//!
//! hub.apply(ns, json!({
//!     "apiVersion": "fitout.dev/v1alpha1",
//!     "kind": "ManagedResource",
//!     "metadata": {"name": "app"},
//!     "spec": {
//!         "clusterRef": {"name": "east"},
//!         "targetNamespace": ns,
//!         "objects": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}, "data": {"a": "1"}}],
//!     },
//! }))
//! .await;
//! hub.wait_ready("ManagedResource", ns, "app").await;
//!
//! east.patch("ConfigMap", ns, "app", json!({"data": {"a": "2"}})).await;
//! east.wait_for("ConfigMap", ns, "app", |map| map["data"]["a"] == "1").await;
//!
//! let mark = proxy.mark();
//! controller.restart().await;
//! controller.wait_metric("fitout_reconciles_total", &[], |count| count > 0.0).await;
//! proxy.assert_no_writes_since(mark);
//! # }
//! ```

#![warn(missing_docs)]

mod background;
mod cluster;
mod conformance;
mod control_plane;
mod controller;
mod etcd;
pub mod extremes;
mod kubeconfig;
mod manifests;
mod metrics;
mod optional_crds;
mod pod;
mod port;
mod process;
pub mod programs;
mod proxy;
mod seed;
mod sources;
mod tls;
mod turn;
mod vault;
mod wait;
mod webhook;

pub use cluster::{ApiError, Cluster, condition};
pub use conformance::Conformance;
pub use control_plane::{Backup, ControlPlane, hub, second_target, target};
pub use controller::{Controller, ControllerBuilder};
pub use kubeconfig::Kubeconfig;
pub use manifests::{Manifests, items, text, yaml};
pub use metrics::sample;
pub use optional_crds::{optional_crd, stand_in_crd};
pub use pod::Pod;
pub use port::Port;
pub use process::{Output, Process, run, scratch_dir};
pub use proxy::{Mark, Proxy, Request, Rule, RuleBuilder};
pub use seed::{seed, seeded};
pub use serde_json::{Value, json};
pub use sources::{ChartRepository, GitServer, Registry, Reply, WebRequest};
pub use vault::Vault;
pub use wait::{Outcome, TIMEOUT, eventually, use_timeout};
pub use webhook::Webhook;
