//! Brings one object to its rendering: decides, acts, and decides again when the server's answer is news.

use serde_json::Value;

use super::{
    cache::LiveObject,
    change_set::Action,
    decide::{Decision, Facts, Intent, Refusal, Wanted, decide},
    engine::{Engine, Versions},
    kind_client::{KindClient, Returned},
    repair::Repair,
    validate::ValidObject,
};
use crate::{
    api::inventory::{JobRun, Record},
    model::{
        error::{Error, Result},
        keep, names,
        object::ObjectId,
        reason::Reason,
    },
};

const ATTEMPTS: usize = 12;

/// How an object stands, when nothing has failed.
pub(super) enum Outcome {
    /// Applied. `Some` holds the reason why it is not ready.
    Applied(Option<Error>),
    /// It needs a change that has to wait for an earlier stage or step.
    Withheld,
}

pub(super) struct Execution<'a> {
    pub(super) engine: &'a Engine<'a>,
    pub(super) client: &'a KindClient,
    pub(super) item: &'a ValidObject,
    /// Not in the inventory before, so most likely absent: creating it without a read saves a request.
    pub(super) is_new: bool,
    pub(super) is_blocked: bool,
    pub(super) is_unsettled: bool,
}

/// What has been learnt of the object so far.
#[derive(Default)]
pub(super) struct Knowledge {
    pub(super) live: Option<LiveObject>,
    /// The whole object, once it has been read from the server and not from the cache.
    pub(super) object: Option<Value>,
    is_fresh: bool,
    is_followed: bool,
    /// Not even a dry run passes, so it cannot be as it was applied.
    pub(super) has_drifted: bool,
    /// The fields at which the server takes no `null`.
    pub(super) refused_nulls: Vec<String>,
    /// How to make an update that the server has refused.
    pub(super) repair: Option<Repair>,
    /// The server's refusal to change an immutable field.
    pub(super) immutable: Option<Error>,
}

impl Knowledge {
    pub(super) fn object(&self) -> &Value {
        self.object.as_ref().unwrap_or(&Value::Null)
    }
}

