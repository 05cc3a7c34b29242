//! What every request to a cluster passes through: the write gate, time-outs, metrics and spans.

use std::{
    future::poll_fn,
    sync::{Arc, OnceLock},
    task::Poll,
    time::{Duration, Instant},
};

use http::{Method, Request, Response};
use http_body_util::BodyExt;
use kube::{Client, Config, client::Body};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, field::Empty};

use super::{
    call::Call,
    connection::{self, Answer, Connection, Stream},
};
use crate::{Error, Reason, Result, metrics::METRICS};

const TIMEOUT: Duration = Duration::from_secs(60);
/// A request slower than this has the cluster probed, so that a hang is found long before `TIMEOUT`.
const SLOW: Duration = Duration::from_secs(3);
const RESENDS: u32 = 8;

/// Until when this process may write. One gate serves the hub and all targets.
#[derive(Clone)]
pub(crate) struct Gate(Arc<Mutex<Option<Instant>>>);

impl Gate {
    pub(crate) fn open() -> Self {
        Self(Arc::default())
    }

    pub(crate) fn shut() -> Self {
        Self(Arc::new(Mutex::new(Some(Instant::now()))))
    }

    pub(crate) fn open_until(&self, deadline: Instant) {
        *self.0.lock() = Some(deadline);
    }

