//! The objects that each capability gives, on the hub and on a target.

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::{Value, eventually, json};

use crate::{
    fixture::{Fixture, GATEWAY, KIND, NAME, Site, container, items, mounted, pod, variable},
    tenant::{ENDPOINTS, PAAS_TOKEN, TENANT_TOKEN},
};

const MODULES: [(&str, &str); 5] = [
    ("routing", "MSGrouter"),
    ("kubernetes-monitoring", "kubernetes_monitoring"),
    ("metrics-ingest", "metrics_ingest"),
    ("dynatrace-api", "restInterface"),
    ("debugging", "debugging"),
];

pub const PLAIN: [&str; 8] = [
    "ConfigMap/G-connection-info",
    "Secret/G-authtoken-secret",
    "Secret/G-pull-secret",
    "Secret/G-tenant-secret",
    "Secret/G-tls-secret",
    "Service/G",
    "ServiceAccount/G",
    "StatefulSet/G",
];

#[tokio::test]
async fn each_capability_all_and_none_give_their_objects_on_the_hub() {
    each_all_and_none(Site::Hub).await;
}

#[tokio::test]
async fn each_capability_all_and_none_give_their_objects_on_a_target() {
    each_all_and_none(Site::Target).await;
}

async fn each_all_and_none(site: Site) {
    let f = Fixture::start(site).await;
    let alone = MODULES.iter().map(std::slice::from_ref);
    for (round, chosen) in alone.chain([&MODULES[..]]).enumerate() {
        let (capabilities, modules): (Vec<_>, Vec<_>) = chosen.iter().copied().unzip();
        let set = f.run(json!({"capabilities": capabilities})).await;
        assert_eq!(variable(&set, "DT_CAPABILITIES")["value"], modules.join(","));
        assert_entry_points(&f, &set, capabilities.contains(&"routing")).await;
        assert_monitoring(&f, &set, capabilities.contains(&"kubernetes-monitoring")).await;
        assert_pod(&f, &set).await;
        assert_admitted(&f, &set, round).await;
    }
    assert_configuration(&f).await;
    assert_eq!(f.tenant.minted().len(), 1);

    f.apply(json!({"capabilities": []})).await;
    let gate = f.hub.wait_ready(KIND, f.ns, NAME).await;
    assert_eq!(f.objects().await, [""; 0]);
    assert!(gate["status"]["image"].is_null());
    assert!(f.hub.names("Secret", f.ns).await.iter().all(|name| !name.starts_with(NAME)), "tokens are left on the hub");

    f.run(json!({"capabilities": ["kubernetes-monitoring"]})).await;
    f.hub.delete(KIND, f.ns, NAME).await;
    f.hub.wait_gone(KIND, f.ns, NAME).await;
    assert_eq!(f.objects().await, [""; 0]);
}

async fn assert_entry_points(f: &Fixture, set: &Value, is_routing: bool) {
    let service = f.site.wait_exists("Service", f.site_ns, GATEWAY).await;
    let mut expected = format!("https://{}:443/communication", service["spec"]["clusterIP"].as_str().unwrap());
    if is_routing {
        expected += &format!(",https://{GATEWAY}.{}:443/communication", f.site_ns);
    }
    assert_eq!(variable(set, "DT_DNS_ENTRY_POINT")["value"], expected);
    let ports =
        items(&service["spec"]["ports"]).iter().map(|port| json!([port["name"], port["port"], port["targetPort"]]));
    assert_eq!(ports.collect::<Value>(), json!([["https", 443, 9999], ["http", 80, 9998]]));
    assert_eq!(service["spec"]["selector"], set["spec"]["template"]["metadata"]["labels"]);
}

async fn assert_monitoring(f: &Fixture, set: &Value, is_monitoring: bool) {
    let roles: &[&str] = if is_monitoring { &["ClusterRole/G.NS", "ClusterRoleBinding/G.NS"] } else { &[] };
    assert_eq!(f.objects().await, [roles, &PLAIN].concat());
    assert_eq!(pod(set)["automountServiceAccountToken"], is_monitoring);
    let store = mounted(set, "/opt/dynatrace/gateway/jre/lib/security/cacerts");
    if !is_monitoring {
        return assert!(store.is_null() && pod(set)["initContainers"].is_null());
    }
    let loader = &pod(set)["initContainers"][0];
    assert_eq!((&loader["name"], &loader["image"]), (&json!("certificate-loader"), &container(set)["image"]));
    assert_eq!(loader["workingDir"], "/var/lib/dynatrace/gateway");
    assert_eq!(loader["args"], json!(["-c", "/opt/dynatrace/gateway/k8scrt2jks.sh"]));
    assert_eq!(store["subPath"], "k8s-local.jks");
    let output = json!({"name": store["name"], "mountPath": "/var/lib/dynatrace/gateway/ssl"});
    assert!(items(&loader["volumeMounts"]).contains(&output));

    let account = fitout_testkit::Cluster::connect(f.site.token_kubeconfig(f.site_ns, GATEWAY).await);
    for path in ["/api/v1/nodes", "/apis/apps/v1/deployments", "/apis/discovery.k8s.io/v1/endpointslices"] {
        eventually("the gateway's account to read its cluster", async || account.get_path(path).await).await;
    }
    assert_eq!(account.get_path("/api/v1/secrets").await.unwrap_err().code, 403);
}

