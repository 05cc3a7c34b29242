//! The conformance suite, with the writes to Vault among those that are disturbed.

use std::rc::Rc;

use fitout_testkit::{Conformance, Proxy, Request, Value, Vault, json, yaml};

use crate::setting::{KIND, OTHER_RULES, controller_token};

#[tokio::test]
async fn the_token_example_conforms() {
    let vault = Rc::new(Vault::start().await);
    let (token, proxy) = (controller_token(&vault).await, Proxy::for_service(&vault.url()));
    // The team's other policy must outlast every trial.
    vault.write("auth/github/map/teams/payments-admins", json!({"value": "theirs"})).await;
    let mut example = yaml(include_str!("../../examples/token.yaml"));
    example["spec"]["vault"]["url"] = proxy.url().into();
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "vault-token"}, "stringData": {"token": token}});
    let renamed = json!({"policyName": "billing", "githubTeam": "billing-admins", "policy": OTHER_RULES});

    Conformance::of(env!("CARGO_BIN_EXE_fitout-vault-policy"))
        .clusters(&[])
        // A poll must not make up for a retry that is missing.
        .flag("--poll-interval", 3_600)
        .given("hub", secret)
        .example(example)
        .change(KIND, "payments", json!({"spec": renamed}))
        .service("vault", proxy, Request::is_write)
        .observe(move || contents(vault.clone()))
        .run()
        .await;
}

async fn contents(vault: Rc<Vault>) -> Value {
    json!({
        "policies": {"payments": vault.policy("payments").await, "billing": vault.policy("billing").await},
        "teams": {"payments": vault.team("payments-admins").await, "billing": vault.team("billing-admins").await},
    })
}
