//! HTTP to one Vault server, and what its answers mean.

use std::time::Duration;

use fitout_sdk::{Error, Reason, Result, Scrubber, SecretValue, is_cleartext, is_loopback};
use reqwest::{Certificate, Method, RequestBuilder, StatusCode, header::HeaderValue, redirect};
use serde_json::Value;
use url::Url;

use crate::{DENIED, MOUNT_NOT_FOUND, REJECTED, UNREACHABLE, VaultSpec, path::Path};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(15);
/// Vault's own default limit on a request, and so on anything that it stores.
const MAX_ANSWER: usize = 32 << 20;
const MAX_CAUSE: usize = 1_000;

#[derive(Clone, Debug)]
pub(crate) struct Server {
    url: Url,
    http: reqwest::Client,
}

/// Where a token may go without TLS.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum PlainHttp {
    LoopbackOnly,
    Anywhere,
}

impl PlainHttp {
    pub(crate) fn of(spec: &VaultSpec) -> Self {
        if spec.insecure { Self::Anywhere } else { Self::LoopbackOnly }
    }
}

/// An answer other than success.
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    /// Vault's own words, on one line and without the credential that was sent.
    pub(crate) cause: String,
}

/// The body of a success, which is null if there was none, and `None` where nothing is stored.
pub(crate) type Answer = std::result::Result<Option<Value>, Refusal>;

impl Server {
    pub(crate) fn new(url: &str, ca: Option<&[u8]>, plain_http: PlainHttp) -> Result<Self> {
        let url = parse(url)?;
        if plain_http == PlainHttp::LoopbackOnly && is_cleartext(url.as_str()) {
            let message = format!(
                "a token would go to {} over plain HTTP. Use https, or set vault.insecure to true",
                url.as_str().trim_end_matches('/')
            );
            return Err(Error::stalled(Reason::INVALID_SPEC, message));
        }
        fitout_sdk::install_tls_provider();
        // A redirect would carry X-Vault-Token, or a login's body, to wherever it points.
        let mut builder = reqwest::Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(TIMEOUT)
            .user_agent(concat!("fitout/", env!("CARGO_PKG_VERSION")));
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        let unusable = |cause: &str| {
            let message = format!("the CA for Vault {cause}. Give the PEM certificate that signed Vault's own");
            Error::stalled(Reason::INVALID_SPEC, message)
        };
        if let Some(pem) = ca {
            let roots = Certificate::from_pem_bundle(pem).ok().filter(|roots| !roots.is_empty());
            builder = builder.tls_certs_only(roots.ok_or_else(|| unusable("holds no certificate"))?);
        } else if url.scheme() == "http" {
            // Loading the public roots is slow, and fails on a machine that has none.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build().map_err(|error| unusable(&format!("cannot be loaded: {}", root_cause(&error))))?;
        Ok(Self { url, http })
    }

    /// Sends a request with a token.
    pub(crate) async fn call(
        &self,
        method: Method,
        path: &Path,
        body: Option<&Value>,
        token: &SecretValue,
    ) -> Result<Answer> {
        let mut request = self.request(method, path).header("X-Vault-Token", token_header(token)?);
        if let Some(body) = body {
            request = request.json(body);
        }
        self.send(request, token).await
    }

    /// Sends a login, whose body holds `credential`.
    pub(crate) async fn log_in(&self, path: &Path, body: &Value, credential: &SecretValue) -> Result<Answer> {
        self.send(self.request(Method::POST, path).json(body), credential).await
    }

    fn request(&self, method: Method, path: &Path) -> RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("v1").extend(path.segments());
        }
        // Vault Agent and Vault Proxy can be set to insist on this header.
        self.http.request(method, url).header("X-Vault-Request", "true")
    }

    async fn send(&self, request: RequestBuilder, credential: &SecretValue) -> Result<Answer> {
        let mut response = request.send().await.map_err(|error| self.no_answer(&error))?;
        let (status, mut bytes) = (response.status(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(|error| self.no_answer(&error))? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_ANSWER {
                return Err(self.not_vault(status));
            }
        }
        let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let errors = body["errors"].as_array();
        // KV v2 answers for a deleted version with its metadata, and no list of errors.
        let is_absent = errors.map_or(body["data"]["metadata"].is_object(), Vec::is_empty);
        match (status, errors) {
            (StatusCode::NO_CONTENT, _) => Ok(Ok(Some(Value::Null))),
            (StatusCode::OK, _) if body.get("data").is_some() => Ok(Ok(Some(body))),
            (StatusCode::NOT_FOUND, _) if is_absent => Ok(Ok(None)),
            _ if status.is_redirection() => {
                let message = format!(
                    "{self} answered with a redirect, which is not followed because the token would go with it. \
                     Give the address of the active node, or of a load balancer in front of it"
                );
                Err(Error::retry(UNREACHABLE, message))
            }
            (_, Some(errors)) => Ok(Err(Refusal { status, cause: cause(errors, credential) })),
            (_, None) => Err(self.not_vault(status)),
        }
    }

    fn no_answer(&self, error: &reqwest::Error) -> Error {
        let cause = if error.is_timeout() { "timed out".to_owned() } else { root_cause(error) };
        let remedy = if cause.contains("CaUsedAsEndEntity") {
            "Its certificate is marked as a CA, as `openssl req -x509` does by default, and a server's must not be. \
             Issue it again with `-addext basicConstraints=critical,CA:FALSE` and a subjectAltName"
        } else if cause.contains("certificate") {
            "Give the CA that signed its certificate, and an address that the certificate names"
        } else {
            "Check the address, and that Vault is running"
        };
        Error::retry(UNREACHABLE, format!("no answer from {self}: {cause}. {remedy}"))
    }

    /// The body is never quoted: it could be anything, a secret included.
    pub(crate) fn not_vault(&self, status: StatusCode) -> Error {
        let message = format!(
            "the answer for {self} ({status}) is not one that Vault gives. Check the address, and any proxy in front \
             of it"
        );
        Error::retry(UNREACHABLE, message)
    }

    /// The error for a refusal to do `action`, such as `read secret/a`.
    pub(crate) fn refused(&self, action: &str, Refusal { status, cause }: &Refusal) -> Error {
        let message = format!("{self} refused to {action}: {cause}");
        match status.as_u16() {
            401 | 403 => Error::stalled(DENIED, message),
            404 | 405 => Error::stalled(MOUNT_NOT_FOUND, message).remedy("Enable that mount, or correct its name"),
            503 if cause.contains("sealed") => Error::retry(UNREACHABLE, format!("{self} is sealed. Unseal it")),
            // KV v2 answers 400 for a moment after it is mounted, upgraded or unsealed.
            400 if cause.contains("will resume service shortly") => Error::retry(UNREACHABLE, message),
            400 | 413 => Error::stalled(REJECTED, message).remedy("Correct that, and apply it again"),
            _ => Error::retry(UNREACHABLE, message).remedy("If this lasts, see Vault's log"),
        }
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Vault at {}", self.url.as_str().trim_end_matches('/'))
    }
}

