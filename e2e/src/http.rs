//! Calls to the servers in containers.

use fitout_testkit::{TIMEOUT, Value};
use reqwest::{Client, RequestBuilder};

pub(crate) fn client() -> Client {
    let _ = rustls::crypto::CryptoProvider::install_default((*fitout_stand_in::tls::provider()).clone());
    Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).build().expect("build a client")
}

/// The JSON of a successful answer, which is null if it is empty. Otherwise, what went wrong.
pub(crate) async fn send(request: RequestBuilder) -> Result<Value, String> {
    let answer = request.send().await.map_err(|error| format!("{error:?}"))?;
    let (status, body) = (answer.status(), answer.text().await.map_err(|error| format!("{error:?}"))?);
    if status.is_success() {
        Ok(serde_json::from_str(&body).unwrap_or_default())
    } else {
        Err(format!("{status}: {body}"))
    }
}
