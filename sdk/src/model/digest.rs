//! Short hashes that tell whether something changed.

use std::{fmt, str::FromStr};

use ring::digest::{Context, SHA256};
use serde_json::Value;

use super::error::Result;

/// The first 64 bits of the SHA-256 of a JSON value. They are stored on clusters, so the encoding is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest(u64);

impl Digest {
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut hash = Context::new(&SHA256);
        for value in values {
            feed(&mut hash, value);
        }
        Self::finish(hash)
    }

    /// Of a list, from those of its items.
    pub(crate) fn fold(digests: impl IntoIterator<Item = Self>) -> Self {
        let mut hash = Context::new(&SHA256);
        digests.into_iter().for_each(|digest| hash.update(&digest.0.to_be_bytes()));
        Self::finish(hash)
    }

    fn finish(hash: Context) -> Self {
        Self(hash.finish().as_ref().iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
    }
}

/// Sixteen hex digits that change when the value does: for the pod annotation that rolls a workload.
///
/// They are the same in every release, and do not depend on the order of a map's keys.
pub fn checksum(value: &Value) -> String {
    Digest::of([value]).to_string()
}

fn feed(hash: &mut Context, value: &Value) {
    match value {
        Value::String(text) => feed_text(hash, text),
        Value::Array(items) => {
            hash.update(b"[");
            items.iter().for_each(|item| feed(hash, item));
            hash.update(b"]");
        }
        Value::Object(map) => {
            // Any crate in a user's build can switch serde_json to insertion order.
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_unstable_by_key(|(key, _)| *key);
            hash.update(b"{");
            for (key, item) in entries {
                feed_text(hash, key);
                feed(hash, item);
            }
            hash.update(b"}");
        }
        scalar => hash.update(format!("{scalar},").as_bytes()),
    }
}

fn feed_text(hash: &mut Context, text: &str) {
    hash.update(b"\"");
    hash.update(&(text.len() as u64).to_be_bytes());
    hash.update(text.as_bytes());
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Digest {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}
