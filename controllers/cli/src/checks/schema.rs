//! Checks a value against an OpenAPI schema, as an API server would.

use fitout_region::template::closest;
use regex::Regex;
use serde_json::{Map, Value};

use super::schedule;
use crate::diagnostic::suggest;
use crate::repo::quantity;

/// The way from an object to one of its fields.
#[derive(Clone, Default, PartialEq)]
pub struct FieldPath {
    /// Keys, and positions in lists.
    pub parts: Vec<String>,
    /// Such as `spec.ports[0].name`.
    pub shown: String,
    /// The last key.
    pub key: String,
}

impl FieldPath {
    pub fn of(keys: &[&str]) -> Self {
        keys.iter().fold(Self::default(), |path, key| path.field(key))
    }

    pub fn field(&self, key: &str) -> Self {
        let shown = if self.parts.is_empty() { key.to_owned() } else { format!("{}.{key}", self.shown) };
        Self { parts: [&self.parts[..], &[key.to_owned()]].concat(), shown, key: key.into() }
    }

    pub fn item(&self, index: usize) -> Self {
        let parts = [&self.parts[..], &[index.to_string()]].concat();
        Self { parts, shown: format!("{}[{index}]", self.shown), key: self.key.clone() }
    }

    /// This path, for a value that is itself at `start`.
    pub fn below(&self, start: &Self) -> Self {
        if self.parts.is_empty() {
            return start.clone();
        }
        let parts = [&start.parts[..], &self.parts].concat();
        Self { parts, shown: format!("{}.{}", start.shown, self.shown), key: self.key.clone() }
    }
}

#[derive(Clone, PartialEq)]
pub struct Fault {
    pub path: FieldPath,
    pub kind: FaultKind,
    /// What follows the path in a sentence.
    pub cause: String,
    pub help: String,
}

#[derive(Clone, PartialEq)]
pub enum FaultKind {
    Unknown,
    /// With the key of the map that lacks it.
    Missing(String),
    /// With the value, if it is a scalar.
    Invalid(String),
    Rule,
}

pub struct Checker<'a> {
    /// What `$ref` leads to.
    pub definitions: &'a Map<String, Value>,
    /// What follows "is not a field", such as `in Kubernetes 1.33`.
    pub owner: &'a str,
    /// The remedy for an unknown field that is like no other.
    pub unknown_help: &'a str,
}

impl Checker<'_> {
    pub fn check(&self, value: &Value, schema: &Value) -> Vec<Fault> {
        let mut faults = Vec::new();
        self.value(value, schema, &FieldPath::default(), &mut faults);
        faults
    }

    fn value(&self, value: &Value, schema: &Value, path: &FieldPath, faults: &mut Vec<Fault>) {
        let name = schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()).unwrap_or_default();
        let schema = self.definitions.get(name).unwrap_or(schema);
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Array(_) | Value::Object(_) => String::new(),
            _ => value.to_string(),
        };
        let fault = match (value, schema["type"].as_str()) {
            (Value::Null, _) => None,
            // The server ignores status.
            _ if path.shown == "status" => None,
            _ if name.ends_with(".Quantity") => quantity_fault(&path.key, &text),
            (Value::Object(fields), Some("object")) => {
                self.fields(fields, schema, path, faults);
                size_fault(fields.len(), schema, ["minProperties", "maxProperties"], "entries")
            }
            (Value::Array(items), Some("array")) => {
                for (index, item) in items.iter().enumerate() {
                    self.value(item, &schema["items"], &path.item(index), faults);
                }
                size_fault(items.len(), schema, ["minItems", "maxItems"], "items")
            }
            (Value::String(_), _) if path.shown == "spec.schedule" && !schedule::is_valid(&text) => {
                let help = "write minute, hour, day, month and weekday, as in `0 3 * * *`, or one such as `@daily`";
                Some((format!("is `{text}`, which is not a schedule"), help.to_owned()))
            }
            _ => type_fault(value, schema).or_else(|| scalar_fault(value, schema)),
        };
        faults.extend(fault.map(|(cause, help)| Fault {
            path: path.clone(),
            kind: FaultKind::Invalid(text),
            cause,
            help,
        }));
    }

    fn fields(&self, fields: &Map<String, Value>, schema: &Value, path: &FieldPath, faults: &mut Vec<Fault>) {
        let Some(properties) = schema["properties"].as_object() else {
            for (key, value) in fields {
                self.value(value, &schema["additionalProperties"], &path.field(key), faults);
            }
            return;
        };
        let faults_before = faults.len();
        for (key, value) in fields {
            if let Some(schema) = properties.get(key) {
                self.value(value, schema, &path.field(key), faults);
            } else if schema["x-kubernetes-preserve-unknown-fields"] != true {
                let mut known = properties.keys().map(String::as_str);
                let meant = closest(key, known.clone()).or_else(|| known.find(|field| field.starts_with(key)));
                let help = meant.map_or_else(|| self.unknown_help.into(), |meant| format!("did you mean `{meant}`?"));
                let cause = format!("is not a field {}", self.owner);
                faults.push(Fault { path: path.field(key), kind: FaultKind::Unknown, cause, help });
            }
        }
        // A misspelt field is a missing one too, and one error says enough.
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_missing =
            |key: &&str| fields.get(*key).is_none_or(Value::is_null) && schema["properties"][key]["default"].is_null();
        if let Some(key) = required.find(is_missing).filter(|_| faults.len() == faults_before) {
            let kind = FaultKind::Missing(path.key.clone());
            faults.push(Fault { path: path.field(key), kind, cause: "is missing".into(), help: "add it".into() });
        }
    }
}

