//! The field reference: a page for each kind, one for the fields that kinds share, and an index.

use serde_json::Value;

use super::fields::{self, HEADER};
use super::{Declared, Files, NOTICE};
use crate::controllers::program;

const FOLDER: &str = "docs/reference/api";

/// Fields that the SDK gives to kinds.
struct Family {
    title: &'static str,
    part: &'static str,
    fields: &'static [&'static str],
}

const FAMILIES: [Family; 4] = [
    Family { title: "Lifecycle", part: "spec", fields: &["clusterRef", "suspend", "adopt", "deletionPolicy"] },
    Family { title: "Applying", part: "spec", fields: &["ignoreFields", "healthChecks", "serviceAccountName"] },
    Family {
        title: "Pods",
        part: "spec",
        fields: &[
            "image",
            "imagePullSecrets",
            "replicas",
            "resources",
            "nodeSelector",
            "tolerations",
            "affinity",
            "priorityClassName",
            "podLabels",
            "podAnnotations",
        ],
    },
    Family {
        title: "Status",
        part: "status",
        fields: &[
            "conditions",
            "observedGeneration",
            "appliedVersion",
            "pendingVersion",
            "notes",
            "lastHandledReconcile",
            "defaultImage",
            "inventory",
        ],
    },
];

struct Kind<'a> {
    name: &'a str,
    controller: &'a str,
    crd: &'a Value,
    schema: &'a Value,
}

impl Kind<'_> {
    fn file(&self) -> String {
        format!("{}.md", self.name.to_lowercase())
    }

    fn part(&self, part: &str) -> &Value {
        &self.schema["properties"][part]
    }

    fn field(&self, part: &str, field: &str) -> &Value {
        &self.part(part)["properties"][field]
    }
}

pub fn write(controllers: &[Declared], files: &mut Files) {
    let mut kinds = Vec::new();
    for Declared { name: controller, crds, .. } in controllers {
        kinds.extend(crds.iter().map(|crd| Kind {
            name: text(&crd["spec"]["names"]["kind"]),
            controller,
            crd,
            schema: &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"],
        }));
    }
    kinds.sort_by_key(|kind| kind.name);

    files.own(FOLDER);
    let mut add =
        |file: &str, page: String| files.text(format!("{FOLDER}/{file}"), format!("<!-- {NOTICE} -->\n{page}"));
    add("README.md", index(&kinds));
    add("shared.md", shared(&kinds));
    kinds.iter().for_each(|kind| add(&kind.file(), page(kind, &kinds)));
}

/// A kind with the form of `field` that most kinds have, if two do. Another may use the name for a field of its own.
fn model<'a>(kinds: &'a [Kind], part: &str, field: &str) -> Option<&'a Kind<'a>> {
    let alike = |one: &&Kind| kinds.iter().filter(|other| other.field(part, field) == one.field(part, field)).count();
    kinds.iter().filter(|kind| !kind.field(part, field).is_null() && alike(kind) > 1).max_by_key(alike)
}

fn index(kinds: &[Kind]) -> String {
    let mut page = "# Field reference\n\n`kubectl explain KIND.spec` prints the same text. \
                    See also the [shared fields](shared.md). The types `{name}` and\n`{name, key}` refer to an object \
                    by its name, and `key` is optional.\n\n\
                    | Kind | Chart | Purpose |\n|---|---|---|\n"
        .to_owned();
    for kind in kinds {
        let (chart, purpose) = (program(kind.controller), fields::prose(text(&kind.schema["description"])));
        page += &format!("| [{}]({}) | `{chart}` | {purpose} |\n", kind.name, kind.file());
    }
    page
}

fn shared(kinds: &[Kind]) -> String {
    let mut page = "# Shared fields\n\nEach [kind's page](README.md) says which of these it has.\n".to_owned();
    for Family { title, part, fields } in FAMILIES {
        let rows = |field: &&str| {
            Some(fields::rows(&format!("{part}."), model(kinds, part, field)?.part(part), field, depth(part)))
        };
        let rows: String = fields.iter().filter_map(rows).collect();
        if !rows.is_empty() {
            page += &format!("\n## {title}\n\n{HEADER}{rows}");
        }
    }
    page
}

fn page(kind: &Kind, kinds: &[Kind]) -> String {
    let mut page = format!(
        "# {}\n\n{}\n\n`apiVersion: {}/{}`, from the chart `{}`.\n",
        kind.name,
        fields::describe(kind.schema),
        text(&kind.crd["spec"]["group"]),
        text(&kind.crd["spec"]["versions"][0]["name"]),
        program(kind.controller),
    );
    for part in ["spec", "status"] {
        let (mut own, mut links) = (Vec::from_iter(fields::names(kind.part(part))), String::new());
        for Family { title, fields, .. } in FAMILIES.iter().filter(|family| family.part == part) {
            let is_shared = |field: &mut &str| {
                let is_alike = |model: &Kind| model.field(part, field) == kind.field(part, field);
                fields.contains(field) && model(kinds, part, field).is_some_and(is_alike)
            };
            let shared = Vec::from_iter(own.extract_if(.., is_shared)).join("`, `");
            if !shared.is_empty() {
                links += &format!("\nShared, under [{title}](shared.md#{}): `{shared}`.\n", title.to_lowercase());
            }
        }
        page += &format!("\n## {part}\n\n{}\n", fields::describe(kind.part(part)));
        if !own.is_empty() {
            page += &format!("\n{HEADER}");
            page.extend(own.iter().map(|field| fields::rows("", kind.part(part), field, depth(part))));
        }
        page += &links;
    }
    page
}

/// How far to unfold a field. The deeper levels of status are the controllers' own records.
fn depth(part: &str) -> usize {
    if part == "status" { 1 } else { usize::MAX }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
