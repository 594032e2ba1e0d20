//! Logs and Prometheus metrics.

mod log_queue;
pub mod logging;
pub mod metrics;
