//! A CRD's schema as the rows of a Markdown table.

use serde_json::Value;

pub const HEADER: &str = "| Field | Type | Default | Description |\n|---|---|---|---|\n";

/// Kubernetes' own types, which its documentation explains, by fields that give each away.
const UPSTREAM: [(&str, &[&str]); 13] = [
    ("Affinity", &["nodeAffinity", "podAffinity"]),
    ("Condition", &["lastTransitionTime", "observedGeneration", "reason"]),
    ("EnvVar", &["name", "value", "valueFrom"]),
    ("LabelSelector", &["matchExpressions", "matchLabels"]),
    ("PersistentVolumeClaimSpec", &["accessModes", "volumeMode"]),
    ("PodSecurityContext", &["fsGroup", "runAsNonRoot"]),
    ("Probe", &["httpGet", "tcpSocket", "periodSeconds"]),
    ("ResourceRequirements", &["claims", "limits", "requests"]),
    ("SecurityContext", &["capabilities", "runAsNonRoot"]),
    ("Toleration", &["effect", "tolerationSeconds"]),
    ("TopologySpreadConstraint", &["maxSkew", "topologyKey"]),
    ("Volume", &["emptyDir", "hostPath"]),
    ("VolumeMount", &["mountPath", "mountPropagation"]),
];

const LIMITS: [(&str, &str, &str); 7] = [
    ("minimum", "At least ", "."),
    ("maximum", "At most ", "."),
    ("maxLength", "Up to ", " characters."),
    ("minItems", "", " or more items."),
    ("maxItems", "Up to ", " items."),
    ("minProperties", "", " or more entries."),
    ("maxProperties", "Up to ", " entries."),
];

/// The rows of the field `name` of the object `parent`, and of the fields up to `depth` levels under it.
pub fn rows(prefix: &str, parent: &Value, name: &str, depth: usize) -> String {
    let schema = &parent["properties"][name];
    let mut path = format!("{prefix}{name}");
    let default = match &schema["default"] {
        Value::Null if list(&parent["required"]).iter().any(|field| field == name) => "required".into(),
        Value::Null => String::new(),
        default => code(default),
    };
    let mut table = format!("| `{path}` | {} | {default} | {} |\n", type_of(schema), describe(schema));

    let mut element = schema;
    while let Some((inner, step)) = contents(element) {
        element = inner;
        path += step;
    }
    if depth > 0 && upstream(element).is_none() && reference(element).is_none() {
        table.extend(names(element).map(|name| rows(&format!("{path}."), element, name, depth - 1)));
    }
    table
}

/// The names of an object's fields.
pub fn names(schema: &Value) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
}

/// The description, then what admission insists on, on one line.
pub fn describe(schema: &Value) -> String {
    let mut sentences = Vec::from_iter(schema["description"].as_str().map(prose));
    let mut level = Some(schema);
    while let Some(schema) = level {
        if let [_, ..] = list(&schema["enum"]) {
            let choices = list(&schema["enum"]).iter().filter(|choice| !choice.is_null()).map(code);
            sentences.push(format!("One of {}.", Vec::from_iter(choices).join(", ")));
        }
        for (keyword, before, after) in LIMITS {
            sentences.extend(schema[keyword].as_f64().map(|limit| format!("{before}{limit}{after}")));
        }
        let rules = list(&schema["x-kubernetes-validations"]).iter().filter_map(|rule| rule["message"].as_str());
        sentences.extend(rules.map(|message| format!("Rule: {}.", prose(message.trim_end_matches('.')))));
        level = contents(schema).map(|(inner, _)| inner);
    }
    sentences.join(" ")
}

fn type_of(schema: &Value) -> String {
    match (contents(schema), upstream(schema)) {
        (Some((inner, "[]")), _) => format!("list of {}", type_of(inner)),
        (Some((inner, _)), _) => format!("map of {}", type_of(inner)),
        (None, Some(name)) => format!("Kubernetes `{name}`"),
        _ if schema["x-kubernetes-int-or-string"] == true => "integer or string".into(),
        _ if schema["format"] == "date-time" => "time".into(),
        _ => reference(schema).or(schema["type"].as_str()).unwrap_or("any").into(),
    }
}

/// The schema of what a list or map holds, and how a path steps into it.
fn contents(schema: &Value) -> Option<(&Value, &'static str)> {
    [(&schema["items"], "[]"), (&schema["additionalProperties"], ".*")].into_iter().find(|(it, _)| it.is_object())
}

fn upstream(schema: &Value) -> Option<&'static str> {
    let has = |field: &&str| schema["properties"][*field].is_object();
    UPSTREAM.into_iter().find(|(_, fields)| fields.iter().all(has)).map(|(name, _)| name)
}

/// A reference to another object is common, and its fields need no row each.
fn reference(schema: &Value) -> Option<&'static str> {
    match Vec::from_iter(names(schema))[..] {
        _ if list(&schema["required"]) != ["name"] => None,
        ["name"] => Some("`{name}`"),
        ["key", "name"] | ["name", "key"] => Some("`{name, key}`"),
        _ => None,
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn code(value: &Value) -> String {
    let text = value.as_str().filter(|text| !text.is_empty()).map_or_else(|| value.to_string(), str::to_owned);
    format!("`{}`", text.replace('|', "\\|"))
}

/// A bar would end the cell, and outside backticks `<NAME>` would vanish as a tag.
pub fn prose(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ").replace('|', "\\|");
    let escape = |(index, part): (usize, &str)| if index % 2 == 0 { part.replace('<', "\\<") } else { part.into() };
    Vec::from_iter(line.split('`').enumerate().map(escape)).join("`")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn own_types_are_unfolded_and_upstream_ones_and_references_are_not() {
        let pool = json!({"type": "object", "required": ["mode"], "properties": {
            "affinity": {"type": "object", "properties": {"nodeAffinity": {}, "podAffinity": {}}},
            "mode": {"type": "string", "description": "a|b, <C>\nor `<D>`.", "enum": ["a", "b", null]},
            "ref": {"type": "object", "required": ["name"], "properties": {"key": {}, "name": {}}},
            "size": {"type": "integer", "default": 2, "minimum": 1.0},
        }});
        let spec = json!({"properties": {"pools": {"type": "array", "items": pool}}});

        let expected = [
            "| `pools` | list of object |  |  |",
            "| `pools[].affinity` | Kubernetes `Affinity` |  |  |",
            r"| `pools[].mode` | string | required | a\|b, \<C> or `<D>`. One of `a`, `b`. |",
            "| `pools[].ref` | `{name, key}` |  |  |",
            "| `pools[].size` | integer | `2` | At least 1. |",
        ];
        assert_eq!(Vec::from_iter(rows("", &spec, "pools", 2).lines()), expected);
        assert_eq!(Vec::from_iter(rows("", &spec, "pools", 0).lines()), expected[..1]);
    }
}
