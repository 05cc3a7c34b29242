//! What a roll-out keeps in Secrets beside it, because backups drop status.

use fitout_sdk::{Context, Error, ObjectId, Reason, Result};
use serde::{Deserialize, Serialize};

use crate::{
    blueprint::{Blueprint, Source},
    catalog::{Catalog, revision_of},
    copies::copy_of,
    decision::Progress,
    references::Input,
};

const PROGRESS: &str = "progress";
const CATALOG: &str = "revisions";
/// Where version 1 of the progress has its good template.
const GOOD: &str = "good";
/// A Secret holds 1 MiB.
const LARGEST_SOURCE: usize = 1000 << 10;

/// Any other version fails to load, which the SDK reports.
#[derive(Serialize, Deserialize)]
#[serde(tag = "version", content = "state")]
enum Versioned<T> {
    #[serde(rename = "1")]
    One(T),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "version", content = "state")]
enum VersionedAttempt<T> {
    #[serde(rename = "1")]
    WithoutHistory(T),
    #[serde(rename = "2")]
    Two(T),
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub progress: Progress,
    /// The trace in which the attempt began.
    pub traceparent: Option<String>,
}

/// The state as a reconcile found it.
pub struct Stored {
    pub attempt: Attempt,
    pub catalog: Catalog,
    /// False while the hub has version 1, or nothing. That is rewritten only with a change, so an upgrade writes nothing.
    is_current: bool,
    first_good: Option<Source>,
}

impl Stored {
    pub async fn load(ctx: &Context, wanted: &Blueprint) -> Result<Self> {
        let attempt: Option<VersionedAttempt<Attempt>> = ctx.load(PROGRESS).await?;
        let mut catalog: Catalog = ctx.load(CATALOG).await?.map(|Versioned::One(it)| it).unwrap_or_default();
        let mut attempt = match attempt {
            Some(VersionedAttempt::Two(attempt)) => {
                return Ok(Self { attempt, catalog, is_current: true, first_good: None });
            }
            Some(VersionedAttempt::WithoutHistory(attempt)) => attempt,
            None => Attempt::default(),
        };
        let good = load_template(ctx, GOOD).await?;
        attempt.progress.begin_history(good.as_ref().map(|good| revision_of(&good.digest)).as_ref());
        let begun = Some(wanted).filter(|wanted| revision_of(&wanted.digest) == attempt.progress.revision);
        good.iter().chain(begun).for_each(|known| catalog.add_unpinned(&known.digest));
        Ok(Self { attempt, catalog, is_current: false, first_good: good.map(|good| good.source) })
    }

    /// The template with this digest, unless its Secret was lost.
    pub async fn template(&self, ctx: &Context, digest: &str) -> Result<Option<Blueprint>> {
        match self.first_good.clone().map(Blueprint::new).transpose()? {
            Some(good) if good.digest == digest => Ok(Some(good)),
            _ => load_template(ctx, &template_name(digest)).await,
        }
    }

    /// Stores what has changed, each part before that which refers to it.
    pub async fn save(&self, ctx: &Context, wanted: &Blueprint, catalog: &Catalog, attempt: &Attempt) -> Result<()> {
        let (has_new_catalog, has_new_attempt) = (*catalog != self.catalog, *attempt != self.attempt);
        if !(self.is_current || has_new_catalog || has_new_attempt) {
            return Ok(());
        }
        let first_good = self.first_good.clone().map(Blueprint::new).transpose()?;
        for Blueprint { digest, source, .. } in first_good.iter().chain([wanted]) {
            let stored = ctx.hub().get_metadata(&template_id(ctx, digest)).await?;
            if !stored.is_some_and(|stored| ctx.owns(&stored)) {
                ctx.store(&template_name(digest), &Versioned::One(source)).await?;
            }
        }
        if has_new_catalog || !self.is_current {
            ctx.store(CATALOG, &Versioned::One(catalog)).await?;
        }
        if has_new_attempt || !self.is_current {
            ctx.store(PROGRESS, &VersionedAttempt::Two(attempt)).await?;
        }
        ctx.keep_state(catalog.entries().map(|entry| template_id(ctx, &entry.template)).collect()).await
    }
}

/// Keeps the copies that a revision in the catalog needs, and those that a child still names. The others are pruned.
pub async fn keep_copies(ctx: &Context, catalog: &Catalog, named: &[Input]) -> Result<()> {
    let pinned = catalog.entries().flat_map(|entry| &entry.pins.inputs);
    let copies = pinned.filter_map(|(key, digest)| Some(copy_of(ctx, &Input::from_key(key)?, digest)));
    ctx.keep_state(copies.chain(named.iter().cloned()).map(|copy| copy.id(ctx)).collect()).await
}

async fn load_template(ctx: &Context, name: &str) -> Result<Option<Blueprint>> {
    ctx.load(name).await?.map(|Versioned::One(source)| Blueprint::new(source)).transpose()
}

fn template_name(digest: &str) -> String {
    format!("template-{digest}")
}

fn template_id(ctx: &Context, digest: &str) -> ObjectId {
    ObjectId::new("v1", "Secret", ctx.id().namespace(), &ctx.state_name(&template_name(digest)))
}

/// A revision that could never be rolled back to is not begun.
pub fn check_size(source: &Source) -> Result<()> {
    if serde_json::to_vec(source).is_ok_and(|json| json.len() <= LARGEST_SOURCE) {
        return Ok(());
    }
    let message = "spec.template and spec.overrides are over 1,000 KiB, too much to keep for a rollback. Split them";
    Err(Error::stalled(Reason::LIMIT_EXCEEDED, message))
}
