//! A repository of services for the `fitout` command.

use std::fs;

use fitout_testkit::{Cluster, Value, json, run, scratch_dir};
use tempfile::TempDir;

use crate::{Release, Vault, settings};

/// What `fitout init` writes, but that its service `hello` runs the stand-in and has `API_KEY` from Vault.
pub struct Repository {
    hub: Cluster,
    folder: TempDir,
    /// Whose command is run in it.
    release: Release,
}

impl Repository {
    /// Where the service's secret is, below `secret/`.
    pub const SECRET: &str = "dev/hello/API_KEY";

    /// Also gives `ns` on the hub a token that reads the region's secrets. `region` holds further fields of the region.
    pub async fn create(hub: &Cluster, ns: &str, vault: &Vault, region: Value) -> Self {
        Self::create_by(Release::Current, hub, ns, vault, region).await
    }

    pub async fn create_by(release: Release, hub: &Cluster, ns: &str, vault: &Vault, mut region: Value) -> Self {
        let token = vault.token(r#"path "secret/data/dev/*" { capabilities = ["read"] }"#).await;
        hub.apply_secret(ns, "vault-token", &[("token", token)]).await;

        let repository = Self { hub: hub.clone(), folder: scratch_dir(), release };
        repository.fitout(&["init"]).await;
        let context = hub.kubeconfig().to_json()["current-context"].as_str().unwrap().to_owned();
        (region["name"], region["environment"], region["cluster"]) = (json!("dev"), json!("dev"), json!(context));
        (region["namespace"], region["hub"]) = (json!(ns), json!({"namespace": ns}));
        region["vault"] = json!({"url": vault.url, "folder": "dev"});
        let clusters = json!({context: {"api": hub.kubeconfig().server, "regions": ["dev"]}});
        repository.write("fitout.yaml", json!({"clusters": clusters, "regions": [region]}));
        if release == Release::Current {
            repository.allow_plain_http();
        }

        let image = settings::stand_in_image();
        let (image, version) = settings::name_and_tag(&image);
        let service = json!({
            "name": "hello",
            "metadata": {"team": "platform"},
            "regions": ["dev"],
            "image": image,
            "version": version,
            "httpPort": 8080,
            "health": {"uri": "/", "wait": 1},
            "resources": {"requests": {"cpu": "1m", "memory": "8Mi"}, "limits": {"memory": "128Mi"}},
            "env": {"API_KEY": "IN_VAULT", "GREETING": "Hello"},
            "configs": {"mount": "/etc/hello/", "files": [{"name": "index.html.j2", "dest": "index.html"}]},
        });
        repository.write("services/hello/manifest.yml", service);
        repository
    }

    /// Runs the command in it, and returns what it printed.
    pub async fn fitout(&self, args: &[&str]) -> String {
        run(self.hub.command(self.release.command()).args(args).current_dir(self.folder.path())).await.success()
    }

    /// Moves a repository of the previous release to this one, as the changelog says. It applies nothing.
    pub fn upgrade(&mut self) {
        self.release = Release::Current;
        self.allow_plain_http();
    }

    fn allow_plain_http(&self) {
        let file = fs::read(self.folder.path().join("fitout.yaml")).unwrap();
        let mut settings: Value = serde_json::from_slice(&file).unwrap();
        settings["regions"][0]["vault"]["insecure"] = json!(true);
        self.write("fitout.yaml", settings);
    }

    fn write(&self, path: &str, contents: Value) {
        fs::write(self.folder.path().join(path), format!("{contents:#}")).unwrap();
    }
}
