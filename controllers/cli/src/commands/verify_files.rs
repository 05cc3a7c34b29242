//! `verify -f`: fitout objects in files, against their schemas and with no cluster.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use crate::args::{Format, Verify};
use crate::checks::{self, Kinds};
use crate::diagnostic::{Diagnostic, Result};
use crate::manifests::{self, Found, Kustomizations};
use crate::programs;
use crate::terminal::{self, GREEN, RED, count, paint};

pub fn run(paths: &[PathBuf], args: &Verify) -> Result<ExitCode> {
    let Found { documents, mut diagnostics } = manifests::read(paths, Kustomizations::AsWritten)?;
    let kinds = Kinds::of(&programs::all());
    let (mut checked, mut mentioned) = (0, BTreeSet::new());
    for document in &documents {
        match kinds.recognize(document) {
            Ok(false) => continue,
            Ok(true) => diagnostics.extend(kinds.check(document, &args.skip_kinds)),
            Err(fault) => diagnostics.push(fault),
        }
        checked += 1;
        let inputs = fitout_sdk::mentioned_inputs(&document.value);
        mentioned.extend(inputs.iter().map(|id| (id.kind().to_owned(), id.name().to_owned())));
    }
    for input in documents.iter().filter(|it| it.is_input() && !it.is_patch && !it.is_encrypted()) {
        if mentioned.contains(&(input.id().kind().to_owned(), input.id().name().to_owned())) {
            diagnostics.extend(checks::metadata_fault(input));
        }
    }
    if checked == 0 && diagnostics.is_empty() && !documents.iter().any(|document| document.is_input()) {
        return Err(manifests::nothing_in(paths));
    }

    let errors = diagnostics.iter().filter(|it| Diagnostic::is_error(it)).count();
    if args.selection.output == Format::Json {
        terminal::print_json(&json!({"ok": errors == 0, "objects": checked, "diagnostics": diagnostics}))?;
    } else {
        terminal::report(&diagnostics);
        let objects = count(checked, "fitout object");
        terminal::print_painted(&match errors {
            0 => format!("{} {objects}\n", paint(GREEN.bold(), "Verified")),
            _ => format!("{} with {} in {objects}\n", paint(RED.bold(), "Failed"), count(errors, "error")),
        })?;
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
