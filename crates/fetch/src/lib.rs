//! A URL in, a response out, through the guard.
//!
//! [`Guard`] makes every connection. [`HttpClient`] fetches one hop with Chrome's fingerprint; following redirects,
//! caps and deadlines are the caller's, and every future here can be cancelled by dropping it.

pub mod browser;
mod cookie;
mod error;
mod guard;
mod http;
mod locale;
mod origin;
mod roots;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use ::http::HeaderMap;
pub use ipnet::IpNet;

pub use self::{
    cookie::{Cookie, CookieJar, SameSite},
    error::Error,
    guard::{
        AddressKind, BlockedAddress, Guard, GuardConfig, HostOverride, PortClosure, ProxyDns, Resolver, Target,
        UpstreamProxy, classify,
    },
    http::{HttpClient, Purpose, Request, Response},
    locale::Locale,
};

/// A panic in one call must not take what is locked from every later one.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
