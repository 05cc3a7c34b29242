//! Runs the hooks of one event, one at a time.

use fitout_sdk::{Cluster, Context, Error, Health, Reason, Result, checksum, names};
use serde_json::{Value, json};

use super::{
    event::Event,
    hook::{self, DeletePolicy, Hook, RUN, TTL},
    logs,
};
use crate::{
    progress::Progress,
    rendering::{HOOK, Rendered},
};

const HOOK_RUNNING: Reason = Reason::new("HookRunning");
const HOOK_FAILED: Reason = Reason::new("HookFailed");

pub struct Hooks<'a> {
    hooks: Vec<Hook<'a>>,
    event: &'static str,
    target: &'a Cluster,
    ctx: &'a Context,
}

enum Ending {
    Passed,
    Failed(String),
}

impl<'a> Hooks<'a> {
    pub fn of(
        event: Option<Event>,
        all: &'a [Rendered],
        namespace: &str,
        target: &'a Cluster,
        ctx: &'a Context,
    ) -> Self {
        let hooks = event.map(|event| hook::in_order(all, event, namespace)).unwrap_or_default();
        Self { hooks, event: event.map(Event::name).unwrap_or_default(), target, ctx }
    }

    pub fn is_empty(&self) -> bool {
        self.hooks.is_empty()
    }

    /// Names them in a preview.
    pub fn foresee(&self) {
        self.hooks.iter().for_each(|hook| self.ctx.foresee_creation(hook.id.clone(), format!("a {} hook", self.event)));
    }

    /// Goes on as far as it can without a new record. Returns the progress to store before the next call, or `None`
    /// once all have passed. A hook that is running or has failed is an error.
    pub async fn advance(&self, progress: &Progress) -> Result<Option<Progress>> {
        if let Some(failure) = progress.failure.as_ref().filter(|_| !self.is_empty()) {
            self.clean_up(progress).await?;
            if self.ctx.is_forced() {
                return Ok(Some(Progress::new(checksum(&json!([progress.run])))));
            }
            let (name, namespace) = (self.ctx.id().name(), self.ctx.id().namespace());
            let remedy =
                format!("To run the {} hooks again, run: fitout reconcile addon/{name} -n {namespace}", self.event);
            return Err(Error::stalled(HOOK_FAILED, failure).remedy(remedy));
        }
        for (index, hook) in (0..).zip(&self.hooks).skip(progress.passed.into()) {
            let is_last = usize::from(index) + 1 == self.hooks.len();
            match self.run(hook, &self.token(progress, index)).await? {
                Ending::Passed if hook.is_awaited() || is_last => {
                    return Ok(Some(Progress { passed: index + 1, ..progress.clone() }));
                }
                Ending::Passed => {}
                Ending::Failed(why) => {
                    let failure = self.ctx.scrub(&format!("{} has failed: {why}", self.title(hook)));
                    return Ok(Some(Progress { passed: index, failure: Some(failure), ..progress.clone() }));
                }
            }
        }
        self.clean_up(progress).await.map(|()| None)
    }

    async fn run(&self, hook: &Hook<'_>, token: &str) -> Result<Ending> {
        let about = |error: Error| error.about(format_args!("the {} hook", self.event));
        match self.target.peek(&hook.id).await.map_err(about)? {
            Some(live) if live["metadata"]["annotations"][RUN] == token => {}
            // The chart has it as a plain object too.
            Some(live) if self.ctx.owns(&live) => return Ok(Ending::Passed),
            Some(live) => self.replace(hook, &live, token).await.map_err(about)?,
            None => self.target.create(hook.manifest(token)).await.map_err(about)?,
        }
        if hook.is_awaited() { self.judge(hook).await } else { Ok(Ending::Passed) }
    }

    async fn replace(&self, hook: &Hook<'_>, live: &Value, token: &str) -> Result<()> {
        let annotations = &live["metadata"]["annotations"];
        let is_leftover = annotations[HOOK].is_string() && annotations[names::OWNER].is_null();
        if !is_leftover && hook.holds_data() {
            return Ok(());
        }
        if !is_leftover {
            let message =
                format!("{} exists and is no hook, so it is not replaced. Delete it, or rename the hook", hook.id);
            // Only to learn when it goes.
            self.target.get_json(&hook.id).await?;
            return Err(Error::stalled(Reason::CONFLICT, message));
        }
        if !hook.is_deleted(DeletePolicy::BeforeCreation) {
            return self.target.create_or_update(hook.manifest(token)).await.map(drop);
        }
        if live["metadata"]["deletionTimestamp"].is_null() {
            self.target.delete(live).await?;
        }
        if self.target.get_json(&hook.id).await?.is_some() {
            return Err(Error::waiting(HOOK_RUNNING, format!("{} of an earlier run is still terminating", hook.id)));
        }
        self.target.create(hook.manifest(token)).await
    }

    async fn judge(&self, hook: &Hook<'_>) -> Result<Ending> {
        let running = || format!("{} has not finished", self.title(hook));
        let live = self.target.get_json(&hook.id).await?.ok_or_else(|| Error::retry(HOOK_RUNNING, running()))?;
        match Health::of(&live) {
            Health::Failed(why) => Ok(Ending::Failed(why + &logs::tail(self.target, &hook.id).await)),
            // A Pod that is running is healthy too.
            Health::Healthy if hook.id.kind() == "Job" || live["status"]["phase"] == "Succeeded" => Ok(Ending::Passed),
            _ => Err(Error::waiting(HOOK_RUNNING, running())),
        }
    }

    /// Follows the delete policies of the hooks that have ended.
    async fn clean_up(&self, progress: &Progress) -> Result<()> {
        let ended = usize::from(progress.passed) + usize::from(progress.failure.is_some());
        for (index, hook) in Vec::from_iter((0..).zip(&self.hooks).take(ended)).into_iter().rev() {
            let is_deleted =
                hook.is_deleted(if index < progress.passed { DeletePolicy::Succeeded } else { DeletePolicy::Failed });
            if !is_deleted && hook.ttl().is_none() {
                continue;
            }
            let is_of_this_run = |live: &Value| live["metadata"]["annotations"][RUN] == self.token(progress, index);
            match self.target.peek(&hook.id).await?.filter(is_of_this_run) {
                Some(live) if is_deleted => self.target.delete(&live).await?,
                Some(_) => {
                    let give_ttl = |job: &mut Option<Value>| {
                        job.iter_mut().for_each(|job| job["spec"][TTL] = json!(hook.ttl()));
                        Ok(())
                    };
                    self.target.modify(&hook.id, give_ttl).await?;
                }
                None => {}
            }
        }
        Ok(())
    }

    fn token(&self, progress: &Progress, index: u16) -> String {
        format!("{}/{}/{index}", progress.run, self.event)
    }

    fn title(&self, hook: &Hook<'_>) -> String {
        format!("the {} hook {}", self.event, hook.id)
    }
}
