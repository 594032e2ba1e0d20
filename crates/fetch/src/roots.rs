//! The certificate authorities that every tier trusts.

use std::path::{Path, PathBuf};

use rustls_native_certs::{load_certs_from_paths, load_native_certs};

/// Where systems keep their bundle of roots: Debian, Fedora, openSUSE, then Alpine and macOS.
const SYSTEM_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// The file that `SSL_CERT_FILE` names.
pub(crate) fn named_file() -> Option<PathBuf> {
    std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub(crate) struct Roots {
    /// The certificates in DER, without duplicates.
    pub certificates: Vec<Vec<u8>>,
    /// The advice to give when a server's issuer is not among them.
    pub advice: String,
}

impl Roots {
    /// Reads the system's roots and those in a PEM file. It blocks.
    pub fn load(file: Option<&Path>) -> Self {
        let mut system = load_native_certs().certs;
        // With `SSL_CERT_FILE` or `SSL_CERT_DIR` set, the call above reads only those, and we want them in addition.
        let bundle = SYSTEM_BUNDLES.iter().map(Path::new).find(|path| path.exists());
        system.extend(load_certs_from_paths(bundle, None).certs);
        let named = load_certs_from_paths(file, None).certs;
        let advice = match file {
            Some(file) if named.is_empty() => {
                format!("SSL_CERT_FILE names {}, from which no PEM certificate could be read", file.display())
            }
            None if system.is_empty() => "this system has no root certificates: install ca-certificates".into(),
            _ => "to trust a private authority, put its certificate in SSL_CERT_FILE".into(),
        };
        let mut certificates: Vec<_> = system.iter().chain(&named).map(|der| der.to_vec()).collect();
        certificates.sort_unstable();
        certificates.dedup();
        Self { certificates, advice }
    }
}
