//! Certificates and tokens that renew themselves, and the state that lets a restart mint nothing.

mod certificate;
mod state;
mod token;

pub use certificate::{Deployed, KeyPair, ServingCertificate};
pub use token::Token;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Validity {
    issued: Timestamp,
    expires: Timestamp,
}

impl Validity {
    /// The time at which this share of the lifetime is over.
    fn at(self, share: f64) -> Timestamp {
        self.issued.checked_add(self.expires.duration_since(self.issued).mul_f64(share)).unwrap_or(self.expires)
    }
}

const RENEW_AT: f64 = 0.8;
