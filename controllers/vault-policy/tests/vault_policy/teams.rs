use fitout_testkit::json;

use crate::setting::{KIND, RULES, Setting};

#[tokio::test]
async fn many_objects_for_one_team_come_and_go_at_once_and_keep_its_other_policies() {
    let mut s = Setting::start_with("together", |controller| controller.flag("--concurrency", 8)).await;
    s.vault.write("auth/github/map/teams/ops", json!({"value": "Theirs, also-theirs"})).await;
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];

    s.controller.terminate().await;
    for name in names {
        s.apply(name, json!({})).await;
    }
    s.controller.restart().await;
    for name in names {
        s.ready(name).await;
    }
    let team = s.vault.team("ops").await.unwrap();
    let mut ours: Vec<_> = team.strip_prefix("Theirs,also-theirs,").unwrap().split(',').collect();
    ours.sort_unstable();
    assert_eq!(ours, names);
    assert_eq!(s.count("update auth/github/map/teams/ops"), names.len(), "a write was lost and made again");

    s.controller.terminate().await;
    for name in names {
        s.hub.delete(KIND, s.ns, name).await;
    }
    s.controller.restart().await;
    for name in names {
        s.hub.wait_gone(KIND, s.ns, name).await;
    }
    assert_eq!(s.vault.team("ops").await.as_deref(), Some("Theirs,also-theirs"));
}

#[tokio::test]
async fn a_new_name_team_or_mount_leaves_nothing_behind() {
    let s = Setting::start("rename").await;
    s.vault.write("auth/github/map/teams/ops", json!({"value": "theirs"})).await;
    s.apply_ready("app", json!({})).await;

    s.apply_ready("app", json!({"policyName": "renamed"})).await;
    assert_eq!(s.vault.policy("app").await, None);
    assert_eq!(s.vault.policy("renamed").await, s.marked(RULES, "app", "renamed"));
    assert_eq!(s.vault.team("ops").await.as_deref(), Some("theirs,renamed"));

    s.apply_ready("app", json!({"policyName": "renamed", "githubTeam": "dev"})).await;
    assert_eq!(s.vault.team("ops").await.as_deref(), Some("theirs"));
    assert_eq!(s.vault.team("dev").await.as_deref(), Some("renamed"));

    let grant = r#"path "auth/corp/github/map/teams/*" { capabilities = ["create", "read", "update", "delete"] }"#;
    s.vault.put_policy("fitout", &(s.vault.policy("fitout").await.unwrap() + grant)).await;
    s.edit("app", json!({"policyName": "third", "githubMount": "corp/github"})).await;
    s.hub.wait_stalled(KIND, s.ns, "app", "VaultMountNotFound").await;
    assert_eq!(s.vault.team("dev").await.as_deref(), Some("renamed"), "access went before its successor came");

    s.vault.write("sys/auth/corp/github", json!({"type": "github"})).await;
    s.advance(1);
    s.ready("app").await;
    assert_eq!(s.vault.read("auth/corp/github/map/teams/dev").await.unwrap()["value"], "third");
    assert_eq!((s.vault.team("dev").await, s.vault.policy("renamed").await), (None, None));

    s.edit("app", json!({"githubTeam": null})).await;
    let object = s.ready("app").await;
    assert_eq!(s.vault.read("auth/corp/github/map/teams/dev").await, None);
    assert_eq!(object["status"]["policies"], json!([{"name": "third", "ownedAt": s.vault.url()}]));
}

#[tokio::test]
async fn names_that_differ_only_in_case_are_the_same() {
    let s = Setting::start("case").await;
    s.vault.write("auth/github/map/teams/ops", json!({"value": "DEV-admins,theirs"})).await;
    s.apply_ready("app", json!({"policyName": "Dev-Admins", "githubTeam": "OPS"})).await;
    s.apply_ready("app", json!({"policyName": "dev-ADMINS", "githubTeam": "Ops"})).await;

    assert_eq!(s.vault.policy("dev-admins").await, s.marked(RULES, "app", "dev-admins"));
    let writes: Vec<_> = s.vault.requests().into_iter().filter(|request| !request.starts_with("read ")).collect();
    assert!(matches!(&*writes, [only] if only.ends_with(" sys/policies/acl/dev-admins")), "{writes:?}");

    s.delete("app").await;
    assert_eq!(s.vault.team("ops").await.as_deref(), Some("theirs"));
}
