//! Turns each subject into owners on clusters, and has their controllers preview those.

use std::collections::{BTreeMap, HashMap};

use fitout_fleet::{FleetRollout, Pace, PlannedChild};
use fitout_sdk::{
    Action, ChangeSet, ChangeSetEntry, Error, Object, ObjectId, Preview, Reason, Summary, TargetCluster, names,
};
use serde::Deserialize;
use serde_json::Value;

use super::subjects::Subject;
use crate::diagnostic::Result;
use crate::hub::{Hub, text};
use crate::programs;

const NOT_REACHED: [Reason; 5] = [
    Reason::CLUSTER_UNREACHABLE,
    Reason::CLUSTER_NOT_FOUND,
    Reason::CLUSTER_CHANGED,
    Reason::INVALID_KUBECONFIG,
    Reason::UNSAFE_KUBECONFIG,
];

pub struct Plan {
    pub subject: Subject,
    pub revision: Option<String>,
    /// Why a roll-out would not take this revision to its clusters.
    pub stopped: Option<String>,
    pub notes: Vec<String>,
    /// Why a roll-out has no waves.
    pub fault: Option<String>,
    pub stages: Vec<Stage>,
    pub stand_ins: Vec<Object>,
    /// The user's name for each copy of an input.
    copies: BTreeMap<String, String>,
}

pub struct Stage {
    pub kind: StageKind,
    pub jobs: Vec<Job>,
}

pub enum StageKind {
    /// The one stage of an object that is no roll-out.
    Only,
    /// The clusters that leave a roll-out.
    Leaving,
    Wave {
        name: String,
        needs_approval: bool,
        soak: Option<String>,
    },
}

/// One owner, on one cluster.
#[derive(Default)]
pub struct Job {
    /// `None` for the hub.
    pub cluster: Option<String>,
    /// Why its change would not be made at once.
    pub waits: Option<String>,
    pub entries: Vec<ChangeSetEntry>,
    pub fault: Option<Fault>,
    /// What is still to be previewed.
    owner: Option<Object>,
    /// What the roll-out does to that owner on the hub.
    on_hub: Option<ChangeSetEntry>,
}

pub enum Fault {
    NotReached(String),
    Failed(String),
}

pub async fn plan(hub: &Hub, fleet: &Preview, subject: Subject) -> Plan {
    let mut object = subject.object.clone();
    let is_suspended = object["spec"].as_object_mut().and_then(|spec| spec.remove("suspend")) == Some(true.into());
    let (notes, stages, stand_ins, copies) = Default::default();
    let mut plan = Plan { subject, revision: None, stopped: None, notes, fault: None, stages, stand_ins, copies };
    match plan.subject.id.kind() {
        "Secret" | "ConfigMap" | "TargetCluster" => return plan,
        _ if plan.subject.is_suspended_by_file => {
            plan.notes.push("it is suspended, so no cluster changes".into());
            return plan;
        }
        "FleetRollout" => plan.fault = plan.roll_out(hub, fleet, object).await.err().map(|error| error.to_string()),
        _ => {
            let live = hub.cluster.get_metadata(&plan.subject.id).await.ok().flatten().unwrap_or_default();
            let owner = Vec::from_iter(text(&live["metadata"]["annotations"][names::OWNER]).split('/'));
            if let [_, "FleetRollout", _, rollout] = owner[..] {
                plan.notes.push(format!("FleetRollout {rollout} writes it, and may undo this edit. Edit the roll-out"));
            }
            let cluster = Summary::of(&object).cluster;
            let waits = hold_on(hub, plan.subject.id.namespace(), cluster.as_deref()).await;
            let job = Job { cluster, waits, owner: Some(object.into()), ..Job::default() };
            plan.stages.push(Stage { kind: StageKind::Only, jobs: vec![job] });
        }
    }
    plan.notes.extend(is_suspended.then(|| "it is suspended, so these changes wait until it is resumed".to_owned()));
    plan
}

/// A cluster that cannot be read is reported by the preview itself.
async fn hold_on(hub: &Hub, namespace: &str, cluster: Option<&str>) -> Option<String> {
    let spec = hub.cluster.get::<TargetCluster>(namespace, cluster?).await.ok()??.spec;
    let frozen = spec.freeze.filter(|freeze| freeze.is_active()).map(|freeze| format!("it is {freeze}"));
    frozen.or(spec.lifecycle.suspend.then(|| "it is suspended".into()))
}

