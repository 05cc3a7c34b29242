//! A real Prometheus in a container.

use fitout_testkit::{Port, Value, eventually, items, json, text};
use reqwest::Client;
use testcontainers::ImageExt;

use crate::{Container, Place, http, request, settings};

pub struct Prometheus {
    url: String,
    client: Client,
    _container: Container,
    _port: Port,
}

impl Prometheus {
    /// Runs one scrape job. `files` pairs the paths that it names with their contents.
    pub async fn start(place: &Place, job: Value, files: &[(&str, &str)]) -> Self {
        let reserved = Port::reserve();
        // A node's own connections take their ports from the range that this one is of.
        let port = if matches!(place, Place::Loopback) { reserved.address().port() } else { 9090 };
        let config = json!({"global": {"scrape_interval": "2s"}, "scrape_configs": [job]}).to_string();
        let listen = format!("--web.listen-address={}:{port}", place.interface());
        let args = ["--config.file=/prometheus.json", "--storage.tsdb.path=/tmp/data", &listen];
        let mut server = request(&settings::get("PROMETHEUS_IMAGE"), Some("/bin/prometheus")).with_cmd(args);
        for (path, contents) in files.iter().chain(&[("/prometheus.json", &*config)]) {
            server = server.with_copy_to(*path, contents.as_bytes().to_vec());
        }
        let container = Container::start(server, place).await;
        let url = format!("http://{}:{port}/api/v1/query", container.ip().await);
        Self { url, client: http::client(), _container: container, _port: reserved }
    }

    /// Waits until a query gives exactly one series for each of `expected`, with that as the value of `label`.
    pub async fn wait_series(&self, query: &str, label: &str, expected: &[String]) {
        let mut expected = expected.to_vec();
        expected.sort();
        eventually(&format!("{query} to give the {label}s {expected:?}"), async || {
            let answer = http::send(self.client.get(&self.url).query(&[("query", query)])).await?;
            let series = items(&answer, "/data/result").iter();
            let mut found = Vec::from_iter(series.map(|series| text(&series["metric"][label], "")));
            found.sort();
            if found == expected { Ok(()) } else { Err(answer.to_string()) }
        })
        .await;
    }
}
