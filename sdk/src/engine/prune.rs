//! Lets go of objects: hands them over, releases them or deletes them, and only ever those with our mark.

use std::{collections::HashMap, sync::Arc};

use futures::{StreamExt, stream};
use serde_json::json;

use super::{
    IN_PARALLEL,
    inventory::{Inventory, Place, Record},
    mark::{self, Mark},
    site::{Site, Sites},
    stage::Stage,
    tracker::Live,
};
use crate::{Context, Error, ObjectId, Reason, Result};

const ATTEMPTS: usize = 6;

/// An object to let go of that exists and carries our mark.
pub(super) struct Held {
    pub(super) place: Place,
    site: Arc<Site>,
    live: Live,
    /// The sibling that waits for it.
    heir: Option<Mark>,
    /// It stays, whatever its annotations say.
    pub(super) is_spared: bool,
}

impl Held {
    pub(super) fn is_doomed(&self) -> bool {
        self.heir.is_none() && !self.is_spared && !self.live.state.is_deleting && !is_kept(&self.place.id, &self.live)
    }

    /// Returns whether it is still terminating.
    async fn let_go(&mut self) -> Result<bool> {
        let id = &self.place.id;
        for _ in 0..ATTEMPTS {
            let done = match &self.heir {
                _ if self.is_doomed() => self.site.delete(id, &self.live).await.map(|is_gone| !is_gone),
                _ if self.live.state.is_deleting && !self.is_spared => Ok(true),
                Some(heir) => {
                    let mut patch = json!({});
                    heir.stamp(&mut patch, None);
                    self.site.patch(id, &self.live, patch).await.map(|_| false)
                }
                None => self.site.patch(id, &self.live, mark::removal()).await.map(|_| false),
            };
            if !done.as_ref().is_err_and(|error| matches!(error.code(), Some(404 | 409))) {
                return done;
            }
            match self.site.fetch(id).await?.filter(|(live, _)| live.is_owned_by(&self.site.mark)) {
                Some((live, _)) => self.live = live,
                None => return Ok(false),
            }
        }
        Err(Error::retry(Reason::API_ERROR, "it changed each time that it was about to be removed"))
    }
}

pub(super) fn is_kept(id: &ObjectId, live: &Live) -> bool {
    live.state.keep.unwrap_or(id.is_namespace() || id.is_crd())
}

/// Those of the places where an object of ours stands.
pub(super) async fn find(ctx: &Context, sites: &mut Sites, places: &[Place]) -> Result<Vec<Held>> {
    let mut searches = Vec::new();
    for place in places {
        let Some(site) = sites.of_recorded(ctx, place).await? else { continue };
        searches.push(async move {
            // Absence in the cache proves nothing, and would leak the object.
            let live = match site.tracker().get(&place.id).filter(|live| live.is_owned_by(ctx.mark(place.side))) {
                Some(live) => Some(live),
                None => site.fetch(&place.id).await.map_err(|error| error.about(&place.id))?.map(|(live, _)| live),
            };
            let held = |live| Held { place: place.clone(), site, live, heir: None, is_spared: false };
            Ok::<_, Error>(live.filter(|live| live.is_owned_by(ctx.mark(place.side))).map(held))
        });
    }
    let found: Vec<_> = stream::iter(searches).buffered(IN_PARALLEL).collect().await;
    found.into_iter().filter_map(Result::transpose).collect()
}

pub(super) async fn find_heirs(ctx: &Context, held: &mut [Held]) -> Result<()> {
    if held.iter().any(|held| !held.is_spared && !held.live.state.is_deleting) {
        let heirs: HashMap<Place, Mark> = ctx.waiting_siblings().await?;
        held.iter_mut().filter(|held| !held.is_spared).for_each(|held| held.heir = heirs.get(&held.place).cloned());
    }
    Ok(())
}

/// Lets go in reverse stage order, narrows the inventory, and returns the objects that are still terminating.
///
/// When `patient`, a stage is gone before the next is touched. After an error the inventory is as it was.
pub(super) async fn let_go(
    ctx: &Context,
    inventory: &mut Inventory,
    stale: &[Place],
    mut held: Vec<Held>,
    patient: bool,
) -> Result<Vec<ObjectId>> {
    if held.iter().any(|held| !held.live.state.is_deleting) {
        ctx.confirm_current().await?;
    }
    let doomed: Vec<String> =
        held.iter().filter(|held| held.is_doomed()).map(|held| held.place.id.to_string()).collect();
    let mut terminating = Vec::new();
    for stage in Stage::ALL.into_iter().rev() {
        let removals = held.extract_if(.., |held| Stage::of(&held.place.id) == stage).map(|mut held| async move {
            let is_terminating = held.let_go().await.map_err(|error| error.about(&held.place.id))?;
            Ok::<_, Error>(is_terminating.then_some(held.place))
        });
        let results: Vec<_> = stream::iter(removals.collect::<Vec<_>>()).buffered(IN_PARALLEL).collect().await;
        Error::gravest(results.iter().filter_map(|result| result.clone().err())).map_or(Ok(()), Err)?;
        terminating.extend(results.into_iter().flatten().flatten());
        if patient && !terminating.is_empty() {
            return Ok(terminating.into_iter().map(|place| place.id).collect());
        }
    }
    if !patient && !doomed.is_empty() {
        ctx.event(Reason::PRUNED, format!("deleted {}", doomed.join(", ")));
    }
    for place in stale {
        inventory.records.remove(place);
    }
    terminating.iter().for_each(|place| inventory.set(place, Record::Wanted));
    Ok(terminating.into_iter().map(|place| place.id).collect())
}
