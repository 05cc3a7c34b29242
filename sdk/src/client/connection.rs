//! One HTTP/2 connection to an API server, with pings, in place of kube's connection per watch.

use std::{sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::{BodyExt, combinators::UnsyncBoxBody};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::{HttpConnector, proxy::Tunnel};
use kube::{
    Config,
    client::{Body, ConfigExt, RustlsTlsError},
};
use tower::{BoxError, ServiceBuilder, ServiceExt, util::BoxCloneSyncService};

use super::{
    pool::{PING_INTERVAL, Pool},
    proxy,
    server::install_tls_provider,
    token_file::TokenFile,
};
use crate::model::{
    error::{Error, Result},
    reason::Reason,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) type Stream = UnsyncBoxBody<bytes::Bytes, kube::Error>;
pub(crate) type Answer = Response<Stream>;

/// Unlike a kube client, it has no queue and no task of its own, which count with hundreds of clusters.
pub(super) struct Connection(BoxCloneSyncService<Request<Body>, Answer, BoxError>);

impl Connection {
    pub(super) async fn send(&self, request: Request<Body>) -> kube::Result<Answer> {
        let as_kube = |error: BoxError| error.downcast().map_or_else(kube::Error::Service, |error| *error);
        self.0.clone().oneshot(request).await.map_err(as_kube)
    }
}

/// It neither retries nor logs. This blocks while a credential plugin runs.
pub(super) fn open(config: &Config) -> Result<Connection> {
    // kube's errors here quote the credentials or a plugin's output.
    let unusable = |what: &str| Error::stalled(Reason::INVALID_KUBECONFIG, what);
    install_tls_provider();
    let mut config = config.clone();
    let token_file = match config.auth_info.token_file.take().map(|path| TokenFile::open(&path)) {
        Some(None) if config.auth_info.token.is_none() => return Err(unusable("its tokenFile cannot be read")),
        file => file.flatten().map(Arc::new),
    };
    let auth = config.auth_layer().map_err(|_| match &config.auth_info.exec {
        Some(_) => Error::retry(Reason::CLUSTER_UNREACHABLE, "its credential plugin failed. Run it by hand to see why"),
        None => unusable("its user's credentials cannot be read"),
    })?;
    let mut tls = config.rustls_client_config().map_err(|error| unusable(tls_fault(&error)))?;
    // A connection lasts, so a cache of sessions would only take memory.
    tls.resumption = rustls::client::Resumption::disabled();
    let headers = config.extra_headers_layer().map_err(|_| unusable("its user to impersonate is malformed"))?;

    let mut https = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    if let Some(name) = &config.tls_server_name {
        let name = name.clone().try_into().map_err(|_| unusable("its tls-server-name is no host name"))?;
        https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let https = https.enable_all_versions();
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(PING_INTERVAL));
    let pool = match &proxy::choose(&config).map_err(unusable)? {
        None => Pool::new(https.wrap_connector(tcp)),
        Some(proxy) if proxy.scheme_str() == Some("http") => Pool::new(https.wrap_connector(tunnel(proxy, tcp))),
        Some(_) => return Err(unusable("only http:// proxies are supported")),
    };

    let pool = Arc::new(pool);
    let send = tower::service_fn(move |mut request: Request<Body>| {
        if let Some(file) = &token_file {
            request.headers_mut().insert(http::header::AUTHORIZATION, file.header());
        }
        let place = pool.pick(is_watch(request.uri()));
        async move {
            let response = place.send(request).await?;
            Ok::<_, BoxError>(response.map(|body| {
                let body = body.map_err(move |error| {
                    let _counted_until_the_body_is_dropped = &place;
                    kube::Error::HyperError(error)
                });
                body.boxed_unsync()
            }))
        }
    });
    let service = ServiceBuilder::new().layer(config.base_uri_layer()).option_layer(auth).layer(headers).service(send);
    Ok(Connection(BoxCloneSyncService::new(service)))
}

fn tls_fault(error: &kube::Error) -> &'static str {
    match error {
        // rustls has no variant for it, and only passes on its parser's name.
        kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(cause))
            if format!("{cause:?}").contains("UnsupportedCertVersion") =>
        {
            "its client certificate is X.509 version 1, and only version 3 is supported. Issue it again with an \
             extension, such as extendedKeyUsage=clientAuth"
        }
        kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(rustls::Error::InconsistentKeys(_))) => {
            "its client key is not the key of its client certificate"
        }
        kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(rustls::Error::InvalidCertificate(_))) => {
            "its client certificate is malformed, or has a critical extension that is not supported"
        }
        kube::Error::RustlsTls(RustlsTlsError::InvalidPrivateKey(_)) => {
            "its client key is none of RSA with 2048 to 4096 bits, ECDSA with P-256 or P-384, and Ed25519"
        }
        kube::Error::RustlsTls(RustlsTlsError::AddRootCertificate(_)) => {
            "its CA is no X.509 certificate, or it has none and the system's cannot be loaded"
        }
        _ => "its client certificate or key is missing, encrypted or not valid PEM",
    }
}

pub(super) fn is_watch(uri: &Uri) -> bool {
    uri.query().is_some_and(|query| query.split('&').any(|pair| pair == "watch=true"))
}

/// Whether the server is known not to have acted on the request, so that even a write is safe to send again.
pub(super) fn went_unread(error: &kube::Error) -> bool {
    let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.any(|cause| {
        cause.downcast_ref::<h2::Error>().filter(|error| error.is_remote()).is_some_and(|error| match error.reason() {
            // Only the streams past the last one that a GOAWAY names fail with it.
            Some(h2::Reason::NO_ERROR) => error.is_go_away(),
            reason => reason == Some(h2::Reason::REFUSED_STREAM),
        })
    })
}

fn tunnel(proxy: &Uri, tcp: HttpConnector) -> Tunnel<HttpConnector> {
    let tunnel = Tunnel::new(proxy.clone(), tcp);
    let login = proxy.authority().and_then(|authority| authority.as_str().rsplit_once('@')).and_then(|(login, _)| {
        let login: Vec<u8> = percent_encoding::percent_decode_str(login).collect();
        HeaderValue::from_str(&format!("Basic {}", STANDARD.encode(login))).ok()
    });
    match login {
        Some(login) => tunnel.with_auth(login),
        None => tunnel,
    }
}
