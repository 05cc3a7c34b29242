use fitout_sdk::Reason;
use fitout_testkit::{Vault, json};
use fitout_vault::{MOUNT_NOT_FOUND, REJECTED};

use crate::client;

#[tokio::test]
async fn a_policy_is_written_read_and_deleted_under_its_lower_case_name() {
    let vault = Vault::start().await;
    let (client, hcl) = (client(&vault.url(), vault.root_token()), "path \"a\" { capabilities = [\"read\"] }\n");
    assert_eq!(client.policy("Team").await, Ok(None));
    client.write_policy("Team", hcl).await.unwrap();
    assert_eq!(vault.policy("team").await.as_deref(), Some(hcl));

    let error = client.write_policy("team", "path \"a\" {\n oops").await.unwrap_err();
    assert_eq!(error.reason(), REJECTED);
    assert!(error.to_string().contains("At 2:"), "{error}");
    assert_eq!(client.policy("TEAM").await.unwrap().as_deref(), Some(hcl));

    client.delete_policy("Team").await.unwrap();
    assert_eq!(vault.policy("team").await, None);
}

#[tokio::test]
async fn a_team_has_a_list_of_policies_and_no_entry_once_that_is_empty() {
    let vault = Vault::start().await;
    let client = client(&vault.url(), vault.root_token());
    assert_eq!(client.team_policies("github", "Ops").await, Ok(vec![]));
    vault.write("auth/github/map/teams/ops", json!({"value": "A, b,"})).await;
    assert_eq!(client.team_policies("github", "Ops").await.unwrap(), ["A", "b"]);

    client.set_team_policies("github", "Ops", &["b".into(), "c".into()]).await.unwrap();
    let two_in_one = client.set_team_policies("github", "Ops", &["b,admin".into()]).await;
    assert_eq!(two_in_one.unwrap_err().reason(), Reason::INVALID_SPEC);
    assert_eq!(vault.team("ops").await.as_deref(), Some("b,c"));

    client.set_team_policies("github", "Ops", &[]).await.unwrap();
    assert_eq!(vault.team("ops").await, None);
    assert_eq!(client.team_policies("gitlab", "ops").await.unwrap_err().reason(), MOUNT_NOT_FOUND);
}
