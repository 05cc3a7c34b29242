//! Immutable copies of the Secrets and ConfigMaps that hold content. Children name these, so an edit reaches none.

use std::collections::BTreeMap;

use fitout_sdk::{Context, Error, ObjectId, Reason, Result, checksum};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::references::Input;

const IN_PARALLEL: usize = 8;
const PREFIX: &str = "input-";

/// The digest of each input at the resource version last seen, so that content is read only when it has changed.
#[derive(Default)]
pub struct Digests(BTreeMap<Input, (Value, String)>);

/// An input as it is now.
struct Sighting {
    resource_version: Value,
    digest: String,
    is_copied: bool,
}

pub fn copy_of(ctx: &Context, input: &Input, digest: &str) -> Input {
    Input { kind: input.kind, name: ctx.state_name(&format!("{PREFIX}{digest}")) }
}

pub fn is_copy(ctx: &Context, input: &Input) -> bool {
    input.name.starts_with(&ctx.state_name(PREFIX))
}

impl Digests {
    /// The digest of each input that exists. Afterwards each has its copy; a preview puts those in `unstored`.
    pub async fn copy(
        &mut self,
        ctx: &Context,
        inputs: Vec<Input>,
        unstored: &mut Vec<Value>,
    ) -> Result<BTreeMap<String, String>> {
        let looks = Vec::from_iter(inputs.iter().map(|input| self.look_at(ctx, input)));
        let sightings: Vec<_> = stream::iter(looks).buffered(IN_PARALLEL).try_collect().await?;
        let mut digests = BTreeMap::new();
        for (input, sighting) in inputs.into_iter().zip(sightings) {
            let Some(Sighting { resource_version, digest, is_copied }) = sighting else { continue };
            if !is_copied {
                let copy = make_copy(ctx, &input, &digest).await?;
                unstored.extend(ctx.is_preview().then(|| copy.clone()));
                ctx.store_object(copy).await?;
            }
            digests.insert(input.key(), digest.clone());
            self.0.insert(input, (resource_version, digest));
        }
        Ok(digests)
    }

    async fn look_at(&self, ctx: &Context, input: &Input) -> Result<Option<Sighting>> {
        let (hub, id) = (ctx.hub(), input.id(ctx));
        let Some(object) = hub.get_metadata(&id).await? else { return Ok(None) };
        let (resource_version, digest) = match self.0.get(input) {
            Some(known) if known.0 == object["metadata"]["resourceVersion"] => known.clone(),
            _ => {
                let Some(object) = hub.get_json(&id).await? else { return Ok(None) };
                (object["metadata"]["resourceVersion"].clone(), checksum(&content(&id, object)))
            }
        };
        let copy = hub.get_metadata(&copy_of(ctx, input, &digest).id(ctx)).await?;
        Ok(Some(Sighting { resource_version, digest, is_copied: copy.is_some_and(|copy| ctx.owns(&copy)) }))
    }
}

async fn make_copy(ctx: &Context, input: &Input, digest: &str) -> Result<Value> {
    let id = input.id(ctx);
    let mut copy = content(&id, ctx.hub().get_json(&id).await?.unwrap_or_default());
    if checksum(&copy) != digest {
        return Err(Error::retry(Reason::PROGRESSING, format!("{id} changed while it was being copied")));
    }
    copy["metadata"] = json!({"namespace": id.namespace(), "name": copy_of(ctx, input, digest).name});
    copy["immutable"] = json!(true);
    Ok(copy)
}

/// The object without its metadata, so that equal content has one copy whatever its name.
fn content(id: &ObjectId, mut object: Value) -> Value {
    let mut content = json!({"apiVersion": "v1", "kind": id.kind()});
    for field in ["data", "binaryData"] {
        if object[field].as_object().is_some_and(|data| !data.is_empty()) {
            content[field] = object[field].take();
        }
    }
    content
}
