//! Hosts and ports, in the one spelling that Thanos, Istio and a certificate check all accept.

use std::{fmt, net::IpAddr, num::NonZeroU16};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    Name(String),
    Ip(IpAddr),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: Host,
    pub port: NonZeroU16,
}

impl Host {
    /// The error says what is wrong, and how to mend it.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let bare = typed.trim();
        let unbracketed = bare.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(bare);
        let name = bare.strip_suffix('.').unwrap_or(bare).to_ascii_lowercase();
        let fault = match unbracketed.parse::<IpAddr>().map(|ip| ip.to_canonical()) {
            Ok(ip) if ip.is_unspecified() => "is an address to listen on. Give the one that Query should dial".into(),
            Ok(ip) => return Ok(Self::Ip(ip)),
            Err(_) => match fault_of(&name) {
                Some(fault) => fault,
                None => return Ok(Self::Name(name)),
            },
        };
        Err(format!("{typed:?} {fault}"))
    }
}

fn fault_of(name: &str) -> Option<String> {
    let is_label = |label: &str| (1..=63).contains(&label.len()) && !label.starts_with('-') && !label.ends_with('-');
    let is_number = |label: &str| label.bytes().all(|byte| byte.is_ascii_digit());
    let fault = match name.chars().find(|c| !(c.is_ascii_alphanumeric() || matches!(c, '-' | '.'))) {
        Some('*') => "is a wildcard. Give one host",
        Some('/') => "has a path. Give the bare host name",
        Some(':' | '[') => "is no IPv6 address. Give one with no zone, or a DNS name with no scheme and no port",
        Some(other) if !other.is_ascii() => "is not ASCII. Give its xn-- form",
        Some(other) => return Some(format!("holds {other:?}. A DNS name has only letters, digits, hyphens and dots")),
        None if name.len() > 253 || !name.split('.').all(is_label) => {
            "is no DNS name. Give at most 253 characters, in parts of 1 to 63 that neither start nor end with a hyphen"
        }
        None if name.rsplit('.').next().is_some_and(is_number) => {
            "ends in a number but is no IPv4 address. Give four numbers up to 255, with no leading zeros"
        }
        None => return None,
    };
    Some(fault.into())
}

impl Address {
    /// Reads back what `Display` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let (host, port) = text.rsplit_once(':')?;
        Some(Self { host: Host::parse(host).ok()?, port: port.parse().ok()? })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Ip(ip) => ip.fmt(f),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Ip(IpAddr::V6(ip)) => write!(f, "[{ip}]:{}", self.port),
            host => write!(f, "{host}:{}", self.port),
        }
    }
}
