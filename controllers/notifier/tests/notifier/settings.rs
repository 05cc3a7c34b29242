//! Mistakes in a spec or a Secret, and what a tenant may learn from a failure.

use fitout_testkit::{Port, Proxy, condition, json, text, yaml};

use crate::scene::{BODY, KIND, PATH, SLACK, Scene, WEBHOOK, assert_has, paragraphs};

#[tokio::test]
async fn a_mistake_is_named_before_any_message_is_due_and_a_saved_file_works() {
    let scene = Scene::start("mistakes", |builder| builder).await;
    let Scene { hub, ns, .. } = scene;
    let slack = json!({"urlSecretRef": {"name": "slack"}});
    for (spec, expected) in [
        (json!({}), "exactly one"),
        (json!({"slack": slack, "webhook": yaml(WEBHOOK)["spec"]["webhook"]}), "exactly one"),
        (json!({"slack": slack, "events": ["Recovered"]}), "name another event"),
        (json!({"slack": slack, "events": ["Rollback"]}), "RolledBack"),
        (json!({"slack": slack, "groupWaitSeconds": -1}), "groupWaitSeconds"),
    ] {
        let mut notifier = yaml(SLACK);
        notifier["spec"] = spec;
        assert_has(&hub.try_apply(ns, notifier).await.unwrap_err().message, &[expected]);
    }

    let url = format!("{}{PATH}/slack", scene.receiver.url());
    // This is the receiver's own socket, under a name that does not count as loopback.
    let cleartext = url.replace("127.0.0.1", "0.0.0.0");
    let short_key = [("url", &*url), ("signingKey", "hunter2")];
    for (name, data, reason, expected) in [
        ("quoted", &[("url", &*format!("\"{url}\""))][..], "InvalidSpec", "without quotes"),
        ("cleartext", &[("url", &*cleartext)], "InvalidSpec", "plain HTTP"),
        ("misnamed", &[("address", &*url)], "SecretNotFound", "has no key url"),
        ("weak", &short_key, "InvalidSpec", "shorter than 24 bytes"),
    ] {
        hub.apply_secret(ns, name, data).await;
        let (mut notifier, secret) = (yaml(SLACK), json!({"name": name}));
        notifier["metadata"]["name"] = name.into();
        notifier["spec"] = match name {
            "weak" => json!({"webhook": {"urlSecretRef": secret, "signingKeySecretRef": secret}}),
            _ => json!({"slack": {"urlSecretRef": secret}}),
        };
        hub.apply(ns, notifier).await;
        let message = hub.wait_stalled(KIND, ns, name, reason).await;
        assert_has(&message, &[&format!("Secret {ns}/{name}"), expected]);
        assert!(!message.contains(PATH) && !message.contains("hunter2"), "{message}");
    }

    // As PowerShell saves it.
    let utf16 = Vec::from_iter(format!("\u{feff}{url}\r\n").encode_utf16().flat_map(u16::to_le_bytes));
    scene.store_url("slack", utf16).await;
    scene.apply(SLACK, json!({})).await;
    hub.wait_ready(KIND, ns, "slack").await;
    assert!(scene.receiver.requests().is_empty());
    scene.force("slack", "1").await;
    assert_eq!(paragraphs(&scene.message("slack", 1).await)[0], "This is a test of the Notifier");
}

#[tokio::test]
async fn a_tenant_learns_nothing_from_a_receiver_that_is_not_verified_and_no_redirect_is_followed() {
    let scene = Scene::start("tenant", |builder| builder.flag("--admin-namespaces", "default")).await;
    let Scene { hub, ns, .. } = scene;
    let (closed, tls, plain) = (Port::reserve(), Proxy::start(hub).await, scene.receiver.url());
    let refusal = tls.when(|_| true).answer(404, BODY);
    scene.apply(SLACK, json!({})).await;
    hub.wait_ready(KIND, ns, "slack").await;

    let urls =
        [format!("http://{}/", closed.address()), format!("{plain}/moved"), format!("{plain}/refusing"), tls.url()];
    for url in urls {
        scene.store_url("slack", &url).await;
        let notifier = scene.force("slack", &url.replace(['/', ':'], "")).await;
        assert_eq!(condition(&notifier, "Ready")["reason"], "DeliveryFailed", "{url}");
        assert_eq!(text(&notifier, "/status/outbox/failure/cause"), "the cause is in the controller's log", "{url}");
    }
    let paths = Vec::from_iter(scene.receiver.requests().into_iter().map(|request| request.path));
    assert!(paths.contains(&"/moved".into()) && !paths.contains(&"/elsewhere".into()), "{paths:?}");
    assert_has(&scene.notifier.logs(), &["307", "403 Forbidden"]);
    assert!(tls.requests().is_empty(), "a message went to a receiver that is not trusted");

    hub.apply_secret(ns, "ca", &[("ca.crt", tls.kubeconfig().ca)]).await;
    scene.apply(SLACK, json!({"caSecretRef": {"name": "ca"}})).await;
    let answered = |it: &fitout_testkit::Value| text(it, "/status/outbox/failure/cause") == "it answered 404 Not Found";
    let notifier = hub.wait_for(KIND, ns, "slack", answered).await;
    assert!(!format!("{notifier}{}", scene.notifier.logs()).contains(BODY));

    let _accepting = tls.when(|_| true).answer(200, "ok");
    refusal.remove();
    scene.force("slack", "last").await;
    hub.wait_ready(KIND, ns, "slack").await;
}
