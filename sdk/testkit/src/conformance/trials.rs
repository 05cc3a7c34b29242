//! Runs one trial.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;

use super::baseline::{Baseline, deletions, until_all_are_seen};
use super::plan::{Outage, Phase, Point, Trial};
use super::state::{Objects, State, is_effect, is_work, object_path};
use super::world::{HUB, LULL, Marks, NS, Site, World};
use crate::wait::Wait;
use crate::{Controller, Proxy, Request, Rule, RuleBuilder};

pub(super) async fn run(world: &mut World<'_>, baseline: &Baseline, trial: &Trial) {
    let disturbed = match trial {
        Trial::Crash { at, .. } | Trial::CrashThenDelete(at) | Trial::Fault { at, .. } => at.phase,
        Trial::Outage(phase, _) => *phase,
        Trial::Leader { .. } | Trial::Restore => Phase::Change,
    };
    for phase in Phase::ALL {
        let mut marks = world.marks();
        match trial {
            _ if phase != disturbed => world.begin(phase).await,
            Trial::Crash { at, landed } => {
                crash(world, at, *landed).await;
                world.controller.restart().await;
            }
            Trial::CrashThenDelete(at) => return abandon(world, baseline, at).await,
            Trial::Fault { at, status } => {
                let write = nth_write(world, at);
                let fault = match status {
                    Some(status) => write.fail(*status),
                    None => write.lose_answer(),
                };
                provoke(world, phase, &[fault], 1).await.iter().for_each(Rule::remove);
            }
            Trial::Outage(_, outage) => suffer(world, phase, *outage).await,
            Trial::Leader { frozen } => {
                depose(world, *frozen).await;
                marks = world.marks();
                world.begin(phase).await;
            }
            Trial::Restore => return restore(world).await,
        }
        conclude(world, baseline, phase, &marks).await;
    }
    world.reset().await;
}

/// The phase must end as the undisturbed one did, with no wanted object deleted and no storm of requests on the way.
async fn conclude(world: &World<'_>, baseline: &Baseline, phase: Phase, marks: &Marks) {
    let expected = baseline.of(phase);
    let objects = world.settle(phase, LULL, |state| state.differences(&expected.state, &expected.volatile)).await;
    let deleted = deletions(world, marks);
    let wanted: Vec<_> = deleted.difference(&expected.deleted).filter(|it| expected.state.0.contains_key(it)).collect();
    assert!(wanted.is_empty(), "in the phase {phase:?} it deleted what is still wanted: {wanted:?}");
    let (sent, bound) =
        (world.requests_since(marks).len(), 10 * (expected.requests + baseline.of(Phase::Create).requests) + 100);
    assert!(sent <= bound, "in the phase {phase:?} it sent {sent} requests, and undisturbed {}", expected.requests);
    world.assert_discreet(&objects).await;
}

fn nth_write<'w>(world: &'w World<'_>, at: &Point) -> RuleBuilder<'w> {
    world.sites[&at.cluster].proxy.when(is_effect).after(at.write).times(1)
}

/// Begins a phase, and waits until the rules have taken `hits` requests or the phase is over without them: how many
/// writes of status there are depends on timing.
async fn provoke(world: &World<'_>, phase: Phase, rules: &[Rule], hits: usize) -> Vec<Rule> {
    world.begin(phase).await;
    until_hit(world, phase, rules, hits).await;
    rules.to_vec()
}

async fn until_hit(world: &World<'_>, phase: Phase, rules: &[Rule], hits: usize) {
    let mut wait = Wait::new("the fault to be met, or the phase to end");
    while rules.iter().map(Rule::hits).sum::<usize>() < hits {
        match world.unsettled(phase, &world.objects().await).first() {
            Some(unsettled) => wait.again(unsettled).await,
            None => break,
        }
    }
}

