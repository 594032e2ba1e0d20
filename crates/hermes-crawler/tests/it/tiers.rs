//! The browser tiers, and escalation to them.

mod escalation;
mod guard;
mod installations;
mod pool;
mod rendering;
