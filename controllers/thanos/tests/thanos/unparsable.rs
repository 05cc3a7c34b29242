//! What does not parse is not touched.

use fitout_testkit::json;

use crate::fixture::*;

#[tokio::test]
async fn a_broken_file_is_left_byte_for_byte_until_it_is_mended() {
    let site = Site::start("broken-file").await;
    site.federate(json!({})).await;
    site.publish("east", json!({"host": "east.example.com"})).await;
    let good = site.text().await;
    let broken = format!("{good}- targets: [a.example.com:1]\n  labels: }}\r\n");
    site.write_file(&broken).await;
    let message = site.hub.wait_stalled(FEDERATION, site.ns, "fleet", "Unparsable").await;
    assert_says(&message, &[MAP, KEY, "line 3, column 11"]);

    site.apply(object(ENDPOINT, "west", json!({"host": "west.example.com"}))).await;
    site.hub.wait_not_ready(ENDPOINT, site.ns, "west", "NotPublished").await;
    site.hub.delete(ENDPOINT, site.ns, "east").await;
    site.hub.wait_not_ready(ENDPOINT, site.ns, "east", "Deleting").await;
    site.patch(FEDERATION, "fleet", json!({"spec": {"mode": "Native"}})).await;
    site.hub.wait_stalled(FEDERATION, site.ns, "fleet", "Unparsable").await;
    assert_eq!(site.text().await, broken);
    assert_eq!(site.hub.names("DestinationRule", site.ns).await, ["east"], "Query may still be dialling it");

    site.write_file(&good).await;
    site.hub.wait_gone(ENDPOINT, site.ns, "east").await;
    site.wait_listed(&["west.example.com:443"]).await;
}

#[tokio::test]
async fn a_broken_annotation_is_left_byte_for_byte_and_nothing_is_published() {
    let site = Site::start("broken-json").await;
    let mut query = query();
    query["spec"]["template"]["metadata"]["annotations"] = json!({MOUNTS: "{\"logs\":\n  {'mountPath': 1}}"});
    let template = site.apply(query).await["spec"]["template"].take();
    site.apply(object(ENDPOINT, "east", json!({"host": "east.example.com"}))).await;
    site.hub.wait_not_ready(ENDPOINT, site.ns, "east", "NotPublished").await;
    site.apply(object(FEDERATION, "fleet", json!({}))).await;
    let message = site.hub.wait_stalled(FEDERATION, site.ns, "fleet", "Unparsable").await;
    assert_says(&message, &[QUERY, MOUNTS, "line 2 column 4"]);
    assert_eq!(site.file().await, json!([]));

    site.remove(FEDERATION, "fleet").await;
    assert_eq!(site.template().await, template);
}
