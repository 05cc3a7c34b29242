use fitout_helm::{Helm, HelmError, Release};
use fitout_region::{Rendering, Secrets, ServiceSpec, Values};
use fitout_sdk::SecretValue;
use fitout_testkit::programs;
use serde_json::{Value, json};

use crate::charts::chart;

const PLANTED: &str = "pl4nted\"{{ region }}";

fn spec(values: Value) -> ServiceSpec {
    serde_json::from_value(json!({ "values": values, "context": { "region": "dev" }, "vaultPath": "dev/web" })).unwrap()
}

fn vault(value: &str) -> Secrets {
    Secrets::Resolved([("KEY".to_owned(), SecretValue::new(value))].into())
}

fn render(template: &str, values: &Values) -> Result<Rendering, HelmError> {
    let release = Release { name: "web", namespace: "apps" };
    let dir = chart(template).materialize().unwrap();
    let output = values.render(&Helm::at(programs::find("helm")), &dir, release, None)?;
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
    assert_eq!(values.scrubber().scrub(json["secrets"]["A"].as_str().unwrap()), "***");
    assert!(!format!("{values:?}").contains("pl4nted"));
}

#[test]
fn failures_do_not_quote_a_secret() {
    let values = spec(json!({ "env": { "KEY": "IN_VAULT" } })).resolve("uid", &vault(PLANTED)).unwrap();
    for filter in ["toString", "quote", "b64enc", "toJson"] {
        let error =
            render(&format!("{{{{ fail (.Values.secrets.KEY | {filter}) }}}}"), &values).unwrap_err().to_string();
        assert!(error.contains("***") && !error.contains("pl4nted") && !error.contains("cGw0"), "{error}");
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
