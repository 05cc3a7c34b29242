//! Credentials for a cluster.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::{Proxy, tls};

/// A kubeconfig with a bearer token. `to_string` gives the file's text.
#[derive(Clone, Debug)]
pub struct Kubeconfig {
    /// The API server's URL.
    pub server: String,
    /// The certificate that signed the server's, as PEM.
    pub ca: String,
    /// The bearer token.
    pub token: String,
}

impl Kubeconfig {
    /// The same credentials, sent through `proxy`.
    #[must_use]
    pub fn via(&self, proxy: &Proxy) -> Self {
        Self { token: self.token.clone(), ..proxy.kubeconfig() }
    }

    /// The file as JSON, with one cluster, user and context, for a test to alter.
    pub fn to_json(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{
                "name": "test",
                "cluster": {"server": self.server, "certificate-authority-data": BASE64_STANDARD.encode(&self.ca)},
            }],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        })
    }

    /// A new client that never retries. It works for as long as the calling runtime lives.
    pub fn client(&self) -> kube::Client {
        let mut config = kube::Config::new(self.server.parse().expect("the server is a URL"));
        config.root_cert = Some(vec![tls::der(&self.ca).to_vec()]);
        config.auth_info.token = Some(self.token.clone().into());
        config.default_retry = false;
        config.try_into().expect("build a client")
    }
}

impl std::fmt::Display for Kubeconfig {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&serde_saphyr::to_string(&self.to_json()).map_err(|_| std::fmt::Error)?)
    }
}