pub(crate) fn token_header(token: &SecretValue) -> Result<HeaderValue> {
    let is_token = !token.expose().is_empty() && token.expose().iter().all(u8::is_ascii_graphic);
    let mut header = HeaderValue::from_bytes(token.expose()).ok().filter(|_| is_token).ok_or_else(|| {
        Error::stalled(DENIED, "the Vault token is empty, or is not one word of ASCII. Give the token and nothing else")
    })?;
    header.set_sensitive(true);
    Ok(header)
}

/// A bad address is not quoted, since it may hold a password.
fn parse(url: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && [url.password(), url.query(), url.fragment()].iter().all(Option::is_none)
    };
    Url::parse(url).ok().filter(is_plain).ok_or_else(|| {
        let message = "Vault's address is not a plain http or https URL. Write it as https://HOST:PORT, with no user, \
                       password or query";
        Error::stalled(Reason::INVALID_SPEC, message)
    })
}

/// Vault packs several errors into one string, as a heading and a list with bullets.
fn cause(errors: &[Value], credential: &SecretValue) -> String {
    let lines = errors.iter().filter_map(Value::as_str).flat_map(str::lines).map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.ends_with(" occurred:"));
    let mut scrubber = Scrubber::default();
    scrubber.conceal(credential);
    let mut cause = scrubber.scrub(&lines.map(|line| line.trim_start_matches("* ")).collect::<Vec<_>>().join(", "));
    cause.truncate(cause.floor_char_boundary(MAX_CAUSE));
    if cause.is_empty() { "no reason given".into() } else { cause }
}

fn root_cause(mut error: &(dyn std::error::Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
