//! The crate against real sockets and a real browser.

mod browser;
mod classifier;
mod decompress;
mod fixture;
mod guard;
mod http;
mod https;
mod proxy;
