//! The values of an Addon, merged as Helm merges its `--values`.

use std::collections::BTreeSet;

use fitout_sdk::{Context, Error, Manifests, Reason, Result, SecretValue};
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Map, Value};

use crate::api::{AddonSpec, ValuesFrom};

const USUAL_KEY: &str = "values.yaml";
/// What `helm get values` prints first, which YAML takes for a key.
const HEADINGS: [&str; 2] = ["USER-SUPPLIED VALUES", "COMPUTED VALUES"];
/// Masking a count of replicas would shred every version and line number.
const SHORTEST_NUMBER: usize = 4;

#[derive(Default)]
pub struct Values {
    pub merged: Map<String, Value>,
    /// Each string and number that came from a Secret.
    pub secret: Vec<SecretValue>,
    /// The files that hold nothing, as after a failed build.
    pub empty: Vec<String>,
}

impl Values {
    pub async fn gather(spec: &AddonSpec, ctx: &Context) -> Result<Self> {
        let mut values = Self::default();
        for (index, from) in spec.values_from.iter().enumerate() {
            // In a roll-out the name changes with the content, and so cannot tell whether a file was empty before.
            let place = format!("spec.valuesFrom[{index}]");
            let maps = read(from, ctx).await.map_err(|error| error.about(&place))?;
            values.empty.extend(maps.iter().all(Map::is_empty).then_some(place));
            for map in maps {
                if from.secret_ref.is_some() {
                    map.values().for_each(|value| leaves(value, &mut values.secret));
                }
                merge(&mut values.merged, map);
            }
        }
        merge(&mut values.merged, spec.values.clone());
        // These are in the spec, and in the commands that messages give.
        let public = [ctx.id().name(), ctx.id().namespace(), &spec.target_namespace];
        values.secret.retain(|value| !public.iter().any(|name| name.as_bytes() == value.expose()));
        values.secret.iter().for_each(|value| ctx.conceal(value));
        Ok(values)
    }
}

/// The documents of one file.
async fn read(from: &ValuesFrom, ctx: &Context) -> Result<Vec<Map<String, Value>>> {
    let reference = from.secret_ref.as_ref().or(from.config_map_ref.as_ref());
    let reference = reference.ok_or_else(|| Error::stalled(Reason::INVALID_SPEC, "set configMapRef or secretRef"))?;
    let (name, key) = (&reference.name, reference.key.as_deref().or(from.key.as_deref()).unwrap_or(USUAL_KEY));
    let (place, content) = match from.secret_ref {
        Some(_) => (format!("Secret {name}, key {key}"), ctx.secret(name).await?.require(key)?.expose().to_vec()),
        None => (format!("ConfigMap {name}, key {key}"), config_map_file(name, key, ctx).await?),
    };
    let as_map = |(line, document)| match document {
        Value::Object(map) => Ok(map),
        _ => {
            let message =
                format!("{place}, line {line}: this is not a map. Write values as in the chart's values.yaml");
            Err(Error::stalled(Reason::INVALID_SPEC, message))
        }
    };
    Manifests::documents_as_helm_reads(&place, &content)?.into_iter().map(as_map).collect()
}

async fn config_map_file(name: &str, key: &str, ctx: &Context) -> Result<Vec<u8>> {
    let namespace = ctx.id().namespace();
    let missing = |fault| Error::stalled(Reason::CONFIG_MAP_NOT_FOUND, format!("ConfigMap {namespace}/{name} {fault}"));
    let found = ctx.hub().get::<ConfigMap>(namespace, name).await?;
    let ConfigMap { data, binary_data, .. } = found.ok_or_else(|| missing("does not exist. Create it".to_owned()))?;
    let texts = data.into_iter().flatten().map(|(key, text)| (key, text.into_bytes()));
    let files = Vec::from_iter(texts.chain(binary_data.into_iter().flatten().map(|(key, bytes)| (key, bytes.0))));
    let keys = Vec::from_iter(files.iter().map(|(key, _)| key.as_str())).join(", ");
    let file = files.into_iter().find(|(other, _)| other == key).map(|(_, content)| content);
    file.ok_or_else(|| missing(format!("has no key {key} (it has: {keys}). Add the key, or name another in `key`")))
}

/// Unlike in a merge patch, a null stays: it tells Helm to drop the chart's default.
fn merge(base: &mut Map<String, Value>, over: Map<String, Value>) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => merge(base, over),
            (_, value) => _ = base.insert(key, value),
        }
    }
}

/// The places at which two sets of values differ for a chart with these defaults.
pub fn differences(defaults: &Map<String, Value>, sets: [&Map<String, Value>; 2]) -> Vec<String> {
    let [one, other] = sets.map(|set| {
        let mut effective = defaults.clone();
        merge(&mut effective, set.clone());
        effective.retain(|key, _| !HEADINGS.contains(&key.as_str()));
        effective
    });
    unequal(&one, &other)
}

fn unequal(one: &Map<String, Value>, other: &Map<String, Value>) -> Vec<String> {
    let places = |key: &String| match (one.get(key), other.get(key)) {
        (Some(Value::Object(one)), Some(Value::Object(other))) => {
            Vec::from_iter(unequal(one, other).into_iter().map(|place| format!("{key}.{place}")))
        }
        (Some(one), Some(other)) if is_same(one, other) => Vec::new(),
        _ => vec![key.clone()],
    };
    BTreeSet::from_iter(one.keys().chain(other.keys())).into_iter().flat_map(places).collect()
}

/// Helm reads each number as a float, and records `1.0` as `1`.
fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => unequal(one, other).is_empty(),
        _ => one == other,
    }
}

fn leaves(value: &Value, found: &mut Vec<SecretValue>) {
    match value {
        Value::Object(fields) => fields.values().for_each(|value| leaves(value, found)),
        Value::Array(items) => items.iter().for_each(|item| leaves(item, found)),
        Value::String(text) => found.push(SecretValue::new(text.as_str())),
        Value::Number(number) if number.to_string().len() >= SHORTEST_NUMBER => {
            found.push(SecretValue::new(number.to_string()))
        }
        Value::Number(_) | Value::Bool(_) | Value::Null => {}
    }
}
