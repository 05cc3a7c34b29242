//! A small web server that records its requests, can ask for a login, and can go down.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::tls::Identity;
use crate::{Port, background};

/// A request that a chart repository or Git server got.
#[derive(Clone, Debug)]
pub struct WebRequest {
    /// Its method.
    pub method: String,
    /// Its path, without the query.
    pub path: String,
    /// Its query.
    pub query: String,
    /// Its headers, by their names in lower case.
    pub headers: BTreeMap<String, String>,
}

/// An answer that a test makes a server give.
#[derive(Clone, Debug)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Bytes,
}

impl Reply {
    /// A success with this body.
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into().into(), ..Self::status(200) }
    }

    /// This status, with no body.
    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Bytes::new() }
    }

    /// A redirect.
    pub fn redirect(to: &str) -> Self {
        Self::status(302).header("location", to)
    }

    /// Adds a header. `status` sets the status, as in CGI.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        match value.split(' ').next().filter(|_| name.eq_ignore_ascii_case("status")) {
            Some(status) => self.status = status.parse().expect("a status"),
            None => self.headers.push((name.into(), value.into())),
        }
        self
    }
}

type Handler = Box<dyn Fn(&WebRequest, &[u8]) -> Reply + Send + Sync>;

pub(super) struct Web {
    pub(super) url: String,
    pub(super) ca: String,
    pub(super) state: Arc<State>,
    _port: Port,
}

pub(super) struct State {
    handler: Handler,
    /// These come before the login and the handler.
    pub(super) replies: Mutex<BTreeMap<String, Reply>>,
    pub(super) login: Mutex<Option<(String, String)>>,
    pub(super) requests: Mutex<Vec<WebRequest>>,
    pub(super) is_down: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scheme {
    Https,
    Http,
}

impl Web {
    pub(super) fn start(scheme: Scheme, handler: impl Fn(&WebRequest, &[u8]) -> Reply + Send + Sync + 'static) -> Self {
        let (identity, port) = (Identity::new("web"), Port::reserve());
        let (replies, login, requests, is_down) = Default::default();
        let state = Arc::new(State { handler: Box::new(handler), replies, login, requests, is_down });
        let tls = (scheme == Scheme::Https).then(|| identity.acceptor());
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, port.address());
        background::spawn(accept(port.listen(), tls, Arc::downgrade(&state)));
        Self { url, ca: identity.ca, state, _port: port }
    }

    pub(super) fn secret(&self, name: &str) -> Value {
        let mut data = json!({"ca.crt": self.ca});
        if let Some((user, password)) = &*self.state.login.lock() {
            (data["username"], data["password"]) = (json!(user), json!(password));
        }
        super::secret(name, data)
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, state: Weak<State>) {
    while let Ok((stream, _)) = listener.accept().await {
        let (Some(state), tls) = (state.upgrade(), tls.clone()) else { return };
        if !state.is_down.load(Ordering::SeqCst) {
            tokio::spawn(async move {
                match tls {
                    Some(tls) => serve(tls.accept(stream).await.ok()?, state).await,
                    None => serve(stream, state).await,
                }
            });
        }
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, state: Arc<State>) -> Option<()> {
    let service = service_fn(|request| answer(request, state.clone()));
    auto::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await.ok()
}

async fn answer(request: http::Request<Incoming>, state: Arc<State>) -> http::Result<http::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
    let headers = head.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap_or("").into()));
    let request = WebRequest {
        method: head.method.to_string(),
        path: head.uri.path().into(),
        query: head.uri.query().unwrap_or_default().into(),
        headers: headers.collect(),
    };
    let reply = tokio::task::spawn_blocking(move || state.reply(&request, &body)).await;
    let Reply { status, headers, body } = reply.unwrap_or_else(|_| Reply::status(500));
    let response = http::Response::builder().status(status);
    headers.into_iter().fold(response, |response, (name, value)| response.header(name, value)).body(body.into())
}

impl State {
    fn reply(&self, request: &WebRequest, body: &[u8]) -> Reply {
        self.requests.lock().push(request.clone());
        if let Some(reply) = self.replies.lock().get(&request.path) {
            return reply.clone();
        }
        let header = |(user, password)| format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
        let login = self.login.lock().clone().map(header);
        if login.is_some() && login.as_ref() != request.headers.get("authorization") {
            return Reply::status(401).header("www-authenticate", "Basic realm=\"test\"");
        }
        (self.handler)(request, body)
    }
}
