//! Verifies certificates as a TLS client does.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::Value;
use rustls::{
    RootCertStore,
    client::{WebPkiServerVerifier, danger::ServerCertVerifier},
    pki_types::{CertificateDer, PrivateKeyDer, UnixTime, pem::PemObject},
    sign::CertifiedKey,
};

/// The name that the API server checks.
pub const SERVICE: &str = "metrics-server.kube-system.svc";

pub fn decoded(base64: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(base64.as_str().unwrap_or_default()).unwrap()).unwrap()
}

/// What a pod presents.
#[derive(Clone, Debug, PartialEq)]
pub struct Presented {
    pub certificate: String,
    pub key: String,
}

impl Presented {
    pub fn in_secret(secret: &Value) -> Self {
        Self { certificate: decoded(&secret["data"]["tls.crt"]), key: decoded(&secret["data"]["tls.key"]) }
    }
}

/// The CAs in a `caBundle`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bundle(pub Vec<CertificateDer<'static>>);

impl Bundle {
    pub fn of(api_service: &Value) -> Self {
        let pem = decoded(&api_service["spec"]["caBundle"]);
        Self(CertificateDer::pem_slice_iter(pem.as_bytes()).map(Result::unwrap).collect())
    }

    /// Checks the key, the chain, the name, the usage and the dates, `ahead` seconds from now.
    pub fn verify(&self, presented: &Presented, name: &str, ahead: u64) -> Result<(), rustls::Error> {
        #[expect(deprecated, reason = "the provider's key exchange plays no part")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let certificate = CertificateDer::from_pem_slice(presented.certificate.as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(presented.key.as_bytes()).unwrap();
        CertifiedKey::from_der(vec![certificate.clone()], key, &provider)?.keys_match()?;

        let mut roots = RootCertStore::empty();
        self.0.iter().try_for_each(|ca| roots.add(ca.clone()))?;
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build().unwrap();
        let time = UnixTime::since_unix_epoch(SystemTime::UNIX_EPOCH.elapsed().unwrap() + Duration::from_secs(ahead));
        verifier.verify_server_cert(&certificate, &[], &name.try_into().unwrap(), &[], time).map(drop)
    }
}
