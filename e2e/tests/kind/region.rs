//! From a repository to a running service.

use fitout_e2e::{Place, Repository, Vault};
use fitout_testkit::json;

use crate::lab::{EAST, Lab};
use crate::site::{is_ready, name};

#[tokio::test]
async fn fitout_apply_brings_up_a_pod_that_reads_its_vault_secret_and_follows_a_change_of_it() {
    let (lab, vault) = tokio::join!(Lab::shared("region"), Vault::start(&Place::Network));
    let Lab { hub, target, ns, .. } = lab;
    let secret = "it's \"$(GREETING)\"\nand a second line";
    vault.put_secret(Repository::SECRET, secret).await;
    let repository = Repository::create(hub, ns, &vault, json!({"clusterRefs": [EAST]})).await;
    repository.fitout(&["apply"]).await;

    let first = target.pods("Deployment", ns, "hello").await.remove(0);
    assert!(is_ready(&first), "`apply` did not wait for the pod: {:#}", first["status"]);
    assert_eq!(target.ask(&first, "8080", "/env/API_KEY").await.unwrap(), secret);
    let page = target.ask(&first, "8080", "/etc/hello/index.html").await.unwrap();
    assert_eq!(page.trim_end(), "<h1>Hello from hello in dev</h1>");

    vault.put_secret(Repository::SECRET, "rotated").await;
    repository.fitout(&["reconcile", "servicemanifest/dev-hello", "-n", ns]).await;
    let second = target.wait_pod("Deployment", ns, "hello", |pod| name(pod) != name(&first) && is_ready(pod)).await;
    assert_eq!(target.ask(&second, "8080", "/env/API_KEY").await.unwrap(), "rotated");
    lab.finish().await;
}
