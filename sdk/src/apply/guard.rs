//! The deletion guard: a deletion that may be a slip waits until the user confirms exactly that set.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{decide::Decision, desired::BEFORE_DELETION, engine::Owner, prune::Leaving, validate::ValidSet};
use crate::{
    api::inventory::{Age, Inventory, InventoryKey},
    model::{
        digest::checksum,
        error::{Error, Result},
        names,
        reason::Reason,
    },
};

/// Up to this many objects may go unconfirmed, unless they are all there is.
const FEW: usize = 10;
/// A change that has stood this long has settled, healthy or not.
const PROBATION: SignedDuration = SignedDuration::from_hours(1);

/// What a change does to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is still wanted.
    Stays,
    /// It is no longer wanted, and is kept, handed over or already gone.
    Leaves,
    /// It is deleted.
    Deleted,
}

/// Whether a change to these objects has to be confirmed. Sets, roll-outs, regions and Vault policies all ask this.
///
/// It is held if it removes all of them, or deletes more than 10 and more than half. What the change itself added does
/// not dilute that, and taking back what has not settled does not count.
///
/// ```
/// use fitout_sdk::{Age, Fate, needs_confirmation};
///
/// assert!(needs_confirmation([(Age::Settled, Fate::Deleted), (Age::Unsettled, Fate::Stays)]));
/// assert!(!needs_confirmation([(Age::Settled, Fate::Stays), (Age::Unsettled, Fate::Deleted)]));
/// ```
pub fn needs_confirmation(objects: impl IntoIterator<Item = (Age, Fate)>) -> bool {
    let objects = Vec::from_iter(objects);
    let fates =
        |ages: &[Age]| Vec::from_iter(objects.iter().filter(|(age, _)| ages.contains(age)).map(|(_, fate)| *fate));
    let settled = fates(&[Age::Settled]);
    let is_undo = !settled.is_empty() && !fates(&[Age::Unproven, Age::Unsettled]).contains(&Fate::Stays);
    if is_undo {
        return is_mass_deletion(&settled);
    }
    is_mass_deletion(&fates(&[Age::Settled, Age::Unproven]))
        || is_mass_deletion(&fates(&[Age::Settled, Age::Unproven, Age::Unsettled]))
}

fn is_mass_deletion(fates: &[Fate]) -> bool {
    let deleted = fates.iter().filter(|fate| **fate == Fate::Deleted).count();
    deleted > 0 && (!fates.contains(&Fate::Stays) || (deleted > FEW && deleted * 2 > fates.len()))
}

/// Lets earlier changes come of age, before the next one is recorded.
pub(super) fn age(inventory: &mut Inventory, now: Timestamp) {
    if inventory.unproven_since.take_if(|since| now.duration_since(*since) >= PROBATION).is_some() {
        inventory.ages.retain(|_, age| *age != Age::Unproven);
    }
    // A set that has never been applied in full may still have been running for long.
    if !has_settled(inventory) {
        inventory.ages.retain(|key, _| inventory.records.get(key).is_none_or(|record| record.fields().is_none()));
    }
}

/// Notes that a set has been applied and pruned in full.
pub(super) fn settle(inventory: &mut Inventory, set: &ValidSet, is_healthy: bool, now: Timestamp) {
    if is_healthy || !has_settled(inventory) {
        inventory.ages.clear();
    }
    inventory.ages.values_mut().for_each(|age| *age = Age::Unproven);
    inventory.unproven_since = inventory.unproven_since.or(Some(now)).filter(|_| !inventory.ages.is_empty());
    inventory.empty_inputs.clone_from(&set.empty_inputs);
    inventory.before = None;
}

fn has_settled(inventory: &Inventory) -> bool {
    inventory.records.keys().any(|key| inventory.is_guarded(key) && inventory.age(key) == Age::Settled)
}

/// The objects that have to say on the cluster that they came with a change which may be held. Otherwise an inventory
/// that is rebuilt after a restore would count them, and release the deletions.
pub(super) fn to_mark_unsettled<'s>(
    owner: &Owner,
    inventory: &Inventory,
    set: &'s ValidSet,
) -> HashSet<&'s InventoryKey> {
    let stale = set.stale(owner, inventory);
    if owner.directions.skips_guard || !(set.is_guarded && is_held(inventory, &stale, &Vec::from_iter(&stale))) {
        return HashSet::new();
    }
    set.objects.iter().map(|object| &object.key).filter(|key| inventory.age(key) == Age::Unsettled).collect()
}

fn is_held(inventory: &Inventory, stale: &[InventoryKey], doomed: &[&InventoryKey]) -> bool {
    let (stale, doomed) = (HashSet::<_>::from_iter(stale), HashSet::<_>::from_iter(doomed.iter().copied()));
    let fate = |key: &InventoryKey| match (stale.contains(key), doomed.contains(key)) {
        (_, true) => Fate::Deleted,
        (true, false) => Fate::Leaves,
        // A Namespace that has been emptied is no survivor.
        (false, false) if key.id.is_namespace() => Fate::Leaves,
        (false, false) => Fate::Stays,
    };
    let guarded = Vec::from_iter(inventory.records.keys().filter(|key| inventory.is_guarded(key)));
    let mut objects = Vec::from_iter(guarded.iter().map(|key| (inventory.age(key), fate(key))));
    if let Some(settled) = inventory.before {
        let added = objects.len().saturating_sub(settled as usize);
        objects
            .iter_mut()
            .filter(|(_, fate)| *fate == Fate::Stays)
            .take(added)
            .for_each(|(age, _)| *age = Age::Unsettled);
    }
    let namespaced = guarded.iter().zip(&objects).filter(|(key, _)| !key.id.namespace().is_empty());
    is_emptied(&Vec::from_iter(namespaced.map(|(_, object)| *object))) || needs_confirmation(objects)
}

