//! `fitout vault`, and what its policies allow in a real Vault.

use fitout_testkit::{Value, Vault, json};

use crate::fixture::Run;
use crate::site::Site;

const TEAMS: &str = "squads:
  platform: {github: {team: platform, admins: Platform-Admins}}
  shop: {github: {team: shop, admins: shop-admins}}
  guests: {github: {team: guests}}
";

/// The teams `platform` and `shop` own `web` and `web-shop`. `dev` and `prod` share a Vault and a hub.
async fn site(vault: &Vault) -> Site {
    let site = Site::with("fitout-vault-policy", |builder| builder).await;
    site.use_vault(vault).await;
    let (repo, ns, url) = (&site.repo, site.ns, vault.url());
    let prod = format!(
        "environment: prod, cluster: dev, namespace: a, hub: {{namespace: {ns}}}, vault: {{url: '{url}', folder: prod}}"
    );
    repo.write("fitout.yaml", format!("{}- {{name: prod, {prod}}}\n", repo.read("fitout.yaml")));
    repo.write("teams.yml", TEAMS);
    ["web", "web-shop"].iter().for_each(|name| site.service(name, ""));
    repo.replace("services/web-shop/manifest.yml", "platform", "shop");
    site
}

async fn check_what_a_team_may_do(vault: Vault, is_v2: bool) {
    let site = site(&vault).await;
    for region in ["dev", "prod"] {
        Run::of_async(site.command(&format!("vault -r {region}")).env("VAULT_TOKEN", vault.root_token()))
            .await
            .exits(0);
    }
    let mapped = vault.team("platform-admins").await.unwrap();
    let mut policies: Vec<_> = mapped.split(',').collect();
    policies.sort_unstable();
    assert_eq!(policies, ["dev-platform-admins", "prod-platform-admins"]);
    let token = vault.token(&policies).await;
    let (data, metadata) = if is_v2 { ("secret/data", "secret/metadata") } else { ("secret", "secret") };
    let value = if is_v2 { json!({"data": {"value": "new"}}) } else { json!({"value": "new"}) };
    for (folder, expected) in [
        ("dev/web", &["create", "list", "read", "overwrite", "delete"][..]),
        ("prod/web", &["create", "list"]),
        ("dev/web-shop", &[]),
        ("prod/web-shop", &[]),
        ("other/web", &[]),
    ] {
        vault.put_secret(&format!("{folder}/OLD"), "old").await;
        let mut allowed = Vec::new();
        for (action, method, path, body) in [
            ("create", "POST", format!("{data}/{folder}/NEW"), value.clone()),
            ("list", "LIST", format!("{metadata}/{folder}/"), Value::Null),
            ("read", "GET", format!("{data}/{folder}/OLD"), Value::Null),
            ("overwrite", "POST", format!("{data}/{folder}/OLD"), value.clone()),
            ("delete", "DELETE", format!("{data}/{folder}/OLD"), Value::Null),
        ] {
            let (status, answer) = vault.call_as(&token, method, &path, body).await;
            assert!(matches!(status, 200 | 204 | 403), "{method} {path}: {status} {answer}");
            allowed.extend((status != 403).then_some(action));
        }
        assert_eq!(allowed, expected, "in {folder}");
        if is_v2 {
            let destroy =
                vault.call_as(&token, "POST", &format!("secret/destroy/{folder}/OLD"), json!({"versions": [1]})).await;
            assert_eq!(destroy.0 != 403, expected.contains(&"delete"), "in {folder}");
        }
    }
    let own_policy =
        vault.call_as(&token, "POST", "sys/policies/acl/dev-platform-admins", json!({"policy": "#"})).await;
    assert_eq!(own_policy.0, 403);
}

#[tokio::test]
async fn on_kv_v1_a_team_has_its_own_services_in_full_and_in_prod_only_create_and_list() {
    check_what_a_team_may_do(Vault::start_with_kv_v1().await, false).await;
}

#[tokio::test]
async fn on_kv_v2_a_team_has_its_own_services_in_full_and_in_prod_only_create_and_list() {
    check_what_a_team_may_do(Vault::start().await, true).await;
}

#[tokio::test]
async fn a_stale_policy_is_shown_and_then_removed_and_another_regions_stays() {
    let vault = Vault::start().await;
    let site = site(&vault).await;
    let run = async |args: &str| site.run(&format!("vault --kv-version 2 {args}")).await;
    site.run("vault -r dev").await.exits(1).says(&["VAULT_TOKEN is not set", "--kv-version"]);
    assert!(run("-r dev --dry-run").await.exits(0).out.contains("secret/data/dev/web-shop/*"));
    assert!(site.hub.names("VaultPolicy", site.ns).await.is_empty());
    run("-r dev").await.exits(0);
    run("-r prod").await.exits(0);
    assert_eq!(run("-r dev").await.exits(0).out, "");

    site.repo.replace("teams.yml", "shop-admins", "platform-admins");
    let changes = run("-r dev --dry-run -o json").await.exits(0).json()["changes"].take();
    assert_eq!(
        [&changes[0]["action"], &changes[1]["action"], &changes[1]["policy"]],
        ["change", "delete", "dev-shop-admins"]
    );
    run("-r dev").await.exits(0);
    assert!(vault.policy("dev-platform-admins").await.unwrap().contains("dev/web-shop/"));
    assert_eq!(
        (vault.policy("dev-shop-admins").await, vault.team("shop-admins").await.unwrap()),
        (None, "prod-shop-admins".into())
    );

    site.repo.write("teams.yml", "squads: {platform: {github: {team: a}}, shop: {github: {team: b}}}");
    run("-r dev").await.exits(1).says(&["--allow-delete 1"]);
    assert!(vault.policy("dev-platform-admins").await.is_some());
}
