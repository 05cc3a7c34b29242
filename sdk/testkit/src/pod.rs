//! A Deployment's pod, run as a process on this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::{TcpStream, unix::pipe};

use crate::manifests::{items, text};
use crate::wait::Wait;
use crate::{Cluster, Kubeconfig, Process, Proxy, TIMEOUT, run, sample, scratch_dir};

/// Stands in for the kubelet, for a pod whose one container is a fitout process that logs JSON.
///
/// The process has the container's arguments, the pod's ServiceAccount and the files of its Secret volumes. Only two
/// things differ from a node: mount paths are put under a folder, and it listens on a free port of loopback.
/// Its standard output is a pipe, which blocks unless it is read. It is killed on drop.
pub struct Pod {
    process: Process,
    stdout: Option<Lines<BufReader<pipe::Receiver>>>,
    cluster: Cluster,
    ns: String,
    /// Each folder, and the Secret that it shows.
    volumes: Vec<(PathBuf, String)>,
    account: Cluster,
    _root: TempDir,
}

impl Pod {
    /// Waits for the Deployment and its Secrets, and starts `binary` in place of the image.
    pub async fn start(binary: impl AsRef<Path>, cluster: &Cluster, ns: &str, deployment: &str) -> Self {
        Self::launch(binary.as_ref(), cluster, cluster.kubeconfig(), ns, deployment).await
    }

    /// Like [`start`](Self::start), but the pod reaches its own cluster through `proxy`.
    pub async fn start_via(binary: impl AsRef<Path>, proxy: &Proxy, ns: &str, deployment: &str) -> Self {
        Self::launch(binary.as_ref(), proxy.upstream(), proxy.kubeconfig(), ns, deployment).await
    }

    async fn launch(binary: &Path, cluster: &Cluster, route: Kubeconfig, ns: &str, deployment: &str) -> Self {
        let deployment = cluster.wait_exists("Deployment", ns, deployment).await;
        let (pod, root) = (&deployment["spec"]["template"]["spec"], scratch_dir());
        let mut args: Vec<String> = items(pod, "/containers/0/args").iter().map(|arg| text(arg, "").into()).collect();
        let mut volumes = Vec::new();
        for mount in items(pod, "/containers/0/volumeMounts") {
            let volume = items(pod, "/volumes").iter().find(|volume| volume["name"] == mount["name"]);
            let secret = volume.and_then(|volume| volume["secret"]["secretName"].as_str());
            let path = text(mount, "/mountPath");
            let folder = format!("{}{path}", root.path().display());
            args.iter_mut().for_each(|arg| *arg = arg.replace(path, &folder));
            volumes.push((folder.into(), secret.expect("each mount is of a Secret").to_owned()));
        }
        project(cluster, ns, &volumes).await;
        let token = cluster.token_kubeconfig(ns, text(pod, "/serviceAccountName")).await.token;
        let account = Cluster::connect(Kubeconfig { token, ..route });

        let fifo = root.path().join("stdout");
        run(Command::new("mkfifo").arg(&fifo)).await.success();
        let stdout = pipe::OpenOptions::new().open_receiver(&fifo).expect("open a named pipe");
        let mut command = account.command("/bin/sh");
        command.args(["-c", r#"exec "$@" >"$0""#]).arg(fifo).arg(binary).args(args);
        let process = Process::spawn(command.env("FITOUT_LISTEN", "127.0.0.1:0"));
        let stdout = Some(BufReader::new(stdout).lines());
        let pod = Self { process, stdout, cluster: cluster.clone(), ns: ns.into(), volumes, account, _root: root };
        // Until the process has opened the pipe, a read could take that for its end.
        pod.wait_log("\"listening\"").await;
        pod
    }

    /// Brings the files of its volumes up to date, as the kubelet does within a minute or so.
    pub async fn sync_volumes(&self) {
        project(&self.cluster, &self.ns, &self.volumes).await;
    }

    /// Its own cluster, with its ServiceAccount's rights.
    pub fn account(&self) -> &Cluster {
        &self.account
    }

    /// The process, whose log is its standard error.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// Waits for the next line of its standard output. `None` once it has ended.
    pub async fn next_line(&mut self) -> Option<String> {
        let line = tokio::time::timeout(TIMEOUT, self.stdout.as_mut()?.next_line()).await;
        line.unwrap_or_else(|_| panic!("waited {TIMEOUT:?} for a line from the pod")).expect("the pod prints text")
    }

    /// Closes the reading end of its standard output.
    pub fn close_stdout(&mut self) {
        self.stdout = None;
    }

    /// Waits for a line of its standard error that contains `text`, and returns it.
    pub async fn wait_log(&self, text: &str) -> String {
        let mut wait = Wait::new(format!("the pod to log {text:?}"));
        loop {
            let ended = self.process.exit_status();
            if let Some(line) = self.process.logs().lines().find(|line| line.contains(text)) {
                return line.to_owned();
            }
            assert!(ended.is_none(), "the pod ended ({ended:?}) without logging {text:?}");
            wait.again("no such line").await;
        }
    }

    /// The body of a path such as `/readyz`, or `None` unless the status is 200.
    pub async fn http_get(&self, path: &str) -> Option<String> {
        let line: Value = serde_json::from_str(&self.wait_log("\"listening\"").await).expect("the pod logs JSON");
        let get = async {
            let (mut stream, mut answer) = (TcpStream::connect(text(&line, "/address")).await?, String::new());
            stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await?;
            stream.read_to_string(&mut answer).await.map(|_| answer)
        };
        let answer = tokio::time::timeout(TIMEOUT, get).await.unwrap_or_else(|elapsed| Err(elapsed.into()));
        let answer = answer.unwrap_or_else(|error| panic!("cannot get {path} from the pod: {error}"));
        let (head, body) = answer.split_once("\r\n\r\n")?;
        (head.split(' ').nth(1) == Some("200")).then(|| body.into())
    }

    /// Waits until the sum of the samples of `name` with all these labels passes `check`, and returns it.
    pub async fn wait_metric(&self, name: &str, labels: &[(&str, &str)], check: impl Fn(f64) -> bool) -> f64 {
        let mut wait = Wait::new(format!("the pod's metric {name} {labels:?} to pass the test's check"));
        loop {
            match self.http_get("/metrics").await.and_then(|metrics| sample(&metrics, name, labels)) {
                Some(value) if check(value) => return value,
                seen => wait.again(format!("{seen:?}")).await,
            }
        }
    }
}

async fn project(cluster: &Cluster, ns: &str, volumes: &[(PathBuf, String)]) {
    for (folder, name) in volumes {
        fs::create_dir_all(folder).expect("create a volume's folder");
        let secret = cluster.wait_exists("Secret", ns, name).await;
        let keys: Vec<String> = secret["data"].as_object().into_iter().flat_map(|data| data.keys().cloned()).collect();
        for key in keys {
            // No reader may see half a file.
            let draft = folder.join("..draft");
            fs::write(&draft, cluster.secret_value(ns, name, &key).await).expect("write a volume's file");
            fs::rename(draft, folder.join(key)).expect("put a volume's file in place");
        }
    }
}
