//! The record of what was reported, and its form in status.

use std::collections::BTreeMap;

use fitout_sdk::{Error, Reason, Result};

use crate::api::Reported;

const VERSION: u32 = 1;
/// At 45 bytes each, these leave room in etcd for a message.
pub const MAX_FAULTS: usize = 20_000;

/// By the checksum of an object's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record(pub BTreeMap<String, Told>);

#[derive(Clone, Debug, PartialEq)]
pub struct Told {
    /// The checksum of the fault.
    pub fault: String,
    pub end: End,
}

/// Whether the end of a fault gets a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Reported,
    Silent,
}

impl Record {
    pub fn read(stored: Option<&Reported>) -> Result<Self> {
        let Some(Reported { version, faults }) = stored else { return Ok(Self::default()) };
        let entry = |line: &String| {
            let (object, fault, end) = match Vec::from_iter(line.split('/'))[..] {
                [object, fault] => (object, fault, End::Reported),
                [object, fault, "silent"] => (object, fault, End::Silent),
                _ => return None,
            };
            Some((object.to_owned(), Told { fault: fault.into(), end }))
        };
        let entries = faults.iter().map(entry).collect::<Option<_>>().filter(|_| *version == VERSION);
        entries.map(Self).ok_or_else(|| {
            let message = "status.reported is damaged, or from a newer release. Upgrade this controller, or create \
                           the Notifier again, which reports all open faults anew";
            Error::stalled(Reason::UNREADABLE_STATE, message)
        })
    }

    pub fn write(&self) -> Option<Reported> {
        let line = |(object, Told { fault, end }): (&String, &Told)| match end {
            End::Reported => format!("{object}/{fault}"),
            End::Silent => format!("{object}/{fault}/silent"),
        };
        (!self.0.is_empty()).then(|| Reported { version: VERSION, faults: self.0.iter().map(line).collect() })
    }
}
