//! Runs every tier under the restrictions of `compose.yaml`, which bubblewrap imitates.

use std::io::Write;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;
use std::process::Command;

use hermes_test_support::Site;
use hermes_test_support::pages::{app_shell, article};
use serde_json::Value;

use crate::product;

/// Returns a command that runs its arguments in a sandbox where only `folder` is writable. bubblewrap always sets
/// no-new-privileges, and `--disable-userns` denies namespaces as Docker's default profile does.
fn bubblewrap(folder: &Path) -> Command {
    let mut command = Command::new("bwrap");
    command.args(["--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]);
    command.args(["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--chdir", "/"]);
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]);
    command.arg("--bind").args([folder, folder]);
    command
}

/// Returns a command that only drops privileges. This works in a chroot or a container, where bubblewrap does not.
fn without_privileges(folder: &Path) -> Command {
    let mut command = Command::new("setpriv");
    command.arg("--no-new-privs").current_dir("/");
    if Path::new("/proc/self").metadata().unwrap().uid() == 0 {
        chown(folder, Some(1000), Some(1000)).unwrap();
        command.args(["--reuid", "1000", "--regid", "1000", "--clear-groups"]);
    }
    command
}

#[test]
fn every_tier_works_with_a_read_only_root_and_no_privileges() {
    let (site, product) = (Site::start(), product());
    site.serve("/static", article("")).serve("/app", app_shell("show('')"));
    let settings = product.with("HOME", "/nonexistent").with("BROWSER_SANDBOX", "off").command();
    let (folder, binary) = (product.folder(), product.folder().join("hermes-crawler"));
    // A child process copies the binary. If this process opened it for writing, another test's fork could inherit the
    // descriptor, and running the copy would fail with ETXTBSY.
    assert!(Command::new("install").arg(settings.get_program()).arg(&binary).status().unwrap().success());

    let probe = bubblewrap(folder).arg("true").output().expect("bubblewrap is installed");
    let confine = if probe.status.success() { bubblewrap } else { without_privileges };
    if !probe.status.success() {
        // The test harness would capture `eprintln!`, so write to standard error directly.
        let why = String::from_utf8_lossy(&probe.stderr);
        write!(std::io::stderr(), "warning: testing without privileges, but not with a read-only root: {why}").unwrap();
    }

    for (mode, path) in [("http", "/static"), ("browser", "/app"), ("stealth", "/app")] {
        let mut confined = confine(folder);
        confined.env_clear().envs(settings.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let output = confined.arg(&binary).args(["fetch", "--json", "--mode", mode, &site.url(path)]).output().unwrap();
        assert!(output.status.success(), "{mode}: {}", String::from_utf8_lossy(&output.stderr));
        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(result["fetch_mode"] == mode && result["warnings"] == serde_json::json!([]), "{result}");
        assert!(result["markdown"].as_str().unwrap().contains("Entry 8 of the log"));
    }
}
