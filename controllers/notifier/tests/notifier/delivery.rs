//! Many faults, restarts, and receivers that are down.

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::{Proxy, Request, eventually, hub, items, json, text};
use futures::{StreamExt, stream};
use ring::hmac;

use crate::scene::{KEY, KIND, PATH, SLACK, Scene, WEBHOOK, assert_has, paragraphs, probe};

fn assert_signed(request: &Request) {
    let [id, time, signature] =
        ["id", "timestamp", "signature"].map(|name| request.header(&format!("webhook-{name}")).unwrap());
    let signed = [format!("{id}.{time}.").as_bytes(), &request.body].concat();
    let tag = BASE64_STANDARD.decode(signature.strip_prefix("v1,").unwrap()).unwrap();
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, KEY.as_bytes()), &signed, &tag).unwrap();
}

#[tokio::test]
async fn one_fault_on_500_clusters_is_one_message_and_a_restart_repeats_nothing() {
    const CAUSE: &str = "<!channel> <@U1> <https://example.com|the runbook> *a* ``` & run: fitout confirm x";
    let route = Proxy::start(hub().await).await;
    let mut scene = Scene::start("many", |builder| builder.via(&route)).await;
    let Scene { hub, ns, .. } = scene;
    for example in [SLACK, WEBHOOK] {
        scene.apply(example, json!({"groupWaitSeconds": 3600})).await;
    }
    hub.create(hub.namespace("other").await, probe("theirs", "Rejected", "it is invalid")).await;
    let create = |n| async move { drop(hub.create(ns, probe(&format!("c{n:03}"), "Rejected", CAUSE)).await) };
    stream::iter(0..500).for_each_concurrent(8, create).await;
    for name in ["slack", "pager"] {
        hub.wait_for(KIND, ns, name, |it| it["status"]["pending"][0]["objects"] == 500).await;
    }
    assert!(scene.receiver.requests().is_empty());

    // Changes come by the watch, and nothing is listed for them.
    let mark = route.mark();
    for objects in [501, 500] {
        match objects {
            501 => drop(hub.create(ns, probe("more", "Rejected", CAUSE)).await),
            _ => hub.delete("Probe", ns, "more").await,
        }
        for name in ["slack", "pager"] {
            hub.wait_for(KIND, ns, name, |it| it["status"]["pending"][0]["objects"] == objects).await;
        }
    }
    let is_list = |request: &&Request| request.path.ends_with("/probes") && !request.is_watch();
    assert_eq!(route.requests_since(mark).iter().filter(is_list).count(), 0);
    scene.set_clock(3600);

    let request = scene.message("slack", 1).await;
    let (message, command) = (paragraphs(&request), format!("fitout reconcile probe/c000 -n {ns}"));
    let cause = format!("Probe c000 on c000: Rejected: {CAUSE}");
    assert_eq!(message[..3], ["500 Probe objects are stalled", &cause, &command]);
    assert_has(&message[7], &["Also: Probe c003 on c003, ", " and 480 more"]);
    assert_eq!(request.json()["text"], format!("{ns}: 500 Probe objects are stalled"));

    let request = scene.message("pager", 1).await;
    let body = request.json();
    assert_signed(&request);
    assert_eq!((text(&body, "/type"), text(&body, "/data/namespace")), ("Stalled", ns));
    assert_eq!((&body["data"]["total"], items(&body, "/data/objects").len()), (&json!(500), 20));
    let first = json!({"kind": "Probe", "name": "c000", "cluster": "c000", "reason": "Rejected", "cause": CAUSE, "command": command});
    assert_eq!(body["data"]["objects"][0], first);

    let mark = route.mark();
    scene.notifier.kill();
    scene.notifier.restart().await;
    scene.notifier.wait_metric("fitout_reconciles_total", &[("result", "ready")], |count| count >= 2.0).await;
    route.assert_no_writes_since(mark);
    assert_eq!(scene.receiver.requests().len(), 2);
}

#[tokio::test]
async fn a_dead_receiver_shows_in_status_and_gets_everything_once_it_is_back() {
    let mut scene = Scene::start("dead", |builder| builder).await;
    let Scene { hub, ns, .. } = scene;
    scene.receiver.refuse().await;
    hub.create(ns, probe("east", "Rejected", "it is invalid")).await;
    scene.apply(WEBHOOK, json!({"groupWaitSeconds": 0})).await;
    let message = hub.wait_not_ready(KIND, ns, "pager", "DeliveryFailed").await;
    assert_has(&message, &["Probe east on east is stalled", "refused"]);

    let throttled = scene.receiver.when(|_| true).throttle(250);
    scene.receiver.resume();
    let is_throttled = |it: &fitout_testkit::Value| text(it, "/status/outbox/failure/cause").contains("429");
    hub.wait_for(KIND, ns, "pager", is_throttled).await;
    throttled.remove();

    // Neither a restart nor further news cuts short the pause that the receiver asked for.
    scene.notifier.restart().await;
    hub.create(ns, probe("west", "Forbidden", "it may not")).await;
    let waiting =
        hub.wait_for(KIND, ns, "pager", |it| it["status"]["pending"][0]["topic"] == "Stalled/Forbidden").await;
    assert_eq!(scene.receiver.requests().len(), 1);
    assert!(!waiting.to_string().contains(PATH));

    scene.set_clock(300);
    assert_eq!(scene.message("pager", 2).await.json()["data"]["title"], "Probe west on west is stalled");
    let [refused, accepted, later] = &scene.receiver.requests()[..] else { panic!("{:?}", scene.receiver.requests()) };
    assert_eq!((refused.header("webhook-id"), &refused.body), (accepted.header("webhook-id"), &accepted.body));
    assert_ne!(later.header("webhook-id"), accepted.header("webhook-id"));
    assert_signed(accepted);
    assert!(hub.wait_ready(KIND, ns, "pager").await["status"]["lastDelivery"].is_string());
    assert!(!scene.notifier.logs().contains(PATH));

    hub.delete("Probe", ns, "east").await;
    hub.delete("Probe", ns, "west").await;
    eventually("the record to empty", async || {
        hub.wait_exists(KIND, ns, "pager").await["status"]["reported"].is_null()
    })
    .await;
    assert_eq!(scene.receiver.requests().len(), 3);
}
