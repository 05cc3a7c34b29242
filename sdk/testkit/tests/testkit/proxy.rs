use std::time::Duration;

use fitout_testkit::{Cluster, Proxy, eventually, hub, json};
use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, WatchEvent, WatchParams};

use crate::config_map;

async fn setup() -> (Proxy, Cluster, &'static str) {
    let hub = hub().await;
    let proxy = Proxy::start(hub).await;
    let through = Cluster::connect(proxy.kubeconfig());
    (proxy, through, hub.namespace("proxy").await)
}

#[tokio::test]
async fn requests_are_recorded_over_both_protocols() {
    let (proxy, through, ns) = setup().await;
    let start = proxy.mark();
    through.apply(ns, config_map("a")).await;
    let writes = proxy.writes_since(start);
    assert_eq!(writes.len(), 1);
    assert_eq!((writes[0].status, writes[0].version), (Some(201), http::Version::HTTP_11));
    assert_eq!(writes[0].json(), config_map("a"));

    let mark = proxy.mark();
    through.kubectl(&["delete", "configmap/a", "-n", ns, "--dry-run=server"]).await;
    let request = proxy.wait_request(mark, |request| request.method == "DELETE").await;
    assert_eq!(request.version, http::Version::HTTP_2);
    assert!(request.user_agent().starts_with("kubectl"));
    proxy.assert_no_writes_since(mark);
}

#[tokio::test]
async fn a_watch_streams_goes_silent_resumes_and_is_cut() {
    let (proxy, through, ns) = setup().await;
    let api = Api::<ConfigMap>::namespaced(through.client(), ns);
    let mut watch = api.watch(&WatchParams::default().disable_bookmarks(), "0").await.unwrap().boxed();
    assert!(proxy.requests()[0].is_watch());
    assert_eq!(proxy.open_connections(), 1);

    proxy.hang();
    proxy.upstream().apply(ns, config_map("a")).await;
    let anything = async {
        tokio::select! { _ = watch.next() => (), _ = through.get_path("/version") => () }
    };
    tokio::time::timeout(Duration::from_millis(500), anything).await.expect_err("silence");

    proxy.resume();
    assert!(matches!(watch.try_next().await, Ok(Some(WatchEvent::Added(_)))));

    proxy.cut();
    assert!(!matches!(watch.try_next().await, Ok(Some(_))));
    eventually("no connection", async || proxy.open_connections() == 0).await;
}

#[tokio::test]
async fn connections_are_refused_until_it_resumes() {
    let (proxy, through, _) = setup().await;
    proxy.refuse().await;
    let error = through.get_path("/version").await.unwrap_err();
    assert!(error.message.contains("ConnectionRefused"), "{error}");
    proxy.resume();
    through.get_path("/version").await.unwrap();
}

#[tokio::test]
async fn a_rule_answers_the_chosen_requests() {
    let (proxy, through, ns) = setup().await;
    let rule = proxy.when(|request| request.is_write()).after(1).times(2).fail(409);
    let mut codes = Vec::new();
    for _ in 0..4 {
        codes.push(through.try_apply(ns, config_map("a")).await.err().map(|error| error.code));
    }
    assert_eq!((codes, rule.hits()), (vec![None, Some(409), Some(409), None], 2));

    let rule = proxy.when(|request| request.path.ends_with("/configmaps")).answer(200, json!({"items": []}));
    assert!(through.names("ConfigMap", ns).await.is_empty());
    rule.remove();
    assert_eq!(through.names("ConfigMap", ns).await, ["a"]);
}

#[tokio::test]
async fn a_write_lands_though_its_answer_is_lost() {
    let (proxy, through, ns) = setup().await;
    proxy.when(|request| request.is_write()).lose_answer();
    assert_eq!(through.try_apply(ns, config_map("a")).await.unwrap_err().code, 0);
    assert_eq!(proxy.upstream().names("ConfigMap", ns).await, ["a"]);
}

#[tokio::test]
async fn a_request_is_held_before_or_after_it_lands() {
    let (proxy, through, ns) = setup().await;
    let before = proxy.when(|request| request.path.ends_with("/a")).hang();
    let after = proxy.when(|request| request.path.ends_with("/b")).hold_answer();
    tokio::join!(through.apply(ns, config_map("a")), through.apply(ns, config_map("b")), async {
        tokio::join!(before.wait_hits(1), after.wait_hits(1));
        assert_eq!(proxy.upstream().names("ConfigMap", ns).await, ["b"]);
        before.remove();
        after.remove();
    });
    assert_eq!(proxy.upstream().names("ConfigMap", ns).await, ["a", "b"]);
}
