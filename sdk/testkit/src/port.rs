//! Loopback ports that no other test can take.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::{TcpListener, TcpSocket};

/// A loopback port, kept for a server that has to be told its port. Connections are refused until one listens.
///
/// It is held by a bound socket that never listens. Linux then gives the port to nobody who asks for a free one, yet
/// lets a server with `SO_REUSEADDR` (the default in Go and Rust) listen on it.
#[derive(Debug)]
pub struct Port(TcpSocket);

impl Port {
    /// Reserves a free port until this value is dropped.
    pub fn reserve() -> Self {
        Self(bind((Ipv4Addr::LOCALHOST, 0).into()))
    }

    /// `127.0.0.1` and the port.
    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().expect("a bound socket has an address")
    }

    pub(crate) fn listen(&self) -> TcpListener {
        crate::background::enter(|| bind(self.address()).listen(1024)).expect("listen on a reserved port")
    }
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().expect("open a socket");
    socket.set_reuseaddr(true).expect("set SO_REUSEADDR");
    socket.bind(address).unwrap_or_else(|error| panic!("cannot bind {address}: {error}"));
    socket
}
