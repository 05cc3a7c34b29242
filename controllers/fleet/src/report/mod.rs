//! Puts a decision into words and numbers, none of which grow with the fleet.

mod outcome;
mod overview;

use fitout_sdk::ObjectId;

use crate::{
    decision::{Decision, Fleet, Halt, Member, MemberState, RolloutPlan, Stage},
    message::first_few,
};
pub(crate) use outcome::INVALID_TEMPLATE;

/// A decision, with what it was made from.
pub struct Report<'a> {
    /// The `FleetRollout`.
    pub id: &'a ObjectId,
    /// Its plan.
    pub plan: &'a RolloutPlan,
    /// Its clusters.
    pub fleet: &'a Fleet,
    /// What was decided.
    pub decision: &'a Decision,
}

impl Report<'_> {
    /// The clusters that are passed over, and the waves that have none.
    pub fn notes(&self) -> Vec<String> {
        let names = |member_state| first_few(self.those(member_state).map(|member| member.name.clone()), ", ");
        let failures = self.decision.progress.failures.iter().map(|(cluster, how)| format!("{cluster} {how}"));
        let is_going = matches!(
            self.decision.stage,
            Stage::AwaitingApproval(_)
                | Stage::Updating(_)
                | Stage::Unconfirmed(_)
                | Stage::Frozen(_)
                | Stage::Soaking(..)
                | Stage::Unproven(_)
        );
        let frozen = if self.halt().is_none() { names(MemberState::Frozen) } else { String::new() };
        let empty = (0..self.plan.waves.len()).map(|wave| self.wave(wave)).filter(|wave| wave.total == 0);
        let lists = [
            ("unreachable or suspended, and to catch up on their return", names(MemberState::Unreachable)),
            ("frozen, and to get the revision when that ends", frozen),
            ("left alone, because their child is suspended", names(MemberState::Suspended)),
            ("to get a new child once the deleted one is gone", names(MemberState::Terminating)),
            ("failed, within spec.maxFailures", first_few(failures.filter(|_| is_going), "; ")),
            ("passed over, within spec.maxFailures", if is_going { self.faults() } else { String::new() }),
            ("waves that select no cluster", first_few(empty.map(|wave| wave.name), ", ")),
        ];
        let lists = lists.into_iter().filter(|(_, list)| !list.is_empty() && !self.fleet.members.is_empty());
        lists.map(|(what, list)| format!("{what}: {list}")).collect()
    }

    /// Why clusters get no valid child. Those with the same fault share one mention.
    fn faults(&self) -> String {
        let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
        for member in self.those(MemberState::Unfit) {
            let fault = member.fault.as_deref().unwrap_or_default();
            match groups.iter_mut().find(|(known, _)| *known == fault) {
                Some((_, clusters)) => clusters.push(member.name.clone()),
                None => groups.push((fault, vec![member.name.clone()])),
            }
        }
        let describe = |(fault, clusters): (&str, Vec<String>)| format!("for {}, {fault}", first_few(clusters, ", "));
        first_few(groups.into_iter().map(describe), "; ")
    }

    fn halt(&self) -> Option<&Halt> {
        self.decision.progress.halt.as_ref().filter(|_| self.decision.progress.holds_bad(self.plan))
    }

    fn members(&self) -> impl Iterator<Item = (&Member, MemberState)> {
        self.fleet.members.iter().zip(self.decision.member_states.iter().copied())
    }

    fn those(&self, wanted: MemberState) -> impl Iterator<Item = &Member> {
        self.members().filter(move |(_, member_state)| *member_state == wanted).map(|(member, _)| member)
    }
}
