//! HTTPS in front of a [`Site`], with its own certificate authority.

use std::error::Error;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use btls::asn1::Asn1Time;
use btls::bn::BigNum;
use btls::ec::{EcGroup, EcKey};
use btls::hash::MessageDigest;
use btls::nid::Nid;
use btls::pkey::{PKey, Private};
use btls::ssl::{AlpnError, NameType, Ssl, SslAcceptor, SslMethod, select_next_proto};
use btls::x509::extension::{BasicConstraints, SubjectAlternativeName};
use btls::x509::{X509, X509Extension, X509Name};
use bytes::Bytes;
use http2::server::SendResponse;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio_btls::SslStream;
use tokio_util::io::InspectReader;

use crate::{Reply, Site};

type Fallible<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// What is wrong with a [`TlsSite`]'s certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certificate {
    /// Nothing: it covers `orchard.test`, the names under it, and 127.0.0.1.
    Good,
    /// It expired yesterday.
    Expired,
    /// It is for another name.
    WrongName,
    /// The authority did not sign it.
    SelfSigned,
    /// An intermediate authority signed it. The site does not send that certificate, but names a URL for it.
    WithoutIntermediate,
}

/// The HTTP versions that a [`TlsSite`] speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaks {
    /// HTTP/1.1 alone.
    Http1,
    /// HTTP/2, or HTTP/1.1 with a client that offers nothing else.
    Http2,
    /// It accepts HTTP/2 and then answers each request with `HTTP_1_1_REQUIRED`, as IIS can.
    Http2ThenRefuses,
}

/// One completed handshake.
#[derive(Clone, Debug)]
pub struct TlsConnection {
    /// The name that the client asked for.
    pub server_name: Option<String>,
    /// Whether HTTP/2 was agreed on.
    pub http2: bool,
    /// What the client has sent, decrypted.
    pub received: Vec<u8>,
}

/// A [`Site`] behind TLS on 127.0.0.1. Routes and requests are the inner site's, to which it dereferences.
pub struct TlsSite {
    site: Site,
    port: u16,
    authority_file: PathBuf,
    connections: Arc<Mutex<Vec<TlsConnection>>>,
    _folder: TempDir,
    _stop: oneshot::Sender<()>,
}

impl TlsSite {
    /// Starts a site with no routes.
    pub fn start(certificate: Certificate, speaks: Speaks) -> Self {
        let domain = if certificate == Certificate::WrongName { "elsewhere.test" } else { "orchard.test" };
        Self::try_start(&[domain], certificate, speaks).expect("the TLS site starts")
    }

    /// Starts an HTTP/1.1 site with a good certificate for `domains` and the names directly under each.
    pub fn for_domains(domains: &[&str]) -> Self {
        Self::try_start(domains, Certificate::Good, Speaks::Http1).expect("the TLS site starts")
    }

    fn try_start(domains: &[&str], certificate: Certificate, speaks: Speaks) -> Fallible<Self> {
        let site = Site::start();
        let authority = Identity::issue("Orchard test authority", &[], None, 30)?;
        let mut intermediate = Identity::issue("Orchard test intermediate", &[], Some(&authority), 30)?;
        let issuer = match certificate {
            Certificate::SelfSigned => None,
            Certificate::WithoutIntermediate => {
                site.serve("/issuer.cer", Reply::typed("application/pkix-cert", intermediate.certificate.to_der()?));
                intermediate.url = Some(site.url("/issuer.cer"));
                Some(&intermediate)
            }
            _ => Some(&authority),
        };
        let days = if certificate == Certificate::Expired { -1 } else { 30 };
        let server = Identity::issue("Orchard test server", domains, issuer, days)?;

        let folder = tempfile::tempdir()?;
        let authority_file = folder.path().join("authority.pem");
        std::fs::write(&authority_file, authority.certificate.to_pem()?)?;

        let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls())?;
        acceptor.set_certificate(&server.certificate)?;
        acceptor.set_private_key(&server.key)?;
        let protocols: &[u8] = if speaks == Speaks::Http1 { b"\x08http/1.1" } else { b"\x02h2\x08http/1.1" };
        acceptor.set_alpn_select_callback(|_, offered| select_next_proto(protocols, offered).ok_or(AlpnError::NOACK));

        let connections = Arc::default();
        let front =
            Front { acceptor: acceptor.build(), speaks, site_port: site.port(), connections: Arc::clone(&connections) };
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let (stop, stopped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.spawn(front.listen(listener));
        std::thread::spawn(move || runtime.block_on(stopped));
        Ok(Self { site, port, authority_file, connections, _folder: folder, _stop: stop })
    }

    /// The port that speaks TLS.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The URL of `path` on `www.orchard.test`.
    pub fn url(&self, path: &str) -> String {
        self.url_on("www.orchard.test", path)
    }

    /// The URL of `path` on another host.
    pub fn url_on(&self, host: &str, path: &str) -> String {
        format!("https://{host}:{}{path}", self.port)
    }

    /// The authority's certificate, for `SSL_CERT_FILE`.
    pub fn authority_file(&self) -> &Path {
        &self.authority_file
    }

    /// Every completed handshake so far.
    pub fn connections(&self) -> Vec<TlsConnection> {
        self.connections.lock().unwrap().clone()
    }
}

