//! The files in `examples/`, with nothing changed but the tenant's URL.

use fitout_testkit::{json, yaml};

use crate::{
    fixture::{Fixture, KIND, Site},
    network::ForwardProxy,
    tenant::Tenant,
};

#[tokio::test]
async fn every_example_turns_ready() {
    let (tenant, ca) = Tenant::start_with_tls().await;
    let (proxy, plain) = (ForwardProxy::start("user:letmein", tenant.address).await, Tenant::start().await);
    let f = Fixture::start_with(Site::Target, tenant, |builder| builder).await;
    f.site.create_namespace(f.ns).await;
    f.hub.apply_secret(f.ns, "corporate-proxy", &[("proxy", format!("http://user:letmein@{}", proxy.address))]).await;
    let metadata = json!({"name": "corporate-ca"});
    f.hub
        .apply(f.ns, json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"certs": ca}}))
        .await;

    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap() {
        let mut example = yaml(&std::fs::read_to_string(file.unwrap().path()).unwrap());
        let spec = &mut example["spec"];
        spec["apiUrl"] = json!(if spec["trustedCAs"].is_null() { &plain.url } else { &f.tenant.url });
        let cluster = if spec["clusterRef"].is_null() { &f.hub } else { &f.site };
        let name = example["metadata"]["name"].as_str().unwrap();
        f.hub.apply(f.ns, &example).await;
        cluster.roll_out("StatefulSet", f.ns, &format!("{name}-activegate")).await;
        f.hub.wait_ready(KIND, f.ns, name).await;
    }
    assert!(proxy.tunnels() > 0 && !plain.minted().is_empty());
}
