//! TLS from a private CA.

use std::{io, net::SocketAddr, sync::Arc};

use axum::serve::Listener;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which a test does not need")]
pub fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

pub fn new_ca() -> CertifiedIssuer<'static, KeyPair> {
    let mut ca = CertificateParams::default();
    ca.distinguished_name.push(DnType::CommonName, "private CA");
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap()
}

pub struct TlsListener(TcpListener, TlsAcceptor);

impl TlsListener {
    /// The certificates and the key are PEM.
    pub async fn bind(address: SocketAddr, certificates: &str, key: &str) -> Self {
        let chain = CertificateDer::pem_slice_iter(certificates.as_bytes()).map(Result::unwrap).collect();
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
        let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
        let config = config.with_no_client_auth().with_single_cert(chain, key).unwrap();
        Self(TcpListener::bind(address).await.unwrap(), Arc::new(config).into())
    }

    /// With a certificate for its IP address. Also returns the CA that signed it, as PEM.
    pub async fn with_new_ca(address: SocketAddr) -> (Self, String) {
        let (ca, key) = (new_ca(), KeyPair::generate().unwrap());
        let leaf = CertificateParams::new([address.ip().to_string()]).unwrap().signed_by(&key, &ca).unwrap();
        (Self::bind(address, &leaf.pem(), &key.serialize_pem()).await, ca.pem())
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = self.0.accept().await.unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