impl Plan {
    async fn roll_out(&mut self, hub: &Hub, fleet: &Preview, rollout: Value) -> fitout_sdk::Result<()> {
        let look = async |stored: &Value, ctx: &fitout_sdk::Context| {
            let unreadable = |error: serde_json::Error| Error::stalled(Reason::INVALID_SPEC, error.to_string());
            let mut stored = stored.clone();
            stored.as_object_mut().map(|fields| fields.remove("status"));
            fitout_fleet::preview(&FleetRollout::deserialize(&stored).map_err(unreadable)?, ctx).await
        };
        let (planned, entries) = fleet.inspect(&rollout.into(), look).await?;
        let mut entries: HashMap<_, _> = entries.into_iter().map(|entry| (entry.id.clone(), entry)).collect();
        let is_paced = matches!(planned.pace, Pace::Waves);
        for wave in planned.waves {
            let soak = (is_paced && !wave.soak.is_zero()).then(|| format!("{:#}", wave.soak));
            let kind = StageKind::Wave { name: wave.name, needs_approval: is_paced && wave.approval, soak };
            let jobs = wave.members.into_iter().map(|member| Job::of_child(member, &mut entries)).collect();
            self.stages.push(Stage { kind, jobs });
        }
        if self.stages.iter().all(|stage| stage.jobs.is_empty()) {
            self.notes.push(format!("it selects no TargetCluster in the namespace {}", self.subject.id.namespace()));
        }
        let mut leaving = Vec::new();
        for entry in entries.into_values().filter(|entry| !matches!(entry.id.kind(), "Secret" | "ConfigMap")) {
            let Some(child) = hub.cluster.get_json(&entry.id).await? else { continue };
            let Some(cluster) = Summary::of(&child).cluster else { continue };
            let owner = matches!(entry.action, Action::Delete | Action::Hold).then(|| child.into());
            let mut shown = entry.clone();
            shown.diff.clear();
            leaving.push(Job {
                cluster: Some(cluster),
                entries: vec![shown],
                owner,
                on_hub: Some(entry),
                ..Job::default()
            });
        }
        leaving.sort_by(|a, b| a.cluster.cmp(&b.cluster));
        if !leaving.is_empty() {
            self.stages.insert(0, Stage { kind: StageKind::Leaving, jobs: leaving });
        }
        if let Pace::Stopped(message) = planned.pace {
            self.stopped = Some(message);
        }
        self.notes.extend(planned.notes);
        self.stand_ins = planned.inputs.into_iter().map(Object::from).collect();
        (self.revision, self.copies) = (Some(planned.revision), planned.copies);
        Ok(())
    }

    /// Drops the other clusters. Returns whether anything is left to show.
    pub fn narrow(&mut self, clusters: &[String]) -> bool {
        for stage in &mut self.stages {
            stage.jobs.retain(|job| job.cluster.as_ref().is_some_and(|cluster| clusters.contains(cluster)));
        }
        self.stages.retain(|stage| !stage.jobs.is_empty());
        let id = &self.subject.id;
        let is_one_of_them = id.kind() == "TargetCluster" && clusters.iter().any(|name| name == id.name());
        !self.stages.is_empty() || self.fault.is_some() || is_one_of_them
    }
}

impl Job {
    fn of_child(member: PlannedChild, entries: &mut HashMap<ObjectId, ChangeSetEntry>) -> Self {
        let job = Self { cluster: Some(member.cluster), waits: member.waits, ..Self::default() };
        match member.child {
            Ok(child) => Self { on_hub: entries.remove(&ObjectId::in_json(&child)), owner: Some(child.into()), ..job },
            Err(cause) => Self { fault: Some(Fault::Failed(cause)), ..job },
        }
    }

    fn is_deleted(&self) -> bool {
        self.on_hub.as_ref().is_some_and(|entry| matches!(entry.action, Action::Delete | Action::Hold))
    }

    fn take_in(&mut self, owner: &Object, set: ChangeSet) {
        let hold = self.on_hub.as_ref().filter(|entry| entry.action == Action::Hold);
        for mut entry in set.entries.into_iter().filter(ChangeSetEntry::is_visible) {
            if let Some(hold) = hold {
                // While the child's deletion is held, nothing that it applied leaves.
                if entry.action != Action::Delete {
                    continue;
                }
                (entry.action, entry.reason) = (Action::Hold, hold.reason.clone());
            }
            self.entries.push(entry);
        }
        let Some(error) = set.error.filter(|error| error.reason() != Reason::PRUNE_HELD) else { return };
        let message = error.to_string();
        let message = message.strip_prefix(&format!("{}: ", owner.id())).unwrap_or(&message).to_owned();
        let is_not_reached = NOT_REACHED.contains(&error.reason());
        self.fault = Some(if is_not_reached { Fault::NotReached(message) } else { Fault::Failed(message) });
    }
}

/// The owners of one kind are previewed together, so that an object can move from one to another.
pub async fn run(hub: &Hub, flags: &[String], stand_ins: &[Object], plans: &mut [Plan]) -> Result<()> {
    for program in programs::all() {
        let jobs = plans.iter_mut().flat_map(|plan| &mut plan.stages).flat_map(|stage| &mut stage.jobs);
        let mut jobs =
            Vec::from_iter(jobs.filter(|job| job.owner.as_ref().is_some_and(|it| program.has_kind(&it.id()))));
        if jobs.is_empty() {
            continue;
        }
        let preview = program.preview(hub.config.clone(), flags, stand_ins.to_vec()).await?.tracing_deletions();
        jobs.retain(|job| job.owner.as_ref().is_some_and(|owner| preview.supports(&owner.id())));
        jobs.sort_by_key(|job| job.is_deleted());
        let owners = Vec::from_iter(jobs.iter_mut().filter_map(|job| job.owner.take()));
        let (applied, deleted) = owners.split_at(jobs.partition_point(|job| !job.is_deleted()));
        for ((job, owner), set) in jobs.into_iter().zip(&owners).zip(preview.of_all(applied, deleted).await) {
            job.take_in(owner, set);
        }
    }
    plans.iter_mut().for_each(finish);
    Ok(())
}

fn finish(plan: &mut Plan) {
    let mut unsupported = None;
    for job in plan.stages.iter_mut().flat_map(|stage| &mut stage.jobs) {
        if let Some(Fault::Failed(message)) = &mut job.fault {
            plan.copies.iter().for_each(|(copy, name)| *message = message.replace(copy, name));
        }
        if let Some(owner) = job.owner.take() {
            unsupported = Some(owner.id().kind().to_owned());
            let is_shown = job.is_deleted();
            job.entries.extend(job.on_hub.take().filter(|entry| entry.is_visible() && !is_shown));
        }
    }
    if let Some(kind) = unsupported {
        plan.notes.push(format!("only the change of the {kind} itself is shown, not what its controller then does"));
        plan.stages.retain(|stage| !matches!(stage.kind, StageKind::Only));
    }
}
