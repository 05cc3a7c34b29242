//! Removes known secret values from text.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};

pub(crate) const MASK: &str = "<masked>";

/// Knows secret values in the spellings that charts and error messages give them. No value is too short.
#[derive(Clone, Default)]
pub struct Scrubber {
    spellings: Vec<String>,
}

impl Scrubber {
    /// Adds `secret`: as it is, line by line, quoted, and in base64, alone or inside longer data.
    pub fn add(&mut self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        self.push(secret);
        self.push(&quoted[1..quoted.len() - 1]);
        self.push(&secret.replace('\'', "''"));
        // Indenting a value of several lines leaves only its lines as they were.
        for line in secret.lines().filter(|line| line.contains(char::is_alphanumeric)) {
            self.push(line.trim());
        }
        self.add_encoded(secret);
    }

    /// Adds text made from a secret, whose single lines may be harmless: only the whole is masked.
    pub(crate) fn add_whole(&mut self, text: &str) {
        self.push(text.trim());
        self.add_encoded(text);
    }

    fn add_encoded(&mut self, secret: &str) {
        self.push(&BASE64_STANDARD.encode(secret));
        // Inside longer data a value starts at one of three offsets; keep the characters that it alone decides.
        for offset in 0..3_usize {
            let encoded = BASE64_STANDARD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
            let own = (offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6;
            if own.len() >= 4 {
                self.push(&encoded[own]);
            }
        }
    }

    fn push(&mut self, spelling: &str) {
        if !spelling.trim().is_empty() && !self.spellings.iter().any(|known| known == spelling) {
            self.spellings.push(spelling.to_owned());
        }
    }

    /// Adds all that `other` knows, such as the values from before a rotation.
    pub fn extend(&mut self, other: &Scrubber) {
        other.spellings.iter().for_each(|spelling| self.push(spelling));
    }

    /// `text` with every known value masked.
    pub fn scrub(&self, text: &str) -> String {
        // Found first and replaced after, so that secrets which overlap leave no remainder.
        let mut found: Vec<_> = (self.spellings.iter())
            .flat_map(|spelling| text.match_indices(spelling.as_str()))
            .map(|(start, found)| (start, start + found.len()))
            .collect();
        found.sort_unstable();
        let (mut scrubbed, mut done) = (String::new(), 0);
        for (start, end) in found {
            if start >= done {
                scrubbed.push_str(&text[done..start]);
                scrubbed.push_str(MASK);
            }
            done = done.max(end);
        }
        scrubbed + &text[done..]
    }
}

impl fmt::Debug for Scrubber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrubber").finish_non_exhaustive()
    }
}
