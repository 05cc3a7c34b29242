//! Decides what is worth a message, what shares one, and when it is due. No I/O.

use std::collections::{BTreeMap, HashMap, HashSet};

use fitout_sdk::{Need, checksum};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::json;

use crate::{
    api::{Event, NotifierSpec, Pending},
    record::{End, Record, Told},
    survey::{State, Subject},
};

/// A fault that keeps spreading is reported after this many times the wait.
const PATIENCE: i32 = 10;

/// The objects of one message.
pub struct Group<'a> {
    pub event: Event,
    /// Those that it is about.
    pub subjects: Vec<&'a Subject>,
    /// Their children that have stalled too.
    pub children: Vec<&'a Subject>,
    pub pending: Pending,
}

/// What the record does not have yet, the earliest due first. Objects that need no further word leave the record.
pub fn find<'a>(
    spec: &NotifierSpec,
    subjects: &'a [Subject],
    record: &mut Record,
    before: &[Pending],
    now: Timestamp,
) -> Vec<Group<'a>> {
    forget_ended(spec, subjects, record);
    let events = subjects.iter().filter_map(|subject| Some((subject, event_of(subject, record)?)));
    let news = Vec::from_iter(events.filter(|(_, event)| spec.reports(*event)));
    let stopped = news.iter().filter(|(_, event)| matches!(event, Event::Stalled | Event::RolledBack));
    let stopped: HashMap<_, _> = stopped.map(|it| ((&it.0.entry.kind, &it.0.entry.name), *it)).collect();

    let mut topics = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for &(subject, event) in &news {
        let owner = subject.owner.as_ref().and_then(|(kind, name)| stopped.get(&(kind, name)));
        // An owner that is a child itself is in another's message.
        let is_first =
            |owner: &Subject| owner.owner.as_ref().is_none_or(|(kind, name)| !stopped.contains_key(&(kind, name)));
        match owner.filter(|(owner, _)| event == Event::Stalled && is_first(owner)) {
            Some((owner, event)) => topics.entry(topic(owner, *event)).or_default().1.push(subject),
            None => topics.entry(topic(subject, event)).or_default().0.push(subject),
        }
    }
    let group = |((event, topic), (subjects, children)): ((Event, String), (Vec<_>, Vec<_>))| {
        let pending = pending(topic, &[&subjects[..], &children[..]].concat(), before, now);
        Group { event, subjects, children, pending }
    };
    let mut groups = Vec::from_iter(topics.into_iter().map(group));
    groups.sort_by_key(|group| group.due(spec));
    groups
}

impl Group<'_> {
    pub fn due(&self, spec: &NotifierSpec) -> Timestamp {
        let wait = SignedDuration::from_secs(spec.group_wait_seconds.into());
        (self.pending.changed.0 + wait).min(self.pending.since.0 + wait * PATIENCE)
    }

    pub fn enter_in(&self, record: &mut Record) {
        let subjects = self.subjects.iter().map(|subject| (subject, End::Reported));
        for (subject, end) in subjects.chain(self.children.iter().map(|child| (child, End::Silent))) {
            let earlier = record.0.remove(&subject.key);
            let State::Faulty { need, fault } = &subject.state else { continue };
            // An approval is no fault to recover from, but one before it may still be open.
            let end = if *need == Need::AwaitingApproval { earlier.map_or(End::Silent, |told| told.end) } else { end };
            record.0.insert(subject.key.clone(), Told { fault: fault.clone(), end });
        }
    }
}

fn forget_ended(spec: &NotifierSpec, subjects: &[Subject], record: &mut Record) {
    let is_open = |subject: &&Subject| {
        let is_owed = record.0.get(&subject.key).is_some_and(|told| told.end == End::Reported);
        subject.state != State::Ready || (is_owed && spec.reports(Event::Recovered))
    };
    let open: HashSet<&String> = subjects.iter().filter(is_open).map(|subject| &subject.key).collect();
    record.0.retain(|key, _| open.contains(key));
}

fn event_of(subject: &Subject, record: &Record) -> Option<Event> {
    match (&subject.state, record.0.get(&subject.key)) {
        (State::Faulty { fault, .. }, Some(told)) if told.fault == *fault => None,
        (State::Faulty { need, .. }, _) => Some(Event::from(*need)),
        (State::Ready, Some(_)) => Some(Event::Recovered),
        (State::Ready | State::Undecided, _) => None,
    }
}

fn topic(subject: &Subject, event: Event) -> (Event, String) {
    match event {
        Event::Stalled | Event::ClusterLost => (event, format!("{event:?}/{}", subject.entry.reason)),
        _ => (event, format!("{event:?}")),
    }
}

fn pending(topic: String, members: &[&Subject], before: &[Pending], now: Timestamp) -> Pending {
    let member = |subject: &&Subject| match &subject.state {
        State::Faulty { fault, .. } => json!([subject.key, fault]),
        _ => json!(subject.key),
    };
    let checksum = checksum(&members.iter().map(member).collect());
    match before.iter().find(|earlier| earlier.topic == topic) {
        Some(same) if same.checksum == checksum => same.clone(),
        earlier => Pending {
            objects: u32::try_from(members.len()).unwrap_or(u32::MAX),
            since: earlier.map_or(Time(now), |earlier| earlier.since.clone()),
            changed: Time(now),
            topic,
            checksum,
        },
    }
}
