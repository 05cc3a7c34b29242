//! `ui`, in a real browser.

use fitout_testkit::{Cluster, Process, Proxy, eventually, items, json, text};

use crate::browser::{Browser, DOWN, ENTER, RIGHT, http_client};
use crate::troubled_fleet::{PASSWORD, TroubledFleet};

const MARKUP: &str = r#"<img src=x onerror="window.ran=1"><b id=planted>bold</b> &amp;"#;
const ROW: &str = ".matrix tbody tr";

pub async fn visit(fleet: &TroubledFleet) {
    let to_hub = Proxy::start(fleet.hub).await;
    let account = Cluster::connect(to_hub.kubeconfig());
    let (start, server) = (to_hub.mark(), Process::spawn(&mut fleet.command(&account, "ui --context test")));
    let address = async || server.logs().lines().find(|line| line.starts_with("http://127.0.0.1:")).map(String::from);
    let url = &eventually("the page's address", address).await;
    it_answers_only_itself_and_only_reads(fleet, url).await;

    let browser = Browser::start().await;
    browser.open(url).await;
    browser.evaluate("window.isSameDocument = true").await;
    it_shows_the_fleet(fleet, &browser).await;
    the_keyboard_leads_to_a_tree(&browser).await;
    it_follows_changes_and_shows_markup_as_text(fleet, &browser).await;
    assert_eq!(browser.evaluate("window.isSameDocument").await, true);
    assert_eq!(browser.console().await, json!([]));
    let foreign =
        "performance.getEntriesByType('resource').map(it => it.name).filter(it => !it.startsWith(location.origin))";
    assert_eq!(browser.evaluate(foreign).await, json!([]));
    to_hub.assert_no_writes_since(start);

    to_hub.refuse().await;
    browser.wait_text("[role=alert]", &["Missing or out of date"]).await;
    fleet.freeze_tokyo("Again").await;
    to_hub.resume();
    browser.wait_text(ROW, &["tokyo Frozen"]).await;
    browser.wait_text(".live", &["Live"]).await;
    server.kill();
    browser.wait_text("[role=alert]", &["fitout ui has stopped"]).await;
    browser.quit().await;
}

async fn it_answers_only_itself_and_only_reads(fleet: &TroubledFleet, url: &str) {
    let (client, view) = (http_client(), format!("{url}api/view"));
    let requests = [
        (client.get(&view), 200),
        (client.get(&view).header("host", "localhost:9999"), 200),
        (client.get(&view).header("host", "localhost.example"), 403),
        (client.get(url).header("host", "fleet.example:80"), 403),
        (client.get(&view).header("sec-fetch-site", "cross-site"), 403),
        (client.post(&view), 405),
        (client.get(format!("{view}?page=last")), 400),
        (client.get(format!("{view}?page={}", usize::MAX)), 200),
    ];
    for (request, status) in requests {
        let shown = format!("{request:?}");
        assert_eq!(request.send().await.unwrap().status(), status, "{shown}");
    }
    let secret = format!("{url}api/detail?apiVersion=v1&kind=Secret&namespace={}&name=keys", fleet.ns);
    assert_eq!(client.get(secret).send().await.unwrap().text().await.unwrap(), "null");
    let port = url.trim_end_matches('/').rsplit(':').next().unwrap();
    fleet.run(&format!("ui --port {port}")).await.exits(1).says(&["cannot listen on port", "--port"]);
}

