//! Stores and sends cookies by RFC 6265, with the limits and name prefixes that browsers have added to it.

mod attributes;
mod jar;
mod set_cookie;
#[cfg(test)]
mod tests;

pub use attributes::{Cookie, SameSite};
pub use jar::CookieJar;
