//! Test helpers: servers on loopback, pages to serve, and drivers for the real binary.
//!
//! Everything here is synchronous and runs on its own threads, so both async and plain tests can use it.
//! A helper that cannot do its job panics, which fails the test that called it.

mod canary;
mod client;
pub mod pages;
mod postgres;
pub mod processes;
mod product;
mod proxy;
mod relay;
mod reply;
mod s3;
mod server;
mod site;
#[cfg(feature = "tls")]
pub mod tls;
pub mod vue_shop;
mod waiting;

pub use canary::Canary;
pub use client::{HttpAnswer, http_request};
pub use postgres::Postgres;
pub use product::{Product, Run};
pub use proxy::{PROXY_CREDENTIALS, Proxy, ProxyRules};
pub use relay::Relay;
pub use reply::Reply;
pub use s3::S3;
pub use server::{Server, Transport, outcome};
pub use site::{Request, Site};
pub use waiting::{at_once, eventually, free_port};
