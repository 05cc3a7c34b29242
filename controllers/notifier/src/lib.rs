//! `Notifier`: tells Slack or a webhook what waits for a person in its namespace.
//!
//! A reconcile surveys the namespace, and compares that with the record of what was reported. A message that is due is
//! stored in status together with the new record, and only then sent.

mod api;
mod destination;
mod message;
mod news;
#[cfg(test)]
mod news_tests;
mod reconciler;
mod record;
mod survey;

/// The binary `fitout-notifier`.
pub fn program() -> fitout_sdk::Program {
    fitout_sdk::Program::new("notifier").reconciler(reconciler::Notifiers)
}
