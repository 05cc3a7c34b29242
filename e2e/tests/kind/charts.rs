//! The charts' own pods.

use fitout_e2e::{Place, Prometheus, checkout, settings};
use fitout_testkit::{Value, eventually, items, json, sample, text};

use crate::lab::{Lab, SYSTEM};
use crate::site::{Site, image, is_ready, name, restarts};

/// Its pod is ready and leads, with an account of its own that has been granted only its own roles, and refused nothing.
async fn assert_works(hub: &Site, ns: &str, controller: &str) {
    let program = format!("fitout-{controller}");
    let pod = hub.wait_pod("Deployment", ns, &program, is_ready).await;
    assert_eq!((image(&pod), restarts(&pod)), (&*settings::controller_image(controller), 0));
    assert_eq!(pod["spec"]["serviceAccountName"], program);

    let account = json!({"kind": "ServiceAccount", "namespace": ns, "name": program});
    let mut bindings = hub.list("ClusterRoleBinding", "").await;
    bindings.extend(hub.list("RoleBinding", "").await);
    bindings.retain(|binding| items(binding, "/subjects").contains(&account));
    let roles = Vec::from_iter(bindings.iter().map(|binding| text(binding, "/roleRef/name")));
    assert_eq!(roles, [&format!("{program}.{ns}"), &program]);

    let metrics = eventually(&format!("{program} to lead"), async || {
        let metrics = hub.ask(&pod, "8080", "/metrics").await?;
        if sample(&metrics, "fitout_leader", &[]) == Some(1.0) { Ok(metrics) } else { Err(metrics) }
    })
    .await;
    assert!(sample(&metrics, "fitout_api_requests_total", &[("code", "200")]).is_some(), "{metrics}");
    assert_eq!(sample(&metrics, "fitout_api_requests_total", &[("code", "403")]), None, "{program}");
}

#[tokio::test]
async fn the_umbrella_runs_every_controller_under_its_own_rbac() {
    let lab = Lab::shared("umbrella").await;
    for controller in checkout::controllers() {
        assert_works(lab.hub, SYSTEM, &controller).await;
    }
    lab.finish().await;
}

/// They are shards that take no object, beside the umbrella, which owns the CRDs.
#[tokio::test]
async fn each_chart_runs_by_itself_at_the_restricted_pod_security_level() {
    let lab = Lab::shared("charts").await;
    let values =
        json!({"image": {"tag": settings::get("IMAGE_TAG")}, "crds": {"install": false}, "selector": "shard=none"});
    for controller in checkout::controllers() {
        checkout::install(lab.hub, lab.ns, &format!("fitout-{controller}"), &values).await;
    }
    for controller in checkout::controllers() {
        assert_works(lab.hub, lab.ns, &controller).await;
    }
    lab.finish().await;
}

/// The job that `docs/tasks/monitoring.md` asks for where there is no operator.
fn job(server: &str) -> Value {
    let annotation = |name| format!("__meta_kubernetes_pod_annotation_prometheus_io_{name}");
    json!({
        "job_name": "pods",
        "honor_labels": true,
        "kubernetes_sd_configs": [{
            "role": "pod",
            "api_server": server,
            "namespaces": {"names": [SYSTEM]},
            "tls_config": {"ca_file": "/ca.crt"},
            "bearer_token_file": "/token",
        }],
        "relabel_configs": [
            {"source_labels": [annotation("scrape")], "regex": "true", "action": "keep"},
            {"source_labels": [annotation("path")], "target_label": "__metrics_path__"},
            {"source_labels": ["__meta_kubernetes_pod_ip", annotation("port")], "separator": ":", "target_label": "__address__"},
            {"source_labels": ["__meta_kubernetes_namespace"], "target_label": "namespace"},
            {"regex": "__meta_kubernetes_pod_label_(app_kubernetes_io_.+)", "action": "labelmap"},
        ],
    })
}

#[tokio::test]
async fn prometheus_finds_and_scrapes_each_controller_separately() {
    let lab = Lab::shared("scrape").await;
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}]);
    let account = lab.hub.namespaced_service_account(SYSTEM, "prometheus", rules).await;
    let place = Place::Node(lab.hub.node.clone(), lab.hub.node_ip().await);
    let files = [("/ca.crt", &*account.ca), ("/token", &account.token)];
    let prometheus = Prometheus::start(&place, job(&lab.hub.server), &files).await;

    let controllers = checkout::controllers();
    let programs = Vec::from_iter(controllers.iter().map(|controller| format!("fitout-{controller}")));
    for query in ["up == 1", r#"fitout_leader{namespace="fitout-system", app_kubernetes_io_instance="fitout"} == 1"#] {
        prometheus.wait_series(query, "app_kubernetes_io_name", &programs).await;
    }
    prometheus.wait_series("fitout_build_info", "controller", &controllers).await;
    let east = format!(r#"fitout_object_ready{{kind="TargetCluster", namespace="{}"}} == 1"#, lab.ns);
    prometheus.wait_series(&east, "app_kubernetes_io_name", &["fitout-cluster".into()]).await;

    let binding =
        lab.hub.list("RoleBinding", SYSTEM).await.into_iter().find(|it| it["roleRef"]["name"] == "prometheus");
    lab.hub.delete("RoleBinding", SYSTEM, name(&binding.unwrap())).await;
    lab.hub.kubectl(&["delete", "-n", SYSTEM, "role,serviceaccount", "prometheus"]).await;
    lab.finish().await;
}
