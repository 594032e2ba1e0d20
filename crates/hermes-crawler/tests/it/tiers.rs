//! The browser tiers, and escalation to them.

mod actions;
mod escalation;
mod expansion;
mod guard;
mod installations;
mod pool;
mod rendering;
#[cfg(target_os = "linux")]
mod window;
