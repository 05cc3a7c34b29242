//! When a wave begins, when it has passed, and when the roll-out stops.

use std::collections::BTreeMap;

use super::{
    ChildState, Decider, Halt, Member, MemberState, Stage,
    progress::{Soak, after},
};
use crate::{api::OnFailure, message::first_few};

impl Decider<'_> {
    /// Goes through as many waves as are over.
    pub(super) fn advance(&mut self) -> Stage {
        if self.is_complete() {
            return Stage::Complete;
        }
        if let Some(stopped) = self.stop() {
            return stopped;
        }
        let member_states: Vec<_> =
            self.fleet.members.iter().map(|member| (member, self.member_state(member))).collect();
        let unfit = member_states.iter().filter(|(_, member_state)| *member_state == MemberState::Unfit).count();
        if unfit + self.progress.failures.len() > self.plan.max_failures || unfit == member_states.len() {
            self.progress.soak = None;
            return Stage::Blocked;
        }
        for (index, wave) in self.plan.waves.iter().enumerate() {
            if !self.progress.passed.contains(&wave.name) {
                if let Some(stage) = self.go_through(index, &member_states) {
                    return stage;
                }
                self.progress.passed.insert(wave.name.clone());
                self.progress.begun = None;
                self.progress.soak = None;
            }
        }
        self.progress.history.pass(&self.plan.revision, Some(self.fleet.now));
        self.progress.returning.clear();
        // The failures that were tolerated go on counting, against the clusters that are yet to catch up.
        self.progress.catching_up = self.progress.failures.keys().cloned().collect();
        self.has_stopped_catching_up = false;
        self.progress.forget_attempt();
        Stage::Complete
    }

    fn stop(&mut self) -> Option<Stage> {
        let progress = &mut self.progress;
        let is_undo = progress.halt.as_ref().is_some_and(|halt| halt.is_undo);
        let rolls_back = is_undo || (self.plan.on_failure == OnFailure::Rollback && progress.good().is_some());
        if progress.halt.is_none() && progress.failures.len() > self.plan.max_failures {
            let latest = self.plan.waves.iter().rfind(|wave| progress.has_reached(&wave.name));
            let failures = progress.failures.iter().map(|(cluster, how)| format!("{cluster} {how}"));
            let wave = latest.map(|wave| wave.name.clone()).unwrap_or_default();
            progress.halt = Some(Halt { wave, cause: first_few(failures, "; "), rolls_back, is_undo });
            progress.soak = None;
        }
        progress.halt.as_mut()?.rolls_back = rolls_back;
        Some(if rolls_back { Stage::RollingBack } else { Stage::Paused })
    }

    /// What the roll-out waits for in this wave; `None` once it has passed.
    fn go_through(&mut self, index: usize, member_states: &[(&Member, MemberState)]) -> Option<Stage> {
        let wave = &self.plan.waves[index];
        if self.progress.begun.as_ref() != Some(&wave.name) {
            self.progress.begun = None;
            self.progress.soak = None;
            if wave.needs_approval && !self.progress.approved.contains(&wave.name) {
                return Some(Stage::AwaitingApproval(index));
            }
            if let Some(earlier) = self.first_unsettled(member_states) {
                return Some(earlier);
            }
            self.progress.begun = Some(wave.name.clone());
        }

        let own = || member_states.iter().filter(|(member, _)| member.wave == index);
        let former = self.progress.soak.take();
        if let Some(stage) = wait_for(index, member_states) {
            return Some(stage);
        }
        let ready_since = |(member, member_state): &(&Member, MemberState)| match member.state()? {
            ChildState::Ready(since) if *member_state == MemberState::Ready => {
                Some((member.name.clone(), since.clone()))
            }
            _ => None,
        };
        let ready: BTreeMap<_, _> = own().filter_map(ready_since).collect();
        if !ready.is_empty() && !wave.soak.is_zero() {
            // A cluster that is new to the soak, or ready anew, has to go through all of it.
            let former =
                former.filter(|soak| ready.iter().all(|(cluster, since)| soak.ready.get(cluster) == Some(since)));
            let since = former.map_or(self.fleet.now, |soak| soak.since);
            self.progress.soak = Some(Soak { since, ready });
            if self.fleet.now < after(since, wave.soak) {
                return Some(Stage::Soaking(index, after(since, wave.soak)));
            }
        }
        if let Some(earlier) = self.first_unsettled(member_states) {
            return Some(earlier);
        }
        let is_proven = member_states.iter().any(|(member, is)| *is == MemberState::Ready && self.is_reached(member));
        let is_tried = own().any(|(_, is)| matches!(is, MemberState::Ready | MemberState::Failed));
        let has_passed = is_proven && (is_tried || own().next().is_none());
        (!has_passed).then_some(Stage::Unproven(index))
    }

    /// The first wave, of those reached, that has a cluster to wait for.
    fn first_unsettled(&self, member_states: &[(&Member, MemberState)]) -> Option<Stage> {
        let mut reached = self.plan.waves.iter().enumerate().filter(|(_, wave)| self.progress.has_reached(&wave.name));
        reached.find_map(|(index, _)| wait_for(index, member_states))
    }
}

/// The stage of a wave that has clusters to wait for.
fn wait_for(index: usize, member_states: &[(&Member, MemberState)]) -> Option<Stage> {
    let has = |wanted: MemberState| member_states.iter().any(|(member, is)| member.wave == index && *is == wanted);
    if has(MemberState::Unconfirmed) {
        return Some(Stage::Unconfirmed(index));
    }
    if has(MemberState::Behind) || has(MemberState::Updating) {
        return Some(Stage::Updating(index));
    }
    has(MemberState::Frozen).then_some(Stage::Frozen(index))
}