async fn crash(world: &World<'_>, at: &Point, landed: bool) {
    let write = nth_write(world, at);
    let held = provoke(world, at.phase, &[if landed { write.hold_answer() } else { write.hang() }], 1).await;
    world.controller.kill();
    // With its connection gone, a held write is not sent after all.
    world.proxies().for_each(Proxy::cut);
    held.iter().for_each(Rule::remove);
}

/// What was written and never recorded is left over now.
async fn abandon(world: &mut World<'_>, baseline: &Baseline, at: &Point) {
    crash(world, at, true).await;
    world.begin(Phase::Delete).await;
    world.controller.restart().await;
    let objects = world.settle(Phase::Delete, LULL, |_| Vec::new()).await;
    let (mut expected, volatile) = (baseline.of(Phase::Delete).state.clone(), &baseline.of(Phase::Delete).volatile);
    // What is kept may not have been created or changed yet.
    let mut state = State::of(&objects);
    let kept: Vec<_> =
        expected.0.keys().filter(|it| !world.given.contains(it) && world.sites.contains_key(&it.0)).cloned().collect();
    for address in &kept {
        state.0.remove(address);
        expected.0.remove(address);
    }
    let differences = state.differences(&expected, volatile);
    assert!(differences.is_empty(), "after the deletion:\n{}", differences.join("\n"));
    world.reset().await;
}

