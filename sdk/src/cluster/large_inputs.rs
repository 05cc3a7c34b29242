//! Large inputs are counted against the budget, and are sent and held once for all who read them at the same time.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::{handle::Cluster, read_log::LargeInput};
use crate::{
    client::{
        request::optional,
        resource::{Detail, Resource},
    },
    model::{error::Result, object::ObjectId},
};

const LARGE: usize = 32 << 10;
/// As it was sent, parsed, decoded, and once more to mask its values.
const COPIES: usize = 4;
/// Their size is not known until they have arrived.
const UNKNOWN_AT_ONCE: usize = 16;

struct LargeInputs {
    by_path: Mutex<HashMap<String, Weak<LargeInput>>>,
    downloads: Semaphore,
}

impl Default for LargeInputs {
    fn default() -> Self {
        Self { by_path: Mutex::default(), downloads: Semaphore::new(UNKNOWN_AT_ONCE) }
    }
}

#[derive(Deserialize, PartialEq)]
struct Versioned {
    metadata: Version,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Version {
    uid: String,
    resource_version: String,
}

fn is_same_version(one: &[u8], other: &[u8]) -> bool {
    let [one, other] = [one, other].map(|json| serde_json::from_slice::<Versioned>(json).ok());
    one.is_some() && one == other
}

impl Cluster {
    /// An object as the server has it now. The server is always asked, and as this handle's account.
    pub(super) async fn download(&self, resource: &Resource, id: &ObjectId) -> Result<Option<Bytes>> {
        let fetch = async |request| optional(self.server.transport.fetch(request, self.user.as_deref()).await);
        let request = resource.get(id, Detail::Whole)?;
        if !(self.reads.share.is_some() && self.is_hub() && (id.is_secret() || id.is("", "ConfigMap"))) {
            return fetch(request).await;
        }
        let (inputs, path) = (self.server.attachment::<LargeInputs>(), request.uri().path().to_owned());
        let _turn = inputs.downloads.acquire().await;
        let held = inputs.by_path.lock().get(&path).and_then(Weak::upgrade);
        if let Some(held) = held {
            self.reads.reserve_input(&path, held.0.len() * COPIES).await;
            let Some(metadata) = fetch(resource.get(id, Detail::Metadata)?).await? else { return Ok(None) };
            if is_same_version(&metadata, &held.0) {
                return Ok(Some(self.reads.hold(held)));
            }
        }
        let body = fetch(request).await?;
        let Some(large) = body.clone().filter(|body| body.len() >= LARGE) else { return Ok(body) };
        self.reads.reserve_input(&path, large.len() * COPIES).await;
        let input = Arc::new(LargeInput(large));
        let mut by_path = inputs.by_path.lock();
        by_path.retain(|_, input| input.strong_count() > 0);
        by_path.insert(path, Arc::downgrade(&input));
        Ok(Some(self.reads.hold(input)))
    }
}