    /// Lets `work` take a step only while the gate is open.
    ///
    /// A process that was frozen may see an answer before it sees that its lease is over, and what it then sends to an
    /// outside service passes no wire.
    pub(crate) async fn while_open<T>(self, work: impl Future<Output = T>) -> T {
        let mut work = Box::pin(work);
        loop {
            let step = poll_fn(|cx| if self.is_open() { work.as_mut().poll(cx).map(Some) } else { Poll::Ready(None) });
            if let Some(outcome) = step.await {
                return outcome;
            }
            // A renewal at the last moment may open it again.
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    fn is_open(&self) -> bool {
        self.0.lock().is_none_or(|deadline| Instant::now() < deadline)
    }
}

/// Marks the requests that keep the lease, on which the gate depends.
#[derive(Clone, Copy)]
pub(super) struct Ungated;

pub(crate) struct Wire {
    connection: Connection,
    default_namespace: String,
    gate: Gate,
    closed: CancellationToken,
    cause: OnceLock<Error>,
    /// Notified when the cluster may be down.
    pub(super) suspect: Notify,
}

impl Wire {
    pub(super) async fn open(config: Config, gate: Gate) -> Result<Arc<Self>> {
        let default_namespace = config.default_namespace.clone();
        let connection = if config.auth_info.exec.is_some() || config.auth_info.auth_provider.is_some() {
            let opening = tokio::task::spawn_blocking(move || connection::open(&config));
            let opened = tokio::time::timeout(TIMEOUT, opening).await.ok().and_then(Result::ok);
            opened
                .ok_or_else(|| Error::retry(Reason::CLUSTER_UNREACHABLE, "its credential plugin did not finish"))??
        } else {
            connection::open(&config)?
        };
        Ok(Arc::new(Self {
            connection,
            default_namespace,
            gate,
            closed: CancellationToken::new(),
            cause: OnceLock::new(),
            suspect: Notify::new(),
        }))
    }

    /// Fails every request, in flight or to come, with this error.
    pub(super) fn close(&self, cause: Error) {
        self.cause.get_or_init(|| cause);
        self.closed.cancel();
    }

    pub(super) async fn closed(&self) -> Error {
        self.closed.cancelled().await;
        self.cause.get().cloned().unwrap_or_else(timed_out)
    }

    /// A kube client over this wire, which acts as `user` if one is given.
    pub(super) fn client(self: &Arc<Self>, user: Option<Arc<str>>) -> Client {
        let wire = self.clone();
        let send = tower::service_fn(move |request| {
            let (wire, user) = (wire.clone(), user.clone());
            async move { wire.in_time(wire.send(request, user.as_deref())).await }
        });
        Client::new(send, &self.default_namespace)
    }

    pub(crate) async fn call(&self, call: Call, user: Option<&str>) -> Result<serde_json::Value> {
        super::call::decode(&self.fetch(call, user).await?)
    }

    /// The body of a successful answer.
    pub(super) async fn fetch(&self, call: Call, user: Option<&str>) -> Result<bytes::Bytes> {
        self.in_time(async { Ok(self.succeed(call, user).await?.collect().await?.to_bytes()) }).await
    }

    /// The body of a successful answer, as it arrives.
    pub(super) async fn stream(&self, call: Call) -> Result<Stream> {
        self.in_time(self.succeed(call, None)).await
    }

    async fn succeed(&self, call: Call, user: Option<&str>) -> Result<Stream> {
        let (head, body) = self.send(call.into_request()?, user).await?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        Err(super::call::failure(&head, &body.collect().await?.to_bytes()))
    }

    async fn in_time<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let overdue = async {
            tokio::time::sleep(SLOW).await;
            self.suspect.notify_one();
            tokio::time::sleep(TIMEOUT - SLOW).await;
        };
        let result = tokio::select! {
            biased;
            cause = self.closed() => return Err(cause),
            result = request => result,
            () = overdue => Err(timed_out()),
        };
        if result.as_ref().is_err_and(|error| error.reason() == Reason::CLUSTER_UNREACHABLE) {
            self.suspect.notify_one();
        }
        result
    }

    /// Sends a request again if the server turned it away unread, as it does when it retires a connection.
    pub(super) async fn send(&self, mut request: Request<Body>, user: Option<&str>) -> Result<Answer> {
        for _ in 0..RESENDS {
            let (head, body) = request.into_parts();
            let spare = body.try_clone().map(|body| Request::from_parts(head.clone(), body));
            let sent = self.send_once(Request::from_parts(head, body), user).await?;
            match (sent, spare) {
                (Err(error), Some(spare)) if connection::went_unread(&error) => request = spare,
                (sent, _) => return Ok(sent?),
            }
        }
        Ok(self.send_once(request, user).await??)
    }

    /// The outer error is ours, and the inner the connection's.
    async fn send_once(&self, mut request: Request<Body>, user: Option<&str>) -> Result<kube::Result<Answer>> {
        let is_dry = request.uri().query().is_some_and(|query| query.split('&').any(|pair| pair == "dryRun=All"));
        let writes = request.method() != Method::GET && !is_dry;
        if writes && request.extensions().get::<Ungated>().is_none() && !self.gate.is_open() {
            return Err(Error::retry(Reason::API_ERROR, "this process may not write: it does not hold the lease"));
        }
        request.headers_mut().insert(http::header::USER_AGENT, http::HeaderValue::from_static(USER_AGENT));
        if let Some(user) = user {
            let unfit = |_| Error::stalled(Reason::INVALID_SPEC, "spec.serviceAccountName is not a valid name");
            request.headers_mut().insert("impersonate-user", user.parse().map_err(unfit)?);
        }
        let method = request.method().clone();
        let verb = if connection::is_watch(request.uri()) { "WATCH" } else { method.as_str() };
        // Requests outside a reconcile, such as watches and the lease, would each be a trace of their own.
        let span = if Span::current().is_none() {
            Span::none()
        } else {
            let path = request.uri().path();
            tracing::info_span!(
                "request",
                otel.name = verb,
                otel.kind = "client",
                url.path = path,
                http.response.status_code = Empty
            )
        };
        let response = self.connection.send(request).instrument(span.clone()).await;
        let status = response.as_ref().map(Response::status).ok();
        span.record("http.response.status_code", status.map(|status| i64::from(status.as_u16())));
        let code = status.as_ref().map_or("none", http::StatusCode::as_str);
        METRICS.api_requests.with_label_values(&[verb, code]).inc();
        Ok(response)
    }
}

const USER_AGENT: &str = concat!("fitout/", env!("CARGO_PKG_VERSION"));

fn timed_out() -> Error {
    Error::retry(Reason::CLUSTER_UNREACHABLE, "no answer from the API server in time")
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use super::*;

    #[tokio::test]
    async fn work_whose_answer_comes_after_the_lease_goes_no_further() {
        let (gate, (answer, answered)) = (Gate::open(), tokio::sync::oneshot::channel());
        let mut work = pin!(gate.clone().while_open(answered));
        assert!(futures::poll!(&mut work).is_pending());
        gate.open_until(Instant::now());
        answer.send("late").unwrap();
        assert!(futures::poll!(&mut work).is_pending());
        gate.open_until(Instant::now() + Duration::from_secs(3_600));
        assert_eq!(work.await, Ok("late"));
    }
}
