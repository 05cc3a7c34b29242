//! `cluster`, `freeze` and `unfreeze`.

use std::process::Command;

use fitout_testkit::programs::workspace_binary;
use fitout_testkit::{Cluster, Controller, Kubeconfig, Proxy, Value, eventually, hub, json, scratch_dir, target};
use tempfile::TempDir;

use crate::connecting::Tunnel;
use crate::fixture::Run;

const KIND: &str = "TargetCluster";
const SYSTEM: &str = "fitout-system";

struct Lab {
    hub: &'static Cluster,
    east: &'static Cluster,
    ns: &'static str,
    folder: TempDir,
    controller: Controller,
}

impl Lab {
    async fn start() -> Self {
        // Only the shared hub issues tokens for Secrets, so here it is the cluster that is added.
        let (east, hub) = tokio::join!(hub(), target());
        let ns = hub.namespace("clusters").await;
        let controller = Controller::start(workspace_binary("fitout-cluster"), hub, ns).await;
        let lab = Self { hub, east, ns, folder: scratch_dir(), controller };
        lab.set_context(east.kubeconfig().to_json());
        lab
    }

    /// Makes this the context `admin`.
    fn set_context(&self, file: Value) {
        std::fs::write(self.folder.path().join("east"), file.to_string().replace("\"test\"", "\"admin\"")).unwrap();
    }

    fn command(&self, args: &str) -> Command {
        let both = std::env::join_paths([self.hub.kubeconfig_path(), &self.folder.path().join("east")]).unwrap();
        let mut command = self.hub.command(env!("CARGO_BIN_EXE_fitout"));
        command.args(args.split_whitespace()).args(["-n", self.ns]).env("KUBECONFIG", both);
        command
    }

    async fn run(&self, args: &str) -> Run {
        Run::of_async(&mut self.command(args)).await
    }

    async fn cluster(&self, args: &str) -> Run {
        self.run(&format!("cluster {args} --context admin")).await
    }

    async fn stored(&self, name: &str) -> Value {
        serde_json::from_str(&self.hub.secret_value(self.ns, &format!("{name}-kubeconfig"), "value").await).unwrap()
    }

    /// East, as the hub sees it through a registration.
    async fn through(&self, name: &str) -> Cluster {
        let token = self.stored(name).await["users"][0]["user"]["token"].as_str().unwrap().into();
        Cluster::connect(Kubeconfig { token, ..self.east.kubeconfig() })
    }

