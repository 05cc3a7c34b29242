//! Brings one object to its rendering.

use serde_json::{Value, json};

use super::{
    adopt,
    inventory::{Record, Run},
    mark,
    plan::Item,
    site::Site,
    tracker::Live,
};
use crate::{
    Context, Error, Health, ObjectId, Reason, Result,
    cluster::{call::Call, write::NO_SUCH_REVISION},
    json::Json,
    names,
};

const ATTEMPTS: usize = 6;

/// How an object stands, when nothing has failed.
pub(super) enum Outcome {
    /// It is ours and rendered, with this to say against it being ready.
    Applied(Option<Error>),
    /// It needs a change that has to wait for an earlier stage.
    Withheld,
}

pub(super) struct Converge<'a> {
    pub(super) ctx: &'a Context,
    pub(super) site: &'a Site,
    pub(super) item: &'a Item,
    pub(super) record: Record,
    /// Not in the inventory before, so most likely absent: creating it blind saves a read.
    pub(super) is_new: bool,
    /// An earlier stage failed. Drift is still undone, but no new rendering goes out.
    pub(super) repair_only: bool,
}

impl Converge<'_> {
    pub(super) async fn run(&mut self) -> Result<Outcome> {
        let outcome = self.attempts().await;
        outcome.map_err(|error| {
            let error = self.site.cluster.explain(error, self.item.object.is_sensitive());
            let error = match error.code() {
                Some(422) if is_immutable(&error) => error.remedy(format_args!(
                    "Undo the change, or let it be deleted and created again with the annotation {}: \"true\"",
                    names::RECREATE
                )),
                Some(404) if !self.id().namespace.is_empty() => error.remedy("Its namespace and its kind must exist"),
                _ => error,
            };
            error.about(self.item.object.title())
        })
    }

    fn id(&self) -> &ObjectId {
        &self.item.place.id
    }

    async fn attempts(&mut self) -> Result<Outcome> {
        let mut live = self.site.tracker().get(self.id());
        if live.is_none()
            && let Some(ended) = self.ended_job()
        {
            return Ok(ended);
        }
        let mut must_read = live.is_none() && (!self.is_new || self.id().is_namespace());
        let (mut object, mut is_following) = (Value::Null, false);
        for _ in 0..ATTEMPTS {
            if must_read {
                (live, object) = self.site.fetch(self.id()).await?.map_or((None, Value::Null), |(l, o)| (Some(l), o));
            }
            let step = match &live {
                None => self.create().await,
                Some(live) if live.is_owned_by(&self.site.mark) => self.update(live).await,
                // The watch comes before the read that a refusal rests on, or a change in between would be missed.
                Some(live) if !is_following && !self.may_take(live) => {
                    self.site.follow(self.ctx, self.id(), live).await?;
                    (is_following, must_read) = (true, true);
                    continue;
                }
                // Refusing or taking someone else's object is decided on a fresh read only.
                Some(_) if !must_read => {
                    must_read = true;
                    continue;
                }
                Some(live) => self.claim(live, &object).await,
            };
            match step {
                Err(error) if error.code() == Some(409) => must_read = true,
                Err(error) if error.code() == Some(404) && live.is_some() => must_read = true,
                Err(error) if error.code() == Some(404) => {
                    self.site.cluster.link.discovery.forget(self.id().group());
                    return Err(error);
                }
                step => return step,
            }
        }
        Err(Error::retry(Reason::API_ERROR, "it changed each time that it was about to be written"))
    }

    /// The outcome of a Job that is gone, if this rendering of it has run.
    fn ended_job(&mut self) -> Option<Outcome> {
        let last_seen = self.site.tracker().take_ended(self.id());
        let last_seen = last_seen.filter(|job| job.is_owned_by(&self.site.mark));
        if let Some(job) = &last_seen {
            self.remember(job);
        }
        let Record::Job { fields, rendering, mut run } = self.record else { return None };
        // Unwatched, a Job with a time to live most likely went by finishing, and running twice is the worse error.
        let expires = !self.item.object.body["spec"]["ttlSecondsAfterFinished"].is_null();
        if run == Run::Started && last_seen.is_none() && expires {
            run = Run::Complete;
        }
        self.record =
            if rendering == self.item.rendering { Record::Job { fields, rendering, run } } else { Record::Wanted };
        match self.record {
            Record::Job { run: Run::Complete, .. } => Some(self.judge(&Health::Healthy)),
            Record::Job { run: Run::Failed, .. } => {
                Some(self.judge(&Health::Failed("it is gone. Change it to run it again".into())))
            }
            _ => None,
        }
    }

    async fn create(&mut self) -> Result<Outcome> {
        let was_deleted = self.record.fields().is_some();
        if was_deleted && let Some(paused) = self.paused() {
            return Ok(paused);
        }
        if self.repair_only && !was_deleted {
            return Ok(Outcome::Withheld);
        }
        let created = self.send(self.apply(None).force()).await?;
        if was_deleted {
            self.undid("it was deleted".into());
        }
        Ok(self.settle(&created))
    }

    async fn update(&mut self, live: &Live) -> Result<Outcome> {
        let (state, item) = (&live.state, self.item);
        if state.is_deleting {
            if self.record.fields().is_some() {
                self.remember(live);
            }
            return Ok(self.judge(&state.health));
        }
        if item.object.has_flag(names::CREATE_ONLY) {
            let needs_mark = !state.has_labels || (item.object.has_flag(names::KEEP) && state.keep != Some(true));
            return Ok(self.settle(&if needs_mark { self.mark_only(live).await? } else { live.clone() }));
        }
        let is_rendered = state.rendering == Some(item.rendering);
        if is_rendered && state.has_labels && !self.ctx.is_forced() {
            let expected = match self.record.fields() {
                Some(fields) => fields,
                None => {
                    let trial = self.site.cluster.call(self.apply(Some(live)).force().dry_run()).await?;
                    Live::of(&trial, &self.site.resource, &self.site.mark).state.fields
                }
            };
            if expected == state.fields {
                return Ok(self.settle(live));
            }
        }
        let is_repair = is_rendered || self.ctx.fights(|fights| fights.is_repeat(&item.place, item.rendering));
        if is_repair && let Some(paused) = self.paused() {
            return Ok(paused);
        }
        if self.repair_only && !is_repair {
            return Ok(Outcome::Withheld);
        }
        // Without force, the server names the other writer and the fields.
        let (applied, conflict) = match self.send(self.apply(Some(live))).await {
            Err(error) if error.code() == Some(409) => match conflicts(&error) {
                Some(conflict) => (self.send(self.apply(Some(live)).force()).await, Some(conflict)),
                None => return Err(error),
            },
            applied => (applied, None),
        };
        let applied = match applied {
            Err(error) if is_immutable(&error) => return self.recreate(live, error).await,
            applied => applied?,
        };
        let was_tampered = self.record.fields().is_some_and(|fields| fields != state.fields);
        match conflict {
            Some(conflict) if is_repair || was_tampered => self.undid(conflict),
            None if is_repair && applied.revision != live.revision => {
                self.undid("a field was removed or replaced".into())
            }
            _ => self.ctx.fights(|fights| fights.record(&item.place, item.rendering, None)),
        }
        Ok(self.settle(&applied))
    }

    fn may_take(&self, Live { state, .. }: &Live) -> bool {
        state.owner.is_none() && !state.is_deleting && (self.ctx.lifecycle().adopt || self.record == Record::Shared)
    }

    /// An object that exists and does not carry our mark.
    async fn claim(&mut self, live: &Live, object: &Value) -> Result<Outcome> {
        let refusal = match &live.state.owner {
            _ if live.state.is_deleting => {
                Error::retry(Reason::CONFLICT, "another object of this name is being deleted")
            }
            Some(_) if self.id().is_namespace() => return self.share(object).await,
            Some(owner) => {
                let owner = mark::describe(owner);
                Error::stalled(
                    Reason::CONFLICT,
                    format!("it belongs to {owner}. Remove it there, or choose another name"),
                )
            }
            None if !self.may_take(live) => Error::stalled(
                Reason::CONFLICT,
                "it exists and has no owner mark. Set spec.adopt to take it over, or delete it",
            ),
            None if self.repair_only => return Ok(Outcome::Withheld),
            None => return self.adopt(live, object).await,
        };
        self.record = Record::Wanted;
        Err(refusal)
    }

    async fn adopt(&mut self, live: &Live, object: &Value) -> Result<Outcome> {
        let adopted = if self.item.object.has_flag(names::CREATE_ONLY) {
            self.mark_only(live).await?
        } else {
            let inherited = adopt::inherit(object, &self.item.object.body);
            let live =
                &if self.record == Record::Shared || inherited.items() == object["metadata"]["managedFields"].items() {
                    live.clone()
                } else {
                    self.site.patch(self.id(), live, json!({"metadata": {"managedFields": inherited}})).await?
                };
            match self.send(self.apply(Some(live)).force()).await {
                Err(error) if is_immutable(&error) => return self.recreate(live, error).await,
                adopted => adopted?,
            }
        };
        self.ctx.event(Reason::ADOPTED, format!("took over {}", self.id()));
        Ok(self.settle(&adopted))
    }

    /// Adds our labels and annotations to a Namespace that another owner holds, and overwrites none.
    async fn share(&mut self, namespace: &Value) -> Result<Outcome> {
        let mut wanted = self.item.object.body.clone();
        json_patch::merge(&mut wanted, &mark::removal());
        let is_there =
            |map| wanted["metadata"][map].entries().all(|(key, value)| namespace["metadata"][map][key] == *value);
        if !(is_there("labels") && is_there("annotations")) {
            let manager = format!("{}-{}", names::FIELD_MANAGER, crate::checksum(&json!(self.site.mark.owner)));
            let apply = Call::apply(self.site.resource.path(self.id()), &wanted).query("fieldManager", manager);
            self.site.cluster.call(apply).await.map_err(|error| match conflicts(&error) {
                Some(conflict) => {
                    Error::stalled(Reason::CONFLICT, format!("it is shared, and {conflict}. Agree on one value"))
                }
                None => error,
            })?;
        }
        self.record = Record::Shared;
        Ok(Outcome::Applied(None))
    }

    async fn recreate(&mut self, live: &Live, refusal: Error) -> Result<Outcome> {
        if !self.item.object.has_flag(names::RECREATE) {
            return Err(refusal);
        }
        if self.item.object.has_flag(names::KEEP) || super::prune::is_kept(self.id(), live) {
            let message = "an immutable field changed, but it is kept, so it is not recreated. Undo the change";
            return Err(Error::stalled(Reason::REJECTED, message));
        }
        // The old one goes only for a new one that the server would take. "Already exists" comes after validation.
        let trial = Call::create(self.site.resource.collection(&self.id().namespace), &self.item.object.body).dry_run();
        if let Err(error) = self.site.cluster.call(trial).await
            && error.code() != Some(409)
            && !["already allocated", "exceeded quota"]
                .iter()
                .any(|held_by_old| error.to_string().contains(held_by_old))
        {
            return Err(error);
        }
        self.site.delete(self.id(), live).await?;
        self.record = Record::Wanted;
        self.ctx
            .event(Reason::RECREATED, format!("deleted {} to create it again: an immutable field changed", self.id()));
        let created = self.send(self.apply(None).force()).await?;
        Ok(self.settle(&created))
    }

    async fn mark_only(&self, live: &Live) -> Result<Live> {
        let mut patch = json!({});
        self.site.mark.stamp(&mut patch, live.state.rendering);
        if self.item.object.has_flag(names::KEEP) {
            patch["metadata"]["annotations"][names::KEEP] = json!("true");
        }
        self.site.patch(self.id(), live, patch).await
    }

    /// An apply that hits only the revision that was looked at, or with none only creates.
    fn apply(&self, live: Option<&Live>) -> Call {
        let mut body = self.item.object.body.clone();
        let meta = &mut body["metadata"];
        meta["resourceVersion"] = json!(live.map_or(NO_SUCH_REVISION, |live| &live.revision));
        if let Some(live) = live {
            meta["uid"] = json!(live.uid);
        }
        if self.site.resource.is_fitout
            && let Some(trace) = crate::runtime::telemetry::traceparent()
        {
            meta["annotations"][names::TRACEPARENT] = json!(trace);
        }
        Call::apply(self.site.resource.path(self.id()), &body)
    }

    async fn send(&self, call: Call) -> Result<Live> {
        self.site.write(self.id(), call).await
    }

    fn paused(&self) -> Option<Outcome> {
        let (contested, left) = self.ctx.fights(|fights| fights.pause(&self.item.place, self.item.rendering))?;
        self.ctx.wake_after(left);
        Some(Outcome::Applied(Some(contested)))
    }

    fn undid(&self, drift: String) {
        self.ctx.drift_undone(format!("restored {}: {drift}", self.id()));
        self.ctx.fights(|fights| fights.record(&self.item.place, self.item.rendering, Some(drift)));
    }

    fn remember(&mut self, Live { state, .. }: &Live) {
        self.record = match state.rendering.filter(|_| self.id().is_job()) {
            Some(rendering) => Record::Job { fields: state.fields, rendering, run: state.run },
            None => Record::Applied(state.fields),
        };
    }

    fn settle(&mut self, live: &Live) -> Outcome {
        self.remember(live);
        match self.ctx.fights(|fights| fights.aftermath(&self.item.place)) {
            Some((contested, left)) => {
                self.ctx.wake_after(left);
                Outcome::Applied(Some(contested))
            }
            None => self.judge(&live.state.health),
        }
    }

    fn judge(&self, health: &Health) -> Outcome {
        let problem = match health {
            Health::Healthy => return Outcome::Applied(None),
            Health::Progressing(why) => {
                Error::waiting(Reason::PROGRESSING, format!("{} is not ready: {why}", self.id()))
            }
            Health::Failed(why) => Error::stalled(Reason::UNHEALTHY, format!("{} has failed: {why}", self.id())),
        };
        Outcome::Applied(Some(self.item.object.hint.iter().fold(problem, Error::remedy)))
    }
}

/// The API has no code for it, and each kind has its own words.
pub(super) fn is_immutable(error: &Error) -> bool {
    const SIGNS: [&str; 6] = [
        "immutable",
        "cannot change roleRef",
        "updates to statefulset spec",
        "may not change",
        "may not be changed",
        "updates to parameters are forbidden",
    ];
    error.answer().is_some_and(|answer| answer.code == 422 && SIGNS.iter().any(|sign| answer.message.contains(sign)))
}

/// Who holds which of our fields, if that is why an apply was refused.
fn conflicts(error: &Error) -> Option<String> {
    const SHOWN: usize = 3;
    let causes = error.answer()?.details.as_ref()?.causes.iter().filter(|cause| cause.reason == "FieldManagerConflict");
    let described = causes.take(SHOWN).map(|cause| {
        format!("the field manager \"{}\" changed {}", cause.message.split('"').nth(1).unwrap_or_default(), cause.field)
    });
    described.reduce(|all, next| format!("{all}, {next}"))
}
