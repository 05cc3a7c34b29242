//! A namespace, a Vault and a controller for one test.

use std::{cell::Cell, fs};

use fitout_testkit::{
    Cluster, Controller, ControllerBuilder, Manifests, Value, Vault, eventually, hub, json, scratch_dir, yaml,
};
use tempfile::TempDir;

pub const KIND: &str = "VaultPolicy";
pub const RULES: &str = "path \"secret/data/a/*\" { capabilities = [\"read\"] }\n";
pub const OTHER_RULES: &str = "path \"secret/data/b/*\" { capabilities = [\"read\"] }\n";
const TOKEN_EXAMPLE: &str = include_str!("../../examples/token.yaml");
const KUBERNETES_EXAMPLE: &str = include_str!("../../examples/kubernetes.yaml");

pub struct Setting {
    pub hub: &'static Cluster,
    pub ns: &'static str,
    pub vault: Vault,
    pub controller: Controller,
    /// In the Secret `vault-token`, with no more rights than the manual asks for.
    pub token: String,
    clock: (TempDir, Cell<u64>),
}

impl Setting {
    pub async fn start(name: &str) -> Self {
        Self::start_with(name, |controller| controller).await
    }

    pub async fn start_with(name: &str, adjust: impl FnOnce(ControllerBuilder) -> ControllerBuilder) -> Self {
        let (hub, vault) = tokio::join!(hub(), Vault::start());
        let (ns, folder) = (hub.namespace(name).await, scratch_dir());
        let token = controller_token(&vault).await;
        hub.apply_secret(ns, "vault-token", &[("token", format!("{token}\n"))]).await;
        let controller = Controller::builder(env!("CARGO_BIN_EXE_fitout-vault-policy"), hub, ns)
            .without_target_crd()
            .flag("--admin-namespaces", "none")
            .flag("--poll-interval", 3_600)
            .flag("--clock-file", folder.path().join("clock").display());
        Self { hub, ns, vault, controller: adjust(controller).start().await, token, clock: (folder, Cell::new(0)) }
    }

    pub fn token_example(&self) -> Value {
        let mut object = yaml(TOKEN_EXAMPLE);
        object["spec"]["vault"]["url"] = self.vault.url().into();
        object
    }

    /// Sets up what its comment asks for, and returns its ServiceAccount and its VaultPolicy.
    pub async fn kubernetes_example(&self) -> [Value; 2] {
        self.hub.apply_secret(self.ns, "vault-ca", &[("ca.crt", self.vault.ca())]).await;
        self.vault.kubernetes_role(self.hub, "fitout", self.ns, "vault-policies", &["fitout"]).await;
        let mut objects = KUBERNETES_EXAMPLE.objects();
        objects[1]["spec"]["vault"]["url"] = self.vault.tls_url().into();
        objects.try_into().unwrap()
    }

    /// A VaultPolicy that gives `RULES`, under its own name, to the team `ops`, with `changes` to its spec.
    pub fn object(&self, name: &str, changes: Value) -> Value {
        let mut object = self.token_example();
        object["metadata"]["name"] = name.into();
        for fields in [json!({"policyName": name, "policy": RULES, "githubTeam": "ops"}), changes] {
            object["spec"].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        }
        object
    }

    pub async fn apply(&self, name: &str, changes: Value) {
        self.hub.apply(self.ns, self.object(name, changes)).await;
    }

    pub async fn apply_ready(&self, name: &str, changes: Value) {
        self.apply(name, changes).await;
        self.ready(name).await;
    }

    pub async fn edit(&self, name: &str, spec: Value) {
        self.hub.patch(KIND, self.ns, name, json!({"spec": spec})).await;
    }

    pub async fn ready(&self, name: &str) -> Value {
        self.hub.wait_ready(KIND, self.ns, name).await
    }

    pub async fn not_ready(&self, name: &str, reason: &str) -> String {
        self.hub.wait_not_ready(KIND, self.ns, name, reason).await
    }

    pub async fn event(&self, name: &str, reason: &str) -> String {
        self.hub.wait_event(KIND, self.ns, name, reason).await
    }

    pub async fn delete(&self, name: &str) {
        self.hub.delete(KIND, self.ns, name).await;
        self.hub.wait_gone(KIND, self.ns, name).await;
    }

    /// Moves the controller's clock, which has it look at every object as a poll would.
    pub fn advance(&self, seconds: u64) {
        let (folder, offset) = &self.clock;
        offset.set(offset.get() + seconds);
        fs::write(folder.path().join("clock"), offset.get().to_string()).unwrap();
    }

    /// Waits for a whole reconcile that begins after this call.
    pub async fn reconcile(&self, name: &str) -> Value {
        let object = self.hub.get(KIND, self.ns, name).await.unwrap();
        let asked = &object["metadata"]["resourceVersion"];
        self.hub
            .patch(KIND, self.ns, name, json!({"metadata": {"annotations": {"fitout.dev/reconcile": asked}}}))
            .await;
        self.hub.wait_for(KIND, self.ns, name, |object| object["status"]["lastHandledReconcile"] == *asked).await
    }

    /// The text that a policy has in Vault when the object `name` keeps it.
    pub fn marked(&self, rules: &str, name: &str, policy: &str) -> Option<String> {
        Some(format!("{rules}# fitout.dev/owner v1:hub/VaultPolicy/{}/{name} {policy}\n", self.ns))
    }

    pub fn count(&self, request: &str) -> usize {
        self.vault.requests().iter().filter(|seen| seen.starts_with(request)).count()
    }

    pub async fn wait_count(&self, request: &str, least: usize) {
        eventually(request, async || if self.count(request) >= least { Ok(()) } else { Err(self.vault.requests()) })
            .await;
    }

    /// Every Vault token starts with `hvs.`, and every ServiceAccount token with `eyJ`.
    pub async fn assert_no_token_shown(&self) {
        assert!(self.token.starts_with("hvs."));
        let (objects, events) = (self.hub.list(KIND, self.ns).await, self.hub.list("Event", self.ns).await);
        let shown =
            format!("{} {} {}", json!([objects, events]), self.controller.logs(), self.controller.metrics().await);
        assert!(!shown.contains("hvs.") && !shown.contains("eyJ"), "{shown}");
    }
}

pub async fn controller_token(vault: &Vault) -> String {
    vault.put_policy("fitout", include_str!("../../examples/controller.hcl")).await;
    vault.token(&["fitout"]).await
}