fn quantity_fault(key: &str, text: &str) -> Option<(String, String)> {
    if quantity::parse(text.trim().trim_start_matches(['+', '-'])).is_none() {
        return Some(("is not a quantity".into(), "write one such as 250m, 2 or 512Mi".into()));
    }
    quantity::wrong_unit(key, text).map(|(cause, meant)| (cause, format!("did you mean `{meant}`?")))
}

fn type_fault(value: &Value, schema: &Value) -> Option<(String, String)> {
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let (expected, help) = match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true && !is_whole && !value.is_string() => {
            ("a whole number or text", "write one value")
        }
        Some("string") if !value.is_string() => ("text", "put it in quotes, or in a chart pass it through `quote`"),
        Some("integer") if !is_whole => ("a whole number", "write only digits, without quotes or a unit"),
        Some("number") if !value.is_number() => ("a number", "write it without quotes or a unit"),
        Some("boolean") if !value.is_boolean() => ("a boolean", "write `true` or `false`, without quotes"),
        Some("array") => ("a list", "write `- item` lines"),
        Some("object") => ("a map", "write `key: value` lines"),
        _ => return None,
    };
    Some((format!("has to be {expected}"), help.into()))
}

fn scalar_fault(value: &Value, schema: &Value) -> Option<(String, String)> {
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.contains(value)) {
        let help = suggest(value.as_str().unwrap_or_default(), "choices", choices.iter().filter_map(Value::as_str));
        return Some(("is none of its choices".into(), help));
    }
    if let Some(number) = value.as_f64() {
        let low = schema["minimum"].as_f64().filter(|&least| number < least).map(|least| format!("at least {least}"));
        let high = schema["maximum"].as_f64().filter(|&most| number > most).map(|most| format!("at most {most}"));
        return low.or(high).map(|bound| (format!("has to be {bound}"), "write a number in that range".into()));
    }
    let text = value.as_str()?;
    let pattern = schema["pattern"].as_str().and_then(|pattern| Regex::new(pattern).ok());
    if let Some(pattern) = pattern.filter(|pattern| !pattern.is_match(text)) {
        let help = schema["description"].as_str().unwrap_or("correct it").replace('\n', " ");
        return Some((format!("does not match `{pattern}`"), help));
    }
    if schema["format"] == "date-time" && text.parse::<jiff::Timestamp>().is_err() {
        return Some(("is not a time".into(), "write one such as 2030-01-31T08:00:00Z".into()));
    }
    size_fault(text.chars().count(), schema, ["minLength", "maxLength"], "characters")
}

fn size_fault(size: usize, schema: &Value, [least, most]: [&str; 2], unit: &str) -> Option<(String, String)> {
    let size = size as u64;
    let low = schema[least].as_u64().filter(|&least| size < least).map(|least| format!("give at least {least}"));
    let high = schema[most].as_u64().filter(|&most| size > most).map(|most| format!("give at most {most}"));
    low.or(high).map(|help| (format!("has {size} {unit}"), help))
}
