//! What an Addon has rendered, and how far its last change has come. It is state, so a backup keeps it.

use fitout_sdk::{Cluster, ContentId, Context, Error, Reason, Result, checksum};
use fitout_source::Fetched;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{api::Addon, hooks::Event, progress::Progress};

const STATE: &str = "release";
const VERSION: u32 = 1;
/// As many as a roll-out can return to.
const MOST_EARLIER: usize = 10;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    version: u32,
    /// Of the Addon that wrote it, which a restore or a successor does not have.
    pub uid: String,
    /// The identity of the target that it tells of. The hub has none here.
    pub cluster: Option<String>,
    pub current: Release,
    /// Those that were applied before it, oldest first.
    earlier: Vec<Release>,
    pub change: Change,
    /// The namespace of Helm's record of the release, until that is retired.
    pub helm_record: Option<String>,
}

/// One rendering, and what it was made from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    pub name: String,
    pub namespace: String,
    /// A checksum of the spec's source, to find `fetched` again with the repository down.
    pub source: String,
    pub fetched: Fetched,
    /// A checksum of all that calls for a new rendering.
    pub inputs: String,
    pub rendering: ContentId,
    pub has_delete_hooks: bool,
    /// Whether all of its objects were written at some time.
    pub was_applied: bool,
}

/// The step from the last release to the current one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub operation: Operation,
    pub stage: Stage,
    pub progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    Install,
    Upgrade,
    Rollback,
    /// The objects are on the cluster already, so no hook runs.
    TakeOver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    HooksBefore,
    Objects,
    HooksAfter,
    Done,
}

impl Operation {
    /// The hooks before its objects, and those after.
    pub fn events(self) -> Option<(Event, Event)> {
        match self {
            Self::Install => Some((Event::PreInstall, Event::PostInstall)),
            Self::Upgrade => Some((Event::PreUpgrade, Event::PostUpgrade)),
            Self::Rollback => Some((Event::PreRollback, Event::PostRollback)),
            Self::TakeOver => None,
        }
    }
}

impl Record {
    pub async fn load(ctx: &Context) -> Result<Option<Self>> {
        match ctx.load::<Self>(STATE).await? {
            Some(record) if record.version != VERSION => {
                let message =
                    format!("Secret {} is from a newer release. Upgrade this controller", ctx.state_name(STATE));
                Err(Error::stalled(Reason::UNREADABLE_STATE, message))
            }
            record => Ok(record),
        }
    }

    pub async fn store(&self, ctx: &Context) -> Result<()> {
        ctx.store(STATE, self).await
    }

    /// The record once a change to `release` has begun.
    pub fn begin(former: Option<&Self>, uid: &str, release: Release, operation: Operation) -> Self {
        let releases = former.into_iter().flat_map(Self::releases).filter(|it| it.was_applied);
        // A rollback forgets what it undoes, so that going forward again is an upgrade.
        let mut earlier = Vec::from_iter(releases.take_while(|it| it.inputs != release.inputs).cloned());
        earlier.drain(..earlier.len().saturating_sub(MOST_EARLIER));
        let last_run = former.map(|former| &former.change.progress.run);
        let progress = Progress::new(checksum(&json!([uid, last_run, release.rendering])));
        Self {
            version: VERSION,
            uid: uid.into(),
            cluster: former.and_then(|former| former.cluster.clone()),
            current: release,
            earlier,
            change: Change { operation, stage: Stage::HooksBefore, progress },
            helm_record: former.and_then(|former| former.helm_record.clone()),
        }
    }

    /// For a cluster that has none of its objects. The rendering stays, since restored data may need its passwords.
    pub fn install_again(&mut self) {
        let progress = Progress::new(checksum(&json!([self.change.progress.run])));
        self.change = Change { operation: Operation::Install, stage: Stage::HooksBefore, progress };
        self.current.was_applied = false;
        self.earlier.clear();
        self.helm_record = None;
    }

    /// Whether it tells of another cluster than the one with this identity.
    pub fn has_moved(&self, cluster: Option<&str>) -> bool {
        self.cluster.is_some() && self.cluster.as_deref() != cluster
    }

    /// Oldest first.
    pub fn releases(&self) -> impl DoubleEndedIterator<Item = &Release> {
        self.earlier.iter().chain([&self.current])
    }

    /// The release whose objects are on the cluster.
    pub fn last_applied(&self) -> Option<&Release> {
        self.releases().rfind(|release| release.was_applied)
    }

    /// All that it needs of the store.
    pub fn content(&self) -> Vec<ContentId> {
        self.releases().flat_map(|release| [release.fetched.content.clone(), release.rendering.clone()]).collect()
    }
}

/// What [`Record::cluster`] holds for this Addon now.
pub async fn identity(addon: &Addon, target: &Cluster) -> Result<Option<String>> {
    match addon.spec.shared.cluster_ref {
        Some(_) => target.identity().await.map(Some),
        None => Ok(None),
    }
}

impl Change {
    pub fn enter(&mut self, stage: Stage) {
        self.stage = stage;
        self.progress = Progress::new(self.progress.run.clone());
    }
}
