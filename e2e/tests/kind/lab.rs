//! A test's share of the two clusters.

use std::ffi::OsString;
use std::path::Path;

use fitout_e2e::Release;
use fitout_e2e::checkout::helm;
use fitout_testkit::{Value, json, run, scratch_dir, use_timeout};
use tokio::sync::{OnceCell, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::site::{Site, name};

/// The namespace of the release `fitout`.
pub const SYSTEM: &str = "fitout-system";
/// On the tests' namespaces, and on their objects in [`SYSTEM`].
pub const LABEL: &str = "fitout.dev/e2e";
/// The target's name in each test's namespace.
pub const EAST: &str = "east";
/// The context of the second cluster in [`Lab::kubeconfigs`].
pub const OTHER_CONTEXT: &str = "other";

static SITES: OnceCell<(Site, Site)> = OnceCell::const_new();
static TURN: RwLock<()> = RwLock::const_new(());

/// A namespace on both clusters, at the `restricted` Pod Security level, with the target registered.
///
/// A test that fails leaves it for inspection, and the next run removes it.
pub struct Lab {
    pub hub: &'static Site,
    pub target: &'static Site,
    pub ns: &'static str,
    _turn: (Option<RwLockReadGuard<'static, ()>>, Option<RwLockWriteGuard<'static, ()>>),
}

impl Lab {
    /// For a test that leaves the controllers running.
    pub async fn shared(prefix: &str) -> Self {
        let (hub, target) = sites().await;
        let turn = (Some(TURN.read().await), None);
        Self { hub, target, ns: hub.namespace(prefix).await, _turn: turn }.prepared().await
    }

    /// No other test runs meanwhile.
    pub async fn alone(prefix: &str) -> Self {
        let (hub, target) = sites().await;
        let turn = (None, Some(TURN.write().await));
        Self { hub, target, ns: hub.namespace(prefix).await, _turn: turn }.prepared().await
    }

    /// Like [`Self::alone`], but the clusters swap roles. So the hub has no fitout yet, and nothing is registered.
    pub async fn swapped(prefix: &str) -> Self {
        let (target, hub) = sites().await;
        let turn = (None, Some(TURN.write().await));
        let lab = Self { hub, target, ns: hub.namespace(prefix).await, _turn: turn };
        lab.label_namespaces().await;
        lab
    }

    async fn prepared(self) -> Self {
        self.label_namespaces().await;
        self.register(EAST, self.target).await;
        self
    }

    async fn label_namespaces(&self) {
        let labels = json!({LABEL: "true", "pod-security.kubernetes.io/enforce": "restricted"});
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.ns, "labels": labels}});
        tokio::join!(self.hub.apply("", &namespace), self.target.apply("", &namespace));
    }

    /// Runs `fitout cluster add`. The TargetCluster gets its name as the label `site`.
    pub async fn register(&self, name: &str, site: &Site) {
        self.register_by(Release::Current, name, site).await;
    }

    pub async fn register_by(&self, release: Release, name: &str, site: &Site) {
        let folder = scratch_dir();
        let mut fitout = self.hub.command(release.command());
        fitout.env("KUBECONFIG", self.kubeconfigs(site, folder.path()));
        fitout.args(["cluster", "add", name, "-n", self.ns, "--context", OTHER_CONTEXT, "--server", &site.server]);
        run(fitout.args(["--label", &format!("site={name}")])).await.success();
    }

    /// A `KUBECONFIG` whose current context is the hub, and which also has `site`. That one's file is in `folder`.
    pub fn kubeconfigs(&self, site: &Site, folder: &Path) -> OsString {
        let file = folder.join("kubeconfig");
        let renamed = site.kubeconfig().to_json().to_string().replace("\"test\"", &format!("\"{OTHER_CONTEXT}\""));
        std::fs::write(&file, renamed).unwrap();
        std::env::join_paths([self.hub.kubeconfig_path(), &file]).unwrap()
    }

    /// Applies a fitout object on the hub.
    pub async fn apply(&self, kind: &str, name: &str, spec: Value) -> Value {
        let object =
            json!({"apiVersion": "fitout.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        self.hub.apply(self.ns, object).await
    }

    /// Returns the object once it has had a whole reconcile that began after this call.
    pub async fn reconcile(&self, kind: &str, name: &str) -> Value {
        let token = fastrand::u64(..).to_string();
        self.hub
            .patch(kind, self.ns, name, json!({"metadata": {"annotations": {"fitout.dev/reconcile": token}}}))
            .await;
        self.hub.wait_for(kind, self.ns, name, |object| object["status"]["lastHandledReconcile"] == token).await
    }

    /// Deletes the test's objects, which their controllers must let go, and then its namespaces.
    pub async fn finish(self) {
        self.remove().await;
    }

    /// Like [`Self::finish`], but the test keeps its turn.
    pub async fn remove(&self) {
        remove(self.hub, self.target, self.ns).await;
    }
}

async fn sites() -> &'static (Site, Site) {
    let connect = async || {
        use_timeout(fitout_e2e::TIMEOUT);
        let (hub, target) = tokio::join!(Site::connect("HUB"), Site::connect("TARGET"));
        hub.kubectl(&["delete", "fitout", "-n", SYSTEM, "-l", LABEL]).await;
        for namespace in hub.list_labelled("Namespace", "", LABEL).await {
            remove(&hub, &target, name(&namespace)).await;
        }
        (hub, target)
    };
    SITES.get_or_init(connect).await
}

/// The namespaces are not waited for: none can go while another test's metrics API is down.
async fn remove(hub: &Site, target: &Site, ns: &str) {
    hub.kubectl(&["delete", "fitout", "--all", "-n", ns]).await;
    for release in helm(hub, ns, &["list", "--short"]).await.lines() {
        helm(hub, ns, &["uninstall", release]).await;
    }
    for (site, kind) in [(target, "ValidatingWebhookConfiguration"), (target, "Namespace"), (hub, "Namespace")] {
        if let Err(error) = site.try_delete(kind, "", ns).await {
            assert_eq!(error.code, 404, "cannot delete {kind} {ns}: {error}");
        }
    }
}