async fn it_shows_the_fleet(fleet: &TroubledFleet, browser: &Browser) {
    let retry = format!("fitout rollout retry settings -n {} --context=test", fleet.ns);
    browser.wait_text(ROW, &["dublin", "4.15.1 Ready", "Rolled back"]).await;
    browser.wait_text(ROW, &["lagos Unreachable", "4.13.9"]).await;
    browser.wait_text(ROW, &["tokyo Frozen", "4.13.9", "→ 4.15.1"]).await;
    browser.wait_text(".waiting", &["FleetRollout/settings was rolled back", &retry]).await;
    browser.wait_text(".waiting", &["TargetCluster/lagos is out of reach"]).await;
    browser.screenshots("fleet").await;

    browser
        .devtools("Browser.grantPermissions", json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}))
        .await;
    browser.click(".waiting button.copy").await;
    browser.wait_text("#said", &["Copied"]).await;
    assert_eq!(browser.evaluate("navigator.clipboard.readText()").await, retry);

    browser.click(".waiting h3 a").await;
    browser.wait_text(".wave", &["canary Rolled back", "dublin"]).await;
    browser
        .wait_text("section", &["History", &fleet.revision("settings", "badRevision").await, "Rolled back", "Passed"])
        .await;
    browser.wait_text("section", &["Tree", "ManagedResource/settings-tokyo"]).await;
    browser.wait_text("section", &["Events", "WaveBegun"]).await;
    browser.screenshots("rollout").await;

    browser.click("header a[href$=rollouts]").await;
    browser.wait_text("li.card", &["ingress", "1 of 3 updated"]).await;
    browser.screenshots("rollouts").await;
    browser.click("header a[href$=waiting]").await;
    browser.wait_text("h1", &["Needs you"]).await;
    browser.wait_text(".waiting", &["no spaces allowed", &retry]).await;
    browser.click("header a[href$=objects]").await;
    browser.wait_text("tr", &["ManagedResource/keys-ohio"]).await;
    browser.click("a[href$=keys-ohio]").await;
    browser.wait_text("section tr", &["Secret/keys", "Unread"]).await;
    let everything =
        "Promise.all(['view', 'detail'].map(it => fetch(`api/${it}?${location.hash.slice(1)}`).then(it => it.text())))";
    let answers = browser.evaluate(everything).await;
    assert!(items(&answers, "").iter().all(|it| text(it, "").contains("keys") && !text(it, "").contains(PASSWORD)));
}

async fn the_keyboard_leads_to_a_tree(browser: &Browser) {
    browser.click("header a[href$=fleet]").await;
    browser.wait_text(ROW, &["dublin"]).await;
    browser.press("/ring=prod").await;
    browser.wait_text(".heading", &["3 clusters"]).await;
    // Past the rows of lagos and tokyo, which come first because they are in trouble.
    browser.press(&format!("\t{DOWN}{DOWN}{RIGHT}{ENTER}")).await;
    browser.wait_text("h1", &["ingress-ohio"]).await;
    browser.wait_text("section tr", &["Deployment/ingress-ohio", "ohio Ready"]).await;
    browser.screenshots("object").await;
}

async fn it_follows_changes_and_shows_markup_as_text(fleet: &TroubledFleet, browser: &Browser) {
    browser.click("header a[href$=fleet]").await;
    browser.wait_text(ROW, &["dublin"]).await;
    browser.click(".matrix th a[href$=tokyo]").await;
    browser.wait_text("li.card", &["ingress Frozen", "Year-end sale"]).await;
    browser.screenshots("cluster").await;
    fleet.freeze_tokyo(MARKUP).await;
    browser.wait_text("li.card .message", &[MARKUP]).await;
    let traces = browser.evaluate("[window.ran ?? null, document.querySelector('main img, #planted')]").await;
    assert_eq!(traces, json!([null, null]));

    // The command that the page gives is the one that moves the cluster on.
    let command = browser.evaluate("document.querySelector('li.card .command code').textContent").await;
    browser.click("header a[href$=fleet]").await;
    browser.wait_text(ROW, &["tokyo Frozen"]).await;
    fleet.run(text(&command, "").strip_prefix("fitout ").unwrap()).await.exits(0);
    fleet.run_pods("ingress", "tokyo", "4.15.1").await;
    browser.wait_text(ROW, &["tokyo", "4.15.1 Ready"]).await;
}
