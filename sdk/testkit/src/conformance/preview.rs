//! Holds a phase's preview against the change set of its apply, and that against the writes that the proxies saw.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::baseline::Run;
use super::plan::Phase;
use super::state::{Address, is_event, object_path};
use super::world::{HUB, NS, World};
use crate::manifests::{items, text};
use crate::{Cluster, Manifests, Output, Request, run, scratch_dir};

/// The actions on each object, in order.
type ChangeSet = BTreeMap<Address, Vec<String>>;

/// The command `diff` of the controller under test.
pub(super) struct Previewer {
    /// An administrator's way to the hub, through its proxy.
    hub: Cluster,
    /// Those of the suite's flags that `diff` takes too.
    flags: Vec<String>,
    kinds: BTreeSet<String>,
}

/// What a phase is said to change.
pub(super) struct Preview<'p> {
    previewer: &'p Previewer,
    phase: Phase,
    changes: ChangeSet,
    /// How long the controller's log was before the phase.
    logged: usize,
}

impl Previewer {
    /// `None` if the binary has no such command. Panics if a kind that has a preview is not in the example.
    pub(super) async fn find(world: &World<'_>) -> Option<Self> {
        let hub = Cluster::connect(world.sites[HUB].proxy.kubeconfig());
        let mut this = Self { hub, flags: Vec::new(), kinds: BTreeSet::new() };
        let commands = this.call(world, &["--help"]).await.success();
        commands.lines().find(|line| line.split_whitespace().next() == Some("diff"))?;

        let help = this.call(world, &["diff", "--help"]).await.success();
        let shared = world.suite.flags.iter().filter(|(flag, _)| help.split_whitespace().any(|word| word == flag));
        this.flags = shared.map(|(flag, value)| format!("{flag}={value}")).collect();

        let crds = this.call(world, &["crds"]).await.success().objects();
        for crd in &crds {
            let kind = text(crd, "/spec/names/kind");
            if crds.len() > 1 && this.refuses(world, crd).await {
                continue;
            }
            let is_in_example = world.suite.subjects.iter().any(|subject| subject["kind"] == kind);
            assert!(is_in_example, "{kind} has a preview, and the example has none to preview. Add one");
            this.kinds.insert(kind.into());
        }
        assert!(!this.kinds.is_empty(), "the controller has the command diff, and previews none of its kinds");
        Some(this)
    }

    /// Whether `diff` turns the kind down as such. Any other outcome, good or bad, shows that it has a preview.
    async fn refuses(&self, world: &World<'_>, crd: &Value) -> bool {
        let api_version = format!("{}/{}", text(crd, "/spec/group"), text(crd, "/spec/versions/0/name"));
        let object =
            json!({"apiVersion": api_version, "kind": crd["spec"]["names"]["kind"], "metadata": {"name": "a"}});
        self.diff(world, &[object], &[]).await.stderr.contains("holds no object of a kind that")
    }

    /// Previews a phase that is about to begin.
    pub(super) async fn preview(&self, world: &World<'_>, phase: Phase) -> Preview<'_> {
        let marks = world.marks();
        let switches: &[&str] = if phase == Phase::Delete { &["--delete"] } else { &[] };
        let Output { status, stdout, stderr } = self.diff(world, &world.example(phase), switches).await;
        world.secrecy.assert_none_in("a preview", &format!("{stdout}{stderr}"));
        let mut writes = world.effects_since(&marks);
        writes.extend(world.requests_since(&marks).into_iter().filter(|(_, it)| is_event(it) && it.is_write()));
        assert!(writes.is_empty(), "the preview of the phase {phase:?} wrote {writes:#?}");
        assert_eq!(status.code(), Some(1), "the preview of the phase {phase:?} shows no change:\n{stdout}{stderr}");

        let document: Value = serde_json::from_str(&stdout).expect("`diff -o json` prints JSON");
        let mut changes = ChangeSet::new();
        for entry in items(&document, "/changes") {
            let address = address(world, entry, text(entry, "/apiVersion")).await;
            changes.entry(address).or_default().push(text(entry, "/action").into());
        }
        changes.retain(|(_, path), _| !world.is_transient(path));
        Preview { previewer: self, phase, changes, logged: world.controller.logs().len() }
    }

    async fn diff(&self, world: &World<'_>, objects: &[Value], switches: &[&str]) -> Output {
        let folder = scratch_dir();
        let file = folder.path().join("example.yaml");
        let documents: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
        std::fs::write(&file, documents).expect("write the example");
        let file = file.to_string_lossy();
        let mut args = vec!["diff", "-f", &file, "-n", NS, "-o", "json"];
        args.extend(self.flags.iter().map(String::as_str).chain(switches.iter().copied()));
        self.call(world, &args).await
    }

    async fn call(&self, world: &World<'_>, args: &[&str]) -> Output {
        run(self.hub.command(&world.suite.binary).args(args).envs(world.suite.variables.clone())).await
    }
}

impl Preview<'_> {
    /// Panics unless the phase has done just what was previewed.
    pub(super) async fn assert_came_true(self, world: &World<'_>, run: &Run) {
        let (phase, applied) = (self.phase, self.applied(world).await);
        let differences = compare(("the preview", &self.changes), ("the apply", &applied));
        assert!(differences.is_empty(), "the preview of the phase {phase:?} is wrong:\n{differences}");

        let mut reported = applied;
        reported.values_mut().for_each(|actions| *actions = fold(actions.iter().flat_map(|it| writes_of(it))));
        reported.retain(|_, writes| !writes.is_empty());
        let differences = compare(("the change set", &reported), ("the proxy", &self.written(world, run)));
        assert!(differences.is_empty(), "the change set of the phase {phase:?} is wrong:\n{differences}");
        println!("previewed {} changes of the phase {phase:?}", self.changes.len());
    }

