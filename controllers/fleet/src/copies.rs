//! Immutable copies of the Secrets and ConfigMaps that hold content. Children name these, so an edit reaches none.

use std::{collections::BTreeMap, sync::Arc};

use fitout_sdk::{Context, Error, ObjectId, Projection, Reason, Result, checksum, names};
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

/// What is kept of each Secret or ConfigMap in the namespace.
#[derive(PartialEq)]
struct Stamp {
    resource_version: Value,
    owner: Value,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Stamps;

impl Projection for Stamps {
    type Kept = Stamp;

    const ONLY_METADATA: bool = true;

    fn project(&self, object: &Value) -> Stamp {
        let metadata = &object["metadata"];
        let owner = metadata["annotations"][names::OWNER].clone();
        Stamp { resource_version: metadata["resourceVersion"].clone(), owner }
    }
}

async fn stamp(ctx: &Context, input: &Input) -> Result<Option<Arc<Stamp>>> {
    ctx.hub().cache(Stamps, "v1", input.kind, ctx.id().namespace()).await?.get(&input.name).await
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

    /// Asks the server whether each input is as it was last seen. One that is not is read by the next look.
    pub async fn confirm(&mut self, ctx: &Context) -> Result<bool> {
        let mut reads = Vec::new();
        for (input, (known, _)) in &self.0 {
            reads.push(async move {
                let live = ctx.hub().peek(&input.id(ctx)).await?.unwrap_or_default();
                Ok::<_, Error>((live["metadata"]["resourceVersion"] != *known).then(|| input.clone()))
            });
        }
        let answers: Vec<_> = stream::iter(reads).buffered(IN_PARALLEL).try_collect().await?;
        let changed = Vec::from_iter(answers.into_iter().flatten());
        self.0.retain(|input, _| !changed.contains(input));
        if !changed.is_empty() {
            ctx.hub().forget_answers();
        }
        Ok(changed.is_empty())
    }

    async fn look_at(&self, ctx: &Context, input: &Input) -> Result<Option<Sighting>> {
        let (hub, id) = (ctx.hub(), input.id(ctx));
        let Some(seen) = stamp(ctx, input).await? else { return Ok(None) };
        let (resource_version, digest) = match self.0.get(input) {
            Some(known) if known.0 == seen.resource_version => known.clone(),
            _ => {
                let Some(object) = hub.get_json(&id).await? else { return Ok(None) };
                (object["metadata"]["resourceVersion"].clone(), checksum(&content(&id, object)))
            }
        };
        let copy = stamp(ctx, &copy_of(ctx, input, &digest)).await?;
        Ok(Some(Sighting {
            resource_version,
            digest,
            is_copied: copy.is_some_and(|copy| copy.owner == ctx.owner_mark()),
        }))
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
