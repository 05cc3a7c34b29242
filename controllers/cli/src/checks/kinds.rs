//! Checks fitout objects against the CRDs that the command was built with.

use std::collections::BTreeMap;

use fitout_fleet::FleetRollout;
use fitout_region::template::closest;
use fitout_sdk::{Manifests, ObjectId, Program, names};
use fitout_source::Source;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::rules::Rules;
use super::schema::{Checker, Fault, FaultKind, FieldPath};
use super::types;
use crate::diagnostic::{Diagnostic, Result, suggest};
use crate::hub::text;
use crate::manifests::Document;

pub struct Kinds {
    /// The `apiVersion` and schema of each.
    known: BTreeMap<String, (String, Value)>,
    rules: Rules,
}

impl Kinds {
    pub fn of(programs: &[Program]) -> Self {
        let known = programs.iter().flat_map(Program::crds).map(|crd| {
            let (spec, version) = (&crd["spec"], &crd["spec"]["versions"][0]);
            let mut schema = version["schema"]["openAPIV3Schema"].clone();
            schema["properties"]["apiVersion"] = json!({"type": "string"});
            schema["properties"]["kind"] = json!({"type": "string"});
            schema["properties"]["metadata"] = types::metadata_schema();
            let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
            (text(&spec["names"]["kind"]).to_owned(), (api_version, schema))
        });
        Self { known: known.collect(), rules: Rules::new() }
    }

    /// Whether a document is a fitout object. One that is nearly so is an error, lest it be passed over as another's.
    pub fn recognize(&self, document: &Document) -> Result<bool> {
        let id = document.id();
        let is_own_group = id.group() == names::GROUP;
        let is_slip = id.group().is_empty() || id.group().to_lowercase().starts_with("fitout");
        match self.known.get(id.kind()) {
            Some((api_version, _)) if api_version == id.api_version() => Ok(true),
            Some((api_version, _)) if is_slip && !(id.group().is_empty() && document.value["metadata"].is_null()) => {
                let message = format!("{id}: its `apiVersion` is missing or wrong");
                let fault = Diagnostic::error(message, format!("write `apiVersion: {api_version}`"));
                Err(fault.at(document.locate(&["apiVersion"])))
            }
            None if is_own_group => {
                let fault = Diagnostic::error(format!("fitout has no kind `{}`", id.kind()), self.suggest(id.kind()));
                Err(fault.at(document.locate(&["kind"])))
            }
            _ => Ok(false),
        }
    }

    /// What the hub, the fleet controller or a target would refuse in a document that was recognized.
    pub fn check(&self, document: &Document, skipped_kinds: &[String]) -> Vec<Diagnostic> {
        let (id, object) = (document.id(), &document.value);
        let Some((_, schema)) = self.known.get(id.kind()) else { return Vec::new() };
        let check = Check { kinds: self, skipped_kinds };
        let mut faults = check.fields(id.kind(), object, schema);
        if document.is_patch {
            // kustomize's directives, such as `$patch`, are no fields.
            faults.retain(|fault| !matches!(fault.kind, FaultKind::Missing(_)) && !fault.path.key.starts_with('$'));
        } else if faults.is_empty() {
            faults = self.rules.check(object, schema);
        }
        if faults.is_empty() && !document.is_patch {
            faults = below(source_faults(&object["spec"], [&object["spec"]]), &FieldPath::of(&["spec"]));
        }
        let is_whole = faults.is_empty() && !document.is_patch;
        faults.extend(check.inline_objects(&object["spec"], &FieldPath::of(&["spec"])));
        let mut diagnostics = Vec::new();
        if id.kind() == "FleetRollout" {
            match self.child_schema(document) {
                Ok(Some(child)) => faults.extend(check.template(object, child, is_whole)),
                Ok(None) => {}
                Err(fault) => diagnostics.push(fault),
            }
        }
        // What a roll-out or Flux fills in can be judged only then.
        faults.retain(|fault| !matches!(&fault.kind, FaultKind::Invalid(text) if text.contains("${")));
        diagnostics.extend(faults.into_iter().map(|Fault { path, cause, help, .. }| {
            let subject = if path.parts.is_empty() { "it".into() } else { format!("`{}`", path.shown) };
            Diagnostic::error(format!("{id}: {subject} {cause}"), help).at(document.locate(&path.parts))
        }));
        if diagnostics.is_empty() && !document.is_patch {
            diagnostics.extend(metadata_fault(document));
        }
        diagnostics
    }

