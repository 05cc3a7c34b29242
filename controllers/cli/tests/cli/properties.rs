//! What holds for any repository. `FITOUT_SEED` draws other cases.

use std::collections::BTreeMap;

use fitout_cli::repo::{Loaded, Repository};
use fitout_testkit::seeded;
use proptest::{collection, option, prelude::*, sample, test_runner::TestRunner};
use serde_json::json;

use crate::fixture::Repo;

const MANIFEST: &str = "services/hello/manifest.yml";

fn load(repo: &Repo) -> fitout_cli::diagnostic::Result<Loaded> {
    let model = Repository::open(&repo.path(""))?;
    model.load(model.config.region(Some("dev"))?, &[], None)
}

/// As a test of `proptest!`, but with one repository for all the cases.
fn for_all<S: Strategy>(strategy: S, check: impl Fn(S::Value) -> Result<(), TestCaseError>) {
    TestRunner::new(seeded(256)).run(&strategy, check).unwrap_or_else(|failure| panic!("{failure}"));
}

fn encode(text: &str, encoding: u8) -> Vec<u8> {
    let marked = format!("\u{feff}---\n{text}");
    match encoding {
        0 => text.into(),
        1 => marked.replace('\n', "\r\n").into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

#[test]
fn the_last_layer_to_speak_wins_with_its_spelling_in_any_encoding() {
    let repo = Repo::empty();
    repo.replace("fitout.yaml", "  environment: dev\n", "  environment: test\n");
    // Null inherits, and [] clears.
    let value = "~|\\[\\]|off|yes|true|0[0-7]{2}|1\\.[0-9]0|1e[1-9]|0x1F|x[a-z]{0,5}";
    let layer = (option::of(collection::btree_map("[A-D]", value, 1..4)), 0..4_u8);
    for_all(collection::vec(layer, 3), |layers| {
        let mut expected = BTreeMap::new();
        for (file, (env, encoding)) in ["manifest", "test", "dev"].into_iter().zip(&layers) {
            let is_manifest = file == "manifest";
            let mut text =
                String::from(if is_manifest { "name: web\nmetadata: {team: platform}\nregions: [dev]\n" } else { "" });
            text.extend(env.as_ref().map(|_| "env:\n"));
            for (name, value) in env.iter().flatten() {
                text += &format!("  {name}: {value}\n");
                match &**value {
                    "~" => {}
                    "[]" => drop(expected.remove(name)),
                    _ => drop(expected.insert(name, value)),
                }
            }
            repo.write(&format!("services/web/{file}.yml"), encode(&text, *encoding));
        }
        let loaded = load(&repo).unwrap();
        prop_assert!(loaded.diagnostics.iter().all(|it| !it.is_error()), "{:?}", loaded.diagnostics);
        let env = loaded.services[0].spec.values.get("env").cloned().unwrap_or(json!({}));
        prop_assert_eq!(env, json!(expected));
        Ok(())
    });
}

/// Were it passed over in silence, `fitout apply` would take the service for one that was removed.
#[test]
fn a_damaged_service_is_loaded_or_refused_at_a_real_line_and_spares_the_others() {
    let repo = Repo::starter();
    repo.service("other", "");
    let whole = repo.read(MANIFEST);
    // Damage to `regions` can rightly take the service out of the region.
    let start = whole.find("\nimage:").unwrap() + 1;
    let edit = (any::<sample::Index>(), 0..12_usize, "[-:,\\[\\]{}&*!|>'\"%@`#?\\\\\t\n aé0\u{a0}]{0,4}");
    for_all(collection::vec(edit, 1..4), |edits| {
        let mut signs: Vec<char> = whole.chars().collect();
        for (at, cut, insert) in edits {
            let at = start + at.index(signs.len() - start + 1);
            signs.splice(at..(at + cut).min(signs.len()), insert.chars());
        }
        let text = String::from_iter(signs);
        repo.write(MANIFEST, &text);
        let Loaded { services, diagnostics } = load(&repo).unwrap();
        let is_loaded = |name: &str| services.iter().any(|service| service.name == name);
        let errors: Vec<_> = diagnostics.iter().filter(|it| it.is_error()).collect();
        prop_assert!(is_loaded("other") && is_loaded("hello") == errors.is_empty(), "{errors:?} for:\n{text}");
        for error in errors {
            let is_real =
                |at: &fitout_cli::diagnostic::Location| repo.read(&at.file).lines().nth(at.line - 1) == Some(&at.text);
            let is_placed = error.location.as_deref().is_some_and(is_real);
            prop_assert!(is_placed && error.service.as_deref() == Some("hello") && !error.help.is_empty(), "{error:?}");
        }
        Ok(())
    });
}

#[test]
fn a_service_of_any_bytes_is_refused() {
    let repo = Repo::starter();
    for_all(collection::vec(any::<u8>(), 0..48), |bytes| {
        repo.write(MANIFEST, bytes);
        let Loaded { services, diagnostics } = load(&repo).unwrap();
        prop_assert!(services.is_empty() && diagnostics.iter().any(|it| it.is_error()), "{diagnostics:?}");
        Ok(())
    });
}
