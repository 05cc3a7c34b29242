//! How each fitout object of a namespace stands, with no more of it kept than a message needs.

use std::collections::BTreeMap;

use fitout_sdk::{
    Attention, Context, Error, Need, ObjectId, Phase, Projection, Reason, Result, ServedKind, Summary, checksum, names,
};
use serde_json::{Value, json};

use crate::api::Entry;

const LONGEST_CAUSE: usize = 2_000;
const CLUSTER: &str = "TargetCluster";

#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    /// Stands for its group, kind and name in the record.
    pub key: String,
    pub entry: Entry,
    pub state: State,
    /// The kind and name of the object that applied it, such as its roll-out.
    pub owner: Option<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Ready,
    /// On its way, suspended, or covered by the fault of its cluster. What was reported of it still stands.
    Undecided,
    Faulty {
        need: Need,
        /// Differs for a fault that is worth another message.
        fault: String,
    },
}

/// Every object but the Notifiers, which would otherwise wake each other.
pub async fn survey(ctx: &Context) -> Result<Vec<Subject>> {
    let (hub, mut subjects) = (ctx.hub(), Vec::new());
    let is_own = |kind: &ServedKind| kind.api_version == ctx.id().api_version() && kind.kind == ctx.id().kind();
    let (own, kinds): (Vec<_>, Vec<_>) = hub.fitout_kinds().await?.into_iter().partition(is_own);
    // Objects that seem to be gone would leave the record, and be reported again.
    if own.is_empty() {
        return Err(Error::retry(Reason::API_ERROR, "the hub's discovery does not list the fitout kinds yet"));
    }
    for kind in kinds {
        match read(&kind, ctx).await {
            Err(error) if error.reason() == Reason::FORBIDDEN && !kind.api_version.starts_with("fitout.dev/") => {
                ctx.note(format!("{} is left out. Let fitout-notifier list and watch {}", kind.kind, kind.plural));
            }
            found => subjects.extend(found?),
        }
    }
    blame_clusters(&mut subjects);
    Ok(subjects)
}

async fn read(kind: &ServedKind, ctx: &Context) -> Result<Vec<Subject>> {
    let cache = ctx.hub().cache(Subjects, &kind.api_version, &kind.kind, ctx.id().namespace()).await?;
    // What an object says on its way is in no message.
    cache.wake_on(|subject| {
        let fault = matches!(subject.state, State::Faulty { .. }).then(|| subject.clone());
        Some((subject.state == State::Ready, fault))
    });
    let subjects = if ctx.is_forced() { cache.confirmed("").await? } else { cache.list(|_| true).await? };
    Ok(subjects.iter().map(|subject| Subject::clone(subject)).collect())
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Subjects;

impl Projection for Subjects {
    type Kept = Subject;

    fn project(&self, object: &Value) -> Subject {
        Subject::of(object)
    }
}

impl Subject {
    pub fn of(object: &Value) -> Self {
        let (id, summary, attention) = (ObjectId::in_json(object), Summary::of(object), Attention::of(object));
        let state = match &attention {
            Some(attention) => State::Faulty { need: attention.need, fault: identify(object, attention) },
            None if summary.phase == Phase::Ready => State::Ready,
            None => State::Undecided,
        };
        let mut cause = summary.message;
        if cause.len() > LONGEST_CAUSE {
            cause = format!("{}…", &cause[..cause.floor_char_boundary(LONGEST_CAUSE)]);
        }
        let mark = object["metadata"]["annotations"][names::OWNER].as_str().unwrap_or_default();
        let owner = match Vec::from_iter(mark.rsplit('/'))[..] {
            [name, namespace, kind, ..] if namespace == id.namespace() => Some((kind.into(), name.into())),
            _ => None,
        };
        let entry = Entry {
            kind: id.kind().into(),
            name: id.name().into(),
            cluster: summary.cluster,
            reason: summary.reason,
            cause,
            command: attention.map(|attention| attention.command),
        };
        Self { key: checksum(&json!([id.group(), id.kind(), id.name()])), entry, state, owner }
    }
}

/// Most messages hold counts, addresses or times, which change while the fault stays the same.
fn identify(object: &Value, attention: &Attention) -> String {
    let (status, conditions) = (&object["status"], object["status"]["conditions"].as_array());
    let stalled = conditions.into_iter().flatten().find(|condition| condition["type"] == "Stalled");
    let particulars = match attention.need {
        Need::ClusterLost => Value::Null,
        // It names what would go.
        Need::DeletionHeld => json!(attention.cause),
        Need::AwaitingApproval => json!([status["revision"], status["wave"]]),
        // A revision that is tried again can fail again.
        _ if object["kind"] == "FleetRollout" => {
            json!([status["revision"], stalled.map(|it| &it["lastTransitionTime"])])
        }
        Need::RolledBack | Need::Stalled => object["metadata"]["generation"].clone(),
    };
    checksum(&json!([attention.reason, particulars]))
}

/// Every object on a cluster repeats its fault, and may well meet it first. Only the cluster is reported.
pub fn blame_clusters(subjects: &mut [Subject]) {
    let clusters = subjects.iter().enumerate().filter(|(_, subject)| subject.entry.kind == CLUSTER);
    let clusters = BTreeMap::from_iter(clusters.map(|(index, cluster)| (cluster.entry.name.clone(), index)));
    for index in 0..subjects.len() {
        let on = subjects[index].entry.cluster.as_ref().and_then(|name| clusters.get(name));
        let Some([subject, cluster]) = on.and_then(|on| subjects.get_disjoint_mut([index, *on]).ok()) else { continue };
        let State::Faulty { need, .. } = subject.state else { continue };
        let is_cluster_faulty = matches!(cluster.state, State::Faulty { .. });
        if need == Need::ClusterLost && !is_cluster_faulty {
            let Entry { reason, cause, command, .. } = subject.entry.clone();
            cluster.entry = Entry { reason, cause, command, ..cluster.entry.clone() };
            cluster.state = subject.state.clone();
        }
        let is_repeat = is_cluster_faulty && subject.entry.cause.contains(&cluster.entry.cause);
        if need == Need::ClusterLost || is_repeat {
            subject.state = State::Undecided;
        }
    }
}
