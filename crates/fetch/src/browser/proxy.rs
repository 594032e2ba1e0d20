//! An HTTP proxy on loopback that sends all of a page's traffic through the guard.
//!
//! Each page has its own proxy, so a refusal can be traced to its crawl, and closing the page closes its connections.
//! Any local user can connect to a loopback port, so the proxy requires a random password, which is sent only over the
//! browser's pipe. That rules out SOCKS, for which Chromium has no authentication.

mod messages;

use std::collections::VecDeque;
use std::io;
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use subtle::ConstantTimeEq;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use self::messages::{Request, read_head, relay_response_head};
use crate::guard::{Forwarding, Guard};
use crate::{error::Error, sync::locked};

pub(super) const USER: &str = "page";
const MAX_CONNECTIONS: usize = 256;
const REMEMBERED_FAILURES: usize = 256;
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);

const ASK_FOR_PASSWORD: &[u8] = b"HTTP/1.1 407 Proxy Authentication Required\r\n\
    Proxy-Authenticate: Basic realm=\"proxy\"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

/// A running proxy, which stops when dropped.
pub(super) struct PageProxy {
    pub port: u16,
    pub password: String,
    relay: Arc<Relay>,
    _accepting: AbortOnDropHandle<()>,
}

struct Relay {
    guard: Guard,
    authorization: String,
    bytes_left: AtomicUsize,
    failures: Mutex<VecDeque<(String, Error)>>,
}

impl PageProxy {
    /// Starts a proxy that downloads at most `budget` bytes over all its connections.
    pub async fn start(guard: &Guard, budget: usize) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        let closure = guard.close_port(port);
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        let password = BASE64_URL_SAFE_NO_PAD.encode(random);
        let relay = Arc::new(Relay {
            guard: guard.clone(),
            authorization: format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{password}"))),
            bytes_left: AtomicUsize::new(budget),
            failures: Mutex::default(),
        });
        let accepting = Arc::clone(&relay).accept(listener);
        let accepting = tokio::spawn(async move {
            let _blocked_while_listening = closure;
            accepting.await;
        });
        Ok(Self { port, password, relay, _accepting: AbortOnDropHandle::new(accepting) })
    }

    /// Why the last connection to this URL's host failed. The browser only learns that it did.
    pub fn failure(&self, url: &Url) -> Option<Error> {
        locked(&self.relay.failures).iter().find(|(failed, _)| *failed == endpoint(url)).map(|(_, error)| error.clone())
    }
}

impl Relay {
    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((browser, _)) => drop(connections.spawn(Arc::clone(&self).serve(browser))),
                    // The likely cause is a lack of file descriptors, so an immediate retry would spin.
                    Err(_) => sleep(Duration::from_millis(50)).await,
                },
            }
        }
    }

    async fn serve(self: Arc<Self>, mut browser: TcpStream) -> io::Result<()> {
        browser.set_nodelay(true)?;
        let (from_browser, mut to_browser) = browser.split();
        let mut from_browser = BufReader::new(from_browser);
        let head = timeout(HEAD_TIMEOUT, read_head(&mut from_browser)).await??;
        let request = Request::parse(&head).ok_or(io::ErrorKind::InvalidData)?;
        if !bool::from(request.authorization.ct_eq(self.authorization.as_bytes())) {
            return to_browser.write_all(ASK_FOR_PASSWORD).await;
        }
        // A refusal closes the connection, because the page would take any reply for the site's own response.
        let Some((mut site, forwarding)) = self.dial(&request).await else { return Ok(()) };
        site.set_nodelay(true)?;
        let (from_site, mut to_site) = site.split();
        let mut from_site = BufReader::new(from_site);

        let upload = async {
            let Some(plain) = &request.plain else {
                return tokio::io::copy_buf(&mut from_browser, &mut to_site).await.map(drop);
            };
            to_site.write_all(&plain.head(forwarding.as_ref())).await?;
            // A site may answer, and hang up, before it has read the whole body.
            let mut body = (&mut from_browser).take(plain.body_bytes);
            if tokio::io::copy_buf(&mut body, &mut to_site).await.is_err() {
                tokio::io::copy_buf(&mut body, &mut tokio::io::sink()).await?;
            }
            // Anything further is another request, perhaps for another host, and must not go to this one.
            from_browser.fill_buf().await.map(drop)
        };
        let download = async {
            match request.plain {
                Some(_) => relay_response_head(&mut from_site, &mut to_browser).await.inspect_err(|error| {
                    if let (io::ErrorKind::PermissionDenied, Some(proxy)) = (error.kind(), &forwarding) {
                        self.record(&request.url, Some(proxy.rejection.clone()));
                    }
                })?,
                None => to_browser.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?,
            }
            self.copy_within_budget(&request.url, &mut from_site, &mut to_browser).await
        };
        tokio::select! {
            ended = upload => ended,
            ended = download => ended,
        }
    }

    async fn dial(&self, request: &Request<'_>) -> Option<(TcpStream, Option<Forwarding>)> {
        let (host, port) = (request.url.host()?, request.url.port_or_known_default()?);
        let dialling = async {
            let target = self.guard.check(&host, port).await?;
            match request.plain {
                Some(_) => self.guard.dial_plain(&target).await,
                None => Ok((self.guard.dial(&target).await?, None)),
            }
        };
        let dialled = dialling.await;
        self.record(&request.url, dialled.as_ref().err().cloned());
        dialled.ok()
    }

    fn record(&self, url: &Url, failure: Option<Error>) {
        let mut failures = locked(&self.failures);
        failures.retain(|(failed, _)| *failed != endpoint(url));
        failures.truncate(REMEMBERED_FAILURES);
        if let Some(error) = failure {
            failures.push_front((endpoint(url), error));
        }
    }

    async fn copy_within_budget(
        &self,
        url: &Url,
        from: &mut (impl AsyncRead + Unpin),
        to: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<()> {
        let mut buffer = vec![0; 32 << 10];
        loop {
            let read = from.read(&mut buffer).await?;
            let spend = |left: usize| left.checked_sub(read);
            if read == 0 {
                return Ok(());
            }
            if self.bytes_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err() {
                self.record(url, Some(Error::TooLarge("the page and what it loads are too large together".into())));
                return Ok(());
            }
            to.write_all(&buffer[..read]).await?;
        }
    }
}

/// The host and port, which are all that a `CONNECT` request reveals of a URL.
fn endpoint(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}
