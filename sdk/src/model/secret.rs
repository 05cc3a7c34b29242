//! Values that must not be printed, and their removal from text that may be.

use std::{collections::BTreeMap, fmt};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{
    error::{Error, Result},
    json::Json,
    reason::Reason,
};

pub(crate) const MASK: &str = "***";

/// Bytes that cannot be printed. It serializes as base64, so it drops into a Secret's `data`.
#[derive(Clone, PartialEq, Eq)]
pub struct SecretValue(Bytes);

impl SecretValue {
    /// Wraps a value.
    pub fn new(value: impl Into<Vec<u8>>) -> Self {
        Self(value.into().into())
    }

    /// The value itself.
    pub fn expose(&self) -> &[u8] {
        &self.0
    }

    /// The value itself, if it is text.
    pub fn expose_text(&self) -> Option<&str> {
        std::str::from_utf8(&self.0).ok()
    }

    pub(crate) fn from_base64(text: &str) -> Option<Self> {
        // Go's decoder, which the API server uses, skips line breaks.
        STANDARD.decode(text.replace(['\r', '\n'], "")).ok().map(Self::new)
    }
}

impl fmt::Debug for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl Serialize for SecretValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for SecretValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_base64(&String::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("not base64"))
    }
}

/// The contents of a Secret.
#[derive(Clone, Debug)]
pub struct SecretData {
    title: String,
    values: BTreeMap<String, SecretValue>,
}

impl SecretData {
    pub(crate) fn of(secret: &Value) -> Self {
        let meta = &secret["metadata"];
        let decoded = |(key, value): (&String, &Value)| Some((key.clone(), SecretValue::from_base64(value.text())?));
        Self {
            title: format!("Secret {}/{}", meta["namespace"].text(), meta["name"].text()),
            values: secret["data"].entries().filter_map(decoded).collect(),
        }
    }

    /// The value of a key that may be absent.
    pub fn get(&self, key: &str) -> Option<&SecretValue> {
        self.values.get(key)
    }

    /// The value of a key, or an error that lists the keys there are.
    pub fn require(&self, key: &str) -> Result<&SecretValue> {
        self.get(key).ok_or_else(|| {
            let keys = self.values.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let has = if keys.is_empty() { "it is empty".to_owned() } else { format!("it has: {keys}") };
            let message = format!("{} has no key {key} ({has}). Add the key, or refer to another", self.title);
            Error::stalled(Reason::SECRET_NOT_FOUND, message)
        })
    }

    /// Every key and value, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &SecretValue)> {
        self.values.iter().map(|(key, value)| (key.as_str(), value))
    }
}

/// Takes known secret values out of text: plain, base64, escaped, and line by line.
#[derive(Clone, Debug, Default)]
pub struct Scrubber(Vec<SecretValue>);

impl Scrubber {
    /// Below this length a value is masked only as a whole word, or `1` would shred every message.
    const SHORT: usize = 8;

    /// Adds a value to take out.
    pub fn conceal(&mut self, value: &SecretValue) {
        self.0.push(value.clone());
    }