impl Deref for TlsSite {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

struct Identity {
    certificate: X509,
    key: PKey<Private>,
    /// Where the certificate can be downloaded. The certificates that it signs name this.
    url: Option<String>,
}

impl Identity {
    /// Creates a server certificate for `domains`, or an authority's certificate if there are none. It expires in `days`.
    fn issue(subject: &str, domains: &[&str], issuer: Option<&Self>, days: i64) -> Fallible<Self> {
        let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?;
        let key = PKey::from_ec_key(EcKey::generate(&curve)?)?;
        let mut name = X509Name::builder()?;
        name.append_entry_by_nid(Nid::COMMONNAME, subject)?;
        let name = name.build();
        let now = i64::try_from(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs())?;
        let day = |days: i64| Asn1Time::from_unix(now + days * 86_400);

        let mut builder = X509::builder()?;
        builder.set_version(2)?;
        builder.set_serial_number(&*BigNum::from_u32(1)?.to_asn1_integer()?)?;
        builder.set_subject_name(&name)?;
        builder.set_issuer_name(issuer.map_or(&name, |issuer| issuer.certificate.subject_name()))?;
        builder.set_not_before(&*day(-2)?)?;
        builder.set_not_after(&*day(days)?)?;
        builder.set_pubkey(&key)?;
        let extension = if domains.is_empty() {
            BasicConstraints::new().critical().ca().build()?
        } else {
            let mut names = SubjectAlternativeName::new();
            for domain in domains {
                names.dns(domain).dns(&format!("*.{domain}"));
            }
            names.ip("127.0.0.1").build(&builder.x509v3_context(None, None))?
        };
        builder.append_extension(&extension)?;
        if let Some(url) = issuer.and_then(|issuer| issuer.url.as_ref()) {
            let access = X509Extension::new_nid(None, None, Nid::INFO_ACCESS, &format!("caIssuers;URI:{url}"))?;
            builder.append_extension(&access)?;
        }
        builder.sign(issuer.map_or(&key, |issuer| &issuer.key), MessageDigest::sha256())?;
        Ok(Self { certificate: builder.build(), key, url: None })
    }
}

#[derive(Clone)]
struct Front {
    acceptor: SslAcceptor,
    speaks: Speaks,
    site_port: u16,
    connections: Arc<Mutex<Vec<TlsConnection>>>,
}

impl Front {
    async fn listen(self, listener: std::net::TcpListener) -> Fallible {
        let listener = TcpListener::from_std(listener)?;
        loop {
            tokio::spawn(self.clone().converse(listener.accept().await?.0));
        }
    }

    async fn converse(self, stream: TcpStream) -> Fallible {
        stream.set_nodelay(true)?;
        let mut stream = SslStream::new(Ssl::new(self.acceptor.context())?, stream)?;
        Pin::new(&mut stream).accept().await?;
        let http2 = stream.ssl().selected_alpn_protocol() == Some(b"h2");
        let server_name = stream.ssl().servername(NameType::HOST_NAME).map(str::to_owned);
        let number = {
            let mut connections = self.connections.lock().unwrap();
            connections.push(TlsConnection { server_name, http2, received: Vec::new() });
            connections.len() - 1
        };
        let record = |bytes: &[u8]| self.connections.lock().unwrap()[number].received.extend(bytes);
        let mut stream = InspectReader::new(stream, record);

        if !http2 {
            let mut site = TcpStream::connect(("127.0.0.1", self.site_port)).await?;
            return Ok(tokio::io::copy_bidirectional(&mut stream, &mut site).await.map(drop)?);
        }
        let mut connection = http2::server::handshake(stream).await?;
        while let Some((request, mut response)) = connection.accept().await.transpose()? {
            if self.speaks == Speaks::Http2ThenRefuses {
                response.send_reset(http2::Reason::HTTP_1_1_REQUIRED);
            } else {
                tokio::spawn(relay(request.into_parts().0, response, self.site_port));
            }
        }
        Ok(())
    }
}

/// Forwards one HTTP/2 request to the site as HTTP/1.1. On an error the stream is dropped, which resets it.
async fn relay(request: http::request::Parts, mut response: SendResponse<Bytes>, site_port: u16) -> Fallible {
    let (target, host) = request.uri.path_and_query().zip(request.uri.authority()).ok_or("an incomplete request")?;
    let mut head = format!("{} {target} HTTP/1.1\r\nhost: {host}\r\n", request.method);
    for (name, value) in &request.headers {
        head += &format!("{name}: {}\r\n", String::from_utf8_lossy(value.as_bytes()));
    }
    let mut site = BufReader::new(TcpStream::connect(("127.0.0.1", site_port)).await?);
    site.write_all(format!("{head}\r\n").as_bytes()).await?;
    // The site then closes after its reply, which marks the end of the body.
    site.shutdown().await?;

    let mut lines = (&mut site).lines();
    let status = lines.next_line().await?.ok_or("the site hung up")?;
    let mut answer = http::Response::builder().status(status.split(' ').nth(1).unwrap_or_default());
    while let Some((name, value)) = lines.next_line().await?.unwrap_or_default().split_once(": ") {
        if !name.eq_ignore_ascii_case("connection") {
            answer = answer.header(name, value);
        }
    }
    let mut body = Vec::new();
    site.read_to_end(&mut body).await?;
    Ok(response.send_response(answer.body(())?, false)?.send_data(body.into(), true)?)
}
