use fitout_testkit::{Vault, json};

use crate::setting::{KIND, OTHER_RULES, RULES, Setting, controller_token};

#[tokio::test]
async fn a_strangers_policy_is_neither_changed_mapped_nor_deleted_unless_adopted() {
    let s = Setting::start("adopt").await;
    s.vault.put_policy("app", OTHER_RULES).await;
    s.apply("app", json!({})).await;
    let message = s.hub.wait_stalled(KIND, s.ns, "app", "Conflict").await;
    assert!(message.contains("spec.adopt"), "{message}");
    s.delete("app").await;
    assert_eq!((s.vault.policy("app").await.as_deref(), s.vault.team("ops").await), (Some(OTHER_RULES), None));

    s.apply_ready("app", json!({"adopt": true})).await;
    assert_eq!(s.event("app", "Adopted").await, "took over policy app");
    assert_eq!(s.vault.policy("app").await, s.marked(RULES, "app", "app"));
}

#[tokio::test]
async fn another_owners_policy_cannot_be_adopted_but_a_copy_of_it_can() {
    let s = Setting::start("owners").await;
    s.apply_ready("first", json!({})).await;
    s.apply_ready("second", json!({"adopt": true, "policy": OTHER_RULES})).await;

    s.edit("second", json!({"policyName": "FIRST"})).await;
    let message = s.not_ready("second", "Conflict").await;
    assert!(message.contains(&format!("VaultPolicy {}/first on the hub named hub", s.ns)), "{message}");
    assert_eq!(s.vault.team("ops").await.as_deref(), Some("first,second"));

    s.vault.put_policy("newer", "# fitout.dev/owner v2:anything\n").await;
    s.edit("second", json!({"policyName": "newer"})).await;
    assert!(s.not_ready("second", "Conflict").await.contains("newer release"));

    s.vault.put_policy("copy", &s.vault.policy("first").await.unwrap()).await;
    s.edit("second", json!({"policyName": "copy"})).await;
    s.ready("second").await;
    s.delete("second").await;
    assert_eq!(s.vault.policy("first").await, s.marked(RULES, "first", "first"));
    assert_eq!(s.vault.team("ops").await.as_deref(), Some("first"));
}

#[tokio::test]
async fn a_write_that_vault_refused_gives_no_claim_to_the_name() {
    let s = Setting::start("claim").await;
    s.apply("app", json!({"policy": "path {{"})).await;
    s.not_ready("app", "VaultRejected").await;

    s.vault.put_policy("app", OTHER_RULES).await;
    s.edit("app", json!({"policy": RULES})).await;
    s.not_ready("app", "Conflict").await;
    assert_eq!(s.vault.policy("app").await.as_deref(), Some(OTHER_RULES));
}

#[tokio::test]
async fn objects_restored_with_no_status_and_a_new_uid_resume_and_clean_up() {
    let mut s = Setting::start("restore").await;
    for name in ["kept", "deleted"] {
        s.apply_ready(name, json!({})).await;
    }
    s.controller.terminate().await;
    for name in ["kept", "deleted"] {
        let finalizers = s.hub.get(KIND, s.ns, name).await.unwrap()["metadata"]["finalizers"].take();
        s.hub.patch(KIND, s.ns, name, json!({"metadata": {"finalizers": null}})).await;
        s.delete(name).await;
        let mut restored = s.object(name, json!({}));
        restored["metadata"]["finalizers"] = finalizers;
        s.hub.apply(s.ns, restored).await;
    }
    s.hub.delete(KIND, s.ns, "deleted").await;
    s.controller.restart().await;

    s.ready("kept").await;
    s.hub.wait_gone(KIND, s.ns, "deleted").await;
    assert_eq!((s.vault.policy("deleted").await, s.vault.team("ops").await.as_deref()), (None, Some("kept")));
    s.delete("kept").await;
    assert_eq!((s.vault.policy("kept").await, s.vault.team("ops").await), (None, None));
}

#[tokio::test]
async fn owning_a_policy_in_one_vault_gives_no_claim_in_another() {
    let (s, other) = tokio::join!(Setting::start("move"), Vault::start());
    s.hub.apply_secret(s.ns, "other", &[("token", controller_token(&other).await)]).await;
    for name in ["taken", "free"] {
        s.apply_ready(name, json!({})).await;
    }
    other.put_policy("taken", OTHER_RULES).await;
    for name in ["taken", "free"] {
        s.edit(name, json!({"vault": {"url": other.url(), "auth": {"tokenSecretRef": {"name": "other"}}}})).await;
    }

    s.not_ready("taken", "Conflict").await;
    assert_eq!(other.policy("taken").await.as_deref(), Some(OTHER_RULES));
    s.ready("free").await;
    assert_eq!(other.team("ops").await.as_deref(), Some("free"));
    for name in ["taken", "free"] {
        assert!(s.event(name, "LeftInVault").await.contains(&s.vault.url()));
        assert_eq!(s.vault.policy(name).await, s.marked(RULES, name, name));
    }
}
