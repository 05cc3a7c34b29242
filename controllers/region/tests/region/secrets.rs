use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use fitout_region::{Helm, HelmError, Release, Rendering, Scrubber, Secrets, ServiceSpec, Values, compare};
use serde_json::{Value, json};

use crate::charts::chart;

const PLANTED: &str = "pl4nted\"{{ region }}";

fn spec(values: Value) -> ServiceSpec {
    serde_json::from_value(json!({ "values": values, "context": { "region": "dev" }, "vaultPath": "dev/web" })).unwrap()
}

fn vault(value: &str) -> Secrets {
    Secrets::Resolved([("KEY".to_owned(), value.into())].into())
}

fn render(template: &str, values: &Values) -> Result<Rendering, HelmError> {
    let own = std::env::var_os("FITOUT_TEST_BIN").map(|dir| Path::new(&dir).join("helm")).filter(|path| path.exists());
    let release = Release { name: "web", namespace: "apps" };
    let dir = chart(template).materialize().unwrap();
    let output = own.map_or_else(Helm::default, Helm::at).template(&dir, release, values)?;
    Ok(Rendering::parse(&output, "apps", values.scrubber()).unwrap())
}

#[test]
fn whatever_reads_a_secret_becomes_secret() {
    let spec = spec(json!({
        "env": { "A": "{{ env.B | upper }}", "B": "db://{{ env.KEY }}", "KEY": "IN_VAULT", "PLAIN": "{{ region }}" },
        "workers": [{ "env": { "OWN": "{{ region | as_secret }}" } }],
        "configs": { "files": [{ "value": "key={{ env.KEY }}\n" }, { "value": "{{ env.PLAIN }}" }] },
    }));
    assert_eq!(Vec::from_iter(spec.vault_keys()), ["KEY"]);
    let values = spec.resolve("uid", &vault(PLANTED)).unwrap();
    let json = values.expose();
    assert_eq!(json["env"], json!({ "plain": { "PLAIN": "dev" }, "secrets": ["A", "B", "KEY"] }));
    assert_eq!(json["workers"][0]["env"], json!({ "plain": {}, "secrets": ["OWN"] }));
    assert_eq!(json["secrets"]["B"], format!("db://{PLANTED}"));
    assert_eq!(
        json["configs"]["files"],
        json!([{ "value": format!("key={PLANTED}\n"), "secret": true }, { "value": "dev" }])
    );
    assert_eq!(values.scrubber().scrub(json["secrets"]["A"].as_str().unwrap()), "<masked>");
    assert!(!format!("{values:?}").contains("pl4nted"));
}

#[test]
fn failures_do_not_quote_a_secret() {
    let values = spec(json!({ "env": { "KEY": "IN_VAULT" } })).resolve("uid", &vault(PLANTED)).unwrap();
    for filter in ["toString", "quote", "b64enc", "toJson"] {
        let error =
            render(&format!("{{{{ fail (.Values.secrets.KEY | {filter}) }}}}"), &values).unwrap_err().to_string();
        assert!(error.contains("<masked>") && !error.contains("pl4nted") && !error.contains("cGw0"), "{error}");
    }
    for values in [
        json!({ "env": { "KEY": "IN_VAULT", "N": "{{ env.KEY | upper | int }}" } }),
        json!({ "secretFiles": { "KEY": "IN_VAULT" } }),
    ] {
        let error = spec(values).resolve("uid", &vault(PLANTED)).unwrap_err();
        assert!(!format!("{error:?}").to_lowercase().contains("pl4nted"), "{error:?}");
    }
}

#[test]
fn a_missing_secret_is_named_by_its_path() {
    let error = spec(json!({ "env": { "OTHER": "IN_VAULT" } })).resolve("uid", &vault("x")).unwrap_err();
    assert_eq!(error.to_string(), "env.OTHER: Vault has no value at secret/dev/web/OTHER");
}

#[test]
fn a_secret_is_found_at_any_offset_inside_base64() {
    let mut scrubber = Scrubber::default();
    scrubber.add("hunter2!");
    for prefix in ["", "a", "ab"] {
        assert!(scrubber.scrub(&BASE64_STANDARD.encode(format!("{prefix}hunter2!tail"))).contains("<masked>"));
    }
}

#[test]
fn a_diff_shows_which_key_changed_and_no_value() {
    let template = "
{apiVersion: v1, kind: Secret, metadata: {name: web}, data: {KEY: {{ .Values.secrets.KEY | b64enc }}, SAME: c2FtZQ== }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {pin: {{ .Values.secrets.KEY }}, url: 'db://{{ .Values.secrets.KEY }}' }}";
    let spec = spec(json!({ "env": { "KEY": "IN_VAULT" } }));
    let [old, new] = ["77", "98"].map(|value| spec.resolve("uid", &vault(value)).unwrap());
    let mut scrubber = old.scrubber().clone();
    scrubber.extend(new.scrubber());
    let changes =
        compare(&render(template, &old).unwrap().objects, &render(template, &new).unwrap().objects, &scrubber);
    let text: String = changes.iter().map(|change| change.diff.replace('"', "")).collect();
    for line in ["-  KEY: <masked> (old)", "+  KEY: <masked> (new)", "   SAME: <masked>", "+  url: db://<masked> (new)"]
    {
        assert!(text.lines().any(|found| found == line), "{line} in {text}");
    }
    assert!(["77", "98", "Nzc", "OTg", "c2FtZQ"].iter().all(|value| !text.contains(value)), "{text}");
}
