//! Runs a benchmark without network access, because saved pages refer to real hosts and browsers contact their vendors.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const ISOLATED: &str = "XTASK_ISOLATED";

/// Returns whether this process is in a network namespace that has only loopback.
pub fn is_isolated() -> bool {
    std::env::var_os(ISOLATED).is_some()
}

/// Runs the current command again in a network namespace that has only loopback.
pub fn run_again_isolated() -> Result<()> {
    let mut unshare = Command::new("unshare");
    if std::fs::metadata("/proc/self")?.uid() != 0 {
        unshare.args(["--map-current-user", "--keep-caps"]);
    }
    unshare.args(["--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    unshare.arg(std::env::current_exe()?).args(std::env::args_os().skip(1)).env(ISOLATED, "1");
    let status = unshare.status().context("the benchmark needs Linux, with `unshare` and `ip`")?;
    ensure!(status.success(), "the benchmark failed");
    Ok(())
}
