//! Lets a gateway in a mesh reach the tenant's endpoints.

use std::collections::{BTreeMap, BTreeSet};

use fitout_sdk::{Desired, Object};
use serde_json::{Value, json};
use url::{Host, Url};

use super::Names;
use crate::tenant::unusable_endpoint;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Destination {
    /// A name, or an address as a CIDR block.
    host: String,
    port: u16,
    is_tls: bool,
}

pub(super) fn add(desired: &mut Desired, names: &Names, endpoints: &[String]) {
    let (mut hosts, mut addresses) = (BTreeSet::new(), BTreeSet::new());
    for endpoint in endpoints {
        let url = Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let parts = url.as_ref().and_then(|url| Some((url.host()?, url.port_or_known_default()?, url.scheme())));
        let Some((host, port, scheme)) = parts else {
            desired.problem(unusable_endpoint(endpoint));
            continue;
        };
        let at = |host| Destination { host, port, is_tls: scheme == "https" };
        match host {
            Host::Domain(name) => hosts.insert(at(name.into())),
            Host::Ipv4(address) => addresses.insert(at(format!("{address}/32"))),
            Host::Ipv6(address) => addresses.insert(at(format!("{address}/128"))),
        };
    }

    let mut want = |kind: &str, part: &str, spec: Value| {
        let metadata = names.metadata(&names.of(part));
        let object = json!({"apiVersion": "networking.istio.io/v1", "kind": kind, "metadata": metadata, "spec": spec});
        desired.on_target(Object::from(object).where_served());
    };
    if !hosts.is_empty() {
        want("ServiceEntry", "hosts", host_entry(&hosts));
        want("VirtualService", "hosts", routes(&hosts));
    }
    if !addresses.is_empty() {
        want("ServiceEntry", "addresses", address_entry(names, &addresses));
    }
}

fn host_entry(hosts: &BTreeSet<Destination>) -> Value {
    json!({
        "hosts": distinct_hosts(hosts),
        "ports": ports(hosts, |host| if host.is_tls { "HTTPS" } else { "HTTP" }),
        "location": "MESH_EXTERNAL",
        "resolution": "DNS",
    })
}

fn address_entry(names: &Names, addresses: &BTreeSet<Destination>) -> Value {
    json!({
        // Istio demands a host, though for TCP it goes by the addresses.
        "hosts": [format!("{}.invalid", names.host())],
        "addresses": distinct_hosts(addresses),
        "ports": ports(addresses, |_| "TCP"),
        "location": "MESH_EXTERNAL",
        "resolution": "NONE",
    })
}

fn routes(hosts: &BTreeSet<Destination>) -> Value {
    let mut routes = BTreeMap::<_, Vec<Value>>::new();
    for Destination { host, port, is_tls } in hosts {
        let is_port_shared = hosts.iter().any(|other| !other.is_tls && other.port == *port && other.host != *host);
        let (protocol, matcher) = match is_tls {
            true => ("tls", json!({"port": port, "sniHosts": [host]})),
            // By port alone, the first route would take the other hosts' traffic too.
            false if is_port_shared => ("http", json!({"port": port, "authority": {"prefix": host}})),
            false => ("http", json!({"port": port})),
        };
        let destination = json!({"destination": {"host": host, "port": {"number": port}}});
        routes.entry(protocol).or_default().push(json!({"match": [matcher], "route": [destination]}));
    }
    let mut spec = json!(routes);
    spec["hosts"] = json!(distinct_hosts(hosts));
    spec
}

fn distinct_hosts(destinations: &BTreeSet<Destination>) -> BTreeSet<&String> {
    destinations.iter().map(|destination| &destination.host).collect()
}

fn ports(destinations: &BTreeSet<Destination>, protocol: impl Fn(&Destination) -> &'static str) -> Value {
    let protocols: BTreeMap<u16, &str> = destinations.iter().map(|it| (it.port, protocol(it))).collect();
    let port = |(number, protocol): (u16, &str)| {
        let name = format!("{}-{number}", protocol.to_lowercase());
        json!({"name": name, "number": number, "protocol": protocol})
    };
    protocols.into_iter().map(port).collect()
}
