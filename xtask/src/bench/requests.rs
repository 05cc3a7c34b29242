//! The requests that API servers have answered, by their own count, so that every contender is counted alike.

use std::ops::{Add, Sub};

use anyhow::Result;
use fitout_testkit::Cluster;

/// What an API server asks of itself for each Service and to stay alive. A path that is no resource has an empty name.
const HOUSEKEEPING: [&str; 4] = ["", "ipaddresses", "leases", "servicecidrs"];

/// Watches are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Requests {
    pub reads: f64,
    pub writes: f64,
    /// Those of the reads that get one namespace, as the probe of a target's reachability does.
    pub probes: f64,
}

impl Requests {
    pub async fn answered_by(cluster: &Cluster) -> Result<Self> {
        Ok(Self::parse(&cluster.get_path("/metrics").await?))
    }

    fn parse(metrics: &str) -> Self {
        let mut sum = Self::default();
        for line in metrics.lines().filter(|line| line.starts_with("apiserver_request_total{")) {
            let label = |name| line.split_once(&format!(",{name}=\"")).and_then(|(_, rest)| rest.split('"').next());
            let count: f64 = line.rsplit(' ').next().and_then(|count| count.parse().ok()).unwrap_or(f64::NAN);
            match (label("verb").unwrap_or_default(), label("resource").unwrap_or_default()) {
                (_, resource) if HOUSEKEEPING.contains(&resource) => {}
                // An API server lists its Services every three minutes, to repair their ports.
                ("WATCH", _) | ("LIST", "services") => {}
                // Only the harness reads a status by itself.
                ("GET", "managedresources" | "manifestworks") if label("subresource") == Some("status") => {}
                ("GET", "namespaces") => sum = sum + Self { reads: count, writes: 0.0, probes: count },
                ("GET" | "LIST", _) => sum.reads += count,
                _ => sum.writes += count,
            }
        }
        sum
    }
}

impl Add for Requests {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { reads: self.reads + other.reads, writes: self.writes + other.writes, probes: self.probes + other.probes }
    }
}

impl Sub for Requests {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { reads: self.reads - other.reads, writes: self.writes - other.writes, probes: self.probes - other.probes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn watches_and_the_servers_own_requests_are_left_out() {
        let metrics = r#"
apiserver_request_total{code="201",resource="services",scope="resource",subresource="",verb="APPLY",version="v1"} 4
apiserver_request_total{code="200",resource="widgets",scope="resource",subresource="status",verb="PUT",version="v1"} 1
apiserver_request_total{code="404",resource="secrets",scope="resource",subresource="",verb="GET",version="v1"} 2
apiserver_request_total{code="200",resource="secrets",scope="cluster",subresource="",verb="WATCH",version="v1"} 100
apiserver_request_total{code="201",resource="ipaddresses",scope="resource",subresource="",verb="POST",version="v1"} 100
apiserver_request_total{code="200",resource="",scope="",subresource="/version",verb="GET",version=""} 100
apiserver_request_total{code="200",resource="namespaces",scope="resource",subresource="",verb="GET",version="v1"} 1
etcd_requests_total{operation="get",resource="secrets"} 100"#;
        assert_eq!(Requests::parse(metrics), Requests { reads: 3.0, writes: 5.0, probes: 1.0 });
    }
}
