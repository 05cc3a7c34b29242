//! ServiceAccounts, their rights, and a hub's access to its targets.

use std::path::Path;

use serde_json::{Value, json};

use super::Cluster;
use crate::Kubeconfig;
use crate::manifests::{items, text};
use crate::wait::Wait;

const RBAC: &str = "rbac.authorization.k8s.io";

impl Cluster {
    /// Creates a ServiceAccount with `rules` (a ClusterRole's list) across the cluster, and returns its credentials.
    pub async fn service_account(&self, ns: &str, name: &str, rules: Value) -> Kubeconfig {
        self.account_with_roles(ns, name, &[role("ClusterRole", &format!("{ns}-{name}"), rules)], ns).await
    }

    /// Creates a ServiceAccount with `rules` (a Role's list) in its own namespace only, and returns its credentials.
    pub async fn namespaced_service_account(&self, ns: &str, name: &str, rules: Value) -> Kubeconfig {
        self.account_with_roles(ns, name, &[role("Role", name, rules)], ns).await
    }

    /// Credentials with a new token, good for a day, for a ServiceAccount that exists.
    pub async fn token_kubeconfig(&self, ns: &str, name: &str) -> Kubeconfig {
        let path = format!("/api/v1/namespaces/{ns}/serviceaccounts/{name}/token");
        let answer = self.post(&path, "", &json!({"spec": {"expirationSeconds": 86_400}})).await;
        let answer = answer.unwrap_or_else(|error| panic!("cannot get a token for {ns}/{name}: {error}"));
        Kubeconfig { token: text(&answer, "/status/token").to_owned(), ..self.kubeconfig() }
    }

    /// Applies the TargetCluster `name` and its Secret, `NAME-kubeconfig`. Call it again to rotate the credentials.
    ///
    /// `kubeconfig` is a [`Kubeconfig`], JSON or any text. Prefer
    /// [`Controller::register_target`](crate::Controller::register_target), which also tests the controller's RBAC.
    pub async fn register_target(&self, ns: &str, name: &str, kubeconfig: impl ToString) {
        let secret = format!("{name}-kubeconfig");
        self.apply_secret(ns, &secret, &[("value", kubeconfig.to_string())]).await;
        self.install_target_crd().await;
        let target = json!({
            "apiVersion": "fitout.dev/v1alpha1",
            "kind": "TargetCluster",
            "metadata": {"name": name},
            "spec": {"kubeconfigSecretRef": {"name": secret}},
        });
        self.apply(ns, target).await;
    }

    pub(crate) async fn install_target_crd(&self) {
        if !self.serves("TargetCluster.fitout.dev").await {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crds/targetclusters.yaml");
            let crd = std::fs::read_to_string(&path);
            self.install_crds(crd.unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))).await;
        }
    }

    /// Applies `roles`, with any Role in `role_ns`, and binds the ServiceAccount `ns/name` to them.
    pub(crate) async fn account_with_roles(&self, ns: &str, name: &str, roles: &[Value], role_ns: &str) -> Kubeconfig {
        self.apply(ns, json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})).await;
        for role in roles {
            let (kind, role_name) = (text(role, "/kind"), text(role, "/metadata/name"));
            let binding = json!({
                "apiVersion": format!("{RBAC}/v1"),
                "kind": format!("{kind}Binding"),
                "metadata": {"name": format!("{role_name}.{ns}.{name}")},
                "roleRef": {"apiGroup": RBAC, "kind": kind, "name": role_name},
                "subjects": [{"kind": "ServiceAccount", "namespace": ns, "name": name}],
            });
            let role = self.apply(role_ns, role).await;
            self.apply(text(&role, "/metadata/namespace"), binding).await;
            self.wait_granted(&format!("system:serviceaccount:{ns}:{name}"), &role).await;
        }
        self.token_kubeconfig(ns, name).await
    }

    /// The authorizer reads from a cache, so a new binding takes a moment to count.
    async fn wait_granted(&self, user: &str, role: &Value) {
        let Some(rule) = items(role, "/rules").iter().rfind(|rule| rule["resources"].is_array()) else { return };
        let resource = text(rule, "/resources/0");
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let review = json!({"spec": {"user": user, "resourceAttributes": {
            "namespace": text(role, "/metadata/namespace"),
            "verb": text(rule, "/verbs/0"),
            "group": text(rule, "/apiGroups/0"),
            "resource": resource,
            "subresource": subresource,
            "name": text(rule, "/resourceNames/0"),
        }}});
        let mut wait = Wait::new(format!("{user} to be granted {rule}"));
        loop {
            match self.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", "", &review).await {
                Ok(answer) if answer["status"]["allowed"] == true => return,
                Ok(answer) => wait.again(answer).await,
                Err(error) => panic!("cannot review the access of {user}: {error}"),
            }
        }
    }
}

fn role(kind: &str, name: &str, rules: Value) -> Value {
    json!({"apiVersion": format!("{RBAC}/v1"), "kind": kind, "metadata": {"name": name}, "rules": rules})
}