    /// Adds the values of the Secrets among some manifests.
    ///
    /// One that is also an object's name is no secret, and masking it would hide which object a message is about.
    pub(crate) fn conceal_secrets_among<'a>(&mut self, objects: impl Iterator<Item = &'a Value> + Clone) {
        let names =
            objects.clone().flat_map(|object| ["name", "namespace"].map(|key| object["metadata"][key].as_str()));
        let names = Vec::from_iter(names.flatten().map(str::as_bytes));
        for secret in objects.filter(|object| object["kind"] == "Secret" && object["apiVersion"] == "v1") {
            let data = SecretData::of(secret);
            data.iter()
                .filter(|(_, value)| !names.contains(&value.expose()))
                .for_each(|(_, value)| self.conceal(value));
        }
    }

    /// Undoes one `conceal`, so that a password with the same value stays masked.
    pub(crate) fn reveal(&mut self, value: &SecretValue) {
        if let Some(index) = self.0.iter().rposition(|concealed| concealed == value) {
            self.0.remove(index);
        }
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// Without the values that are files of manifests, whose lines any other manifest has too.
    pub(crate) fn without_manifests(&self) -> Self {
        let is_manifest = |value: &&SecretValue| {
            let lines = || value.expose_text().unwrap_or_default().lines();
            ["apiVersion:", "kind:", "metadata:"].iter().all(|key| lines().any(|line| line.starts_with(key)))
        };
        Self(self.0.iter().filter(|value| !is_manifest(value)).cloned().collect())
    }

    /// The text, with `***` wherever a value stood.
    pub fn scrub(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        let in_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        let mut hide = |form: &str| {
            if form.is_empty() || form.len() > text.len() {
                return;
            }
            for (start, _) in text.match_indices(form) {
                let end = start + form.len();
                if form.len() >= Self::SHORT || !(text[..start].ends_with(in_word) || text[end..].starts_with(in_word))
                {
                    hidden[start..end].fill(true);
                }
            }
        };
        for value in &self.0 {
            if value.0.len() <= text.len() {
                hide(&STANDARD.encode(&value.0));
                // Inside longer data a value starts at one of three offsets. These characters depend on it alone.
                for offset in 0..3_usize {
                    let own = (offset * 8).div_ceil(6)..(offset + value.0.len()) * 8 / 6;
                    if own.len() >= Self::SHORT {
                        hide(&STANDARD.encode([&[0; 2][..offset], &value.0].concat())[own]);
                    }
                }
            }
            let Some(plain) = value.expose_text().map(str::trim) else { continue };
            hide(plain);
            if plain.len() <= text.len() {
                let quoted = Value::from(plain).to_string();
                hide(&quoted[1..quoted.len() - 1]);
                hide(&plain.replace('\'', "''"));
            }
            plain.lines().map(str::trim).filter(|line| line.len() >= Self::SHORT).for_each(&mut hide);
        }
        let mut clean = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            if !hidden[at] {
                clean.push(c);
            } else if at == 0 || !hidden[at - 1] {
                clean.push_str(MASK);
            }
        }
        clean
    }
}

/// An API server's message without the values that it quotes back, in whatever encoding.
pub(crate) fn without_echo(message: &str) -> String {
    const LEADS: [&str; 5] = ["value: ", "Not found: ", ", got ", "invalid character ", "Duplicate key: "];
    // Further lines are a diff of the object.
    let mut rest = message.lines().next().unwrap_or_default();
    let mut clean = String::new();
    while let Some(end) = LEADS.iter().filter_map(|lead| Some(rest.find(lead)? + lead.len())).min() {
        let (before, after) = rest.split_at(end);
        clean.push_str(before);
        rest = after;
        if !before.ends_with("Required value: ") {
            clean.push_str(MASK);
            rest = &after[echo_length(after)..];
        }
    }
    clean + rest
}

/// How far a quoted value runs: to the first `: ` outside quotes and brackets.
fn echo_length(text: &str) -> usize {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            _ if quoted => {}
            // Go's dump of a value of the wrong type quotes nothing, so there is no telling where it ends.
            '&' if at == 0 => return text.len(),
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            ':' if depth == 0 && text[at..].starts_with(": ") => return at,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(secret: &str, text: &str) -> String {
        let mut scrubber = Scrubber::default();
        scrubber.conceal(&SecretValue::new(secret));
        scrubber.scrub(text)
    }

    #[test]
    fn a_value_is_masked_in_every_encoding() {
        assert_eq!(scrubbed("hunter2hunter2", "xhunter2hunter2x aHVudGVyMmh1bnRlcjI="), "x***x ***");
        assert_eq!(scrubbed("a \"b\" ü c d", r#"got "a \"b\" ü c d""#), r#"got "***""#);
        assert_eq!(scrubbed("first line\nsecond line\n", "near second line"), "near ***");
    }

    #[test]
    fn a_value_is_masked_inside_longer_base64() {
        for prefix in ["", "a", "ab"] {
            assert!(scrubbed("hunter2!", &STANDARD.encode(format!("{prefix}hunter2!tail"))).contains(MASK));
        }
    }

    #[test]
    fn a_short_value_is_masked_as_a_whole_word() {
        assert_eq!(scrubbed("pin", "spin the \"pin\""), "spin the \"***\"");
    }

    #[test]
    fn echoed_values_go_and_the_cause_stays() {
        let cases = [
            (r#"a.b: Invalid value: "x: \"y": must be short"#, "a.b: Invalid value: ***: must be short"),
            (r#"a: Invalid value: {"k":"v: w"}: field is immutable"#, "a: Invalid value: ***: field is immutable"),
            (
                ".data.k: expected string, got &value.valueUnstructured{Value:a}: b}",
                ".data.k: expected string, got ***",
            ),
            ("a: Required value: must be set", "a: Required value: must be set"),
            ("spec: Forbidden: no change\n- old\n+ new", "spec: Forbidden: no change"),
        ];
        for (message, clean) in cases {
            assert_eq!(without_echo(message), clean);
        }
    }
}
