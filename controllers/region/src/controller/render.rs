//! Renders a service with its real secrets.
//!
//! A chart can turn a secret into something that no scrubber knows: in upper case, hashed, cut short by a parser's
//! error. So the service is also rendered with stubs. Only that rendering's errors are quoted, and whatever differs
//! between the two is concealed.

use std::sync::LazyLock;

use fitout_helm::{Capabilities, Helm, RENDER_FAILED, Release};
use fitout_sdk::{Error, Object, Reason, Result, SecretValue};
use prometheus::IntCounter;
use serde_json::Value;

use crate::{
    Chart, ChartDir,
    api::ServiceManifestSpec,
    rendering::{Rendering, RenderingError},
    values::{Secrets, Values, ValuesError},
};

static RENDERS: LazyLock<IntCounter> = LazyLock::new(|| {
    let counter = IntCounter::new("region_renders_total", "Times that a service was rendered.");
    let counter = counter.expect("a valid name");
    let _ = fitout_sdk::registry().register(Box::new(counter.clone()));
    counter
});

pub struct Job {
    pub helm: Helm,
    /// With `None`, the chart sees Helm's built-in ones.
    pub capabilities: Option<Capabilities>,
    pub chart: Chart,
    pub uid: String,
    pub spec: ServiceManifestSpec,
    pub secrets: Secrets,
}

pub struct Rendered {
    /// Each object's template, and its JSON, which is far smaller as text.
    objects: Vec<(Option<String>, String)>,
    pub concealed: Vec<SecretValue>,
}

impl Rendered {
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.iter().map(|(template, json)| {
            let object = Object::from(serde_json::from_str::<Value>(json).unwrap_or_default());
            template.iter().fold(object, Object::origin)
        })
    }
}

impl Job {
    /// Blocks. An error that is stalled would recur with the same input.
    pub fn run(self) -> Result<Rendered> {
        let values = self.values(&self.secrets)?;
        RENDERS.inc();
        let dir = self.chart.materialize().map_err(|error| Error::retry(RENDER_FAILED, error.to_string()))?;
        let stubbed = match self.spec.source.vault_keys().is_empty() {
            true => None,
            false => Some(self.values(&Secrets::Stubbed).and_then(|values| self.once(&dir, &values))),
        };
        let rendering = match (self.twice(&dir, &values), stubbed.as_ref()) {
            (Ok(rendering), _) => rendering,
            (Err(error), None) => return Err(error),
            (Err(error), _) if !error.is_stalled() => return Err(error),
            (Err(_), Some(_)) => {
                let stubbed = self.values(&Secrets::Stubbed).and_then(|values| self.twice(&dir, &values));
                return Err(stubbed.err().unwrap_or_else(|| {
                    let message = "the chart renders with stubs and fails with the values from Vault. The cause is \
                                   withheld, since it may quote one. Pass each secret through quote or b64enc";
                    Error::stalled(RENDER_FAILED, message)
                }));
            }
        };
        if let Some(stubbed) = &stubbed {
            check_names(&rendering, stubbed.as_ref().ok(), &values)?;
        }
        let mut concealed = values.concealed().to_vec();
        match stubbed {
            Some(Ok(stubbed)) => {
                for (index, object) in rendering.objects.iter().enumerate() {
                    let twin = stubbed.objects.iter().find(|other| other.id == object.id);
                    let twin = twin.or(stubbed.objects.get(index)).map_or(&Value::Null, |twin| &twin.content);
                    differences(&object.content, twin, &mut concealed);
                }
            }
            Some(Err(error)) if !error.is_stalled() => return Err(error),
            // A chart may insist on the form of a secret, which a stub does not have.
            _ => {}
        }
        let objects = rendering.objects.into_iter().map(|object| (object.template, object.content.to_string()));
        Ok(Rendered { objects: objects.collect(), concealed })
    }

    fn values(&self, secrets: &Secrets) -> Result<Values> {
        self.spec.source.resolve(&self.uid, secrets).map_err(|error: ValuesError| {
            let is_missing = matches!(secrets, Secrets::Resolved(found)
            if error.field.last().is_some_and(|key| {
                self.spec.source.vault_keys().contains(key.as_str()) && !found.contains_key(key)
            }));
            let reason = if is_missing { Reason::SECRET_NOT_FOUND } else { RENDER_FAILED };
            Error::stalled(reason, format!("{error}; {}", error.remedy))
        })
    }

    fn twice(&self, dir: &ChartDir, values: &Values) -> Result<Rendering> {
        let rendering = self.once(dir, values)?;
        rendering.check_repeatable(&self.once(dir, values)?, values.scrubber()).map_err(refusal)?;
        Ok(rendering)
    }

    fn once(&self, dir: &ChartDir, values: &Values) -> Result<Rendering> {
        let release = Release { name: &self.spec.service, namespace: &self.spec.target_namespace };
        let output = values.render(&self.helm, dir, release, self.capabilities.as_ref());
        let output = output.map_err(|error| error.into_error("`fitout verify` shows the line"))?;
        Rendering::parse(&output, release.namespace, values.scrubber()).map_err(refusal)
    }
}

fn refusal(RenderingError { message, remedy, template, .. }: RenderingError) -> Error {
    template.into_iter().fold(Error::stalled(RENDER_FAILED, format!("{message}; {remedy}")), Error::about)
}

/// Names are recorded in status, where nothing can mask them. A secret's hash is let through: charts use those.
fn check_names(real: &Rendering, stubbed: Option<&Rendering>, values: &Values) -> Result<()> {
    /// Anything shorter turns up in a hash by chance.
    const TELLING: usize = 6;
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let secrets: Vec<_> = values.concealed().iter().filter_map(SecretValue::expose_text).map(letters).collect();
    for object in &real.objects {
        let name = format!("{} {}", object.id.namespace, object.id.name);
        let is_fixed = stubbed.is_some_and(|stubbed| stubbed.objects.iter().any(|other| other.id == object.id));
        let is_spelt = |secret: &String| secret.len() >= TELLING && letters(&name).contains(secret);
        if !is_fixed && (values.scrubber().scrub(&name) != name || secrets.iter().any(is_spelt)) {
            let error =
                Error::stalled(RENDER_FAILED, "an object's name or namespace holds a secret. Name it otherwise");
            return Err(object.template.iter().fold(error, Error::about));
        }
    }
    Ok(())
}

/// Collects the keys, strings and numbers of `real` that `stubbed` does not have in the same place.
fn differences(real: &Value, stubbed: &Value, found: &mut Vec<SecretValue>) {
    match real {
        _ if real == stubbed => {}
        Value::Object(fields) => {
            for (key, value) in fields {
                if stubbed.is_object() && stubbed.get(key).is_none() {
                    found.push(SecretValue::new(key.as_str()));
                }
                differences(value, &stubbed[key], found);
            }
        }
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| differences(item, &stubbed[at], found)),
        Value::String(text) => found.push(SecretValue::new(text.as_str())),
        Value::Number(number) => found.push(SecretValue::new(number.to_string())),
        Value::Bool(_) | Value::Null => {}
    }
}
