//! One of the two clusters, with its node and its pods.

use std::net::IpAddr;
use std::ops::Deref;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_e2e::settings;
use fitout_testkit::{Cluster, Kubeconfig, Value, condition, eventually, items, programs, run, text};

/// It dereferences to a [`Cluster`] with an administrator's rights.
pub struct Site {
    cluster: Cluster,
    /// The API server, as pods and containers reach it.
    pub server: String,
    pub node: String,
}

impl Site {
    /// `role` is `HUB` or `TARGET`. The testkit needs a token, and kind gives a client certificate.
    pub async fn connect(role: &str) -> Self {
        let file = settings::get(&format!("{role}_KUBECONFIG"));
        let kubectl = async |args: &str| {
            run(Command::new(programs::find("kubectl")).args(["--kubeconfig", &file]).args(args.split(' '))).await
        };
        for object in
            ["serviceaccount -n default", "clusterrolebinding --clusterrole=cluster-admin --serviceaccount=default:e2e"]
        {
            let made = kubectl(&format!("create {object} e2e")).await;
            assert!(made.status.success() || made.stderr.contains("already exists"), "{}", made.stderr);
        }
        let token = kubectl("create token -n default e2e --duration=24h").await.success().trim().into();
        let config: Value =
            serde_json::from_str(&kubectl("config view --minify --flatten -o json").await.success()).unwrap();
        let endpoint = &config["clusters"][0]["cluster"];
        let ca = BASE64_STANDARD.decode(text(endpoint, "/certificate-authority-data")).unwrap();
        let admin = Kubeconfig { server: text(endpoint, "/server").into(), ca: String::from_utf8(ca).unwrap(), token };
        let cluster = Cluster::connect(admin);
        eventually("the tests' account to be granted", async || cluster.get_path("/api/v1/nodes").await).await;
        Self { cluster, server: settings::get(&format!("{role}_SERVER")), node: settings::get(&format!("{role}_NODE")) }
    }

    pub async fn node_ip(&self) -> IpAddr {
        let node = self.wait_exists("Node", "", &self.node).await;
        let internal = items(&node, "/status/addresses").iter().find(|address| address["type"] == "InternalIP");
        text(internal.unwrap(), "/address").parse().unwrap()
    }

    /// A command that runs inside the node.
    pub fn on_node(&self, args: &[&str]) -> Command {
        let mut docker = Command::new(programs::find("docker"));
        docker.args(["exec", &self.node]).args(args);
        docker
    }

    /// Gives an image on the node a further tag.
    pub async fn tag_image(&self, image: &str, tag: &str) {
        let new = format!("{}:{tag}", settings::name_and_tag(image).0);
        run(&mut self.on_node(&["ctr", "--namespace=k8s.io", "images", "tag", "--force", image, &new])).await.success();
    }

    /// The pods of a Deployment or StatefulSet, those on their way out too.
    pub async fn pods(&self, kind: &str, ns: &str, name: &str) -> Vec<Value> {
        let workload = self.wait_exists(kind, ns, name).await;
        let labels = workload["spec"]["selector"]["matchLabels"].as_object().unwrap().iter();
        let selector = Vec::from_iter(labels.map(|(key, value)| format!("{key}={}", text(value, "")))).join(",");
        self.list_labelled("Pod", ns, &selector).await
    }

    /// Waits until a workload has exactly one pod, which passes `check`, and returns that.
    pub async fn wait_pod(&self, kind: &str, ns: &str, name: &str, check: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("the one pod of {kind} {ns}/{name}"), async || match &self.pods(kind, ns, name).await[..] {
            [pod] if check(pod) => Ok(pod.clone()),
            pods => Err(Vec::from_iter(pods.iter().map(|pod| pod["status"].to_string()))),
        })
        .await
    }

    /// Waits for a line of a pod's log that contains `part`, and returns it.
    pub async fn wait_log(&self, pod: &Value, part: &str) -> String {
        eventually(&format!("Pod {} to log {part:?}", name(pod)), async || {
            let log = self.get_path(&format!("{}/log", path(pod))).await.map_err(|error| error.to_string())?;
            log.lines().find(|line| line.contains(part)).map(str::to_owned).ok_or(log)
        })
        .await
    }

    /// What a pod answers to a GET. `port` is a number, or `https:NUMBER`.
    pub async fn ask(&self, pod: &Value, port: &str, path: &str) -> Result<String, String> {
        let (scheme, port) = port.split_once(':').unwrap_or(("http", port));
        let (ns, name) = (text(pod, "/metadata/namespace"), name(pod));
        let answer = self.get_path(&format!("/api/v1/namespaces/{ns}/pods/{scheme}:{name}:{port}/proxy{path}")).await;
        answer.map_err(|error| error.to_string())
    }

    /// Panics unless this very pod is still ready, and its container has never been restarted.
    pub async fn assert_undisturbed(&self, pod: &Value) {
        let now = self.get("Pod", text(pod, "/metadata/namespace"), name(pod)).await;
        let now = now.filter(|now| now["metadata"]["uid"] == pod["metadata"]["uid"]);
        let now = now.unwrap_or_else(|| panic!("Pod {} was replaced", name(pod)));
        assert!(is_ready(&now) && restarts(&now) == 0, "Pod {} was disturbed: {:#}", name(pod), now["status"]);
    }
}

impl Deref for Site {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

pub fn name(object: &Value) -> &str {
    text(object, "/metadata/name")
}

pub fn image(pod: &Value) -> &str {
    text(pod, "/spec/containers/0/image")
}

pub fn is_ready(pod: &Value) -> bool {
    condition(pod, "Ready")["status"] == "True" && pod["metadata"]["deletionTimestamp"].is_null()
}

pub fn restarts(pod: &Value) -> u64 {
    pod["status"]["containerStatuses"][0]["restartCount"].as_u64().unwrap_or(0)
}

fn path(pod: &Value) -> String {
    format!("/api/v1/namespaces/{}/pods/{}", text(pod, "/metadata/namespace"), name(pod))
}
