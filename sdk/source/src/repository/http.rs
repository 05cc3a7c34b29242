//! GET requests whose credentials stay with the host that they are for, and whose answers are bounded.

use std::time::Duration;

use fitout_sdk::{Error, Reason, Result};
use reqwest::{
    Certificate, Response, StatusCode,
    header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, HeaderValue, LOCATION, RETRY_AFTER},
    redirect,
};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use url::{Position, Url};

use crate::{
    DENIED, NOT_FOUND, UNREACHABLE,
    login::{Credentials, Login},
    no_scratch,
    spec::invalid,
};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const READ_TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_REDIRECTS: usize = 10;

pub(super) struct Client<'a> {
    http: reqwest::Client,
    repository: Url,
    pub(super) login: &'a Login,
    pub(super) allows_plain: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Accept {
    Anything,
    Gzip,
    Type(&'static str),
}

/// An answer whose body has not been read.
pub(super) struct Answer(pub(super) Response);

impl<'a> Client<'a> {
    pub(super) fn new(repository: &Url, login: &'a Login, allows_plain: bool) -> Result<Self> {
        fitout_sdk::install_tls_provider();
        // reqwest's own redirects can send a header to another host, when that host redirects to itself.
        let builder = reqwest::Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .timeout(TIMEOUT)
            .user_agent(concat!("fitout/", env!("CARGO_PKG_VERSION")));
        // The public roots stay: a private registry may hand its files out through a public store.
        let roots = Certificate::from_pem_bundle(login.ca.as_deref().unwrap_or_default().as_bytes());
        let http = roots.and_then(|roots| builder.tls_certs_merge(roots).build());
        let http = http.map_err(|error| invalid(format!("cannot load the CAs: {}", root_cause(&error))))?;
        Ok(Self { http, repository: repository.clone(), login, allows_plain })
    }

    /// What the Secret has for the server of this address.
    pub(super) fn credentials(&self, url: &Url) -> Option<&'a Credentials> {
        let is_downgrade = url.scheme() == "http" && self.repository.scheme() == "https";
        match host(url) {
            _ if is_downgrade => None,
            own if own == host(&self.repository) => self.login.for_own(own),
            other => self.login.for_other(other),
        }
    }

    pub(super) async fn get(&self, url: &Url, accept: Accept) -> Result<Answer> {
        self.get_as(url, accept, self.credentials(url)).await
    }

    pub(super) async fn get_as(&self, url: &Url, accept: Accept, credentials: Option<&Credentials>) -> Result<Answer> {
        let answer = self.send(url, accept, credentials).await?;
        let (status, last) = (answer.0.status(), answer.0.url());
        let message = format!("{} answered {status}", shown(last));
        let is_elsewhere = last.origin() != url.origin() || host(url) != host(&self.repository);
        match status {
            StatusCode::OK => Ok(answer),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if is_elsewhere => Err(Error::stalled(DENIED, message)
                .remedy("The repository points there, and its login goes to no other host. Name that host in a .dockerconfigjson")),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Err(Error::stalled(DENIED, message).remedy(self.login.advice(host(url))))
            }
            StatusCode::NOT_FOUND | StatusCode::GONE => {
                Err(Error::stalled(NOT_FOUND, message).remedy("Check chart.repository, chart.name and chart.version"))
            }
            _ => {
                let asked = answer.0.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                let error = Error::retry(UNREACHABLE, message).remedy("If this lasts, check the address and the server");
                Err(asked.map(|time| Duration::from_secs(u64::clamp(time, 1, 300))).into_iter().fold(error, Error::retry_after))
            }
        }
    }

    /// Follows redirects, and returns the last answer whatever its status.
    pub(super) async fn send(&self, first: &Url, accept: Accept, credentials: Option<&Credentials>) -> Result<Answer> {
        let mut url = first.clone();
        for _ in 0..=MOST_REDIRECTS {
            self.check_scheme(&url)?;
            let mut request = match accept {
                Accept::Anything => self.http.get(url.clone()),
                Accept::Gzip => self.http.get(url.clone()).header(ACCEPT_ENCODING, "gzip"),
                Accept::Type(media_type) => self.http.get(url.clone()).header(ACCEPT, media_type),
            };
            let header = credentials.filter(|_| url.origin() == first.origin()).map(Credentials::header);
            if let Some(mut header) = header.and_then(|header| HeaderValue::try_from(header).ok()) {
                header.set_sensitive(true);
                request = request.header(AUTHORIZATION, header);
            }
            let response = request.send().await.map_err(|error| no_answer(&url, error))?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(next) => url = next,
                None => return Ok(Answer(response)),
            }
        }
        Err(Error::retry(UNREACHABLE, format!("{} redirects without end. Check the address", shown(first))))
    }

    pub(super) fn check_scheme(&self, url: &Url) -> Result<()> {
        if url.scheme() == "https" || (url.scheme() == "http" && self.allows_plain) {
            return Ok(());
        }
        let message = format!("the repository points to {}, which is not HTTPS", shown(url));
        Err(Error::stalled(DENIED, message).remedy("Have it corrected, or for plain HTTP set chart.insecure to true"))
    }
}

impl Answer {
    pub(super) async fn bytes(self, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(&mut bytes, limit).await?;
        Ok(bytes)
    }

    pub(super) async fn copy(self, to: &mut (impl AsyncWrite + Unpin), limit: usize) -> Result<()> {
        let (mut response, mut size) = (self.0, 0);
        let url = response.url().clone();
        let too_large = || {
            let message = format!("{} is larger than {} MiB, which is the limit", shown(&url), limit >> 20);
            Error::stalled(Reason::LIMIT_EXCEEDED, message)
        };
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Err(too_large());
        }
        while let Some(chunk) = response.chunk().await.map_err(|error| no_answer(&url, error))? {
            size += chunk.len();
            if size > limit {
                return Err(too_large());
            }
            to.write_all(&chunk).await.map_err(no_scratch)?;
        }
        to.flush().await.map_err(no_scratch)
    }
}

/// `HOST[:PORT]`.
pub(super) fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

/// Without the user and the query, where signed addresses have their secrets.
fn shown(url: &Url) -> String {
    format!("{}://{:.300}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

pub(super) fn no_answer(url: &Url, error: reqwest::Error) -> Error {
    let cause = if error.is_timeout() { "timed out".into() } else { root_cause(&error.without_url()) };
    let remedy = if cause.contains("certificate") {
        "Put the CA that signed its certificate in the key ca.crt of the Secret that secretRef names"
    } else if cause.contains("corrupt message") {
        "If it speaks plain HTTP, set chart.insecure to true"
    } else {
        "Check the address, and that the server is up"
    };
    Error::retry(UNREACHABLE, format!("no answer from {}: {cause}", host(url))).remedy(remedy)
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
