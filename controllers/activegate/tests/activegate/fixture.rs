//! One controller, one tenant and one `ActiveGate`.

use std::path::PathBuf;

use fitout_testkit::{
    Cluster, Controller, ControllerBuilder, Value, condition, eventually, hub, json, scratch_dir, target,
};
use tempfile::TempDir;

use crate::tenant::{API_TOKEN, PAAS_TOKEN, Tenant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_fitout-activegate");
pub const KIND: &str = "ActiveGate";
pub const NAME: &str = "main";
pub const GATEWAY: &str = "main-activegate";

pub const MINUTE: i64 = 60;
pub const DAY: i64 = 24 * 60 * MINUTE;
/// Longer than answers are cached, and than any pause after a fault that names none.
pub const A_WHILE: i64 = 16 * MINUTE;

#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Hub,
    Target,
}

pub struct Fixture {
    pub hub: Cluster,
    pub ns: &'static str,
    /// Where the gateway runs.
    pub site: Cluster,
    pub site_ns: &'static str,
    pub tenant: Tenant,
    pub controller: Controller,
    pub builder: ControllerBuilder,
    clock: (TempDir, i64),
}

impl Fixture {
    pub async fn start(site: Site) -> Self {
        Self::start_with(site, Tenant::start().await, |builder| builder).await
    }

    pub async fn start_with(
        site: Site,
        tenant: Tenant,
        adjust: impl FnOnce(ControllerBuilder) -> ControllerBuilder,
    ) -> Self {
        match site {
            Site::Hub => Self::start_on(hub().await, None, tenant, adjust).await,
            Site::Target => {
                let (hub, east) = tokio::join!(hub(), target());
                Self::start_on(hub, Some(east), tenant, adjust).await
            }
        }
    }

    pub async fn start_on(
        hub: &Cluster,
        east: Option<&Cluster>,
        tenant: Tenant,
        adjust: impl FnOnce(ControllerBuilder) -> ControllerBuilder,
    ) -> Self {
        let (ns, clock) = (hub.namespace("gate").await, scratch_dir());
        let builder = Controller::builder(BINARY, hub, ns).flag("--clock-file", clock_file(&clock).display());
        let builder = adjust(builder);
        let controller = builder.clone().start().await;
        let (site, site_ns) = match east {
            Some(east) => {
                controller.register_target("east", east).await;
                (east, east.namespace("site").await)
            }
            None => (hub, ns),
        };
        let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
        site.patch("Namespace", "", site_ns, restricted).await;
        let (hub, site) = (hub.clone(), site.clone());
        let fixture = Self { hub, ns, site, site_ns, tenant, controller, builder, clock: (clock, 0) };
        fixture.set_tokens(&format!(" {API_TOKEN}\n"), &format!("{PAAS_TOKEN}\r\n")).await;
        fixture
    }

    pub async fn set_tokens(&self, api: &str, paas: &str) {
        self.hub.apply_secret(self.ns, "dynatrace", &[("apiToken", api), ("paasToken", paas)]).await;
    }

    /// A routing gateway for this tenant and site, with these further fields.
    pub fn manifest(&self, fields: Value) -> Value {
        let mut spec =
            json!({"apiUrl": self.tenant.url, "tokenSecretRef": {"name": "dynatrace"}, "capabilities": ["routing"]});
        if self.ns != self.site_ns {
            (spec["clusterRef"], spec["targetNamespace"]) = (json!({"name": "east"}), json!(self.site_ns));
        }
        spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": {"name": NAME}, "spec": spec})
    }

    pub async fn apply(&self, fields: Value) {
        self.hub.apply(self.ns, self.manifest(fields)).await;
    }

    /// Applies the gateway, plays its rollout, and returns the StatefulSet once the gateway is ready.
    pub async fn run(&self, fields: Value) -> Value {
        self.apply(fields).await;
        self.wait_rolled_out().await
    }

    pub async fn wait_rolled_out(&self) -> Value {
        eventually("the gateway to be ready", async || {
            self.site.roll_out("StatefulSet", self.site_ns, GATEWAY).await;
            let gate = self.gate().await;
            let ready = condition(&gate, "Ready");
            let is_ready = ready["status"] == "True" && ready["observedGeneration"] == gate["metadata"]["generation"];
            if is_ready { Ok(()) } else { Err(ready.clone()) }
        })
        .await;
        self.set().await
    }

