//! The steps of applying a set: validate, record, apply in stages, prune.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures::{StreamExt, stream};

use super::{
    IN_PARALLEL,
    converge::{Converge, Outcome},
    desired::{Applied, Desired},
    guard,
    inventory::{Inventory, Place, Record, Side},
    plan::{Item, Plan},
    prune, recall,
    site::{Site, Sites},
    stage::Stage,
};
use crate::{Context, Error, Reason, Result, cluster::discovery::Resource};

pub(crate) async fn apply(ctx: &Context, desired: Desired) -> Result<Applied> {
    let plan = Plan::make(ctx, desired).await?;
    if ctx.is_preview() {
        return super::preview::preview(ctx, &plan).await;
    }
    let mut pass = Pass { ctx, sites: Sites::default(), inventory: Inventory::default(), applied: Applied::default() };
    let new = pass.record(&plan).await?;
    ctx.has_planned();
    ctx.fights(super::fight::Fights::forget_old);

    let (mut faults, mut unready) = (Vec::new(), Vec::new());
    for stage in Stage::ALL {
        let repair_only = !faults.is_empty();
        for late in [false, true] {
            let is_due = |item: &&Item| Stage::of(&item.place.id) == stage && Stage::is_late(&item.place.id) == late;
            for (item, outcome) in pass.converge(plan.items.iter().filter(is_due), &new, repair_only).await {
                let result = match outcome {
                    Ok(Outcome::Applied(problem)) => {
                        unready.extend(problem);
                        Ok(())
                    }
                    Ok(Outcome::Withheld) => Err(Error::waiting(Reason::PROGRESSING, "an earlier stage has failed")),
                    Err(error) => {
                        faults.push(error.clone());
                        Err(error)
                    }
                };
                pass.applied.results.insert(item.place.id.clone(), result);
            }
        }
    }
    ctx.set_inventory(&pass.inventory);
    if faults.is_empty() {
        faults.extend(pass.prune(&plan).await.err());
        ctx.set_inventory(&pass.inventory);
    }
    // A fight says more than the unreadiness that it causes.
    unready.sort_by_key(|problem| problem.reason() != Reason::CONTESTED);
    let (pending, problems): (Vec<_>, Vec<_>) =
        plan.problems.into_iter().partition(|p| p.reason() == Reason::PROGRESSING);
    pass.applied.problems = if faults.is_empty() { [problems, unready, pending].concat() } else { problems };
    pass.applied.faults = faults;
    Ok(pass.applied)
}

/// The recorded inventory, rebuilt from the marks if it was lost.
pub(crate) async fn inventory(ctx: &Context) -> Result<Inventory> {
    if let Some(inventory) = ctx.inventory()? {
        return Ok(inventory);
    }
    let mut inventory = Inventory::default();
    recall_all(ctx, &mut Sites::default(), &mut inventory).await?;
    ctx.set_inventory(&inventory);
    Ok(inventory)
}

async fn recall_all(ctx: &Context, sites: &mut Sites, inventory: &mut Inventory) -> Result<()> {
    recall::recall(ctx, sites, inventory, Side::Hub).await?;
    if ctx.real_side(Side::Target) == Side::Target {
        recall::recall(ctx, sites, inventory, Side::Target).await?;
    }
    Ok(())
}

struct Pass<'a> {
    ctx: &'a Context,
    sites: Sites,
    inventory: Inventory,
    applied: Applied,
}