/// Whether nothing stays of these objects but what the change itself added. A ClusterRole or a CRD outlasts a mistyped
/// namespace, and so says nothing of the rest.
fn is_emptied(objects: &[(Age, Fate)]) -> bool {
    objects.contains(&(Age::Settled, Fate::Deleted))
        && !objects.iter().any(|(age, fate)| *fate == Fate::Stays && *age != Age::Unsettled)
}

/// Objects that are about to leave, for the guard to judge.
pub(super) struct Proposal<'a> {
    pub(super) stale: &'a [InventoryKey],
    pub(super) leaving: &'a [Leaving],
    pub(super) threshold: Threshold,
    /// Reasons to hold any deletion at all.
    pub(super) doubts: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Threshold {
    None,
    /// For a change of a set.
    Share,
    /// For an owner that is deleted, which removes everything by its nature.
    Count,
}

/// Why a deletion with these doubts, which may be none, is held.
pub(super) fn cause(doubts: &[String]) -> String {
    const NAMED: usize = 3;
    match doubts {
        [] => format!("it would delete the whole set, all its namespaced objects, or more than {FEW} objects"),
        _ => doubts[..doubts.len().min(NAMED)].join("; "),
    }
}

/// The token covers all that is `stale`, not only what is still there, so that it outlasts a crash in mid-prune.
/// Its digests cover the UIDs, so that it does not confirm the same names another time.
pub(super) fn check(owner: &Owner, inventory: &mut Inventory, proposal: Proposal) -> Result<()> {
    const LISTED: usize = 20;
    inventory.held.clear();
    inventory.held_token = None;
    let Proposal { stale, leaving, threshold, doubts } = proposal;
    let is_asked_for = |key: &&InventoryKey| inventory.is_guarded(key) && inventory.step(key) != BEFORE_DELETION;
    let doomed = leaving.iter().filter(|leaving| leaving.decision() == Decision::Delete);
    let doomed: Vec<_> = doomed.map(|leaving| &leaving.key).filter(is_asked_for).collect();
    let is_too_much = match threshold {
        _ if doomed.is_empty() => return Ok(()),
        Threshold::None => false,
        Threshold::Share => is_held(inventory, stale, &doomed),
        Threshold::Count => doomed.len() > FEW,
    };
    let entry = |key: &InventoryKey| {
        let fields = inventory.record(key).fields().map(|fields| fields.to_string());
        json!([key.id.group(), key.id.to_string(), fields])
    };
    let token = checksum(&stale.iter().filter(|key| inventory.step(key) != BEFORE_DELETION).map(entry).collect());
    if (!is_too_much && doubts.is_empty()) || owner.confirmation == Some(&token) {
        return Ok(());
    }
    let mut list = doomed.iter().take(LISTED).map(|key| key.id.to_string()).collect::<Vec<_>>().join(", ");
    if doomed.len() > LISTED {
        list += &format!(" and {} more", doomed.len() - LISTED);
    }
    let because: String = doubts.iter().take(LISTED).map(|doubt| format!("{doubt}; ")).collect();
    let (command, annotate) = (owner.confirm(), owner.annotate(names::CONFIRM_PRUNE, &token));
    inventory.held = doomed.into_iter().cloned().collect();
    inventory.held_token = Some(token);
    Err(Error::stalled(
        Reason::PRUNE_HELD,
        format!("{because}this would delete {list}. If that is meant, run: {command}. Or: {annotate}"),
    ))
}

#[cfg(test)]
mod tests {
    use super::{
        Age::{Settled, Unproven, Unsettled},
        Fate::{Deleted, Leaves, Stays},
        *,
    };

    #[test]
    fn a_change_is_judged_against_what_has_settled() {
        type Groups<'a> = &'a [(usize, Age, Fate)];
        let cases: [(Groups, bool); 13] = [
            (&[(1, Settled, Deleted)], true),
            (&[(1, Settled, Deleted), (1, Settled, Leaves)], true),
            (&[(5, Settled, Leaves)], false),
            (&[(10, Settled, Deleted), (1, Settled, Stays)], false),
            (&[(11, Settled, Deleted), (11, Settled, Stays)], false),
            (&[(11, Settled, Deleted), (10, Settled, Stays)], true),
            (&[(12, Settled, Deleted), (100, Unsettled, Stays)], true),
            (&[(3, Settled, Stays), (12, Unsettled, Deleted)], false),
            (&[(3, Settled, Stays), (12, Unproven, Deleted)], false),
            (&[(3, Settled, Deleted), (12, Unproven, Deleted)], true),
            (&[(3, Settled, Stays), (1, Unproven, Stays), (30, Unproven, Deleted)], true),
            (&[(1, Settled, Deleted), (1, Unproven, Stays)], false),
            (&[(2, Unsettled, Deleted)], true),
        ];
        for (groups, is_held) in cases {
            let objects = groups.iter().flat_map(|&(count, age, fate)| std::iter::repeat_n((age, fate), count));
            assert_eq!(needs_confirmation(objects), is_held, "{groups:?}");
        }
    }
}
