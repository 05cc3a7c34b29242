//! Reduces a target to what the decision needs to know of it.

use std::collections::BTreeMap;

use fitout_sdk::{Phase, Reason, Summary, names};

use crate::{
    child::LiveChild,
    decision::{Child, ChildState, Member, Revision},
    message::{CONFIRM, excerpt},
    registration::is_down,
    rendering::Rendering,
    survey::is_in_conflict,
    target::Target,
};

/// The two revisions that can be rendered.
pub struct Revisions {
    pub wanted: Revision,
    pub good: Option<Revision>,
}

impl Revisions {
    /// What one of them gives a target.
    pub fn spec_at<'t>(&self, target: &'t Target, revision: &Revision) -> Option<&'t Rendering> {
        let good = || target.good_spec.as_ref().filter(|_| self.good.as_ref() == Some(revision));
        target.spec.as_ref().ok().filter(|_| self.wanted == *revision).or_else(good)
    }
}

pub struct MemberReader<'a> {
    pub revisions: &'a Revisions,
    /// By the name of each copy, the name of its input, which is the one that the user knows.
    pub originals: &'a BTreeMap<String, String>,
    /// Another roll-out holds objects that this one's children want, and is yet to hand them over.
    pub awaits_handover: bool,
}

impl MemberReader<'_> {
    pub fn member(&self, target: &Target) -> Member {
        let summary = target.child.as_ref().map(|child| &child.summary);
        let says = |reason: Reason| summary.is_some_and(|it| it.phase != Phase::Ready && it.reason == reason.as_str());
        // A child hears of the end of a hold later than the roll-out may.
        let is_frozen = target.is_frozen || says(Reason::FROZEN);
        let is_suspended = target.is_suspended || says(Reason::SUSPENDED);
        let passes_freeze = target.annotation(names::WAIVE).is_some_and(|waived| waived.contains("freeze"));
        let is_held = is_suspended || (is_frozen && !passes_freeze);
        let child = target.child.as_ref().map(|child| {
            let revision = target.revision();
            let is_outdated = self.revisions.spec_at(target, &revision).is_some_and(|spec| !target.is_rendered(spec));
            let state = match self.state(child) {
                ChildState::Stalled(_) | ChildState::Unready(_) | ChildState::Unconfirmed(_) if is_held => {
                    ChildState::Held
                }
                state => state,
            };
            Child { revision, is_outdated, state }
        });
        Member {
            name: target.cluster.clone(),
            wave: target.wave,
            is_reachable: target.is_reachable && !is_suspended && !summary.is_some_and(is_down),
            is_frozen,
            fault: target.spec.as_ref().err().cloned(),
            fits_good: target.good_spec.is_some(),
            child,
        }
    }

    fn state(&self, child: &LiveChild) -> ChildState {
        let summary = &child.summary;
        match summary.phase {
            Phase::Suspended => ChildState::Suspended,
            _ if child.is_deleting => ChildState::Terminating,
            Phase::Stalled if summary.reason == Reason::PRUNE_HELD.as_str() => {
                ChildState::Unconfirmed(self.complaint(child))
            }
            Phase::Stalled if !(self.awaits_handover && is_in_conflict(summary)) => {
                ChildState::Stalled(self.complaint(child))
            }
            Phase::Stalled | Phase::Reconciling => ChildState::Unready(self.complaint(child)),
            Phase::Ready => ChildState::Ready(child.since.clone()),
        }
    }

    fn complaint(&self, child: &LiveChild) -> String {
        let Summary { reason, message, .. } = &child.summary;
        let is_between_names = |letter: char| !(letter.is_ascii_alphanumeric() || letter == '-' || letter == '.');
        let copies = message.split(is_between_names).filter_map(|word| self.originals.get_key_value(word));
        let message = copies.fold(message.clone(), |message, (copy, original)| message.replace(copy, original));
        // The list of a held deletion is long, and would push its command out of the excerpt.
        match (message.split_once(CONFIRM), &child.command) {
            (Some((held, _)), Some(command)) if reason == Reason::PRUNE_HELD.as_str() => {
                format!("{reason}: {}{CONFIRM}{command}", excerpt(held))
            }
            _ => excerpt(&format!("{reason}: {message}")),
        }
    }
}
