//! A listener that detects connections to a blocked address.

use std::net::{TcpListener, UdpSocket};

/// Imitates an internal service. It listens on 127.0.0.2, which the tests never allow.
pub struct Canary {
    tcp: TcpListener,
    udp: UdpSocket,
}

impl Canary {
    /// Listens for TCP and UDP on one port.
    pub fn start() -> Self {
        let bind = || -> std::io::Result<Self> {
            let tcp = TcpListener::bind("127.0.0.2:0")?;
            let udp = UdpSocket::bind(tcp.local_addr()?)?;
            tcp.set_nonblocking(true)?;
            udp.set_nonblocking(true)?;
            Ok(Self { tcp, udp })
        };
        (0..10)
            .find_map(|_| bind().ok())
            .expect("127.0.0.2 accepts a listener (macOS: sudo ifconfig lo0 alias 127.0.0.2)")
    }

    /// Returns the port.
    pub fn port(&self) -> u16 {
        self.tcp.local_addr().expect("the listener is bound").port()
    }

    /// Returns its URL.
    pub fn url(&self) -> String {
        format!("http://127.0.0.2:{}/", self.port())
    }

    /// Whether a connection or a datagram has arrived.
    pub fn was_contacted(&self) -> bool {
        self.tcp.accept().is_ok() || self.udp.recv(&mut [0; 2048]).is_ok()
    }
}
