//! Puts secrets into a service and evaluates its templates, giving the values that a chart sees.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use fitout_sdk::{Scrubber, SecretValue};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::template::{self, Dialect, TemplateError, Text, Variables};

/// The value that stands for one kept in Vault.
pub const IN_VAULT: &str = "IN_VAULT";
/// The fields whose items each have an `env` of their own.
pub const CONTAINER_LISTS: [&str; 4] = ["workers", "sidecars", "initContainers", "cronJobs"];

/// A service with nothing from Vault in it, and so fit to be stored.
///
/// Templates stay as they were written, because their results may hold secrets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServiceSpec {
    /// The merged fields. Each `env` maps a name to a template or `IN_VAULT`; `configs.files[].value` is a template.
    #[schemars(schema_with = "any_fields")]
    pub values: Map<String, Value>,
    /// The variables that templates get in addition to `env`.
    #[schemars(schema_with = "any_fields")]
    pub context: Map<String, Value>,
    /// `FOLDER/SERVICE`: where its keys are, below the `secret/` mount.
    pub vault_path: String,
    /// Fitout (the default), or Shipcat for a repository with a shipcat.conf, whose templates are Tera.
    #[serde(default, skip_serializing_if = "Dialect::is_default")]
    pub dialect: Dialect,
}

