//! The search for planted secrets in all that a controller says.

use std::cell::{Cell, RefCell};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::state::{Objects, is_event};
use super::world::{Marks, World};
use crate::Request;

pub(super) struct Secrecy {
    /// Each secret, plain, escaped and in base64.
    forms: Vec<String>,
    /// How far the requests and the log have been searched.
    requests: RefCell<Marks>,
    log: Cell<usize>,
}

impl Secrecy {
    pub(super) fn new(secrets: &[String]) -> Self {
        let spell = |secret: &String| {
            let quoted = json!(secret).to_string();
            [secret.clone(), quoted[1..quoted.len() - 1].into(), BASE64_STANDARD.encode(secret)]
        };
        let mut forms: Vec<String> = secrets.iter().filter(|secret| !secret.is_empty()).flat_map(spell).collect();
        forms.dedup();
        Self { forms, requests: RefCell::default(), log: Cell::new(0) }
    }

    /// Starts over, for a new controller.
    pub(super) fn read_from(&self, marks: Marks) {
        self.requests.replace(marks);
        self.log.set(0);
    }

    pub(super) fn assert_none_in(&self, place: &str, text: &str) {
        if let Some(form) = self.forms.iter().find(|form| text.contains(*form)) {
            panic!("{place} holds a secret: {form}");
        }
    }
}

impl World<'_> {
    /// Panics if a secret is in anything that the controller has said. Events and status are searched as they were
    /// sent, so one that was refused or soon overwritten counts too.
    pub(super) async fn assert_discreet(&self, objects: &Objects) {
        let secrecy = &self.secrecy;
        let log = self.controller.logs();
        let searched = secrecy.log.replace(log.rfind('\n').unwrap_or(0));
        secrecy.assert_none_in("a log line", log.get(searched..).unwrap_or(&log));

        let body = |request: &Request| String::from_utf8_lossy(&request.body).into_owned();
        for (_, request) in self.requests_since(&secrecy.requests.replace(self.marks())) {
            if is_event(&request) {
                secrecy.assert_none_in("an Event", &body(&request));
            } else if request.path.ends_with("/status") {
                secrecy.assert_none_in("a status", &body(&request));
            }
        }
        let statuses: Vec<&Value> = objects.values().map(|object| &object["status"]).collect();
        secrecy.assert_none_in("a status", &json!(statuses).to_string());
        secrecy.assert_none_in("a metric", &self.controller.metrics().await);
        secrecy.assert_none_in("a span", &self.spans.take());
    }
}
