//! An OTLP receiver that keeps the bytes. Protobuf holds strings as they are, so they can be searched for a secret.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::wait::Wait;
use crate::{Port, background};

pub(super) struct Spans {
    pub(super) endpoint: String,
    received: Arc<Mutex<Vec<u8>>>,
    taken: AtomicUsize,
    _server: AbortOnDropHandle<()>,
}

impl Spans {
    pub(super) fn receive() -> Self {
        let (port, received) = (Port::reserve(), Arc::<Mutex<Vec<u8>>>::default());
        let (endpoint, listener, kept) = (format!("http://{}", port.address()), port.listen(), received.clone());
        let server = background::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let kept = kept.clone();
                let keep = service_fn(move |request: http::Request<Incoming>| {
                    let kept = kept.clone();
                    async move {
                        let body = request.into_body().collect().await?.to_bytes();
                        kept.lock().extend(body);
                        Ok::<_, hyper::Error>(http::Response::new(Empty::<Bytes>::new()))
                    }
                });
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), keep));
            }
        });
        Self { endpoint, received, taken: AtomicUsize::new(0), _server: AbortOnDropHandle::new(server) }
    }

    /// Without this, a search of the spans could pass because there were none.
    pub(super) async fn wait_for_any(&self) {
        let mut wait = Wait::new("the controller to export a span");
        while self.taken.load(SeqCst) + self.received.lock().len() == 0 {
            wait.again("none").await;
        }
    }

    /// What has come since the last call.
    pub(super) fn take(&self) -> String {
        let bytes = std::mem::take(&mut *self.received.lock());
        self.taken.fetch_add(bytes.len(), SeqCst);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