    /// The schema of the spec of a roll-out's children.
    fn child_schema(&self, rollout: &Document) -> Result<Option<&Value>> {
        let (id, template) = (rollout.id(), &rollout.value["spec"]["template"]);
        let Some(kind) = template["kind"].as_str() else { return Ok(None) };
        let group = template["apiVersion"].as_str().map(|api_version| ObjectId::new(api_version, "", "", ""));
        let is_own_group = group.map(|id| id.group() == names::GROUP);
        let fault = |cause: String, help: String| {
            Diagnostic::error(format!("{id}: {cause}"), help).at(rollout.locate(&["spec", "template", "kind"]))
        };
        let is_slip =
            || closest(kind, self.known.keys().map(String::as_str)).is_some() || types::is_built_in_kind(kind);
        match self.known.get(kind).filter(|_| is_own_group != Some(false)).map(|(_, it)| &it["properties"]["spec"]) {
            Some(spec) if spec["properties"]["clusterRef"].is_object() => Ok(Some(spec)),
            Some(_) => {
                Err(fault(format!("{kind} has no `clusterRef`, so it cannot be rolled out"), "choose another".into()))
            }
            None if is_own_group.unwrap_or_else(is_slip) || types::is_built_in_kind(kind) => {
                Err(fault(format!("fitout has no kind `{kind}`"), self.suggest(kind)))
            }
            None => {
                let help = "if it is a kind of your own, `fitout diff -f` has the hub check it".into();
                Err(fault(format!("the template is not checked: fitout has no kind `{kind}`"), help).into_warning())
            }
        }
    }

    fn suggest(&self, kind: &str) -> String {
        suggest(kind, "kinds", self.known.keys().map(String::as_str))
    }
}

/// What the controllers' own reader has against a document.
pub fn metadata_fault(document: &Document) -> Option<Diagnostic> {
    let error = Manifests::default().add("this object", document.value.clone()).err()?;
    let message = error.to_string().replace(" (this object)", "");
    Some(Diagnostic::error(message, "correct the file").at(document.locate(&["metadata"])))
}

struct Check<'a> {
    kinds: &'a Kinds,
    skipped_kinds: &'a [String],
}