    /// Returns after a whole reconcile that began after this call. It changes a field that renders nothing.
    pub async fn reconcile(&self) -> Value {
        let adopt = self.gate().await["spec"]["adopt"] != true;
        let patched = self.hub.patch(KIND, self.ns, NAME, json!({"spec": {"adopt": adopt}})).await;
        let generation = &patched["metadata"]["generation"];
        self.hub.wait_for(KIND, self.ns, NAME, |gate| gate["status"]["observedGeneration"] == *generation).await
    }

    /// Moves the controller's clock on.
    pub fn advance(&mut self, seconds: i64) {
        self.clock.1 += seconds;
        std::fs::write(clock_file(&self.clock.0), self.clock.1.to_string()).unwrap();
    }

    /// Moves the clock on, and waits until the tenant has been asked again and that has been acted on.
    pub async fn revisit_after(&mut self, seconds: i64) -> Value {
        let before = self.tenant.facts().calls.len();
        self.advance(seconds);
        eventually("the tenant to be asked again", async || self.tenant.facts().calls.len() > before).await;
        self.reconcile().await
    }

    /// Waits for a fault with this reason whose message has this text, and returns the message.
    pub async fn wait_fault(&self, reason: &str, text: &str) -> String {
        let message = |gate: &Value| condition(gate, "Ready")["message"].as_str().unwrap_or_default().to_owned();
        let has_fault = |gate: &Value| condition(gate, "Ready")["reason"] == reason && message(gate).contains(text);
        message(&self.hub.wait_for(KIND, self.ns, NAME, has_fault).await)
    }

    pub async fn gate(&self) -> Value {
        self.hub.get(KIND, self.ns, NAME).await.unwrap()
    }

    pub async fn set(&self) -> Value {
        self.site.wait_exists("StatefulSet", self.site_ns, GATEWAY).await
    }

    /// How often the StatefulSet's spec was written, its creation included.
    pub async fn generation(&self) -> i64 {
        self.set().await["metadata"]["generation"].as_i64().unwrap()
    }

    pub async fn part(&self, kind: &str, part: &str) -> Value {
        self.site.wait_exists(kind, self.site_ns, &format!("{GATEWAY}-{part}")).await
    }

    pub async fn secret(&self, part: &str, key: &str) -> String {
        self.site.secret_value(self.site_ns, &format!("{GATEWAY}-{part}"), key).await
    }

    /// The gateway's objects as `Kind/name`, sorted, with `G` for the gateway's name and `NS` for its namespace.
    pub async fn objects(&self) -> Vec<String> {
        let mut found = Vec::new();
        for kind in
            ["ClusterRole", "ClusterRoleBinding", "ConfigMap", "Secret", "Service", "ServiceAccount", "StatefulSet"]
        {
            let names = self.site.names(kind, self.site_ns).await.into_iter();
            let names = names.map(|name| name.replace(GATEWAY, "G").replace(self.site_ns, "NS"));
            let is_ours =
                |name: &String| if kind.starts_with("Cluster") { name == "G.NS" } else { name.starts_with('G') };
            found.extend(names.filter(is_ours).map(|name| format!("{kind}/{name}")));
        }
        found
    }
}

fn clock_file(folder: &TempDir) -> PathBuf {
    folder.path().join("clock")
}

pub fn pod(set: &Value) -> &Value {
    &set["spec"]["template"]["spec"]
}

pub fn container(set: &Value) -> &Value {
    &pod(set)["containers"][0]
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The variable of this name, or null. It may appear only once.
pub fn variable<'a>(set: &'a Value, name: &str) -> &'a Value {
    let mut found = items(&container(set)["env"]).iter().filter(|variable| variable["name"] == name);
    let first = found.next().unwrap_or(&Value::Null);
    assert!(found.next().is_none(), "{name} appears twice");
    first
}

/// The volume that is mounted at a path, with the mount's `subPath` added, or null.
pub fn mounted(set: &Value, path: &str) -> Value {
    let Some(mount) = items(&container(set)["volumeMounts"]).iter().find(|mount| mount["mountPath"] == path) else {
        return Value::Null;
    };
    let mut volume = items(&pod(set)["volumes"]).iter().find(|volume| volume["name"] == mount["name"]).unwrap().clone();
    volume["subPath"] = mount["subPath"].clone();
    volume
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}
