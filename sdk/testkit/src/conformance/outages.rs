//! Trials in which a whole sort of request goes wrong for a while.

use std::collections::BTreeSet;
use std::time::Duration;

use super::IsWrite;
use super::baseline::deletions;
use super::plan::{Outage, Phase};
use super::state::object_path;
use super::trials::{first_writes, provoke, until_hit};
use super::world::{HUB, LULL, Site, World};
use crate::{Proxy, Request, Rule, eventually};

/// Begins a phase during an outage, and ends the outage. Says whether the controller met it.
pub(super) async fn suffer(world: &mut World<'_>, phase: Phase, outage: Outage) -> bool {
    let own: Vec<String> = world.subjects.iter().map(|(_, path)| path.clone()).collect();
    let rules = match outage {
        Outage::CutWatch => {
            let held = provoke(world, phase, first_writes(world), 1).await;
            clusters(world).for_each(Proxy::cut);
            held
        }
        // It sees its own objects change, and nothing of what it then does.
        Outage::SilentWatch => {
            let is_other = move |it: &Request| it.is_watch() && !own.iter().any(|own| own.starts_with(&it.path));
            let silent: Vec<Rule> = clusters(world).map(|proxy| proxy.when(is_other.clone()).hang()).collect();
            let marks = world.marks();
            clusters(world).for_each(Proxy::cut);
            world.begin(phase).await;
            let is_reaction = |(_, it): &(String, Request)| it.is_work() || (it.is_watch() && it.status.is_some());
            eventually("a watch to resume", async || world.requests_since(&marks).iter().any(is_reaction)).await;
            tokio::time::sleep(Duration::from_secs(1)).await;
            world.breathe().await;
            silent
        }
        // It misses the change, and has to list again.
        Outage::ExpiredWatch => {
            let silent: Vec<Rule> = clusters(world).map(|proxy| proxy.when(Request::is_watch).hang()).collect();
            clusters(world).for_each(Proxy::cut);
            world.begin(phase).await;
            until_hit(world, phase, &silent, 1).await;
            let expired: Vec<Rule> =
                clusters(world).map(|proxy| proxy.when(first_watch_of_each_path()).fail(410)).collect();
            clusters(world).for_each(Proxy::cut);
            silent.iter().for_each(Rule::remove);
            until_hit(world, phase, &expired, usize::MAX).await;
            expired
        }
        Outage::StaleList => {
            let lists = current_lists(world).await;
            world.begin(phase).await;
            world.settle(phase, LULL, |_| Vec::new()).await;
            let answer = |(cluster, list, body): (String, Request, String)| {
                let is_same = move |request: &Request| (&request.path, &request.query) == (&list.path, &list.query);
                world.sites[&cluster].proxy.when(is_same).times(1).answer(200, body)
            };
            let stale: Vec<Rule> = lists.into_iter().map(answer).collect();
            world.controller.restart().await;
            world.settle(phase, Duration::from_secs(1), |_| Vec::new()).await;
            stale
        }
        Outage::FailedDiscovery => {
            // All but that of its own kinds, without which it would not even start.
            let fails = move |Request { path, .. }: &Request| {
                let is_discovery = path.starts_with("/api")
                    && path.matches('/').count() <= if path.starts_with("/apis") { 3 } else { 2 };
                is_discovery && !own.iter().any(|subject| subject.starts_with(path))
            };
            let failing: Vec<Rule> = clusters(world).map(|proxy| proxy.when(fails.clone()).fail(503)).collect();
            world.controller.restart().await;
            provoke(world, phase, failing, 3).await
        }
        Outage::HangingTarget => {
            let is_alone = world.routes().count() == 1;
            let targets = world.routes().filter(|(name, ..)| *name != HUB || is_alone);
            let hanging =
                provoke(world, phase, targets.map(|(_, proxy, _)| proxy.when(Request::is_work).hang()).collect(), 1)
                    .await;
            tokio::time::sleep(LULL).await;
            hanging
        }
        Outage::FailingWrites => {
            let fail = |(_, proxy, is_write): (&str, &Proxy, IsWrite)| {
                let own = own.clone();
                proxy.when(move |it| is_write(it) && it.method != "DELETE" && !own.contains(&object_path(it))).fail(500)
            };
            let marks = world.marks();
            let failing = provoke(world, phase, world.routes().map(fail).collect(), 3).await;
            tokio::time::sleep(LULL).await;
            let deleted = deletions(world, &marks);
            let has_failed = phase != Phase::Delete && failing.iter().any(|rule| rule.hits() > 0);
            assert!(!has_failed || deleted.is_empty(), "it pruned although nothing could be applied: {deleted:?}");
            failing
        }
    };
    rules.iter().for_each(Rule::remove);
    rules.iter().any(|rule| rule.hits() > 0)
}

fn clusters<'w>(world: &'w World<'_>) -> impl Iterator<Item = &'w Proxy> {
    world.sites.values().map(|site| &site.proxy)
}

fn first_watch_of_each_path() -> impl Fn(&Request) -> bool + Send + Sync {
    let seen = parking_lot::Mutex::new(BTreeSet::new());
    move |request| request.is_watch() && seen.lock().insert(request.path.clone())
}

/// The lists that have started the controller's watches, with the answers that they would get now.
async fn current_lists(world: &World<'_>) -> Vec<(String, Request, String)> {
    let (mut seen, mut lists) = (BTreeSet::new(), Vec::new());
    for (name, Site { proxy, plane }) in &world.sites {
        for list in proxy.requests().into_iter().filter(|request| request.parameter("limit").is_some()) {
            let url = format!("{}?{}", list.path, list.query);
            if seen.insert((name, url.clone()))
                && let Ok(body) = plane.get_path(&url).await
            {
                lists.push((name.clone(), list, body));
            }
        }
    }
    lists
}
