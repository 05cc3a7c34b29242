//! Removes all that a deleted owner has applied, from its inventory alone.

use super::{
    guard,
    inventory::{Inventory, Place, Side},
    prune, recall,
    site::Sites,
};
use crate::{Context, DeletionPolicy, Error, Reason, Result};

pub(crate) async fn clean_up(ctx: &Context) -> Result<()> {
    let is_orphaned = ctx.lifecycle().deletion_policy == DeletionPolicy::Orphan;
    let (is_lost, mut inventory) = ctx.inventory()?.map_or((true, Inventory::default()), |recorded| (false, recorded));
    let mut sides = vec![Side::Hub];
    if ctx.real_side(Side::Target) == Side::Target {
        sides.push(Side::Target);
    }
    let (mut sites, mut doomed_sides) = (Sites::default(), Vec::new());
    for side in sides {
        let has_objects = is_lost || !on(&inventory, &[side]).is_empty();
        if is_orphaned || (side == Side::Target && has_objects && ctx.is_target_abandoned().await?) {
            orphan(ctx, &mut inventory, side, is_lost).await?;
            continue;
        }
        if is_lost {
            recall::recall(ctx, &mut sites, &mut inventory, side).await?;
        }
        doomed_sides.push(side);
    }
    ctx.set_inventory(&inventory);

    let stale = on(&inventory, &doomed_sides);
    let mut held = prune::find(ctx, &mut sites, &stale).await?;
    prune::find_heirs(ctx, &mut held).await?;
    let doomed = guard::doomed(&inventory, &held);
    if ctx.kind().guards_deletion && doomed.len() > guard::FEW {
        guard::require_confirmation(ctx, &inventory, &stale, &doomed)?;
    }
    let terminating = prune::let_go(ctx, &mut inventory, &stale, held, true).await?;
    let waits = terminating.iter().map(|id| Error::waiting(Reason::DELETING, format!("{id} is still terminating")));
    Error::gravest(waits).map_or(Ok(()), |waiting| Err(waiting.remedy("If that lasts, look at its finalizers")))
}

fn on(inventory: &Inventory, sides: &[Side]) -> Vec<Place> {
    inventory.records.keys().filter(|place| sides.contains(&place.side)).cloned().collect()
}

/// Takes our marks off. A cluster that is out of reach keeps them, for this is how it is given up.
async fn orphan(ctx: &Context, inventory: &mut Inventory, side: Side, is_lost: bool) -> Result<()> {
    let mut sites = Sites::default();
    let released = async {
        if is_lost {
            recall::recall(ctx, &mut sites, inventory, side).await?;
        }
        let places = on(inventory, &[side]);
        let mut held = prune::find(ctx, &mut sites, &places).await?;
        held.iter_mut().for_each(|held| held.is_spared = true);
        prune::let_go(ctx, inventory, &places, held, true).await
    };
    let is_out_of_reach =
        |error: &Error| error.is_stalled() || (side == Side::Target && error.reason() == Reason::CLUSTER_UNREACHABLE);
    match released.await {
        Err(error) if is_out_of_reach(&error) => {
            tracing::warn!(error = ctx.scrub(&error.to_string()), "orphaned objects keep their owner marks");
            inventory.records.retain(|place, _| place.side != side);
            Ok(())
        }
        released => released.map(drop),
    }
}
