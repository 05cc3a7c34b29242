//! What a roll-out keeps in two Secrets beside it, because backups drop status.

use fitout_sdk::{Context, Error, Reason, Result};
use serde::{Deserialize, Serialize};

use crate::{
    blueprint::{Blueprint, Source},
    decision::Progress,
};

const PROGRESS: &str = "progress";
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

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub progress: Progress,
    /// The trace in which the attempt began.
    pub traceparent: Option<String>,
}

pub async fn load_attempt(ctx: &Context) -> Result<Attempt> {
    Ok(ctx.load(PROGRESS).await?.map(|Versioned::One(attempt)| attempt).unwrap_or_default())
}

pub async fn store_attempt(ctx: &Context, attempt: &Attempt) -> Result<()> {
    ctx.store(PROGRESS, &Versioned::One(attempt)).await
}

pub async fn load_good(ctx: &Context) -> Result<Option<Blueprint>> {
    ctx.load(GOOD).await?.map(|Versioned::One(source)| Blueprint::new(source)).transpose()
}

pub async fn store_good(ctx: &Context, good: &Blueprint) -> Result<()> {
    ctx.store(GOOD, &Versioned::One(&good.source)).await
}

/// A revision that could never be rolled back to is not begun.
pub fn check_size(source: &Source) -> Result<()> {
    if serde_json::to_vec(source).is_ok_and(|json| json.len() <= LARGEST_SOURCE) {
        return Ok(());
    }
    let message = "spec.template and spec.overrides are over 1,000 KiB, too much to keep for a rollback. Split them";
    Err(Error::stalled(Reason::LIMIT_EXCEEDED, message))
}
