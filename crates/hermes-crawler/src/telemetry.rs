//! Logs and Prometheus metrics.

pub mod logging;
pub mod metrics;
