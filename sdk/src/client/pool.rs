//! The connections to one API server: one, and more only while its streams would not do.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use http::Request;
use hyper_util::{
    client::legacy::{
        self, ResponseFuture,
        connect::{Connect, capture_connection},
    },
    rt::{TokioExecutor, TokioTimer},
};
use kube::client::Body;
use parking_lot::Mutex;

pub(super) const PING_INTERVAL: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(15);
/// An API server allows 100 streams on a connection and queues the rest, so watches must leave room.
const WATCHES_PER_CONNECTION: usize = 64;
const STREAMS_PER_CONNECTION: usize = 96;
/// Requests that hang, as behind a webhook, must leave a way for others. Past this many connections they queue.
const MOST_FOR_REQUESTS: usize = 4;
/// How long requests wait for the handshake that another has begun.
const HANDSHAKE: Duration = Duration::from_secs(3);

type Client = Box<dyn Fn(Request<Body>) -> ResponseFuture + Send + Sync>;

pub(super) struct Pool {
    connect: Box<dyn Fn() -> Client + Send + Sync>,
    /// Each stream holds a reference to its connection.
    connections: Mutex<Vec<Arc<Pooled>>>,
}

struct Pooled {
    client: Client,
    /// Each watch holds a reference.
    watches: Arc<()>,
    dialling: tokio::sync::Mutex<()>,
    is_http1: AtomicBool,
}

/// A place on a connection, until it is dropped.
pub(super) struct Place {
    connection: Arc<Pooled>,
    _watch: Option<Arc<()>>,
}

impl Pool {
    pub(super) fn new(connector: impl Connect + Clone + Send + Sync + 'static) -> Self {
        let connect = move || -> Client {
            let client = legacy::Client::builder(TokioExecutor::new())
                .timer(TokioTimer::new())
                .pool_idle_timeout(None)
                .http2_keep_alive_interval(PING_INTERVAL)
                .http2_keep_alive_timeout(PING_TIMEOUT)
                .http2_keep_alive_while_idle(true)
                .build(connector.clone());
            Box::new(move |request| client.request(request))
        };
        Self { connect: Box::new(connect), connections: Mutex::default() }
    }

    pub(super) fn pick(&self, for_watch: bool) -> Place {
        let streams = |connection: &Arc<Pooled>| Arc::strong_count(connection) - 1;
        let watches = |connection: &Arc<Pooled>| Arc::strong_count(&connection.watches) - 1;
        let mut connections = self.connections.lock();
        while connections.len() > 1 && connections.last().is_some_and(|last| streams(last) == 0) {
            connections.pop();
        }
        let usable = || connections.iter().filter(|it| !for_watch || watches(it) < WATCHES_PER_CONNECTION);
        let with_room = usable().find(|it| streams(it) < STREAMS_PER_CONNECTION);
        let least_full = || usable().min_by_key(|it| streams(it)).filter(|_| connections.len() >= MOST_FOR_REQUESTS);
        let connection = with_room.or_else(least_full).cloned().unwrap_or_else(|| {
            let (watches, dialling, is_http1) = Default::default();
            let opened = Arc::new(Pooled { client: (self.connect)(), watches, dialling, is_http1 });
            connections.push(opened.clone());
            opened
        });
        Place { _watch: for_watch.then(|| connection.watches.clone()), connection }
    }
}

impl Place {
    /// hyper dials for each request until a handshake has shown that the server speaks HTTP/2. So they take turns until
    /// they have a connection, which takes no time once there is one.
    pub(super) async fn send(&self, mut request: Request<Body>) -> <ResponseFuture as Future>::Output {
        let Pooled { client, dialling, is_http1, .. } = &*self.connection;
        if is_http1.load(Relaxed) {
            return client(request).await;
        }
        let turn = tokio::time::timeout(HANDSHAKE, dialling.lock()).await;
        let mut captured = capture_connection(&mut request);
        let mut response = client(request);
        let connected = async {
            let connection = captured.wait_for_connection_metadata().await;
            is_http1.store(connection.as_ref().is_some_and(|it| !it.is_negotiated_h2()), Relaxed);
        };
        tokio::select! {
            biased;
            answer = &mut response => return answer,
            () = connected => drop(turn),
        }
        response.await
    }
}
