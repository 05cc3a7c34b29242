//! A reverse proxy that records requests and injects faults.

mod record;
mod rules;
mod server;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use tokio::task::JoinHandle;

use crate::tls::Identity;
use crate::wait::Wait;
use crate::{Cluster, Kubeconfig, Port, background};
pub use record::{Mark, Request};
pub use rules::{Rule, RuleBuilder};
use server::Server;

/// A TLS reverse proxy on loopback in front of a cluster. It speaks HTTP/2 and HTTP/1.1 and passes credentials on.
///
/// ```no_run
/// # async fn example(east: &fitout_testkit::Cluster) {
/// let proxy = fitout_testkit::Proxy::start(east).await;
/// let rule = proxy.when(|request| request.is_write() && request.path.contains("/secrets/")).times(2).fail(500);
/// rule.wait_hits(2).await;
/// # }
/// ```
pub struct Proxy {
    /// With the proxy's own CA. `None` in front of an outside service.
    cluster: Option<(Cluster, String)>,
    port: Port,
    server: Arc<Server>,
    accepting: Mutex<Option<JoinHandle<()>>>,
}

impl Proxy {
    /// Starts a proxy for `upstream`. It stops on drop.
    pub async fn start(upstream: &Cluster) -> Self {
        let identity = Identity::new("proxy");
        let Kubeconfig { server, ca, .. } = upstream.kubeconfig();
        Self::listen(Server::new(server, Some((&ca, identity.acceptor()))), Some((upstream.clone(), identity.ca)))
    }

    /// Starts a proxy without TLS for an outside service at `http://HOST:PORT`. Clients use [`url`](Self::url).
    pub fn for_service(origin: &str) -> Self {
        Self::listen(Server::new(origin.trim_end_matches('/').into(), None), None)
    }

    fn listen(server: Server, cluster: Option<(Cluster, String)>) -> Self {
        let proxy = Self { cluster, port: Port::reserve(), server: Arc::new(server), accepting: Mutex::default() };
        proxy.resume();
        proxy
    }

    /// Its own address.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.cluster.is_some() { "https" } else { "http" }, self.port.address())
    }

    /// The cluster behind it, reached directly.
    pub fn upstream(&self) -> &Cluster {
        &self.cluster().0
    }

    /// The upstream handle's credentials, sent through the proxy. For others, see [`Kubeconfig::via`].
    pub fn kubeconfig(&self) -> Kubeconfig {
        let (upstream, ca) = self.cluster();
        Kubeconfig { server: self.url(), ca: ca.clone(), ..upstream.kubeconfig() }
    }

    fn cluster(&self) -> &(Cluster, String) {
        self.cluster.as_ref().expect("this proxy is for a service, not a cluster")
    }

    /// Whether it has passed on a request, other than a watch, that is not answered yet.
    pub(crate) fn is_busy(&self) -> bool {
        self.server.unanswered.load(Ordering::SeqCst) > 0
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.requests_since(Mark(0))
    }

    /// The present point in the record.
    pub fn mark(&self) -> Mark {
        Mark(self.server.requests.lock().len())
    }

    /// The requests that arrived after `mark`.
    pub fn requests_since(&self, mark: Mark) -> Vec<Request> {
        self.server.requests.lock()[mark.0..].to_vec()
    }

    /// The [writes](Request::is_write) that arrived after `mark`, but for those to Leases.
    pub fn writes_since(&self, mark: Mark) -> Vec<Request> {
        self.requests_since(mark).into_iter().filter(|request| request.is_write() && !request.is_lease()).collect()
    }

    /// Panics, and lists them, if there are [`writes_since`](Self::writes_since) `mark`.
    #[track_caller]
    pub fn assert_no_writes_since(&self, mark: Mark) {
        let writes = self.writes_since(mark);
        assert!(writes.is_empty(), "expected no write, but saw {writes:#?}");
    }

    /// Waits for a request after `mark` that passes `check`, and returns it.
    pub async fn wait_request(&self, mark: Mark, check: impl Fn(&Request) -> bool) -> Request {
        let mut wait = Wait::new("a request that passes the test's check");
        loop {
            let requests = self.requests_since(mark);
            match requests.iter().find(|request| check(request)) {
                Some(request) => return request.clone(),
                None => wait.again(format!("{:#?}", &requests[requests.len().saturating_sub(30)..])).await,
            }
        }
    }

    /// How many connections are open. While it hangs, it does not notice one being closed.
    pub fn open_connections(&self) -> usize {
        self.server.connections.load(Ordering::SeqCst)
    }

    /// Begins a rule for the requests that pass `check`. Of several that match, the oldest counts.
    pub fn when(&self, check: impl Fn(&Request) -> bool + Send + Sync + 'static) -> RuleBuilder<'_> {
        RuleBuilder::new(&self.server.rules, Box::new(check))
    }

    /// Accepts connections but says nothing on any, old or new, not even to a ping, until [`resume`](Self::resume).
    pub fn hang(&self) {
        self.server.hanging.send_replace(true);
    }

    /// Closes every open connection. New ones are served.
    pub fn cut(&self) {
        self.server.cut();
    }

    /// Closes every connection and refuses new ones, until [`resume`](Self::resume).
    pub async fn refuse(&self) {
        let accepting = self.accepting.lock().take();
        if let Some(task) = accepting {
            task.abort();
            // It ends, as cancelled, once its listener is closed.
            let _ = task.await;
        }
        self.cut();
    }

    /// Undoes [`hang`](Self::hang) and [`refuse`](Self::refuse).
    pub fn resume(&self) {
        self.server.hanging.send_replace(false);
        self.accepting.lock().get_or_insert_with(|| background::spawn(self.server.clone().accept(self.port.listen())));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some(task) = self.accepting.get_mut() {
            task.abort();
        }
        self.cut();
    }
}