impl Pass<'_> {
    /// Stores old plus new objects before any is written, and returns the new.
    async fn record<'p>(&mut self, plan: &'p Plan) -> Result<HashSet<&'p Place>> {
        let ctx = self.ctx;
        let served = || plan.items.iter().filter_map(|item| Some((&item.place, item.resource.clone()?)));
        for (place, resource) in served().collect::<Vec<_>>() {
            self.sites.start(ctx, place.side, resource).await?;
        }
        self.inventory = inventory(ctx).await?;
        let mut has_gaps = false;
        for (place, resource) in served().collect::<Vec<_>>() {
            let live = self.sites.open(ctx, place.side, resource).await?.tracker().get(&place.id);

            has_gaps |= live.is_some_and(|live| live.is_owned_by(ctx.mark(place.side)))
                && !self.inventory.records.contains_key(place);
        }
        if has_gaps {
            recall_all(ctx, &mut self.sites, &mut self.inventory).await?;
        }
        if plan.items.iter().any(|item| item.place.side == Side::Target) {
            self.bind_to(ctx.target().await?.identity().await?);
        }

        let count = self.inventory.records.keys().filter(|place| self.inventory.is_guarded(place)).count();
        let has_stale = !plan.stale(ctx, &self.inventory).is_empty();
        self.inventory.before =
            has_stale.then(|| self.inventory.before.unwrap_or(u32::try_from(count).unwrap_or(u32::MAX)));
        let places = plan.items.iter().map(|item| &item.place);
        let new: HashSet<&Place> = places.filter(|place| !self.inventory.records.contains_key(place)).collect();
        new.iter().for_each(|place| self.inventory.set(place, Record::Wanted));
        if new.is_empty() {
            ctx.set_inventory(&self.inventory);
        } else {
            ctx.record_inventory(&self.inventory).await?;
        }
        Ok(new)
    }

    /// What is remembered of objects on another cluster says nothing of this one.
    fn bind_to(&mut self, identity: String) {
        if self.inventory.cluster.replace(identity.clone()).is_some_and(|former| former != identity) {
            let records = self.inventory.records.iter_mut();
            records.filter(|(place, _)| place.side == Side::Target).for_each(|(_, record)| *record = Record::Wanted);
        }
    }

    async fn converge<'p>(
        &mut self,
        items: impl Iterator<Item = &'p Item>,
        new: &HashSet<&Place>,
        repair_only: bool,
    ) -> Vec<(&'p Item, Result<Outcome>)> {
        let (ctx, mut work, mut patience) = (self.ctx, Vec::new(), if repair_only { 0 } else { 100 });
        for item in items.collect::<Vec<_>>() {
            let site = self.site(item, &mut patience).await;
            let record = self.inventory.records.get(&item.place).copied().unwrap_or_default();
            let is_new = new.contains(&item.place);
            work.push(async move {
                match site {
                    Ok(site) => {
                        let mut one = Converge { ctx, site: &site, item, record, is_new, repair_only };
                        let outcome = one.run().await;
                        (item, one.record, outcome)
                    }
                    Err(_) if repair_only => (item, record, Ok(Outcome::Withheld)),
                    Err(error) => (item, record, Err(error)),
                }
            });
        }
        let done: Vec<_> = stream::iter(work).buffered(IN_PARALLEL).collect().await;
        done.iter().for_each(|(item, record, _)| self.inventory.set(&item.place, *record));
        done.into_iter().map(|(item, _, outcome)| (item, outcome)).collect()
    }

    async fn site(&mut self, item: &Item, patience: &mut u32) -> Result<Arc<Site>> {
        let resource = match &item.resource {
            Some(resource) => resource.clone(),
            None => self.until_served(&item.place, patience).await?,
        };
        self.sites.open(self.ctx, item.place.side, resource).await
    }

    /// Waits for the kind of a CRD that an earlier stage applied.
    async fn until_served(&self, Place { side, id }: &Place, patience: &mut u32) -> Result<Arc<Resource>> {
        let link = self.ctx.side(*side).await?.link;
        loop {
            if let Some(resource) = link.discovery.find(&link.wire, &id.api_version, &id.kind).await? {
                return Ok(resource);
            }
            let not_yet = || Error::retry(Reason::PROGRESSING, "its CRD is applied but not served yet").about(id);
            *patience = patience.checked_sub(1).ok_or_else(not_yet)?;
            tokio::time::sleep(Duration::from_millis(100)).await;
            link.discovery.forget(id.group());
        }
    }

    async fn prune(&mut self, plan: &Plan) -> Result<()> {
        let (ctx, stale) = (self.ctx, plan.stale(self.ctx, &self.inventory));
        let mut held = prune::find(ctx, &mut self.sites, &stale).await?;
        held.iter_mut().for_each(|held| held.is_spared = plan.depends_on(&held.place));
        prune::find_heirs(ctx, &mut held).await?;

        let doomed = guard::doomed(&self.inventory, &held);
        let total = self.inventory.before.unwrap_or_default() as usize;
        let is_everything =
            !doomed.is_empty() && stale.iter().filter(|place| self.inventory.is_guarded(place)).count() >= total;
        if plan.is_guarded && (is_everything || guard::is_mass_deletion(doomed.len(), total)) {
            guard::require_confirmation(ctx, &self.inventory, &stale, &doomed)?;
        }
        for id in prune::let_go(ctx, &mut self.inventory, &stale, held, false).await? {
            ctx.note(format!("{id} was pruned and is still terminating"));
        }
        self.inventory.before = None;
        Ok(())
    }
}