impl Execution<'_> {
    pub(super) async fn run(&self) -> Result<Outcome> {
        let outcome = self.decide_and_act().await.or_else(|error| self.unless_crd_cannot_return(error));
        outcome.map_err(|error| error.about(self.item.object.title()))
    }

    async fn decide_and_act(&self) -> Result<Outcome> {
        let mut known = Knowledge { live: self.client.cached(self.id()), ..Knowledge::default() };
        if known.live.is_none() {
            self.record_end_of_job();
        }
        if self.engine.owner.directions.is_rollback
            && let Some(outcome) = Box::pin(self.skip_finished_job(&mut known)).await?
        {
            return Ok(outcome);
        }
        for _ in 0..ATTEMPTS {
            if let Some(live) = known.live.as_mut().filter(|_| self.engine.owner.inherited.contains(&self.item.key)) {
                (live.state.owner, live.state.hub_id) = (Some(self.client.mark.owner.clone()), None);
            }
            let decision = self.decide(&known);
            let is_left_to_another = matches!(
                decision,
                Decision::Share
                    | Decision::Refuse(
                        Refusal::Foreign | Refusal::OtherHub | Refusal::ForeignIsDeleting | Refusal::Unmarked
                    )
            );
            // The watch comes before the read that a refusal rests on, or a change in between would be missed.
            if let Some(live) = known.live.as_ref().filter(|_| is_left_to_another && !known.is_followed) {
                self.engine.follow_foreign(self.client, self.id(), live).await?;
                (known.is_followed, known.is_fresh) = (true, false);
            }
            if !known.is_fresh && self.needs_fresh_read(decision, &known) {
                self.read(&mut known).await?;
                continue;
            }
            self.remember_if_found(&known);
            if let (Decision::Refuse(refusal), Some(live)) = (decision, &known.live) {
                return Err(self.refuse(refusal, live, &known));
            }
            match self.act(decision, &known).await {
                Ok(Some(outcome)) => return Ok(outcome),
                Ok(None) => {}
                Err(error) if error.code() == Some(409) => self.read(&mut known).await?,
                Err(error) if error.code() == Some(404) && known.live.is_some() => self.read(&mut known).await?,
                // These are rare, and boxed so that each object in flight holds no room for them.
                Err(error) if error.code() == Some(404) => return Err(Box::pin(self.not_found(error)).await),
                Err(error) => {
                    Box::pin(self.diagnose(decision, error, &mut known)).await.map_err(|error| self.explain(error))?;
                }
            }
        }
        Err(Error::retry(Reason::API_ERROR, "it changed each time that it was about to be written"))
    }

    fn decide(&self, known: &Knowledge) -> Decision {
        let (ValidObject { key, object, rendering, .. }, owner) = (self.item, &self.engine.owner);
        let record = self.record();
        let contention = &self.engine.progress.lock().contention;
        let wanted = Wanted {
            rendering: *rendering,
            is_create_only: object.has_flag(names::CREATE_ONLY),
            is_kept: keep::marked(&object.body) == Some(true),
            expires: !object.body["spec"]["ttlSecondsAfterFinished"].is_null(),
            is_unsettled: self.is_unsettled,
            may_recreate: object.has_flag(names::RECREATE),
            may_adopt: owner.lifecycle.adopt,
            is_forced: owner.is_forced || known.has_drifted,
            is_blocked: self.is_blocked,
            is_repeat: contention.is_repeat(key, *rendering),
            is_paused: contention.pause(key, *rendering).is_some(),
            is_immutable: known.immutable.is_some(),
        };
        let live = known.live.as_ref().map(|live| &live.state);
        decide(Facts { id: &key.id, owner: &self.client.mark, intent: Intent::Present(wanted), live, record })
    }

    /// The cache is good enough for what is ours, because each write has a precondition.
    fn needs_fresh_read(&self, decision: Decision, known: &Knowledge) -> bool {
        match &known.live {
            Some(live) => {
                let is_written = matches!(decision, Decision::Update(_) | Decision::Verify);
                !live.is_owned_by(&self.client.mark) || (is_written && !self.item.left_fields.is_empty())
            }
            None => {
                !matches!(decision, Decision::Ended(JobRun::Complete | JobRun::Failed))
                    && (!self.is_new || self.id().is_namespace())
            }
        }
    }

    pub(super) async fn read(&self, known: &mut Knowledge) -> Result<()> {
        let returned = self.client.fetch(self.id()).await?;
        (known.live, known.object) = returned.map(|Returned { live, object }| (live, object)).unzip();
        (known.is_fresh, known.immutable, known.repair) = (true, None, None);
        Ok(())
    }

    /// `None` if it has only learnt more, and the object is to be decided again.
    async fn act(&self, decision: Decision, known: &Knowledge) -> Result<Option<Outcome>> {
        let outcome = match (decision, &known.live) {
            (Decision::Withhold, _) => Outcome::Withheld,
            (Decision::Pause, _) => self.pause(),
            (Decision::Ended(run), _) => self.ended(run),
            (Decision::Create(cause), _) => self.create(cause, known).await?,
            (Decision::Leave, Some(live)) => self.settle(live).await,
            (Decision::AwaitDeletion, Some(live)) => {
                if self.record().fields().is_some() {
                    self.set_record(live.record(self.id()));
                }
                self.judge(live).await
            }
            (Decision::Verify, Some(live)) => return self.verify(live, known).await.map(|()| None),
            (Decision::Update(cause), Some(live)) => self.update(live, cause, known).await?,
            (Decision::Mark, Some(live)) => self.finish(Action::Update, self.mark_only(live).await?).await,
            (Decision::Recreate, Some(live)) => self.recreate(live, known).await?,
            (Decision::Adopt(adoption), Some(live)) => self.adopt(adoption, live, known).await?,
            (Decision::Share, Some(_)) => self.share(known.object()).await?,
            (decision, _) => {
                return Err(Error::retry(Reason::INTERNAL_ERROR, format!("cannot carry out {decision:?}")));
            }
        };
        Ok(Some(outcome))
    }

    pub(super) fn versions(&self, after: Value) -> Versions {
        Versions {
            before: self.client.read_before(self.id()),
            after: Some(after),
            is_sensitive: self.item.object.sensitive,
        }
    }

    pub(super) async fn finish(&self, action: Action, written: Returned) -> Outcome {
        self.engine.report(self.engine.entry(action, &self.item.key, None), || self.versions(written.object));
        self.settle(&written.live).await
    }

    fn pause(&self) -> Outcome {
        let pause = self.engine.progress.lock().contention.pause(&self.item.key, self.item.rendering);
        let (contested, left) = pause.unzip();
        self.engine.wake_after(left.unwrap_or_default());
        Outcome::Applied(contested)
    }

    pub(super) async fn settle(&self, live: &LiveObject) -> Outcome {
        self.set_record(live.record(self.id()));
        let aftermath = self.engine.progress.lock().contention.aftermath(&self.item.key);
        match aftermath {
            Some((contested, left)) => {
                self.engine.wake_after(left);
                Outcome::Applied(Some(contested))
            }
            None => self.judge(live).await,
        }
    }

    pub(super) fn id(&self) -> &ObjectId {
        &self.item.key.id
    }

    pub(super) fn record(&self) -> Record {
        self.engine.with_inventory(|inventory| inventory.record(&self.item.key))
    }

    pub(super) fn set_record(&self, record: Record) {
        self.engine.with_inventory(|inventory| inventory.set(&self.item.key, record));
    }
}
