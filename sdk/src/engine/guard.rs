//! The deletion guard: a large prune waits until the user confirms exactly that set.

use serde_json::json;

use super::{
    inventory::{Inventory, Place},
    prune::Held,
};
use crate::{Context, Error, Reason, Result, checksum, names};

/// Up to this many objects may go unconfirmed, unless they are all there is.
pub(super) const FEW: usize = 10;

/// Whether the deletion guard holds a change that deletes `going` objects of the `total` there were.
pub fn is_mass_deletion(going: usize, total: usize) -> bool {
    going > 0 && (going >= total || (going > FEW && going * 2 > total))
}

pub(super) fn doomed<'a>(inventory: &Inventory, held: &'a [Held]) -> Vec<&'a Place> {
    held.iter().filter(|held| held.is_doomed() && inventory.is_guarded(&held.place)).map(|held| &held.place).collect()
}

/// The token covers all that is `stale`, not only what is still there, so that it outlasts a crash in mid-prune.
/// Its digests cover the UIDs, so that it does not confirm the same names another time.
pub(super) fn require_confirmation(
    ctx: &Context,
    inventory: &Inventory,
    stale: &[Place],
    doomed: &[&Place],
) -> Result<()> {
    const LISTED: usize = 20;
    let entry = |place: &Place| {
        let fields = inventory.records.get(place).and_then(|record| record.fields());
        json!([place.id.group(), place.id.to_string(), fields.map(|fields| fields.to_string())])
    };
    let token = checksum(&stale.iter().map(entry).collect());
    if ctx.annotation(names::CONFIRM_PRUNE) == Some(&token) {
        return Ok(());
    }
    let mut list = doomed.iter().take(LISTED).map(|place| place.id.to_string()).collect::<Vec<_>>().join(", ");
    if doomed.len() > LISTED {
        list += &format!(" and {} more", doomed.len() - LISTED);
    }
    let (owner, api) = (ctx.id(), &ctx.kind().resource.api);
    let message = format!(
        "this would delete {list}. If that is meant, run: kubectl annotate --overwrite -n {} {}.{} {} {}={token}",
        owner.namespace,
        api.plural,
        api.group,
        owner.name,
        names::CONFIRM_PRUNE,
    );
    Err(Error::stalled(Reason::PRUNE_HELD, message))
}
