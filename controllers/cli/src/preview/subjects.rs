//! Which objects to preview: those in the files, and those on the hub that an input in the files would change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use fitout_sdk::{Action, Manifests, Object, ObjectId, Preview, mentioned_inputs, names};
use futures::{StreamExt, stream};
use kube::api::ApiResource;
use regex::Regex;
use serde_json::{Value, json};

use super::{AT_ONCE, applied};
use crate::checks::{Kinds, metadata_fault};
use crate::diagnostic::{Diagnostic, Result};
use crate::hub::{Hub, text};
use crate::manifests::{Document, Found};
use crate::programs;

pub struct Subject {
    pub id: ObjectId,
    /// As it would be applied.
    pub object: Value,
    /// Whether its file, and not only the hub, has it suspended.
    pub is_suspended_by_file: bool,
    /// What happens to the object itself, on the hub.
    pub change: Option<(Action, String)>,
    /// For one that is not in the files, the inputs there that it uses.
    pub uses: Vec<ObjectId>,
}

pub struct Selection {
    pub subjects: Vec<Subject>,
    pub stand_ins: Vec<Object>,
    pub diagnostics: Vec<Diagnostic>,
}

type ById = BTreeMap<ObjectId, Vec<Document>>;

pub async fn select(hub: &Hub, found: Found, namespace: &str, flags: &[String]) -> Result<Option<Selection>> {
    let (Found { documents, mut diagnostics }, served) = (found, hub.kinds().await?);
    let (own, inputs) = sort(documents, &served, namespace, &mut diagnostics);
    if own.is_empty() && inputs.is_empty() && diagnostics.is_empty() {
        return Ok(None);
    }
    let preview = &fitout_cluster::program().preview(hub.config.clone(), flags, Vec::new()).await?;
    let mut selection = Selection { subjects: Vec::new(), stand_ins: Vec::new(), diagnostics };
    let subjects = own.iter().map(|(id, documents)| of_file(hub, preview, id, documents));
    for subject in stream::iter(subjects).buffered(AT_ONCE).collect::<Vec<_>>().await {
        selection.add(subject);
    }

    let relabelled = selection.subjects.iter().filter(|it| it.id.kind() == "TargetCluster" && it.change.is_some());
    let mut changed = Vec::from_iter(relabelled.map(|cluster| cluster.id.clone()));
    let mut on_hub = Vec::new();
    for searched in inputs.keys().chain(&changed).map(ObjectId::namespace).collect::<BTreeSet<_>>() {
        match list_all(hub, &served, searched).await {
            Ok(objects) => on_hub.extend(objects.into_iter().filter(|it| !own.contains_key(&ObjectId::in_json(it)))),
            Err(error) => {
                // A folder may well hold Secrets for namespaces in which fitout has nothing.
                let is_ours = searched == namespace || own.keys().any(|id| id.namespace() == searched);
                let fault =
                    Diagnostic::from(error.about(format_args!("cannot tell what uses the inputs in {searched}")));
                selection.diagnostics.push(if is_ours { fault } else { fault.into_warning() });
            }
        }
    }

    let users = selection.subjects.iter().map(|subject| &subject.object).chain(&on_hub);
    let mentioned: BTreeSet<_> = users.flat_map(mentioned_inputs).collect();
    for (id, documents) in inputs.iter().filter(|(id, _)| mentioned.iter().any(|mention| may_name(mention, id))) {
        if let Some(encrypted) = documents.iter().find(|document| document.is_encrypted()) {
            let help = "to preview an edit of it, pass it decrypted with `-f -`";
            let fault = Diagnostic::error(format!("{id} is encrypted, so the one on the hub is used"), help);
            selection.diagnostics.push(fault.at(encrypted.locate(&["sops"])).into_warning());
            continue;
        }
        let input = of_input(hub, id, documents).await;
        changed.extend(input.iter().filter(|input| input.change.is_some()).map(|input| input.id.clone()));
        selection.add(input);
    }
    selection.subjects.extend(on_hub.into_iter().filter_map(|object| of_user(object, &changed)));
    Ok(Some(selection))
}

impl Selection {
    fn add(&mut self, subject: Result<Subject>) {
        match subject {
            Ok(subject) => {
                if matches!(subject.id.kind(), "Secret" | "ConfigMap" | "TargetCluster") && subject.change.is_some() {
                    self.stand_ins.push(subject.object.clone().into());
                }
                self.subjects.push(subject);
            }
            Err(fault) => self.diagnostics.push(fault),
        }
    }
}

