//! The Secrets `fitout-content-DIGEST-N` that hold one content.
//!
//! Each part is a fixed range of the bytes, gzipped alone, so that parts from different writers fit together.

use std::io::{Read, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use kube::api::{ListParams, Patch};
use serde_json::{Value, json};

use super::Secrets;
use crate::{
    client::{
        request::{optional, patch_params, post_params},
        resource::Detail,
    },
    model::{
        content::ContentId,
        error::{Error, Result},
        json::Json,
        object::ObjectId,
        reason::Reason,
        secret::{SecretData, SecretValue},
        weight,
    },
    reconcile::context::Context,
};

const TYPE: &str = "fitout.dev/content.v1";
const LABEL: &str = "fitout.dev/content";
const COUNT: &str = "fitout.dev/parts";
const COLLECTING: &str = "fitout.dev/collecting";
const KEY: &str = "part.gz";
/// Fits in a Secret even if it does not compress.
const PART: usize = 1000 << 10;

pub(super) struct Parts<'a> {
    secrets: &'a Secrets,
    short: &'a str,
}

impl<'a> Parts<'a> {
    pub(super) fn of(secrets: &'a Secrets, short: &'a str) -> Self {
        Self { secrets, short }
    }

    /// Writes the parts that are missing. The caller holds the content.
    pub(super) async fn complete(&self, content: &[u8]) -> Result<()> {
        let Secrets { hub, resource, namespace } = self.secrets;
        let (present, count) = (self.claim().await?, content.len().div_ceil(PART).max(1));
        for index in (0..count).filter(|index| !self.is_among(*index, &present)) {
            let id = self.id(index);
            let range = &content[index * PART..content.len().min((index + 1) * PART)];
            let secret = json!({
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": id.name(), "labels": {LABEL: self.short}, "annotations": {COUNT: count.to_string()}},
                "type": TYPE,
                "immutable": true,
                "data": {KEY: SecretValue::new(compress(range)?)},
            });
            match hub.call(resource.create(namespace, &post_params(), &secret)?).await {
                Err(error) if !error.is_already_exists() => return Err(hub.explain(error, true).about(id)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether every part is there, and will stay. The caller holds the content.
    pub(super) async fn claim_all(&self) -> Result<bool> {
        Ok(self.is_all(&self.claim().await?))
    }

    pub(super) async fn are_whole(&self) -> Result<bool> {
        Ok(self.is_all(&self.list().await?))
    }

    pub(super) async fn read(&self, id: &ContentId) -> Result<Option<Vec<u8>>> {
        let (mut content, mut index, mut count) = (Vec::new(), 0, 1);
        while index < count {
            let request = self.secrets.resource.get(&self.id(index), Detail::Whole)?;
            let part = optional(self.secrets.hub.call(request).await).map_err(|error| error.about(self.id(index)))?;
            let Some(part) = part else { return Ok(None) };
            let data = SecretData::of(&part);
            let packed = data.get(KEY).filter(|_| part["type"] == TYPE).ok_or_else(|| self.damaged())?;
            GzDecoder::new(packed.expose()).take(PART as u64).read_to_end(&mut content).map_err(|_| self.damaged())?;
            count = count_in(&part).ok_or_else(|| self.damaged())?;
            index += 1;
            let size = content.len().max((count - 1) * PART);
            self.secrets.hub.reads.reserve_objects(size * weight::TIMES_TEXT).await;
        }
        if ContentId::of(&content) == *id { Ok(Some(content)) } else { Err(self.damaged()) }
    }

    /// Marks the parts for deletion, and returns them as they are then.
    pub(super) async fn mark(&self) -> Result<Vec<Value>> {
        let mut marked = Vec::new();
        for part in self.list().await? {
            marked.extend(self.set_mark(&part, json!("true")).await?);
        }
        Ok(marked)
    }

    /// Deletes the parts as they were marked. A change to one has the reconcile start over, and look for holders again:
    /// it may be a holder's claim, or just somebody's label.
    pub(super) async fn delete(&self, marked: &[Value]) -> Result<()> {
        for part in marked {
            self.secrets.hub.delete(part).await?;
        }
        Ok(())
    }

    /// Takes any collector's marks off, and returns the parts that are still there.
    async fn claim(&self) -> Result<Vec<Value>> {
        let mut present = Vec::new();
        for part in self.list().await? {
            match part.annotation(COLLECTING) {
                Some(_) => present.extend(self.set_mark(&part, Value::Null).await?),
                None => present.push(part),
            }
        }
        Ok(present)
    }

    /// Returns the part without its data, if it still exists.
    async fn set_mark(&self, part: &Value, mark: Value) -> Result<Option<Value>> {
        let id = self.secrets.id(part["metadata"]["name"].text());
        let patch = json!({"metadata": {"annotations": {COLLECTING: mark}}});
        let request = self.secrets.resource.patch(&id, &patch_params(), &Patch::Merge(&patch))?;
        let part = optional(self.secrets.hub.call(request).await).map_err(|error| error.about(id))?;
        Ok(part.map(|part| json!({"apiVersion": "v1", "kind": "Secret", "metadata": part["metadata"]})))
    }

    async fn list(&self) -> Result<Vec<Value>> {
        let Secrets { hub, resource, namespace } = self.secrets;
        let params = ListParams::default().labels(&format!("{LABEL}={}", self.short));
        let list = hub.call(resource.list(namespace, &params, Detail::Metadata)?).await;
        Ok(list.map_err(|error| error.about(self.id(0)))?["items"].items().to_vec())
    }

    fn is_all(&self, parts: &[Value]) -> bool {
        parts.first().and_then(count_in).is_some_and(|count| (0..count).all(|index| self.is_among(index, parts)))
    }

    fn is_among(&self, index: usize, parts: &[Value]) -> bool {
        let id = self.id(index);
        parts.iter().any(|part| part["metadata"]["name"] == id.name())
    }

    fn id(&self, index: usize) -> ObjectId {
        self.secrets.id(&format!("fitout-content-{}-{index}", self.short))
    }

    fn damaged(&self) -> Error {
        let message = format!(
            "it is damaged, or from a newer release. Upgrade this controller, or have it made again: \
             kubectl delete secrets -n {} -l {LABEL}={}",
            self.secrets.namespace, self.short
        );
        Error::stalled(Reason::UNREADABLE_STATE, message).about(self.id(0))
    }
}

fn count_in(part: &Value) -> Option<usize> {
    part.annotation(COUNT)?.parse().ok().filter(|count| (1..=Context::MAX_CONTENT.div_ceil(PART)).contains(count))
}

fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    packed.map_err(|error| Error::retry(Reason::INTERNAL_ERROR, format!("cannot compress content: {error}")))
}
