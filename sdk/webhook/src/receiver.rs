//! One attempt to deliver one message.

use std::time::Duration;

use fitout_sdk::{is_cleartext, is_loopback};
use reqwest::{Certificate, RequestBuilder, StatusCode, Url, header, redirect};
use serde_json::Value;

use crate::SigningKey;

const TIMEOUT: Duration = Duration::from_secs(5);

/// How a receiver is reached.
#[derive(Default)]
pub struct Options {
    /// Allows plain HTTP to an address other than loopback.
    pub insecure: bool,
    /// The PEM certificates to trust in place of the public ones.
    pub ca: Option<Vec<u8>>,
    /// A bearer token.
    pub token: Option<String>,
}

/// Where messages go.
pub struct Receiver {
    client: reqwest::Client,
    url: Url,
    token: Option<String>,
}

/// Why nothing can be sent. The message follows the receiver's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// The URL does not parse, or has another scheme.
    #[error("has no URL that begins with https:// or http://")]
    Url,
    /// Messages and credentials would cross the network unencrypted.
    #[error("would be reached over plain HTTP")]
    Cleartext,
    /// The given or the public certificates cannot be loaded.
    #[error("has no CA certificates to be verified with: {0}")]
    Roots(String),
}

/// Why a message was not delivered.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The receiver answered with anything but success.
    #[error("it answered {status}")]
    Refused {
        /// The answer's status.
        status: StatusCode,
        /// The seconds in its `Retry-After`.
        retry_after: Option<Duration>,
    },
    /// It could not be reached or verified, or did not answer in time.
    #[error("{0}")]
    NoAnswer(String),
}

impl Receiver {
    /// Checks the URL, and sends nothing yet.
    pub fn new(url: &str, Options { insecure, ca, token }: Options) -> Result<Self, Unusable> {
        let is_one_word = !url.trim().contains(char::is_whitespace);
        let url = Url::parse(url).ok().filter(|url| is_one_word && matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(Unusable::Url)?;
        if is_cleartext(url.as_str()) && !insecure {
            return Err(Unusable::Cleartext);
        }
        fitout_sdk::install_tls_provider();
        // A redirect would take the message, and perhaps the token, elsewhere.
        let mut client = reqwest::Client::builder()
            .redirect(redirect::Policy::none())
            .timeout(TIMEOUT)
            .user_agent(concat!("fitout/", env!("CARGO_PKG_VERSION")));
        if is_loopback(&url) {
            // A proxy would take what is meant for loopback over the network.
            client = client.no_proxy();
        }
        let unloadable = |error| Unusable::Roots(cause(error));
        if let Some(pem) = ca {
            client = client.tls_certs_only(Certificate::from_pem_bundle(&pem).map_err(unloadable)?);
        } else if url.scheme() == "http" {
            // Loading the public roots fails on a machine that has none.
            client = client.tls_certs_only([]);
        }
        Ok(Self { client: client.build().map_err(unloadable)?, url, token })
    }

    /// Whether whatever answers has shown a trusted certificate for the URL's host.
    pub fn is_verified(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// Posts a message.
    pub async fn post(&self, message: &Value) -> Result<(), Failure> {
        send(self.request(message.to_string())).await
    }

    /// Posts a message with the headers of Standard Webhooks. Every attempt for one message has the same `id`.
    pub async fn post_signed(&self, message: &Value, id: &str, key: &SigningKey) -> Result<(), Failure> {
        let (body, now) = (message.to_string(), jiff::Timestamp::now().as_second());
        let signature = key.sign(id, now, &body);
        let request = self.request(body).header("webhook-id", id).header("webhook-timestamp", now);
        send(request.header("webhook-signature", signature)).await
    }

    fn request(&self, body: String) -> RequestBuilder {
        let request = self.client.post(self.url.clone()).header(header::CONTENT_TYPE, "application/json").body(body);
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }
}

async fn send(request: RequestBuilder) -> Result<(), Failure> {
    let answer = request.send().await.map_err(|error| Failure::NoAnswer(cause(error)))?;
    if answer.status().is_success() {
        return Ok(());
    }
    let seconds = answer.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    Err(Failure::Refused { status: answer.status(), retry_after: seconds.map(Duration::from_secs) })
}

fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
    root.map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_checked_before_anything_is_sent() {
        let cases = [
            ("http://127.0.0.1:1/hook", false, None),
            ("http://localhost/hook\n", false, None),
            ("http://receiver.invalid/hook", false, Some(Unusable::Cleartext)),
            ("HTTP://receiver.invalid/hook", false, Some(Unusable::Cleartext)),
            ("http://receiver.invalid/hook", true, None),
            ("receiver.invalid/hook", true, Some(Unusable::Url)),
            ("file:///hook", true, Some(Unusable::Url)),
            ("http://localhost/one\nhttp://localhost/two", true, Some(Unusable::Url)),
        ];
        for (url, insecure, expected) in cases {
            assert_eq!(Receiver::new(url, Options { insecure, ..Options::default() }).err(), expected, "{url}");
        }
    }
}