impl Check<'_> {
    fn fields(&self, kind: &str, value: &Value, schema: &Value) -> Vec<Fault> {
        let definitions: &Map<String, Value> = types::definitions();
        let unknown_help = "remove it, or if your controllers are newer, upgrade this command";
        Checker { definitions, owner: &format!("of {kind}"), unknown_help }.check(value, schema)
    }

    fn inline_objects(&self, spec: &Value, place: &FieldPath) -> Vec<Fault> {
        let is_skipped =
            |object: &Value| self.skipped_kinds.iter().any(|it| it.eq_ignore_ascii_case(text(&object["kind"])));
        let objects = spec["objects"].as_array().into_iter().flatten().enumerate();
        let faults = objects.filter(|(_, object)| !is_skipped(object) && object["kind"] != "Secret");
        faults.flat_map(|(at, object)| below(types::faults(object), &place.field("objects").item(at))).collect()
    }

    /// Each part may be incomplete, so what is required is looked for only in the specs that they add up to.
    fn template(&self, rollout: &Value, schema: &Value, is_whole: bool) -> Vec<Fault> {
        let (kind, parts) = (text(&rollout["spec"]["template"]["kind"]), parts(&rollout["spec"]));
        let mut faults = Vec::new();
        for (place, spec) in &parts {
            let own =
                self.fields(kind, spec, schema).into_iter().filter(|it| !matches!(it.kind, FaultKind::Missing(_)));
            faults.extend(below(own.collect(), place));
            faults.extend(self.inline_objects(spec, place));
        }
        let is_sound = faults.iter().all(|it| matches!(&it.kind, FaultKind::Invalid(text) if text.contains("${")));
        if let Some(rollout) = FleetRollout::deserialize(rollout).ok().filter(|_| is_whole && is_sound) {
            faults.extend(self.variants(&rollout, &parts, schema));
        }
        faults
    }

    fn variants(&self, rollout: &FleetRollout, parts: &[(FieldPath, &Value)], schema: &Value) -> Vec<Fault> {
        let refused = |path: &FieldPath, cause: String| {
            let (cause, help) = (format!("is refused: {cause}"), "the fleet controller would stall".into());
            vec![Fault { path: path.clone(), kind: FaultKind::Rule, cause, help }]
        };
        let variants = match fitout_fleet::variants(rollout) {
            Ok(variants) => variants,
            Err(error) => return refused(&FieldPath::of(&["spec"]), error.to_string()),
        };
        let mut found = Vec::new();
        for (place, _) in parts {
            let Some(variant) = variants.iter().find(|variant| variant.place == place.shown) else { continue };
            let mut spec = match &variant.spec {
                Ok(spec) => spec.clone(),
                Err(cause) => return refused(place, cause.clone()),
            };
            spec["clusterRef"] = json!({"name": "example"});
            let mut faults = self.fields("", &spec, schema);
            faults.retain(|fault| matches!(fault.kind, FaultKind::Missing(_)));
            faults.extend(self.kinds.rules.check(&spec, schema));
            faults.retain(|fault| !parts.iter().any(|(_, part)| is_filled_in(part, &fault.path)));
            if faults.is_empty() {
                faults = source_faults(&spec, parts.iter().map(|(_, part)| *part));
            }
            found.push((place, faults));
        }
        let Some(((template, own), overrides)) = found.split_first() else { return Vec::new() };
        // What one override mends, every cluster may get from some override.
        let lasting = own.iter().filter(|fault| overrides.iter().all(|(_, faults)| faults.contains(fault)));
        let mut faults = below(lasting.cloned().collect(), template);
        for (place, added) in overrides {
            faults.extend(below(added.iter().filter(|fault| !own.contains(fault)).cloned().collect(), place));
        }
        faults
    }
}

/// What is wrong with the chart or the Git source of a spec, which was put together from `parts`.
fn source_faults<'a>(spec: &Value, parts: impl IntoIterator<Item = &'a Value>) -> Vec<Fault> {
    let Some(field) = ["chart", "git"].into_iter().find(|field| spec[field].is_object()) else { return Vec::new() };
    if parts.into_iter().any(|part| part[field].to_string().contains("${")) {
        return Vec::new();
    }
    let refusal = Source::deserialize(spec).ok().and_then(|source| source.check().err());
    let fault = |error| {
        let (cause, help) = (format!("is refused: {error}"), "its controller would stall".into());
        Fault { path: FieldPath::of(&[field]), kind: FaultKind::Rule, cause, help }
    };
    refusal.map(fault).into_iter().collect()
}

/// The template's spec, and then each override's.
fn parts(spec: &Value) -> Vec<(FieldPath, &Value)> {
    let overrides = spec["overrides"].as_array().into_iter().flatten().enumerate();
    let overrides =
        overrides.map(|(at, it)| (FieldPath::of(&["spec", "overrides"]).item(at).field("spec"), &it["spec"]));
    let template = (FieldPath::of(&["spec", "template", "spec"]), &spec["template"]["spec"]);
    [template].into_iter().chain(overrides).filter(|(_, spec)| spec.is_object()).collect()
}

fn is_filled_in(spec: &Value, path: &FieldPath) -> bool {
    let pointer: String =
        path.parts.iter().map(|part| format!("/{}", part.replace('~', "~0").replace('/', "~1"))).collect();
    spec.pointer(&pointer).and_then(Value::as_str).is_some_and(|text| text.contains("${"))
}

fn below(faults: Vec<Fault>, place: &FieldPath) -> Vec<Fault> {
    faults.into_iter().map(|fault| Fault { path: fault.path.below(place), ..fault }).collect()
}