    /// The change sets of all the phase's reconciles, from the log.
    async fn applied(&self, world: &World<'_>) -> ChangeSet {
        let (log, mut applied) = (world.controller.logs(), ChangeSet::new());
        for line in log[self.logged..].lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            if line["message"] == "changed" && self.previewer.kinds.contains(text(&line, "/span/kind")) {
                let address = address(world, &line, text(&line, "/api_version")).await;
                applied.entry(address).or_default().push(text(&line, "/action").into());
            }
        }
        applied.values_mut().for_each(|actions| *actions = fold(actions.iter().map(String::as_str)));
        applied
    }

    /// What the proxies saw succeed, but for the writes that belong in no change set.
    fn written(&self, world: &World<'_>, run: &Run) -> ChangeSet {
        let kinds = &self.previewer.kinds;
        let has_other_writers = !world.companions.is_empty()
            || world.suite.subjects.iter().any(|subject| !kinds.contains(text(subject, "/kind")));
        let is_owned = |object: &Value| {
            let owner_kind = text(object, "/metadata/annotations/fitout.dev~1owner").split('/').nth(1);
            owner_kind.is_some_and(|owner| kinds.iter().any(|kind| kind.eq_ignore_ascii_case(owner)))
        };
        let mut written = BTreeMap::<Address, Vec<&str>>::new();
        for (cluster, write) in &run.writes {
            let path = object_path(write);
            let is_subresource = write.path.len() > path.len();
            if !world.sites.contains_key(cluster) || is_subresource || world.is_subject(cluster, &path) {
                continue;
            }
            if world.is_transient(&path) {
                continue;
            }
            let address = (cluster.clone(), path);
            let mut versions = [&run.before, &run.after].into_iter().filter_map(|objects| objects.get(&address));
            let is_state = run.after.get(&address).is_some_and(|it| it["type"] == "fitout.dev/state.v1");
            // Stored content belongs to no one owner.
            let is_content = |it: &Value| it["type"] == "fitout.dev/content.v1" || it["type"] == "fitout.dev/holds.v1";
            if !is_state && !versions.clone().any(is_content) && (!has_other_writers || versions.any(is_owned)) {
                written.entry((address.0, unescaped(&address.1))).or_default().extend(effect(write));
            }
        }
        written.into_iter().filter(|(_, all)| !all.is_empty()).map(|(address, all)| (address, fold(all))).collect()
    }
}

async fn address(world: &World<'_>, entry: &Value, api_version: &str) -> Address {
    let cluster = entry["cluster"].as_str().unwrap_or(HUB);
    let site = world.sites.get(cluster).unwrap_or_else(|| panic!("{entry} names an unknown cluster"));
    let meta = json!({"namespace": text(entry, "/namespace"), "name": entry["name"]});
    let object = json!({"apiVersion": api_version, "kind": entry["kind"], "metadata": meta});
    (cluster.into(), unescaped(&site.plane.path_of(NS, &object).await))
}

fn unescaped(path: &str) -> String {
    url::form_urlencoded::parse(path.as_bytes()).map(|(text, _)| text).collect()
}

/// The writes that an action comes to.
fn writes_of(action: &str) -> Vec<&'static str> {
    match action {
        "create" => vec!["create"],
        "update" | "adopt" | "share" | "handOver" | "keep" => vec!["update"],
        "recreate" => vec!["delete", "create"],
        "delete" => vec!["delete"],
        "hold" => Vec::new(),
        other => panic!("{other} is no action"),
    }
}

fn effect(write: &Request) -> Option<&'static str> {
    match write.status? {
        300.. => None,
        _ if write.method == "DELETE" => Some("delete"),
        201 => Some("create"),
        _ => Some("update"),
    }
}

/// What several reconciles come to: a repetition counts once, and an update is part of any other action.
fn fold<'a>(actions: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut actions: Vec<String> = actions.into_iter().map(Into::into).collect();
    if actions.iter().any(|action| action != "update") {
        actions.retain(|action| action != "update");
    }
    actions.dedup();
    actions
}

/// A line for each object on which the two disagree.
fn compare(one: (&str, &ChangeSet), other: (&str, &ChangeSet)) -> String {
    let addresses: BTreeSet<&Address> = one.1.keys().chain(other.1.keys()).collect();
    let line = |address @ (cluster, path): &Address| {
        let says = |(who, set): (&str, &ChangeSet)| {
            format!("{who} says {}", set.get(address).map_or("nothing".into(), |actions| actions.join(", then ")))
        };
        format!("{path} on {cluster}: {}, and {}", says(one), says(other))
    };
    addresses.into_iter().filter(|it| one.1.get(*it) != other.1.get(*it)).map(line).collect::<Vec<_>>().join("\n")
}
