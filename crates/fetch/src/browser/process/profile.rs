//! The only folder that a browser writes to: its profile, its home and its temporary files.
//!
//! Pages run in in-memory contexts, so no cookie or page reaches this folder. The folder is locked while in use, so an
//! unlocked one was left by a killed server and can be removed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use tempfile::TempDir;

use crate::roots::{Roots, named_file};

const PREFIX: &str = "hermes-browser-";

pub(super) struct Profile {
    folder: TempDir,
    _lock: File,
}

impl Profile {
    /// Creates the folder in the first writable location, and removes abandoned folders there.
    pub fn create(snap: Option<&OsStr>) -> io::Result<Self> {
        // A snap has a /tmp of its own, where it would start without our preferences and leave its files behind.
        if let Some(name) = snap {
            let home = std::env::home_dir().ok_or_else(|| io::Error::other("there is no home folder"))?;
            let common = home.join("snap").join(name).join("common");
            fs::DirBuilder::new().recursive(true).mode(0o700).create(&common)?;
            return Self::create_in(&common);
        }
        // A container with a read-only root has no writable /tmp unless one is mounted, but always has /dev/shm.
        Self::create_in(&std::env::temp_dir()).or_else(|error| Self::create_in("/dev/shm".as_ref()).or(Err(error)))
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        lock.lock()?;
        let profile = Self { folder, _lock: lock };
        let defaults = profile.user_data().join("Default");
        fs::create_dir_all(&defaults)?;
        fs::write(defaults.join("Preferences"), preferences().to_string())?;
        remove_abandoned(parent);
        Ok(profile)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn user_data(&self) -> PathBuf {
        self.path().join("profile")
    }

    pub fn crash_dumps(&self) -> PathBuf {
        self.path().join("crashes")
    }
}

/// Prevents crash dumps, which may contain cookies, by replacing their folder with a file. No flag turns dumps off, and
/// the browser does not start without the folder.
pub(super) async fn forbid_crash_dumps(folder: &Path) -> io::Result<()> {
    // A build without a crash handler makes no folder.
    let _ = tokio::fs::remove_dir_all(folder).await;
    tokio::fs::write(folder, "").await
}

fn preferences() -> serde_json::Value {
    json!({
        // Otherwise a failed navigation sends a DNS probe that bypasses the proxy.
        "alternate_error_pages": { "enabled": false },
        // 2 means "never". A navigation to a prefetched page makes no request that we could review.
        "net": { "network_prediction_options": 2 },
        "safebrowsing": { "enabled": false },
        "translate": { "enabled": false },
        "credentials_enable_service": false,
        "autofill": { "profile_enabled": false, "credit_card_enabled": false },
        // Allows third-party cookies, which sign-in frames need. Chromium blocks them only in contexts like ours.
        "profile": { "cookie_controls_mode": 0 },
        // The preference behind the CACertificates policy. These become trust anchors, and chains to them are verified
        // in full, which --ignore-certificate-errors-spki-list would not do.
        "certificates": { "ca_certificates": trusted_roots() },
    })
}

/// The system's roots and those of `SSL_CERT_FILE`, in base64. On Linux Chromium reads neither by itself.
fn trusted_roots() -> Vec<String> {
    Roots::load(named_file().as_deref()).certificates.iter().map(|der| BASE64_STANDARD.encode(der)).collect()
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned(&entry).unwrap_or(false) {
            // Another server may be removing it too. What is left is tried again at the next start.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_abandoned(entry: &fs::DirEntry) -> io::Result<bool> {
    let folder = entry.metadata()?;
    // A folder is empty, and unlocked, for a moment after it is made.
    let is_old = folder.modified()?.elapsed().is_ok_and(|age| age > Duration::from_secs(60));
    Ok(folder.is_dir()
        && folder.uid() == rustix::process::geteuid().as_raw()
        && (is_old || entry.path().join("profile").exists())
        && File::open(entry.path())?.try_lock().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_removed() {
        let parent = tempfile::tempdir().unwrap();
        let running = Profile::create_in(parent.path()).unwrap();
        let [left, just_made, foreign] =
            ["hermes-browser-left/profile", "hermes-browser-new", "other/profile"].map(|name| parent.path().join(name));
        for folder in [&left, &just_made, &foreign] {
            fs::create_dir_all(folder).unwrap();
        }

        drop(Profile::create_in(parent.path()).unwrap());

        assert!(running.user_data().exists() && just_made.exists() && foreign.exists());
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 3);
    }
}
