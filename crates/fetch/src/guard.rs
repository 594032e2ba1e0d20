//! Makes every outgoing connection: resolve the host, check every address, then connect to a checked address.
//!
//! If a client resolved the name again after the check, a DNS server could answer the two look-ups differently. So a
//! connection needs a [`Target`], which holds the checked addresses and which only [`Guard::check`] creates.

mod check;
mod classify;
mod dial;
mod overrides;
mod proxy;
mod resolve;
mod tunnel;

pub use check::{Guard, GuardConfig, PortClosure, Target};
pub use classify::classify;
pub(crate) use dial::Forwarding;
pub use overrides::HostOverride;
pub use proxy::{ProxyDns, UpstreamProxy};
pub use resolve::Resolver;
