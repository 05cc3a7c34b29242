use fitout_sdk::{Reason, SecretValue};
use fitout_testkit::{Vault, json};
use fitout_vault::{DENIED, KvVersion, MOUNT_NOT_FOUND};

use crate::client;

#[tokio::test]
async fn both_versions_are_detected_and_read_with_no_more_than_a_grant_on_the_folder() {
    let (v1, v2) = tokio::join!(Vault::start_with_kv_v1(), Vault::start());
    for (vault, version, root) in [(v1, KvVersion::V1, "secret"), (v2, KvVersion::V2, "secret/data")] {
        vault.put_secret("dev/app/KEY", "pässword\n").await;
        vault.put_secret("dev/other/KEY", "theirs").await;
        vault.put_policy("app", &format!(r#"path "{root}/dev/app/*" {{ capabilities = ["read"] }}"#)).await;
        let kv = client(&vault.url(), &format!("{}\n", vault.token(&["app"]).await)).kv("secret").await.unwrap();

        assert_eq!(kv.version(), version);
        assert_eq!(kv.read("dev/app", "KEY", "value").await, Ok(Some(SecretValue::new("pässword\n"))));
        assert_eq!(kv.read("dev/app", "KEY", "other").await, Ok(None));
        assert_eq!(kv.read("dev/app", "MISSING", "value").await, Ok(None));
        vault.delete_secret("dev/app/KEY").await;
        assert_eq!(kv.read("dev/app", "KEY", "value").await, Ok(None));

        let denied = kv.read("dev/other", "KEY", "value").await.unwrap_err();
        assert_eq!((denied.reason(), denied.is_stalled()), (DENIED, true));
        let expected = format!("read {root}/dev/other/KEY: permission denied. Grant read");
        assert!(denied.to_string().contains(&expected), "{denied}");
    }
}

#[tokio::test]
async fn a_name_stays_text_and_in_its_folder() {
    let vault = Vault::start_with_kv_v1().await;
    vault.put_secret("dev/KEY", "outside").await;
    vault.put_secret("dev/app/a%3Fb%23c%20%252F%5C%C3%BC", "odd").await;
    vault.write("secret/dev/app/PORT", json!({"value": 5432})).await;
    let kv = client(&vault.url(), vault.root_token()).kv("secret").await.unwrap();

    assert_eq!(kv.read("dev/app", "a?b#c %2F\\ü", "value").await, Ok(Some(SecretValue::new("odd"))));
    assert_eq!(kv.read("dev/app", "PORT", "value").await, Ok(Some(SecretValue::new("5432"))));
    assert_eq!(kv.read("dev/app/%2e%2e", "KEY", "value").await, Ok(None));
    for (folder, name) in [("dev/app", "../KEY"), ("dev/app/..", "KEY"), ("dev/app/.\t.", "KEY"), ("dev//app", "KEY")] {
        assert_eq!(kv.read(folder, name, "value").await.unwrap_err().reason(), Reason::INVALID_SPEC, "{folder} {name}");
    }
}

#[tokio::test]
async fn a_mount_that_is_gone_or_is_not_kv_is_an_error_and_not_a_missing_secret() {
    let vault = Vault::start().await;
    let client = client(&vault.url(), vault.root_token());
    assert_eq!(client.kv("cubbyhole").await.unwrap_err().reason(), MOUNT_NOT_FOUND);

    let kv = client.kv("secret").await.unwrap();
    vault.delete("sys/mounts/secret").await;
    assert_eq!(kv.read("dev/app", "KEY", "value").await.unwrap_err().reason(), MOUNT_NOT_FOUND);
    let error = client.kv("secret").await.unwrap_err();
    assert!(error.to_string().contains("Check that this mount exists"), "{error}");
}
