use serde_json::{Value, json};

use crate::fixture::{Repo, config_map};

const EVERYTHING: &str = "
version: 1.2.3
httpPort: 8080
health: {port: 9000}
ports: [{name: grpc, port: 9090}]
env: {KEY: IN_VAULT, MODE: main}
secretFiles: {tls.key: IN_VAULT}
labels: {tier: 007}
serviceAnnotations: {public: off}
configs: {mount: /etc/web, files: [{name: open.j2, dest: open}, {name: closed.j2, dest: closed}]}
workers: [{name: queue, replicaCount: 0, preserveEnv: true, env: {MODE: worker}, httpPort: 81}]
sidecars: [{name: proxy, image: envoy, version: 1.30}]
initContainers: [{name: migrate, command: [migrate, 1.10]}]
cronJobs: [{name: sweep, schedule: '0 * * * *', env: {OWN: IN_VAULT}}]
autoScaling: {minReplicas: 1, maxReplicas: 3}
";

fn full() -> Repo {
    let repo = Repo::empty();
    repo.service("web", EVERYTHING);
    repo.write("templates/open.j2", "{{ env.MODE }}");
    repo.write("templates/closed.j2", "{{ env.KEY }}");
    repo
}

#[test]
fn every_field_reaches_an_object() {
    let repo = full();
    assert_eq!(repo.run("verify").exits(0).err, "");
    let main = repo.object("Deployment", "web");
    let pod = &main["spec"]["template"]["spec"];
    assert_eq!((&main["metadata"]["labels"]["tier"], main["spec"].get("replicas")), (&json!("007"), None));
    assert_eq!(pod["containers"][0]["image"], "registry.example.com/apps/web:1.2.3");
    assert_eq!(pod["containers"][0]["readinessProbe"]["httpGet"], json!({ "path": "/health", "port": 9000 }));
    assert_eq!(pod["containers"][1]["image"], "envoy:1.30");
    assert_eq!(pod["initContainers"][0]["command"], json!(["migrate", "1.10"]));
    let worker = &repo.object("Deployment", "web-queue")["spec"];
    let env = &worker["template"]["spec"]["containers"][0]["env"];
    assert_eq!((&worker["replicas"], &env[0]["name"], &env[1]["value"]), (&json!(0), &json!("KEY"), &json!("worker")));
    let service = repo.object("Service", "web");
    assert_eq!(
        (&service["spec"]["ports"][1]["port"], &service["metadata"]["annotations"]["public"]),
        (&json!(9090), &json!("off"))
    );
    assert_eq!(repo.object("ConfigMap", "web-config")["data"], json!({ "open": "main" }));
    for (name, key) in [("web-config", "closed"), ("web-secrets", "OWN"), ("web-files", "tls.key")] {
        assert!(repo.object("Secret", name)["data"][key].is_string());
    }
}

#[test]
fn every_pod_has_what_restricted_pod_security_demands() {
    let list = full().run("template -o json").exits(0).json();
    let pointers = ["/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];
    let pods: Vec<_> =
        list["items"].as_array().unwrap().iter().flat_map(|o| pointers.map(|p| o.pointer(p))).flatten().collect();
    assert_eq!(pods.len(), 3);
    for pod in pods {
        assert_eq!(pod["securityContext"]["runAsNonRoot"], true);
        assert_eq!(pod["securityContext"]["seccompProfile"]["type"], "RuntimeDefault");
        for container in ["containers", "initContainers"].iter().filter_map(|list| pod[list].as_array()).flatten() {
            assert_eq!(container["securityContext"]["allowPrivilegeEscalation"], false);
            assert_eq!(container["securityContext"]["capabilities"]["drop"], json!(["ALL"]));
        }
    }
}

#[test]
fn text_stays_text_through_helm_and_in_the_printed_yaml() {
    #[rustfmt::skip]
    let texts = [
        "{{ .Release.Name }}", "{{ fail \"x\" }}", "--set=a=b,c=d", "-f /etc/passwd", "a: b\n---\nkind: Secret\n", "[1, 2]",
        "*alias", "!!binary x", "# no", "null", "~", "off", "y", "007", "0644", "0x1F", "1_000", "1e3", "12:30", "2024-01-02", "", " x ",
        "\\n \\ \" '", "\ttab\r\n", "\n  a \n\n", "\u{85}\u{2028}\u{7f}\u{1b}🚀",
    ];
    let quoted = |text: &str| {
        json!(text).to_string().replace('\u{85}', "\\N").replace('\u{2028}', "\\L").replace('\u{7f}', "\\x7f")
    };
    let env = texts
        .iter()
        .enumerate()
        .map(|(n, text)| format!("  V{n:02}: {}\n", quoted(&format!("{{% raw %}}{text}{{% endraw %}}"))));
    let repo = Repo::empty();
    repo.service("web", &format!("command: [{}]\nenv:\n{}", texts.map(quoted).join(","), env.collect::<String>()));
    let deployment = repo.object("Deployment", "web");
    let container = &deployment["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["command"], json!(texts));
    assert_eq!(Value::from_iter(container["env"].as_array().unwrap().iter().map(|v| v["value"].clone())), json!(texts));

    // Helm's reader is that of kubectl: have it read what was printed.
    let printed = repo.run("template").out;
    let pod = r#"(.Files.Get "printed" | fromYaml).spec.template.spec"#;
    let items = format!("[{{{{ range (first {pod}.containers).command }}}}{{{{ quote . }}}},{{{{ end }}}}]");
    repo.chart("reader", &config_map("read", "", &items));
    repo.write("charts/reader/printed", printed.rsplit("# Service: web\n").next().unwrap());
    repo.service("web", "chart: reader\n");
    assert_eq!(repo.object("ConfigMap", "read")["data"]["key"], json!(texts));
}
