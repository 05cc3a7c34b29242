//! `fitout ui`, for as long as this value lives.

use anyhow::Result;
use fitout_testkit::{Cluster, Process, eventually};

use crate::cargo::Binaries;

pub struct Page {
    pub url: String,
    pub process: Process,
}

impl Page {
    pub async fn serve(binaries: &Binaries, hub: &Cluster) -> Result<Self> {
        let process = Process::spawn(hub.command(binaries.path("fitout")?).arg("ui"));
        let address = async || {
            process.assert_running();
            process.logs().lines().find(|line| line.starts_with("http://")).map(String::from)
        };
        let url = eventually("fitout ui to print its address", address).await;
        Ok(Self { url, process })
    }
}