fn any_fields(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// Where `IN_VAULT` values come from.
#[derive(Debug)]
pub enum Secrets {
    /// Placeholders that name the path, for work without Vault.
    Stubbed,
    /// The value of each of [`ServiceSpec::vault_keys`].
    Resolved(BTreeMap<String, SecretValue>),
}

/// Why a service has no values. It quotes no secret.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", field.join("."))]
pub struct ValuesError {
    /// The keys and list positions that lead to the field at fault.
    pub field: Vec<String>,
    /// The line within the field's template, from 1.
    pub line: Option<usize>,
    pub message: String,
    pub remedy: String,
}

impl ValuesError {
    fn new(field: &[&str], message: impl Into<String>, remedy: impl Into<String>) -> Self {
        let field = field.iter().map(|&part| part.to_owned()).collect();
        Self { field, line: None, message: message.into(), remedy: remedy.into() }
    }

    fn in_template(field: &[&str], error: TemplateError) -> Self {
        Self { line: Some(error.line), ..Self::new(field, error.message, error.remedy) }
    }
}

/// What a chart sees as `.Values`, secrets included. `Debug` leaves them out.
#[derive(Clone)]
pub struct Values {
    json: Value,
    concealed: Vec<SecretValue>,
    scrubber: Scrubber,
    exposed: Vec<Vec<String>>,
}

impl Values {
    pub fn expose(&self) -> &Value {
        &self.json
    }

    /// The values from Vault, and all that templates made of them. Empty when secrets are stubbed.
    pub fn concealed(&self) -> &[SecretValue] {
        &self.concealed
    }

    /// The paths of the fields that are marked secret, but whose content the [`ServiceSpec`] itself gives away.
    pub fn exposed(&self) -> &[Vec<String>] {
        &self.exposed
    }

    /// Masks what is [concealed](Self::concealed).
    pub fn scrubber(&self) -> &Scrubber {
        &self.scrubber
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Values").finish_non_exhaustive()
    }
}

impl ServiceSpec {
    /// The keys to read from Vault, each at `secret/{vault_path}/{key}`.
    pub fn vault_keys(&self) -> BTreeSet<&str> {
        let containers = CONTAINER_LISTS.iter().filter_map(|&list| self.values.get(list)?.as_array()).flatten();
        let maps = containers.map(|container| container.get("env"));
        let maps = maps.chain([self.values.get("env"), self.values.get("secretFiles")]);
        maps.flat_map(entries).filter(|&(_, value)| value == IN_VAULT).map(|(key, _)| key).collect()
    }

    /// What stands for the value of `key` under [`Secrets::Stubbed`].
    pub fn stub(&self, key: &str) -> String {
        format!("stub:secret/{}/{key}", self.vault_path)
    }

    /// The chart's values, with `uid` among them.
    pub fn resolve(&self, uid: &str, secrets: &Secrets) -> Result<Values, ValuesError> {
        let mut resolver = Resolver {
            spec: self,
            source: secrets,
            secrets: BTreeMap::new(),
            concealed: Vec::new(),
            exposed: Vec::new(),
        };
        let mut json = Value::Object(self.values.clone());
        let main = resolver.main_env()?;
        json["env"] = resolver.split(&main, &["env"])?;
        for list in CONTAINER_LISTS {
            for (index, container) in items_mut(json.get_mut(list)).enumerate() {
                let env = resolver.container_env(container, &main, &[list, &index.to_string(), "env"])?;
                container.insert("env".into(), env);
            }
        }
        let mut visible = main;
        for (name, value) in &resolver.secrets {
            visible
                .entry(name.clone())
                .or_insert_with(|| Some(Text { value: value.clone(), secret: true, exposed: false }));
        }
        for (index, file) in items_mut(json.pointer_mut("/configs/files")).enumerate() {
            resolver.config_file(file, &visible, &["configs", "files", &index.to_string(), "value"])?;
        }
        for (name, value) in entries(self.values.get("secretFiles")) {
            json["secretFiles"][name] = resolver.secret_file(name, value)?.into();
        }
        json["secrets"] = json!(resolver.secrets);
        json["uid"] = uid.into();
        if self.dialect == Dialect::Shipcat {
            omit_empty(&mut json);
        }
        let concealed = if matches!(secrets, Secrets::Stubbed) { Vec::new() } else { resolver.concealed };
        let mut scrubber = Scrubber::default();
        concealed.iter().for_each(|value| scrubber.conceal(value));
        Ok(Values { json, concealed, scrubber, exposed: resolver.exposed })
    }
}

/// To a chart that tests or hashes a value, an empty one is not the same as none.
fn omit_empty(values: &mut Value) {
    let is_empty = |value: &Value| *value == json!({}) || *value == json!([]);
    let tidy = |container: &mut Map<String, Value>| {
        container.retain(|key, value| key != "preserveEnv" && !(key == "secrets" && is_empty(value)));
        if let Some(Value::Object(env)) = container.get_mut("env") {
            env.retain(|_, value| !is_empty(value));
        }
    };
    for list in CONTAINER_LISTS {
        items_mut(values.get_mut(list)).for_each(tidy);
    }
    values.as_object_mut().into_iter().for_each(tidy);
}

fn entries(map: Option<&Value>) -> impl Iterator<Item = (&str, &str)> {
    let entries = map.and_then(Value::as_object).into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}

fn items_mut(list: Option<&mut Value>) -> impl Iterator<Item = &mut Map<String, Value>> {
    list.and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

struct Resolver<'a> {
    spec: &'a ServiceSpec,
    source: &'a Secrets,
    /// Every container's secret variables: charts keep them in one Secret.
    secrets: BTreeMap<String, String>,
    concealed: Vec<SecretValue>,
    exposed: Vec<Vec<String>>,
}

impl Resolver<'_> {
    fn note_exposed(&mut self, field: &[&str]) {
        self.exposed.push(field.iter().map(|&part| part.to_owned()).collect());
    }

    fn conceal(&mut self, value: impl Into<Vec<u8>>) {
        let value = SecretValue::new(value);
        if !self.concealed.contains(&value) {
            self.concealed.push(value);
        }
    }

    fn vault_path(&self, key: &str) -> String {
        format!("secret/{}/{key}", self.spec.vault_path)
    }

    fn read_vault(&mut self, key: &str, field: &[&str]) -> Result<String, ValuesError> {
        let path = self.vault_path(key);
        let Secrets::Resolved(resolved) = self.source else { return Ok(self.spec.stub(key)) };
        let value = resolved.get(key).and_then(SecretValue::expose_text).ok_or_else(|| {
            ValuesError::new(
                field,
                format!("Vault has no value at {path}"),
                format!("run `vault kv put {path} value=-`"),
            )
        })?;
        self.conceal(value);
        Ok(value.to_owned())
    }

    /// Evaluates one variable, or names the variable that it has to wait for.
    fn variable(&mut self, field: &[&str], source: &str, env: &Variables) -> Result<Result<Text, String>, ValuesError> {
        if let (IN_VAULT, Some(name)) = (source, field.last()) {
            return Ok(Ok(Text { value: self.read_vault(name, field)?, secret: true, exposed: false }));
        }
        match template::evaluate(source, self.spec.dialect, &self.spec.context, Some(env)) {
            (_, Some(other)) => Ok(Err(other)),
            (result, None) => {
                let text = result.map_err(|error| ValuesError::in_template(field, error))?;
                if text.exposed {
                    self.note_exposed(field);
                }
                Ok(Ok(text))
            }
        }
    }

    /// Variables may refer to each other in any order, so each round evaluates those whose inputs are known.
    fn main_env(&mut self) -> Result<Variables, ValuesError> {
        let mut pending: Vec<_> = entries(self.spec.values.get("env")).collect();
        let mut env: Variables = pending.iter().map(|&(name, _)| (name.to_owned(), None)).collect();
        loop {
            let mut waiting = Vec::new();
            for &(name, source) in &pending {
                match self.variable(&["env", name], source, &env)? {
                    Ok(text) => drop(env.insert(name.to_owned(), Some(text))),
                    Err(other) => waiting.push((name, source, other)),
                }
            }
            let Some((name, _, other)) = waiting.first() else { return Ok(env) };
            if waiting.len() == pending.len() {
                let message = format!("`{name}` needs `env.{other}`, and the references go round in a circle");
                return Err(ValuesError::new(&["env", name], message, "give one of them a value of its own"));
            }
            pending = waiting.into_iter().map(|(name, source, _)| (name, source)).collect();
        }
    }

    fn container_env(
        &mut self,
        container: &Map<String, Value>,
        main: &Variables,
        at: &[&str],
    ) -> Result<Value, ValuesError> {
        let inherits = container.get("preserveEnv") == Some(&Value::Bool(true));
        let mut env = if inherits { main.clone() } else { Variables::new() };
        for (name, source) in entries(container.get("env")) {
            env.insert(name.to_owned(), self.variable(&[at, &[name]].concat(), source, main)?.ok());
        }
        self.split(&env, at)
    }

    /// `env` as charts take it, with the secret values set aside.
    fn split(&mut self, env: &Variables, at: &[&str]) -> Result<Value, ValuesError> {
        let (mut plain, mut names) = (BTreeMap::new(), Vec::new());
        for (name, text) in env.iter().filter_map(|(name, text)| Some((name, text.as_ref()?))) {
            if !text.secret {
                plain.insert(name, &text.value);
                continue;
            }
            if self.secrets.insert(name.clone(), text.value.clone()).is_some_and(|other| other != text.value) {
                let message = format!("the secret `{name}` has another value in another container");
                let remedy = "a service's containers share one Secret: rename one of the two";
                return Err(ValuesError::new(&[at, &[name.as_str()]].concat(), message, remedy));
            }
            self.conceal(text.value.as_str());
            names.push(name);
        }
        Ok(json!({ "plain": plain, "secrets": names }))
    }

    fn config_file(&mut self, file: &mut Map<String, Value>, env: &Variables, at: &[&str]) -> Result<(), ValuesError> {
        let source = file.get("value").and_then(Value::as_str).unwrap_or_default();
        let (text, _) = template::evaluate(source, self.spec.dialect, &self.spec.context, Some(env));
        let mut text = text.map_err(|error| ValuesError::in_template(at, error))?;
        if self.spec.dialect == Dialect::Shipcat {
            text.value = template::tera::trim_lines(&text.value);
        }
        if text.exposed {
            self.note_exposed(at);
        }
        if text.secret {
            self.conceal(text.value.as_str());
            file.insert("secret".into(), true.into());
        }
        file.insert("value".into(), text.value.into());
        Ok(())
    }

    fn secret_file(&mut self, name: &str, value: &str) -> Result<String, ValuesError> {
        let field = ["secretFiles", name];
        let (encoded, origin) = match (value, self.source) {
            (IN_VAULT, Secrets::Stubbed) => return Ok(BASE64_STANDARD.encode(self.read_vault(name, &field)?)),
            (IN_VAULT, _) => (self.read_vault(name, &field)?, format!("the value at {}", self.vault_path(name))),
            _ => {
                self.note_exposed(&field);
                (value.to_owned(), format!("the value of `{name}`"))
            }
        };
        // `base64` wraps its output, which would break a chart's YAML.
        let encoded: String = encoded.split_ascii_whitespace().collect();
        let content = BASE64_STANDARD.decode(&encoded).map_err(|_| {
            ValuesError::new(
                &field,
                format!("{origin} is not base64"),
                "encode the file with `base64`, and keep that in Vault",
            )
        })?;
        self.conceal(encoded.as_str());
        self.conceal(content);
        Ok(encoded)
    }
}
