//! The large files that were parsed last, so that the same manifests for many clusters are parsed once.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use serde_json::Value;

use super::{content::ContentId, error::Result, weight};

const LARGE: usize = 16 << 10;
const MOST_KEPT: usize = 24 << 20;

/// Each with its first line.
pub(super) type Documents = Vec<(u64, Value)>;

struct Parsed {
    /// The text, and whether the last of two equal keys wins.
    key: (ContentId, bool),
    weight: usize,
    documents: Arc<Documents>,
}

/// The oldest first.
static KEPT: Mutex<VecDeque<Parsed>> = Mutex::new(VecDeque::new());

pub(super) fn once(text: &str, last_key_wins: bool, parse: impl FnOnce() -> Result<Documents>) -> Result<Documents> {
    if !(LARGE..MOST_KEPT).contains(&text.len()) {
        return parse();
    }
    let key = (ContentId::of(text.as_bytes()), last_key_wins);
    let known = KEPT.lock().iter().find(|parsed| parsed.key == key).map(|parsed| parsed.documents.clone());
    if let Some(documents) = known {
        return Ok(Vec::clone(&documents));
    }
    let documents = parse()?;
    let weight = documents.iter().map(|(_, document)| weight::of(document)).sum();
    if weight <= MOST_KEPT {
        let parsed = Parsed { key, weight, documents: Arc::new(documents.clone()) };
        let mut kept = KEPT.lock();
        kept.retain(|other| other.key != parsed.key);
        kept.push_back(parsed);
        while kept.iter().map(|parsed| parsed.weight).sum::<usize>() > MOST_KEPT {
            kept.pop_front();
        }
    }
    Ok(documents)
}

/// For when no work is left that could use them.
pub(crate) fn forget() {
    let _dropped_outside_the_lock = std::mem::take(&mut *KEPT.lock());
}
