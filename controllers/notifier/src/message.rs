//! Puts news into words, and those into the body that a receiver takes.

use std::collections::BTreeSet;

use fitout_sdk::{Context, checksum};
use fitout_webhook::slack::{self, Part};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};

use crate::{
    api::{Entry, Event, Message},
    news::Group,
};

const LISTED: usize = 20;
/// Slack shows the cause of this many, and only the names of the others.
const EXPLAINED: usize = 3;

impl Message {
    /// `sender` tells its id from that of another Notifier's message.
    pub fn of(group: &Group, sender: &str, now: Timestamp) -> Self {
        let members = group.subjects.iter().chain(&group.children);
        let objects = members.take(LISTED).map(|subject| subject.entry.clone()).collect();
        let message = Self::new(format!("{:?}", group.event), title(group), [sender, &group.pending.checksum], now);
        Self { total: group.pending.objects, objects, ..message }
    }

    pub fn test(sender: &str, now: Timestamp) -> Self {
        Self::new("Test".into(), "This is a test of the Notifier".into(), [sender, ""], now)
    }

    fn new(r#type: String, title: String, origin: [&str; 2], now: Timestamp) -> Self {
        let id = format!("msg_{}", checksum(&json!([origin, r#type, now.to_string()])));
        Self { id, r#type, time: Time(now), title, total: 0, objects: Vec::new() }
    }

    pub fn for_webhook(&self, ctx: &Context) -> Value {
        json!({
            "type": self.r#type,
            "timestamp": self.time,
            "data": {
                "hub": ctx.hub_name(),
                "namespace": ctx.id().namespace(),
                "notifier": ctx.id().name(),
                "title": self.title,
                "total": self.total,
                "objects": self.objects,
            },
        })
    }

    pub fn for_slack(&self, ctx: &Context) -> Value {
        let namespace = ctx.id().namespace();
        let mut parts = vec![Part::Heading(self.title.clone())];
        let explained = Vec::from_iter(self.objects.iter().filter(|entry| entry.command.is_some()).take(EXPLAINED));
        for entry in &explained {
            let about = if self.total > 1 { format!("{}: ", name(entry)) } else { String::new() };
            parts.push(Part::Text(format!("{about}{}: {}", entry.reason, entry.cause)));
            parts.extend(entry.command.clone().map(Part::Code));
        }
        let others = Vec::from_iter(self.objects.iter().skip(explained.len()).map(name));
        if self.total > 1 && !others.is_empty() {
            let lead = if explained.is_empty() { "" } else { "Also: " };
            let unlisted = (self.total as usize).saturating_sub(self.objects.len());
            let more = if unlisted > 0 { format!(" and {unlisted} more") } else { String::new() };
            parts.push(Part::Text(format!("{lead}{}{more}", others.join(", "))));
            parts.push(Part::Code(format!("fitout status -n {namespace}")));
        }
        let (hub, notifier) = (ctx.hub_name(), ctx.id().name());
        parts.push(Part::Text(format!("From Notifier {namespace}/{notifier} on the hub {hub}, at {:.0}", self.time.0)));
        slack::message(&format!("{namespace}: {}", self.title), parts)
    }
}

fn title(Group { event, subjects, .. }: &Group) -> String {
    let (of_one, of_many) = match event {
        Event::RolledBack => ("was rolled back", "were rolled back"),
        Event::AwaitingApproval => ("awaits approval", "await approval"),
        Event::DeletionHeld => ("holds a deletion", "hold a deletion"),
        Event::ClusterLost => ("is out of reach", "are out of reach"),
        Event::Stalled => ("is stalled", "are stalled"),
        Event::Recovered => ("has recovered", "have recovered"),
    };
    if let [only] = subjects[..] {
        return format!("{} {of_one}", name(&only.entry));
    }
    let kinds = BTreeSet::from_iter(subjects.iter().map(|subject| &subject.entry.kind));
    match Vec::from_iter(kinds)[..] {
        [kind] => format!("{} {kind} objects {of_many}", subjects.len()),
        _ => format!("{} objects {of_many}", subjects.len()),
    }
}

fn name(Entry { kind, name, cluster, .. }: &Entry) -> String {
    match cluster {
        Some(cluster) => format!("{kind} {name} on {cluster}"),
        None => format!("{kind} {name}"),
    }
}
