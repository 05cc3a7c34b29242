//! Which addresses credentials may go to without TLS.

use url::{Host, Url};

/// Whether a request to `url` would leave this machine without TLS.
pub fn is_cleartext(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| url.scheme() == "http" && !is_loopback(&url))
}

/// Whether `url` names this machine. A request to it must not go through a proxy.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
