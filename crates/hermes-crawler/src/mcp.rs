//! The MCP adapter. It translates between the protocol and `api`, over stdio or streamable HTTP.

mod cancellation;
mod clients;
mod handler;
pub mod http;
mod resources;
pub mod stdio;

pub use self::handler::Handler;