/// The fitout objects and the possible inputs. All else is another tool's.
fn sort(
    documents: Vec<Document>,
    served: &[ApiResource],
    namespace: &str,
    faults: &mut Vec<Diagnostic>,
) -> (ById, ById) {
    let (kinds, mut own, mut inputs) = (Kinds::of(&programs::all()), ById::new(), ById::new());
    for mut document in documents {
        let id = document.id();
        let is_served = served.iter().any(|kind| kind.kind == id.kind() && kind.group == id.group());
        let found = match kinds.recognize(&document) {
            _ if is_served => &mut own,
            Ok(true) => &mut own,
            Ok(false) if document.is_input() => &mut inputs,
            Ok(false) => continue,
            Err(fault) => {
                faults.push(fault);
                continue;
            }
        };
        if let Some(meta) = document.value["metadata"].as_object_mut().filter(|_| id.namespace().is_empty()) {
            meta.insert("namespace".into(), json!(namespace));
        }
        found.entry(document.id()).or_default().push(document);
    }
    (own, inputs)
}

/// The one object that these documents, which have the same name, describe.
fn only<'a>(id: &ObjectId, documents: &'a [Document]) -> Result<(&'a Document, Value)> {
    let first = &documents[0];
    if let Some(other) = documents.iter().find(|other| other.value != first.value) {
        let earlier = first.locate(&["metadata", "name"]);
        let message = format!("{id} is also in {}, line {}, and differs", earlier.file, earlier.line);
        let help = "remove one, or if they are for different hubs, name the folder of one hub";
        return Err(Diagnostic::error(message, help).at(other.locate(&["metadata", "name"])));
    }
    let mut manifests = Manifests::default();
    if let Err(error) = manifests.add("", first.value.clone()) {
        return Err(metadata_fault(first).unwrap_or_else(|| error.into()));
    }
    Ok((first, manifests.into_objects().pop().map(|object| object.json().clone()).unwrap_or_default()))
}

async fn of_file(hub: &Hub, preview: &Preview, id: &ObjectId, documents: &[Document]) -> Result<Subject> {
    let (document, written) = only(id, documents)?;
    let placed = |error: fitout_sdk::Error| Diagnostic::from(error).at(document.locate(&["kind"]));
    let live = hub.cluster.get_json(id).await.map_err(placed)?;
    let is_suspended_by_file = written["spec"]["suspend"] == true;
    let mut object = applied::as_applied(written, live.as_ref().unwrap_or(&Value::Null));
    let stored = preview.stored(&object.clone().into()).await.map_err(|error| placed(error.about(id)))?;
    let change = applied::change(live.as_ref(), &stored);
    if id.kind() == "TargetCluster" {
        object = stored;
    }
    Ok(Subject { id: id.clone(), object, is_suspended_by_file, change, uses: Vec::new() })
}

async fn of_input(hub: &Hub, id: &ObjectId, documents: &[Document]) -> Result<Subject> {
    let (_, object) = only(id, documents)?;
    let change = applied::change(hub.cluster.get_json(id).await?.as_ref(), &object);
    Ok(Subject { id: id.clone(), object, is_suspended_by_file: false, change, uses: Vec::new() })
}

/// An object on the hub, if one of the changes reaches it.
fn of_user(object: Value, changed: &[ObjectId]) -> Option<Subject> {
    let (id, mentioned) = (ObjectId::in_json(&object), mentioned_inputs(&object));
    let is_used = |input: &&ObjectId| match input.kind() {
        "TargetCluster" => id.kind() == "FleetRollout" && id.namespace() == input.namespace(),
        _ => mentioned.iter().any(|mention| may_name(mention, input)),
    };
    let uses = Vec::from_iter(changed.iter().filter(is_used).cloned());
    (!uses.is_empty()).then_some(Subject { id, object, is_suspended_by_file: false, change: None, uses })
}

/// In a roll-out's template, a part of the name may differ by cluster.
fn may_name(mention: &ObjectId, input: &ObjectId) -> bool {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{cluster\.[^}]*\}").expect("a valid pattern"));
    let pattern = || glob::Pattern::new(&VARIABLE.replace_all(mention.name(), "?*"));
    let is_beside = (mention.kind(), mention.namespace()) == (input.kind(), input.namespace());
    mention == input
        || (is_beside && mention.name().contains('$') && pattern().is_ok_and(|it| it.matches(input.name())))
}

/// Without the children of roll-outs, which are previewed through those, and without what is being deleted.
async fn list_all(hub: &Hub, kinds: &[ApiResource], namespace: &str) -> fitout_sdk::Result<Vec<Value>> {
    let lists = kinds.iter().map(|kind| hub.cluster.list_json(&kind.api_version, &kind.kind, namespace, ""));
    let mut objects = futures::future::try_join_all(lists).await?.concat();
    objects.retain(|object| {
        let meta = &object["metadata"];
        !text(&meta["annotations"][names::OWNER]).contains("/FleetRollout/") && meta["deletionTimestamp"].is_null()
    });
    Ok(objects)
}
