use fitout_cli::repo::{Credential, Repository, Version, Webhook};

use crate::fixture::Repo;

#[test]
fn a_region_carries_what_a_cluster_needs() {
    let repo = Repo::starter();
    repo.replace("fitout.yaml", "    folder: dev\n", "    folder: dev\n    auth: {kubernetes: {role: apps}}\n");
    let more = "  hub: {context: hub, namespace: fleet}
  clusterRefs: [{name: blue}, green]
  serviceAccountName: deployer
  webhooks:
  - {name: audit, url: 'https://audit.example.com', token: IN_VAULT}
  - {name: slack, url: 'https://chat.example.com/pl4nted'}
contextAliases: {dev-blue: dev}
";
    repo.write("fitout.yaml", repo.read("fitout.yaml") + more);
    let model = Repository::open(&repo.path("")).unwrap();
    let region = model.config.region(Some("dev-blue")).unwrap();
    assert_eq!((region.hub.context.as_deref(), region.hub.namespace.as_deref()), (Some("hub"), Some("fleet")));
    assert_eq!(region.cluster_refs, ["blue", "green"]);
    assert_eq!(region.service_account_name.as_deref(), Some("deployer"));
    let login = region.vault.auth.kubernetes.as_ref().unwrap();
    assert_eq!((login.role.as_str(), login.service_account_name.as_str()), ("apps", "default"));
    let Webhook::Audit { token: Credential::InVault(path), .. } = &region.webhooks[0] else {
        panic!("not an audit hook")
    };
    assert_eq!(path, "dev/shipcat/WEBHOOK_AUDIT_TOKEN");
    assert!(!format!("{:?}", region.webhooks).contains("pl4nted"));
}

#[test]
fn a_spec_names_its_secrets_and_holds_no_stub() {
    let repo = Repo::empty();
    let more = "vault: {name: shared}\nenv: {A: IN_VAULT, B: '{{ env.A }}'}\nsecretFiles: {c: IN_VAULT}\n";
    repo.service("web", &format!("{more}sidecars: [{{name: s, env: {{D: IN_VAULT}}}}]\n"));
    let model = Repository::open(&repo.path("")).unwrap();
    let service = model.load(model.config.region(None).unwrap(), &[], None).unwrap().services.remove(0);
    assert_eq!(Vec::from_iter(service.spec.vault_keys()), ["A", "D", "c"]);
    assert_eq!((service.spec.vault_path.as_str(), service.version), ("dev/shared", Version::Running));
    let stored = serde_json::to_string(&service.spec).unwrap();
    assert!(!stored.contains("stub") && !stored.contains("latest"), "{stored}");
}

#[test]
fn shipcats_own_fields_are_taken_without_a_warning() {
    let repo = Repo::empty();
    std::fs::remove_file(repo.path("fitout.yaml")).unwrap();
    let config = "
clusters: {one: {name: one, api: 'http://localhost', regions: [gone]}}
contextAliases: {one: gone}
regions:
- name: dev
  namespace: apps
  environment: test
  cluster: one
  vault: {url: 'http://localhost:8200', folder: test}
  env: {OLD: form}
  kafka: {brokers: ['k:9092']}
  kong: {base_url: .example.com}
  locations: [here]
slack: {team: T0}
versions: {test: 0.1.0}
";
    repo.write("shipcat.conf", config);
    repo.service(
        "web",
        "image: web\nkafka: {}\nimageSize: 100\nenv: {K: '{{ kafka.brokers[0] }}{{ kong.base_url }}'}\n",
    );
    let run = repo.run("values web -o json").exits(0);
    assert_eq!(run.err, "");
    assert_eq!(run.json()["env"]["plain"], serde_json::json!({ "K": "k:9092.example.com", "OLD": "form" }));
}
