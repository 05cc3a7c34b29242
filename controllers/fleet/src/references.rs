//! What a kind's spec refers to, as the annotations of its CRD declare it.

use std::collections::{BTreeMap, BTreeSet};

use fitout_sdk::{Context, Error, ObjectId, Reason, Result, checksum, names};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::{Map, Value};

/// A Secret or a ConfigMap in the roll-out's namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    pub kind: &'static str,
    pub name: String,
}

impl Input {
    /// As the catalog lists it, and as messages name it.
    pub fn key(&self) -> String {
        format!("{} {}", self.kind, self.name)
    }

    pub fn from_key(key: &str) -> Option<Self> {
        let (kind, name) = key.split_once(' ')?;
        Some(Self { kind: ["Secret", "ConfigMap"].into_iter().find(|known| *known == kind)?, name: name.into() })
    }

    pub fn id(&self, ctx: &Context) -> ObjectId {
        ObjectId::new("v1", self.kind, ctx.id().namespace(), &self.name)
    }
}

/// All that some specs refer to.
#[derive(Default)]
pub struct Needs {
    pub inputs: BTreeSet<Input>,
    /// By their checksum, the fields that name something outside the hub.
    pub sources: BTreeMap<String, Value>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct References {
    /// The kind that each field refers to, and the way from the spec to the name.
    content: Vec<(&'static str, Vec<String>)>,
    sources: Vec<String>,
}

impl References {
    pub async fn read(ctx: &Context, crd: &str) -> Result<Self> {
        let by_name = ListParams::default().fields(&format!("metadata.name={crd}"));
        let found = Api::<CustomResourceDefinition>::all(ctx.hub().client()).list_metadata(&by_name).await;
        let found = found.map_err(|error| Error::from(error).about(format_args!("cannot read the CRD {crd}")))?;
        let declared = |key: &str| {
            let list = found.items.first().and_then(|crd| crd.annotations().get(key));
            list.into_iter().flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
        };
        let parse = |reference: &str| {
            let message = format!(
                "the annotation {} of the CRD {crd} has {reference:?}. Write Secret or ConfigMap, a space and a path",
                names::CONTENT
            );
            let Input { kind, name: path } =
                Input::from_key(reference).ok_or_else(|| Error::stalled(Reason::INVALID_SPEC, message))?;
            Ok((kind, path.trim().replace("[]", ".[]").split('.').map(str::to_owned).collect()))
        };
        Ok(Self {
            content: declared(names::CONTENT).map(parse).collect::<Result<_>>()?,
            sources: declared(names::SOURCES).map(str::to_owned).collect(),
        })
    }

    pub fn has_sources(&self) -> bool {
        !self.sources.is_empty()
    }

    /// Each input that a spec names, after the JSON pointer to that name.
    pub fn inputs(&self, spec: &Value) -> Vec<(String, Input)> {
        let mut inputs = Vec::new();
        for (kind, path) in &self.content {
            let names = follow(spec, String::new(), path);
            inputs.extend(names.into_iter().map(|(pointer, name)| (pointer, Input { kind, name: name.into() })));
        }
        inputs
    }

    /// The fields of a spec that name something outside the hub, after their checksum.
    pub fn source(&self, spec: &Value) -> Option<(String, Value)> {
        let set = self.sources.iter().filter(|field| !spec[field].is_null());
        let fields: Map<_, _> = set.map(|field| (field.clone(), spec[field].clone())).collect();
        let fields = Some(fields).filter(|fields| !fields.is_empty()).map(Value::Object)?;
        Some((checksum(&fields), fields))
    }
}

/// What is no valid name is left for the dry run to refuse, and never goes into a URL.
fn follow<'a>(value: &'a Value, pointer: String, path: &[String]) -> Vec<(String, &'a str)> {
    match (path, value) {
        ([], Value::String(name)) if is_name(name) => vec![(pointer, name)],
        ([each, rest @ ..], Value::Array(items)) if each == "[]" => {
            items.iter().enumerate().flat_map(|(at, item)| follow(item, format!("{pointer}/{at}"), rest)).collect()
        }
        ([key, rest @ ..], Value::Object(_)) => follow(&value[key], format!("{pointer}/{key}"), rest),
        _ => Vec::new(),
    }
}

fn is_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    name.len() <= 253 && name.starts_with(is_plain) && name.chars().all(|it| is_plain(it) || it == '-' || it == '.')
}
