//! A real Vault in a container.

use fitout_testkit::{Port, Value, eventually, json, text};
use reqwest::{Client, Method};
use testcontainers::ImageExt;

use crate::{Container, Place, http, request, settings};

const ROOT_TOKEN: &str = "root-token-of-a-test";
/// Otherwise it also listens on the next port, which may be another test's.
const CONFIG: &str = "disable_clustering = true\n";

/// `vault server -dev`, with KV v2 at `secret/`.
pub struct Vault {
    pub url: String,
    client: Client,
    _container: Container,
    _port: Port,
}

impl Vault {
    pub async fn start(place: &Place) -> Self {
        let reserved = Port::reserve();
        let port = reserved.address().port();
        let listen = format!("-dev-listen-address={}:{port}", place.interface());
        let image = settings::get("VAULT_IMAGE");
        let mut server = request(&image, Some("/bin/vault"))
            .with_cmd(["server", "-dev", "-dev-no-store-token", "-config=/config.hcl", "-log-level=warn", &listen])
            .with_env_var("VAULT_DEV_ROOT_TOKEN_ID", ROOT_TOKEN)
            .with_env_var("HOME", "/tmp")
            .with_copy_to("/config.hcl", CONFIG.as_bytes().to_vec());
        // The official image's binary carries this capability, and cannot be run without it.
        if !image.starts_with("localhost/") {
            server = server.with_cap_add("IPC_LOCK");
        }
        let container = Container::start(server, place).await;
        let url = format!("http://{}:{port}", container.ip().await);
        let vault = Self { url, client: http::client(), _container: container, _port: reserved };
        eventually("Vault to serve KV v2", async || vault.read("secret/config").await).await;
        vault
    }

    /// Stores `value` in the field `value` of `secret/PATH`.
    pub async fn put_secret(&self, path: &str, value: &str) {
        self.write(&format!("secret/data/{path}"), json!({"data": {"value": value}})).await;
    }

    /// A new token that may do only what these rules allow.
    pub async fn token(&self, rules: &str) -> String {
        self.write("sys/policies/acl/fitout", json!({"policy": rules})).await;
        text(&self.write("auth/token/create", json!({"policies": ["fitout"]})).await, "/auth/client_token").into()
    }

    /// The answer at a path below `/v1/`.
    pub async fn read(&self, path: &str) -> Result<Value, String> {
        http::send(self.request(Method::GET, path)).await
    }

    pub async fn write(&self, path: &str, body: Value) -> Value {
        let answer = http::send(self.request(Method::POST, path).json(&body)).await;
        answer.unwrap_or_else(|error| panic!("cannot write {path} in Vault: {error}"))
    }

    fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        self.client.request(method, format!("{}/v1/{path}", self.url)).header("X-Vault-Token", ROOT_TOKEN)
    }
}
