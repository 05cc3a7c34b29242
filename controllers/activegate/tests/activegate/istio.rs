//! `spec.istio`. Only these tests install Istio's CRDs, each on its own cluster.

use fitout_testkit::{json, optional_crd};

use crate::fixture::{A_WHILE, Fixture, Site, assert_has};

#[tokio::test]
async fn mesh_objects_follow_the_crds_and_the_endpoints_on_the_hub() {
    follow(Site::Hub).await;
}

#[tokio::test]
async fn mesh_objects_follow_the_crds_and_the_endpoints_on_a_target() {
    follow(Site::Target).await;
}

async fn follow(site: Site) {
    let mut f = Fixture::start(site).await;
    f.tenant.facts().endpoints = "https://a.example.com/communication, https://a.example.com:9999/communication,\
                                  http://b.example.com/communication,https://192.0.2.1/c,https://[2001:db8::1]:9999/c";
    f.run(json!({"istio": true})).await;
    assert_has(&f.gate().await["status"]["notes"].to_string(), "skipped until the cluster serves ServiceEntry");

    f.site.install_crds([optional_crd("ServiceEntry"), optional_crd("VirtualService")].concat()).await;
    let port = |name, number, protocol| json!({"name": name, "number": number, "protocol": protocol});
    let hosts = json!(["a.example.com", "b.example.com"]);
    let entry = json!({
        "hosts": hosts,
        "ports": [port("http-80", 80, "HTTP"), port("https-443", 443, "HTTPS"), port("https-9999", 9999, "HTTPS")],
        "location": "MESH_EXTERNAL",
        "resolution": "DNS",
    });
    assert_eq!(f.part("ServiceEntry", "hosts").await["spec"], entry);

    let to = |host, port| json!([{"destination": {"host": host, "port": {"number": port}}}]);
    let tls =
        |port| json!({"match": [{"port": port, "sniHosts": ["a.example.com"]}], "route": to("a.example.com", port)});
    let http = json!({"match": [{"port": 80}], "route": to("b.example.com", 80)});
    let routes = json!({"hosts": hosts, "tls": [tls(443), tls(9999)], "http": [http]});
    assert_eq!(f.part("VirtualService", "hosts").await["spec"], routes);

    let addresses = f.part("ServiceEntry", "addresses").await;
    assert_eq!(addresses["spec"]["addresses"], json!(["192.0.2.1/32", "2001:db8::1/128"]));
    assert_eq!(addresses["spec"]["ports"], json!([port("tcp-443", 443, "TCP"), port("tcp-9999", 9999, "TCP")]));
    assert_eq!(addresses["spec"]["resolution"], "NONE");

    f.tenant.facts().endpoints = "http://a.example.com/c,http://b.example.com/c,c.example.com:443";
    f.revisit_after(A_WHILE).await;
    f.wait_fault("TenantError", "endpoint c.example.com:443 is no http or https URL").await;
    f.site.wait_gone("ServiceEntry", f.site_ns, "main-activegate-addresses").await;
    let routes = f.part("VirtualService", "hosts").await;
    assert_eq!(routes["spec"]["http"][1]["match"], json!([{"port": 80, "authority": {"prefix": "b.example.com"}}]));

    f.run(json!({"istio": false})).await;
    for kind in ["ServiceEntry", "VirtualService"] {
        assert_eq!(f.site.names(kind, f.site_ns).await, [""; 0]);
    }
}
