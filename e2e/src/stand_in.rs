//! The stand-in's servers, in containers.

use std::fs;
use std::path::{Path, PathBuf};

use fitout_stand_in::tenant::{API_TOKEN, BASE, PAAS_TOKEN};
use fitout_testkit::{Cluster, Value, json, text};
use testcontainers::ImageExt;

use crate::{Container, Place, request, settings};

/// A server with a certificate from a private CA.
pub struct StandIn {
    pub url: String,
    /// As PEM.
    pub ca: String,
    pub container: Container,
}

impl StandIn {
    /// A Dynatrace tenant.
    pub async fn tenant(place: &Place) -> Self {
        Self::start("tenant", place, &[]).await
    }

    /// An admission webhook that prints `holding "NAME"` for each object, and never answers.
    pub async fn webhook(place: &Place) -> Self {
        Self::start("webhook", place, &[]).await
    }

    /// A server of the files in a folder, such as a chart repository.
    pub async fn files(place: &Place, folder: &Path) -> Self {
        let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
        Self::start("files", place, &files).await
    }

    async fn start(role: &str, place: &Place, files: &[PathBuf]) -> Self {
        let server = files.iter().fold(request(&settings::stand_in_image(), None), |server, file| {
            server.with_copy_to(format!("/srv/{}", file.file_name().unwrap().display()), fs::read(file).unwrap())
        });
        let server = match place {
            Place::Loopback => server.with_cmd(["--role", role]),
            Place::Network => server.with_hostname(role).with_cmd(["--role", role, "--host", role]),
            Place::Node(_, address) => server.with_cmd(["--role", role, "--host", &address.to_string()]),
        };
        let container = Container::start(server, place).await;
        let line = container.wait_json("the stand-in to listen", |line| line["address"].is_string()).await;
        Self { url: format!("https://{}", text(&line, "/address")), ca: text(&line, "/ca").into(), container }
    }

    /// Stores this tenant's tokens and CA in `ns`, and returns an ActiveGate `main` for it, with these further fields.
    pub async fn active_gate(&self, hub: &Cluster, ns: &str, mut spec: Value) -> Value {
        hub.apply_secret(ns, "dynatrace", &[("apiToken", API_TOKEN), ("paasToken", PAAS_TOKEN)]).await;
        let (metadata, data) = (json!({"name": "tenant-ca"}), json!({"certs": self.ca}));
        hub.apply(ns, json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await;
        spec["apiUrl"] = json!(format!("{}{BASE}", self.url));
        spec["tokenSecretRef"] = json!({"name": "dynatrace"});
        spec["trustedCAs"] = json!("tenant-ca");
        spec["capabilities"] = json!(["routing"]);
        json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "ActiveGate", "metadata": {"name": "main"}, "spec": spec})
    }
}
