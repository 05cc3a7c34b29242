//! A real Vault on loopback.

use std::fs;
use std::process::Command;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use crate::manifests::text;
use crate::tls::Identity;
use crate::wait::Wait;
use crate::{Cluster, Port, Process, TIMEOUT, background, programs, scratch_dir};

/// `vault server -dev`, with KV at `secret/` and the auth methods `github` and `kubernetes`. It is stopped on drop.
///
/// One starts in about a second. It keeps its data in memory, so an outage is made by closing a relay in front of it.
/// These methods go around the relay, with the root token, and so work during an outage.
pub struct Vault {
    _process: Process,
    direct: Port,
    plain: Port,
    secure: Port,
    identity: Identity,
    root_token: String,
    unseal_key: String,
    secrets: &'static str,
    relays: Mutex<Vec<JoinHandle<()>>>,
    folder: TempDir,
}

impl Vault {
    /// Starts one with KV v2 at `secret/`.
    pub async fn start() -> Self {
        let vault = Self::launch("secret/data").await;
        // A new KV v2 mount refuses requests for a moment.
        let mut wait = Wait::new("KV v2 to serve");
        while let (400, answer) = vault.call_as(&vault.root_token, "GET", "secret/config", Value::Null).await {
            wait.again(answer).await;
        }
        vault
    }

    /// Starts one with KV v1 at `secret/`.
    pub async fn start_with_kv_v1() -> Self {
        let vault = Self::launch("secret").await;
        vault.delete("sys/mounts/secret").await;
        vault.write("sys/mounts/secret", json!({"type": "kv", "options": {"version": "1"}})).await;
        vault
    }

    async fn launch(secrets: &'static str) -> Self {
        let (folder, direct, root_token) = (scratch_dir(), Port::reserve(), format!("root-{:x}", fastrand::u128(..)));
        // Otherwise it also listens on the next port, which may be another test's.
        fs::write(folder.path().join("config.hcl"), "disable_clustering = true\n").expect("write Vault's config");
        let process = Process::spawn(
            Command::new(programs::find("vault"))
                .args(["server", "-dev", "-dev-no-store-token", "-config=config.hcl", "-log-level=warn"])
                .arg(format!("-dev-listen-address={}", direct.address()))
                .current_dir(folder.path())
                .env_clear()
                .env("HOME", folder.path())
                .env("VAULT_DEV_ROOT_TOKEN_ID", &root_token),
        );
        let mut wait = Wait::new("Vault to start");
        while !process.logs().contains("Root Token: ") {
            process.assert_running();
            wait.again("no root token in its log").await;
        }
        let unseal_key = process.logs().lines().find_map(|line| line.strip_prefix("Unseal Key: ").map(str::to_owned));
        let vault = Self {
            _process: process,
            direct,
            plain: Port::reserve(),
            secure: Port::reserve(),
            identity: Identity::new("vault"),
            root_token,
            unseal_key: unseal_key.expect("Vault prints its unseal key"),
            secrets,
            relays: Mutex::default(),
            folder,
        };
        // GitHub's is left without configuration, and so has no server to call.
        for method in ["github", "kubernetes"] {
            vault.write(&format!("sys/auth/{method}"), json!({"type": method})).await;
        }
        let log = vault.folder.path().join("audit");
        vault.write("sys/audit/file", json!({"type": "file", "options": {"file_path": log}})).await;
        vault.bring_up();
        vault
    }

    /// Its address over HTTP.
    pub fn url(&self) -> String {
        format!("http://{}", self.plain.address())
    }

    /// Its address over HTTPS, with a certificate from [`ca`](Self::ca).
    pub fn tls_url(&self) -> String {
        format!("https://{}", self.secure.address())
    }

    /// The private CA, as PEM.
    pub fn ca(&self) -> &str {
        &self.identity.ca
    }

    /// The root token. What it does is left out of [`requests`](Self::requests).
    pub fn root_token(&self) -> &str {
        &self.root_token
    }

    /// Cuts all connections, and refuses new ones.
    pub async fn take_down(&self) {
        let relays = std::mem::take(&mut *self.relays.lock());
        for relay in relays {
            relay.abort();
            let _ = relay.await;
        }
    }

    /// Undoes [`take_down`](Self::take_down). Data and tokens are as they were.
    pub fn bring_up(&self) {
        let mut relays = self.relays.lock();
        if relays.is_empty() {
            // What is decrypted goes on as it is, and Vault speaks no HTTP/2 without TLS.
            let mut tls = rustls::ServerConfig::clone(self.identity.acceptor().config());
            tls.alpn_protocols.clear();
            relays.extend([self.relay(&self.plain, None), self.relay(&self.secure, Some(Arc::new(tls).into()))]);
        }
    }

