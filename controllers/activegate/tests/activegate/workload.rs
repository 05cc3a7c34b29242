//! The StatefulSet, its pods and its Service over time.

use std::sync::Arc;

use fitout_testkit::{ControlPlane, Process, Value, eventually, json, programs};
use rustls::{
    RootCertStore,
    client::{WebPkiServerVerifier, danger::ServerCertVerifier},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};

use crate::{
    fixture::{Fixture, GATEWAY, KIND, NAME, Site, assert_has, items, variable},
    tenant::Tenant,
    tls::provider,
};

async fn wait_images(f: &Fixture, expected: [&str; 2]) -> Vec<Value> {
    eventually("the pods' images", async || {
        let pods = f.site.list("Pod", f.ns).await;
        let images: Vec<_> = pods.iter().map(|pod| pod["spec"]["containers"][0]["image"].clone()).collect();
        if images == expected { Ok(pods) } else { Err(images) }
    })
    .await
}

/// Kubernetes' own StatefulSet controller runs here, so the control plane is private. The test plays the kubelet.
#[tokio::test]
async fn pods_stuck_on_a_bad_image_are_replaced_and_ready_ones_are_not() {
    let plane = ControlPlane::start().await;
    let mut manager = plane.command(programs::find("kube-controller-manager"));
    manager.args(["--controllers=statefulset-controller", "--secure-port=0", "--leader-elect=false", "--kubeconfig"]);
    let _manager = Process::spawn(manager.arg(plane.kubeconfig_path()));
    let f = Fixture::start_on(&plane, None, Tenant::start().await, |builder| builder).await;
    let apply = async |image: &str| f.apply(json!({"image": image, "replicas": 2})).await;

    apply("bad").await;
    wait_images(&f, ["bad", "bad"]).await;
    // By itself, the StatefulSet would not touch the first pod before the second is ready.
    apply("good").await;
    wait_images(&f, ["good", "good"]).await;
    assert_has(&f.hub.wait_event(KIND, f.ns, NAME, "PodReplaced").await, "Pod main-activegate-");
    f.hub.wait_not_ready(KIND, f.ns, NAME, "Progressing").await;

    let running = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    for ordinal in 0..2 {
        f.site.patch_status("Pod", f.ns, &format!("{GATEWAY}-{ordinal}"), running.clone()).await;
    }
    f.hub.wait_ready(KIND, f.ns, NAME).await;

    apply("worse").await;
    let before = wait_images(&f, ["good", "worse"]).await;
    f.reconcile().await;
    assert_eq!(f.site.list("Pod", f.ns).await, before);
}

#[tokio::test]
async fn the_certificate_and_the_pods_follow_the_services_address() {
    let f = Fixture::start(Site::Target).await;
    f.run(json!({})).await;
    let first = f.site.wait_exists("Service", f.site_ns, GATEWAY).await;
    f.site.delete("Service", f.site_ns, GATEWAY).await;
    let service = f.site.wait_exists("Service", f.site_ns, GATEWAY).await;
    let address = service["spec"]["clusterIP"].as_str().unwrap();
    f.reconcile().await;
    assert_has(variable(&f.set().await, "DT_DNS_ENTRY_POINT")["value"].as_str().unwrap(), &format!("//{address}:"));
    assert_eq!(f.generation().await, if first["spec"]["clusterIP"] == address { 1 } else { 2 });

    let (trusted, served) = (f.secret("tls-secret", "server.crt").await, f.secret("tls-secret", "tls.crt").await);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(trusted.as_bytes()).map(Result::unwrap));
    let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider()).build().unwrap();
    let (leaf, host) = (CertificateDer::from_pem_slice(served.as_bytes()).unwrap(), format!("{GATEWAY}.{}", f.site_ns));
    for name in [address, GATEWAY, &host, &format!("{host}.svc"), &format!("{host}.svc.cluster.local")] {
        verifier.verify_server_cert(&leaf, &[], &ServerName::try_from(name).unwrap(), &[], UnixTime::now()).unwrap();
    }
}

#[tokio::test]
async fn replicas_are_left_to_an_autoscaler_unless_set() {
    let f = Fixture::start(Site::Hub).await;
    f.run(json!({})).await;
    f.site.as_manager("autoscaler").patch("StatefulSet", f.ns, GATEWAY, json!({"spec": {"replicas": 3}})).await;
    assert_eq!(f.run(json!({"group": "blue"})).await["spec"]["replicas"], 3);
    assert_eq!(f.run(json!({"replicas": 2})).await["spec"]["replicas"], 2);
}

#[tokio::test]
async fn a_stateful_set_with_other_immutable_fields_is_recreated() {
    let f = Fixture::start(Site::Hub).await;
    let labels = json!({"app": "old"});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "old", "image": "old"}]}});
    let spec = json!({"selector": {"matchLabels": labels}, "template": template});
    let old = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": GATEWAY}, "spec": spec});
    let old = f.site.apply(f.ns, old).await;
    f.apply(json!({"adopt": true})).await;
    f.hub.wait_event(KIND, f.ns, NAME, "Recreated").await;
    let set = f.wait_rolled_out().await;
    assert_ne!(set["metadata"]["uid"], old["metadata"]["uid"]);
    assert_eq!(items(&set["spec"]["template"]["spec"]["containers"]).len(), 1);
}
