use fitout_region::{Chart, stored_chart, stored_chart::UNUSED_SINCE};
use fitout_testkit::{Proxy, Rule, Value, eventually, hub, json};

use crate::fixture::{Clock, MAP, SERVICE, Site};

/// A service that has moved on from a chart, whose deletion is on its way to the API server.
struct Race {
    site: Site,
    old: Chart,
    name: String,
    deletion: Rule,
    proxy: Proxy,
    _clock: Clock,
}

impl Race {
    async fn start() -> Self {
        let (proxy, mut clock) = (Proxy::start(hub().await).await, Clock::new());
        let site = Site::start(|it| it.via(&proxy).flag("--clock-file", clock.path())).await;
        let old = site.service("web", MAP, json!({})).await;
        site.ready("web").await;
        site.service("web", &MAP.replace("a: b", "a: new"), json!({})).await;
        site.ready("web").await;
        let name = stored_chart::id(site.ns, "dev", old.digest()).name().to_owned();
        let is_marked = |chart: &Value| chart["metadata"]["annotations"][UNUSED_SINCE].is_string();
        site.hub.wait_for("ConfigMap", site.ns, &name, is_marked).await;
        let deletion = proxy.when(|request| request.method == "DELETE" && request.path.contains("-chart-")).hang();
        clock.advance_an_hour();
        deletion.wait_hits(1).await;
        Self { site, old, name, deletion, proxy, _clock: clock }
    }

    /// Lets the deletion through, and returns the API server's answer.
    async fn finish(&self) -> u16 {
        self.deletion.remove();
        let answer = async || self.proxy.requests().into_iter().find(|request| request.method == "DELETE")?.status;
        eventually("the deletion to be answered", answer).await
    }
}

#[tokio::test]
async fn an_unused_chart_is_removed_and_a_used_one_stays() {
    let race @ Race { site: Site { hub, ns, .. }, name, .. } = &Race::start().await;
    race.finish().await;
    hub.wait_gone("ConfigMap", ns, name).await;
    hub.wait_ready("Region", ns, "dev").await;
    assert_eq!(hub.list_labelled("ConfigMap", ns, "fitout.dev/chart").await.len(), 1);
}

#[tokio::test]
async fn a_chart_that_an_apply_has_claimed_is_not_deleted() {
    let race @ Race { site: Site { hub, ns, .. }, name, .. } = &Race::start().await;
    let claimed = hub.patch("ConfigMap", ns, name, json!({"metadata": {"annotations": {UNUSED_SINCE: null}}})).await;
    assert_eq!(race.finish().await, 409);
    assert_eq!(hub.get("ConfigMap", ns, name).await.unwrap()["metadata"]["uid"], claimed["metadata"]["uid"]);
}

#[tokio::test]
async fn a_chart_survives_when_a_service_is_pointed_back_at_it_during_clean_up() {
    let race @ Race { site: site @ Site { hub, ns, .. }, name, old, .. } = &Race::start().await;
    hub.patch(SERVICE, ns, "web", json!({"spec": {"chart": old.digest()}})).await;
    assert_eq!(race.finish().await, 200);
    assert_eq!(&stored_chart::read(&hub.wait_exists("ConfigMap", ns, name).await, old.digest()).unwrap(), old);
    site.ready("web").await;
    assert_eq!(hub.get("ConfigMap", ns, "web").await.unwrap()["data"]["a"], "b");
}
