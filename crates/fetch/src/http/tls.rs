//! TLS with Chrome's ClientHello, verified against the system's roots.
//!
//! Sessions are never resumed: a ticket would link one crawl to the next, as a cookie does.

use std::{
    io,
    path::{Path, PathBuf},
    pin::Pin,
};

use btls::{
    error::ErrorStack,
    ssl::{
        self, CertificateCompressionAlgorithm, CertificateCompressor, Ssl, SslConnector, SslMethod, SslVerifyMode,
        SslVersion,
    },
    x509::{X509, X509VerifyError, store::X509StoreBuilder},
};
use tokio::{net::TcpStream, sync::OnceCell};
use tokio_btls::SslStream;
use url::Host;

use crate::{error::Error, roots::Roots};

/// For TLS 1.2. BoringSSL offers the TLS 1.3 suites by itself.
const CIPHERS: &str = "ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-GCM-SHA256:ECDHE-ECDSA-AES256-GCM-SHA384:\
                       ECDHE-RSA-AES256-GCM-SHA384:ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-RSA-CHACHA20-POLY1305:\
                       ECDHE-RSA-AES128-SHA:ECDHE-RSA-AES256-SHA:AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:\
                       AES256-SHA";
const GROUPS: &str = "X25519MLKEM768:X25519:P-256:P-384";
const SIGNATURES: &str = "ecdsa_secp256r1_sha256:rsa_pss_rsae_sha256:rsa_pkcs1_sha256:ecdsa_secp384r1_sha384:\
                          rsa_pss_rsae_sha384:rsa_pkcs1_sha384:rsa_pss_rsae_sha512:rsa_pkcs1_sha512";

/// The HTTP versions that a handshake offers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocols {
    Any,
    Http1,
}

/// Makes the connector when it is first needed, because reading the roots would slow every start.
pub(super) struct Tls {
    roots_file: Option<PathBuf>,
    connector: OnceCell<Connector>,
}

impl Tls {
    pub fn new(roots_file: Option<PathBuf>) -> Self {
        Self { roots_file, connector: OnceCell::new() }
    }

    pub async fn connector(&self) -> Result<&Connector, Error> {
        let make = || async {
            let file = self.roots_file.clone();
            tokio::task::spawn_blocking(move || Connector::new(file.as_deref())).await.map_err(setup)?.map_err(setup)
        };
        self.connector.get_or_try_init(make).await
    }
}

fn setup(error: impl std::fmt::Display) -> Error {
    Error::Tls(format!("cannot set up TLS: {error}"))
}

pub(super) struct Connector {
    context: SslConnector,
    /// The advice to give when a server's issuer is unknown.
    advice: String,
}

impl Connector {
    fn new(roots_file: Option<&Path>) -> Result<Self, ErrorStack> {
        let Roots { certificates, advice } = Roots::load(roots_file);
        let mut store = X509StoreBuilder::new()?;
        for certificate in certificates.iter().filter_map(|der| X509::from_der(der).ok()) {
            store.add_cert(certificate)?;
        }
        let mut builder = SslConnector::bare_builder(SslMethod::tls())?;
        builder.set_cert_store_builder(store);
        builder.set_verify(SslVerifyMode::PEER);
        builder.set_min_proto_version(Some(SslVersion::TLS1_2))?;
        builder.set_cipher_list(CIPHERS)?;
        builder.set_curves_list(GROUPS)?;
        builder.set_sigalgs_list(SIGNATURES)?;
        builder.set_aes_hw_override(true);
        builder.set_grease_enabled(true);
        builder.set_permute_extensions(true);
        builder.enable_ocsp_stapling();
        builder.enable_signed_cert_timestamps();
        builder.add_certificate_compression_algorithm(BrotliCertificates)?;
        Ok(Self { context: builder.build(), advice })
    }

    pub async fn handshake(
        &self,
        stream: TcpStream,
        host: &Host<&str>,
        protocols: Protocols,
    ) -> Result<SslStream<TcpStream>, Error> {
        let name = match host {
            Host::Domain(name) => name.trim_end_matches('.').to_owned(),
            Host::Ipv4(address) => address.to_string(),
            Host::Ipv6(address) => address.to_string(),
        };
        let mut stream = self.session(&name, protocols).and_then(|ssl| SslStream::new(ssl, stream)).map_err(setup)?;
        match Pin::new(&mut stream).connect().await {
            Ok(()) => Ok(stream),
            Err(error) => Err(self.explain(&error, stream.ssl().verify_result().err(), &name)),
        }
    }

    fn session(&self, name: &str, protocols: Protocols) -> Result<Ssl, ErrorStack> {
        let mut session = self.context.configure()?;
        session.set_enable_ech_grease(true);
        if protocols == Protocols::Http1 {
            session.set_alpn_protos(b"\x08http/1.1")?;
        } else {
            session.set_alpn_protos(b"\x02h2\x08http/1.1")?;
            session.add_application_settings(b"h2")?;
            session.set_alps_use_new_codepoint(true);
        }
        session.into_ssl(name)
    }

    fn explain(&self, error: &ssl::Error, verify_error: Option<X509VerifyError>, name: &str) -> Error {
        // BoringSSL reports `INVALID_CALL` until it has seen a certificate.
        if let Some(verify_error) = verify_error.filter(|&verify_error| verify_error != X509VerifyError::INVALID_CALL) {
            let unknown_issuer = [
                X509VerifyError::UNABLE_TO_GET_ISSUER_CERT_LOCALLY,
                X509VerifyError::DEPTH_ZERO_SELF_SIGNED_CERT,
                X509VerifyError::SELF_SIGNED_CERT_IN_CHAIN,
            ];
            let advice =
                if unknown_issuer.contains(&verify_error) { format!(" ({})", self.advice) } else { String::new() };
            let message =
                format!("the TLS certificate of {name} is not trusted: {}{advice}", verify_error.error_string());
            let lacks_issuer = verify_error == X509VerifyError::UNABLE_TO_GET_ISSUER_CERT_LOCALLY;
            return if lacks_issuer { Error::UnknownIssuer(message) } else { Error::Tls(message) };
        }
        match error.ssl_error().and_then(|stack| stack.errors().first()?.reason()) {
            Some("WRONG_VERSION_NUMBER") => {
                Error::Tls(format!("{name} does not speak TLS on this port, so its URL may need http://"))
            }
            Some(reason) => {
                Error::Tls(format!("the TLS handshake with {name} failed: {}", reason.to_lowercase().replace('_', " ")))
            }
            None => Error::HungUp(format!("{name} hung up during the TLS handshake")),
        }
    }
}

/// RFC 8879. BoringSSL provides a buffer of the announced size, which bounds the output.
struct BrotliCertificates;

impl CertificateCompressor for BrotliCertificates {
    const ALGORITHM: CertificateCompressionAlgorithm = CertificateCompressionAlgorithm::BROTLI;
    const CAN_COMPRESS: bool = false;
    const CAN_DECOMPRESS: bool = true;

    fn decompress<W: io::Write>(&self, input: &[u8], output: &mut W) -> io::Result<()> {
        io::copy(&mut brotli::Decompressor::new(input, 4096), output).map(drop)
    }
}
