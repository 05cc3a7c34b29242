//! What one object holds: a label for each content, on the Secret `OBJECT.KIND.holds`.
//!
//! Labels let the API server answer whether anyone holds something, and a restore brings them along.

use kube::api::{ListParams, Patch};
use serde_json::{Map, Value, json};

use super::Secrets;
use crate::{
    client::{
        request::{optional, patch_params, post_params},
        resource::Detail,
    },
    model::{
        error::{Error, Result},
        json::Json,
        object::ObjectId,
        reason::Reason,
    },
};

const TYPE: &str = "fitout.dev/holds.v1";
const PREFIX: &str = "hold.fitout.dev/";
const HELD: &str = "held";
/// No longer held, and not yet collected. A crash in between then leaks nothing.
const RELEASED: &str = "released";

pub(super) struct Holds<'a> {
    secrets: &'a Secrets,
    id: ObjectId,
    live: Option<Value>,
}

impl<'a> Holds<'a> {
    pub(super) async fn read(secrets: &'a Secrets, name: &str) -> Result<Self> {
        let id = secrets.id(name);
        let live = optional(secrets.hub.call(secrets.resource.get(&id, Detail::Whole)?).await);
        let live = live.map_err(|error| error.about(&id))?;
        match live.as_ref().map(|live| live["type"].text()) {
            None | Some(TYPE) => Ok(Self { secrets, id, live }),
            Some(other) if other.starts_with("fitout.dev/holds.") => {
                Err(Error::stalled(Reason::UNREADABLE_STATE, "it is from a newer release. Upgrade this controller")
                    .about(id))
            }
            Some(_) => {
                let message = "it is needed for this object's state, and is not ours. Give this object another name";
                Err(Error::stalled(Reason::CONFLICT, message).about(id))
            }
        }
    }

    /// Returns whether the hold is new.
    pub(super) async fn add(&mut self, short: &str) -> Result<bool> {
        let is_new = !self.entries().any(|entry| entry == (short, HELD));
        if is_new {
            self.set([short], json!(HELD)).await?;
        }
        Ok(is_new)
    }

    /// Returns all that is released, now or earlier.
    pub(super) async fn release_all_but(&mut self, wanted: &[&str]) -> Result<Vec<String>> {
        let unwanted = || self.entries().filter(|(short, _)| !wanted.contains(short));
        let released: Vec<String> = unwanted().map(|(short, _)| short.to_owned()).collect();
        if unwanted().any(|(_, state)| state == HELD) {
            self.set(released.iter().map(String::as_str), json!(RELEASED)).await?;
        }
        Ok(released)
    }

    pub(super) async fn forget(mut self, released: &[String]) -> Result<()> {
        match &self.live {
            Some(live) if self.entries().count() == released.len() => self.secrets.hub.delete(live).await,
            Some(_) if !released.is_empty() => self.set(released.iter().map(String::as_str), Value::Null).await,
            _ => Ok(()),
        }
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        let labels = self.live.iter().flat_map(|live| live["metadata"]["labels"].entries());
        labels.filter_map(|(key, state)| Some((key.strip_prefix(PREFIX)?, state.text())))
    }

    async fn set(&mut self, shorts: impl IntoIterator<Item = &str>, state: Value) -> Result<()> {
        let labels: Map<_, _> = shorts.into_iter().map(|short| (format!("{PREFIX}{short}"), state.clone())).collect();
        let Secrets { hub, resource, namespace } = self.secrets;
        let request = match &self.live {
            Some(live) => {
                let metadata = json!({"resourceVersion": live["metadata"]["resourceVersion"], "labels": labels});
                resource.patch(&self.id, &patch_params(), &Patch::Merge(&json!({"metadata": metadata})))?
            }
            None => {
                let metadata = json!({"name": self.id.name(), "labels": labels});
                let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": TYPE, "metadata": metadata});
                resource.create(namespace, &post_params(), &secret)?
            }
        };
        match hub.call(request).await {
            Ok(live) => self.live = Some(live),
            Err(error) if error.code() == Some(409) => return Err(Error::superseded()),
            Err(error) => return Err(error.about(&self.id)),
        }
        Ok(())
    }
}

pub(super) async fn is_held(Secrets { hub, resource, namespace }: &Secrets, short: &str) -> Result<bool> {
    let mut params = ListParams::default().labels(&format!("{PREFIX}{short}={HELD}")).limit(1);
    loop {
        let page = hub.call(resource.list(namespace, &params, Detail::Metadata)?).await?;
        // A page may be empty and still not be the last.
        match (page["items"].items(), page["metadata"]["continue"].text()) {
            ([], "") => return Ok(false),
            ([], next) => params.continue_token = Some(next.into()),
            _ => return Ok(true),
        }
    }
}