async fn assert_pod(f: &Fixture, set: &Value) {
    assert_eq!(set["spec"]["podManagementPolicy"], "Parallel");
    assert_eq!(container(set)["image"], format!("{}/linux/activegate:1.321.4-raw", f.tenant.address));
    assert_eq!(pod(set)["nodeSelector"]["kubernetes.io/arch"], "amd64");
    assert_eq!(pod(set)["imagePullSecrets"], json!([{"name": "main-activegate-pull-secret"}]));
    assert!(["runAsUser", "runAsGroup", "fsGroup"].iter().all(|id| pod(set)["securityContext"][id] == 1001));
    assert_eq!(container(set)["securityContext"]["readOnlyRootFilesystem"], true);
    assert!(container(set)["resources"]["limits"]["memory"].is_string());
    let spread = items(&pod(set)["topologySpreadConstraints"]);
    assert!(spread.len() == 2 && spread.iter().all(|rule| rule["whenUnsatisfiable"] == "ScheduleAnyway"));
    for (probe, path) in [("readinessProbe", "/rest/health"), ("livenessProbe", "/rest/state")] {
        assert_eq!(container(set)[probe]["httpGet"], json!({"scheme": "HTTPS", "port": 9999, "path": path}));
        assert_eq!(container(set)[probe]["initialDelaySeconds"], 90);
    }

    let system = f.site.wait_exists("Namespace", "", "kube-system").await;
    assert_eq!(variable(set, "DT_ID_SEED_K8S_CLUSTER_ID")["value"], system["metadata"]["uid"]);
    assert_eq!(variable(set, "DT_ID_SEED_NAMESPACE")["value"], f.site_ns);
    assert_eq!(variable(set, "DT_HTTP_PORT")["value"], "9998");
    for (name, key) in [("DT_TENANT", "tenant-uuid"), ("DT_SERVER", "communication-endpoints")] {
        let source = json!({"name": "main-activegate-connection-info", "key": key});
        assert_eq!(variable(set, name)["valueFrom"]["configMapKeyRef"], source);
    }

    for (file, part) in [("tenant-token", "tenant-secret"), ("auth-token", "authtoken-secret")] {
        let volume = mounted(set, &format!("/var/lib/dynatrace/secrets/tokens/{file}"));
        assert_eq!(volume["secret"]["secretName"], format!("{GATEWAY}-{part}"));
        assert_eq!(volume["subPath"], file);
    }
    assert_eq!(mounted(set, "/var/lib/dynatrace/secrets/tls")["secret"]["secretName"], "main-activegate-tls-secret");
    let work = ["config", "temp", "data", "ssl"].map(|folder| format!("/var/lib/dynatrace/gateway/{folder}"));
    for path in work.iter().map(String::as_str).chain(["/var/log/dynatrace/gateway", "/var/tmp/dynatrace/gateway"]) {
        assert!(mounted(set, path)["emptyDir"].is_object(), "{path} is no empty folder");
    }
}

/// The namespace enforces `restricted`.
async fn assert_admitted(f: &Fixture, set: &Value, round: usize) {
    let metadata = json!({"name": format!("trial-{round}")});
    let mut trial = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod(set)});
    f.site.apply(f.site_ns, &trial).await;
    trial["metadata"]["name"] = json!("root");
    trial["spec"]["securityContext"] = json!({});
    assert!(f.site.try_apply(f.site_ns, trial).await.unwrap_err().message.contains("violates PodSecurity"));
}

async fn assert_configuration(f: &Fixture) {
    let info = f.part("ConfigMap", "connection-info").await;
    assert_eq!(info["data"], json!({"tenant-uuid": "abc12345", "communication-endpoints": ENDPOINTS}));
    assert_eq!(f.secret("tenant-secret", "tenant-token").await, TENANT_TOKEN);
    assert_eq!(f.secret("authtoken-secret", "auth-token").await, f.tenant.minted()[0]);

    assert_eq!(f.part("Secret", "pull-secret").await["type"], "kubernetes.io/dockerconfigjson");
    let logins: Value = serde_json::from_str(&f.secret("pull-secret", ".dockerconfigjson").await).unwrap();
    let auth = BASE64_STANDARD.encode(format!("abc12345:{PAAS_TOKEN}"));
    let login = json!({"username": "abc12345", "password": PAAS_TOKEN, "auth": auth});
    assert_eq!(logins, json!({"auths": {f.tenant.address.to_string(): login}}));

    let gate = f.gate().await;
    assert_eq!(gate["status"]["image"], container(&f.set().await)["image"]);
    assert_eq!(gate["status"]["version"], "1.321.4.20260801-120000");
    assert_eq!(gate["status"]["tenant"], "abc12345");
    assert_eq!(gate["status"]["endpoints"], json!(ENDPOINTS.split(',').collect::<Vec<_>>()));
}
