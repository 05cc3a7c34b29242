//! The controllers' images, run as their charts say, against control planes with no nodes. Nothing needs a privilege.

mod agent;
mod images;
mod pod;
mod servers;

use fitout_testkit::{Cluster, use_timeout};

async fn hub() -> &'static Cluster {
    use_timeout(fitout_e2e::TIMEOUT);
    fitout_testkit::hub().await
}