    async fn narrow_role(&self) -> &str {
        let rules = json!([{"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "watch"]}]);
        let (api, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": self.ns}));
        self.east
            .apply("", json!({"apiVersion": api, "kind": "ClusterRole", "metadata": metadata, "rules": rules}))
            .await;
        self.ns
    }
}

/// The answer to a request that only an administrator may make.
async fn answer(account: &Cluster) -> u16 {
    account.get_path("/api/v1/namespaces/kube-system/secrets").await.map_or_else(|error| error.code, |_| 200)
}

/// An API server remembers a good token for ten seconds.
async fn wait_refused(account: &Cluster) {
    eventually("the token to be refused", async || answer(account).await == 401).await;
}

#[tokio::test]
async fn a_cluster_is_added_with_an_account_of_its_own_listed_frozen_and_removed() {
    let lab @ Lab { hub, ns, .. } = &Lab::start().await;
    lab.run("cluster add east --context admn").await.exits(1).says(&["did you mean `admin`?"]);
    lab.cluster("add east --label tier=prod").await.exits(0);
    let (first, account) = (lab.stored("east").await, lab.through("east").await);
    lab.cluster("add east --label ring=canary").await.exits(0);
    assert_eq!(lab.stored("east").await, first);
    assert!(!first.to_string().contains(&lab.east.kubeconfig().token));
    assert_eq!(answer(&account).await, 200);
    for command in ["add", "rotate", "remove"] {
        lab.run(&format!("cluster {command} east --context test")).await.exits(1).says(&["is another cluster"]);
    }

    let version = hub.wait_ready(KIND, ns, "east").await["status"]["kubernetesVersion"].take();
    let listed = lab.run("cluster list -l tier=prod").await.exits(0).out;
    let row = Vec::from_iter(listed.lines().nth(1).unwrap().split_whitespace());
    assert_eq!(row, [ns, "east", version.as_str().unwrap(), "yes", "Ready", "ring=canary,tier=prod"]);

    lab.run("freeze --reason sale").await.exits(2);
    lab.run("freeze -l tier=prd --reason sale").await.exits(1).says(&["no TargetCluster"]);
    lab.run("freeze east --reason sale --until 2001-01-01T00:00:00Z").await.exits(2).says(&["has passed"]);
    lab.run("freeze -l tier=prod --reason sale --until 2999-01-01T00:00:00Z").await.exits(0);
    let freeze = async || lab.run("cluster list -o json").await.exits(0).json()[0]["freeze"].take();
    assert_eq!(freeze().await, json!({"reason": "sale", "until": "2999-01-01T00:00:00Z"}));
    lab.run("freeze east --reason longer").await.exits(0);
    assert_eq!(freeze().await, json!({"reason": "longer"}));
    assert!(lab.run("unfreeze --all").await.exits(0).out.starts_with("Unfrozen"));
    assert_eq!(freeze().await, Value::Null);
    assert!(lab.run("unfreeze east").await.exits(0).out.contains("was not frozen"));

    lab.cluster("remove east").await.exits(0);
    assert!(hub.get(KIND, ns, "east").await.is_none() && hub.get("Secret", ns, "east-kubeconfig").await.is_none());
    lab.cluster("add east").await.exits(0);
    wait_refused(&account).await;
}

#[tokio::test]
async fn a_rotation_revokes_the_old_token_only_once_the_hub_uses_the_new_and_no_object_notices() {
    let mut lab = Lab::start().await;
    let (hub, ns, to_hub) = (lab.hub, lab.ns, Proxy::start(lab.hub).await);
    lab.cluster("add east").await.exits(0);
    let _user = Controller::builder(workspace_binary("fitout-managed-resource"), hub, ns).via(&to_hub).start().await;
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": ns}});
    let spec = json!({"clusterRef": {"name": "east"}, "objects": [map]});
    let metadata = json!({"name": "app"});
    hub.apply(
        ns,
        json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ManagedResource", "metadata": metadata, "spec": spec}),
    )
    .await;
    hub.wait_ready("ManagedResource", ns, "app").await;
    let (first, mark) = (lab.through("east").await, to_hub.mark());

    lab.controller.terminate().await;
    lab.cluster("rotate east --timeout 3s").await.exits(1).says(&["nothing was revoked"]);
    let second = lab.through("east").await;
    let tokens = async |lab: &Lab| lab.east.names("Secret", SYSTEM).await.iter().filter(|it| it.contains(ns)).count();
    assert_eq!((tokens(&lab).await, answer(&first).await, answer(&second).await), (2, 200, 200));

    lab.controller.restart().await;
    lab.cluster("rotate east").await.exits(0);
    tokio::join!(wait_refused(&first), wait_refused(&second));
    assert_eq!((tokens(&lab).await, answer(&lab.through("east").await).await), (1, 200));
    lab.east.delete("ConfigMap", "default", ns).await;
    lab.east.wait_exists("ConfigMap", "default", ns).await;
    let statuses = to_hub.writes_since(mark).into_iter().filter(|write| write.path.ends_with("/status"));
    for written in statuses.map(|write| write.json().to_string()) {
        assert!(!written.contains("ClusterUnreachable") && !written.contains("Progressing"), "{written}");
    }

    lab.cluster("remove east --timeout 3s").await.exits(1).says(&["ManagedResource", "keeps its access"]);
    assert_eq!(tokens(&lab).await, 1);
    lab.cluster("remove east --orphan").await.exits(0);
    assert_eq!(tokens(&lab).await, 0);
    assert!(lab.east.get("ConfigMap", "default", ns).await.is_some());
}

#[tokio::test]
async fn a_token_whose_secret_was_deleted_stays_dead() {
    let lab = Lab::start().await;
    lab.cluster("add east").await.exits(0);
    let first = lab.through("east").await;
    for name in lab.east.names("Secret", SYSTEM).await.iter().filter(|name| name.contains(lab.ns)) {
        lab.east.delete("Secret", SYSTEM, name).await;
    }
    lab.cluster("add east").await.exits(0);
    assert_eq!(answer(&lab.through("east").await).await, 200);
    wait_refused(&first).await;
}

#[tokio::test]
async fn a_narrow_registration_stays_narrow() {
    let (tenant, admin) = (Lab::start().await, Lab::start().await);
    tenant.cluster(&format!("add east --cluster-role {}", tenant.narrow_role().await)).await.exits(0);
    admin.cluster("add east").await.exits(0);
    for command in ["add east", "rotate east"] {
        tenant.cluster(command).await.exits(0);
        assert_eq!(answer(&tenant.through("east").await).await, 403);
    }
    assert_eq!(answer(&admin.through("east").await).await, 200);

    admin.cluster(&format!("add east --cluster-role {}", tenant.ns)).await.exits(0);
    let narrowed = admin.through("east").await;
    eventually("the wide role to be gone", async || answer(&narrowed).await == 403).await;
}

#[tokio::test]
async fn a_tenant_with_the_manuals_role_writes_to_its_namespace_alone() {
    let lab @ Lab { hub, east, ns, .. } = &Lab::start().await;
    let page = include_str!("../../../../docs/tasks/tenants.md");
    east.apply("", page.split_once("<<END\n").unwrap().1.split_once("END\n").unwrap().0).await;
    east.create_namespace(ns).await;
    let added = lab.cluster("add east --cluster-role fitout-tenant").await.exits(0).out;
    let account = added.split_whitespace().find(|word| word.starts_with(SYSTEM)).unwrap().replace('/', ":");
    east.kubectl(&["-n", ns, "create", "rolebinding", "fitout", "--clusterrole=edit", "--serviceaccount", &account])
        .await;
    let user = Controller::builder(workspace_binary("fitout-managed-resource"), hub, ns);
    let _user = user.flag("--namespace", "default").start().await;

    for (name, namespace) in [("inside", *ns), ("outside", "default")] {
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": ns}});
        let spec = json!({"clusterRef": {"name": "east"}, "targetNamespace": namespace, "objects": [map]});
        let (api, metadata) = ("fitout.dev/v1alpha1", json!({"name": name}));
        hub.apply(ns, json!({"apiVersion": api, "kind": "ManagedResource", "metadata": metadata, "spec": spec})).await;
    }
    hub.wait_ready("ManagedResource", ns, "inside").await;
    hub.wait_stalled("ManagedResource", ns, "outside", "Forbidden").await;
    hub.delete("ManagedResource", ns, "inside").await;
    east.wait_gone("ConfigMap", ns, ns).await;
}

#[tokio::test]
async fn a_kubeconfig_of_someone_else_is_not_overwritten() {
    let lab @ Lab { hub, ns, .. } = &Lab::start().await;
    let theirs = hub.apply_secret(ns, "east-kubeconfig", &[("value", lab.east.kubeconfig().to_string())]).await;
    for command in ["add east", "rotate east", "remove east"] {
        lab.cluster(command).await.exits(1).says(&["did not make it", "kubeconfigSecretRef"]);
    }
    assert_eq!(hub.get("Secret", ns, "east-kubeconfig").await, Some(theirs));
    assert!(lab.east.names("ServiceAccount", SYSTEM).await.iter().all(|name| !name.contains(ns)));
}

#[tokio::test]
async fn unverified_tls_takes_a_flag_and_earlier_options_are_kept() {
    let lab @ Lab { hub, ns, .. } = &Lab::start().await;
    let (tunnel, mut file) = (Tunnel::to(lab.east).await, lab.east.kubeconfig().to_json());
    file["clusters"][0]["cluster"] =
        json!({"server": lab.east.kubeconfig().server, "insecure-skip-tls-verify": true, "proxy-url": tunnel.url});
    lab.set_context(file);
    lab.cluster("add east").await.exits(1).says(&["--insecure-skip-tls-verify"]);
    assert!(hub.get("Secret", ns, "east-kubeconfig").await.is_none());

    lab.cluster("add east --insecure-skip-tls-verify --server https://east.test").await.exits(0);
    assert!(hub.wait_ready(KIND, ns, "east").await["status"]["notes"].to_string().contains("TLS is not verified"));
    let expected = json!({"server": "https://east.test", "insecure-skip-tls-verify": true, "proxy-url": tunnel.url});
    for command in ["add east", "rotate east"] {
        lab.cluster(command).await.exits(0);
        assert_eq!(lab.stored("east").await["clusters"][0]["cluster"], expected);
    }
}

#[tokio::test]
async fn the_shared_token_of_the_first_release_is_revoked_with_its_last_user() {
    const SHARED: &str = "fitout-hub";
    let lab @ Lab { hub, east, ns, .. } = &Lab::start().await;
    east.create_namespace(SYSTEM).await;
    east.kubectl(&["-n", SYSTEM, "create", "serviceaccount", SHARED]).await;
    let (role, account) = (lab.narrow_role().await, format!("{SYSTEM}:{SHARED}"));
    east.kubectl(&["create", "clusterrolebinding", SHARED, "--clusterrole", role, "--serviceaccount", &account]).await;
    let metadata = json!({"name": SHARED, "annotations": {"kubernetes.io/service-account.name": SHARED}});
    let kind = "kubernetes.io/service-account-token";
    east.apply(SYSTEM, json!({"apiVersion": "v1", "kind": "Secret", "type": kind, "metadata": metadata})).await;
    let file = Kubeconfig { token: east.secret_value(SYSTEM, SHARED, "token").await, ..east.kubeconfig() };
    for name in ["one", "two"] {
        hub.register_target(ns, name, file.to_json()).await;
    }

    lab.cluster("rotate one").await.exits(0).says(&["is still valid", &format!("{KIND} {ns}/two")]);
    lab.cluster("rotate two --keep-shared-account").await.exits(0);
    assert!(east.get("Secret", SYSTEM, SHARED).await.is_some());
    assert!(lab.cluster("rotate two").await.exits(0).out.contains("Revoked"));
    wait_refused(&Cluster::connect(file)).await;
    for name in ["one", "two"] {
        assert_eq!(answer(&lab.through(name).await).await, 403);
        hub.wait_ready(KIND, ns, name).await;
    }
}

#[tokio::test]
async fn an_add_that_is_refused_grants_and_changes_nothing() {
    let lab @ Lab { hub, east, ns, .. } = &Lab::start().await;
    let mut mistyped = hub.command(env!("CARGO_BIN_EXE_fitout"));
    mistyped.envs(lab.command("").get_envs().filter_map(|(name, value)| Some((name, value?))));
    mistyped.args(["cluster", "add", "east", "--context", "admin", "-n", "nosuch"]);
    Run::of_async(&mut mistyped).await.exits(1).says(&["the hub has no namespace nosuch"]);
    assert!(!east.names("ClusterRoleBinding", "").await.iter().any(|name| name.contains("nosuch")));

    lab.cluster("add east").await.exits(0);
    hub.patch(KIND, ns, "east", json!({"spec": {"suspend": true}})).await;
    lab.cluster(&format!("add east --cluster-role {}", lab.narrow_role().await)).await.exits(1).says(&["suspended"]);
    assert_eq!(answer(&lab.through("east").await).await, 200);
}
