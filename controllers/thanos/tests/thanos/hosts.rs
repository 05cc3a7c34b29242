//! Hosts as people type them.

use fitout_testkit::json;

use crate::fixture::*;

#[tokio::test]
async fn capitals_and_ip_addresses_are_understood() {
    let site = Site::start("hosts").await;
    site.federate(json!({})).await;
    let hosts = [
        ("capitals", "Thanos.East.Example.COM.", 443, "thanos.east.example.com:443"),
        ("v4", "192.0.2.1", 443, "192.0.2.1:443"),
        ("v4-again", " 192.0.2.1 ", 30901, "192.0.2.1:30901"),
        ("v6", "2001:DB8:0::1", 443, "[2001:db8::1]:443"),
        ("bracketed", "[2001:db8::2]", 10901, "[2001:db8::2]:10901"),
    ];
    for (name, host, port, _) in hosts {
        site.apply(object(ENDPOINT, name, json!({"host": host, "port": port}))).await;
    }
    site.wait_listed(&hosts.map(|(.., address)| address)).await;

    let made_up = "ip-2001-db8--1-443.thanos.invalid";
    let entry = json!({
        "hosts": [made_up], "addresses": ["2001:db8::1"], "endpoints": [{"address": "2001:db8::1"}],
        "resolution": "STATIC", "location": "MESH_EXTERNAL", "exportTo": ["."],
        "ports": [{"name": "grpc", "number": 443, "protocol": "GRPC"}],
    });
    assert_eq!(site.get("ServiceEntry", "v6").await["spec"], entry);
    let rule = site.get("DestinationRule", "v6").await;
    assert_eq!(rule["spec"]["host"], made_up);
    let tls = json!({"mode": "SIMPLE", "subjectAltNames": ["2001:db8::1"]});
    assert_eq!(rule["spec"]["trafficPolicy"]["portLevelSettings"][0]["tls"], tls);
}

#[tokio::test]
async fn what_is_no_host_is_refused_by_name() {
    let site = Site::start("no-hosts").await;
    let (ingress, secret) = (json!({"namespace": "a", "name": "b"}), json!({"name": "ca"}));
    for (spec, words) in [
        (json!({"host": "https://east.example.com"}), ["spec.host", "has a scheme"]),
        (json!({"host": "east.example.com:443"}), ["spec.host", "move that to spec.port"]),
        (json!({"host": "192.0.2.1:443"}), ["spec.host", "move that to spec.port"]),
        (json!({"host": "[2001:db8::1]:443"}), ["spec.host", "move that to spec.port"]),
        (json!({"host": "a.example.com", "port": 0}), ["spec.port", "greater than or equal to 1"]),
        (json!({"host": "a.example.com", "ingress": ingress}), ["spec", "either host or ingress"]),
        (json!({}), ["spec", "either host or ingress"]),
        (json!({"host": "a", "caSecretRef": secret, "targetCASecretRef": ingress}), ["spec", "not both"]),
    ] {
        let refusal = site.hub.try_apply(site.ns, object(ENDPOINT, "bad", spec)).await.unwrap_err();
        assert_says(&refusal.message, &words);
    }

    let hosts = [
        ("*.example.com", "is a wildcard"),
        ("east.example.com/api", "has a path"),
        ("dnssrv+_grpc._tcp.example.com", "holds '+'"),
        ("münchen.example.com", "xn--"),
        ("east..example.com", "is no DNS name"),
        ("192.0.2.256", "is no IPv4 address"),
        ("192.0.02.1", "leading zeros"),
        ("fe80::1%eth0", "no zone"),
        ("0.0.0.0", "an address to listen on"),
    ];
    for (index, (host, fault)) in hosts.into_iter().enumerate() {
        let name = format!("bad-{index}");
        site.apply(object(ENDPOINT, &name, json!({"host": host}))).await;
        let message = site.hub.wait_stalled(ENDPOINT, site.ns, &name, "InvalidSpec").await;
        assert_says(&message, &["spec.host", host, fault]);
    }
}
