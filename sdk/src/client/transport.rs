//! What every request to a cluster passes through: the leader gate, time-outs, metrics and spans.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use http::{Request, Response};
use http_body_util::BodyExt;
use kube::{Config, client::Body};
use serde::de::DeserializeOwned;
use serde_json::Value;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, field::Empty};

use super::{
    connection::{self, Answer, Connection, Stream},
    gate::{LeaderGate, Ungated},
    request::{ApiRequest, Warnings, decode_object, is_write, refusal, undecodable},
    throttle::{Throttle, Unthrottled},
};
use crate::{
    model::{
        error::{Error, Result},
        reason::Reason,
    },
    telemetry::metrics::METRICS,
};

const TIMEOUT: Duration = Duration::from_secs(60);
/// A request slower than this has the cluster probed, so that a hang is found long before `TIMEOUT`.
const SLOW: Duration = Duration::from_secs(3);
const RESENDS: u32 = 10;
/// How long a request waits in all for a server that is busy. Past that the caller gets the answer, with its delay.
const MOST_THROTTLED: Duration = Duration::from_secs(30);

pub(crate) struct Transport {
    connection: Connection,
    pub(crate) default_namespace: String,
    gate: LeaderGate,
    closed: CancellationToken,
    cause: OnceLock<Error>,
    /// Notified when the cluster may be down.
    pub(crate) suspect: Notify,
    pub(crate) throttle: Throttle,
}

impl Transport {
    pub(super) async fn open(config: Config, gate: LeaderGate) -> Result<Arc<Self>> {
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
            throttle: Throttle::default(),
        }))
    }

    /// Fails every request, in flight or to come, with this error.
    pub(crate) fn close(&self, cause: Error) {
        self.cause.get_or_init(|| cause);
        self.closed.cancel();
    }

    pub(super) async fn closed(&self) -> Error {
        self.closed.cancelled().await;
        self.cause.get().cloned().unwrap_or_else(timed_out)
    }

    /// Sends a request as `user`, if one is given, and returns the object that it is answered with.
    pub(crate) async fn call(&self, request: ApiRequest, user: Option<&str>) -> Result<Value> {
        decode_object(&self.fetch(request, user).await?)
    }

    /// Like [`call`](Self::call), for an answer that has a type.
    pub(crate) async fn call_for<T: DeserializeOwned>(&self, request: ApiRequest) -> Result<T> {
        serde_json::from_slice(&self.fetch(request, None).await?).map_err(undecodable)
    }

    /// The body of a successful answer.
    pub(crate) async fn fetch(&self, request: ApiRequest, user: Option<&str>) -> Result<bytes::Bytes> {
        self.in_time(async { Ok(self.succeed(request, user).await?.collect().await?.to_bytes()) }).await
    }

    /// Like [`fetch`](Self::fetch), but it gives up on an answer of more than `limit` bytes.
    pub(crate) async fn fetch_at_most(
        &self,
        limit: usize,
        request: ApiRequest,
        user: Option<&str>,
    ) -> Result<bytes::Bytes> {
        let too_long = || Error::stalled(Reason::LIMIT_EXCEEDED, format!("the answer is over {} MiB", limit >> 20));
        self.in_time(async {
            let body = http_body_util::Limited::new(self.succeed(request, user).await?, limit).collect().await;
            Ok(body.map_err(|error| error.downcast::<Error>().map_or_else(|_| too_long(), |error| *error))?.to_bytes())
        })
        .await
    }

    /// The body of a successful answer, as it arrives.
    pub(crate) async fn stream(&self, request: ApiRequest) -> Result<Stream> {
        self.in_time(self.succeed(request, None)).await
    }

    /// The answer, whatever its status.
    pub(crate) async fn exchange(&self, request: Request<Body>, user: Option<&str>) -> Result<Answer> {
        self.in_time(self.send(request, user)).await
    }

    async fn succeed(&self, request: ApiRequest, user: Option<&str>) -> Result<Stream> {
        let warnings = request.extensions().get::<Warnings>().cloned();
        let (head, body) = self.send(request.map(Body::from), user).await?.into_parts();
        warnings.iter().for_each(|warnings| warnings.receive(&head));
        if head.status.is_success() {
            return Ok(body);
        }
        Err(refusal(&head, &body.collect().await?.to_bytes()))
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

    /// A request refused with GOAWAY, as when the server retires a connection, or with `Retry-After`, is retried.
    async fn send(&self, mut request: Request<Body>, user: Option<&str>) -> Result<Answer> {
        let mut throttled = Duration::ZERO;
        for _ in 0..RESENDS {
            let (head, body) = request.into_parts();
            let spare = body.try_clone().map(|body| Request::from_parts(head.clone(), body));
            let sent = self.send_in_turn(Request::from_parts(head, body), user).await?;
            match (sent, spare) {
                (Err(error), Some(spare)) if connection::went_unread(&error) => request = spare,
                (Ok(answer), Some(spare))
                    if let Some(delay) = asked_delay(&answer)
                        && throttled + delay <= MOST_THROTTLED =>
                {
                    drop(answer);
                    tracing::debug!(seconds = delay.as_secs(), "the API server is busy, so a request waits");
                    tokio::time::sleep(delay).await;
                    (request, throttled) = (spare, throttled + delay);
                }
                (sent, _) => return Ok(sent?),
            }
        }
        Ok(self.send_in_turn(request, user).await??)
    }

    /// The lease and the probe must not wait behind the work that has made the server busy.
    async fn send_in_turn(&self, request: Request<Body>, user: Option<&str>) -> Result<kube::Result<Answer>> {
        let marks = request.extensions();
        let passes = marks.get::<Ungated>().is_some() || marks.get::<Unthrottled>().is_some();
        let sending = Box::pin(self.send_once(request, user));
        if passes {
            return sending.await;
        }
        self.throttle.run(sending, |sent| matches!(sent, Ok(Ok(answer)) if answer.status() == 429)).await
    }

    /// The outer error is ours, and the inner the connection's.
    async fn send_once(&self, mut request: Request<Body>, user: Option<&str>) -> Result<kube::Result<Answer>> {
        if is_write(&request) && request.extensions().get::<Ungated>().is_none() && !self.gate.is_open() {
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
        if status == Some(http::StatusCode::UNAUTHORIZED) {
            self.suspect.notify_one();
        }
        if status == Some(http::StatusCode::TOO_MANY_REQUESTS) {
            self.throttle.note_refusal();
        }
        let code = status.as_ref().map_or("none", http::StatusCode::as_str);
        METRICS.api_requests.with_label_values(&[verb, code]).inc();
        Ok(response)
    }
}

/// Not for a 504, whose `Retry-After` comes with a watch that has to list again instead.
fn asked_delay(answer: &Answer) -> Option<Duration> {
    let seconds: u32 = answer.headers().get(http::header::RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    matches!(answer.status().as_u16(), 429 | 503).then(|| Duration::from_secs(seconds.into()))
}

const USER_AGENT: &str = concat!("fitout/", env!("CARGO_PKG_VERSION"));

fn timed_out() -> Error {
    Error::retry(Reason::CLUSTER_UNREACHABLE, "no answer from the API server in time")
}
