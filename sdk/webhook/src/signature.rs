//! Signatures as Standard Webhooks defines them, so that its libraries can verify ours.

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;

/// In bytes, as the specification has it.
const SHORTEST: usize = 24;

/// The key that a sender and a receiver share.
pub struct SigningKey(hmac::Key);

/// Why a key is refused. The message follows the key's name, and does not quote it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidKey {
    /// What follows `whsec_` does not decode.
    #[error("is not base64 after whsec_")]
    NotBase64,
    /// It could be guessed from one signed message.
    #[error("is shorter than {SHORTEST} bytes")]
    Short,
}

impl SigningKey {
    /// `whsec_` and the key in base64. Any other text is itself the key.
    pub fn new(text: &str) -> Result<Self, InvalidKey> {
        let bytes = match text.strip_prefix("whsec_") {
            Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(|_| InvalidKey::NotBase64)?,
            None => text.into(),
        };
        if bytes.len() < SHORTEST {
            return Err(InvalidKey::Short);
        }
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, &bytes)))
    }

    /// The value of the header `webhook-signature`.
    pub(crate) fn sign(&self, id: &str, timestamp: i64, body: &str) -> String {
        let tag = hmac::sign(&self.0, format!("{id}.{timestamp}.{body}").as_bytes());
        format!("v1,{}", BASE64_STANDARD.encode(tag))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_that_standard_webhooks_publishes_gets_its_signature() {
        let key = SigningKey::new(concat!("whsec", "_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")).unwrap();
        let signature = key.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }

    #[test]
    fn a_weak_or_damaged_key_is_refused() {
        let refusals = ["", "whsec_", "secret", "whsec_!"].map(|text| SigningKey::new(text).err().unwrap());
        assert_eq!(refusals, [InvalidKey::Short, InvalidKey::Short, InvalidKey::Short, InvalidKey::NotBase64]);
    }
}
