//! Fetches a URL over HTTP or in a browser, without ever connecting to a blocked address.
//!
//! [`Guard`] makes every connection. [`HttpClient`] sends one request with Chrome's fingerprint, and [`browser`] drives
//! Chromium. The caller follows redirects and sets size limits and deadlines. Dropping any future cancels it.

pub mod browser;
mod cookie;
mod error;
mod guard;
mod http;
mod locale;
mod origin;
mod roots;
mod sync;

pub use ::http::HeaderMap;
pub use ipnet::IpNet;

pub use self::{
    cookie::{Cookie, CookieJar, SameSite},
    error::{AddressKind, BlockedAddress, Error},
    guard::{Guard, GuardConfig, HostOverride, PortClosure, ProxyDns, Resolver, Target, UpstreamProxy, classify},
    http::{HttpClient, Purpose, Request, Response},
    locale::Locale,
};
