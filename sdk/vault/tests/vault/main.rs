//! The client against a real Vault. Logins from an object are tested through the `vault-policy` controller.

mod faults;
mod kv;
mod policies;

use fitout_sdk::SecretValue;
use fitout_vault::Client;

fn client(url: &str, token: &str) -> Client {
    Client::with_token(url, None, &SecretValue::new(token)).unwrap()
}