    fn relay(&self, port: &Port, tls: Option<TlsAcceptor>) -> JoinHandle<()> {
        let (listener, vault) = (port.listen(), self.direct.address());
        background::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let tls = tls.clone();
                connections.spawn(async move {
                    let vault = TcpStream::connect(vault).await?;
                    match tls {
                        Some(tls) => pipe(tls.accept(client).await?, vault).await,
                        None => pipe(client, vault).await,
                    }
                });
            }
        })
    }

    /// Seals it: it answers everything with 503.
    pub async fn seal(&self) {
        self.write("sys/seal", json!({})).await;
    }

    /// Undoes [`seal`](Self::seal).
    pub async fn unseal(&self) {
        self.write("sys/unseal", json!({"key": self.unseal_key})).await;
    }

    /// Stores `value` in the field `value` of `secret/PATH`.
    pub async fn put_secret(&self, path: &str, value: &str) {
        let fields = json!({"value": value});
        let body = if self.secrets == "secret" { fields } else { json!({"data": fields}) };
        self.write(&format!("{}/{path}", self.secrets), body).await;
    }

    /// Deletes `secret/PATH`; on KV v2, its newest version.
    pub async fn delete_secret(&self, path: &str) {
        self.delete(&format!("{}/{path}", self.secrets)).await;
    }

    /// Writes an ACL policy.
    pub async fn put_policy(&self, name: &str, hcl: &str) {
        self.write(&format!("sys/policies/acl/{name}"), json!({"policy": hcl})).await;
    }

    /// The text of an ACL policy, if it exists.
    pub async fn policy(&self, name: &str) -> Option<String> {
        self.read(&format!("sys/policies/acl/{name}")).await.map(|data| text(&data, "/policy").to_owned())
    }

    /// A GitHub team's policies as Vault stores them, separated by commas, if it has an entry.
    pub async fn team(&self, team: &str) -> Option<String> {
        self.read(&format!("auth/github/map/teams/{team}")).await.map(|data| text(&data, "/value").to_owned())
    }

    /// A new token with these policies and `default`.
    pub async fn token(&self, policies: &[&str]) -> String {
        let answer = self.write("auth/token/create", json!({"policies": policies})).await;
        text(&answer, "/auth/client_token").to_owned()
    }

    /// Points the Kubernetes auth method at `cluster`, and lets `role` log in the ServiceAccount `ns/account`, with the
    /// audience `vault`, for an hour at a time. It does not create the account.
    pub async fn kubernetes_role(&self, cluster: &Cluster, role: &str, ns: &str, account: &str, policies: &[&str]) {
        let admin = cluster.kubeconfig();
        let config = json!({
            "kubernetes_host": admin.server,
            "kubernetes_ca_cert": admin.ca,
            "token_reviewer_jwt": admin.token,
            "disable_local_ca_jwt": true,
        });
        self.write("auth/kubernetes/config", config).await;
        let settings = json!({
            "bound_service_account_names": [account],
            "bound_service_account_namespaces": [ns],
            "audience": "vault",
            "token_policies": policies,
            "token_ttl": "1h",
        });
        self.write(&format!("auth/kubernetes/role/{role}"), settings).await;
    }

    /// Each request so far, from the audit log, such as `read secret/data/a` or `update auth/kubernetes/login`.
    pub fn requests(&self) -> Vec<String> {
        let log = fs::read_to_string(self.folder.path().join("audit")).unwrap_or_default();
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries
            .filter(|entry| entry["type"] == "request" && entry["auth"]["policies"] != json!(["root"]))
            .map(|entry| format!("{} {}", text(&entry, "/request/operation"), text(&entry, "/request/path")))
            .filter(|request| request != "update sys/audit/test")
            .collect()
    }

    /// The `data` at a path below `/v1/`, if there is any.
    pub async fn read(&self, path: &str) -> Option<Value> {
        let (status, answer) = self.call_as(&self.root_token, "GET", path, Value::Null).await;
        assert!(matches!(status, 200 | 404), "cannot read {path} in Vault: {status} {answer}");
        (status == 200 && !answer["data"].is_null()).then(|| answer["data"].clone())
    }

    /// Writes to a path, and returns the whole answer.
    pub async fn write(&self, path: &str, body: Value) -> Value {
        let (status, answer) = self.call_as(&self.root_token, "POST", path, body).await;
        assert!(status < 300, "cannot write {path} in Vault: {status} {answer}");
        answer
    }

    /// Deletes a path.
    pub async fn delete(&self, path: &str) {
        let (status, answer) = self.call_as(&self.root_token, "DELETE", path, Value::Null).await;
        assert!(status < 300, "cannot delete {path} in Vault: {status} {answer}");
    }

    /// The status and body of any request with any token. `method` may be `LIST`, and `body` null.
    pub async fn call_as(&self, token: &str, method: &str, path: &str, body: Value) -> (u16, Value) {
        let body = if body.is_null() { Bytes::new() } else { body.to_string().into() };
        let url = format!("http://{}/v1/{path}", self.direct.address());
        let request = http::Request::builder().method(method).uri(url).header("X-Vault-Token", token);
        let call = async {
            let client = Client::builder(TokioExecutor::new()).build_http();
            let (head, body) = client.request(request.body(Full::new(body))?).await?.into_parts();
            let body = serde_json::from_slice(&body.collect().await?.to_bytes()).unwrap_or_default();
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((head.status.as_u16(), body))
        };
        let answer = tokio::time::timeout(TIMEOUT, call).await.unwrap_or_else(|elapsed| Err(elapsed.into()));
        answer.unwrap_or_else(|error| panic!("cannot {method} {path} in Vault: {error:?}"))
    }
}

impl Drop for Vault {
    fn drop(&mut self) {
        self.relays.get_mut().iter().for_each(JoinHandle::abort);
    }
}

async fn pipe(mut client: impl AsyncRead + AsyncWrite + Unpin, mut vault: TcpStream) -> std::io::Result<()> {
    tokio::io::copy_bidirectional(&mut client, &mut vault).await.map(drop)
}
