//! How many watches list one kind on one API server at once, through however many registrations.
//!
//! A server may read every object of the kind to answer a list by label. If all its watches list together, as after an
//! overload, it answers none in time, and they all come again. Each registration has a connection and a
//! [`Throttle`](super::throttle::Throttle) of its own, so neither bounds that.

use std::sync::{Arc, LazyLock};

use serde_json::json;
use tokio::sync::Semaphore;

use super::{
    resource::Resource,
    server::{ApiServer, Endpoint},
};
use crate::model::{digest::Digest, while_used::WhileUsed};

const AT_ONCE: usize = 4;

/// Lists that hang hold up only their like: not another kind, another way to the cluster, or another cluster behind
/// the same gateway.
#[derive(PartialEq, Eq, Hash)]
struct Collection {
    route: Digest,
    identity: Option<String>,
    resource: Arc<Resource>,
}

/// The turns at listing this kind on this server, which are given out in the order of asking.
pub(super) fn of(server: &ApiServer, resource: &Arc<Resource>) -> Arc<Semaphore> {
    static TURNS: LazyLock<WhileUsed<Collection, Semaphore>> = LazyLock::new(WhileUsed::default);
    let Endpoint { server: url, tls_server_name, proxy_url, .. } = &server.endpoint;
    let (route, identity) = (Digest::of([&json!([url, tls_server_name, proxy_url])]), server.identity.lock().clone());
    TURNS.get_or_start(Collection { route, identity, resource: resource.clone() }, || Semaphore::new(AT_ONCE))
}