async fn suffer(world: &mut World<'_>, phase: Phase, outage: Outage) {
    let on_each = |world: &World<'_>, rule: fn(&Proxy) -> Rule| world.proxies().map(rule).collect::<Vec<_>>();
    let rules = match outage {
        Outage::CutWatch => {
            let first_write = on_each(world, |proxy| proxy.when(is_effect).times(1).hold_answer());
            let held = provoke(world, phase, &first_write, 1).await;
            world.proxies().for_each(Proxy::cut);
            held
        }
        Outage::SilentWatch | Outage::ExpiredWatch => {
            let silent = on_each(world, |proxy| proxy.when(Request::is_watch).hang());
            world.proxies().for_each(Proxy::cut);
            world.begin(phase).await;
            until_hit(world, phase, &silent, 1).await;
            if outage == Outage::ExpiredWatch {
                let expired = on_each(world, |proxy| proxy.when(Request::is_watch).times(8).fail(410));
                world.proxies().for_each(Proxy::cut);
                silent.iter().for_each(Rule::remove);
                until_hit(world, phase, &expired, 8).await;
                expired
            } else {
                silent
            }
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
            let own: Vec<String> = world.subjects.iter().map(|(_, path)| path.clone()).collect();
            let fails = move |Request { path, .. }: &Request| {
                let is_discovery = path.starts_with("/api")
                    && path.matches('/').count() <= if path.starts_with("/apis") { 3 } else { 2 };
                is_discovery && !own.iter().any(|subject| subject.starts_with(path))
            };
            let failing: Vec<Rule> = world.proxies().map(|proxy| proxy.when(fails.clone()).fail(503)).collect();
            world.controller.restart().await;
            provoke(world, phase, &failing, 3).await
        }
        Outage::HangingTarget => {
            let targets = world.sites.iter().filter(|(name, _)| *name != HUB || world.sites.len() == 1);
            let hanging: Vec<Rule> = targets.map(|(_, site)| site.proxy.when(is_work).hang()).collect();
            provoke(world, phase, &hanging, 1).await
        }
        Outage::FailingWrites => {
            let (marks, own) =
                (world.marks(), world.subjects.iter().map(|(_, path)| path.clone()).collect::<BTreeSet<_>>());
            let is_apply =
                move |it: &Request| is_effect(it) && it.method != "DELETE" && !own.contains(&object_path(it));
            let failing: Vec<Rule> = world.proxies().map(|proxy| proxy.when(is_apply.clone()).fail(500)).collect();
            provoke(world, phase, &failing, 3).await;
            tokio::time::sleep(LULL).await;
            let deleted = deletions(world, &marks);
            let has_failed = phase != Phase::Delete && failing.iter().any(|rule| rule.hits() > 0);
            assert!(!has_failed || deleted.is_empty(), "it pruned although nothing could be applied: {deleted:?}");
            failing
        }
    };
    rules.iter().for_each(Rule::remove);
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

/// A leader stops in the middle of the change. Its successor takes the change back, and then the leader goes on.
async fn depose(world: &mut World<'_>, frozen: bool) {
    world.controller.terminate().await;
    let elected = || World::builder(world.suite, world.hub(), &world.spans).flag("--leader-elect", true);
    let route = &Proxy::start(world.hub()).await;
    let leader = elected().via(route).start().await;
    let successor = elected().via(&world.sites[HUB].proxy).start().await;

    let targets = world.sites.iter().filter(|(name, _)| *name != HUB).map(|(_, site)| &site.proxy);
    let first_write: Vec<Rule> =
        targets.chain([route]).map(|proxy| proxy.when(is_effect).times(1).hold_answer()).collect();
    let held = provoke(world, Phase::Change, &first_write, 1).await;
    if frozen {
        leader.process().pause()
    } else {
        route.hang()
    }
    held.iter().filter(|rule| rule.hits() == 0).for_each(Rule::remove);

    successor.wait_metric("fitout_leader", &[], |leads| leads == 1.0).await;
    world.settle(Phase::Change, LULL, |_| Vec::new()).await;
    world.begin(Phase::Create).await;
    let undone = State::of(&world.settle(Phase::Create, LULL, |_| Vec::new()).await);

    let (marks, mark) = (world.marks(), route.mark());
    held.iter().for_each(Rule::remove);
    if frozen {
        leader.process().resume()
    } else {
        route.resume()
    }
    leader.wait_log("standing by").await;
    world.settle(Phase::Create, LULL, |state| state.differences(&undone, &BTreeSet::new())).await;
    let late = world.effects_since(&marks).into_iter().map(|(_, write)| write).chain(route.requests_since(mark));
    let landed: Vec<Request> =
        late.filter(|write| is_effect(write) && write.status.is_some_and(|status| status < 300)).collect();
    assert!(landed.is_empty(), "the deposed leader wrote {landed:#?}");

    leader.kill();
    successor.terminate().await;
    world.controller.restart().await;
}

/// Moves the objects of the hub, without their status, to a new one.
async fn restore(world: &mut World<'_>) {
    world.controller.terminate().await;
    world.companions.clear();
    let (before, new) = (world.objects().await, Site::start().await);
    let builder = World::builder(world.suite, &new.plane, &world.spans).via(&new.proxy);
    world.controller = builder.start().await;
    world.controller.terminate().await;
    let companions = world.suite.companions.iter().map(|binary| Controller::start(binary, &new.plane, NS));
    let mut companions = join_all(companions).await;
    join_all(companions.iter().map(Controller::terminate)).await;

    let mut backup: Vec<_> =
        before.iter().filter(|((cluster, _), _)| cluster == HUB).map(|(_, it)| it.clone()).collect();
    backup.sort_by_key(|object| !matches!(object["kind"].as_str(), Some("Namespace" | "CustomResourceDefinition")));
    for mut object in backup {
        let server_side = json!({"uid": null, "resourceVersion": null, "creationTimestamp": null});
        json_patch::merge(&mut object, &json!({"status": null, "metadata": server_side}));
        new.plane.restore(NS, object).await;
    }
    world.move_hub(new);

    let marks = world.marks();
    for companion in &mut companions {
        companion.restart().await;
    }
    world.controller.restart().await;
    until_all_are_seen(world).await;
    let after: Objects = world.settle(Phase::Create, LULL, |_| Vec::new()).await;
    let (deleted, lost) =
        (deletions(world, &marks), Vec::from_iter(before.keys().filter(|it| !after.contains_key(it))));
    assert!(
        deleted.is_empty() && lost.is_empty(),
        "after the restore it deleted {deleted:?}, and {lost:?} are missing"
    );
}
