//! Containers that go with their test.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use fitout_testkit::{Value, eventually};
use testcontainers::core::logs::LogFrame;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, ContainerRequest, GenericImage, ImageExt};

use crate::{TIMEOUT, settings};

/// By this, `cargo xtask e2e` finds what an interrupted run left.
const LABEL: &str = "fitout.dev/e2e";

/// Whose network a container has.
#[derive(Clone)]
pub enum Place {
    /// This machine's, where the testkit's control planes listen.
    Loopback,
    /// One of its own, which kind's nodes and pods can reach.
    Network,
    /// That of the kind node with this name and address, from which its pods can be reached.
    Node(String, IpAddr),
}

impl Place {
    /// What a server there binds.
    pub(crate) fn interface(&self) -> Ipv4Addr {
        if matches!(self, Self::Loopback) { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED }
    }
}

/// An image that is in the engine, with its entry point replaced by `program` if there is one.
pub fn request(image: &str, program: Option<&str>) -> ContainerRequest<GenericImage> {
    let (name, tag) = settings::name_and_tag(image);
    let image = GenericImage::new(name, tag);
    program.into_iter().fold(image, GenericImage::with_entrypoint).into()
}

/// It has only the capabilities that were asked for, and publishes no port. It is removed on drop, and its log is
/// printed if the test panics.
pub struct Container {
    inner: ContainerAsync<GenericImage>,
    place: Place,
    log: PathBuf,
}

impl Container {
    pub async fn start(request: ContainerRequest<GenericImage>, place: &Place) -> Self {
        let (network, image) = (settings::get("NETWORK"), request.descriptor());
        let mode = match place {
            Place::Loopback => "host".into(),
            Place::Network => network.clone(),
            Place::Node(name, _) => format!("container:{name}"),
        };
        let (file, log) = log_file(settings::name_and_tag(&image).0);
        let request = request
            .with_label(LABEL, network)
            .with_cap_drop("ALL")
            .with_security_opt("no-new-privileges")
            .with_startup_timeout(TIMEOUT)
            .with_log_consumer(move |frame: &LogFrame| drop((&file).write_all(frame.bytes())))
            .with_host_config_modifier(move |host| {
                (host.network_mode, host.publish_all_ports) = (Some(mode.clone()), Some(false));
            });
        let inner = request.start().await.unwrap_or_else(|error| panic!("cannot start {image}: {error}"));
        Self { inner, place: place.clone(), log }
    }

    /// Where tests, and whatever shares its place, reach it.
    pub async fn ip(&self) -> IpAddr {
        match self.place {
            Place::Loopback => Ipv4Addr::LOCALHOST.into(),
            Place::Network => self.get_bridge_ip_address().await.expect("the container still runs"),
            Place::Node(_, address) => address,
        }
    }

    /// Its standard output so far.
    pub async fn output(&self) -> String {
        String::from_utf8_lossy(&self.stdout_to_vec().await.expect("read a container's log")).into_owned()
    }

    /// Waits for a line of JSON on its standard output that passes `check`.
    pub async fn wait_json(&self, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        eventually(what, async || {
            let output = self.output().await;
            let found = output.lines().filter_map(|line| serde_json::from_str(line).ok()).find(&check);
            found.ok_or(output)
        })
        .await
    }
}

impl Deref for Container {
    type Target = ContainerAsync<GenericImage>;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- {} ---\n{}", self.log.display(), std::fs::read_to_string(&self.log).unwrap_or_default());
        } else {
            let _ = std::fs::remove_file(&self.log);
        }
    }
}

fn log_file(image: &str) -> (std::fs::File, PathBuf) {
    let (folder, name) = (settings::get("LOGS"), Path::new(image).file_name().unwrap_or_default().display());
    std::fs::create_dir_all(&folder).unwrap_or_else(|error| panic!("cannot create {folder}: {error}"));
    let file = tempfile::Builder::new().prefix(&format!("{name}-")).suffix(".log").tempfile_in(folder);
    file.expect("create a log file").keep().expect("keep a log file")
}
