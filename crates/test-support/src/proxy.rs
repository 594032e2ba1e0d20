//! An upstream proxy on loopback, which speaks HTTP and SOCKS5 on one port.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use crate::site::read_headers;

/// The user name and password of [`ProxyRules::needs_password`], as a URL spells them.
pub const PROXY_CREDENTIALS: &str = "crawler:p%40ss%3Aword";
const SOCKS_LOGIN: (&[u8], &[u8]) = (b"crawler", b"p@ss:word");
const BASIC_LOGIN: &str = "Basic Y3Jhd2xlcjpwQHNzOndvcmQ=";

/// The behaviour of a [`Proxy`].
#[derive(Clone, Copy, Default)]
pub struct ProxyRules {
    /// It accepts only [`PROXY_CREDENTIALS`].
    pub needs_password: bool,
    /// It answers `CONNECT` with 403, as Squid does for every port but 443.
    pub no_tunnels: bool,
    /// Where requests for port 443 go, for imitating a site whose port is fixed.
    pub https_port: Option<u16>,
}

/// A proxy that records each destination. It resolves every name to 127.0.0.1 and connects only to loopback.
pub struct Proxy {
    port: u16,
    state: Arc<State>,
}

struct State {
    rules: ProxyRules,
    asked: Mutex<Vec<String>>,
}

impl Proxy {
    /// Starts the proxy.
    pub fn start(rules: ProxyRules) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback accepts a listener");
        let port = listener.local_addr().expect("the listener is bound").port();
        let state = Arc::new(State { rules, asked: Mutex::default() });
        let weak = Arc::downgrade(&state);
        thread::spawn(move || listen(&listener, &weak));
        Self { port, state }
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Returns each `host:port` that it was asked to connect to.
    pub fn asked(&self) -> Vec<String> {
        self.state.asked.lock().unwrap().clone()
    }
}

fn listen(listener: &TcpListener, state: &Weak<State>) {
    for (client, state) in listener.incoming().flatten().map_while(|client| Some((client, state.upgrade()?))) {
        thread::spawn(move || -> io::Result<()> {
            let mut client = BufReader::new(client);
            let is_socks = client.fill_buf()?.first() == Some(&5);
            let target = if is_socks { state.socks(&mut client)? } else { state.http(&mut client)? };
            target.map_or(Ok(()), |target| splice(client, target))
        });
    }
}

impl State {
    fn reach(&self, destination: &str) -> Option<TcpStream> {
        self.asked.lock().unwrap().push(destination.to_owned());
        let (host, port) = destination.rsplit_once(':')?;
        let address = host.trim_matches(['[', ']']).parse().unwrap_or(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST));
        let port: u16 = port.parse().ok().filter(|_| address.is_loopback())?;
        TcpStream::connect((address, self.rules.https_port.filter(|_| port == 443).unwrap_or(port))).ok()
    }

    fn http(&self, client: &mut BufReader<TcpStream>) -> io::Result<Option<TcpStream>> {
        let mut line = String::new();
        client.read_line(&mut line)?;
        let (logins, headers): (Vec<_>, Vec<_>) =
            read_headers(client)?.into_iter().partition(|(name, _)| name.eq_ignore_ascii_case("proxy-authorization"));
        let mut answer = |status: &str| write!(client.get_mut(), "HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n");
        if self.rules.needs_password && !logins.iter().any(|(_, login)| login == BASIC_LOGIN) {
            return answer("407 Proxy Authentication Required").map(|()| None);
        }
        let target = line.split(' ').nth(1).unwrap_or_default();
        let forwarded = target.strip_prefix("http://").and_then(|rest| rest.split_once('/'));
        if forwarded.is_none() && self.rules.no_tunnels {
            return answer("403 Forbidden").map(|()| None);
        }
        let Some(mut stream) = self.reach(forwarded.map_or(target, |(authority, _)| authority)) else {
            return answer("502 Bad Gateway").map(|()| None);
        };
        match forwarded {
            Some((_, path)) => {
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                write!(stream, "GET /{path} HTTP/1.1\r\n{headers}\r\n")?;
            }
            None => answer("200 Connection established")?,
        }
        Ok(Some(stream))
    }

    fn socks(&self, client: &mut BufReader<TcpStream>) -> io::Result<Option<TcpStream>> {
        bytes::<1>(client)?;
        let method = if self.rules.needs_password { 2 } else { 0 };
        if !counted(client)?.contains(&method) {
            return client.get_mut().write_all(&[5, 0xff]).map(|()| None);
        }
        client.get_mut().write_all(&[5, method])?;
        if self.rules.needs_password {
            bytes::<1>(client)?;
            let accepted = (counted(client)?.as_slice(), counted(client)?.as_slice()) == SOCKS_LOGIN;
            client.get_mut().write_all(&[1, u8::from(!accepted)])?;
            if !accepted {
                return Ok(None);
            }
        }
        let host = match bytes(client)? {
            [_, _, _, 1] => Ipv4Addr::from(bytes(client)?).to_string(),
            [_, _, _, 4] => format!("[{}]", Ipv6Addr::from(bytes::<16>(client)?)),
            _ => String::from_utf8_lossy(&counted(client)?).into_owned(),
        };
        let stream = self.reach(&format!("{host}:{}", u16::from_be_bytes(bytes(client)?)));
        client.get_mut().write_all(&[5, if stream.is_some() { 0 } else { 5 }, 0, 1, 0, 0, 0, 0, 0, 0])?;
        Ok(stream)
    }
}

fn bytes<const N: usize>(client: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    client.read_exact(&mut bytes).map(|()| bytes)
}

fn counted(client: &mut impl Read) -> io::Result<Vec<u8>> {
    let [length] = bytes(client)?;
    let mut field = vec![0; length.into()];
    client.read_exact(&mut field).map(|()| field)
}

fn splice(mut client: BufReader<TcpStream>, mut target: TcpStream) -> io::Result<()> {
    let (mut to_client, mut to_target) = (client.get_ref().try_clone()?, target.try_clone()?);
    thread::spawn(move || io::copy(&mut client, &mut to_target).and(to_target.shutdown(Shutdown::Write)));
    io::copy(&mut target, &mut to_client).and(to_client.shutdown(Shutdown::Write))
}
