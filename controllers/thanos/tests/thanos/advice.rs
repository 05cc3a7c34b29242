//! Warnings about how Query is set up.

use fitout_testkit::{Value, json};

use crate::fixture::*;

/// Applies the example's Query with these fields in its container, and waits for a note, or with none for no notes.
async fn expect(site: &Site, container: Value, note: Option<&str>) {
    let mut query = query();
    for (field, value) in container.as_object().unwrap() {
        query["spec"]["template"]["spec"]["containers"][0][field] = value.clone();
    }
    site.apply(query).await;
    let check = |it: &Value| note.map_or(notes(it) == "null", |note| notes(it).contains(note));
    site.hub.wait_for(FEDERATION, site.ns, "fleet", check).await;
}

#[tokio::test]
async fn a_file_mounted_by_sub_path_is_warned_of() {
    let site = Site::start("subpath").await;
    let mut query = query();
    query["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] =
        json!([{"name": "endpoints", "mountPath": "/etc/thanos/sd/servicediscovery.yml", "subPath": KEY}]);
    site.apply(query).await;
    site.apply(object(FEDERATION, "fleet", json!({}))).await;
    site.publish("east", json!({"host": "east.example.com"})).await;
    let federation = site.settled().await;
    assert_says(&notes(&federation), &["thanos-query", "subPath", "Query will not see changes"]);
    assert_eq!(federation["status"]["notes"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn arguments_that_do_not_match_the_mode_are_warned_of() {
    let site = Site::start("arguments").await;
    site.federate(json!({})).await;
    let wrong_path = json!({"args": ["query", "--store.sd-files=/etc/thanos/other.yml"]});
    expect(&site, wrong_path, Some("--store.sd-files=/etc/thanos/sd/servicediscovery.yml")).await;
    let shell = json!({"command": ["sh", "-c"], "args": ["thanos query --store.sd-files '/etc/thanos/sd/*.yml'"]});
    expect(&site, shell, None).await;
    expect(&site, json!({"volumeMounts": []}), Some("does not mount the key servicediscovery.yml")).await;
    let twice = json!({"args": ["query", "--grpc-client-tls-secure"]});
    expect(&site, twice, Some("has --grpc-client-tls-secure")).await;

    site.patch(FEDERATION, "fleet", json!({"spec": {"mode": "Native"}})).await;
    expect(&site, json!({}), Some("--endpoint.sd-config-file=/etc/thanos/sd/servicediscovery.yml")).await;
    let args = json!(["query", "--endpoint.sd-config-file", "/etc/thanos/sd/servicediscovery.yml"]);
    expect(&site, json!({"args": args, "image": "thanos:v0.41.0"}), Some("runs Thanos 0.41")).await;
    expect(&site, json!({"args": args}), None).await;
}
