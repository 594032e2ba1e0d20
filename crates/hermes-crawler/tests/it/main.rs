//! Integration tests that run the real binary.

mod cache;
mod commands;
mod completeness;
mod crawl;
mod deadlines;
mod guard;
mod login;
mod protocol;
mod reading;
mod release;
mod rest;
#[cfg(target_os = "linux")]
mod sandbox;
mod service;
mod sites;
mod tiers;
mod web;

use hermes_test_support::Product;

/// Returns a new installation with an empty data folder.
fn product() -> Product {
    Product::new(env!("CARGO_BIN_EXE_hermes-crawler"))
}
