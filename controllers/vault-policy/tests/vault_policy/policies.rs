use fitout_testkit::{Value, eventually, json};

use crate::setting::{KIND, OTHER_RULES, RULES, Setting};

#[tokio::test]
async fn the_example_grants_what_it_says_and_once_converged_only_reads() {
    let mut s = Setting::start("example").await;
    s.hub.apply(s.ns, s.token_example()).await;
    let converged = s.ready("payments").await;

    assert_eq!(s.vault.team("payments-admins").await.as_deref(), Some("payments"));
    let member = s.vault.token(&["payments"]).await;
    for (service, status) in [("payments", 200), ("other", 403)] {
        let path = format!("secret/data/dev/{service}/KEY");
        assert_eq!(s.vault.call_as(&member, "POST", &path, json!({"data": {"value": "v"}})).await.0, status);
        assert_eq!(s.vault.call_as(&member, "GET", &path, Value::Null).await.0, status);
    }

    let before = s.vault.requests().len();
    s.controller.restart().await;
    s.controller.wait_metric("fitout_reconciles_total", &[("result", "ready")], |count| count > 0.0).await;
    let since = s.vault.requests().split_off(before);
    assert!(!since.is_empty() && since.iter().all(|request| request.starts_with("read ")), "{since:?}");
    assert_eq!(s.hub.get(KIND, s.ns, "payments").await, Some(converged));
    s.assert_no_token_shown().await;
}

#[tokio::test]
async fn polling_undoes_a_rewrite_a_deletion_and_a_lost_mapping() {
    let s = Setting::start_with("drift", |controller| controller.flag("--poll-interval", 1)).await;
    s.apply_ready("app", json!({})).await;
    let restored = async || s.vault.policy("app").await == s.marked(RULES, "app", "app");

    s.vault.put_policy("app", OTHER_RULES).await;
    eventually("the rules to be restored", &restored).await;
    assert_eq!(s.event("app", "DriftUndone").await, "rewrote policy app: its text was changed in Vault");

    s.vault.delete("sys/policies/acl/app").await;
    eventually("the policy to be restored", &restored).await;

    s.vault.write("auth/github/map/teams/ops", json!({"value": "theirs"})).await;
    eventually("the mapping to be restored", async || s.vault.team("ops").await.as_deref() == Some("theirs,app")).await;
    s.controller.wait_metric("fitout_drift_undone_total", &[("kind", KIND)], |count| count == 3.0).await;
}

#[tokio::test]
async fn rules_that_do_not_parse_are_reported_by_line_and_the_old_ones_stay() {
    let s = Setting::start("parse").await;
    s.apply_ready("app", json!({})).await;

    s.edit("app", json!({"policy": format!("{RULES}path \"b\" {{ capabilities = oops }}")})).await;
    let message = s.hub.wait_stalled(KIND, s.ns, "app", "VaultRejected").await;
    assert!(message.contains("At 2:"), "{message}");
    assert_eq!(s.vault.policy("app").await, s.marked(RULES, "app", "app"));

    let as_json = r#"{"path": {"secret/data/ü": {"capabilities": ["read"]}}}"#;
    for rules in [as_json, "path \"a\" {\r\n  capabilities = [\"read\"]\r\n} # no line break"] {
        s.edit("app", json!({"policy": rules})).await;
        s.ready("app").await;
        assert_eq!(s.vault.policy("app").await, s.marked(&format!("{rules}\n"), "app", "app"));
    }
    assert_eq!(s.controller.metric("fitout_drift_undone_total", &[]).await, Some(0.0));
}

#[tokio::test]
async fn a_change_made_while_vault_is_down_arrives_when_it_is_back() {
    let s = Setting::start("outage").await;
    s.apply_ready("app", json!({})).await;

    s.vault.take_down().await;
    s.edit("app", json!({"policy": OTHER_RULES})).await;
    let message = s.not_ready("app", "VaultUnreachable").await;
    assert!(message.contains(&s.vault.url()), "{message}");

    s.vault.bring_up();
    s.ready("app").await;
    assert_eq!(s.vault.policy("app").await, s.marked(OTHER_RULES, "app", "app"));
    s.assert_no_token_shown().await;
}
