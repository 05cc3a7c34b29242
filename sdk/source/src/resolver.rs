//! Tells a roll-out what a source holds, so that the whole fleet gets the same.

use fitout_sdk::{Context, Error, Reason, Resolved, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{fetched::Fetched, sources::Sources, spec::Source};

const STATE: &str = "source";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct State {
    version: u32,
    /// The newest commit.
    seen: Fetched,
    /// The first commit with the same content.
    published: Fetched,
}

impl Sources {
    /// All that an object with `fitout.dev/resolve-only` does: it keeps `status.resolved` up to date.
    ///
    /// While the source fails, that field stays as it was, and the error is returned.
    pub async fn resolve(&self, ctx: &Context, source: &Source) -> Result<()> {
        let before: Option<State> = ctx.load(STATE).await?;
        if before.as_ref().is_some_and(|state| state.version != VERSION) {
            return Err(Error::stalled(Reason::UNREADABLE_STATE, "a newer release stored it. Upgrade this controller"));
        }
        before.iter().for_each(|state| publish(ctx, &state.published));

        let seen = self.fetch(ctx, source, before.as_ref().map(|state| &state.seen)).await?;
        let is_same = |earlier: &Fetched| earlier.content == seen.content && earlier.source == seen.source;
        let published = before.map(|state| state.published).filter(is_same).unwrap_or_else(|| seen.clone());
        if !ctx.hold_content(&published.content).await? {
            self.recover(ctx, source.origin()?, &seen).await?;
        }
        let state = State { version: VERSION, seen, published };
        ctx.store(STATE, &state).await?;
        publish(ctx, &state.published);
        ctx.hold_only(&[state.published.content]).await
    }
}

fn publish(ctx: &Context, fetched: &Fetched) {
    let resolved = Resolved {
        patch: json!({"pinned": fetched}),
        content: vec![fetched.content.clone()],
        version: fetched.version.clone(),
    };
    ctx.set_status(&json!({"resolved": resolved}));
}
